//! The result of a scan, and lookups by name.

use std::sync::Arc;

use oxc_index::IndexVec;
use rayon::prelude::*;
use skillc_disk::normalization::is_equal_after_nfc;
use skillc_disk::{FsEntry, Snapshot};
use skillc_harness::{ItemKind, PluginItem};

use super::entries::Classifier;
use super::item::{Item, PluginOrigin};
use super::plugins::InstalledPlugin;
use crate::item::{ITEM_KINDS, ItemIndex, PluginIndex};
use crate::lock::Lockfile;
use crate::state::State;

pub struct Inventory {
    /// Sorted by ID. Includes locked items that are missing.
    pub items: IndexVec<ItemIndex, Item>,
    pub plugins: IndexVec<PluginIndex, InstalledPlugin>,
    /// The entries that skillc created in the managed roots, the scopes, the library and the build
    /// directory.
    pub managed_entries: Vec<FsEntry>,
    /// All other valid symlinks in known roots.
    pub foreign_symlinks: Vec<FsEntry>,
    /// Symlinks in known roots and the library whose target does not exist.
    pub broken_symlinks: Vec<FsEntry>,
    /// Directories in managed roots that are not skills but contain skills.
    pub unmanaged_directories: Vec<FsEntry>,
    /// The disk, state and lock that were scanned: those that the preparatory steps leave.
    pub(crate) scanned: Snapshot,
    pub(crate) state: Arc<State>,
    pub(crate) lock: Arc<Lockfile>,
    pub(crate) classifier: Classifier,
}

impl Inventory {
    /// The index of every item, for a parallel loop.
    pub fn list_indexes(&self) -> impl IndexedParallelIterator<Item = ItemIndex> + use<> {
        (0..self.items.len()).into_par_iter().map(ItemIndex::new)
    }

    pub fn find_index(&self, kind: ItemKind, name: &str) -> Option<ItemIndex> {
        let exact =
            self.items.binary_search_by(|item| (item.id.kind, &*item.id.name).cmp(&(kind, name)));
        let is_equivalent =
            |item: &Item| item.id.kind == kind && is_equal_after_nfc(&item.id.name, name);
        exact.ok().or_else(|| (!name.is_ascii()).then(|| self.items.position(is_equivalent))?)
    }

    /// Returns the index range of the items of `kind` whose names start with `prefix`.
    pub fn find_prefix_range(
        &self,
        kind: ItemKind,
        prefix: &str,
    ) -> impl Iterator<Item = ItemIndex> + use<> {
        let start =
            self.items.raw.partition_point(|item| (item.id.kind, &*item.id.name) < (kind, prefix));
        let has_prefix = |item: &Item| item.id.kind == kind && item.id.name.starts_with(prefix);
        (start..start + self.items.raw[start..].partition_point(has_prefix)).map(ItemIndex::new)
    }

    /// Returns the index of item `name`. A skill takes precedence over an agent or command.
    pub fn find_index_of_any_kind(&self, name: &str) -> Option<ItemIndex> {
        let exact = ITEM_KINDS.into_iter().find_map(|kind| self.find_index(kind, name));
        exact.or_else(|| self.find_plugin_item_by_alias(name))
    }

    /// Returns the plugin's item that a client lists as `name`, although its ID has another name.
    pub fn find_plugin_item_by_alias(&self, name: &str) -> Option<ItemIndex> {
        let has_alias = |item: &Item| {
            item.plugin_origins.iter().zip(&item.copies).any(|(&origin, copy)| {
                let (installed, plugin_item) = self.get_plugin_item(origin);
                let declared_name = copy.content.frontmatter.name.as_deref();
                plugin_item.name == name
                    || declared_name.is_some_and(|declared| {
                        name.split_once(':') == Some((&installed.plugin.name, declared))
                    })
            })
        };
        self.items.position(has_alias)
    }

    pub fn get_plugin_item(&self, origin: PluginOrigin) -> (&InstalledPlugin, &PluginItem) {
        let installed = &self.plugins[origin.plugin_index];
        (installed, &installed.plugin.items[origin.item_index])
    }

    pub fn find_skill_index(&self, name: &str) -> Option<ItemIndex> {
        self.find_index(ItemKind::Skill, name)
    }
}
