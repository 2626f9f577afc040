//! One entry of a snapshot.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Read};
use std::sync::Arc;

use bstr::ByteVec;
use camino::{Utf8Path, Utf8PathBuf};

use super::node::{DiskNode, GitNode, Node};
use crate::git::GitEntry;
use crate::path::{compute_absolute_target, get_file_name, join_shared};
use crate::platform::{FileStat, FileType, ReadHandle, read_once};

/// A file, directory or symlink, at a path with no symlink among its ancestors. Cloning is cheap.
#[derive(Clone)]
pub struct FsEntry {
    pub(super) path: Arc<Utf8Path>,
    pub(super) node: Node,
}

impl FsEntry {
    pub fn from_git_entry(path: &Utf8Path, entry: &GitEntry) -> Self {
        Self { path: path.into(), node: GitNode::create_node(entry) }
    }

    /// `None` unless this is a file or directory of a fetched commit.
    pub fn get_git_entry(&self) -> Option<&GitEntry> {
        match &self.node {
            Node::Git(git_node) => Some(&git_node.entry),
            _ => None,
        }
    }

    pub fn is_executable(&self) -> bool {
        match self.get_git_entry() {
            Some(entry) => entry.is_executable(),
            None => self.read_stat().is_some_and(|stat| stat.is_executable),
        }
    }

    pub fn get_path(&self) -> &Utf8Path {
        &self.path
    }

    pub fn get_shared_path(&self) -> Arc<Utf8Path> {
        Arc::clone(&self.path)
    }

    pub fn get_name(&self) -> &str {
        get_file_name(&self.path)
    }

    pub fn get_file_type(&self) -> FileType {
        self.node.get_file_type()
    }

    /// Returns the entry's current path on disk; `None` if a projected op created or changed it.
    pub fn get_disk_path(&self) -> Option<&Utf8Path> {
        match &self.node {
            Node::Disk(disk_node) => Some(&disk_node.path),
            _ => None,
        }
    }

    pub fn get_symlink_target(&self) -> Option<&Utf8Path> {
        match &self.node {
            Node::Symlink(target) => Some(target),
            _ => None,
        }
    }

    /// Returns a symlink's target as an absolute path, which may itself contain symlinks.
    pub fn get_absolute_target(&self) -> Option<Utf8PathBuf> {
        Some(compute_absolute_target(&self.path, self.get_symlink_target()?))
    }

    /// Whether this is a symlink whose absolute target is exactly `target`.
    pub fn is_symlink_to(&self, target: &Utf8Path) -> bool {
        self.get_absolute_target().is_some_and(|actual| actual.as_str() == target.as_str())
    }

    pub fn get_child(&self, name: &str) -> Option<Self> {
        let (spelling, node) = self.node.get_child(name)?;
        Some(self.create_child_entry(spelling, node))
    }

    /// A directory's entries with UTF-8 names, in bytewise order; none if it cannot be listed.
    pub fn list_children(&self) -> Vec<Self> {
        self.try_list_children().unwrap_or_default()
    }

    pub fn try_list_children(&self) -> io::Result<Vec<Self>> {
        let mut children = Vec::new();
        self.node
            .visit_children(|name, node| children.push(self.create_child_entry(name, node)))?;
        Ok(children)
    }

    /// The part of [`Self::list_children`] that are directories, not symlinks to one.
    pub fn list_subdirectories(&self) -> Vec<Self> {
        let mut directories = Vec::new();
        let _ = self.node.visit_children(|name, node| {
            if node.get_file_type() == FileType::Directory {
                directories.push(self.create_child_entry(name, node));
            }
        });
        directories
    }

    /// Whether the directory has entries that `list_children` omits.
    pub fn has_non_utf8_names(&self) -> bool {
        self.node.has_non_utf8_names()
    }

    pub fn is_empty_dir(&self) -> bool {
        let mut is_empty = self.get_file_type() == FileType::Directory;
        self.node.visit_children(|_, _| is_empty = false).is_ok()
            && is_empty
            && !self.has_non_utf8_names()
    }

    pub fn get_size(&self) -> u64 {
        match &self.node {
            Node::File(file) => file.0.len() as u64,
            _ => self.read_stat().map_or(0, |stat| stat.size),
        }
    }

    /// `None` if the entry is not on disk yet, unless it is a file of a fetched commit.
    pub fn read_stat(&self) -> Option<FileStat> {
        match &self.node {
            Node::Disk(disk_node) => disk_node.read_stat().ok(),
            Node::Git(_) => self.open_reader_with_stat().ok()?.1,
            _ => None,
        }
    }

    /// Lists this directory on disk, in a form for [`Self::restore_listing`].
    pub fn serialize_listing(&self) -> Option<Vec<u8>> {
        let Node::Disk(directory) = &self.node else { return None };
        directory.get_listing().ok()?.serialize_entries(Node::to_stored_entry)
    }

    /// Saves listing this directory and reading its symlinks. `bytes` must be the result of
    /// [`Self::serialize_listing`] when the directory had its current stat.
    pub fn restore_listing(&self, bytes: &[u8]) {
        if let Node::Disk(directory) = &self.node
            && let Ok(stored_entries) = postcard::from_bytes::<Vec<_>>(bytes)
        {
            directory.restore_listing(&stored_entries);
        }
    }

    /// Returns this entry for a single traversal. A directory is kept open, so that its files are
    /// accessed relative to the handle, and their nodes are dropped with it, because caching
    /// thousands would use too much memory.
    pub fn open_directory_handle(&self) -> Self {
        self.open_handle_with(|disk_node| disk_node.open_directory().ok())
    }

