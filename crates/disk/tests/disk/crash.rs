//! Injects a fault at every write of an apply, an undo and an eject, and of their recovery.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::{env, fs};

use insta::assert_snapshot;
use skillc_disk::{Error, GeneratedEntry, HistoryAction, Op, fault};

use crate::home::{APPLY, STATE_DIRECTORY, TestHome, acquire_test_lock, create_text_entry};

#[test]
fn one_failed_write_is_rolled_back_immediately() {
    check_every_write(|scenario, write_number| {
        let home = scenario.create_home();
        match scenario.run_transaction(&home, &format!("error:{write_number}")) {
            Ok(()) => {
                assert!(home.recover_transaction().unwrap().unwrap().is_committed);
                assert_eq!(home.read_tree(), scenario.tree_after);
            }
            Err(_) => assert_eq!(home.read_tree(), scenario.tree_before),
        }
    });
}

#[test]
fn a_full_disk_is_recovered_from_even_if_recovery_fails_at_each_write() {
    check_every_write(|scenario, write_number| {
        let home = scenario.create_home();
        let took_effect =
            scenario.run_transaction(&home, &format!("errors:{write_number}")).is_ok();
        // Each attempt fails one write later than the previous one.
        for first_failure in 1.. {
            if with_faults(&format!("{},errors:{first_failure}", scenario.device_fault), || {
                home.recover_transaction()
            })
            .is_ok()
            {
                break;
            }
        }
        scenario.assert_recovers(&home);
        assert!(!took_effect || home.read_tree() == scenario.tree_after);
    });
}

#[test]
fn recovery_can_be_interrupted_at_every_write() {
    let _guard = acquire_test_lock();
    for scenario in CrashScenario::list_all() {
        for write_number in [scenario.find_commit_write(), scenario.find_commit_write() + 2] {
            for first_failure in 1.. {
                let home = scenario.create_home();
                let _ = scenario.run_transaction(&home, &format!("errors:{write_number}"));
                let finished =
                    with_faults(&format!("errors:{first_failure}"), || home.recover_transaction())
                        .is_ok();
                scenario.assert_recovers(&home);
                if finished {
                    break;
                }
            }
        }
    }
}

#[test]
fn a_killed_process_is_recovered_from() {
    const CHILD_VARIABLE: &str = "CRASH_TEST_CHILD";
    if let Ok(child_arguments) = env::var(CHILD_VARIABLE) {
        let (root, stage, faults): (String, usize, String) =
            serde_json::from_str(&child_arguments).unwrap();
        let home = TestHome::from_existing(root.into());
        let (ops, action) = build_transaction(&home, stage);
        return with_faults(&faults, || home.commit_ops(&ops, action)).unwrap();
    }
    check_every_write(|scenario, write_number| {
        let home = scenario.create_home();
        let child_arguments = serde_json::to_string(&(
            &home.root,
            scenario.stage,
            format!("{},abort:{write_number}", scenario.device_fault),
        ))
        .unwrap();
        let mut child = Command::new("sh");
        child
            .args(["-c", "ulimit -c 0; exec \"$0\" a_killed_process_is_recovered_from"])
            .arg(env::current_exe().unwrap());
        assert_eq!(
            child.env(CHILD_VARIABLE, child_arguments).output().unwrap().status.signal(),
            Some(6)
        );
        scenario.assert_recovers(&home);
    });
}

#[test]
fn recovery_keeps_whatever_was_written_after_the_crash() {
    check_every_write(|scenario, write_number| {
        let home = scenario.create_home();
        let _ = scenario.run_transaction(&home, &format!("errors:{write_number}"));
        let paths = ["root/a", "root/b", "root/linked", "lib/a", "lib/b", "build/stub"];
        for relative_path in paths {
            if home.get_path(relative_path).is_symlink() {
                fs::remove_file(home.get_path(relative_path)).unwrap();
            }
            home.write_file(&format!("{relative_path}/mine"), &format!("<{relative_path}>"));
        }
        home.write_file("settings", "<settings>");
        let committed =
            home.recover_transaction().unwrap().is_some_and(|recovery| recovery.is_committed);

        let tree = home.read_tree();
        let has_content = |content: &str| {
            tree.iter().any(|(path, actual)| {
                !path.starts_with(STATE_DIRECTORY) && actual.ends_with(content)
            })
        };
        for relative_path in paths.iter().chain(&["settings"]) {
            assert!(
                has_content(&format!("<{relative_path}>")),
                "lost what was written to {relative_path}: {tree:#?}"
            );
        }
        assert!(
            has_content("skill a") && has_content("skill b"),
            "lost an original (committed: {committed}): {tree:#?}"
        );
        assert!(!tree.keys().any(|path| path.contains(".skillc")), "{tree:#?}");
    });
}

