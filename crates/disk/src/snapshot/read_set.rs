//! The paths that a snapshot has read, so that a later process can tell from their metadata alone
//! that the same reads would give the same results.

use std::mem::take;
use std::sync::{Arc, Mutex, PoisonError};

use camino::Utf8Path;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::path::get_parent;
use crate::platform::{BaseDirectory, FileType};

/// This many consecutive paths share one open directory and one digest.
const PATHS_PER_CHUNK: usize = 256;

/// How much of an entry a read depends on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dependency {
    /// Its bytes, listing, symlink target or metadata. Any change to these changes its stat.
    Content,
    /// Only that it had this type, or was absent. So a new file in the home directory or beside a
    /// settings file invalidates nothing.
    Type(Option<FileType>),
}

#[derive(Default)]
pub(super) struct ReadLog(Mutex<Vec<(Arc<Utf8Path>, Dependency)>>);

/// The paths of a [`ReadLog`], with digests of their state.
#[derive(Serialize, Deserialize)]
pub struct ReadSet {
    chunks: Vec<Chunk>,
}

#[derive(Serialize, Deserialize)]
struct Chunk {
    directory: String,
    /// NUL-terminated paths relative to `directory`, each after a tag from [`Dependency::get_tag`].
    tagged_paths: String,
    digest: [u8; 32],
}

impl Dependency {
    const CONTENT_TAG: char = '*';

    fn get_tag(self) -> char {
        match self {
            Self::Content => Self::CONTENT_TAG,
            Self::Type(None) => '-',
            Self::Type(Some(FileType::Directory)) => 'd',
            Self::Type(Some(FileType::File)) => 'f',
            Self::Type(Some(FileType::Symlink)) => 'l',
            Self::Type(Some(FileType::Special)) => 's',
        }
    }
}

impl ReadLog {
    pub fn record_read(&self, path: Arc<Utf8Path>, dependency: Dependency) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push((path, dependency));
    }

    /// Empties the log. Returns `None` if a path may have changed since `start_nanos`, a time
    /// before the first read.
    pub fn take_read_set(&self, start_nanos: i64) -> Option<ReadSet> {
        let mut reads = take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        reads.sort_unstable_by(|(a, _), (b, _)| a.as_str().cmp(b.as_str()));
        reads.dedup_by(|(path, dependency), (kept_path, kept_dependency)| {
            let is_duplicate = path.as_str() == kept_path.as_str();
            if is_duplicate && dependency != kept_dependency {
                *kept_dependency = Dependency::Content;
            }
            is_duplicate
        });
        // A directory's stat covers the types of its entries.
        let contents = reads.iter().filter(|(_, dependency)| *dependency == Dependency::Content);
        let content_paths: FxHashSet<_> = contents.map(|(path, _)| path.as_str()).collect();
        let is_needed = |(path, dependency): &&(Arc<Utf8Path>, Dependency)| {
            *dependency == Dependency::Content || !content_paths.contains(get_parent(path).as_str())
        };
        let reads = Vec::from_iter(reads.iter().filter(is_needed));
        let chunks = reads.par_chunks(PATHS_PER_CHUNK);
        let chunks = chunks.map(|reads| Chunk::from_reads(reads, start_nanos));
        Some(ReadSet { chunks: chunks.collect::<Option<_>>()? })
    }
}

impl ReadSet {
    /// Whether every path is as it was when it was read. Takes one `stat` for each path.
    pub fn is_unchanged(&self, now_nanos: i64) -> bool {
        self.chunks.par_iter().all(|chunk| chunk.compute_digest(now_nanos) == Some(chunk.digest))
    }
}

impl Chunk {
    /// `reads` is sorted by path.
    fn from_reads(reads: &[&(Arc<Utf8Path>, Dependency)], start_nanos: i64) -> Option<Self> {
        let (first, last) = (reads.first()?.0.as_str(), reads.last()?.0.as_str());
        let common_bytes = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
        let slash = first.as_bytes()[..common_bytes].iter().rposition(|&byte| byte == b'/')?;
        let mut tagged_paths = String::new();
        for (path, dependency) in reads {
            let relative_path = &path.as_str()[slash + 1..];
            tagged_paths.push(dependency.get_tag());
            tagged_paths.extend([if relative_path.is_empty() { "." } else { relative_path }, "\0"]);
        }
        let chunk = Self { directory: first[..=slash].to_owned(), tagged_paths, digest: [0; 32] };
        Some(Self { digest: chunk.compute_digest(start_nanos)?, ..chunk })
    }

    /// Digests the stats of the paths whose content was read. Returns `None` if one of them is too
    /// recent at `now_nanos` to be reliable, or if another path no longer has its type.
    fn compute_digest(&self, now_nanos: i64) -> Option<[u8; 32]> {
        let handle = BaseDirectory::CURRENT.open_directory(&self.directory).ok()?;
        let mut bytes = Vec::new();
        for tagged_path in self.tagged_paths.split_terminator('\0') {
            let mut characters = tagged_path.chars();
            let (tag, path) = (characters.next()?, characters.as_str());
            if tag == Dependency::CONTENT_TAG {
                let stat = handle.as_base().read_stat(path).ok()?;
                stat.is_reliable(now_nanos).then(|| stat.append_identity(&mut bytes))?;
            } else if tag != Dependency::Type(handle.as_base().read_file_type(path)).get_tag() {
                return None;
            }
        }
        Some(blake3::hash(&bytes).into())
    }
}
