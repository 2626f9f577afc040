//! The suites whose skills are already in the library.

use std::fs;

use anyhow::{Result, ensure};

use super::input::{self, CLAUDE_ROOT, LIBRARY};
use super::measure::{SizedHome, TimedCommand};
use super::report::Target;
use super::suite::{Benchmark, Peer};
use crate::home::{MANIFEST, TempHome};

const ROOTS: [&str; 3] = ["skillc-1/skills", "skillc-2/skills", "skillc-3/skills"];
const STOW_ROOTS: [&str; 3] = ["stow-1/skills", "stow-2/skills", "stow-3/skills"];
const CHEZMOI_ROOTS: [&str; 3] = ["chezmoi-1/skills", "chezmoi-2/skills", "chezmoi-3/skills"];
const PLUGIN_MANIFEST: &str = ".claude/skills/skillc/.claude-plugin/plugin.json";

const STOW_TARGET: Target = Target::MinSpeedup(2.0);
const CHEZMOI_TARGET: Target = Target::MinSpeedup(6.0);
const B3SUM_TARGET: Target = Target::MinSpeedupBySize { small: 1.75, large: 1.5 };

const REPORT_CONTEXT: &str = "lazy groups, budget";
const REPORT_COMMANDS: [&str; 9] = [
    "plan",
    "plan --json",
    "apply",
    "check",
    "cost",
    "list",
    "why topic0-skill00000",
    "find sort the invoices",
    "doctor",
];

/// Each tool symlinks the library into three roots of its own.
pub fn compare_with_peers(bench: &mut Benchmark) -> Result<()> {
    let homes = &bench.create_sized_homes("peers", |home, skill_count| {
        input::write_skills(home, LIBRARY, skill_count)?;
        write_chezmoi_source(home, skill_count)
    })?;
    let format_roots =
        |roots: &[&str]| String::from_iter(roots.iter().map(|root| format!("root \"~/{root}\"\n")));

    // Claude Code's root is the third.
    let lazy_manifest = input::format_lazy_manifest() + &format_roots(&ROOTS[..2]);
    compare_first_apply(bench, homes, "first apply, with the plugin and index", &lazy_manifest)?;
    for SizedHome { home, .. } in homes {
        ensure!(home.root.join(PLUGIN_MANIFEST).exists(), "apply wrote no {PLUGIN_MANIFEST}");
    }
    compare_first_apply(bench, homes, "first apply", &format_roots(&ROOTS))?;
    verify_symlinks(homes, &ROOTS)?;

    // The warm-up run is chezmoi's first apply, which creates its symlinks.
    let chezmoi = bench.programs.chezmoi.clone();
    for (task, args, name, chezmoi_args) in [
        ("apply, nothing to do", "apply", "chezmoi apply", "apply"),
        ("plan", "plan --exit-code", "chezmoi status", "status"),
    ] {
        let command = chezmoi.as_ref().map(|path| TimedCommand::from_args(path, chezmoi_args));
        let peer = Peer { name, command, target: Some(CHEZMOI_TARGET) };
        bench.compare_with_peer(homes, task, bench.build_command(args), peer, bench.fast_rounds)?;
    }
    verify_symlinks(homes, if chezmoi.is_some() { &CHEZMOI_ROOTS } else { &[] })?;

    let b3sum = bench.build_b3sum_peer(LIBRARY, Some(B3SUM_TARGET));
    bench.compare_with_peer(
        homes,
        "check",
        bench.build_command("check"),
        b3sum,
        bench.fast_rounds,
    )?;
    bench.compare_hook_with_plan(homes, "three roots")
}

pub fn measure_reports(bench: &mut Benchmark) -> Result<()> {
    let homes = &bench.create_sized_homes("reports", |home, skill_count| {
        input::write_skills(home, LIBRARY, skill_count)?;
        home.write_file(MANIFEST, input::format_budget_manifest())
    })?;
    bench.run_untimed(homes, "apply --yes")?;
    bench.compare_hook_with_plan(homes, REPORT_CONTEXT)?;
    bench.measure_commands(homes, &REPORT_COMMANDS, REPORT_CONTEXT, bench.fast_rounds)
}

fn compare_first_apply(
    bench: &mut Benchmark,
    homes: &[SizedHome],
    task: &str,
    manifest: &str,
) -> Result<()> {
    homes.iter().try_for_each(|sized| sized.home.write_file(MANIFEST, manifest))?;
    let stow = bench.programs.stow.as_ref().map(|stow| {
        let build_line = |root| {
            let args = format!("-d .local/share/skillc -t {root} library");
            TimedCommand::split_command_line(stow, &args)
        };
        TimedCommand {
            command_lines: STOW_ROOTS.map(build_line).into(),
            setup: |home| input::reset_directories(home, &STOW_ROOTS),
        }
    });
    let has_stow = stow.is_some();
    let apply = TimedCommand { setup: reset_skillc, ..bench.build_command("apply --yes") };
    let peer = Peer { name: "stow", command: stow, target: Some(STOW_TARGET) };
    let rounds = bench.fast_rounds.limit_timed(5);
    bench.compare_with_peer(homes, task, apply, peer, rounds)?;
    verify_symlinks(homes, if has_stow { &STOW_ROOTS } else { &[] })
}

fn write_chezmoi_source(home: &TempHome, skill_count: u32) -> Result<()> {
    for name in (0..skill_count).map(input::format_skill_name) {
        for root in CHEZMOI_ROOTS {
            let entry = format!(".local/share/chezmoi/{root}/symlink_{name}");
            home.write_file(entry, format!("../../{LIBRARY}/{name}"))?;
        }
    }
    Ok(())
}

/// Removes everything that skillc generated, leaving only the library and the manifest.
fn reset_skillc(home: &TempHome) -> Result<()> {
    for directory in [".local/share/skillc/records", ".local/share/skillc/build", ".cache/skillc"] {
        input::ignore_not_found(fs::remove_dir_all(home.root.join(directory)))?;
    }
    input::ignore_not_found(fs::remove_dir_all(home.root.join(CLAUDE_ROOT).with_file_name("")))?;
    input::ignore_not_found(fs::remove_file(home.root.join(MANIFEST).with_extension("lock")))?;
    input::reset_directories(home, &ROOTS)
}

/// Checks that each of `roots` contains every skill, because a tool that skipped the work would
/// appear fast.
fn verify_symlinks(homes: &[SizedHome], roots: &[&str]) -> Result<()> {
    for SizedHome { home, label, size } in homes {
        for root in roots {
            let entries = fs::read_dir(home.root.join(root))?.flatten();
            let symlink_count =
                entries.filter(|entry| entry.path().join("SKILL.md").exists()).count();
            ensure!(Some(symlink_count as u32) == *size, "{root} has {symlink_count} of {label}");
        }
    }
    Ok(())
}