#[test]
fn recovery_reports_conflicts() {
    let _guard = acquire_test_lock();
    let scenario = CrashScenario::new(0, "");
    let home = scenario.create_home();
    let error = scenario
        .run_transaction(&home, &format!("errors:{}", scenario.find_commit_write()))
        .unwrap_err();
    assert!(matches!(error, Error::Interrupted { .. }) && home.needs_recovery());
    assert!(matches!(home.commit_ops(&[], APPLY), Err(Error::NeedsRecovery { .. })));

    home.write_file("settings", "edited")
        .write_file("root/b/SKILL.md", "reinstalled")
        .write_file("root/a/SKILL.md", "edited");
    let conflicts = home.recover_transaction().unwrap().unwrap().conflicts;
    assert_snapshot!(home.normalize_message(conflicts.iter().map(|kept| format!("{kept}\n")).collect::<String>()), @r"
    ~/lib was modified concurrently and is left unchanged
    ~/root/a was modified concurrently and is left unchanged; the other version is at ~/lib/a
    ~/root/b was modified concurrently and is left unchanged; the other version is at ~/lib/b
    ~/settings was modified concurrently and is left unchanged; the other version is at ~/settings.recovered-1
    ");
    assert_eq!(home.read_file("settings.recovered-1"), "old");
}

#[test]
fn a_copy_is_kept_if_its_source_is_deleted_after_the_crash() {
    let (_guard, mut preserved_count) = (acquire_test_lock(), 0);
    for write_number in 1..60 {
        let home = TestHome::new();
        home.write_file("a/f", "only");
        let _ = with_faults(&format!("errors:{write_number}"), || {
            home.commit_ops(&[home.build_copy_op("a", "b")], APPLY)
        });
        if home.get_path("b").exists() {
            fs::remove_dir_all(home.get_path("a")).unwrap();
            home.recover_transaction().unwrap();
            assert_eq!(home.read_file("b/f"), "only");
            preserved_count += 1;
        }
    }
    assert!(preserved_count > 0);
}

#[test]
fn a_torn_journal_line_is_ignored_and_invalid_journals_are_rejected() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    home.create_directory(STATE_DIRECTORY).create_symlink("mine", "x");
    let before = home.read_tree();
    let journal = format!("{STATE_DIRECTORY}/.skillc-journal");
    let header = format!("{{\"version\":1,\"records\":\"{}\"}}\n", home.get_path(STATE_DIRECTORY));
    let phase = format!("[{{\"link\":{{\"path\":\"{}\",\"text\":\"x\"}}}}]", home.get_path("mine"));
    for torn in [
        String::new(),
        header[..9].into(),
        format!("{header}{phase}"),
        format!("{header}\0\0{phase}\n"),
    ] {
        home.write_file(&journal, &torn).recover_transaction().unwrap().unwrap();
        assert_eq!(home.read_tree(), before);
    }
    let get_recovery_error =
        |text: &str| home.write_file(&journal, text).recover_transaction().unwrap_err();
    assert!(matches!(
        get_recovery_error("{\"version\":2}\n"),
        Error::UnsupportedVersion { found: 2, .. }
    ));
    assert!(matches!(
        get_recovery_error("{\"version\":1,\"records\":\"/elsewhere\"}\n"),
        Error::Relocated { .. }
    ));
    assert!(matches!(
        get_recovery_error(&format!("{header}nonsense\n{phase}\n")),
        Error::Corrupt { .. }
    ));

    home.write_file(&journal, &format!("{header}{phase}\n")).recover_transaction().unwrap();
    assert!(!home.get_path("mine").is_symlink());
}

pub fn with_faults<T>(faults: &str, action: impl FnOnce() -> T) -> T {
    fault::configure_faults(faults);
    let result = action();
    fault::configure_faults("");
    result
}

fn check_every_write(check: impl Fn(&CrashScenario, u64)) {
    let _guard = acquire_test_lock();
    for scenario in CrashScenario::list_all() {
        (1..=scenario.write_count).for_each(|write_number| check(&scenario, write_number));
    }
}

/// One of three transactions, with the home's file tree before and after it.
struct CrashScenario {
    stage: usize,
    device_fault: &'static str,
    write_count: u64,
    tree_before: BTreeMap<String, String>,
    tree_after: BTreeMap<String, String>,
}

impl CrashScenario {
    fn list_all() -> impl Iterator<Item = Self> {
        (0..3).flat_map(|stage| {
            ["", "cross-device"].map(|device_fault| Self::new(stage, device_fault))
        })
    }

    fn new(stage: usize, device_fault: &'static str) -> Self {
        let mut scenario = Self {
            stage,
            device_fault,
            write_count: 0,
            tree_before: BTreeMap::new(),
            tree_after: BTreeMap::new(),
        };
        let home = scenario.create_home();
        scenario.tree_before = home.read_tree();
        let (ops, action) = build_transaction(&home, stage);
        scenario.write_count = with_faults(&format!("{device_fault},error:0"), || {
            home.commit_ops(&ops, action).unwrap();
            fault::get_write_count()
        });
        scenario.tree_after = home.read_tree();
        if stage > 0 {
            assert_eq!(
                home.read_tree_excluding_data_directory(),
                create_initial_home().read_tree()
            );
            let backups = format!("{STATE_DIRECTORY}/backups");
            let mut data = scenario.tree_after.keys().filter(|path| path.starts_with("data"));
            assert!(data.all(|path| backups.starts_with(path) || path.starts_with(&backups)));
        }
        scenario
    }

