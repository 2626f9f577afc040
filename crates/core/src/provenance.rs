//! The record from which `eject` restores an item. Its fields are private, so every change to it is
//! one of the transitions in this file.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::replace;

use camino::{Utf8Path, Utf8PathBuf};
use litemap::LiteMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use skillc_disk::{Snapshot, compute_absolute_target};

use crate::hash::ContentHash;

/// A sorted vector. Most items have one entry, for which a `BTreeMap` allocates 600 bytes.
pub type OriginalEntries = LiteMap<Utf8PathBuf, OriginalEntry>;

/// Records where one library item came from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// Whether skillc moved the item from a root, to which it is therefore restored.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[serde(rename = "taken")]
    is_adopted: bool,
    /// The content hash at the time that skillc adopted or fetched the item.
    #[serde(skip_serializing_if = "Option::is_none")]
    hash: Option<ContentHash>,
    /// Hashes of the copies that this item replaced.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    #[serde(rename = "replaced")]
    replaced_hashes: BTreeSet<ContentHash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// The `from=` value that selected this copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    #[serde(skip_serializing_if = "LiteMap::is_empty")]
    #[serde(rename = "places")]
    #[serde(serialize_with = "serialize_entries", deserialize_with = "deserialize_entries")]
    original_entries: OriginalEntries,
}

/// The state of a root entry before skillc changed it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OriginalEntry {
    /// The directory or file that is now in the library.
    Original,
    /// Another physical copy: identical to the library copy if `None`, otherwise stored as the
    /// named backup.
    Duplicate(Option<skillc_manifest::name::Name>),
    #[serde(rename = "link")]
    Symlink(Utf8PathBuf),
    /// A symlink into the library that predates the state record, with its target.
    Installed(Option<Utf8PathBuf>),
}

/// Queries.
impl Provenance {
    /// Whether the item was moved from a root, and must be restored to it.
    pub fn is_adopted(&self) -> bool {
        self.is_adopted
    }

    pub fn get_hash(&self) -> Option<ContentHash> {
        self.hash
    }

    pub fn get_replaced_hashes(&self) -> &BTreeSet<ContentHash> {
        &self.replaced_hashes
    }

    /// The name of the source that installed the item.
    pub fn get_source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    /// Whether a source installed the item with the content `hash`, whatever was edited since.
    pub(crate) fn is_installed_version(&self, hash: ContentHash) -> bool {
        self.source.is_some() && self.hash == Some(hash)
    }

    pub fn get_selected_root(&self) -> Option<&str> {
        self.from.as_deref()
    }

    /// What each root entry was before skillc changed it.
    pub fn get_entries(&self) -> &OriginalEntries {
        &self.original_entries
    }

    /// Whether some root must be restored from the library's current copy.
    pub(crate) fn needs_library_copy(&self) -> bool {
        self.original_entries.values().any(OriginalEntry::is_library_copy)
    }

    /// Follows the recorded symlinks from the first original entry under `directory`. Returns the
    /// final path and its record, if any.
    pub(crate) fn find_original_copy(
        &self,
        directory: &Utf8Path,
        snapshot: &Snapshot,
    ) -> Option<(Utf8PathBuf, Option<&OriginalEntry>)> {
        let mut path =
            self.original_entries.keys().find(|path| path.starts_with(directory))?.clone();
        for _ in 0..self.original_entries.len() {
            let Some(OriginalEntry::Symlink(target)) = self.original_entries.get(&path) else {
                break;
            };
            path = snapshot.resolve_parent(&compute_absolute_target(&path, target));
        }
        let original_entry = self.original_entries.get(&path);
        Some((path, original_entry))
    }

    pub fn get_original_path(&self) -> Option<&Utf8PathBuf> {
        self.original_entries.iter().find_map(|(path, original_entry)| {
            (*original_entry == OriginalEntry::Original).then_some(path)
        })
    }
}

/// Transitions.
impl Provenance {
    /// For an item that is about to move from a root to the library.
    pub(crate) fn adopt_from_root() -> Self {
        Self { is_adopted: true, ..Self::default() }
    }

    /// For an item that is in the library with no record. Takes each symlink's path and target.
    pub(crate) fn from_existing_symlinks(
        symlinks: impl Iterator<Item = (Utf8PathBuf, Option<Utf8PathBuf>)>,
    ) -> Self {
        let entries = symlinks.map(|(path, target)| (path, OriginalEntry::Installed(target)));
        Self { original_entries: entries.collect(), ..Self::default() }
    }

