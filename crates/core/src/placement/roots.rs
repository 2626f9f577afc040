//! Selects the roots in which an item belongs.

use camino::Utf8Path;

use crate::scan::Item;
use crate::workspace::{RootIndex, RootRole, Workspace};

/// Returns the root names that the lock records for `item`.
pub(super) fn get_locked_root_names(item: &Item) -> &[String] {
    item.locked.as_ref().map_or(&[], |locked| &locked.roots)
}

/// Returns the indexes of the managed roots that provide `item`: the roots where it was found, and
/// those in `locked_names`. If it was adopted from a root on no machine, adds the fewest roots that
/// cover every managed harness.
pub(super) fn compute_root_indexes(
    workspace: &Workspace,
    item: &Item,
    locked_names: &[String],
) -> Vec<RootIndex> {
    let (is_in_library, provenance) =
        (item.get_library_copy().is_some(), item.get_library_provenance());
    let find_managed_root = |path: &Utf8Path| workspace.find_managed_root_index(path);
    let mut roots: Vec<RootIndex> = match provenance {
        Some(provenance) => {
            provenance.get_entries().keys().filter_map(|path| find_managed_root(path)).collect()
        }
        None if is_in_library => item
            .installed_entries
            .iter()
            .filter_map(|installed_entry| find_managed_root(installed_entry.get_path()))
            .collect(),
        None => Vec::new(),
    };
    let existing = item.root_entries.iter().map(|root_entry| root_entry.root_index);
    roots.extend(existing.filter(|&root| workspace.roots[root].role == RootRole::Managed));
    for name in locked_names {
        if !roots.iter().any(|&root| workspace.roots[root].has_name(name)) {
            roots.extend(workspace.find_root_by_name(name));
        }
    }
    let is_adopted = provenance.is_some_and(|provenance| provenance.is_adopted());
    if is_in_library && !is_adopted && locked_names.is_empty() {
        roots.extend(workspace.select_covering_roots(item.id.kind, &roots));
    }

    roots.sort_unstable();
    roots.dedup();
    roots
}
