//! Resolves which plugins are disabled as a whole, and which of their items cannot be lazy.

use std::collections::HashSet;

use oxc_index::IndexVec;
use skillc_harness::{ItemKind, Plugin};
use skillc_manifest::{Diagnostic, GroupIndex, Mode, quote_string};
use skillc_text::references;

use super::model::Resolution;
use super::modes::{get_group_mode, resolve_group_mode};
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::{ItemIndex, PluginIndex};
use crate::scan::Inventory;

/// A larger hook file is a compiled program or a bundle.
const MAX_INSTRUCTION_BYTES: u64 = 256 * 1024;

pub(super) fn resolve_disabled_plugins(
    context: &CompileContext,
    resolution: &mut Resolution,
    errors: &mut Vec<Diagnostic>,
) {
    let assignments: IndexVec<GroupIndex, _> =
        context.manifest.groups.iter().map(get_group_mode).collect();
    for (index, installed) in resolution.inventory.plugins.iter_enumerated() {
        let groups = &resolution.groups;
        let groups: Vec<_> =
            groups.indices().filter(|&group| groups[group].plugins.contains(&index)).collect();
        let subject = format!("plugin `{}`", installed.plugin.id);
        if let Some((Mode::Off, reason)) =
            resolve_group_mode(context, &groups, &assignments, &subject, errors)
        {
            resolution.disabled_plugins.insert(index, reason);
        }
    }
    for (index, decision) in resolution.decisions.iter_enumerated() {
        let error =
            check_plugin_is_enabled(resolution, index).filter(|_| decision.mode != Mode::Off);
        errors.extend(error.map(|error| match &decision.exception {
            Some(exception) => error.with_label(&exception.name.span, "requested here"),
            None => error,
        }));
    }
}

/// Returns an error if the manifest disables every plugin that provides item `index`.
pub(super) fn check_plugin_is_enabled(
    resolution: &Resolution,
    index: ItemIndex,
) -> Option<Diagnostic> {
    let item = &resolution.inventory.items[index];
    let mut plugins = item.plugin_origins.iter().map(|origin| origin.plugin_index);
    let plugin = &resolution.inventory.plugins[plugins.clone().next()?].plugin;
    plugins.all(|plugin| resolution.disabled_plugins.contains_key(&plugin)).then(|| {
        let pattern = quote_string(&format!("{}:*", plugin.name));
        Diagnostic::from_title(format!("{} cannot be used, because plugin `{}` is off", item.id, plugin.id))
            .with_fix(format!(
                "make the plugin's group `mode=lazy`, or turn off only its items with `skills {pattern}`"
            ))
    })
}

/// Keeps out of the indexes the items that no client lists, and keeps listed the names that a
/// plugin's own hooks or instructions give to the model.
pub(super) fn apply_fallback_modes(resolution: &mut Resolution) {
    let inventory = &*resolution.inventory;
    let mut named_items = IndexVec::<PluginIndex, Option<HashSet<usize>>>::new();
    named_items.resize(inventory.plugins.len(), None);
    for (item, decision) in inventory.items.iter().zip(&mut resolution.decisions) {
        if !item.is_from_plugin() || !decision.mode.is_plain_text() {
            continue;
        }
        let frontmatter = &item.copies[0].content.frontmatter;
        let is_explicit = decision
            .exception
            .as_deref()
            .is_some_and(|exception| exception.mode.is_some() && !exception.fallback);
        let mut is_named_by_plugin = || {
            item.plugin_origins.iter().any(|origin| {
                let plugin = &inventory.plugins[origin.plugin_index].plugin;
                named_items[origin.plugin_index]
                    .get_or_insert_with(|| find_named_items(inventory, plugin))
                    .contains(&origin.item_index)
            })
        };
        let (mode, cause) = if item.id.kind != ItemKind::Agent && frontmatter.is_user_only {
            (Mode::Manual, "only the user may invoke it")
        } else if item.id.kind != ItemKind::Agent && !frontmatter.is_declared {
            (Mode::Resident, "it has no description to index")
        } else if !is_explicit && is_named_by_plugin() {
            (Mode::NameOnly, "its plugin's hooks or instructions name it")
        } else {
            continue;
        };
        decision.rejected_mode = Some((decision.mode, cause.to_owned()));
        decision.mode = mode;
    }
}

/// Returns the indexes of the items of `plugin` that its instruction files name. A skill whose
/// document they include counts as such a file.
fn find_named_items(inventory: &Inventory, plugin: &Plugin) -> HashSet<usize> {
    let read_text = |path| {
        let file = inventory.scanned.resolve_entry(path)?;
        let bytes = file.read_at_most(MAX_INSTRUCTION_BYTES).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned() + "\n")
    };
    let mut text: String =
        plugin.instruction_files.iter().filter_map(|path| read_text(path)).collect();
    let included: Vec<_> = (0..plugin.items.len())
        .filter(|&index| {
            let path = plugin.items[index].document.strip_prefix(&plugin.directory);
            path.is_ok_and(|path| text.contains(path.as_str()))
        })
        .collect();
    text.extend(included.iter().filter_map(|&index| read_text(&plugin.items[index].document)));
    let is_separator = |c: char| !c.is_alphanumeric() && !"-_:".contains(c);
    let words = text.split(is_separator).map(|word| word.trim_matches(':'));
    // A single word names an item only where it is invoked.
    let names: HashSet<&str> = words
        .filter(|word| word.contains(['-', ':']))
        .chain(references::find_invocations(&text))
        .collect();
    let is_named = |&index: &usize| {
        let name = &*plugin.items[index].name;
        names.contains(name) || name.rsplit(':').next().is_some_and(|name| names.contains(name))
    };
    (0..plugin.items.len()).filter(is_named).chain(included).collect()
}

/// Reports the plugins that a text group names but that the user has disabled.
pub(super) fn report_unloaded_plugins(
    context: &CompileContext,
    resolution: &Resolution,
) -> Option<Finding> {
    let groups = context.manifest.groups.iter().zip(&resolution.groups);
    let plugins = groups
        .filter(|(group, _)| group.mode.as_ref().is_some_and(|mode| mode.value.is_plain_text()))
        .flat_map(|(_, members)| &members.plugins)
        .map(|&index| &resolution.inventory.plugins[index])
        .filter(|installed| !installed.plugin.enabled);
    let title = "the items of a disabled plugin are in no index";
    Finding::new(Level::Note, FindingCode::DisabledPlugin, title)
        .with_details(
            plugins
                .map(|installed| format!("{} in {}", installed.plugin.id, installed.harness.title)),
        )
        .with_fix("to use them, enable the plugin in its client and run `skillc apply`")
        .filter_has_details()
}
