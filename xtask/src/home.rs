//! A temporary home directory, and commands whose environment refers only to it.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

pub const MANIFEST: &str = ".config/skillc/skills.kdl";

/// Variables that only locate programs or format their output, and so cannot redirect configuration
/// outside the home.
const INHERITED_VARIABLES: [&str; 3] = ["PATH", "TERM", "NO_COLOR"];

pub struct TempHome {
    /// The canonical path of the home.
    pub root: Utf8PathBuf,
    _temp: Option<TempDir>,
}

impl TempHome {
    /// Creates a home that is deleted on drop, or a persistent one at `persistent_directory`, which
    /// must not exist.
    pub fn new(persistent_directory: Option<&Utf8Path>) -> Result<Self> {
        let Some(directory) = persistent_directory else {
            let temp = TempDir::with_prefix("skillc-")?;
            return Ok(Self { root: temp.path().canonicalize()?.try_into()?, _temp: Some(temp) });
        };
        ensure!(!directory.exists(), "{directory} already exists; pass a new directory");
        fs::create_dir_all(directory).with_context(|| format!("cannot create {directory}"))?;
        Ok(Self { root: directory.canonicalize_utf8()?, _temp: None })
    }

    pub fn write_file(
        &self,
        relative_path: impl AsRef<Utf8Path>,
        content: impl AsRef<[u8]>,
    ) -> Result<()> {
        let path = self.root.join(relative_path);
        fs::create_dir_all(path.parent().context("a file path has a parent directory")?)?;
        fs::write(&path, content).with_context(|| format!("cannot write {path}"))
    }

    /// Creates a command that runs `program` in this home with a cleared environment.
    pub fn create_command(&self, program: impl AsRef<OsStr>) -> Command {
        let inherited =
            INHERITED_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?)));
        let mut command = Command::new(program);
        command.env_clear().envs(inherited).env("HOME", &self.root);
        // Otherwise a `skills.kdl` in an ancestor directory would take precedence.
        command.env("SKILLC_MANIFEST", self.root.join(MANIFEST));
        command.current_dir(&self.root).stdin(Stdio::null());
        command
    }
}
