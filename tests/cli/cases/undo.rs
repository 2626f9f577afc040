//! `undo` and `eject` after the user has made further changes.

use super::{
    LAZY_MANIFEST, RICE_LIBRARY_PATH, RICE_PATH, SETTINGS_FILE, create_applied_fixture,
    create_lazy_group_fixture, get_skill_file,
};
use crate::home::MANIFEST;

const REVERT_COMMANDS: [&str; 2] = ["undo --yes", "eject --yes"];

#[test]
fn later_edits_of_a_skill_are_kept_when_it_is_restored() {
    for revert_command in REVERT_COMMANDS {
        let home = create_applied_fixture();
        home.append_to_file(get_skill_file(RICE_LIBRARY_PATH), "Add salt.\n")
            .write_file(format!("{RICE_LIBRARY_PATH}/mine.txt"), "Mine.");
        home.run_skillc(revert_command).assert_exit_code(0);
        assert!(
            home.read_file(get_skill_file(RICE_PATH)).ends_with("Add salt.\n"),
            "{revert_command}"
        );
        assert_eq!(home.read_file(format!("{RICE_PATH}/mine.txt")), "Mine.");
    }
}

#[test]
fn later_settings_are_kept_and_only_the_grant_is_removed() {
    for revert_command in REVERT_COMMANDS {
        let home = create_lazy_group_fixture();
        let format_settings = |model: &str| {
            format!(
                "{{\n  \"model\": \"{model}\",\n  \"permissions\": {{\n    \"allow\": [\"Bash(ls)\"]\n  }}\n}}\n"
            )
        };
        home.write_file(SETTINGS_FILE, format_settings("small")).apply_manifest();
        home.write_file(SETTINGS_FILE, home.read_file(SETTINGS_FILE).replace("small", "large"))
            .run_skillc(revert_command)
            .assert_exit_code(0);
        assert_eq!(home.read_file(SETTINGS_FILE), format_settings("large"), "{revert_command}");
    }
}

#[test]
fn a_copy_installed_after_the_apply_is_not_overwritten() {
    for revert_command in REVERT_COMMANDS {
        let home = create_applied_fixture();
        home.write_skill(RICE_PATH, "Steam rice.").run_skillc(revert_command).assert_exit_code(0);
        assert!(
            home.read_file(get_skill_file(RICE_PATH)).contains("Steam rice."),
            "{revert_command}"
        );
        assert!(
            home.find_files_containing("", "Cook rice.")
                .iter()
                .any(|path| path.ends_with("SKILL.md") && path.contains("cook-rice")),
            "{revert_command}"
        );
        assert_eq!(home.find_broken_symlinks(), [""; 0]);
    }
}

#[test]
fn each_undo_reverts_one_more_apply() {
    let home = create_lazy_group_fixture();
    let mut trees = Vec::new();
    for manifest in [
        LAZY_MANIFEST,
        "default mode=off\n",
        "budget { description chars=12 }\n",
        "default mode=lazy\n",
        "",
    ] {
        trees.push(home.read_tree());
        home.write_manifest(manifest).apply_manifest();
    }
    for tree in trees.iter().rev() {
        home.run_skillc("undo --yes").assert_exit_code(0);
        home.assert_tree_unchanged(tree);
    }
    home.run_skillc("undo --yes").assert_exit_code(0).assert_contains("nothing to undo");
}

#[test]
fn eject_needs_no_manifest() {
    for script in [format!("rm {MANIFEST}"), format!("echo '{{' > {MANIFEST}")] {
        let home = create_lazy_group_fixture();
        let tree_before = home.read_tree();
        home.apply_manifest();
        home.run_shell(&script);
        home.run_skillc("eject").assert_exit_code(2).assert_contains("--yes");
        home.run_skillc("eject --yes").assert_exit_code(0);
        home.assert_tree_unchanged(&tree_before);
    }
}
