//! The inputs and cleanup that all drivers use to launch a client against the mock.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_harness::Harness;

use super::environment::ClientEnvironment;

pub const DUMMY_API_KEY: &str = "dummy-key";

pub struct LaunchContext<'a> {
    /// The base URL of the mock.
    pub url: &'a str,
    /// A temporary directory that is deleted after the run.
    pub scratch: &'a Utf8Path,
    /// The user's only message.
    pub prompt: &'a str,
    pub start: &'a ClientEnvironment,
    pub harness: &'static Harness,
}

/// Restores `file` to `original` on drop.
pub struct FileRestoreGuard {
    pub file: Utf8PathBuf,
    pub original: Option<String>,
}

impl Drop for FileRestoreGuard {
    fn drop(&mut self) {
        let result = match &self.original {
            Some(text) => fs::write(&self.file, text),
            None => fs::remove_file(&self.file),
        };
        if let Err(error) = result {
            eprintln!("cannot restore {}: {error}", self.file);
        }
    }
}
