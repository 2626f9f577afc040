//! A lock or state that is missing, corrupt or from another machine.

use super::{
    BEANS_PATH, RICE_LIBRARY_PATH, RICE_PATH, STUB_FILE, create_applied_fixture,
    create_lazy_group_fixture, get_skill_file,
};
use crate::home::{LIBRARY, LOCK, MANIFEST, STATE_DIRECTORY, TestHome};

#[test]
fn an_unknown_version_is_rejected() {
    let home = create_applied_fixture();
    home.write_file(LOCK, home.read_file(LOCK).replace("version = 2", "version = 99"));
    let tree_before = home.read_tree();
    home.run_skillc("apply --yes").assert_exit_code(2).assert_contains("version 99");
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn wrong_hashes_are_drift_and_a_missing_lock_is_rebuilt() {
    let zeros = "0".repeat(64);
    let corrupt_hashes = format!("sed -E 's/[0-9a-f]{{64}}/{zeros}/' {LOCK} > new; mv new {LOCK}");
    for script in [corrupt_hashes, format!("rm {LOCK}"), format!("rm -r {LOCK} {STATE_DIRECTORY}")]
    {
        let home = create_applied_fixture();
        let lock = home.read_file(LOCK);
        home.run_shell(&script);
        home.run_skillc("check").assert_exit_code(1);
        home.apply_manifest();
        // Only the state records the roots that a hidden skill came from.
        let expected_lock = match script.contains(STATE_DIRECTORY) {
            true => lock.replace("roots = [\"~/.claude/skills\"], ", ""),
            false => lock,
        };
        assert_eq!(home.read_file(LOCK), expected_lock, "{script}");
        assert_eq!(home.list_names(LIBRARY), ["cook-beans", "cook-rice"]);
        assert_eq!(home.list_names(".claude/skills"), ["kitchen", "skillc", "sweep"]);
    }
}

#[test]
fn a_missing_state_directory_disables_only_undo() {
    let home = create_applied_fixture();
    home.run_shell(&format!("rm -r {STATE_DIRECTORY}"));
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("undo --yes").assert_exit_code(0).assert_contains("nothing to undo");
    home.write_manifest("harnesses claude\n").apply_manifest();
    assert_eq!(home.list_names(".claude/skills"), ["cook-beans", "cook-rice", "sweep"]);
    assert_eq!(home.find_broken_symlinks(), [""; 0]);
}

#[test]
fn line_endings_and_ignored_files_do_not_change_the_lock() {
    let (lf, crlf) = (create_applied_fixture(), create_lazy_group_fixture());
    let text = crlf.read_file(get_skill_file(RICE_PATH)).replace('\n', "\r\n");
    crlf.write_file(get_skill_file(RICE_PATH), &text)
        .write_file(format!("{BEANS_PATH}/.DS_Store"), "x")
        .apply_manifest();
    assert_eq!(crlf.read_file(LOCK), lf.read_file(LOCK));
    assert_eq!(crlf.read_file(get_skill_file(RICE_LIBRARY_PATH)), text);
}

#[test]
fn a_pulled_manifest_and_lock_regenerate_the_stub() {
    let (local, remote) = (create_applied_fixture(), create_lazy_group_fixture());
    remote
        .write_manifest(
            "group kitchen mode=lazy {\n skills cook-rice sweep\n description Chores\n}\n",
        )
        .apply_manifest();
    local.write_manifest(remote.read_file(MANIFEST)).write_file(LOCK, remote.read_file(LOCK));
    local.run_skillc("apply --yes --locked").assert_exit_code(0);
    assert_eq!(local.read_file(STUB_FILE), remote.read_file(STUB_FILE));
}

/// Creates a home with the manifest and lock of `first`, but without the skill `cook-beans`.
fn create_second_machine(first: &TestHome) -> TestHome {
    let second = create_lazy_group_fixture();
    second.run_shell(&format!("rm -r {BEANS_PATH}"));
    second.write_manifest(first.read_file(MANIFEST)).write_file(LOCK, first.read_file(LOCK));
    second
}

#[test]
fn a_missing_skill_stays_in_the_lock_and_out_of_the_stub() {
    let first = create_applied_fixture();
    let second = create_second_machine(&first);
    second
        .run_skillc("apply --yes --locked")
        .assert_exit_code(1)
        .assert_contains("`cook-beans` is locked but missing");
    assert_eq!(second.read_file(LOCK), first.read_file(LOCK));
    assert!(!second.read_file(STUB_FILE).contains("cook-beans"));
    second.run_skillc("check").assert_exit_code(1);
}

#[test]
fn an_optional_skill_may_be_missing() {
    for manifest in [
        "group kitchen mode=lazy optional=#true {\n skills cook-rice cook-beans\n}\n",
        "default mode=off\nexception cook-beans optional=#true\n",
    ] {
        let first = create_lazy_group_fixture();
        first.write_manifest(manifest).apply_manifest();
        let second = create_second_machine(&first);
        second.run_skillc("apply --yes --locked").assert_exit_code(0);
        second.run_skillc("check").assert_exit_code(0);
    }
}

#[test]
fn the_lock_of_a_machine_with_one_more_harness_is_accepted() {
    let homes = [create_lazy_group_fixture(), create_lazy_group_fixture()];
    homes[1]
        .write_file(".gemini/settings.json", "{}")
        .create_symlink(".gemini/skills/sweep", "../../.claude/skills/sweep");
    for home in &homes {
        home.append_to_file(MANIFEST, "exception sweep mode=name-only\n").apply_manifest();
    }
    for (home, lock) in homes.iter().zip([1, 0].map(|index| homes[index].read_file(LOCK))) {
        home.write_file(LOCK, lock).run_skillc("apply --yes --locked").assert_exit_code(0);
        home.run_skillc("check").assert_exit_code(0);
    }
}

#[test]
fn locked_rejects_any_change_to_the_lock() {
    let home = create_lazy_group_fixture();
    home.run_skillc("apply --yes --locked")
        .assert_exit_code(1)
        .assert_contains("the lock would change");
    home.apply_manifest();
    let edited_tree =
        home.append_to_file(get_skill_file(RICE_LIBRARY_PATH), "Add salt.\n").read_tree();
    home.run_skillc("plan --locked").assert_exit_code(1);
    home.run_skillc("apply --yes --locked")
        .assert_exit_code(1)
        .assert_contains("the lock would change");
    home.assert_tree_unchanged(&edited_tree);
}
