//! Finds skillc and the tools that it is compared with.

use std::env;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use crate::workspace::build_skillc_with_profile;

/// A peer is `None` if it is not installed.
pub struct Programs {
    pub skillc: Utf8PathBuf,
    pub stow: Option<Utf8PathBuf>,
    pub chezmoi: Option<Utf8PathBuf>,
    pub b3sum: Option<Utf8PathBuf>,
}

impl Programs {
    /// Builds skillc unless `binary` is given. Searches `peer_directory` before `PATH`.
    pub fn find_programs(
        binary: Option<&Utf8Path>,
        peer_directory: Option<&Utf8Path>,
    ) -> Result<Self> {
        let canonicalize_path = |path: &Utf8Path| {
            path.canonicalize_utf8().with_context(|| format!("cannot find {path}"))
        };
        let path = env::var_os("PATH").unwrap_or_default();
        let mut directories = Vec::from_iter(peer_directory.map(canonicalize_path).transpose()?);
        directories
            .extend(env::split_paths(&path).filter_map(|directory| directory.try_into().ok()));
        let find_program = |name| {
            directories.iter().map(|directory| directory.join(name)).find(|path| path.is_file())
        };
        Ok(Self {
            skillc: binary
                .map_or_else(|| build_skillc_with_profile("release"), canonicalize_path)?,
            stow: find_program("stow"),
            chezmoi: find_program("chezmoi"),
            b3sum: find_program("b3sum"),
        })
    }
}
