//! The steps that the journal records.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::path::get_parent;

/// One journaled change. Its preconditions held when it was journaled and no other step in its
/// phase accesses its paths, so the disk state alone shows whether it ran.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum JournalStep {
    MakeDir {
        path: Utf8PathBuf,
    },
    RemoveDir {
        path: Utf8PathBuf,
        mode: u32,
    },
    Link {
        path: Arc<Utf8Path>,
        #[serde(rename = "text")]
        target: Arc<Utf8Path>,
    },
    Unlink {
        path: Utf8PathBuf,
        #[serde(rename = "text")]
        target: Utf8PathBuf,
    },
    Rename {
        from: Utf8PathBuf,
        to: Utf8PathBuf,
    },
    /// Builds the new content of `path` at `temp_path`.
    Stage {
        #[serde(rename = "temp")]
        temp_path: Utf8PathBuf,
        path: Utf8PathBuf,
    },
    /// Renames `temp_path` to `path`. `source` is the path that it was copied from, if any.
    Publish {
        #[serde(rename = "temp")]
        temp_path: Utf8PathBuf,
        path: Utf8PathBuf,
        fingerprint: String,
        source: Option<Utf8PathBuf>,
    },
    /// Renames `temp_path` over the file at `path`, which is kept as `backup_path` until the
    /// commit.
    Replace {
        #[serde(rename = "temp")]
        temp_path: Utf8PathBuf,
        path: Utf8PathBuf,
        fingerprint: String,
        #[serde(rename = "aside")]
        backup_path: Utf8PathBuf,
    },
    /// Renames `path` to `backup_path`, which is deleted after the commit. `read_only_mode` is the
    /// mode of a directory that must be made writable for the rename.
    #[serde(rename = "set-aside")]
    MoveToTemp {
        path: Utf8PathBuf,
        #[serde(rename = "aside")]
        backup_path: Utf8PathBuf,
        #[serde(rename = "read_only")]
        read_only_mode: Option<u32>,
    },
    /// Like `MoveToTemp`, but `backup` is never deleted.
    Retain {
        path: Utf8PathBuf,
        backup: Utf8PathBuf,
        read_only: Option<u32>,
    },
}

impl JournalStep {
    /// Returns the directory that the step changes; for a rename, the destination's parent.
    pub fn get_directory(&self) -> &Utf8Path {
        match self {
            Self::Link { path, .. } => get_parent(path),
            Self::MakeDir { path }
            | Self::RemoveDir { path, .. }
            | Self::Unlink { path, .. }
            | Self::Rename { to: path, .. }
            | Self::Stage { path, .. }
            | Self::Publish { path, .. }
            | Self::Replace { path, .. }
            | Self::Retain { backup: path, .. }
            | Self::MoveToTemp { path, .. } => get_parent(path),
        }
    }

    /// Returns every directory whose entries change when the step runs or is reverted.
    pub fn list_changed_directories(&self) -> impl Iterator<Item = &Utf8Path> {
        let other = match self {
            Self::Rename { from, .. } | Self::Retain { path: from, .. } => Some(from),
            _ => self.get_backup_path(),
        };
        [self.get_directory()].into_iter().chain(other.map(|path| get_parent(path)))
    }

    /// Returns the path to delete once the transaction is committed.
    pub fn get_backup_path(&self) -> Option<&Utf8PathBuf> {
        match self {
            Self::Replace { backup_path, .. } | Self::MoveToTemp { backup_path, .. } => {
                Some(backup_path)
            }
            _ => None,
        }
    }
}
