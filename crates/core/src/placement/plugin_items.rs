//! Decides how each plugin's item must appear to its client. No file of a plugin changes.

use std::sync::Arc;

use skillc_harness::settings::SettingRequest;
use skillc_harness::{Harness, PluginItemState};
use skillc_manifest::Mode;

use super::description_limits::{DescriptionLimits, DescriptionOwner, shorten_item_description};
use crate::context::CompileContext;
use crate::item::ItemIndex;
use crate::reason::Reason;
use crate::resolve::{Resolution, ScopeDecision};
use crate::scan::PluginOrigin;
use crate::workspace::Workspace;

#[derive(Debug)]
pub(crate) struct PluginItemPlacement {
    pub item_index: ItemIndex,
    pub origin: PluginOrigin,
    /// Its state outside the scopes.
    pub state: PluginItemState,
    /// The text that replaces its description wherever it is listed.
    pub description: Option<String>,
    /// The index of each scope that sets its state.
    pub scope_states: Vec<(usize, PluginItemState, Arc<Reason>)>,
}

/// Omits the items that stay as their plugin provides them.
pub(crate) fn compute_plugin_placements(
    context: &CompileContext,
    resolution: &Resolution,
    limits: &DescriptionLimits,
) -> Vec<PluginItemPlacement> {
    let mut placements = Vec::new();
    for (item_index, item) in resolution.inventory.items.iter_enumerated() {
        for &origin in &item.plugin_origins {
            let state = select_global_state(resolution, item_index, origin);
            let scope_states = resolution.scopes.iter().enumerate().filter_map(|(index, scope)| {
                let (state, reason) = select_scope_state(scope, item_index, origin)?;
                Some((index, state, Arc::clone(reason)))
            });
            let scope_states: Vec<_> = scope_states.collect();
            let states = || scope_states.iter().map(|(_, state, _)| *state).chain([state]);
            let description = (states().any(|state| state == PluginItemState::Listed))
                .then(|| select_description(context, resolution, limits, item_index))
                .flatten();
            if description.is_some() || states().any(|state| state != PluginItemState::Listed) {
                placements.push(PluginItemPlacement {
                    item_index,
                    origin,
                    state,
                    description,
                    scope_states,
                });
            }
        }
    }
    placements
}

/// The mode that item `index` has outside the scopes, in each harness whose plugin provides it.
pub(super) fn list_plugin_item_modes(
    workspace: &Workspace,
    resolution: &Resolution,
    index: ItemIndex,
) -> Vec<(&'static Harness, Mode)> {
    let (item, decision) = resolution.get_item(index);
    let get_mode = |&origin: &PluginOrigin| {
        let (installed, item) = resolution.inventory.get_plugin_item(origin);
        let state = select_global_state(resolution, index, origin);
        let request = SettingRequest::PluginItem { plugin: &installed.plugin, item, state };
        let (layer, snapshot) = (workspace.get_settings_layer(), &resolution.inventory.scanned);
        let mode = if !resolution.is_plugin_loaded(origin.plugin_index) {
            Mode::Off
        } else if state == PluginItemState::Listed
            || installed.harness.build_settings(request, layer, snapshot, &workspace.env).is_some()
        {
            decision.mode
        } else {
            Mode::Resident
        };
        (installed.harness, mode)
    };
    item.plugin_origins.iter().map(get_mode).collect()
}

fn select_global_state(
    resolution: &Resolution,
    index: ItemIndex,
    origin: PluginOrigin,
) -> PluginItemState {
    let decision = &resolution.decisions[index];
    match to_state(decision.mode) {
        _ if resolution.disabled_plugins.contains_key(&origin.plugin_index) => {
            PluginItemState::Listed
        }
        // No index has it, so it stays listed in a project that enables its plugin.
        PluginItemState::Unlisted if !resolution.is_plugin_loaded(origin.plugin_index) => {
            PluginItemState::Listed
        }
        // Its own frontmatter already makes it manual.
        PluginItemState::Manual if decision.rejected_mode.is_some() => PluginItemState::Listed,
        state => state,
    }
}

fn select_scope_state(
    scope: &ScopeDecision,
    index: ItemIndex,
    origin: PluginOrigin,
) -> Option<(PluginItemState, &Arc<Reason>)> {
    if let Some((false, _)) = scope.plugins.get(&origin.plugin_index) {
        return None;
    }
    let find_use = || scope.items.get(&index).map(|(mode, reason)| (to_state(*mode), reason));
    let find_text_group = || {
        let text_group =
            scope.text_groups.iter().find(|group| group.members.binary_search(&index).is_ok())?;
        Some((PluginItemState::Unlisted, &text_group.reason))
    };
    let find_hide = || Some((PluginItemState::Off, scope.hidden_items.get(&index)?));
    find_use().or_else(find_text_group).or_else(find_hide)
}

fn select_description(
    context: &CompileContext,
    resolution: &Resolution,
    limits: &DescriptionLimits,
    index: ItemIndex,
) -> Option<String> {
    if let Some((text, _)) = resolution.get_written_description(index) {
        return Some(text.to_owned());
    }
    let limit = limits.get_limit(context, resolution, &DescriptionOwner::Item(index))?;
    shorten_item_description(resolution, index, limit.max_chars)
}

fn to_state(mode: Mode) -> PluginItemState {
    match mode {
        Mode::Resident => PluginItemState::Listed,
        Mode::NameOnly => PluginItemState::NameOnly,
        Mode::Manual => PluginItemState::Manual,
        Mode::Lazy | Mode::Pointer | Mode::Inline => PluginItemState::Unlisted,
        Mode::Off => PluginItemState::Off,
    }
}
