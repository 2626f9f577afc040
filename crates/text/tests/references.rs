//! Tests the reference scanners on matches and on similar text that must not match.

use skillc_text::references::{
    find_install_paths, find_invocations, find_native_features, find_relative_links,
    find_sibling_paths, list_sections_by_size,
};

#[test]
fn sibling_paths_go_one_level_above_the_skill() {
    let text = "[a](../oven/SKILL.md), ./../_shared/x, ../../mixer. Not a/../b, .../c or ../$NAME. ${CLAUDE_SKILL_DIR}/../tin/y";
    let scan_text = |depth| {
        find_sibling_paths(text, depth)
            .into_iter()
            .map(|path| (&text[path.range], path.name))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        scan_text(0),
        [("../oven", "oven"), ("./../_shared", "_shared"), ("${CLAUDE_SKILL_DIR}/../tin", "tin")]
    );
    assert_eq!(scan_text(1), [("../../mixer", "mixer"), ("${CLAUDE_SKILL_DIR}/../tin", "tin")]);
}

#[test]
fn install_paths_are_under_a_hidden_directory() {
    let text = "~/.claude/skills/a/bin $HOME/.agents/skills/b. `.codex/skills/a` ~/.config/tool/skills/c \
                ${TOOL_CONFIG_DIR}/skills/d ${X:-~/.tool}/skills/e src/skills/no ./skills/no https://x.org/skills/no \
                ~/.claude/skills/<name> ~/.claude/skills/no-*";
    assert_eq!(find_install_paths(text), ["a", "b", "c", "d", "e"]);
}

#[test]
fn invocations_are_distinguished_from_paths_and_common_words() {
    let text = "Run /bake, then `/oven:heat`. Skill(knead) or skill: \"proof\". The `glaze` skill, the slow-rise skill; \
                use the slice skill. Run /bake.";
    assert_eq!(
        find_invocations(text),
        ["bake", "oven:heat", "heat", "knead", "proof", "glaze", "slow-rise", "slice"]
    );
    let text = "Visit /pricing or [x](/sign-up), GET /user-list, /usr-local/bin, and/or-else, </my-tag>, /read-me.md. \
                Use this skill, a writing skill, with `many` skills.";
    assert_eq!(find_invocations(text), [""; 0]);
}

#[test]
fn native_features_are_detected_without_false_positives() {
    for (body, feature) in [
        ("Fix $ARGUMENTS[0].", "$ARGUMENTS"),
        ("- `$1`: the folder", "$ARGUMENTS"),
        ("Fix issue #$0 now.", "$ARGUMENTS"),
        ("Target: $1\r\n", "$ARGUMENTS"),
        ("Today: !`date`", "!`command`"),
        ("```diff\n!`git diff`\n```", "!`command`"),
        ("```!\ndate\n```", "!`command`"),
        ("`sh ${CLAUDE_SKILL_DIR}/x`", "${CLAUDE_SKILL_DIR}"),
    ] {
        assert_eq!(find_native_features(body), [feature], "{body}");
    }
    for body in [
        "Look for `#REF!` and `#NUM!`, or `a !` and `b`.",
        "Write \\$ARGUMENTS, $CLAUDE_SKILL_DIR or ${CLAUDE_SESSION_ID:-x}.",
        "Write it so:\n\n```markdown\n- Today: !`date`\n```",
        "```sh\nlocal file=\"$1\"\n```",
        "`awk '{print $1}'` and `WHERE id = $1`",
        "It is $1/day, $2.50 a file, or $5.\n\nCost: $0",
    ] {
        assert_eq!(find_native_features(body), [""; 0], "{body}");
    }
}

#[test]
fn relative_links_are_files_outside_code() {
    let text = "[a](docs/a.md#top) ![b](<my b.png>) [c][ref] [a](docs/a.md) [w](https://x.org/a.md) [t](#top) [p](url) \
                <me@x.org> `[n](no.md)`\n\n```\n[n](no.md)\n```\n\n[ref]: ../c/SKILL.md";
    assert_eq!(find_relative_links(text), ["docs/a.md", "my b.png", "../c/SKILL.md"]);
}

#[test]
fn sections_include_their_subsections_and_ignore_code() {
    let body = "# Title\n## Short\n## Long\n### Part\n```\n## comment\n```\n";
    assert_eq!(list_sections_by_size(body), [("Long", 36), ("Short", 9), ("Title", 8)]);
}

#[test]
fn results_are_independent_of_line_endings() {
    let body = "# Title\n## Short\nTarget: $1\nRun the script with the `slow-rise`\nskill. A ` mark.\nToday: !`date`\n\n\
                ## Long\n```\n## comment\n[n](no.md)\n```\n\n[a](a.md)\n";
    assert_eq!(find_native_features(body), ["$ARGUMENTS", "!`command`"]);
    for ending in ["\r\n", "\r"] {
        let converted = &body.replace('\n', ending);
        let scan_text = |text| {
            (
                find_native_features(text),
                find_invocations(text),
                find_relative_links(text),
                list_sections_by_size(text),
            )
        };
        assert_eq!(scan_text(converted), scan_text(body), "{ending:?}");
    }
}
