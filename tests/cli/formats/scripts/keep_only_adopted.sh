# Removes from the `original` fixture what `eject` does not revert: a source, a skill that was in
# the library before the first apply, and a symlink to a stub.
rm -r .local .claude/skills/preexisting .agents/skills/broken-until-apply
manifest=$(sed -e '/^source /d' -e 's/; source upstream//' .config/skillc/skills.kdl)
echo "$manifest" > .config/skillc/skills.kdl
