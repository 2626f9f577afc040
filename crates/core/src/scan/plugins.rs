//! The plugins of the managed harnesses. Their items join the inventory, and are never moved.

use std::cell::LazyCell;
use std::sync::Arc;

use oxc_index::IndexVec;
use rayon::prelude::*;
use skillc_disk::{Op, Snapshot};
use skillc_harness::{DocumentFrontmatter, Harness, Plugin, PluginItem};
use skillc_manifest::name::Name;

use super::content::{ContentSummary, FrontmatterSummary};
use super::item::{CopyLocation, ItemCopy, PluginOrigin};
use crate::item::{ItemId, PluginIndex};
use crate::state::State;
use crate::workspace::Workspace;

#[derive(Debug)]
pub struct InstalledPlugin {
    pub harness: &'static Harness,
    pub plugin: Plugin,
}

/// Lists the plugins as the user configured them: one that only skillc disabled is `enabled`. A
/// project's manifest manages no plugins.
pub(super) fn list_plugins(
    workspace: &Workspace,
    state: &State,
    snapshot: &Snapshot,
) -> IndexVec<PluginIndex, InstalledPlugin> {
    let reverted = LazyCell::new(|| revert_settings(state, snapshot));
    let list_harness_plugins = |&harness: &&'static Harness| {
        let mut plugins = harness.list_plugins(snapshot, &workspace.env);
        if plugins.iter().any(|plugin| !plugin.enabled) && !state.settings.is_empty() {
            plugins = harness.list_plugins(&reverted, &workspace.env);
        }
        plugins.into_iter().map(move |plugin| InstalledPlugin { harness, plugin })
    };
    workspace
        .harnesses
        .iter()
        .filter(|_| !workspace.is_project())
        .flat_map(list_harness_plugins)
        .collect()
}

/// Returns `snapshot` without the edits that skillc made to settings files.
fn revert_settings(state: &State, snapshot: &Snapshot) -> Snapshot {
    let mut reverted = snapshot.clone();
    for file in state.settings.keys() {
        let before = snapshot.read_text(file);
        if let Some(after) = state.revert_settings_edits(file, before.as_deref())
            && before != after
        {
            reverted.apply_op(&Op::Write {
                path: snapshot.resolve_path(file),
                before,
                after: after.map(Arc::from),
            });
        }
    }
    reverted
}

/// Reads the frontmatter of each item of `plugins`, which is all that planning needs of it.
pub(super) fn read_plugin_items(
    plugins: &IndexVec<PluginIndex, InstalledPlugin>,
    snapshot: &Snapshot,
) -> Vec<(ItemId, PluginOrigin, ItemCopy)> {
    let origins = plugins.iter_enumerated().flat_map(|(plugin_index, installed)| {
        (0..installed.plugin.items.len())
            .map(move |item_index| PluginOrigin { plugin_index, item_index })
    });
    let read_item = |origin: PluginOrigin| {
        let plugin = &plugins[origin.plugin_index].plugin;
        let item = &plugin.items[origin.item_index];
        let document = snapshot.resolve_entry(&item.document)?;
        let parsed = DocumentFrontmatter::read_file(&document);
        let mut frontmatter = FrontmatterSummary::from_frontmatter(&parsed);
        frontmatter.is_declared |= parsed.get_when_to_use().is_some();
        let copy = ItemCopy {
            canonical: document.clone(),
            document,
            content: Arc::new(ContentSummary::from_frontmatter(frontmatter)),
            location: CopyLocation::External,
            is_editable: Default::default(),
        };
        Some((ItemId { kind: item.kind, name: qualify_name(plugin, item)? }, origin, copy))
    };
    origins.collect::<Vec<_>>().into_par_iter().filter_map(read_item).collect()
}

fn qualify_name(plugin: &Plugin, item: &PluginItem) -> Option<Name> {
    let prefix = format!("{}:", plugin.name);
    let name = item.name.strip_prefix(&prefix).unwrap_or(&item.name);
    Name::new(&format!("{prefix}{name}").replace('/', "-"))
}
