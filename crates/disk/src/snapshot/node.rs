//! The tree behind a snapshot: the entries read from disk, overlaid with edits.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::iter::successors;
use std::sync::{Arc, OnceLock};

use camino::Utf8Path;

use super::listing::{DirectoryListing, StoredEntry};
use super::read_set::{Dependency, ReadLog};
use crate::git::{CacheCell, GitEntry};
use crate::normalization::fold_name;
use crate::path::join_shared;
use crate::platform::{BaseDirectory, FileStat, FileType, ReadHandle};

/// After this many single-name lookups, a directory is listed in full.
const MAX_PROBES: usize = 48;

#[derive(Clone)]
pub(super) enum Node {
    Disk(Arc<DiskNode>),
    Git(Arc<GitNode>),
    EditedDir(Arc<EditedDir>),
    Symlink(Arc<Utf8Path>),
    File(Arc<(Arc<[u8]>, CacheCell)>),
}

#[derive(Clone, Default)]
pub(super) struct EditedDir {
    pub base: Option<Arc<DiskNode>>,
    pub edits: BTreeMap<Box<str>, Option<Node>>,
    /// The names in `edits` that differ from their folded name, by that name.
    by_folded_name: BTreeMap<String, Box<str>>,
}

impl EditedDir {
    pub fn from_base(base: Option<Arc<DiskNode>>) -> Self {
        Self { base, ..Self::default() }
    }

    pub fn insert_edit(&mut self, name: &str, node: Option<Node>) {
        let folded_name = fold_name(name);
        if folded_name != name {
            self.by_folded_name.insert(folded_name.into_owned(), name.into());
        }
        self.edits.insert(name.into(), node);
    }

    /// The edit that the disk will match with `name`, although it is spelt differently.
    fn find_other_spelling(&self, name: &str) -> Option<(&str, &Node)> {
        let folded_name = fold_name(name);
        let spelling = self.by_folded_name.get(&*folded_name).map_or(&*folded_name, |name| name);
        let (spelling, edit) = self.edits.get_key_value(spelling)?;
        let node = edit.as_ref()?;
        self.base.as_ref()?.ignores_case().then_some((spelling, node))
    }
}

impl Node {
    pub fn create_root(read_log: Option<Arc<ReadLog>>) -> Self {
        let path = Utf8Path::new("/").into();
        Self::Disk(Arc::new(DiskNode::new(path, FileType::Directory, None, read_log)))
    }

    pub fn create_empty_directory() -> Self {
        Self::EditedDir(Arc::default())
    }

    pub fn create_symlink(target: &Utf8Path) -> Self {
        Self::Symlink(target.into())
    }

    pub fn create_file(bytes: impl Into<Arc<[u8]>>) -> Self {
        Self::File(Arc::new((bytes.into(), CacheCell::new())))
    }

    pub fn get_file_type(&self) -> FileType {
        match self {
            Self::Disk(disk_node) => disk_node.file_type,
            Self::Git(git_node) => git_node.entry.get_file_type(),
            Self::EditedDir(_) => FileType::Directory,
            Self::Symlink(_) => FileType::Symlink,
            Self::File(_) => FileType::File,
        }
    }

