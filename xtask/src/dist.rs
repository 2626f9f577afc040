//! `cargo xtask dist`: builds a release archive for each target.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use crate::toolchain::Toolchain;
use crate::workspace;

const DOCUMENTS: [&str; 5] =
    ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "skills.kdl.example"];

/// Each generated file's path, and the skillc arguments that print its content.
const GENERATED_FILES: [(&str, &str); 4] = [
    ("completions/skillc.bash", "completions bash"),
    ("completions/_skillc", "completions zsh"),
    ("completions/skillc.fish", "completions fish"),
    ("man/skillc.1", "man"),
];

#[derive(clap::Args)]
#[command(after_help = "Released targets:
  x86_64-unknown-linux-musl   static, for any Linux
  aarch64-apple-darwin        macOS on Apple silicon
  x86_64-apple-darwin         macOS on Intel")]
pub struct Args {
    /// The targets to build for [default: this machine's]
    #[arg(long, value_name = "TRIPLE", value_delimiter = ',')]
    target: Vec<String>,
    /// The cargo profile to build with
    #[arg(long, default_value = "dist")]
    profile: String,
    /// The output directory for the archives [default: target/archives]
    #[arg(long, value_name = "DIR")]
    out: Option<Utf8PathBuf>,
}

pub fn build_archives(args: &Args) -> Result<()> {
    let toolchain = Toolchain::detect_installed()?;
    let output_directory =
        args.out.clone().unwrap_or_else(|| workspace::get_root().join("target/archives"));
    fs::create_dir_all(&output_directory)
        .with_context(|| format!("cannot create {output_directory}"))?;
    let host_target = [toolchain.host.clone()];
    let mut host_binary: Option<Utf8PathBuf> = None;
    for target in if args.target.is_empty() { &host_target[..] } else { &args.target } {
        let binary = workspace::run_build(toolchain.create_build_command(target, &args.profile)?)?;
        let host_binary = match &mut host_binary {
            Some(built_binary) => built_binary,
            none if toolchain.can_run(target) => none.insert(binary.clone()),
            none => none.insert(workspace::build_skillc()?),
        };
        let name = format!("skillc-{}-{target}", env!("CARGO_PKG_VERSION"));
        println!("{}", write_archive(&output_directory, &name, &binary, host_binary)?);
    }
    Ok(())
}

/// Writes `name`.tar.gz with `binary` in the directory `name`. `host_binary` is a build that runs
/// on this machine, and prints the completions and the man page.
fn write_archive(
    output_directory: &Utf8Path,
    name: &str,
    binary: &Utf8Path,
    host_binary: &Utf8Path,
) -> Result<Utf8PathBuf> {
    let staging_directory = tempfile::tempdir()?;
    let directory = Utf8PathBuf::try_from(staging_directory.path().join(name))?;
    for (file, args) in GENERATED_FILES {
        let mut skillc = Command::new(host_binary);
        let output = skillc.args(args.split(' ')).env_clear().env("HOME", "/").output()?;
        ensure!(output.status.success() && !output.stdout.is_empty(), "`skillc {args}` failed");
        let path = directory.join(file);
        fs::create_dir_all(path.parent().unwrap_or(&directory))?;
        fs::write(path, output.stdout)?;
    }
    fs::copy(binary, directory.join("skillc"))?;
    for document in DOCUMENTS {
        fs::copy(workspace::get_root().join(document), directory.join(document))
            .with_context(|| format!("cannot copy {document}"))?;
    }

    let archive = output_directory.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    // Otherwise macOS's tar adds a `._*` file for each file's extended attributes.
    tar.env("COPYFILE_DISABLE", "1");
    tar.arg("-czf").arg(&archive).arg("-C").arg(staging_directory.path()).arg(name);
    ensure!(workspace::run_command(&mut tar)?, "tar could not write {archive}");
    Ok(archive)
}
