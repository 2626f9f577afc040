//! Which paths a repository tracks.

use std::collections::{BTreeSet, HashSet};

use camino::{Utf8Path, Utf8PathBuf};

use super::query::{QueryError, build_query, run_query};
use crate::normalization::fold_name;

/// Those of the absolute `paths` that are, or hold, tracked files.
pub fn filter_tracked_paths(
    repo_root: &Utf8Path,
    paths: &[&Utf8Path],
) -> Result<BTreeSet<Utf8PathBuf>, QueryError> {
    let repository_paths: Vec<_> =
        paths.iter().filter_map(|path| Some((*path, path.strip_prefix(repo_root).ok()?))).collect();
    if repository_paths.is_empty() {
        return Ok(BTreeSet::new());
    }
    // The whole index is listed: thousands of pathspecs would be slower, and overflow a command line.
    let listing = run_query(repo_root, build_query(repo_root).args(["ls-files", "-z"]), &[], &[0])?;
    // The index keeps the spelling that a file was added with, which the disk may no longer have.
    let listing = String::from_utf8_lossy(&listing);
    let listing = fold_name(&listing);
    let mut indexed_paths = HashSet::new();
    for mut name in listing.split_terminator('\0') {
        while indexed_paths.insert(name) {
            name = &name[..name.rfind('/').unwrap_or(0)];
        }
    }
    let tracked_paths = repository_paths
        .into_iter()
        .filter(|(_, relative)| indexed_paths.contains(&*fold_name(relative.as_str())));
    Ok(tracked_paths.map(|(path, _)| path.to_owned()).collect())
}
