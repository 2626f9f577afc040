//! Tests of each op's effect and preconditions.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, SystemTime};

use insta::assert_snapshot;
use skillc_disk::{Error, GeneratedEntry, Op, Policy, Retained, TransactionManager};

use crate::home::{
    APPLY, STATE_DIRECTORY, TestHome, acquire_test_lock, create_text_entry, read_symlink_target,
};

#[test]
fn ops_may_depend_on_earlier_ones() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    home.write_file("root/a/SKILL.md", "a")
        .write_file("settings", "old")
        .set_mode("settings", 0o640);
    let entries = [
        ("deep/er/SKILL.md", create_text_entry("stub")),
        ("ref", GeneratedEntry::Symlink("../lib/a".into())),
        ("own.md", GeneratedEntry::CopyOf(home.get_path("lib/a/SKILL.md"))),
    ];
    let ops = [
        home.build_make_dir_op("root"),
        home.build_make_dir_op("lib"),
        home.build_move_op("root/a", "lib/a"),
        home.build_link_op("root/a", "../lib/a/"),
        home.build_copy_op("lib/a", "twin"),
        home.build_generate_op("stub", entries),
        home.build_remove_duplicate_op("twin", "lib/a"),
        home.build_write_op("settings", Some("old"), Some("new")),
        home.build_write_op("settings", Some("new"), Some("newer")),
        home.build_remove_dir_op("root"),
    ];
    let reported = Mutex::new(Vec::new());
    home.acquire_transaction_manager()
        .commit_ops(&ops, APPLY, &Policy::default(), &|done| reported.lock().unwrap().push(done))
        .unwrap();

    assert_eq!(read_symlink_target(&home.get_path("root/a")), "../lib/a/");
    assert_eq!(
        ["stub/deep/er/SKILL.md", "stub/ref/SKILL.md", "stub/own.md"]
            .map(|path| home.read_file(path)),
        ["stub", "a", "a"]
    );
    assert_eq!((home.read_file("settings").as_str(), home.get_mode("settings")), ("newer", 0o640));
    assert_eq!(home.get_mode(STATE_DIRECTORY), 0o700);
    assert!(!home.read_tree().keys().any(|path| path.contains(".skillc") || path == "twin"));
    let mut reported = reported.into_inner().unwrap();
    reported.sort_unstable();
    assert_eq!(reported, Vec::from_iter(1..=ops.len()));
}

#[test]
fn all_mismatches_are_reported_together_before_any_write() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    home.write_file("taken", "x")
        .write_file("edited", "mine")
        .write_file("a/f", "1")
        .write_file("b/f", "1")
        .set_mode("b/f", 0o755);
    home.create_symlink("link", "target/")
        .create_symlink("linked", "edited")
        .write_file("full/f", "")
        .create_fifo("pipe");
    let ops = [
        home.build_make_dir_op("new"),
        home.build_move_op("gone", "new/gone"),
        home.build_make_dir_op("full"),
        home.build_link_op("full/f", "x"),
        home.build_make_dir_op("taken"),
        home.build_link_op("nowhere/a", "x"),
        home.build_link_op("nowhere/b", "x"),
        home.build_unlink_op("link", "target"),
        home.build_write_op("edited", Some("ours"), None),
        home.build_write_op("linked", Some("mine"), Some("x")),
        home.build_write_op("pipe", Some(""), Some("x")),
        home.build_remove_duplicate_op("a", "b"),
        home.build_generate_op("stub", [("f", GeneratedEntry::CopyOf(home.get_path("lost")))]),
    ];
    let before = home.read_tree();
    assert_snapshot!(home.normalize_message(home.commit_ops(&ops, APPLY).unwrap_err()), @r"
    the disk has changed since the plan was made:
      ~/gone no longer exists
      ~/full/f already exists
      ~/taken is not a directory
      ~/nowhere is not a directory
      ~/link is not a symlink to target
      ~/edited has been edited
      ~/linked is not a regular file
      ~/pipe is not a regular file
      ~/a is not an exact copy of ~/b
      ~/lost no longer exists
    run the command again to compute a new plan
    ");
    assert_eq!(home.read_tree(), before);
}

#[test]
fn malformed_ops_are_rejected() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    home.write_file("a/f", "");
    let ops = [
        Op::MakeDir { path: "relative".into() },
        home.build_make_dir_op("a/../b"),
        home.build_copy_op("a", "a/inner"),
        home.build_remove_duplicate_op("a", "a"),
        home.build_generate_op("stub", [("../out", create_text_entry(""))]),
    ];
    assert_snapshot!(home.normalize_message(home.commit_ops(&ops, APPLY).unwrap_err()), @r"
    the disk has changed since the plan was made:
      relative is not a normalized absolute path
      ~/a/../b is not a normalized absolute path
      ~/a/inner overlaps ~/a
      ~/a overlaps ~/a
      ~/stub cannot contain `../out`
    run the command again to compute a new plan
    ");
}

