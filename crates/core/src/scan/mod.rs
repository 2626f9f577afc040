//! Scans the actual state: every item in the roots and the library, whether symlinked or not.

mod cache;
mod content;
mod copies;
mod entries;
mod extracted;
mod inventory;
mod inventory_builder;
mod item;
mod plugins;

use std::sync::Arc;

use rayon::prelude::*;
use skillc_disk::{SiblingReader, Snapshot};
use skillc_manifest::Diagnostic;

use self::copies::{ITEMS_PER_TASK, Scanner};
use self::entries::Classifier;
use self::inventory_builder::InventoryBuilder;
use crate::lock::Lockfile;
use crate::state::State;
use crate::workspace::Workspace;

pub use self::cache::Cache;
pub(crate) use self::content::resolve_external_file;
pub use self::content::{ContentSummary, FrontmatterSummary};
pub(crate) use self::entries::list_item_entries;
pub use self::extracted::cache_extractions;
pub use self::inventory::Inventory;
pub use self::item::{CopyLocation, Item, ItemCopy, PluginOrigin};
pub use self::plugins::InstalledPlugin;

pub fn scan_inventory(
    workspace: &Arc<Workspace>,
    state: &State,
    lock: &Arc<Lockfile>,
    snapshot: &Snapshot,
    cache: &Cache,
) -> Result<Inventory, Diagnostic> {
    let state = &Arc::new(state.clone());
    let scanner = Scanner {
        workspace,
        state,
        snapshot,
        cache,
        classifier: Classifier::new(workspace, state),
    };
    let mut inventory = InventoryBuilder::build_inventory(&scanner, lock)?;
    inventory
        .items
        .par_iter_mut()
        .with_max_len(ITEMS_PER_TASK)
        .for_each_init(SiblingReader::default, |sibling_reader, item| {
            scanner.populate_item(item, sibling_reader)
        });
    Ok(inventory)
}
