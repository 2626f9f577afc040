//! History, trash and backups.

use insta::assert_snapshot;
use skillc_disk::history::{self, EntryMetadata, HistoryEntry, MAX_ENTRIES};
use skillc_disk::{Error, HistoryAction};

use crate::home::{APPLY, STATE_DIRECTORY, TestHome, acquire_test_lock};

#[test]
fn undo_pops_entries_newest_first() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    let state_directory = home.get_path(STATE_DIRECTORY);
    for (time, name) in [(7, "a"), (5, "b")] {
        let metadata = EntryMetadata { time, ..EntryMetadata::default() };
        home.commit_ops(&[home.build_link_op(name, "x")], HistoryAction::Record(&metadata))
            .unwrap();
    }
    for (time, name) in [(5, "b"), (7, "a")] {
        assert_eq!(
            history::read_latest_entry(&state_directory).unwrap(),
            Some(HistoryEntry { time, ops: vec![home.build_link_op(name, "x")] })
        );
        assert_eq!(
            history::read_latest_metadata(&state_directory).unwrap().map(|entry| entry.time),
            Some(time)
        );
        home.commit_ops(&[home.build_unlink_op(name, "x")], HistoryAction::Undo).unwrap();
    }
    assert_eq!(history::read_latest_entry(&state_directory).unwrap(), None);
    assert!(matches!(
        home.commit_ops(&[home.build_link_op("c", "x")], HistoryAction::Undo),
        Err(Error::NothingToUndo { .. })
    ));
    assert!(!home.get_path("c").is_symlink());
}

#[test]
fn old_entries_and_their_trash_are_pruned_but_backups_are_kept() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    home.create_directory(&format!("{STATE_DIRECTORY}/trash"))
        .create_directory(&format!("{STATE_DIRECTORY}/backups"));
    for number in 0..MAX_ENTRIES + 2 {
        home.write_file("stub/SKILL.md", "generated").write_file("mine", "precious");
        let ops = [
            home.build_move_op("stub", &format!("{STATE_DIRECTORY}/trash/{number}")),
            home.build_move_op("mine", &format!("{STATE_DIRECTORY}/backups/{number}")),
        ];
        home.commit_ops(&ops, APPLY).unwrap();
    }
    let count_entries = |directory: &str| {
        home.get_path(STATE_DIRECTORY).join(directory).read_dir().map_or(0, Iterator::count)
    };
    assert_eq!(
        ["history", "trash", "backups"].map(count_entries),
        [MAX_ENTRIES, MAX_ENTRIES, MAX_ENTRIES + 2]
    );
    assert!(
        !home.get_path(STATE_DIRECTORY).join("trash/1").exists()
            && home.get_path(STATE_DIRECTORY).join("trash/2").exists()
    );

    home.write_file(&format!("{STATE_DIRECTORY}/state.json"), "{}");
    home.commit_ops(
        &[home.build_remove_dir_op(STATE_DIRECTORY), home.build_remove_dir_op("data/skillc")],
        HistoryAction::Clear,
    )
    .unwrap();
    assert_eq!(["", "backups"].map(count_entries), [1, MAX_ENTRIES + 2]);
}

#[test]
fn clearing_history_removes_directories_that_contained_only_state() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    let before = home.read_tree();
    home.commit_ops(&[], APPLY).unwrap();
    home.commit_ops(
        &[home.build_remove_dir_op("data/skillc"), home.build_remove_dir_op("data")],
        HistoryAction::Clear,
    )
    .unwrap();
    assert_eq!(home.read_tree(), before);
}

#[test]
fn an_unknown_version_is_reported_and_does_not_block_an_apply() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    home.write_file(&format!("{STATE_DIRECTORY}/history/000001.jsonl"), "{\"version\":2}\n")
        .write_file(&format!("{STATE_DIRECTORY}/trash/x"), "");
    assert_snapshot!(home.normalize_message(history::read_latest_entry(&home.get_path(STATE_DIRECTORY)).unwrap_err()), @r"
    ~/data/skillc/records/history/000001.jsonl has format version 2, which this skillc cannot read
    use the skillc that wrote it
    ");
    home.commit_ops(&[], APPLY).unwrap();
    assert!(home.get_path(STATE_DIRECTORY).join("trash/x").exists());
}
