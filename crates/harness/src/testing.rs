//! Fixtures shared by the tests of several modules.

use std::fs;

use camino::Utf8PathBuf;

use crate::Env;

pub const MODELLED_HARNESSES: [&str; 5] = ["claude", "codex", "gemini", "opencode", "pi"];

/// A temporary home directory on disk, deleted on drop.
pub struct TestHome {
    pub env: Env,
    _directory: tempfile::TempDir,
}

impl TestHome {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let home = Utf8PathBuf::try_from(directory.path().canonicalize().unwrap()).unwrap();
        Self { env: Env { home, vars: Default::default() }, _directory: directory }
    }

    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let home = Self::new();
        for (path, text) in files {
            home.write_file(path, text);
        }
        home
    }

    pub fn join_path(&self, path: &str) -> Utf8PathBuf {
        self.env.home.join(path)
    }

    pub fn write_file(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.join_path(path).parent().unwrap()).unwrap();
        fs::write(self.join_path(path), bytes).unwrap();
        self
    }
}
