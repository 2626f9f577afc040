//! Creates a single symlink outside a transaction.

use camino::Utf8Path;

use crate::error::Result;
use crate::path::get_parent;
use crate::platform;

/// Creates a symlink to `target` at `path`, creating its parents. Fails if `path` exists.
pub fn create_new_symlink(path: &Utf8Path, target: &Utf8Path) -> Result<()> {
    platform::create_dir_all(get_parent(path), platform::DEFAULT_DIRECTORY_MODE)?;
    platform::create_symlink(target, path)
}
