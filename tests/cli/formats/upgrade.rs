//! Commands on a home that 0.1.0 applied or planned. Generated text and grants may differ between
//! releases, so only the saved plan's test requires an identical plan.

use super::archive::restore_home;
use crate::home::{FileTree, LOCK, TestHome};

/// Returns the `applied` fixture, and its tree from before the apply.
fn restore_applied_home() -> (TestHome, FileTree) {
    let home = TestHome::new();
    restore_home(&home, "original");
    let original_tree = home.read_tree();
    restore_home(&home, "applied");
    (home, original_tree)
}

#[test]
fn check_reports_no_conflict_and_passes_after_an_apply() {
    let (home, _) = restore_applied_home();
    let report = home.run_skillc("check --json").parse_json();
    for finding in report["findings"].as_array().unwrap() {
        let level = finding["level"].as_str().unwrap();
        assert!(["drift", "warning", "note"].contains(&level), "{finding:#}");
    }
    home.run_skillc("apply --yes --locked").assert_exit_code(0);
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn undo_restores_the_original_bytes() {
    let (home, original_tree) = restore_applied_home();
    home.run_skillc("undo --yes").assert_exit_code(0);
    home.assert_tree_unchanged_except_backups(&original_tree);
}

#[test]
fn eject_restores_the_original_bytes() {
    let home = TestHome::new();
    restore_home(&home, "original");
    home.run_shell(include_str!("scripts/keep_only_adopted.sh"));
    let original_tree = home.read_tree();
    restore_home(&home, "adopted");
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged_except_backups(&original_tree);
}

#[test]
fn a_first_apply_writes_every_line_of_the_released_lock() {
    let (home, _) = restore_applied_home();
    let expected_lock = home.read_file(LOCK);
    restore_home(&home, "original");
    home.apply_manifest();
    assert_extends_version_1(&home.read_file(LOCK), &expected_lock);
}

/// Asserts that `actual_lock` has version 2, and every field of each line of `old_lock`.
#[track_caller]
fn assert_extends_version_1(actual_lock: &str, old_lock: &str) {
    for line in old_lock.replace("version = 1", "version = 2").lines() {
        let has_all_fields = |actual: &str| line.split(", ").all(|field| actual.contains(field));
        assert!(actual_lock.lines().any(has_all_fields), "no `{line}` in\n{actual_lock}");
    }
}

#[test]
fn only_an_unlocked_apply_migrates_a_version_1_lock() {
    let (home, _) = restore_applied_home();
    let old_lock = home.read_file(LOCK);
    for command in ["plan --locked", "apply --yes --locked", "check"] {
        home.run_skillc(command).assert_exit_code(0);
        assert_eq!(home.read_file(LOCK), old_lock, "{command}");
    }
    let listing = home.get_listing("claude", "");
    home.apply_manifest();
    assert_extends_version_1(&home.read_file(LOCK), &old_lock);
    assert!(home.read_file(LOCK).contains("roots = [\"~/."), "{}", home.read_file(LOCK));
    assert_eq!(home.get_listing("claude", ""), listing);
    home.run_skillc("undo --yes").assert_exit_code(0);
    assert_eq!(home.read_file(LOCK), old_lock);
}

#[test]
fn a_saved_plan_has_the_same_hash_and_applies() {
    let home = TestHome::new();
    restore_home(&home, "planned");
    // `apply` rejects a saved plan unless it compiles one with the same hash.
    home.run_skillc("apply plan.json --yes").assert_exit_code(0);
    assert!(home.read_file(LOCK).contains("version = 1"));
    home.run_skillc("check").assert_exit_code(0);
    assert_eq!(home.get_listing("claude", ""), "- second: Short\n");
}
