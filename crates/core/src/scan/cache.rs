//! Caches each item's content summary, keyed by the stats of its files, and the listings of the roots
//! and the library, keyed by their own stats. The cache must never change a result.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use camino::Utf8PathBuf;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skillc_disk::{FileStat, FsEntry, SiblingReader, Snapshot};

use crate::file_tree::FileTree;

/// Increment the number when the computation of `ContentSummary` changes.
const FORMAT_HEADER: &[u8] = concat!("12 ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

type Digest = [u8; 16];

/// Entries are decoded on lookup, so that decoding is spread across threads.
#[derive(Default)]
pub struct Cache {
    stored_bytes: Vec<u8>,
    /// Byte ranges in `stored_bytes`, keyed by the inode of the item's directory or file, which a
    /// move preserves.
    entries: FxHashMap<u64, Range<usize>>,
    /// The paths of the directories whose listing is in `entries`.
    listed_directories: Vec<Utf8PathBuf>,
    /// The entries accessed in this run; `None` if the cache will not be saved.
    used_entries: Option<Mutex<FxHashMap<u64, UsedEntry>>>,
    /// Start of the scan in nanoseconds since the epoch; `None` disables the cache.
    scan_start_nanos: Option<i64>,
}

enum UsedEntry {
    Stored,
    New(Box<[u8]>),
}

#[derive(Serialize, Deserialize)]
struct CacheEntry<'a> {
    inode: u64,
    /// `Some` if `content` is the listing of this directory, and not a summary.
    listed_directory: Option<&'a str>,
    /// Digest of the names and stats of the item's files, or of a listing and its directory's stat.
    files_digest: Digest,
    #[serde(borrow)]
    fast_path_key: Option<FastPathKey<'a>>,
    content: &'a [u8],
}

/// Validates an unmoved item without listing directories: a directory with an unchanged stat has
/// the same entries.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct FastPathKey<'a> {
    /// Relative paths of the item's files and subdirectories, each NUL-terminated.
    relative_paths: &'a str,
    /// Digest of the stats of `relative_paths`, followed by the stat of the item.
    stats_digest: Digest,
}

/// Accesses the cache entry of one item.
pub(super) struct CacheHandle<'a> {
    cache: &'a Cache,
    item: &'a FsEntry,
    sibling_reader: &'a mut SiblingReader,
    stat: FileStat,
    cached_entry: Option<CacheEntry<'a>>,
}

impl Cache {
    /// Returns a cache that always misses and stores nothing.
    pub fn create_disabled() -> Self {
        Self::default()
    }

    /// Ignores `stored_bytes` that are corrupt or have a different `FORMAT_HEADER`.
    pub fn new(stored_bytes: Vec<u8>, now_nanos: i64) -> Self {
        let mut cache = Self { scan_start_nanos: Some(now_nanos), ..Self::default() };
        let Some(mut remaining) = stored_bytes.strip_prefix(FORMAT_HEADER) else { return cache };
        while let Ok((entry, next_remaining)) = postcard::take_from_bytes::<CacheEntry>(remaining) {
            cache.entries.insert(
                entry.inode,
                stored_bytes.len() - remaining.len()..stored_bytes.len() - next_remaining.len(),
            );
            cache.listed_directories.extend(entry.listed_directory.map(Utf8PathBuf::from));
            remaining = next_remaining;
        }
        Self { stored_bytes, ..cache }
    }

    /// Returns this cache for a command that saves it. Any other only reads it.
    pub fn into_writable(self) -> Self {
        Self { used_entries: Some(Mutex::default()), ..self }
    }

    /// Frees the stored entries if this run has replaced most of them. The rest then count as new.
    pub fn release_unused_entries(&mut self) {
        let Some(Ok(used)) = self.used_entries.as_mut().map(Mutex::get_mut) else { return };
        let stored: Vec<_> =
            used.iter_mut().filter(|(_, used)| matches!(used, UsedEntry::Stored)).collect();
        if stored.len() < self.entries.len() / 2 {
            for (inode, used) in stored {
                *used = UsedEntry::New(self.stored_bytes[self.entries[inode].clone()].into());
            }
            (self.stored_bytes, self.entries) = Default::default();
        }
    }

    /// Starts another scan at `now_nanos`, which can cache the files written since the last one.
    pub fn restart_scan(&mut self, now_nanos: i64) {
        self.scan_start_nanos = self.scan_start_nanos.map(|_| now_nanos);
    }