    pub(super) fn open_handle_with(
        &self,
        open: impl FnOnce(&DiskNode) -> Option<ReadHandle>,
    ) -> Self {
        match &self.node {
            Node::Disk(disk_node) if let Some(opened) = disk_node.open_directory_handle(open) => {
                Self { path: self.get_shared_path(), node: Node::Disk(Arc::new(opened)) }
            }
            Node::Git(git_node) => {
                let node = GitNode::create_node(&git_node.entry.preload_tree());
                Self { path: self.get_shared_path(), node }
            }
            _ => self.clone(),
        }
    }

    /// Lists this directory on disk, and returns whether it has the regular file `name`.
    pub fn has_listed_file(&self, name: &str) -> bool {
        let Node::Disk(directory) = &self.node else { return false };
        let node = directory.get_listing().ok().and_then(|listing| listing.find_node(name));
        node.is_some_and(|node| node.get_file_type() == FileType::File)
    }

    /// Saves the probe for `name`, which the caller has just seen as a regular file in this
    /// directory through the result of [`Self::open_directory_handle`].
    pub fn cache_child_file(&self, name: &str) {
        if let Node::Disk(directory) = &self.node {
            directory.cache_child_file(name);
        }
    }

    /// Opens a regular file, for reading a part of it or streaming a large one.
    pub fn open_reader(&self) -> io::Result<Box<dyn Read + '_>> {
        match &self.node {
            Node::Disk(file) if file.file_type == FileType::File => Ok(Box::new(file.open_file()?)),
            Node::Git(file) => Ok(file.entry.open_file()?.0),
            Node::File(file) => Ok(Box::new(&*file.0)),
            _ => Err(io::Error::other("not a regular file")),
        }
    }

    /// Like [`Self::open_reader`], and also returns the metadata of a file on disk. The reader
    /// stops at the size in that metadata.
    pub fn open_reader_with_stat(&self) -> io::Result<(Box<dyn Read + '_>, Option<FileStat>)> {
        match &self.node {
            Node::Disk(file) if file.file_type == FileType::File => {
                let file = file.open_file()?;
                let stat = FileStat::from_handle(&file)?;
                Ok((Box::new(file.take(stat.size)), Some(stat)))
            }
            Node::Git(file) => {
                let (reader, size) = file.entry.open_file()?;
                // The file is written later, so its change time is too recent for any cache.
                let stat = FileStat {
                    size,
                    inode: 0,
                    is_executable: file.entry.is_executable(),
                    is_owner_only: false,
                    mtime_nanos: i64::MAX,
                    ctime_nanos: i64::MAX,
                };
                Ok((reader, Some(stat)))
            }
            _ => Ok((self.open_reader()?, None)),
        }
    }

    /// Reads a regular file on disk into `buffer`, without its metadata. Returns false for any other
    /// entry, or if the file fills the buffer's capacity.
    pub fn read_small_file(&self, buffer: &mut Vec<u8>) -> io::Result<bool> {
        buffer.clear();
        match &self.node {
            Node::Disk(file) if file.file_type == FileType::File => {
                read_once(&file.open_file()?, buffer)
            }
            _ => Ok(false),
        }
    }

    pub fn read_bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open_reader()?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Fails with `FileTooLarge`, and reads nothing, if the file has more than `max_bytes`.
    pub fn read_at_most(&self, max_bytes: u64) -> io::Result<Cow<'_, [u8]>> {
        let (mut reader, stat) = self.open_reader_with_stat()?;
        let size = stat.map_or_else(|| self.get_size(), |stat| stat.size);
        if size > max_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if let Node::File(file) = &self.node {
            return Ok(Cow::Borrowed(&file.0));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        reader.read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }

    /// The file's text, with U+FFFD for invalid UTF-8.
    pub fn read_text(&self) -> io::Result<String> {
        Ok(self.read_bytes()?.into_string_lossy())
    }

    /// Caches `value` on this entry, whichever path reaches it and across projected moves. Only the
    /// first value is stored.
    pub fn set_cached<T: Send + Sync + 'static>(&self, value: &Arc<T>) {
        if let Some(cache_cell) = self.node.get_cache_cell() {
            let _ = cache_cell.set(Arc::clone(value) as _);
        }
    }

    pub fn get_cached<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        Arc::clone(self.node.get_cache_cell()?.get()?).downcast().ok()
    }

    /// Returns the cached value, calling `compute` if there is none.
    pub fn get_or_compute<T: Send + Sync + 'static>(&self, compute: impl FnOnce() -> T) -> Arc<T> {
        self.get_cached().unwrap_or_else(|| {
            let value = Arc::new(compute());
            self.set_cached(&value);
            value
        })
    }

    fn create_child_entry(&self, name: &str, node: &Node) -> Self {
        let path = match (&self.node, node) {
            (Node::Disk(directory), Node::Disk(disk_node))
                if Arc::ptr_eq(&directory.path, &self.path) =>
            {
                Arc::clone(&disk_node.path)
            }
            _ => join_shared(&self.path, name),
        };
        Self { path, node: node.clone() }
    }

    pub(super) fn new(path: &str, node: &Node) -> Self {
        let path = match node {
            Node::Disk(disk_node) if disk_node.path.as_str() == path => Arc::clone(&disk_node.path),
            _ => Utf8Path::new(path).into(),
        };
        Self { path, node: node.clone() }
    }
}

impl fmt::Debug for FsEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.get_file_type(), self.path)
    }
}
