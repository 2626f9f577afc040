//! Injects an abort, a failed write and a full disk at every write of `apply`, `undo` and `eject`.

use std::collections::BTreeSet;

use crate::home::{CommandOutput, FileTree, STATE_DIRECTORY, TestHome, diff_trees};

const FIRST_MANIFEST: &str = "harnesses claude codex\ngroup g mode=lazy { skills a }\n";
const SECOND_MANIFEST: &str = "harnesses claude codex\ngroup g mode=lazy { skills a b }\n\
                      scope \"~/app\" { use b }\n";
/// An upper bound on the writes of any command here.
const MAX_WRITES: usize = 1000;

/// A command, and the manifests that were applied before it.
struct CrashScenario {
    applied_manifests: &'static [&'static str],
    command: &'static str,
}

const FIRST_APPLY: CrashScenario = CrashScenario { applied_manifests: &[], command: "apply --yes" };
const SECOND_APPLY: CrashScenario =
    CrashScenario { applied_manifests: &[FIRST_MANIFEST], command: "apply --yes" };
const UNDO: CrashScenario =
    CrashScenario { applied_manifests: &[FIRST_MANIFEST, SECOND_MANIFEST], command: "undo --yes" };
const EJECT: CrashScenario =
    CrashScenario { applied_manifests: &[SECOND_MANIFEST], command: "eject --yes" };

#[test]
fn the_scenarios_use_every_kind_of_op() {
    let home = create_initial_home();
    let plan = home.write_manifest(SECOND_MANIFEST).run_skillc("plan --json").parse_json();
    let steps = plan["steps"].as_array().unwrap();
    let ops: BTreeSet<_> = steps.iter().map(|step| step["op"].as_str().unwrap()).collect();
    assert_eq!(ops, BTreeSet::from(["drop", "generate", "link", "move", "unlink", "write"]));
    // Plans do not list the directories that they create and remove.
    for scenario in [UNDO, EJECT] {
        scenario.prepare_home(&home);
        assert_eq!(home.list_names("app"), [".claude", ".codex", "main.c"]);
        home.run_skillc(scenario.command).assert_exit_code(0).assert_contains("+ copy");
        assert_eq!(home.list_names("app"), ["main.c"]);
        home.run_skillc("eject --yes").assert_exit_code(0);
    }
}

#[test]
fn a_first_apply_recovers_from_every_fault() {
    FIRST_APPLY.assert_recovers("", &["abort", "error"]);
}

#[test]
fn a_later_apply_recovers_from_every_fault() {
    SECOND_APPLY.assert_recovers("", &["abort", "error", "errors"]);
}

#[test]
fn an_apply_across_file_systems_recovers_from_every_fault() {
    FIRST_APPLY.assert_recovers("cross-device", &["errors"]);
}

#[test]
fn undo_recovers_from_every_fault() {
    UNDO.assert_recovers("", &["abort", "error", "errors"]);
}

#[test]
fn eject_recovers_from_every_fault() {
    EJECT.assert_recovers("", &["abort", "error", "errors"]);
}

#[test]
fn each_writing_command_recovers_and_keeps_what_was_written_since() {
    let midpoint_fault =
        format!("abort:{}", FIRST_APPLY.count_writes(&create_initial_home(), "") / 2);
    for command in ["apply --yes", "undo --yes", "eject --yes"] {
        let home = create_initial_home();
        FIRST_APPLY.prepare_home(&home);
        assert_eq!(home.run_with_fault(&midpoint_fault, "apply --yes").exit_code, None);
        home.run_skillc("plan").assert_exit_code(2).assert_contains("needs recovery");
        home.write_file(".claude/settings.json", "{\"saved\": \"since\"}");
        home.run_skillc(command).assert_exit_code(0).assert_contains("Recovered");
        assert!(home.read_file(".claude/settings.json").contains("since"), "{command}");
        home.apply_manifest();
    }
}

fn create_initial_home() -> TestHome {
    let home = TestHome::new();
    home.write_skill(".claude/skills/a", "Do a.")
        .write_skill(".claude/skills/b", "Do b.")
        .write_skill(".agents/skills/b", "Do b.")
        .create_symlink(".gemini/skills/b", "../../.claude/skills/b")
        .write_file(".claude/settings.json", "{}\n")
        .write_file("app/main.c", "");
    home
}