    /// `None` for a special file, which may be a symlink that could not be read.
    pub fn to_stored_entry(&self) -> Option<StoredEntry<'_>> {
        match (self, self.get_file_type()) {
            (Self::Symlink(target), _) => Some(StoredEntry::Symlink(target.as_str())),
            (_, FileType::Directory) => Some(StoredEntry::Directory),
            (_, FileType::File) => Some(StoredEntry::File),
            (_, FileType::Symlink | FileType::Special) => None,
        }
    }

    pub fn get_cache_cell(&self) -> Option<&CacheCell> {
        match self {
            Self::Disk(disk_node) => Some(&disk_node.cache_cell),
            Self::Git(git_node) => Some(git_node.entry.get_cache_cell()),
            Self::File(file) => Some(&file.1),
            Self::EditedDir(_) | Self::Symlink(_) => None,
        }
    }

    /// The entry that `name` resolves to, with its name as the disk spells it.
    pub fn get_child(&self, name: &str) -> Option<(&str, &Self)> {
        match self {
            Self::Disk(dir) => dir.get_child(name),
            Self::Git(dir) => dir.get_child(name),
            Self::EditedDir(dir) => {
                if let Some((name, edit)) = dir.edits.get_key_value(name) {
                    return Some((name, edit.as_ref()?));
                }
                let Some((spelling, node)) = dir.base.as_ref()?.get_child(name) else {
                    return dir.find_other_spelling(name);
                };
                if spelling == name { Some((spelling, node)) } else { self.get_child(spelling) }
            }
            Self::Symlink(_) | Self::File(_) => None,
        }
    }

    /// Calls `visit` on each entry, in bytewise order of names.
    pub fn visit_children(&self, mut visit: impl FnMut(&str, &Self)) -> io::Result<()> {
        let disk_entries = match (self, self.get_backing_directory()) {
            (_, Some(dir)) => &dir.get_listing()?.entries[..],
            (Self::Git(dir), _) if self.get_file_type() == FileType::Directory => {
                dir.list_children()?
            }
            _ => &[],
        };
        let mut disk_entries = disk_entries.iter().peekable();
        if let Self::EditedDir(dir) = self {
            for (name, edit) in &dir.edits {
                while let Some((earlier, node)) = disk_entries.next_if(|(other, _)| other < name) {
                    visit(earlier, node);
                }
                disk_entries.next_if(|(other, _)| other == name);
                edit.iter().for_each(|node| visit(name, node));
            }
        }
        disk_entries.for_each(|(name, node)| visit(name, node));
        Ok(())
    }

    pub fn has_non_utf8_names(&self) -> bool {
        if let Self::Git(dir) = self {
            return dir.has_non_utf8_names();
        }
        self.get_backing_directory()
            .is_some_and(|dir| dir.get_listing().is_ok_and(|listing| listing.has_non_utf8_names))
    }

    pub fn get_backing_directory(&self) -> Option<&Arc<DiskNode>> {
        match self {
            Self::Disk(disk_node) if disk_node.file_type == FileType::Directory => Some(disk_node),
            Self::EditedDir(dir) => dir.base.as_ref(),
            _ => None,
        }
    }
}

/// A file or directory that is in git's objects, not on disk.
pub(super) struct GitNode {
    pub entry: GitEntry,
    children: OnceLock<Vec<(Box<str>, Node)>>,
}

impl GitNode {
    pub fn create_node(entry: &GitEntry) -> Node {
        match entry.get_symlink_target() {
            Some(target) => Node::Symlink(Arc::clone(target)),
            None => Node::Git(Arc::new(Self { entry: entry.clone(), children: OnceLock::new() })),
        }
    }

    /// The entries with UTF-8 names, in bytewise order.
    pub fn list_children(&self) -> io::Result<&[(Box<str>, Node)]> {
        let entries = self.entry.list_children()?.iter();
        let nodes = entries.filter_map(|(name, entry)| {
            Some((str::from_utf8(name).ok()?.into(), Self::create_node(entry)))
        });
        Ok(self.children.get_or_init(|| nodes.collect()))
    }

    pub fn get_child(&self, name: &str) -> Option<(&str, &Node)> {
        let children = self.list_children().ok()?;
        let (name, node) =
            &children[children.binary_search_by_key(&name, |(name, _)| name).ok()?];
        Some((name, node))
    }

    pub fn has_non_utf8_names(&self) -> bool {
        let count_entries = || self.entry.list_children().map_or(0, <[_]>::len);
        self.list_children().is_ok_and(|children| children.len() < count_entries())
    }
}

/// An entry on disk that is not a symlink.
pub(super) struct DiskNode {
    /// The current path on disk, regardless of projected moves.
    pub path: Arc<Utf8Path>,
    pub file_type: FileType,
    pub cache_cell: CacheCell,
    contents: Option<Box<DirectoryContents>>,
    ancestor_handle: Option<Arc<DirectoryHandle>>,
    pub read_log: Option<Arc<ReadLog>>,
}

/// An open directory at or above an entry, which saves the kernel resolving the path to it.
struct DirectoryHandle {
    handle: ReadHandle,
    path_length: usize,
}

/// A directory's entries. Names are probed individually until a full listing is requested, because
/// an ancestor of the home directory may be very large or unlistable.
#[derive(Default)]
struct DirectoryContents {
    listing: OnceLock<Result<DirectoryListing<Node>, io::ErrorKind>>,
    probes: OnceLock<Box<Probe>>,
}

impl DirectoryContents {
    /// A listing reuses the probed nodes, so that what is cached on them is kept.
    fn find_probed(&self, name: &str) -> Option<Node> {
        let mut probes = successors(self.probes.get(), |probe| probe.next.get());
        probes.find(|probe| *probe.name == *name)?.node.clone()
    }
}

/// An append-only linked list, so that readers need no lock and can borrow from it.
struct Probe {
    name: Box<str>,
    node: Option<Node>,
    /// The disk may have matched another spelling of `name`, which only a listing shows.
    needs_listing: bool,
    next: OnceLock<Box<Probe>>,
}

