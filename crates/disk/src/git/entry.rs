//! The files and directories of a commit, read from git's objects on demand.

use std::any::Any;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::sync::{Arc, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};

use super::commit_store::CommitStore;
use super::lfs::{LfsPointer, MAX_POINTER_BYTES};
use super::object_id::ObjectId;
use super::object_reader::RawObject;
use super::spool::Transcript;
use super::tree_format::{EntryMode, parse_tree, sanitize_symlink_target};
use crate::platform::FileType;

/// The most content that one read or one preloaded tree keeps in memory. The rest is streamed.
const MAX_BUFFERED_BYTES: u64 = 8 << 20;
/// Deeper directories are read one at a time.
const MAX_PRELOAD_DEPTH: usize = 16;
const MAX_PRELOAD_BATCH: usize = 128;

pub(crate) type CacheCell = OnceLock<Arc<dyn Any + Send + Sync>>;
/// In bytewise order of names, which need not be UTF-8.
type NamedEntry = (Box<[u8]>, GitEntry);
type Children = Vec<NamedEntry>;

/// An immutable file, directory or symlink. No symlink resolves outside the commit, and no name is
/// `..` or `.git`. Cloning is cheap.
#[derive(Clone)]
pub struct GitEntry(Arc<EntryData>);

struct EntryData {
    mode: EntryMode,
    /// `None` for an entry that was built in memory.
    object: Option<ObjectLocation>,
    content: OnceLock<Content>,
    cache_cell: CacheCell,
}

#[derive(Clone)]
struct ObjectLocation {
    store: Arc<CommitStore>,
    id: ObjectId,
    /// The path in the store's commit.
    path: Box<str>,
    /// Whether LFS pointers stay pointers, and submodules are left out.
    is_verbatim: bool,
}

enum Content {
    Children(Children),
    Bytes(Vec<u8>),
    /// The size of a blob that is too large to keep.
    Size(u64),
    Target(Arc<Utf8Path>),
}

impl GitEntry {
    pub(super) fn open_root(store: &Arc<CommitStore>, is_verbatim: bool) -> Option<Self> {
        let (id, store) = (store.read_root_id().ok()?, Arc::clone(store));
        let location = ObjectLocation { store, id, path: "".into(), is_verbatim };
        Some(Self::new(EntryMode::Tree, Some(location), None))
    }

    pub fn create_symlink(target: &Utf8Path) -> Self {
        Self::new(EntryMode::Symlink, None, Some(Content::Target(target.into())))
    }

    pub fn create_file(bytes: Vec<u8>, is_executable: bool) -> Self {
        let mode = if is_executable { EntryMode::Executable } else { EntryMode::File };
        Self::new(mode, None, Some(Content::Bytes(bytes)))
    }

    /// Builds a directory from `files`, which is keyed by relative paths, possibly nested.
    pub fn create_directory(files: BTreeMap<Utf8PathBuf, Self>) -> Self {
        let (mut children, mut subdirectories) = (BTreeMap::new(), BTreeMap::new());
        for (path, file) in files {
            match path.as_str().split_once('/') {
                None => drop(children.insert(path.into_string(), file)),
                Some((name, rest)) => {
                    let files: &mut BTreeMap<_, _> =
                        subdirectories.entry(name.to_owned()).or_default();
                    files.insert(rest.into(), file);
                }
            }
        }
        children.extend(
            subdirectories.into_iter().map(|(name, files)| (name, Self::create_directory(files))),
        );
        let children = children.into_iter().map(|(name, entry)| (name.into_bytes().into(), entry));
        Self::new(EntryMode::Tree, None, Some(Content::Children(children.collect())))
    }

    pub fn get_file_type(&self) -> FileType {
        match self.0.mode {
            EntryMode::Tree | EntryMode::Submodule => FileType::Directory,
            EntryMode::File | EntryMode::Executable => FileType::File,
            EntryMode::Symlink => FileType::Symlink,
        }
    }

    pub fn is_executable(&self) -> bool {
        self.0.mode == EntryMode::Executable
    }

    /// Listing a submodule that is not fetched fails, and records it as missing.
    pub fn is_submodule(&self) -> bool {
        self.0.mode == EntryMode::Submodule
    }

    /// Equal ids mean equal content, except for symlinks that lead out of a directory.
    pub fn get_object_id(&self) -> Option<ObjectId> {
        self.0.object.as_ref().filter(|object| !object.is_verbatim).map(|object| object.id)
    }

    pub(crate) fn get_cache_cell(&self) -> &CacheCell {
        &self.0.cache_cell
    }

