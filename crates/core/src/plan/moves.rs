//! Maps paths through a set of moves.

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashMap;

/// Maps each old path to its new path.
pub(crate) type Moves = FxHashMap<Utf8PathBuf, Utf8PathBuf>;

/// Returns `path` with its nearest ancestor in `moves` replaced by that ancestor's new path.
pub(crate) fn apply_moves(path: &Utf8Path, moves: &Moves) -> Utf8PathBuf {
    let rebase_path = |from: &Utf8Path| {
        let to = moves.get(from)?;
        Some(to.components().chain(path.strip_prefix(from).ok()?.components()).collect())
    };
    let moved = if moves.is_empty() { None } else { path.ancestors().find_map(rebase_path) };
    moved.unwrap_or_else(|| path.to_owned())
}
