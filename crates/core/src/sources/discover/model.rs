//! The input and the result of discovery.

use std::collections::BTreeMap;
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::git::TreeCache;
use skillc_disk::{FsEntry, Snapshot};
use skillc_manifest::Source;
use skillc_manifest::name::Name;

pub(in crate::sources) struct DiscoveryQuery<'a> {
    pub snapshot: &'a Snapshot,
    pub tree_cache: Option<&'a TreeCache>,
    /// The directory that paths in the lock are relative to.
    pub base_directory: &'a Utf8Path,
    /// At or below `base_directory`. If it is below and is a skill, nothing else is searched.
    pub search_root: &'a FsEntry,
    /// For `search_root`, if it is a skill with no valid name.
    pub fallback_name: &'a str,
    /// Decides which submodules are searched. `None` selects every skill.
    pub source: Option<&'a Source>,
    /// The skills that are installed already, which keep their directories and names.
    pub locked_paths: BTreeMap<Name, String>,
    /// Whether a locked directory must be kept even if it only mirrors another.
    pub is_pinned: bool,
}

impl DiscoveryQuery<'_> {
    /// Returns the lock's `path` for `directory`; `None` if it is outside `base_directory`.
    pub fn to_lock_path(&self, directory: &Utf8Path) -> Option<String> {
        let path = directory.strip_prefix(self.base_directory).ok()?.as_str();
        Some(if path.is_empty() { "." } else { path }.to_owned())
    }
}

#[derive(Default)]
pub(in crate::sources) struct Discovery {
    pub skills: BTreeMap<Name, DiscoveredSkill>,
    /// The directories that mirror or duplicate a skill, by their canonical paths.
    pub aliases: BTreeMap<Utf8PathBuf, Name>,
    /// What no name selects, each with its path or description.
    pub unnamed: Vec<(String, Omission)>,
}

pub(in crate::sources) struct DiscoveredSkill {
    pub directory: FsEntry,
    /// As the lock records it.
    pub path: String,
    /// If set, only its exact name in `skills` selects it.
    pub omission: Option<Omission>,
}

/// Why a part of a source is left out.
#[derive(Clone)]
pub(in crate::sources) enum Omission {
    Internal,
    InstalledBySource,
    Sample,
    InsideTopSkill,
    /// Holds the path of the skill that has the name.
    NameTaken(String),
    CopyOf(String),
    InvalidName,
    Submodule,
    RemotePlugin,
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Internal => f.write_str("it sets `metadata.internal`"),
            Self::InstalledBySource => f.write_str("the repository installed it from elsewhere"),
            Self::Sample => f.write_str("it is among tests, examples or archived files"),
            Self::InsideTopSkill => f.write_str("it is installed as part of the top-level skill"),
            Self::NameTaken(path) => write!(f, "{path} has the same name"),
            Self::CopyOf(path) => write!(f, "it has the same SKILL.md as {path}"),
            Self::InvalidName => f.write_str("it has no valid name"),
            Self::Submodule => f.write_str("it is a submodule, which `--path` would search"),
            Self::RemotePlugin => f.write_str("it is in another repository, which needs a source"),
        }
    }
}
