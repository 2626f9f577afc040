//! The workspace root, and helpers that run cargo in it.

use std::env;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

pub fn get_root() -> &'static Utf8Path {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Creates a cargo command with `args` split at whitespace.
pub fn create_cargo_command(args: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(args.split_whitespace()).current_dir(get_root());
    cargo
}

/// Builds the `skillc` binary with the `dev` profile and returns its path.
pub fn build_skillc() -> Result<Utf8PathBuf> {
    build_skillc_with_profile("dev")
}

/// Builds the `skillc` binary with the cargo profile `profile` and returns its path.
pub fn build_skillc_with_profile(profile: &str) -> Result<Utf8PathBuf> {
    let mut build = create_cargo_command("build");
    build.args(list_build_args(profile));
    run_build(build)
}

/// The arguments of `cargo build` or `cargo rustc` that [`run_build`] needs.
pub fn list_build_args(profile: &str) -> [&str; 4] {
    ["--bin=skillc", "--message-format=json-render-diagnostics", "--profile", profile]
}

/// Runs `build` and returns the path of the executable.
pub fn run_build(mut build: Command) -> Result<Utf8PathBuf> {
    let output = build.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "skillc does not build");
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<serde_json::Value>()
        .find_map(|message| Some(message.ok()?["executable"].as_str()?.into()))
        .context("cargo reported no executable")
}

/// Runs `command` with inherited stdio and returns whether it succeeded.
pub fn run_command(command: &mut Command) -> Result<bool> {
    let status = command.status();
    Ok(status.with_context(|| format!("cannot run {}", command.get_program().display()))?.success())
}
