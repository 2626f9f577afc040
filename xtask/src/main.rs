//! Development tasks, run as `cargo xtask TASK`.

mod bench;
mod browser;
mod case_insensitive;
mod ci;
mod conformance;
mod demo;
mod dist;
mod home;
#[cfg(test)]
mod module_order;
mod toolchain;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Check formatting, lints, tests and the committed example
    Ci(ci::Args),
    /// Run the CLI tests on a file system that ignores case and Unicode form
    CaseInsensitive(case_insensitive::Args),
    /// Demonstrate skillc on sample skills, in a throwaway home
    Demo(demo::Args),
    /// Make an archive with the binary, completions, man page and licences
    Dist(dist::Args),
    /// Benchmark skillc against stow, chezmoi and b3sum, on generated skills
    Bench(bench::Args),
    /// Check the page of `skillc cost --html` in Chromium
    Browser(browser::Args),
    /// Compare what real clients send with what skillc predicts
    Conformance(conformance::Args),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Ci(args) => ci::run_ci(args),
        Task::CaseInsensitive(args) => case_insensitive::run_tests(&args),
        Task::Demo(args) => demo::run_demo(args),
        Task::Dist(args) => dist::build_archives(&args),
        Task::Bench(args) => bench::run_benchmarks(args),
        Task::Browser(args) => browser::run_browser_checks(args),
        Task::Conformance(args) => conformance::run_conformance(args),
    };
    // Returning the error would print a backtrace after its last line, which is the fix hint.
    let reported = result.inspect_err(|error| eprintln!("error: {error:#}"));
    reported.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
