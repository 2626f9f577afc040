//! Where every item and stub is after a plan is applied.

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use oxc_index::IndexVec;
use skillc_harness::Harness;

use crate::item::ItemIndex;
use crate::placement::{OverlaySpec, PluginItemPlacement};
use crate::provenance::Provenance;
use crate::workspace::RootIndex;

/// The locations of all items and stubs after the plan is applied.
#[derive(Debug, Default)]
pub struct Layout {
    /// Indexed like `Inventory::items`.
    pub items: IndexVec<ItemIndex, ItemLayout>,
    /// Paths of the root entries of each stub, keyed by stub name.
    pub stubs: StubEntries,
    /// The directory of the search index of each managed harness that has a lazy item.
    pub search_indexes: BTreeMap<&'static Harness, Utf8PathBuf>,
    /// The plugins' items that do not appear as their plugin provides them.
    pub(crate) plugin_items: Vec<PluginItemPlacement>,
}

#[derive(Debug)]
pub struct ItemLayout {
    /// Indexes of the managed roots that provide the item, in any mode.
    pub root_indexes: Vec<RootIndex>,
    /// The changes made by the item's overlay; `None` if it has no overlay.
    pub overlay_spec: Option<OverlaySpec>,
    /// `Some` if the item is in the library.
    pub provenance: Option<Arc<Provenance>>,
    /// Path of the item's directory or file; `None` if the item is missing.
    pub path: Option<Arc<Utf8Path>>,
    /// Paths of the item's entries in managed roots and scopes.
    pub entries: Vec<Arc<Utf8Path>>,
}

impl ItemLayout {
    pub fn is_in_library(&self) -> bool {
        self.provenance.is_some()
    }
}

/// By stub name, the root entries that expose it.
pub type StubEntries = BTreeMap<String, Vec<Utf8PathBuf>>;