impl DiskNode {
    /// Returns this directory with an empty cache and a handle that stays open while any node found
    /// through it lives. `None` if it already has a handle or cannot be opened.
    pub fn open_directory_handle(
        &self,
        open: impl FnOnce(&Self) -> Option<ReadHandle>,
    ) -> Option<Self> {
        let is_closed_directory =
            self.file_type == FileType::Directory && self.ancestor_handle.is_none();
        let handle = is_closed_directory.then(|| open(self))??;
        let ancestor_handle = DirectoryHandle { handle, path_length: self.path.as_str().len() };
        Some(self.clone_uncached(Some(Arc::new(ancestor_handle))))
    }

    pub fn open_file(&self) -> io::Result<File> {
        self.log_content_read();
        let (base, path) = self.split_at_handle(&self.path);
        base.open_file(path)
    }

    pub fn read_stat(&self) -> io::Result<FileStat> {
        self.log_content_read();
        let (base, path) = self.split_at_handle(&self.path);
        base.read_stat(path)
    }

    /// Caches that child `name` is a regular file, unless a child has already been probed.
    pub fn cache_child_file(&self, name: &str) {
        let path = join_shared(&self.path, name);
        let file = Self::new(path, FileType::File, None, self.read_log.clone());
        let node = Some(Node::Disk(Arc::new(file)));
        let probe = Probe { name: name.into(), node, needs_listing: false, next: OnceLock::new() };
        if let Some(contents) = &self.contents {
            let _ = contents.probes.set(Box::new(probe));
        }
    }

    /// The entry that `name` resolves to, with its name as the disk spells it.
    pub fn get_child(&self, name: &str) -> Option<(&str, &Node)> {
        let contents = self.contents.as_ref()?;
        if let Some(Ok(listing)) = contents.listing.get() {
            return self.find_listed(listing, name);
        }
        let (mut slot, mut probe_count) = (&contents.probes, 0);
        loop {
            if probe_count >= MAX_PROBES
                && slot.get().is_none()
                && let Ok(listing) = self.get_listing()
            {
                return self.find_listed(listing, name);
            }
            let probe = slot.get_or_init(|| Box::new(self.probe_child(name)));
            if *probe.name == *name {
                if probe.needs_listing
                    && let Ok(listing) = self.get_listing()
                {
                    return self.find_listed(listing, name);
                }
                return Some((&probe.name, probe.node.as_ref()?));
            }
            (slot, probe_count) = (&probe.next, probe_count + 1);
        }
    }

    /// Whether this directory's name in the opposite case resolves to the same directory.
    fn ignores_case(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default();
        let other_name =
            [name.to_uppercase(), name.to_lowercase()].into_iter().find(|other| other != name);
        let read_inode = |path: &Utf8Path| {
            BaseDirectory::CURRENT.read_stat(path.as_str()).ok().map(|stat| stat.inode)
        };
        other_name
            .and_then(|other_name| read_inode(&self.path.with_file_name(other_name)))
            .is_some_and(|inode| read_inode(&self.path) == Some(inode))
    }

