# Creates the `original` fixture: a home whose first apply uses every variant of the stored formats.
umask 022
write_file() { mkdir -p "$(dirname "$1")"; printf '%b' "$2" > "$1"; }
# Arguments: directory, description, body, additional frontmatter.
write_skill() { write_file "$1/SKILL.md" "---\nname: ${1##*/}\ndescription: $2\n$4---\n\nSteps. $3\n"; }
skills=.claude/skills
library=.local/share/skillc/library

for name in resident name-only manual pointer inline off; do
    write_skill $skills/$name-skill "Example of the mode $name."
done
write_skill $skills/long "Converts tables. $(seq -s ' ' 1000 1060)"
write_skill $skills/native "Takes arguments." 'Use $ARGUMENTS.'
write_skill $skills/referrer "Refers to other skills." \
    'Read ../lazy-skill/SKILL.md and ~/.claude/skills/resident-skill/SKILL.md, then run `/manual-skill`.'
write_file $skills/referrer/run.sh '#!/bin/sh\r\n'
chmod 755 $skills/referrer/run.sh
write_skill $skills/lazy-skill "Has an identical duplicate."
write_skill .agents/skills/lazy-skill "Has an identical duplicate."
write_skill $skills/ambiguous "The selected copy."
write_skill .agents/skills/ambiguous "The replaced copy."
write_skill $skills/symlinked "Has a symlink in a second root."
ln -s ../../$skills/symlinked .agents/skills/symlinked
write_skill $library/preexisting "Is in the library before the first apply."
ln -s ../../$library/preexisting $skills/preexisting
chmod 700 .local/share/skillc
mkdir -p .codex .gemini .cursor/skills
ln -s ../../$skills/lazy-group .agents/skills/broken-until-apply
ln -s ../../$skills/lazy-skill .cursor/skills/lazy-skill
write_file .claude/agents/reviewer.md '---\nname: reviewer\ndescription: Reviews code.\n---\nReview.\n'
write_file .claude/commands/deploy.md '---\ndescription: Deploys.\n---\nDeploy.\n'
write_file .claude/CLAUDE.md 'Be brief.\n'
write_file .claude/settings.json '{\n  "permissions": { },\n  "enabledPlugins": {"tools@market": true}\n}\n'
write_file .config/opencode/opencode.json '{"permission": {"skill": "allow", "external_directory": "ask"}}\n'

plugin=.claude/plugins/cache/market/tools/1
write_skill $plugin/skills/lint "Lints code."
write_file $plugin/.claude-plugin/plugin.json '{"name": "tools"}'
write_file .claude/plugins/installed_plugins.json \
    '{"version": 2, "plugins": {"tools@market": [{"scope": "user", "installPath": "'"$HOME/$plugin"'"}]}}'

git init -q --template= -b main app
write_skill upstream/skills/fetched "Comes from a git source." 'Read ../_shared/common.md'
write_file upstream/skills/_shared/common.md 'Shared text.\n'
git init -q --template= -b main upstream
git -C upstream add .
git -C upstream commit -qm Initial
rm -r upstream/.git/index upstream/.git/logs

mkdir -p .config/skillc
cat > .config/skillc/skills.kdl <<'MANIFEST'
harnesses claude codex opencode
source upstream git="../../upstream" rev="main" path="skills" { skills "fetch*"; exclude "old-*" }
group lazy-group mode=lazy { skills lazy-skill ambiguous symlinked native; source upstream }
group disabled mode=off { skills off-skill; agents reviewer; commands deploy; plugins "tools@market" }
group limited { skills long; budget { description chars=80 } }
exception ambiguous from="~/.claude/skills"
exception name-only-skill mode=name-only
exception manual-skill mode=manual
exception pointer-skill mode=pointer
exception inline-skill mode=inline
scope "~/app" { use disabled; hide resident-skill }
MANIFEST
