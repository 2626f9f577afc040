//! Reads many sibling entries, and the paths below them, relative to their parent directory.

use camino::{Utf8Path, Utf8PathBuf};

use super::FsEntry;
use super::node::Node;
use crate::path::{get_file_name, get_parent};
use crate::platform::{BaseDirectory, FileStat, ReadHandle};

/// Keeps the parent directory of the last entry open, so that the kernel resolves only short paths.
#[derive(Default)]
pub struct SiblingReader {
    parent: ParentDirectory,
    path_buffer: String,
}

#[derive(Default)]
struct ParentDirectory(Option<(Utf8PathBuf, ReadHandle)>);

impl SiblingReader {
    /// Returns the stat of `relative_path` below `entry`, or of `entry` if that is empty. `None` if
    /// it is not on disk.
    pub fn read_stat(&mut self, entry: &FsEntry, relative_path: &str) -> Option<FileStat> {
        let Node::Disk(node) = &entry.node else { return None };
        let separator = if relative_path.is_empty() { "" } else { "/" };
        self.path_buffer.clear();
        self.path_buffer.extend([get_file_name(&node.path), separator, relative_path]);
        let stat = self.parent.open_parent(&node.path)?.read_stat(&self.path_buffer).ok()?;
        node.log_stat_read(relative_path);
        Some(stat)
    }

    /// Like [`FsEntry::open_directory_handle`].
    pub fn open_directory_handle(&mut self, entry: &FsEntry) -> FsEntry {
        entry.open_handle_with(|node| {
            self.parent.open_parent(&node.path)?.open_directory(get_file_name(&node.path)).ok()
        })
    }
}

impl ParentDirectory {
    fn open_parent(&mut self, path: &Utf8Path) -> Option<BaseDirectory<'_>> {
        let parent_path = get_parent(path);
        if self.0.as_ref().is_none_or(|(open_path, _)| open_path.as_str() != parent_path.as_str()) {
            let handle = BaseDirectory::CURRENT.open_directory(parent_path.as_str()).ok()?;
            self.0 = Some((parent_path.to_owned(), handle));
        }
        Some(self.0.as_ref()?.1.as_base())
    }
}