    fn find_listed<'a>(
        &self,
        listing: &'a DirectoryListing<Node>,
        name: &str,
    ) -> Option<(&'a str, &'a Node)> {
        let is_accepted_by_disk = |_: &usize| {
            let path = join_shared(&self.path, name);
            let (directory, below) = self.split_at_handle(&path);
            directory.has_entry(below)
        };
        let index = listing
            .find_index(name)
            .or_else(|| listing.find_other_spelling(name).filter(is_accepted_by_disk));
        let (name, node) = &listing.entries[index?];
        Some((name, node))
    }

    pub fn get_listing(&self) -> io::Result<&DirectoryListing<Node>> {
        let contents = self.contents.as_ref().ok_or(io::ErrorKind::NotADirectory)?;
        let disk_entries =
            contents.listing.get_or_init(|| self.read_listing(contents).map_err(|e| e.kind()));
        disk_entries.as_ref().map_err(|&kind| kind.into())
    }

    /// Takes `stored_entries` as this directory's listing, unless it has been listed.
    pub fn restore_listing(&self, stored_entries: &[(&str, StoredEntry)]) {
        let Some(contents) = &self.contents else { return };
        let restore_entry = |&(name, stored_entry): &(&str, StoredEntry)| {
            let create_disk_node =
                |file_type| self.create_disk_node(join_shared(&self.path, name), file_type);
            let node = contents.find_probed(name).unwrap_or_else(|| match stored_entry {
                StoredEntry::Directory => create_disk_node(FileType::Directory),
                StoredEntry::File => create_disk_node(FileType::File),
                StoredEntry::Symlink(target) => Node::create_symlink(target.into()),
            });
            (name.into(), node)
        };
        contents.listing.get_or_init(|| {
            self.log_content_read();
            Ok(DirectoryListing::new(stored_entries.iter().map(restore_entry).collect(), false))
        });
    }

    fn new(
        path: Arc<Utf8Path>,
        kind: FileType,
        ancestor_handle: Option<Arc<DirectoryHandle>>,
        read_log: Option<Arc<ReadLog>>,
    ) -> Self {
        let contents = (kind == FileType::Directory).then(Box::default);
        let cache_cell = CacheCell::new();
        Self { path, file_type: kind, cache_cell, contents, ancestor_handle, read_log }
    }

    fn clone_uncached(&self, ancestor_handle: Option<Arc<DirectoryHandle>>) -> Self {
        Self::new(Arc::clone(&self.path), self.file_type, ancestor_handle, self.read_log.clone())
    }

    /// Logs that the stat of `relative_path` below this entry was read.
    pub fn log_stat_read(&self, relative_path: &str) {
        let get_path = || match relative_path {
            "" => Arc::clone(&self.path),
            _ => join_shared(&self.path, relative_path),
        };
        self.log_read(get_path, Dependency::Content);
    }

    fn log_content_read(&self) {
        self.log_read(|| Arc::clone(&self.path), Dependency::Content);
    }

    fn log_read(&self, get_path: impl FnOnce() -> Arc<Utf8Path>, dependency: Dependency) {
        if let Some(read_log) = &self.read_log {
            read_log.record_read(get_path(), dependency);
        }
    }

    /// Splits `path`, at or below this entry, into the nearest open directory and a path relative
    /// to it.
    fn split_at_handle<'a>(&'a self, path: &'a Utf8Path) -> (BaseDirectory<'a>, &'a str) {
        let Some(ancestor_handle) = &self.ancestor_handle else {
            return (BaseDirectory::CURRENT, path.as_str());
        };
        match path.as_str()[ancestor_handle.path_length..].trim_start_matches('/') {
            "" => (ancestor_handle.handle.as_base(), "."),
            relative_path => (ancestor_handle.handle.as_base(), relative_path),
        }
    }

    pub fn open_directory(&self) -> io::Result<ReadHandle> {
        let (base, path) = self.split_at_handle(&self.path);
        base.open_directory(path)
    }

    fn with_handle<T>(
        &self,
        operation: impl FnOnce(BaseDirectory) -> io::Result<T>,
    ) -> io::Result<T> {
        match self.split_at_handle(&self.path) {
            (handle, ".") => operation(handle),
            _ => operation(self.open_directory()?.as_base()),
        }
    }

    fn probe_child(&self, name: &str) -> Probe {
        let path = join_shared(&self.path, name);
        let (directory, relative_path) = self.split_at_handle(&path);
        let (file_type, needs_listing) = directory.probe_entry(relative_path).unzip();
        let dependency = match file_type {
            Some(FileType::Symlink) => Dependency::Content,
            _ => Dependency::Type(file_type),
        };
        self.log_read(|| Arc::clone(&path), dependency);
        let node = file_type.map(|kind| {
            self.create_child_node(kind, directory, relative_path, || Arc::clone(&path))
        });
        Probe {
            name: name.into(),
            node,
            needs_listing: needs_listing == Some(true),
            next: OnceLock::new(),
        }
    }

    fn read_listing(&self, contents: &DirectoryContents) -> io::Result<DirectoryListing<Node>> {
        self.log_content_read();
        let mut entries = Vec::new();
        let mut add_entry = |directory: BaseDirectory, name: &str, file_type| {
            let node = contents.find_probed(name).unwrap_or_else(|| {
                self.create_child_node(file_type, directory, name, || join_shared(&self.path, name))
            });
            entries.push((Box::<str>::from(name), node));
        };
        let has_non_utf8_names = self.with_handle(|directory| {
            directory.visit_entries(|name, kind| add_entry(directory, name, kind))
        })?;
        Ok(DirectoryListing::new(entries, has_non_utf8_names))
    }

    /// Creates the node for the child at `relative_path` from the handle `directory`.
    fn create_child_node(
        &self,
        file_type: FileType,
        directory: BaseDirectory,
        relative_path: &str,
        path: impl FnOnce() -> Arc<Utf8Path>,
    ) -> Node {
        let kind = match file_type {
            FileType::Symlink => match directory.read_symlink(relative_path) {
                Some(target) => return Node::Symlink(target),
                None => FileType::Special,
            },
            other => other,
        };
        self.create_disk_node(path(), kind)
    }

    fn create_disk_node(&self, path: Arc<Utf8Path>, file_type: FileType) -> Node {
        let (ancestor_handle, read_log) = (self.ancestor_handle.clone(), self.read_log.clone());
        Node::Disk(Arc::new(Self::new(path, file_type, ancestor_handle, read_log)))
    }
}
