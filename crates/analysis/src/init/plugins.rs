//! The enabled plugins, each of which may get a group.

use std::collections::BTreeMap;

use skillc_core::Analysis;
use skillc_core::item::ItemIndex;
use skillc_harness::ItemKind;

/// The plugins of one name, which several harnesses may have.
pub(super) struct PluginSuite {
    pub name: String,
    /// The value for a `plugins` node: the ID of the only such plugin, or else `name`.
    pub manifest_name: String,
    /// The items that a stub can stand for.
    pub items: Vec<ItemIndex>,
}

/// `all_lazy` has `default mode=lazy`, so a skill with another mode cannot be lazy.
pub(super) fn list_plugin_suites(all_lazy: &Analysis) -> Vec<PluginSuite> {
    let Analysis { inventory, resolution, .. } = all_lazy;
    let mut suites = BTreeMap::<&str, PluginSuite>::new();
    for installed in &inventory.plugins {
        let (name, id) = (&installed.plugin.name, &installed.plugin.id);
        let create_suite =
            || PluginSuite { name: name.clone(), manifest_name: id.clone(), items: Vec::new() };
        let suite = suites.entry(name).or_insert_with(create_suite);
        if suite.manifest_name != *id {
            suite.manifest_name.clone_from(name);
        }
    }
    for (index, item) in inventory.items.iter_enumerated() {
        let Some(origin) = item.plugin_origins.first() else { continue };
        let frontmatter = &item.copies[0].content.frontmatter;
        let is_listed = item.id.kind == ItemKind::Agent
            || (frontmatter.is_declared && !frontmatter.is_user_only);
        if is_listed
            && resolution.is_item_loaded(index)
            && resolution.decisions[index].rejected_mode.is_none()
        {
            let name = inventory.plugins[origin.plugin_index].plugin.name.as_str();
            suites.entry(name).and_modify(|suite| suite.items.push(index));
        }
    }
    suites.into_values().filter(|suite| !suite.items.is_empty()).collect()
}
