//! An in-memory home, which can be written to a temporary directory.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use skillc_disk::GeneratedEntry;
use tempfile::TempDir;

use super::environment::ClientEnvironment;

/// The placeholder path of a recorded home. It has the same length as the actual path, because
/// Codex counts paths against its budget.
pub const HOME: &str = "/recorded/by-skillc/home";

/// An in-memory description of a home directory.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct HomeSpec {
    /// Relative to the home.
    pub cwd: Utf8PathBuf,
    pub vars: BTreeMap<String, String>,
    pub files: BTreeMap<Utf8PathBuf, GeneratedEntry>,
}

impl HomeSpec {
    pub fn to_environment(&self, home: &Utf8Path) -> ClientEnvironment {
        let vars = self
            .vars
            .iter()
            .map(|(name, value)| (name.clone(), value.replace(HOME, home.as_str())));
        ClientEnvironment { home: home.into(), cwd: home.join(&self.cwd), vars: vars.collect() }
    }

    /// Writes the home to a new temporary directory, which is deleted when the returned `TempDir`
    /// is dropped.
    pub fn write_home(&self) -> Result<(TempDir, ClientEnvironment)> {
        let padding = HOME.len() - "/tmp/skillc-/home".len();
        let directory =
            tempfile::Builder::new().prefix("skillc-").rand_bytes(padding).tempdir_in("/tmp")?;
        let home = &Utf8PathBuf::try_from(directory.path().join("home"))?;
        for (path, entry) in &self.files {
            let path = home.join(path);
            fs::create_dir_all(path.with_file_name(""))?;
            match entry {
                GeneratedEntry::Text(text) => fs::write(path, text.replace(HOME, home.as_str()))?,
                GeneratedEntry::Symlink(text) => {
                    std::os::unix::fs::symlink(text.as_str().replace(HOME, home.as_str()), path)?
                }
                GeneratedEntry::Bytes(bytes) => fs::write(path, bytes)?,
                GeneratedEntry::CopyOf(source) => {
                    anyhow::bail!("a recorded home cannot depend on {source}")
                }
            }
        }
        Ok((directory, self.to_environment(home)))
    }
}