    fn create_home(&self) -> TestHome {
        let home = create_initial_home();
        if self.stage > 0 {
            home.commit_ops(&build_transaction(&home, 0).0, APPLY).unwrap();
        }
        home
    }

    fn run_transaction(&self, home: &TestHome, faults: &str) -> Result<(), Error> {
        let (ops, action) = build_transaction(home, self.stage);
        with_faults(&format!("{},{faults}", self.device_fault), || home.commit_ops(&ops, action))
    }

    /// Returns the number of the write of the commit line. Its sync is the last write whose failure
    /// is an error.
    fn find_commit_write(&self) -> u64 {
        let is_failing = |write_number: &u64| {
            self.run_transaction(&self.create_home(), &format!("error:{write_number}")).is_err()
        };
        (1..=self.write_count).rev().find(is_failing).unwrap() - 1
    }

    fn assert_recovers(&self, home: &TestHome) {
        let recovery = home.recover_transaction().unwrap();
        assert_eq!(recovery.iter().flat_map(|recovery| &recovery.conflicts).next(), None);
        match recovery {
            Some(recovery) => {
                assert_eq!(
                    &home.read_tree(),
                    if recovery.is_committed { &self.tree_after } else { &self.tree_before }
                )
            }
            None => {
                assert!(
                    [&self.tree_before, &self.tree_after].contains(&&home.read_tree()),
                    "{:#?}",
                    home.read_tree()
                )
            }
        }
        assert!(!home.needs_recovery());
    }
}

fn create_initial_home() -> TestHome {
    let home = TestHome::new();
    home.write_file("root/a/SKILL.md", "skill a")
        .write_file("root/a/bin/run", "")
        .set_mode("root/a/bin", 0o555);
    home.write_file("root/b/SKILL.md", "skill b")
        .write_file("other/b/SKILL.md", "skill b")
        .create_symlink("root/linked", "../x/");
    home.write_file("root/c/f", "").set_mode("root/c", 0o555);
    home.write_file("settings", "old").set_mode("settings", 0o600).write_file("notes", "notes");
    home
}

/// Stage 0 is an apply with every kind of op; 1 is its undo, and 2 an eject.
fn build_transaction(home: &TestHome, stage: usize) -> (Vec<Op>, HistoryAction<'static>) {
    let (state, trash) =
        (&format!("{STATE_DIRECTORY}/state.json"), &format!("{STATE_DIRECTORY}/trash"));
    let directories = ["lib", "build", "data", "data/skillc", STATE_DIRECTORY, trash];
    if stage == 0 {
        let entries = [
            ("SKILL.md", create_text_entry("stub")),
            ("sub/link", GeneratedEntry::Symlink("..".into())),
            ("copy", GeneratedEntry::CopyOf(home.get_path("lib/a/SKILL.md"))),
        ];
        let ops = [
            home.build_move_op("root/a", "lib/a"),
            home.build_copy_op("lib/a", "root/a"),
            home.build_move_op("root/b", "lib/b"),
            home.build_move_op("root/c", "lib/c"),
            home.build_remove_duplicate_op("other/b", "lib/b"),
            home.build_remove_dir_op("other"),
            home.build_unlink_op("root/linked", "../x/"),
            home.build_generate_op("build/stub", entries),
            home.build_link_op("root/linked", "../build/stub"),
            home.build_write_op("settings", Some("old"), Some("new")),
            home.build_write_op("notes", Some("notes"), None),
            home.build_write_op(state, None, Some("{}")),
        ];
        return (
            directories
                .map(|directory| home.build_make_dir_op(directory))
                .into_iter()
                .chain(ops)
                .collect(),
            APPLY,
        );
    }
    let ops = [
        home.build_write_op(state, Some("{}"), None),
        home.build_write_op("notes", None, Some("notes")),
        home.build_write_op("settings", Some("new"), Some("old")),
        home.build_unlink_op("root/linked", "../build/stub"),
        home.build_move_op("build/stub", &format!("{trash}/stub")),
        home.build_link_op("root/linked", "../x/"),
        home.build_make_dir_op("other"),
        home.build_copy_op("lib/b", "other/b"),
        home.build_move_op("lib/b", "root/b"),
        home.build_move_op("lib/c", "root/c"),
        home.build_remove_duplicate_op("root/a", "lib/a"),
        home.build_move_op("lib/a", "root/a"),
    ];
    let ops = ops
        .into_iter()
        .chain(directories.iter().rev().map(|directory| home.build_remove_dir_op(directory)));
    (ops.collect(), if stage == 1 { HistoryAction::Undo } else { HistoryAction::Clear })
}
