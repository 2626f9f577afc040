//! Finds the `../name` paths that would no longer resolve.

use std::collections::BTreeSet;

use skillc_harness::ItemKind;

use crate::context::CompileContext;
use crate::item::ItemIndex;
use crate::resolve::Resolution;
use crate::workspace::RootIndex;

/// Returns the names of the siblings that are not adjacent to item `index` in every location where
/// it is installed.
pub(super) fn find_siblings_to_rewrite(
    context: &CompileContext,
    resolution: &Resolution,
    index: ItemIndex,
    root_indexes: &[RootIndex],
) -> BTreeSet<String> {
    let decisions = &resolution.decisions;
    let is_global = decisions[index].mode.is_installed();
    let is_unreachable = |name: &&str| {
        let sibling = resolution.inventory.find_skill_index(name);
        let is_in_library = || {
            resolution
                .inventory
                .scanned
                .get_entry(&context.workspace.library.join(name))
                .is_some_and(|entry| !context.workspace.is_sibling_link(&entry))
        };
        let is_in_root = || {
            root_indexes.iter().any(|&root| {
                resolution
                    .inventory
                    .scanned
                    .resolve_entry(&context.workspace.roots[root].path.join(name))
                    .is_some()
            })
        };
        match sibling {
            Some(sibling) if decisions[sibling].selected_copy.is_none() => false,
            Some(sibling) if is_global => !decisions[sibling].mode.is_installed(),
            Some(sibling) => {
                let mut using_scopes =
                    resolution.scopes.iter().filter(|scope| scope.items.contains_key(&index));
                sibling != index
                    && (decisions[sibling].mode.is_installed()
                        || using_scopes.any(|scope| !scope.items.contains_key(&sibling)))
            }
            None if is_global => {
                !is_in_root()
                    && is_in_library()
                    && resolution.inventory.items[index].library_entry.is_some()
            }
            None => is_in_root() || is_in_library(),
        }
    };
    list_sibling_names(resolution, index, true)
        .into_iter()
        .filter(is_unreachable)
        .map(str::to_owned)
        .collect()
}

/// Returns the names that item `index` references as `../name`. Rewriting uses `markdown_only`,
/// since a script resolves siblings from its canonical path.
pub(crate) fn list_sibling_names(
    resolution: &Resolution,
    index: ItemIndex,
    markdown_only: bool,
) -> BTreeSet<&str> {
    let item = &resolution.inventory.items[index];
    let version = resolution.get_selected_copy(index).filter(|_| item.id.kind == ItemKind::Skill);
    let files = version.into_iter().flat_map(|version| &version.content.siblings);
    let files = files.filter(|(file, _)| !markdown_only || file.extension() == Some("md"));
    files
        .flat_map(|(_, names)| names)
        .map(String::as_str)
        .filter(|name| skillc_manifest::name::Name::new(name).is_some())
        .collect()
}
