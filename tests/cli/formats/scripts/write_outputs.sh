# Runs in the `original` fixture. Appends each JSON document that skillc prints or stores to
# ../outputs/FORMAT. An exit status of 1 reports a finding and is accepted.
outputs=$HOME/../outputs
records=.local/share/skillc/records
manifest=.config/skillc/skills.kdl
mkdir "$outputs"
capture_json() {
    format=$1
    shift
    skillc "$@" --json > ../stdout || [ $? = 1 ]
    test -s ../stdout
    cat ../stdout >> "$outputs/$format"
}
capture_records() {
    cat $records/state.json >> "$outputs/state"
    cat $records/history/* >> "$outputs/history"
    find . -name .skillc -type f -exec cat {} + >> "$outputs/marker"
}
# Argument: the year of the session.
write_session_log() {
    mkdir -p .claude/projects/home
    common='"timestamp":"'$1'-01-01T00:00:00.000Z","sessionId":"'$1'","cwd":"'$HOME'"'
    cat > .claude/projects/home/$1.jsonl <<LOG
{"type":"attachment","uuid":"a$1",$common,"attachment":{"type":"skill_listing","isInitial":true,"names":["long"],"content":"- long: $1"}}
{"type":"assistant","uuid":"b$1",$common,"message":{"id":"$1","role":"assistant","content":[{"type":"tool_use","id":"t$1","name":"Skill","input":{"skill":"long"}}],"usage":{"input_tokens":9}}}
{"type":"user","uuid":"c$1",$common,"message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"t$1","content":"Launching skill: long"}]}}
LOG
}

# An overlay stores this file as `bytes`.
printf 'Not UTF-8: \377. Read ../lazy-skill/SKILL.md\n' > .claude/skills/referrer/notes.md
write_session_log 2020
capture_json cost cost
capture_json cost cost --context 1000
capture_json list list
capture_json plan plan
skillc plan --out "$outputs/saved-plan" --keep-edits long --overwrite long
capture_json plan apply --yes
capture_records

write_session_log 2120
capture_json cost cost
capture_json cost-chain cost --chain long
capture_json cost-measured cost --measured
capture_json list list
capture_json find find example
for name in lazy-group disabled lazy-skill resident-skill manual-skill off-skill native long \
    referrer fetched reviewer deploy; do
    capture_json why why $name
done
echo 'group quiet { skills name-only-skill }' >> $manifest
capture_json why why quiet
capture_json why why name-only-skill
capture_json plan enable lazy-group app --yes
capture_json plan disable lazy-group app --yes
mkdir -p local/added
printf -- '---\nname: added\ndescription: Comes from a directory.\n---\nSteps.\n' > local/added/SKILL.md
capture_json plan add ./local --yes
echo 'More steps.' >> upstream/skills/fetched/SKILL.md
git -C upstream add .
git -C upstream commit -qm Update
capture_json plan update --yes
capture_json plan remove inline-skill --yes

# `copy` and `copy-of`.
echo 'links copy' >> $manifest
echo 'exception lazy-skill mode=resident' >> $manifest
capture_json plan apply --yes
capture_records

# One finding of each level, and a skill that a client rejects.
echo 'budget { catalogue tokens=1 }' >> $manifest
echo 'Edited.' >> .claude/skills/lazy-group/SKILL.md
ln -s missing .claude/skills/broken
mkdir .agents/skills/invalid .claude/skills/truncated
printf -- '---\ndescription: %s\n---\n' "$(seq -s ' ' 1000 1400)" > .claude/skills/truncated/SKILL.md
echo 'No frontmatter.' > .agents/skills/invalid/SKILL.md
capture_json check check
capture_json doctor doctor
capture_json cost cost