    /// Records what was at `path`, unless that is the original's path, which the library's copy is
    /// restored to.
    pub(crate) fn record_entry(&mut self, path: &Utf8Path, entry: OriginalEntry) {
        if self.original_entries.get(path) != Some(&OriginalEntry::Original) {
            if self.original_entries.is_empty() {
                self.original_entries = LiteMap::with_capacity(1);
            }
            self.original_entries.insert(path.to_owned(), entry);
        }
    }

    /// Records that a copy with `hash` was replaced by the library's.
    pub(crate) fn record_replaced_copy(&mut self, hash: ContentHash) {
        self.replaced_hashes.insert(hash);
    }

    /// Records the `from=` of the item's exception.
    pub(crate) fn record_selected_root(&mut self, root: Option<String>) {
        self.from = root;
    }

    /// Records that the library's content changed from `old_hash` to `new_hash`.
    pub(crate) fn replace_content(
        &mut self,
        old_hash: Option<ContentHash>,
        new_hash: Option<ContentHash>,
    ) {
        self.replaced_hashes.extend(old_hash);
        self.replaced_hashes.retain(|hash| Some(*hash) != new_hash);
        self.hash = new_hash;
    }

    /// Records that the library copy has moved to `backup`, from which the original and identical
    /// entries are now restored.
    pub(crate) fn redirect_to_backup(&mut self, backup: Option<&skillc_manifest::name::Name>) {
        for original_entry in
            self.iter_entries_mut().filter(|original_entry| original_entry.is_library_copy())
        {
            *original_entry = OriginalEntry::Duplicate(backup.cloned());
        }
    }

    /// Records that `source` supplies the item. `hash` is `None` for a symlink to a local directory.
    pub(crate) fn install_from_source(&mut self, source: &str, hash: Option<ContentHash>) {
        if let Some(original) =
            self.iter_entries_mut().find(|entry| **entry == OriginalEntry::Original)
        {
            *original = OriginalEntry::Duplicate(None);
        }
        (self.is_adopted, self.source, self.hash) = (false, Some(source.to_owned()), hash);
    }

    pub(crate) fn detach_from_source(&mut self) {
        self.source = None;
    }

    /// Records that the item stays in the library, and that every root keeps a symlink to it.
    pub(crate) fn keep_in_library(&mut self) {
        let replaced =
            self.iter_entries_mut().filter(|entry| !matches!(entry, OriginalEntry::Installed(_)));
        replaced.for_each(|entry| *entry = OriginalEntry::Installed(None));
    }

    /// Makes the library's copy the original of a root that had an identical one. Returns false if
    /// no root did.
    pub(crate) fn readopt_identical_copy(&mut self) -> bool {
        let entry = self.iter_entries_mut().find(|entry| **entry == OriginalEntry::Duplicate(None));
        let Some(entry) = entry else { return false };
        (*entry, self.is_adopted) = (OriginalEntry::Original, true);
        true
    }

    /// Records that the library again holds the copy with `hash` that a source had replaced.
    pub(crate) fn readopt_replaced_copy(&mut self, hash: ContentHash) {
        self.replace_content(None, Some(hash));
        self.is_adopted = true;
    }

    /// Drops the entries that have been restored to their roots.
    pub(crate) fn forget_restored_entries(&mut self) {
        self.original_entries.retain(|_, entry| matches!(entry, OriginalEntry::Installed(_)));
    }

    fn iter_entries_mut(&mut self) -> impl Iterator<Item = &mut OriginalEntry> {
        self.original_entries.iter_mut().map(|(_, entry)| entry)
    }

    pub(crate) fn map_entry_paths(&mut self, map_path: impl Fn(&Utf8Path) -> Utf8PathBuf) {
        let mapped_entries = LiteMap::with_capacity(self.original_entries.len());
        let entries = replace(&mut self.original_entries, mapped_entries).into_iter();
        self.original_entries.extend(entries.map(|(path, entry)| (map_path(&path), entry)));
    }
}

impl OriginalEntry {
    fn is_library_copy(&self) -> bool {
        matches!(self, Self::Original | Self::Duplicate(None))
    }
}

fn serialize_entries<S: Serializer>(
    entries: &OriginalEntries,
    output: S,
) -> Result<S::Ok, S::Error> {
    output.collect_map(entries.iter())
}

fn deserialize_entries<'de, D: Deserializer<'de>>(input: D) -> Result<OriginalEntries, D::Error> {
    Ok(BTreeMap::deserialize(input)?.into_iter().collect())
}
