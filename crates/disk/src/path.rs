//! Operations on normalized absolute paths as strings, which is faster than through their components.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

/// Returns the parent of a normalized `path` by splitting the string, which is several times faster
/// than `parent`. Every path that is written is normalized.
pub(crate) fn get_parent(path: &Utf8Path) -> &Utf8Path {
    let directory = split_last_name(path.as_str()).map_or(".", |(directory, _)| directory);
    if directory.is_empty() { "/" } else { directory }.into()
}

/// Returns the last component of a normalized `path` by splitting the string.
pub(crate) fn get_file_name(path: &Utf8Path) -> &str {
    split_last_name(path.as_str()).map_or(path.as_str(), |(_, name)| name)
}

/// Like `rsplit_once('/')`, whose setup takes longer than scanning one name.
fn split_last_name(path: &str) -> Option<(&str, &str)> {
    let slash = path.bytes().rposition(|byte| byte == b'/')?;
    Some((&path[..slash], &path[slash + 1..]))
}

fn join_names(directory: &str, name: &str) -> String {
    let mut path = String::with_capacity(directory.len() + 1 + name.len());
    path.push_str(directory);
    path.push('/');
    path.push_str(name);
    path
}

/// Returns the names in `path`, like `components` but several times faster.
pub(crate) fn split_components(path: &Utf8Path) -> impl DoubleEndedIterator<Item = &str> {
    path.as_str().split(['/']).filter(|name| !matches!(*name, "" | "."))
}

/// Joins `name` to `directory` as a reference-counted path.
pub fn join_shared(directory: &Utf8Path, name: &str) -> Arc<Utf8Path> {
    Utf8Path::new(&join_names(directory.as_str().trim_end_matches('/'), name)).into()
}

/// Returns the absolute path that `target` denotes for a symlink at `symlink`.
pub fn compute_absolute_target(symlink: &Utf8Path, target: &Utf8Path) -> Utf8PathBuf {
    fn get_parent(path: &str) -> &str {
        split_last_name(path).map_or("", |(parent, _)| parent)
    }
    if target.is_absolute() {
        return target.to_owned();
    }
    // Leading `..` can be resolved lexically, because the symlink's parent path is canonical.
    let (mut directory, mut rest) = (get_parent(symlink.as_str()), target.as_str());
    while let Some(after) = rest.strip_prefix("../") {
        (directory, rest) = (get_parent(directory), after);
    }
    while rest.starts_with(['.', '/']) {
        match rest.split_once('/').unwrap_or((rest, "")) {
            ("..", after) => (directory, rest) = (get_parent(directory), after),
            ("." | "", after) => rest = after,
            _ => break,
        }
    }
    match rest.trim_end_matches('/') {
        "" if !directory.is_empty() => directory.into(),
        rest => join_names(directory, rest).into(),
    }
}

/// The name prefix of every entry that skillc has yet to rename to its final path or to delete.
pub(crate) const TEMP_PREFIX: &str = ".skillc-tmp-";
