//! Matches the manifest's names and globs to items and plugins.

use std::collections::BTreeSet;

use skillc_harness::{ItemKind, Plugin};
use skillc_manifest::{Diagnostic, Group, MAX_ERRORS, Pattern, Spanned, format_suggestion};

use super::model::{Members, Resolution};
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::{ITEM_KINDS, ItemIndex, PluginIndex};
use crate::scan::Inventory;

pub(super) fn match_groups(
    context: &CompileContext,
    inventory: &Inventory,
    resolution: &mut Resolution,
    errors: &mut Vec<Diagnostic>,
) {
    let optional_names = context.manifest.exceptions.iter().filter(|exception| exception.optional);
    let optional_names: BTreeSet<_> =
        optional_names.map(|exception| &exception.name.value).collect();
    for group in &context.manifest.groups {
        let mut members = Members::default();
        let mut unmatched = Vec::new();
        for (kind, patterns) in
            ITEM_KINDS.into_iter().zip([&group.skills, &group.agents, &group.commands])
        {
            for pattern in patterns {
                let matches = find_matching_items(inventory, kind, pattern);
                if matches.is_empty() {
                    unmatched.push((pattern, Some(kind)));
                }
                members.items.extend(matches);
            }
        }
        for pattern in &group.plugins {
            let matches = find_matching_plugins(inventory, pattern);
            if matches.is_empty() {
                unmatched.push((pattern, None));
            }
            members.plugins.extend(matches);
        }
        for plugin in group.exclude.iter().flat_map(|p| find_matching_plugins(inventory, p)) {
            members.plugins.remove(&plugin);
        }
        members.items.extend(find_plugin_items(inventory, &members.plugins));
        members.items.extend(find_source_items(inventory, group));
        members
            .items
            .retain(|&item| !group.exclude.iter().any(|p| matches_pattern(inventory, item, p)));

        for (pattern, kind) in unmatched {
            let Spanned { value, span } = &pattern.text;
            if group.optional
                || optional_names.contains(value)
                || inventory.lock.plugins.contains(value)
            {
                continue;
            }
            let noun = kind.map_or("plugin".to_owned(), |kind| kind.to_string());
            if pattern.is_literal() {
                let list_known_names = || {
                    if kind.is_some() {
                        list_item_names(inventory, kind)
                    } else {
                        inventory.plugins.iter().map(|installed| &*installed.plugin.id).collect()
                    }
                };
                report_unknown(&noun, &pattern.text, list_known_names, errors);
            } else {
                let title = format!("`{value}` matches no {noun} (line {})", span.line);
                let fix = "correct it, or add `optional=#true` to the group";
                resolution.findings.push(
                    Finding::new(Level::Warning, FindingCode::EmptyGlob, title).with_fix(fix),
                );
            }
        }
        resolution.groups.push(members);
    }
}

/// Returns the index of the item that `name` refers to in an `exception`, `use` or `hide`. A skill
/// takes precedence over an agent or command.
pub fn find_item_by_name(inventory: &Inventory, name: &str) -> Option<ItemIndex> {
    inventory.find_index_of_any_kind(name).or_else(|| {
        inventory
            .find_prefix_range(ItemKind::Agent, "")
            .find(|&item| matches_declared_name(inventory, item, |declared| declared == name))
    })
}

pub(super) fn list_item_names(inventory: &Inventory, kind: Option<ItemKind>) -> Vec<&str> {
    let item_ids = inventory.items.iter().map(|item| &item.id);
    item_ids.filter(|id| kind.is_none_or(|kind| id.kind == kind)).map(|id| &*id.name).collect()
}

/// Appends an unknown-name error for `name`. Does nothing beyond `MAX_ERRORS`, since computing a
/// suggestion compares every known name.
pub(super) fn report_unknown<'a>(
    noun: &str,
    name: &Spanned<String>,
    list_known_names: impl FnOnce() -> Vec<&'a str>,
    errors: &mut Vec<Diagnostic>,
) {
    if errors.len() > MAX_ERRORS {
        return;
    }
    let fallback_hint =
        "install it, remove the name, or add `optional=#true` if some machines lack it";
    let fix = format_suggestion(&name.value, list_known_names(), fallback_hint);
    let error = Diagnostic::from_title(format!("no {noun} is named `{}`", name.value));
    errors.push(error.with_label(&name.span, "neither installed nor in the lock").with_fix(fix));
}

fn find_matching_items(inventory: &Inventory, kind: ItemKind, pattern: &Pattern) -> Vec<ItemIndex> {
    if pattern.is_literal() && kind != ItemKind::Agent {
        let name = &pattern.text.value;
        let index = inventory.find_index(kind, name).or_else(|| {
            inventory
                .find_plugin_item_by_alias(name)
                .filter(|&item| inventory.items[item].id.kind == kind)
        });
        return index.into_iter().collect();
    }
    let prefix = if kind == ItemKind::Agent { "" } else { pattern.get_literal_prefix() };
    let candidates = inventory.find_prefix_range(kind, prefix);
    candidates.filter(|&item| matches_pattern(inventory, item, pattern)).collect()
}

pub(super) fn find_matching_plugins(inventory: &Inventory, pattern: &Pattern) -> Vec<PluginIndex> {
    let is_match = |&index: &PluginIndex| {
        let Plugin { id, name, .. } = &inventory.plugins[index].plugin;
        let unqualified_id = id.split_once('@').map_or(&**id, |(name, _)| name);
        [id, name, unqualified_id].into_iter().any(|name| pattern.matches_name(name))
    };
    inventory.plugins.indices().filter(is_match).collect()
}

fn find_plugin_items(inventory: &Inventory, plugins: &BTreeSet<PluginIndex>) -> Vec<ItemIndex> {
    let candidates = plugins.iter().flat_map(|&plugin| {
        let prefix = format!("{}:", inventory.plugins[plugin].plugin.name.replace('/', "-"));
        ITEM_KINDS.map(|kind| inventory.find_prefix_range(kind, &prefix)).into_iter().flatten()
    });
    let is_member = |&item: &ItemIndex| {
        inventory.items[item]
            .plugin_origins
            .iter()
            .any(|origin| plugins.contains(&origin.plugin_index))
    };
    candidates.filter(is_member).collect()
}

/// Only a pattern with a colon matches a plugin's item, so that `*` means the user's own items.
fn matches_pattern(inventory: &Inventory, item: ItemIndex, pattern: &Pattern) -> bool {
    if inventory.items[item].is_from_plugin() && !pattern.text.value.contains(':') {
        return false;
    }
    pattern.matches_name(&inventory.items[item].id.name)
        || matches_declared_name(inventory, item, |declared| pattern.matches_name(declared))
}

/// Returns whether `item` is an agent whose frontmatter `name`, which is the name shown to users,
/// satisfies `predicate`.
fn matches_declared_name(
    inventory: &Inventory,
    item: ItemIndex,
    predicate: impl Fn(&str) -> bool,
) -> bool {
    let item = &inventory.items[item];
    item.id.kind == ItemKind::Agent
        && !item.is_from_plugin()
        && item.copies.iter().any(|copy| copy.read_frontmatter().get_name().is_some_and(&predicate))
}

fn find_source_items(inventory: &Inventory, group: &Group) -> Vec<ItemIndex> {
    let is_member =
        |source: &str| group.sources.iter().any(|group_source| group_source.value == *source);
    let items = &inventory.items;
    let get_source = |item: ItemIndex| items[item].provenance.as_ref()?.get_source();
    let candidates = items.indices().take_while(|_| !group.sources.is_empty());
    candidates.filter(|&item| get_source(item).is_some_and(is_member)).collect()
}
