//! Computes the references between the skills, agents and commands of an inventory.

use serde::Serialize;
use skillc_core::item::ItemIndex;
use skillc_core::resolve::Resolution;

/// `from` and `to` are indexes into the inventory. `to` is always a skill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub from: ItemIndex,
    pub to: ItemIndex,
    pub kind: ReferenceKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReferenceKind {
    /// A path that starts with `../name`.
    SiblingPath,
    /// A hard-coded path into a root.
    InstallPath,
    /// An invocation in the body, or an entry in `requires` or in an agent's `skills`.
    Name,
}

/// Returns all references between distinct items, sorted. Omits names that are not installed.
pub fn build_reference_graph(resolution: &Resolution) -> Vec<Reference> {
    let inventory = &resolution.inventory;
    let mut references = Vec::new();
    let items_with_decisions = inventory.items.iter().zip(&resolution.decisions);
    for (from, (item, decision)) in inventory.items.indices().zip(items_with_decisions) {
        let Some(content) = decision.get_selected_copy(item).map(|copy| &copy.content) else {
            continue;
        };
        let siblings =
            content.list_sibling_names().into_iter().map(|name| (name, ReferenceKind::SiblingPath));
        let paths =
            content.install_paths.iter().map(|name| (name.as_str(), ReferenceKind::InstallPath));
        let calls = content.calls.iter().map(|name| (name.as_str(), ReferenceKind::Name));
        for (name, kind) in siblings.chain(paths).chain(calls) {
            let to = inventory.find_skill_index(name).filter(|&to| to != from);
            references.extend(to.map(|to| Reference { from, to, kind }));
        }
    }
    references.sort_unstable();
    references
}
