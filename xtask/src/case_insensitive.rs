//! Runs the CLI tests with their homes on a case-insensitive file system, such as that of macOS.

use std::fs;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;

use crate::workspace::{create_cargo_command, run_command};

#[derive(clap::Args)]
pub struct Args {
    /// A directory on that file system; on macOS, $TMPDIR
    directory: Utf8PathBuf,
    /// Arguments for the test binary, such as a filter
    #[arg(last = true)]
    test_args: Vec<String>,
}

pub fn run_tests(Args { directory, test_args }: &Args) -> Result<()> {
    let homes =
        tempfile::tempdir_in(directory).with_context(|| format!("cannot write to {directory}"))?;
    fs::write(homes.path().join("probe"), "")?;
    ensure!(
        homes.path().join("PROBE").exists(),
        "{directory} is case-sensitive\nfix: pass a directory on APFS, on ext4 with casefold, or on a case-folding FUSE mount"
    );
    let mut command = create_cargo_command("test --workspace --test cli --");
    command.args(test_args).env("SKILLC_TEST_DIRECTORY", homes.path().canonicalize()?);
    ensure!(run_command(&mut command)?, "the CLI tests fail in {directory}");
    Ok(())
}