    pub(crate) fn get_symlink_target(&self) -> Option<&Arc<Utf8Path>> {
        match self.0.content.get()? {
            Content::Target(target) => Some(target),
            _ => None,
        }
    }

    pub(crate) fn list_children(&self) -> io::Result<&[NamedEntry]> {
        if self.0.content.get().is_none() && self.get_file_type() == FileType::Directory {
            let tree = self.locate_tree()?;
            let _ = self.0.content.set(tree.parse_children(&tree.store.read_object(tree.id)?)?);
        }
        match self.0.content.get() {
            Some(Content::Children(children)) => Ok(children),
            _ => Err(io::ErrorKind::NotADirectory.into()),
        }
    }

    /// Opens a regular file, and returns its size too. An LFS pointer yields the file's content.
    pub(crate) fn open_file(&self) -> io::Result<(Box<dyn Read + '_>, u64)> {
        match (self.0.content.get(), &self.0.object) {
            (Some(Content::Bytes(bytes)), None) => Ok((Box::new(&bytes[..]), bytes.len() as u64)),
            (Some(Content::Bytes(bytes)), Some(blob)) => blob.open_bytes(&bytes[..]),
            (Some(Content::Size(size)), Some(blob)) => blob.open_stream(*size),
            (None, Some(blob)) if self.get_file_type() == FileType::File => {
                match blob.store.read_objects(&[blob.id], |size| size <= MAX_BUFFERED_BYTES)?.pop()
                {
                    Some(RawObject { bytes: Some(bytes), .. }) => blob.open_bytes(bytes),
                    object => blob.open_stream(object.map_or(0, |object| object.size)),
                }
            }
            _ => Err(io::Error::other("not a regular file")),
        }
    }

    /// Returns a copy of this directory whose trees and blobs were read in a few requests, and are
    /// freed with it. A failed read is left for the access that needs the content to report.
    pub(crate) fn preload_tree(&self) -> Self {
        let is_directory = self.get_file_type() == FileType::Directory;
        let Some(Ok(root)) =
            self.0.object.as_ref().filter(|_| is_directory).map(|_| self.locate_tree())
        else {
            return self.clone();
        };
        let copy_child = |(name, child): &NamedEntry| match child.0.mode {
            EntryMode::Symlink => (name.clone(), child.clone()),
            mode => (name.clone(), Self::new(mode, child.0.object.clone(), None)),
        };
        let content = match self.0.content.get() {
            Some(Content::Children(children)) => {
                Ok(Content::Children(children.iter().map(copy_child).collect()))
            }
            _ => root.store.read_object(root.id).and_then(|bytes| root.parse_children(&bytes)),
        };
        let Ok(content) = content else { return self.clone() };
        // Without a location, the copy is not preloaded again.
        let copy = Self::new(EntryMode::Tree, None, Some(content));
        let spool = &root.store.spool;
        let mut transcript = spool.load_transcript(root.id);
        if copy.load_descendants(&root.store, &mut transcript).is_ok() {
            spool.save_transcript(root.id, &transcript);
        }
        copy
    }

    /// Reads each level with one request. A submodule is only opened, so that it is recorded if it
    /// is missing, as is each LFS file. The order of the reads depends only on the tree's id.
    fn load_descendants(&self, store: &CommitStore, transcript: &mut Transcript) -> io::Result<()> {
        let (mut directories, mut remaining_bytes) = (vec![self], MAX_BUFFERED_BYTES);
        for _ in 0..MAX_PRELOAD_DEPTH {
            let mut pending = Vec::new();
            for directory in std::mem::take(&mut directories) {
                for (_, child) in directory.list_children()? {
                    match &child.0.object {
                        Some(_) if child.is_submodule() => drop(child.locate_tree()),
                        Some(object) => pending.push((child, object)),
                        None => {}
                    }
                }
            }
            if pending.is_empty() {
                break;
            }
            for batch in pending.chunks(MAX_PRELOAD_BATCH) {
                Self::load_batch(store, transcript, batch, &mut remaining_bytes)?;
            }
            let children = pending.into_iter().map(|(child, _)| child);
            directories.extend(children.filter(|child| child.0.mode == EntryMode::Tree));
        }
        Ok(())
    }

