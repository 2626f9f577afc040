//! Recovery of an apply that 0.1.0 did not finish.

use super::archive::restore_home;
use crate::home::{STATE_DIRECTORY, TestHome};

/// Creates a home with one finished apply, and a manifest whose apply uses every journal step.
pub fn create_home_before_second_apply() -> TestHome {
    let home = TestHome::new();
    restore_home(&home, "minimal");
    home.write_manifest(
        "harnesses claude\nexception first mode=off\nscope \"~/app\" { use first }\n",
    );
    home.apply_manifest();
    home.write_manifest("harnesses claude codex\nadopt all\nexception second description=Short\n");
    home
}

/// Returns the text of the journal, or an empty string if there is none.
pub fn read_journal(home: &TestHome) -> String {
    std::fs::read_to_string(home.get_path(STATE_DIRECTORY).join(".skillc-journal"))
        .unwrap_or_default()
}

pub fn is_committed(home: &TestHome) -> bool {
    read_journal(home).ends_with("\"committed\"\n")
}

/// Aborts the second apply before write `write_index`. Returns `None` if it has fewer writes.
pub fn abort_second_apply(write_index: usize) -> Option<TestHome> {
    let home = create_home_before_second_apply();
    let output = home.run_with_fault(&format!("abort:{write_index}"), "apply --yes");
    output.exit_code.is_none().then_some(home)
}

/// Binary-searches the lowest index for [`abort_second_apply`] at which `predicate` holds.
pub fn find_first_write(predicate: impl Fn(&TestHome) -> bool) -> usize {
    let indexes: Vec<usize> = (1..256).collect();
    let is_too_early = |&index: &usize| abort_second_apply(index).is_some_and(|h| !predicate(&h));
    indexes[indexes.partition_point(is_too_early)]
}

#[test]
fn an_uncommitted_journal_is_rolled_back() {
    assert_recovery("uncommitted", 1);
}

#[test]
fn a_committed_journal_is_completed() {
    assert_recovery("committed", 2);
}

/// Asserts that `undo` recovers the fixture `name`, and that `undo_count` runs restore the home.
fn assert_recovery(name: &str, undo_count: usize) {
    let home = TestHome::new();
    restore_home(&home, "minimal");
    let original_tree = home.read_tree();
    restore_home(&home, name);
    home.run_skillc("plan").assert_exit_code(2);
    for _ in 0..undo_count {
        assert_ne!(home.read_tree(), original_tree);
        home.run_skillc("undo --yes").assert_exit_code(0);
    }
    home.assert_tree_unchanged(&original_tree);
}
