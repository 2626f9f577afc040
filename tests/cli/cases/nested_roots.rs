//! Skills in a plain subdirectory of a root.

use crate::home::TestHome;

const NESTED_SKILL: &str = ".agents/skills/pack/tools/lint";

fn list_names(home: &TestHome, harness: &str) -> Vec<&'static str> {
    let listing = home.get_listing(harness, "");
    let is_listed = |name: &&str| listing.contains(&format!("/{name}/SKILL.md"));
    ["checks", "lint"].into_iter().filter(is_listed).collect()
}

#[test]
fn a_nested_skill_is_managed_for_only_the_harnesses_that_listed_it() {
    for (rule, expected_names) in [
        ("default mode=off", &[][..]),
        ("group checks mode=lazy { skills \"lint\" }", &["checks"]),
        ("exception lint description=\"Shortened.\"", &["lint"]),
    ] {
        let home = TestHome::new();
        home.write_skill(NESTED_SKILL, "Finds unused imports.");
        home.write_manifest(format!("harnesses codex gemini\n{rule}\n"));
        let original_tree = home.read_tree();
        assert_eq!(list_names(&home, "codex"), ["lint"]);
        for restore_command in ["undo --yes", "eject --yes"] {
            home.apply_manifest().assert_not_contains("cannot hide");
            home.run_skillc("check").assert_exit_code(0);
            assert_eq!(list_names(&home, "codex"), expected_names);
            assert_eq!(list_names(&home, "gemini"), [""; 0]);
            assert_eq!(home.find_files_containing(".agents", "Finds unused imports."), [""; 0]);
            home.run_skillc(restore_command).assert_exit_code(0);
            assert_eq!(home.read_symlink_target(NESTED_SKILL), None);
            assert_eq!(home.list_names(".agents/skills/pack/tools"), ["lint"]);
        }
        home.assert_tree_unchanged_except_backups(&original_tree);
    }
}

#[test]
fn a_plugin_in_a_root_is_not_changed() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/suite/skills/a", "Does A.")
        .write_file(".claude/skills/suite/.claude-plugin/plugin.json", r#"{"name": "suite"}"#);
    home.write_manifest("harnesses claude opencode\ndefault mode=lazy\n").apply_manifest();
    assert_eq!(home.list_names(".claude/skills/suite/skills"), ["a"]);
}
