//! The home, working directory and environment in which a client or skillc runs.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use camino::Utf8PathBuf;
use skillc_harness::Env;

/// The clients' working directory, relative to the home. Started in the home itself, they could
/// read every file without a grant.
pub const PROJECT: &str = "work/app";

/// A temporary home, the working directory, and the user's environment variables.
pub struct ClientEnvironment {
    pub home: Utf8PathBuf,
    pub cwd: Utf8PathBuf,
    pub vars: BTreeMap<String, String>,
}

impl ClientEnvironment {
    pub fn to_env(&self) -> Env {
        Env { home: self.home.clone(), vars: self.vars.clone() }
    }

    pub fn require_temporary_home(&self) -> Result<()> {
        let user_home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let is_separate = user_home.is_none_or(|user_home| !user_home.starts_with(&self.home));
        ensure!(is_separate, "{} is not a throwaway home", self.home);
        Ok(())
    }
}
