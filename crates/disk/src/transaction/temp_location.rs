//! Chooses the directories for a transaction's journal and temporary entries.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};

use crate::op::{AccessKind, list_accessed_paths};
use crate::{Op, platform};

/// Tracks the directories in which a temporary entry would change the result: it would be moved,
/// copied or compared with them, or prevent their removal.
pub struct TempLocator {
    removed_directories: HashSet<Utf8PathBuf>,
    excluded_trees: HashSet<Utf8PathBuf>,
}

impl TempLocator {
    pub fn new(ops: &[&Op]) -> Self {
        let mut locator =
            Self { removed_directories: HashSet::new(), excluded_trees: HashSet::new() };
        for op in ops {
            match op {
                Op::RemoveDir { path } => locator.exclude_directory(path.clone()),
                Op::Move { from: path, .. } | Op::RemoveDuplicate { path, .. } => {
                    locator.exclude_tree(path.clone())
                }
                _ => {}
            }
            let read_accesses =
                list_accessed_paths(op).filter(|(_, access)| *access == AccessKind::Read);
            locator.excluded_trees.extend(read_accesses.map(|(path, _)| path.to_owned()));
        }
        locator
    }

    pub fn exclude_directory(&mut self, directory: Utf8PathBuf) {
        self.removed_directories.insert(directory);
    }

    pub fn exclude_tree(&mut self, directory: Utf8PathBuf) {
        self.excluded_trees.insert(directory);
    }

    /// Whether a new entry in `directory` leaves the outcome of the transaction unchanged.
    pub fn is_unaffected(&self, directory: &Utf8Path) -> bool {
        !self.removed_directories.contains(directory)
            && !directory.ancestors().any(|path| self.excluded_trees.contains(path))
    }

    /// Returns the nearest safe directory at or above the existing `directory` that is writable and
    /// on the same device.
    pub fn find_safe_directory<'a>(&self, mut directory: &'a Utf8Path) -> &'a Utf8Path {
        let get_device = |path: &Utf8Path| {
            path.metadata().map(|metadata| platform::get_file_id(&metadata).device).ok()
        };
        while !self.is_unaffected(directory) {
            match directory.parent() {
                Some(parent)
                    if platform::is_writable(parent)
                        && get_device(parent) == get_device(directory) =>
                {
                    directory = parent
                }
                _ => break,
            }
        }
        directory
    }
}
