//! Detects when compilation needs a second pass.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::FsEntry;

use crate::context::CompileContext;
use crate::finding::Level;
use crate::layout::{ItemLayout, Layout};
use crate::placement::is_overwritten;
use crate::plan::PlanBuilder;
use crate::resolve::{Decision, Resolution};
use crate::scan::Item;

/// Returns whether the steps change the scan result, so that the projected snapshot must be
/// compiled again:
///
/// - A restored item may have alternative copies in the roots, one of which may now be selected.
/// - Indexes and forwarders name a restored item by the path of the copy that a scan selects.
/// - An item that overwrote the library copy may have no other reason to stay in the library.
/// - A broken symlink in a managed root may now resolve to an item.
pub(crate) fn needs_another_pass(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    builder: &PlanBuilder,
) -> bool {
    let has_alternatives = |item: &Item| {
        let is_other_copy = |canonical: &Utf8PathBuf| {
            item.copies
                .first()
                .is_some_and(|first_copy| first_copy.canonical.get_path() != canonical)
        };
        item.root_entries
            .iter()
            .filter_map(|root_entry| root_entry.canonical_path.as_ref())
            .any(is_other_copy)
            || item
                .provenance
                .as_ref()
                .is_some_and(|provenance| !provenance.get_replaced_hashes().is_empty())
    };
    let needs_rescan = |((item, decision), item_layout): ((&Item, &Decision), &ItemLayout)| {
        let is_restored = item.library_entry.is_some() && !item_layout.is_in_library();
        let is_referenced_in_place = decision.is_lazy_in_place || decision.rejected_mode.is_some();
        (is_restored && (is_referenced_in_place || has_alternatives(item)))
            || decision
                .get_selected_copy(item)
                .is_some_and(|selected_copy| is_overwritten(context, item, selected_copy))
    };
    let broken = resolution.inventory.broken_symlinks.iter().map(FsEntry::get_path);
    let restored = builder
        .symlinks_to_recheck
        .iter()
        .filter(|symlink| builder.state.retargeted_symlinks.contains_key(*symlink));
    let is_repaired = |symlink: &Utf8Path| {
        context.workspace.find_managed_root_index(symlink).is_some()
            && builder.projected.resolve_entry(symlink).is_some()
    };
    (resolution.list_items().zip(&layout.items).any(needs_rescan)
        || broken.chain(restored.map(AsRef::as_ref)).any(is_repaired))
        && builder.findings.iter().all(|finding| finding.level != Level::Conflict)
}
