//! The suite of `add` and `update`, on a git repository in which one skill changes.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, ensure};

use super::input::{self, CLAUDE_ROOT, LIBRARY};
use super::measure::{Rounds, SizedHome, TimedCommand};
use super::report::{CacheRow, Target};
use super::suite::{Benchmark, Peer};
use crate::home::TempHome;

const UPSTREAM: &str = "upstream";
const CLONE: &str = "clone";
const CHANGED_DOCUMENT: &str = "topic0-skill00000/SKILL.md";
/// The cache is measured after exactly this many updates, so none is a warm-up.
const UPDATE_ROUNDS: Rounds = Rounds { warm_up: 0, timed: 5 };

pub fn compare_with_git(bench: &mut Benchmark) -> Result<()> {
    let homes = &bench.create_sized_homes("sources", |home, skill_count| {
        input::write_skills(home, UPSTREAM, skill_count)?;
        // A hosted repository is packed.
        run_git_script(home, "git init -qb main && git add . && git commit -qm Start && git gc -q")
    })?;

    // For a plain path, git ignores `--depth` and hard-links the objects.
    let url = format!("file://$HOME/{UPSTREAM}");
    let add = TimedCommand {
        setup: |home| input::reset_directories(home, &[".cache", ".config", ".local", CLAUDE_ROOT]),
        ..bench.build_command(&format!("add {url} --rev main --yes"))
    };
    let clone = TimedCommand {
        setup: |home| input::reset_directories(home, &[CLONE]),
        ..build_git_command(&[&format!("clone -q --depth 1 {url} {CLONE}")])
    };
    let target = Some(Target::MaxRatio(1.5));
    let peer = Peer { name: "git clone --depth 1", command: Some(clone), target };
    // Generating the repository has warmed the caches.
    bench.compare_with_peer(homes, "add", add, peer, Rounds { warm_up: 0, ..bench.slow_rounds })?;

    let update = TimedCommand { setup: change_one_skill, ..bench.build_command("update --yes") };
    let fetch = build_git_command(&[
        &format!("-C {CLONE} fetch -q --depth 1 origin main"),
        &format!("-C {CLONE} reset -q --hard FETCH_HEAD"),
    ]);
    let target = Some(Target::MaxRatio(2.0));
    let peer = Peer { name: "git fetch and reset", command: Some(fetch), target };
    bench.compare_with_peer(homes, "update, one skill changed", update, peer, UPDATE_ROUNDS)?;

    for SizedHome { home, label, .. } in homes {
        let read_document = |directory| fs::read(home.root.join(directory).join(CHANGED_DOCUMENT));
        for directory in [LIBRARY, CLONE] {
            let is_updated = read_document(directory)? == read_document(UPSTREAM)?;
            ensure!(is_updated, "{directory}/{CHANGED_DOCUMENT} was not updated");
        }
        let compute_size =
            |directory| sum_file_sizes(home.root.join(directory).as_ref(), &mut HashSet::new());
        bench.report.cache_rows.push(CacheRow {
            home_label: label.clone(),
            cache_bytes: compute_size(".cache/skillc")?,
            source_bytes: compute_size(LIBRARY)?,
        });
    }
    Ok(())
}

fn build_git_command(argument_lines: &[&str]) -> TimedCommand {
    let build_line = |args: &&str| TimedCommand::split_command_line("git".into(), args);
    let command_lines = argument_lines.iter().map(build_line).collect();
    TimedCommand { command_lines, setup: |_| Ok(()) }
}

fn change_one_skill(home: &TempHome) -> Result<()> {
    run_git_script(home, &format!("echo More. >> {CHANGED_DOCUMENT} && git commit -qam More"))
}

fn run_git_script(home: &TempHome, script: &str) -> Result<()> {
    let author = "-c user.name=Ada -c user.email=ada@example.com -c gc.auto=0";
    let script = format!("git() {{ command \"$0\" {author} \"$@\"; }}; cd {UPSTREAM} && {script}");
    TimedCommand::from_shell_script(&script, "git".into()).measure_run(home).map(drop)
}

/// Sums the sizes of the files below `directory`, counting each inode once.
fn sum_file_sizes(directory: &Path, seen_inodes: &mut HashSet<u64>) -> Result<u64> {
    let mut total_bytes = 0;
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let metadata = entry.metadata()?;
        if metadata.is_dir() {
            total_bytes += sum_file_sizes(&entry.path(), seen_inodes)?;
        } else if seen_inodes.insert(metadata.ino()) {
            total_bytes += metadata.len();
        }
    }
    Ok(total_bytes)
}
