//! Lists the settings that plugins and their items need in one harness.

use std::sync::Arc;

use skillc_harness::settings::SettingRequest;
use skillc_harness::{Harness, PluginItemState};
use skillc_manifest::Mode;

use crate::item::{ItemIndex, PluginIndex};
use crate::layout::Layout;
use crate::placement::is_foreign_item;
use crate::reason::Reason;
use crate::resolve::Resolution;
use crate::workspace::Workspace;

pub(super) struct PluginSetting<'a> {
    pub request: SettingRequest<'a>,
    /// The index of the scope whose settings get it; `None` for the global settings.
    pub scope: Option<usize>,
    pub reason: &'a Arc<Reason>,
    /// The name to report if the harness has no such setting.
    pub subject: Option<&'a str>,
}

pub(super) fn list_plugin_settings<'a>(
    workspace: &Workspace,
    resolution: &'a Resolution,
    layout: &'a Layout,
    harness: &'static Harness,
) -> Vec<PluginSetting<'a>> {
    let mut settings = list_plugin_switches(resolution, harness);
    for placement in &layout.plugin_items {
        let (installed, item) = resolution.inventory.get_plugin_item(placement.origin);
        if installed.harness != harness {
            continue;
        }
        let decision = &resolution.decisions[placement.item_index];
        let name = resolution.inventory.items[placement.item_index].id.name.as_str();
        let mut add_setting = |state, scope, reason| {
            let request = SettingRequest::PluginItem { plugin: &installed.plugin, item, state };
            let subject = decision.rejected_mode.is_none().then_some(name);
            settings.push(PluginSetting { request, scope, reason, subject });
        };
        // A scope cannot revert a global denial in the settings, so the extension alone applies it.
        let is_left_to_extension =
            harness.rewrites_plugin_items() && !placement.scope_states.is_empty();
        if placement.state != PluginItemState::Listed && !is_left_to_extension {
            add_setting(placement.state, None, &decision.reason);
        }
        for (scope, state, reason) in
            placement.scope_states.iter().filter(|(_, state, _)| *state != placement.state)
        {
            add_setting(*state, Some(*scope), reason);
        }
    }
    settings.extend(list_unusable_stubs(workspace, resolution, layout, harness));
    settings
}

/// Returns the settings that enable or disable a whole plugin.
fn list_plugin_switches<'a>(
    resolution: &'a Resolution,
    harness: &Harness,
) -> Vec<PluginSetting<'a>> {
    let global =
        resolution.disabled_plugins.iter().map(|(&plugin, reason)| (plugin, false, None, reason));
    let scoped = resolution.scopes.iter().enumerate().flat_map(|(index, scope)| {
        let switches = scope.plugins.iter();
        switches
            .filter(|&(&plugin, (enabled, _))| !(*enabled && resolution.is_plugin_loaded(plugin)))
            .map(move |(&plugin, (enabled, reason))| (plugin, *enabled, Some(index), reason))
    });
    let build_setting = |(plugin, enabled, scope, reason): (PluginIndex, _, _, _)| {
        let installed = &resolution.inventory.plugins[plugin];
        let id = installed.plugin.id.as_str();
        let request = SettingRequest::Plugin { id, enabled };
        (installed.harness == harness).then_some(PluginSetting {
            request,
            scope,
            reason,
            subject: Some(id),
        })
    };
    global.chain(scoped).filter_map(build_setting).collect()
}

/// Unlists each stub that `harness` reads in a shared root, if only other harnesses' plugins
/// provide its members.
fn list_unusable_stubs<'a>(
    workspace: &Workspace,
    resolution: &'a Resolution,
    layout: &'a Layout,
    harness: &'static Harness,
) -> Vec<PluginSetting<'a>> {
    let is_foreign = |&item: &ItemIndex| is_foreign_item(resolution, item, harness);
    let mut settings = Vec::new();
    for stub in resolution
        .text_groups
        .iter()
        .filter(|group| group.mode == Mode::Lazy && group.members.iter().all(is_foreign))
    {
        let entries = layout.stubs.get(&stub.name).into_iter().flatten().filter(|entry| {
            workspace
                .find_managed_root_index(entry)
                .is_some_and(|root| workspace.is_any_root_read_by(&[root], harness))
        });
        settings.extend(entries.map(|directory| PluginSetting {
            request: SettingRequest::Unlisted { name: &stub.name, directory },
            scope: None,
            reason: &stub.reason,
            subject: None,
        }));
    }
    settings
}
