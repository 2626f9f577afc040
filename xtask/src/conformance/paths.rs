//! Canonicalizes the paths given on the command line.

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

pub fn canonicalize_path(path: &Utf8Path) -> Result<Utf8PathBuf> {
    path.canonicalize_utf8().with_context(|| format!("cannot find {path}"))
}