#[test]
fn a_late_precondition_failure_rolls_back_all_ops() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    home.write_file("a/f", "only copy")
        .create_directory("outside")
        .create_directory("empty")
        .create_symlink("alias", ".");
    let before = home.read_tree();
    let entries_through_symlink =
        [("l", GeneratedEntry::Symlink("../outside".into())), ("l/f", create_text_entry("x"))];
    for last in [
        home.build_move_op("moved", "empty"),
        home.build_remove_duplicate_op("moved", "alias/moved"),
        home.build_remove_duplicate_op("moved", "empty"),
        home.build_link_op("moved", "x"),
        home.build_generate_op("stub", entries_through_symlink),
    ] {
        home.commit_ops(&[home.build_move_op("a", "moved"), last], APPLY).unwrap_err();
        assert_eq!(home.read_tree(), before);
    }
}

#[test]
fn temporary_entries_do_not_affect_later_ops() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    home.write_file("root/a/f", "a")
        .write_file("lib/a/f", "a")
        .write_file("x/old", "old")
        .write_file("x/keep", "keep");
    let ops = [
        home.build_remove_duplicate_op("root/a", "lib/a"),
        home.build_remove_dir_op("root"),
        home.build_write_op("x/old", Some("old"), None),
        home.build_copy_op("x", "y"),
    ];
    home.commit_ops(&ops, APPLY).unwrap();
    assert!(!home.get_path("root").exists());
    assert_eq!(home.read_subtree("y").into_keys().collect::<Vec<_>>(), ["", "keep"]);
}

#[test]
fn a_concurrent_write_is_detected_and_preserved() {
    let _guard = acquire_test_lock();
    for (op_index, modified_path) in ["a/f", "a/f", "a/f", "new"].into_iter().enumerate() {
        let home = TestHome::new();
        home.write_file("a/f", "old").write_file("b/f", "old").create_directory("0");
        let ops = [
            home.build_remove_duplicate_op("a", "b"),
            home.build_write_op("a/f", Some("old"), None),
            home.build_write_op("a/f", Some("old"), Some("new")),
            home.build_write_op("new", None, Some("new")),
        ];
        // A no-op `RemoveDir` reports progress after the checks and before any step.
        let ops = [home.build_remove_dir_op("absent"), ops[op_index].clone()];
        let write_concurrently = |_| _ = home.write_file(modified_path, "mine");
        home.acquire_transaction_manager()
            .commit_ops(&ops, APPLY, &Policy::default(), &write_concurrently)
            .unwrap_err();
        assert_eq!(home.read_file(modified_path), "mine");
        assert!(
            !home
                .read_tree()
                .keys()
                .any(|path| path.contains(".skillc") || path.contains("recovered"))
        );
    }
}

/// Creates a directory with the modes, times, symlinks, empty directories and non-UTF-8 names that
/// a naive copy loses.
fn create_edge_case_skill(home: &TestHome) {
    home.write_file("a/run.sh", "#!/bin/sh")
        .set_mode("a/run.sh", 0o755)
        .create_directory("a/empty")
        .create_symlink("a/loop", "..");
    home.write_file("a/frozen/f", "f").set_mode("a/frozen/f", 0o400).set_mode("a/frozen", 0o555);
    // Some file systems reject a non-UTF-8 name.
    let _ =
        fs::write(home.get_path("a").as_std_path().join(OsStr::from_bytes(b"caf\xe9")), "latin");
    File::open(home.get_path("a/run.sh"))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH + Duration::new(1_000_000, 0))
        .unwrap();
    home.set_mode("a", 0o555);
}

/// The move crosses devices if the system has `/dev/shm`.
#[test]
fn a_cross_device_round_trip_preserves_content_and_metadata() {
    let (_guard, home, other_home) = (
        acquire_test_lock(),
        TestHome::new(),
        TestHome::from_temp_directory(tempfile::tempdir().unwrap()),
    );
    create_edge_case_skill(&home);
    let before = home.read_subtree("a");
    home.commit_ops(&[Op::Move { from: home.get_path("a"), to: other_home.get_path("a") }], APPLY)
        .unwrap();
    assert!(!home.get_path("a").exists());
    assert_eq!(other_home.read_subtree("a"), before);
    home.commit_ops(&[Op::Move { from: other_home.get_path("a"), to: home.get_path("a") }], APPLY)
        .unwrap();
    assert_eq!(home.read_subtree("a"), before);
    assert_eq!(home.get_path("a/run.sh").metadata().unwrap().mtime(), 1_000_000);
    assert!(!other_home.get_path("a").exists());
}