impl CrashScenario {
    fn prepare_home(&self, home: &TestHome) {
        for manifest in self.applied_manifests {
            home.write_manifest(manifest).run_skillc("apply --yes").assert_exit_code(0);
        }
        home.write_manifest(SECOND_MANIFEST);
    }

    /// Counts the command's writes by binary search. Restores `home` afterwards.
    fn count_writes(&self, home: &TestHome, device_fault: &str) -> usize {
        Vec::from_iter(1..MAX_WRITES).partition_point(|write| {
            self.prepare_home(home);
            let output =
                home.run_with_fault(&format!("{device_fault},abort:{write}"), self.command);
            home.run_skillc("eject --yes").assert_exit_code(0);
            // Backups of an earlier run would reduce the write count of this run.
            home.run_shell("rm -rf .local");
            output.exit_code.is_none()
        })
    }

    /// Asserts that after each of `fault_kinds` of fault at each write, the home recovers to exactly its
    /// state before or after the command, and that `eject` then restores the initial tree.
    fn assert_recovers(&self, device_fault: &str, fault_kinds: &[&str]) {
        let home = create_initial_home();
        let initial_tree = home.read_tree();
        let reset_home = |fault: &str| {
            home.run_with_fault(device_fault, "eject --yes").assert_exit_code(0);
            if !device_fault.is_empty() {
                // A move by copy keeps its source in the backups, which `eject` leaves.
                home.assert_tree_unchanged_except_backups(&initial_tree);
                home.run_shell("rm -rf .local");
            }
            assert_eq!(
                diff_trees(&initial_tree, &home.read_tree()),
                [""; 0],
                "eject after {fault}"
            );
            self.prepare_home(&home);
            home.read_tree()
        };
        let write_count = self.count_writes(&home, device_fault);
        self.prepare_home(&home);
        home.run_skillc(self.command).assert_exit_code(0);
        let expected_tree = exclude_state_directory(home.read_tree());

        let mut tree_before = reset_home("no fault");
        let (mut rollback_count, mut committed_count) = (0, 0);
        for (kind, write) in
            fault_kinds.iter().flat_map(|kind| (1..=write_count).map(move |n| (kind, n)))
        {
            let fault = format!("{device_fault},{kind}:{write}");
            let output = home.run_with_fault(&fault, self.command);
            recover_from_fault(&home, device_fault, &fault, &output);
            let actual = home.read_tree();
            if actual == tree_before {
                assert_ne!(output.exit_code, Some(0), "{fault} did nothing, and claimed success");
                rollback_count += 1;
                continue;
            }
            let differences_from_expected =
                diff_trees(&expected_tree, &exclude_state_directory(actual.clone()));
            assert!(
                differences_from_expected.is_empty(),
                "partially applied after {fault}: {:#?}",
                diff_trees(&tree_before, &actual)
            );
            committed_count += 1;
            tree_before = reset_home(&fault);
        }
        reset_home("the last fault");
        assert!(
            rollback_count > write_count / 4 && committed_count > 0,
            "{rollback_count} rollbacks and {committed_count} commits in {write_count} writes"
        );
    }
}

/// If the run left a journal, asserts that `check` reports it, and recovers with a writing command.
fn recover_from_fault(home: &TestHome, device_fault: &str, fault: &str, output: &CommandOutput) {
    let is_reported = output.exit_code == Some(2) && output.stderr.contains("injected fault");
    assert!(is_reported || matches!(output.exit_code, None | Some(0)), "{fault}: {output:?}");
    if home.read_tree().keys().any(|path| path.contains(".skillc-journal")) {
        let check = home.run_skillc("check");
        assert!(
            check.exit_code == Some(2) && check.stderr.contains("needs recovery"),
            "{fault}: {check}"
        );
        // Without `--yes`, `apply` recovers and then exits.
        home.run_with_fault(device_fault, "apply");
    }
}

/// The state directory contains timestamps and temporary names, which differ between runs.
fn exclude_state_directory(mut tree: FileTree) -> FileTree {
    tree.retain(|path, _| !path.starts_with(STATE_DIRECTORY));
    tree
}
