//! A skill, agent or command, with all of its copies and all entries that resolve to it.

use std::sync::{Arc, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FileType, FsEntry};
use skillc_harness::DocumentFrontmatter;

use super::content::ContentSummary;
use crate::hash::ContentHash;
use crate::item::{ItemId, PluginIndex};
use crate::lock::LockedItem;
use crate::provenance::Provenance;
use crate::workspace::RootIndex;

#[derive(Debug)]
pub struct Item {
    pub id: ItemId,
    /// The item's path in the library, whether or not it is stored there.
    pub library_path: Arc<Utf8Path>,
    /// The library entry: the item itself, or a symlink to it in a checkout.
    pub library_entry: Option<FsEntry>,
    /// The distinct physical copies, library copy first. Empty if the item is missing or unmanaged.
    pub copies: Vec<ItemCopy>,
    /// The root entries that resolve to the item and that skillc did not create.
    pub root_entries: Vec<RootEntry>,
    /// The entries that skillc created for the item in global roots.
    pub installed_entries: Vec<FsEntry>,
    /// The item's record in the lock. `provenance` is its record in the state file.
    pub locked: Option<LockedItem>,
    pub provenance: Option<Arc<Provenance>>,
    /// Whether it is an agent or command in a symlinked subdirectory of a root. That directory
    /// belongs to a checkout, so the item is never moved or replaced, and only settings affect it.
    pub is_in_linked_directory: bool,
    /// The plugins that provide it, each with one of `copies`; empty for an item of the roots.
    pub plugin_origins: Vec<PluginOrigin>,
}

/// One item of one plugin.
#[derive(Debug, Clone, Copy)]
pub struct PluginOrigin {
    pub plugin_index: PluginIndex,
    /// An index into `Plugin::items`.
    pub item_index: usize,
}

#[derive(Debug)]
pub struct ItemCopy {
    pub canonical: FsEntry,
    /// The copy's `SKILL.md`, or the file itself for an agent or command.
    pub document: FsEntry,
    pub content: Arc<ContentSummary>,
    pub location: CopyLocation,
    /// Whether the description can be replaced; computed on first use.
    pub(crate) is_editable: OnceLock<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CopyLocation {
    /// In the library, or the target of the library's symlink.
    Library,
    Root,
    /// In a checkout or inside another skill. Such a copy is never moved.
    External,
}

#[derive(Debug)]
pub struct RootEntry {
    pub root_index: RootIndex,
    pub entry: FsEntry,
    /// The path that `entry` resolves to; `None` for a broken symlink.
    pub canonical_path: Option<Utf8PathBuf>,
    /// Whether `entry` is in a managed root, or occupies the original path of the library copy.
    pub is_managed: bool,
}

impl Item {
    pub(super) fn new(id: ItemId, library_path: Arc<Utf8Path>) -> Self {
        Self {
            id,
            library_path,
            library_entry: None,
            copies: Vec::new(),
            root_entries: Vec::new(),
            installed_entries: Vec::new(),
            locked: None,
            provenance: None,
            is_in_linked_directory: false,
            plugin_origins: Vec::new(),
        }
    }

    pub fn is_from_plugin(&self) -> bool {
        !self.plugin_origins.is_empty()
    }

    /// Returns the library entry if it is a symlink.
    pub fn get_checkout_symlink(&self) -> Option<&FsEntry> {
        self.library_entry.as_ref().filter(|entry| entry.get_file_type() == FileType::Symlink)
    }

    /// Returns `provenance`, unless the library copy that it describes no longer exists.
    pub fn get_library_provenance(&self) -> Option<&Provenance> {
        self.get_library_copy().and(self.provenance.as_deref())
    }

    /// Returns the foreign entries that are removed when the item moves out of the roots.
    pub fn iter_managed_root_entries(&self) -> impl Iterator<Item = &FsEntry> {
        self.root_entries
            .iter()
            .filter(|root_entry| root_entry.is_managed)
            .map(|root_entry| &root_entry.entry)
    }

    pub fn iter_managed_root_symlinks(&self) -> impl Iterator<Item = &FsEntry> {
        self.iter_managed_root_entries().filter(|entry| entry.get_file_type() == FileType::Symlink)
    }

    pub fn iter_root_copies(&self) -> impl Iterator<Item = &FsEntry> {
        let in_roots = self.copies.iter().filter(|copy| copy.location == CopyLocation::Root);
        in_roots.map(|copy| &copy.canonical)
    }

    pub fn get_library_copy(&self) -> Option<&ItemCopy> {
        self.copies.first().filter(|copy| copy.location == CopyLocation::Library)
    }

    /// Returns all copies except the library copy.
    pub fn iter_non_library_copies(&self) -> impl Iterator<Item = &ItemCopy> + Clone {
        self.copies.iter().filter(|copy| copy.location != CopyLocation::Library)
    }
}

impl ItemCopy {
    pub fn read_frontmatter(&self) -> Arc<DocumentFrontmatter> {
        DocumentFrontmatter::read_file(&self.document)
    }

    /// Returns the reason that this copy cannot be moved, if any.
    pub fn get_move_blocker(&self) -> Option<&str> {
        let is_submodule = || {
            let gitfile_text = self
                .canonical
                .get_child(".git")
                .filter(|git| git.get_file_type() == FileType::File)
                .and_then(|git| git.read_text().ok());
            gitfile_text.is_some_and(|text| {
                text.strip_prefix("gitdir:").is_some_and(|path| !path.trim().starts_with('/'))
            })
        };
        let submodule_message = "it is a git submodule, which works only at its current path; move it out of the root with `git mv`, and create a symlink to it";
        self.content.read_error.as_deref().or_else(|| {
            (self.location == CopyLocation::Root && is_submodule()).then_some(submodule_message)
        })
    }

    /// Returns the absolute paths of the symlinks that point outside this copy.
    pub fn iter_external_symlinks(&self) -> impl Iterator<Item = Utf8PathBuf> {
        self.content.external_symlinks.iter().map(|symlink| self.canonical.get_path().join(symlink))
    }

    pub fn is_git_clone(&self) -> bool {
        self.canonical.get_child(".git").is_some()
    }

    pub fn get_hash(&self) -> ContentHash {
        self.content.hash
    }
}