/// The records are on the target's file system wherever the system has `/dev/shm`.
#[test]
fn a_move_source_is_retained_on_its_own_file_system_outside_scanned_directories() {
    let (_guard, home, other_home) = (
        acquire_test_lock(),
        TestHome::new(),
        TestHome::from_temp_directory(tempfile::tempdir().unwrap()),
    );
    other_home.write_file("agent/skills/a/log", "before\n");
    let mut log =
        File::options().append(true).open(other_home.get_path("agent/skills/a/log")).unwrap();
    let policy = Policy {
        scanned_directories: vec![other_home.get_path("agent/skills")],
        ..Policy::default()
    };
    let ops = [Op::Move { from: other_home.get_path("agent/skills/a"), to: home.get_path("a") }];
    let commit = || home.acquire_transaction_manager().commit_ops(&ops, APPLY, &policy, &|_| {});
    let receipt = crate::crash::with_faults("cross-device", commit).unwrap();
    std::io::Write::write_all(&mut log, b"after\n").unwrap();

    let [Retained::MoveSource { backup, .. }] = &receipt.retained[..] else {
        panic!("{receipt:?}")
    };
    assert_eq!(fs::read_to_string(backup.join("log")).unwrap(), "before\nafter\n");
    assert_eq!(other_home.read_subtree("agent/skills").len(), 1);
    assert_eq!(backup.parent().unwrap().metadata().unwrap().mode() & 0o777, 0o700);
    if home.root.metadata().unwrap().dev() != other_home.root.metadata().unwrap().dev() {
        assert_eq!(*backup, other_home.get_path("agent/.skillc-backups/a-moved"));
        assert_eq!(other_home.read_file("agent/.skillc-backups/.gitignore"), "*\n");
    }
}

#[test]
fn a_move_source_is_retained_inside_a_scanned_mount_without_its_entry_points() {
    let (_guard, home, other_home) = (
        acquire_test_lock(),
        TestHome::new(),
        TestHome::from_temp_directory(tempfile::tempdir().unwrap()),
    );
    other_home.write_file("skills/a/SKILL.md", "before\n");
    let mut file =
        File::options().append(true).open(other_home.get_path("skills/a/SKILL.md")).unwrap();
    let policy = Policy {
        scanned_directories: vec!["/".into()],
        entry_point_name: "SKILL.md",
        ..Policy::default()
    };
    let ops = [Op::Move { from: other_home.get_path("skills/a"), to: home.get_path("a") }];
    let commit = || home.acquire_transaction_manager().commit_ops(&ops, APPLY, &policy, &|_| {});
    let receipt = crate::crash::with_faults("cross-device", commit).unwrap();
    std::io::Write::write_all(&mut file, b"after\n").unwrap();

    let [Retained::MoveSource { backup, .. }] = &receipt.retained[..] else {
        panic!("{receipt:?}")
    };
    let is_inside_root = backup.starts_with(other_home.get_path("skills/.skillc-backups"));
    assert_eq!(
        is_inside_root,
        home.root.metadata().unwrap().dev() != other_home.root.metadata().unwrap().dev()
    );
    let name = if is_inside_root { "SKILL.md-moved" } else { "SKILL.md" };
    assert_eq!(fs::read_to_string(backup.join(name)).unwrap(), "before\nafter\n");
    assert_eq!(home.read_file("a/SKILL.md"), "before\n");
}

#[test]
fn a_pipe_is_moved_but_never_copied() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    home.write_file("a/f", "f").create_fifo("a/pipe");
    let before = home.read_tree();
    assert_snapshot!(home.normalize_message(home.commit_ops(&[home.build_copy_op("a", "b")], APPLY).unwrap_err()), @r"
    cannot copy ~/a/pipe: it is a pipe, socket or device, and must be moved or deleted by hand
    fix this error, then run the command again
    ");
    assert_eq!(home.read_tree(), before);
    home.commit_ops(&[home.build_move_op("a", "b")], APPLY).unwrap();
    assert_eq!(home.read_file("b/f"), "f");
}

#[test]
fn the_lock_writes_nothing_and_makes_a_second_holder_wait() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    let first = home.acquire_transaction_manager();
    let (waiting, is_waiting) = mpsc::channel();
    thread::scope(|scope| {
        let second = scope.spawn(|| {
            TransactionManager::acquire_lock(
                &home.root,
                &home.get_path(STATE_DIRECTORY),
                move || waiting.send(()).unwrap(),
            )
        });
        is_waiting.recv().unwrap();
        assert!(!second.is_finished());
        drop(first);
        second.join().unwrap().unwrap();
    });
    assert_eq!(home.read_tree().len(), 1);
    assert!(matches!(
        TransactionManager::acquire_lock(
            &home.get_path("absent"),
            &home.get_path(STATE_DIRECTORY),
            || {}
        ),
        Err(Error::Io { .. })
    ));
}
