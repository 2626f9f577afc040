//! Installers that write to the roots after an apply.

use super::{
    RICE_LIBRARY_PATH, RICE_PATH, STUB_FILE, create_applied_fixture, create_lazy_group_fixture,
    get_skill_file,
};
use crate::home::{BACKUPS, LIBRARY, MANIFEST, TestHome};

#[test]
fn a_newer_copy_is_an_update_and_the_older_is_backed_up() {
    let home = create_applied_fixture();
    home.write_skill(RICE_PATH, "Steam rice.")
        .run_skillc("check")
        .assert_exit_code(1)
        .assert_contains("cook-rice");
    home.apply_manifest();
    assert!(!home.get_path(RICE_PATH).exists());
    assert!(home.read_file(get_skill_file(RICE_LIBRARY_PATH)).contains("Steam rice."));
    assert!(home.read_file(STUB_FILE).contains("Steam rice."));
    assert_eq!(home.find_files_containing(BACKUPS, "Cook rice.").len(), 1);
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn a_previously_replaced_copy_is_not_an_update() {
    let home = create_applied_fixture();
    home.write_skill(RICE_PATH, "Steam rice.").apply_manifest();
    home.write_skill(RICE_PATH, "Cook rice.").apply_manifest();
    assert!(home.read_file(get_skill_file(RICE_LIBRARY_PATH)).contains("Steam rice."));
}

fn create_reinstall_conflict(applies_after_edit: bool) -> TestHome {
    let home = create_applied_fixture();
    home.write_file(format!("{RICE_LIBRARY_PATH}/mine.txt"), "My own notes.\n");
    if applies_after_edit {
        home.apply_manifest();
    }
    home.write_skill(RICE_PATH, "Steam rice.");
    home
}

#[test]
fn an_update_over_local_edits_is_a_conflict_that_changes_nothing() {
    for applies_after_edit in [false, true] {
        let home = create_reinstall_conflict(applies_after_edit);
        let tree_before = home.read_tree();
        let output =
            home.run_skillc("apply --yes").assert_exit_code(1).assert_contains("conflict:");
        output
            .assert_contains("+description: Steam rice.")
            .assert_contains("mine.txt")
            .assert_contains("--keep-edits cook-rice");
        home.assert_tree_unchanged(&tree_before);
    }
}

#[test]
fn both_conflict_resolutions_back_up_the_replaced_copy() {
    for (flag, kept_text, backed_up_text) in [
        ("keep-edits", "My own notes.", "Steam rice."),
        ("overwrite", "Steam rice.", "My own notes."),
    ] {
        let home = create_reinstall_conflict(false);
        home.run_skillc(&format!("apply --yes --{flag} cook-rice")).assert_exit_code(0);
        assert_eq!(home.find_files_containing(RICE_LIBRARY_PATH, kept_text).len(), 1, "{flag}");
        assert_eq!(home.find_files_containing(BACKUPS, backed_up_text).len(), 1, "{flag}");
        home.run_skillc("check").assert_exit_code(0);
    }
}

#[test]
fn repeated_identical_reinstalls_create_no_backups() {
    let home = create_applied_fixture();
    for _ in 0..3 {
        home.write_skill(RICE_PATH, "Cook rice.").apply_manifest();
        assert_eq!(
            home.find_files_containing("", "Steps of cook-rice"),
            [get_skill_file(RICE_LIBRARY_PATH)]
        );
    }
}

#[test]
fn an_update_that_replaces_an_overlay_is_shortened_again() {
    let home = create_lazy_group_fixture();
    home.append_to_file(MANIFEST, "budget {\n    description chars=20\n}\n").apply_manifest();
    home.run_shell("rm .claude/skills/sweep");
    home.write_skill(".claude/skills/sweep", "Sweep the stairs. Start at the top and work down.")
        .apply_manifest();
    let text = home.read_file(get_skill_file(".claude/skills/sweep"));
    assert!(text.contains("Sweep the stairs") && !text.contains("top"), "{text}");
}

#[test]
fn a_write_through_a_symlink_into_the_library_is_reported() {
    let home = create_lazy_group_fixture();
    home.append_to_file(MANIFEST, "adopt all\n").apply_manifest();
    home.write_skill(".claude/skills/sweep", "Sweep the yard.");
    home.run_skillc("check").assert_exit_code(1).assert_contains("`sweep` differs from the lock");
}

#[test]
fn a_reinstall_is_reported_once() {
    let home = create_applied_fixture();
    home.write_skill(RICE_PATH, "Steam rice.")
        .run_skillc("check")
        .assert_exit_code(1)
        .assert_contains("back in a root")
        .assert_not_contains("the lock\n");
}

#[test]
fn overwrite_replaces_the_library_copy_of_a_resident_skill() {
    let home = create_applied_fixture();
    home.write_skill(format!("{LIBRARY}/sweep"), "Sweep up.");
    home.append_to_file(
        get_skill_file(&format!("{LIBRARY}/sweep")),
        "See ../cook-rice/SKILL.md.\n",
    );
    home.run_skillc("apply --yes").assert_exit_code(1).assert_contains("--overwrite sweep");
    home.run_skillc("apply --yes --overwrite sweep").assert_exit_code(0);
    home.run_skillc("check").assert_exit_code(0);
    assert!(home.read_file(get_skill_file(&format!("{LIBRARY}/sweep"))).contains("crumbs"));
    assert!(home.read_file(get_skill_file(".claude/skills/sweep")).contains("crumbs"));
    assert_eq!(home.find_files_containing(BACKUPS, "Sweep up.").len(), 1);
}