    /// Returns the consecutive parts of the file to store; `None` if no entry was added or changed.
    pub fn serialize_if_changed(&mut self) -> Option<Vec<&[u8]>> {
        let used = self.used_entries.as_mut()?.get_mut().unwrap_or_else(PoisonError::into_inner);
        used.values().find(|used| matches!(used, UsedEntry::New(_)))?;
        let entries = used.iter().filter_map(|(inode, used)| match used {
            UsedEntry::Stored => Some(&self.stored_bytes[self.entries.get(inode)?.clone()]),
            UsedEntry::New(bytes) => Some(&bytes[..]),
        });
        Some([FORMAT_HEADER].into_iter().chain(entries).collect())
    }

    /// Whether no summary is stored.
    pub(super) fn is_empty(&self) -> bool {
        self.entries.len() <= self.listed_directories.len()
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.scan_start_nanos.is_some()
    }

    /// Restores in `snapshot` the stored listing of each directory that has not changed.
    pub(crate) fn restore_listings(&self, snapshot: &Snapshot) {
        let restore_listing = |path: &Utf8PathBuf| {
            let directory = snapshot.get_entry(path)?;
            directory.restore_listing(self.find_listing(directory.read_stat()?)?);
            Some(())
        };
        let paths = self.listed_directories.par_iter().with_max_len(1);
        paths.for_each(|path| _ = restore_listing(path));
    }

    /// Stores the listing of `directory`, which must not have been listed before the start of the scan.
    pub fn store_listing(&self, directory: &FsEntry) -> Option<()> {
        let stat = self.used_entries.as_ref().and_then(|_| directory.read_stat())?;
        if self.find_listing(stat).is_some() {
            return Some(());
        }
        self.compute_digest(&[], &[stat])?;
        let content = &directory.serialize_listing()?;
        let entry = CacheEntry {
            inode: stat.inode,
            listed_directory: Some(directory.get_path().as_str()),
            files_digest: self.compute_digest(content, &[stat])?,
            fast_path_key: None,
            content,
        };
        self.mark_used(stat.inode, UsedEntry::New(entry.encode_bytes()?));
        Some(())
    }

    /// Returns the stored listing of the directory with `stat`, if it is current.
    fn find_listing(&self, stat: FileStat) -> Option<&[u8]> {
        let CacheEntry { content, files_digest, .. } = self.decode_entry(stat.inode)?;
        (self.compute_digest(content, &[stat])? == files_digest).then(|| {
            self.mark_used(stat.inode, UsedEntry::Stored);
            content
        })
    }

    /// Returns `None` if the cache is disabled or `item` does not yet exist on disk.
    pub(super) fn get_handle<'a>(
        &'a self,
        item: &'a FsEntry,
        sibling_reader: &'a mut SiblingReader,
    ) -> Option<CacheHandle<'a>> {
        let stat = self.scan_start_nanos.and_then(|_| sibling_reader.read_stat(item, ""))?;
        let cached_entry = self.decode_entry(stat.inode);
        Some(CacheHandle { cache: self, item, sibling_reader, stat, cached_entry })
    }

    fn decode_entry(&self, inode: u64) -> Option<CacheEntry<'_>> {
        postcard::from_bytes(&self.stored_bytes[self.entries.get(&inode)?.clone()]).ok()
    }

    /// Returns the digest of `bytes` and `stats`; `None` if a stat is too recent to be reliable.
    fn compute_digest(&self, bytes: &[u8], stats: &[FileStat]) -> Option<Digest> {
        let mut identities = Vec::with_capacity(size_of_val(stats));
        for stat in stats {
            self.scan_start_nanos.filter(|&start_nanos| stat.is_reliable(start_nanos))?;
            stat.append_identity(&mut identities);
        }
        let digest = blake3::Hasher::new().update(bytes).update(&identities).finalize();
        digest.as_bytes().first_chunk().copied()
    }

    fn mark_used(&self, inode: u64, used: UsedEntry) {
        if let Some(mut used_entries) = self.lock_used_entries() {
            used_entries.insert(inode, used);
        }
    }

    fn lock_used_entries(&self) -> Option<MutexGuard<'_, FxHashMap<u64, UsedEntry>>> {
        Some(self.used_entries.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl CacheEntry<'_> {
    fn encode_bytes(&self) -> Option<Box<[u8]>> {
        let paths_length = self.fast_path_key.as_ref().map_or(0, |key| key.relative_paths.len());
        let buffer = Vec::with_capacity(self.content.len() + paths_length + 64);
        Some(postcard::to_extend(self, buffer).ok()?.into())
    }
}

