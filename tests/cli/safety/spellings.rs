//! Names that differ in case or in Unicode form. `cargo xtask case-insensitive` runs the tests that
//! need a case-insensitive file system; on any other they return early.

use crate::cases::{LAZY_MANIFEST, create_lazy_group_fixture};
use crate::home::{LIBRARY, LOCK, TestHome};

const COMPOSED: &str = "caf\u{e9}";
const DECOMPOSED: &str = "cafe\u{301}";

#[test]
fn manifest_and_lock_names_match_in_either_unicode_form() {
    for (on_disk, written) in [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)] {
        let home = TestHome::new();
        for suffix in ["a", "b", "c"] {
            home.write_skill(format!(".claude/skills/{on_disk}-{suffix}"), "Brew coffee.");
        }
        let group =
            format!("group drinks mode=off {{\n    skills \"{written}-a\" \"{written}-b*\"\n}}\n");
        home.write_manifest(format!("{group}exception \"{written}-c\" mode=off\n"))
            .apply_manifest();
        assert_eq!(home.list_names(".claude/skills"), [""; 0]);

        home.write_file(LOCK, home.read_file(LOCK).replace(on_disk, written));
        home.run_skillc("apply --yes --locked").assert_exit_code(0);
        home.run_skillc("check").assert_exit_code(0);
    }
}

#[test]
fn a_symlink_in_another_case_is_not_a_second_copy() {
    let home = TestHome::new();
    if !home.ignores_case() {
        return;
    }
    home.write_skill(".agents/skills/a", "Does A.")
        .create_symlink(".claude/skills/a", "../../.agents/Skills/A");
    let initial_tree = home.read_tree();
    home.write_manifest("default mode=lazy\n").apply_manifest();
    assert_eq!(home.list_names(LIBRARY), ["a"]);
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&initial_tree);
}

#[test]
fn a_tracked_file_in_another_case_is_not_edited() {
    let home = create_lazy_group_fixture();
    if !home.ignores_case() {
        return;
    }
    home.write_file("app/agents.md", "Team rules.\n")
        .run_shell("cd app && git init -q && git add -A");
    let scope = "scope \"~/app\" {\n    use kitchen mode=pointer\n}\n";
    home.write_manifest(format!(
        "harnesses claude codex\n{}{scope}",
        LAZY_MANIFEST.replace("lazy", "off")
    ))
    .apply_manifest();
    assert_eq!(home.read_file("app/agents.md"), "Team rules.\n");
}

#[test]
fn a_scope_in_another_case_is_the_same_scope() {
    let home = create_lazy_group_fixture();
    if !home.ignores_case() {
        return;
    }
    home.run_shell("mkdir app");
    home.write_manifest(format!("{LAZY_MANIFEST}scope \"~/APP\" {{\n    use kitchen\n}}\n"))
        .apply_manifest();
    home.run_skillc("enable kitchen app --yes").assert_exit_code(0).assert_contains("No changes");
}
