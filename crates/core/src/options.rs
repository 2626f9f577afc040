//! What the command line adds to the manifest for one run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use skillc_disk::git::Checkout;

/// How conflicts are resolved, by item name. A saved plan stores it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ConflictPolicy {
    /// From `--keep-edits`: the user's edit is kept.
    pub keep_edits: BTreeSet<String>,
    /// From `--overwrite`: the user's edit is moved to the backups.
    pub overwrite: BTreeSet<String>,
}

/// When a plan writes the lock, and in which version.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LockPolicy {
    /// Keep the stored lock, of either version, unless a pin, hash or mode has changed.
    #[default]
    Preserve,
    /// Also migrate it to the current version, and record each new `path` and `roots`.
    Migrate,
    /// Write version 1, as a saved plan with that version expects.
    Version1,
}

impl LockPolicy {
    pub fn from_locked_flag(is_locked: bool) -> Self {
        if is_locked { Self::Preserve } else { Self::Migrate }
    }
}

/// The changes that a command requests in addition to applying the manifest.
#[derive(Debug, Clone, Default)]
pub struct ApplyRequest {
    /// Names of the items to uninstall.
    pub removals: BTreeSet<String>,
    /// Names of the sources to pin to their newest commit.
    pub updates: BTreeSet<String>,
    /// The manifest's text before and after the command's edit, written in the same transaction.
    pub manifest_edit: Option<(String, String)>,
    /// The fetched sources, by name.
    pub checkouts: Checkouts,
    /// By source name, the commit selected from the two that a merged lock pins.
    pub selected_commits: BTreeMap<String, String>,
    /// `None` stands for `LockPolicy::Preserve`, unless the command selects one from `--locked`.
    pub lock_policy: Option<LockPolicy>,
}

pub type Checkouts = BTreeMap<String, Checkout>;