impl CacheHandle<'_> {
    pub fn is_writable(&self) -> bool {
        self.cache.used_entries.is_some()
    }

    pub fn get_stat(&self) -> FileStat {
        self.stat
    }

    /// Returns the cached summary if no file or directory of the item has changed since it was
    /// stored.
    pub fn get_if_unmodified<T: DeserializeOwned>(&mut self) -> Option<T> {
        let &CacheEntry { fast_path_key, content, .. } = self.cached_entry.as_ref()?;
        let FastPathKey { relative_paths, stats_digest } = fast_path_key?;
        self.digest_stats(&[], relative_paths.split_terminator('\0'))
            .filter(|actual_digest| *actual_digest == stats_digest)?;
        let content = postcard::from_bytes(content).ok()?;
        self.cache.mark_used(self.stat.inode, UsedEntry::Stored);
        Some(content)
    }

    /// Returns the cached summary and the stats of `files` if their names and stats are unchanged.
    pub fn get_if_files_match<T: DeserializeOwned>(
        &self,
        tree: &FileTree,
        files: &[Option<FsEntry>],
    ) -> Option<(T, Vec<FileStat>)> {
        let cached_entry = self.cached_entry.as_ref()?;
        let stats: Vec<_> =
            files.iter().flatten().map(FsEntry::read_stat).collect::<Option<_>>()?;
        self.cache
            .compute_digest(&encode_file_names(tree), &stats)
            .filter(|actual_digest| *actual_digest == cached_entry.files_digest)?;
        Some((postcard::from_bytes(cached_entry.content).ok()?, stats))
    }

    /// Stores `content`. `stats` must have been taken before the item's files were read.
    pub fn store_content(
        mut self,
        tree: &FileTree,
        stats: &[FileStat],
        content: &impl Serialize,
    ) -> Option<()> {
        self.is_writable().then_some(())?;
        let files_digest = self.cache.compute_digest(&encode_file_names(tree), stats)?;
        let directories = tree.directories.iter().map(String::as_str);
        let paths =
            tree.files.iter().map(|tree_file| tree_file.path.as_str()).chain(directories.clone());
        let relative_paths: String = paths.flat_map(|path| [path, "\0"]).collect();
        // A symlink's target can change without changing the stat of any directory in the item.
        let is_symlink_free_directory = tree.files.iter().all(|tree_file| {
            tree_file.entry.get_symlink_target().is_none() && !tree_file.is_single_file_item()
        });
        let fast_path_key = is_symlink_free_directory
            .then(|| self.digest_stats(stats, directories))
            .flatten()
            .map(|stats| FastPathKey { relative_paths: &relative_paths, stats_digest: stats });
        if fast_path_key.is_none()
            && self
                .cached_entry
                .as_ref()
                .is_some_and(|cached_entry| cached_entry.files_digest == files_digest)
        {
            self.cache.mark_used(self.stat.inode, UsedEntry::Stored);
            return Some(());
        }
        let content = &postcard::to_stdvec(content).ok()?;
        let inode = self.stat.inode;
        let entry =
            CacheEntry { inode, listed_directory: None, files_digest, fast_path_key, content };
        self.cache.mark_used(inode, UsedEntry::New(entry.encode_bytes()?));
        Some(())
    }

    /// Digests `known_stats`, the stats of `relative_paths` in the item, and the item's own stat.
    fn digest_stats<'p>(
        &mut self,
        known_stats: &[FileStat],
        relative_paths: impl Iterator<Item = &'p str>,
    ) -> Option<Digest> {
        let mut stats = Vec::with_capacity(known_stats.len() + 16);
        stats.extend_from_slice(known_stats);
        for path in relative_paths {
            stats.push(self.sibling_reader.read_stat(self.item, path)?);
        }
        stats.push(self.stat);
        self.cache.compute_digest(&[], &stats)
    }
}

fn encode_file_names(tree: &FileTree) -> Vec<u8> {
    let names = tree.files.iter().flat_map(|tree_file| {
        let target = tree_file.entry.get_symlink_target().map_or("", |target| target.as_str());
        [tree_file.path.as_str(), "\0", target, "\0"]
    });
    names.collect::<String>().into_bytes()
}
