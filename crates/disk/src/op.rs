//! The file-system operations that skillc can perform, as data.

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::git::GitEntry;

/// One operation. Paths are absolute with no symlink among their ancestors. No op overwrites: a
/// path that it creates must be absent when it runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self", tag = "op", rename_all = "kebab-case")]
pub enum Op {
    /// Creates one directory, unless it exists.
    MakeDir { path: Utf8PathBuf },
    /// Removes one directory, if it is empty.
    RemoveDir { path: Utf8PathBuf },
    /// Creates a symlink. A plan can have thousands, so the plan, the snapshot and the journal
    /// share the paths.
    Link {
        path: Arc<Utf8Path>,
        #[serde(rename = "text")]
        target: Arc<Utf8Path>,
    },
    /// Removes a symlink whose target is exactly `target`.
    Unlink {
        path: Utf8PathBuf,
        #[serde(rename = "text")]
        target: Utf8PathBuf,
    },
    /// Moves a file, directory or symlink; across file systems, by a verified copy.
    Move { from: Utf8PathBuf, to: Utf8PathBuf },
    /// Copies a file or directory, preserving modes, nested symlinks and empty directories.
    Copy { from: Utf8PathBuf, to: Utf8PathBuf },
    /// Writes a file or directory of a fetched commit, atomically. It is stored and printed as a
    /// `copy` with more keys, which is what version 0.1.0 called this step.
    #[serde(rename = "copy", skip_deserializing)]
    Extract {
        #[serde(flatten)]
        from: Arc<Extraction>,
        to: Utf8PathBuf,
    },
    /// Deletes a file or directory of which `duplicate` is an exact copy.
    #[serde(rename = "drop")]
    RemoveDuplicate {
        path: Utf8PathBuf,
        #[serde(rename = "twin")]
        duplicate: Utf8PathBuf,
    },
    /// Creates a directory atomically. The keys of `entries` are relative paths, possibly nested.
    Generate {
        path: Utf8PathBuf,
        #[serde(rename = "parts")]
        entries: BTreeMap<Utf8PathBuf, GeneratedEntry>,
    },
    /// Creates, replaces or deletes a text file whose current content is `before`, preserving its
    /// mode.
    Write {
        path: Utf8PathBuf,
        before: Option<String>,
        /// Shared with the projected snapshot.
        after: Option<Arc<str>>,
    },
}

impl Serialize for Op {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Op {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct StoredOp {
            commit: Option<String>,
            hash: Option<String>,
            #[serde(flatten, with = "Op")]
            op: Op,
        }
        Ok(match StoredOp::deserialize(deserializer)? {
            StoredOp { op: Self::Copy { from, to }, commit: Some(commit), hash: Some(hash) } => {
                let from = Extraction { label: from.into_string(), commit, hash, content: None };
                Self::Extract { from: Arc::new(from), to }
            }
            StoredOp { op, .. } => op,
        })
    }
}

/// What [`Op::Extract`] writes.
#[derive(Debug, Serialize)]
pub struct Extraction {
    /// The source's name and the path in it, for display.
    #[serde(rename = "from")]
    pub label: String,
    pub commit: String,
    /// The caller's hash of `content`.
    pub hash: String,
    /// `None` in an op that was read from a file, which is never run.
    #[serde(skip)]
    pub content: Option<GitEntry>,
}

impl PartialEq for Extraction {
    fn eq(&self, other: &Self) -> bool {
        (&self.label, &self.commit, &self.hash) == (&other.label, &other.commit, &other.hash)
    }
}

impl Eq for Extraction {}

/// One entry of a generated directory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GeneratedEntry {
    /// Shared with the projected snapshot.
    Text(Arc<str>),
    /// A file that is not UTF-8.
    Bytes(Vec<u8>),
    #[serde(rename = "link")]
    Symlink(Utf8PathBuf),
    CopyOf(Utf8PathBuf),
}

impl Op {
    /// Returns the op's primary path: the source of a move, the destination of a copy.
    pub fn get_path(&self) -> &Utf8Path {
        match self {
            Self::Link { path, .. } => path,
            Self::MakeDir { path }
            | Self::RemoveDir { path }
            | Self::Unlink { path, .. }
            | Self::Move { from: path, .. }
            | Self::Copy { to: path, .. }
            | Self::Extract { to: path, .. }
            | Self::RemoveDuplicate { path, .. }
            | Self::Generate { path, .. }
            | Self::Write { path, .. } => path,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum AccessKind {
    /// Reads the path recursively.
    Read,
    /// Changes the path recursively.
    Write,
    /// Creates or removes an empty directory, so that no descendant is added or removed.
    EmptyDirectory,
}

/// Every path that an op reads or changes.
pub(crate) fn list_accessed_paths(op: &Op) -> impl Iterator<Item = (&Utf8Path, AccessKind)> {
    let primary_access = if matches!(op, Op::MakeDir { .. } | Op::RemoveDir { .. }) {
        AccessKind::EmptyDirectory
    } else {
        AccessKind::Write
    };
    let (other, entries) = match op {
        Op::Move { to, .. } => (Some((to.as_path(), AccessKind::Write)), None),
        Op::Copy { from: source, .. } | Op::RemoveDuplicate { duplicate: source, .. } => {
            (Some((source.as_path(), AccessKind::Read)), None)
        }
        Op::Generate { entries, .. } => (None, Some(entries.values())),
        _ => (None, None),
    };
    let copied = entries.into_iter().flatten().filter_map(|entry| match entry {
        GeneratedEntry::CopyOf(source) => Some((source.as_path(), AccessKind::Read)),
        GeneratedEntry::Text(_) | GeneratedEntry::Bytes(_) | GeneratedEntry::Symlink(_) => None,
    });
    [(op.get_path(), primary_access)].into_iter().chain(other).chain(copied)
}
