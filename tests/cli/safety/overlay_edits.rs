//! `--keep-edits` changes in the original what the user changed in the overlay, and nothing else.

use crate::home::{BACKUPS, LIBRARY, TestHome};

const DOCUMENT: &str = ".agents/skills/a/SKILL.md";
const ORIGINAL: &str = "---\nname: a\ndescription: >\n  Does a long thing.\nwhen_to_use: When asked.\nlicense: MIT\n---\nBody.\n";

fn apply_exception(options: &str) -> TestHome {
    let home = TestHome::new();
    home.write_file(DOCUMENT, ORIGINAL).write_file(".agents/skills/a/old.sh", "echo old\n");
    home.write_manifest(format!("harnesses codex pi\nexception a {options}\n")).apply_manifest();
    home
}

/// Replaces `old` with `new` in the overlay, keeps the edit, ejects, and returns the original.
fn edit_and_eject(home: &TestHome, old: &str, new: &str) -> String {
    let overlay = home.read_file(DOCUMENT);
    assert!(overlay.contains(old), "{overlay}");
    home.write_file(DOCUMENT, overlay.replace(old, new));
    home.run_skillc("apply --yes --keep-edits a").assert_exit_code(0);
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.read_file(DOCUMENT)
}

#[test]
fn a_frontmatter_edit_keeps_the_keys_that_the_overlay_changed() {
    for options in ["description=Short", "mode=manual", "mode=manual description=Short"] {
        let restored = edit_and_eject(&apply_exception(options), "MIT\n", "MIT\nversion: 2\n");
        assert_eq!(restored, ORIGINAL.replace("MIT\n", "MIT\nversion: 2\n"), "{options}");
    }
}

#[test]
fn the_users_own_change_of_those_keys_is_kept() {
    let flagged = "MIT\ndisable-model-invocation: true\n";
    let restored = edit_and_eject(&apply_exception("description=Short"), "MIT\n", flagged);
    assert_eq!(restored, ORIGINAL.replace("MIT\n", flagged));

    let restored =
        edit_and_eject(&apply_exception("mode=manual"), "when_to_use: When asked.\n", "");
    assert_eq!(restored, ORIGINAL.replace("when_to_use: When asked.\n", ""));

    let restored = edit_and_eject(&apply_exception("description=Short"), "Short", "Mine");
    assert_eq!(restored, ORIGINAL.replace(">\n  Does a long thing.", "Mine"));
}

#[test]
fn an_edited_policy_file_does_not_make_the_original_manual() {
    let home = apply_exception("mode=manual");
    home.append_to_file(".agents/skills/a/agents/openai.yaml", "interface:\n  display_name: A\n");
    home.run_skillc("apply --yes --keep-edits a").assert_exit_code(0);
    let kept = home.read_file(format!("{LIBRARY}/a/agents/openai.yaml"));
    assert_eq!(kept, "interface:\n  display_name: A\n");
}

#[test]
fn a_deleted_file_moves_from_the_original_to_the_backups() {
    let home = apply_exception("mode=manual");
    home.run_shell("rm -r .agents/skills/a/old.sh .agents/skills/a/agents");
    home.run_skillc("apply --yes --keep-edits a").assert_exit_code(0);
    assert_eq!(home.list_names(format!("{LIBRARY}/a")), ["SKILL.md"]);
    assert_eq!(home.find_files_containing(BACKUPS, "echo old").len(), 1);
    home.run_skillc("check").assert_exit_code(0);
}