    /// Keeps the blobs that fit in `remaining_bytes`, and every tree.
    fn load_batch(
        store: &CommitStore,
        transcript: &mut Transcript,
        batch: &[(&Self, &ObjectLocation)],
        remaining_bytes: &mut u64,
    ) -> io::Result<()> {
        let ids: Vec<_> = batch.iter().map(|(_, object)| object.id).collect();
        let mut modes = batch.iter().map(|(child, _)| child.0.mode);
        let should_retain = |size| {
            let fits = size <= *remaining_bytes;
            *remaining_bytes -= if fits { size } else { 0 };
            modes.next() == Some(EntryMode::Tree) || fits || size <= MAX_POINTER_BYTES
        };
        for ((child, location), object) in
            batch.iter().zip(store.read_with_transcript(transcript, &ids, should_retain)?)
        {
            let content = match object.bytes {
                Some(bytes) if child.0.mode == EntryMode::Tree => {
                    location.parse_children(&bytes)?
                }
                Some(bytes) => {
                    drop(location.find_lfs_content(&bytes));
                    Content::Bytes(bytes)
                }
                None if object.size > MAX_BUFFERED_BYTES => Content::Size(object.size),
                None => continue,
            };
            let _ = child.0.content.set(content);
        }
        Ok(())
    }

    /// The tree that lists this directory, which for a submodule is in another store.
    fn locate_tree(&self) -> io::Result<ObjectLocation> {
        let object = self.0.object.as_ref().ok_or(io::ErrorKind::NotADirectory)?;
        if !self.is_submodule() {
            return Ok(object.clone());
        }
        let store = object.store.open_submodule(&object.path, object.id)?;
        Ok(ObjectLocation { id: store.read_root_id()?, store, path: "".into(), is_verbatim: false })
    }

    fn new(mode: EntryMode, object: Option<ObjectLocation>, content: Option<Content>) -> Self {
        let content = content.map_or_else(OnceLock::new, OnceLock::from);
        Self(Arc::new(EntryData { mode, object, content, cache_cell: CacheCell::new() }))
    }
}

impl std::fmt::Debug for GitEntry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} {:?}", self.0.mode, self.get_object_id())
    }
}

impl ObjectLocation {
    fn parse_children(&self, tree: &[u8]) -> io::Result<Content> {
        let store = &self.store;
        let records =
            parse_tree(tree, self.id.get_length()).ok_or_else(|| store.record_corruption())?;
        store.count_entries(records.len())?;
        let symlinks = records.iter().filter(|record| record.mode == EntryMode::Symlink);
        let symlink_ids: Vec<_> = symlinks.map(|record| record.id).collect();
        let mut targets = store.read_objects(&symlink_ids, |size| size <= 4096)?.into_iter();
        let mut children = Children::with_capacity(records.len());
        for record in records {
            let separator = if self.path.is_empty() { "" } else { "/" };
            let path = [&self.path, separator, &String::from_utf8_lossy(record.name)].concat();
            let entry = match record.mode {
                EntryMode::Submodule if self.is_verbatim => continue,
                EntryMode::Symlink => {
                    let depth = store.path_prefix.matches('/').count() + path.matches('/').count();
                    let target = targets.next().and_then(|object| object.bytes);
                    let target = target.and_then(|bytes| sanitize_symlink_target(&bytes, depth));
                    let Some(target) = target else { continue };
                    let content = Content::Target(Utf8Path::new(&target).into());
                    GitEntry::new(record.mode, None, Some(content))
                }
                mode => {
                    let (store, id, path) = (Arc::clone(store), record.id, path.into());
                    let location = Self { store, id, path, is_verbatim: self.is_verbatim };
                    GitEntry::new(mode, Some(location), None)
                }
            };
            children.push((record.name.into(), entry));
        }
        Ok(Content::Children(children))
    }

    /// `None` unless `bytes` is an LFS pointer that must be resolved.
    fn find_lfs_content(&self, bytes: &[u8]) -> Option<io::Result<(Utf8PathBuf, u64)>> {
        let pointer = LfsPointer::parse_blob(bytes).filter(|_| !self.is_verbatim)?;
        let size = pointer.size;
        Some(self.store.find_lfs_content(&self.path, pointer).map(|path| (path, size)))
    }

    fn open_bytes<'a>(
        &self,
        bytes: impl AsRef<[u8]> + 'a,
    ) -> io::Result<(Box<dyn Read + 'a>, u64)> {
        let size = bytes.as_ref().len() as u64;
        match self.find_lfs_content(bytes.as_ref()).transpose()? {
            Some((path, size)) => Ok((Box::new(File::open(path)?), size)),
            None => Ok((Box::new(Cursor::new(bytes)), size)),
        }
    }

    fn open_stream(&self, size: u64) -> io::Result<(Box<dyn Read>, u64)> {
        let stream = self.store.reader.open_blob(self.id);
        Ok((Box::new(stream.map_err(|error| self.store.record_error(error))?), size))
    }
}
