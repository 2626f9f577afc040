//! The manifest's names for plugins and their items. The lock records them, so that one that no
//! longer matches is missing rather than misspelt. No version of a plugin changes that record.

use std::collections::{BTreeMap, BTreeSet};

use skillc_manifest::Pattern;

use super::matching::find_matching_plugins;
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::scan::Inventory;

/// One use of a name in the manifest.
pub(super) struct NameUse<'a> {
    name: &'a str,
    line: u32,
    is_installed: bool,
    is_optional: bool,
}

pub(super) fn list_recorded_names(name_uses: &[NameUse]) -> BTreeSet<String> {
    name_uses.iter().map(|name_use| name_use.name.to_owned()).collect()
}

pub(super) fn report_missing_names(name_uses: &[NameUse]) -> Vec<Finding> {
    let optional_names: BTreeSet<_> = name_uses
        .iter()
        .filter(|name_use| name_use.is_optional)
        .map(|name_use| name_use.name)
        .collect();
    let missing: BTreeMap<_, _> = name_uses
        .iter()
        .filter(|name_use| !name_use.is_installed && !optional_names.contains(name_use.name))
        .map(|name_use| (name_use.name, name_use.line))
        .collect();
    let report_name = |(name, line)| {
        Finding::new(Level::Problem, FindingCode::MissingPlugin, format!("`{name}` is locked but missing"))
            .with_fix(format!(
                "install its plugin, delete the name from line {line} of the manifest, or mark it `optional=#true`"
            ))
    };
    missing.into_iter().map(report_name).collect()
}

/// Returns the uses of the names that match a plugin or its item, or that the lock records.
pub(super) fn list_name_uses<'a>(
    context: &CompileContext<'a>,
    inventory: &Inventory,
) -> Vec<NameUse<'a>> {
    let (manifest, mut name_uses) = (context.manifest, Vec::new());
    if inventory.plugins.is_empty() && inventory.lock.plugins.is_empty() {
        return name_uses;
    }
    let mut add_use = |name: &'a str, line, is_installed, is_optional| {
        if is_installed || inventory.lock.plugins.contains(name) {
            name_uses.push(NameUse { name, line, is_installed, is_optional });
        }
    };
    let is_plugin_item = |name: &str| {
        inventory
            .find_index_of_any_kind(name)
            .is_some_and(|item| inventory.items[item].is_from_plugin())
    };
    let matches_plugin_items = |pattern: &Pattern| match pattern
        .get_literal_prefix()
        .split_once(':')
    {
        _ if pattern.is_literal() => is_plugin_item(&pattern.text.value),
        Some((name, _)) => inventory.plugins.iter().any(|installed| installed.plugin.name == name),
        None => false,
    };
    for group in &manifest.groups {
        for pattern in group.plugins.iter().filter(|pattern| pattern.is_literal()) {
            let is_installed = !find_matching_plugins(inventory, pattern).is_empty();
            add_use(&pattern.text.value, pattern.text.span.line, is_installed, group.optional);
        }
        for pattern in [&group.skills, &group.agents, &group.commands].into_iter().flatten() {
            add_use(
                &pattern.text.value,
                pattern.text.span.line,
                matches_plugin_items(pattern),
                group.optional,
            );
        }
    }
    let exceptions =
        manifest.exceptions.iter().map(|exception| (&exception.name, exception.optional));
    let scope_names = manifest
        .scopes
        .iter()
        .flat_map(|scope| scope.uses.iter().map(|use_rule| &use_rule.name).chain(&scope.hides));
    for (name, is_optional) in exceptions.chain(scope_names.map(|name| (name, false))) {
        add_use(&name.value, name.span.line, is_plugin_item(&name.value), is_optional);
    }
    // An item of the roots may have taken over a recorded name.
    name_uses.retain(|name_use| {
        name_use.is_installed || inventory.find_index_of_any_kind(name_use.name).is_none()
    });
    name_uses
}
