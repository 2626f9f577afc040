//! Sources with more skills or bytes than one group of writes, or than the spool keeps in memory.

use std::process::Stdio;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};

use super::{Upstream, clear_cache};
use crate::home::{LIBRARY, TestHome};

const SKILL_COUNT: usize = 300;

fn create_large_upstream() -> Upstream {
    let upstream = Upstream::new();
    for index in 0..SKILL_COUNT {
        upstream.write_skill(&format!("a{index:03}"), "One of many.");
        upstream.write_file(&format!("skills/a{index:03}/notes/a.md"), &index.to_string());
    }
    upstream.commit_changes();
    upstream
}

#[test]
fn every_skill_is_installed_whole_and_cached_as_it_is_on_disk() {
    let upstream = create_large_upstream();
    let mut random = fastrand::Rng::with_seed(0);
    for name in ["a000", "a150", "a299"] {
        let mut bytes = vec![0; 6 << 20];
        random.fill(&mut bytes);
        upstream.0.write_file(format!("repo/skills/{name}/notes/large.bin"), bytes);
    }
    let home = upstream.commit_changes().create_applied_home("");
    let skills = upstream.0.get_path("repo/skills");
    home.run_shell(&format!("diff -r '{skills}' {LIBRARY}"));
    let with_cache = home.run_skillc("plan --json --exit-code").assert_exit_code(0);
    clear_cache(&home);
    assert_eq!(with_cache.stdout, home.run_skillc("plan --json").stdout);
}

#[test]
fn an_edit_during_the_installation_is_not_hidden_by_the_cache() {
    let upstream = create_large_upstream();
    let home = TestHome::new();
    let mut command = home.create_skillc_command(&upstream.format_add_command());
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let file = home.get_path(format!("{LIBRARY}/a000/notes/a.md"));
    while !file.exists() {
        let has_exited = child.try_wait().unwrap().is_some();
        assert!(!has_exited || file.exists(), "`add` installed nothing");
        thread::yield_now();
    }
    // The cache ignores a file that changed just before it is refreshed, so the process must wait.
    let pid = Pid::from_child(&child);
    let _ = kill_process(pid, Signal::STOP);
    fs::write(file, "x").unwrap();
    home.run_shell("sleep 0.05");
    let _ = kill_process(pid, Signal::CONT);
    assert!(child.wait().unwrap().success());
    home.run_skillc("plan").assert_contains("`a000` differs from what source `acme` pins");
}
