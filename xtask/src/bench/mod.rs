//! Times whole runs of skillc, interleaved with baseline tools that do part of the same work.

mod input;
mod large_skill;
mod library;
mod measure;
mod mutations;
mod programs;
mod report;
mod shapes;
mod sources;
mod startup;
mod suite;
mod text;

use std::time::Instant;

use anyhow::{Result, ensure};
use camino::Utf8PathBuf;
use clap::ValueEnum;

use crate::conformance::ClientTimer;
use programs::Programs;
use suite::Benchmark;

#[derive(clap::Args)]
pub struct Args {
    /// Run only these suites
    #[arg(long, value_name = "SUITE", value_delimiter = ',')]
    only: Vec<Suite>,
    /// How many skills. The `large-skill` suite has twice as many files
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "1000,10000")]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    skills: Vec<u32>,
    /// Each figure is the median of this many runs [default: 7, or 3 for the slow commands]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Time this binary, instead of a new release build
    #[arg(long, value_name = "PATH")]
    binary: Option<Utf8PathBuf>,
    /// Look for stow, chezmoi and b3sum here before PATH
    #[arg(long, value_name = "DIR")]
    peers: Option<Utf8PathBuf>,
    /// A directory with a private install of Claude Code, for the `startup` suite
    #[arg(long, value_name = "DIR", required_if_eq("only", "startup"))]
    clients: Option<Utf8PathBuf>,
    /// Keep the homes in this directory, for profiling
    #[arg(long, value_name = "DIR")]
    keep: Option<Utf8PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Suite {
    /// `apply`, `plan` and `check`, against stow, chezmoi and b3sum
    Peers,
    /// The read-only commands, with lazy groups and a budget
    Reports,
    /// `init`, and the commands that move skills
    Moves,
    /// `add` and `update` against git, and the size of the cache
    Sources,
    /// One skill with thousands of files
    LargeSkill,
    /// A home with hundreds of skills, and one with dozens of plugins
    Shapes,
    /// Claude Code's start-up in those two homes, with and without skillc
    Startup,
}

pub fn run_benchmarks(args: Args) -> Result<()> {
    let programs = Programs::find_programs(args.binary.as_deref(), args.peers.as_deref())?;
    // This executes the process again, without the network that cargo may need for the build.
    let binary_args = ["--binary", programs.skillc.as_str()];
    let extra_args = if args.binary.is_some() { &[][..] } else { &binary_args };
    let enter_sandbox = |clients| ClientTimer::enter_sandbox(clients, extra_args);
    let client_timer = args.clients.as_deref().map(enter_sandbox).transpose()?;

    let mut bench = Benchmark::new(programs, args.skills, args.runs, args.keep);
    let mut failures = Vec::new();
    let is_selected = |suite: &&Suite| args.only.is_empty() || args.only.contains(suite);
    for suite in Suite::value_variants().iter().filter(is_selected) {
        let start = Instant::now();
        let result = match (suite, &client_timer) {
            (Suite::Peers, _) => library::compare_with_peers(&mut bench),
            (Suite::Reports, _) => library::measure_reports(&mut bench),
            (Suite::Moves, _) => mutations::measure_move_commands(&mut bench),
            (Suite::Sources, _) => sources::compare_with_git(&mut bench),
            (Suite::LargeSkill, _) => large_skill::measure_large_skill(&mut bench),
            (Suite::Shapes, _) => shapes::measure_shapes(&mut bench),
            (Suite::Startup, Some(timer)) => startup::measure_startup(&mut bench, timer),
            (Suite::Startup, None) => {
                eprintln!("{suite:?}: skipped, as it needs `--clients`");
                continue;
            }
        };
        eprintln!("{suite:?}: {:.0?}", start.elapsed());
        failures.extend(result.err().map(|error| format!("{suite:?}: {error:#}")));
    }
    print!("{}", bench.report.format_markdown());
    ensure!(failures.is_empty(), "some suites did not finish:\n{}", failures.join("\n"));
    Ok(())
}
