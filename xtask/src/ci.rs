//! The checks that every change must pass. Each step runs even if an earlier one fails.

use std::process::Command;

use anyhow::{Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use crate::home::TempHome;
use crate::workspace::{self, build_skillc, create_cargo_command, run_command};

const EXAMPLE_MANIFEST: &str = "tests/example/skills.kdl";

/// Each step's cargo arguments, and the hint to print if it fails.
const STEPS: [(&str, &str); 3] = [
    ("fmt --all --check", "run `cargo fmt --all`"),
    ("clippy --workspace --all-targets --locked -- -D warnings", "fix the warnings reported above"),
    ("test --workspace --locked --no-fail-fast", "fix the failing tests listed above"),
];

#[derive(clap::Args)]
pub struct Args {
    /// Only run `skillc check` on this manifest, in your own home and environment
    #[arg(long, value_name = "FILE")]
    manifest: Option<Utf8PathBuf>,
    /// Only bring the lock and the generated files of tests/example up to date
    #[arg(long, conflicts_with = "manifest")]
    relock: bool,
}

pub fn run_ci(args: Args) -> Result<()> {
    if let Some(manifest) = &args.manifest {
        return check_user_manifest(manifest);
    }
    if args.relock {
        ensure!(run_on_example(&["apply", "--yes"])?, "{EXAMPLE_MANIFEST} could not be applied");
        return Ok(());
    }
    let mut failures = Vec::new();
    for (step, fix) in STEPS {
        eprintln!("$ cargo {step}");
        if !run_command(&mut create_cargo_command(step))? {
            failures.push(format!("`cargo {step}` failed\nfix: {fix}"));
        }
    }
    if !run_on_example(&["check"])? {
        failures.push(format!(
            "{EXAMPLE_MANIFEST}, its lock and the disk disagree\n\
             fix: if the change is intended, run `cargo xtask ci --relock` and commit the result"
        ));
    }
    ensure!(failures.is_empty(), "{}", failures.join("\nerror: "));
    Ok(())
}

fn check_user_manifest(manifest: &Utf8Path) -> Result<()> {
    let mut check = Command::new(build_skillc()?);
    ensure!(
        run_command(check.arg("check").arg(format!("--manifest={manifest}")))?,
        "`skillc check` fails on {manifest}\nfix: follow each `fix:` above"
    );
    Ok(())
}

/// Runs skillc with `args` on the example manifest and an empty home, as in a fresh clone.
fn run_on_example(args: &[&str]) -> Result<bool> {
    let (skillc, home) = (build_skillc()?, TempHome::new(None)?);
    eprintln!("$ skillc {} --manifest {EXAMPLE_MANIFEST}", args.join(" "));
    run_command(
        home.create_command(skillc)
            .args(args)
            .arg("--manifest")
            .arg(workspace::get_root().join(EXAMPLE_MANIFEST)),
    )
}
