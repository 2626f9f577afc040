//! Concurrent commands in one home directory.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::thread;

use crate::cases::{create_applied_fixture, create_lazy_group_fixture};
use crate::home::{CommandOutput, LOCK, MANIFEST, TestHome};

const ROUNDS: usize = 4;

fn run_concurrently(home: &TestHome, commands: &[&str]) -> Vec<CommandOutput> {
    thread::scope(|scope| {
        let runs: Vec<_> =
            commands.iter().map(|args| scope.spawn(|| home.run_skillc(args))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    })
}

#[test]
fn exactly_one_of_several_concurrent_applies_makes_changes() {
    let lock = create_applied_fixture().read_file(LOCK);
    for _ in 0..ROUNDS {
        let home = create_lazy_group_fixture();
        let tree_before = home.read_tree();
        let runs = run_concurrently(&home, &["apply --yes"; 3])
            .into_iter()
            .map(|run| run.assert_exit_code(0));
        assert_eq!(runs.filter(|run| run.stderr.contains("Applied")).count(), 1);
        assert_eq!(home.read_file(LOCK), lock);
        home.run_skillc("check").assert_exit_code(0);
        home.run_skillc("undo --yes").assert_exit_code(0);
        home.assert_tree_unchanged(&tree_before);
    }
}

#[test]
fn concurrent_manifest_edits_are_all_kept() {
    for _ in 0..ROUNDS {
        let home = create_applied_fixture();
        home.run_shell("mkdir one two");
        for run in
            run_concurrently(&home, &["enable kitchen one --yes", "enable kitchen two --yes"])
        {
            run.assert_exit_code(0);
        }
        let manifest = home.read_file(MANIFEST);
        assert!(manifest.contains("~/one") && manifest.contains("~/two"), "{manifest}");
        home.run_skillc("check").assert_exit_code(0);
    }
}

#[test]
fn a_second_command_waits_for_the_first() {
    let home = create_lazy_group_fixture();
    let tree_before = home.read_tree();
    let lock_file = std::fs::File::open(&home.root).unwrap();
    lock_file.lock().unwrap();
    let mut apply = home.create_skillc_command("apply --yes");
    let mut apply = apply.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr_lines = BufReader::new(apply.stderr.take().unwrap()).lines();
    assert!(stderr_lines.next().unwrap().unwrap().starts_with("Waiting for another skillc"));
    home.assert_tree_unchanged(&tree_before);
    lock_file.unlock().unwrap();
    assert!(apply.wait().unwrap().success());
    home.run_skillc("check").assert_exit_code(0);
}
