//! Keeps `../name` references valid, whether the kernel resolves `..` or a client normalizes it
//! lexically.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use skillc_harness::ItemKind;

use super::desired::{CollisionPolicy, DesiredEntries, DesiredEntry};
use crate::context::CompileContext;
use crate::item::ItemIndex;
use crate::layout::Layout;
use crate::placement::list_sibling_names;
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::resolve::Resolution;
use crate::workspace::RootRole;

/// Adds symlinks in the library and in the overlays directory to the siblings that their skills
/// reference.
pub(super) fn add_sibling_symlinks(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    builder: &mut PlanBuilder,
    desired_entries: &mut DesiredEntries,
) {
    let reason = Reason::new("keep `../` paths between skills working", None);
    let workspace = context.workspace;
    let is_in_library = |name: &str| {
        resolution
            .inventory
            .find_skill_index(name)
            .is_some_and(|skill| layout.items[skill].is_in_library())
    };
    let mut pending: Vec<ItemIndex> =
        layout.items.indices().filter(|&item| layout.items[item].is_in_library()).collect();
    let mut symlinked_names = BTreeSet::new();
    while let Some(index) = pending.pop() {
        for name in list_sibling_names(resolution, index, false)
            .into_iter()
            .filter(|name| !is_in_library(name))
        {
            if let Some(target) = find_in_roots(context, resolution, layout, builder, index, name)
                && symlinked_names.insert(name)
            {
                desired_entries.push(
                    DesiredEntry::from_symlink_target(
                        workspace.library.join(name),
                        target,
                        None,
                        &reason,
                    )
                    .with_collision_policy(CollisionPolicy::Skip),
                );
                // The sibling is now read through its library path, so its own siblings are
                // required there too.
                pending.extend(resolution.inventory.find_skill_index(name));
            }
        }
    }
    let has_overlay = |name: &str| {
        resolution
            .inventory
            .find_skill_index(name)
            .is_some_and(|skill| layout.items[skill].overlay_spec.is_some())
    };
    for (index, item_layout) in
        layout.items.iter_enumerated().filter(|_| !workspace.installs_copies)
    {
        let Some(overlay_spec) = &item_layout.overlay_spec else { continue };
        for name in list_sibling_names(resolution, index, false) {
            if !overlay_spec.rewritten_siblings.contains(name)
                && !has_overlay(name)
                && (is_in_library(name) || symlinked_names.contains(name))
            {
                let path = workspace.get_overlays_directory(ItemKind::Skill).join(name);
                desired_entries.push(DesiredEntry::from_symlink_target(
                    path,
                    workspace.library.join(name),
                    None,
                    &reason,
                ));
            }
        }
    }
}

/// Returns the path of the entry `name` that was adjacent to skill `referrer_index`. Searches every
/// managed root if that skill was not adopted from a root.
fn find_in_roots(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    builder: &PlanBuilder,
    referrer_index: ItemIndex,
    name: &str,
) -> Option<Utf8PathBuf> {
    let roots = &context.workspace.roots;
    let provenance = layout.items[referrer_index].provenance.as_ref();
    let is_rootless = provenance.is_some_and(|provenance| !provenance.is_adopted());
    let fallback_roots =
        roots.indices().filter(|&root| is_rootless && roots[root].role == RootRole::Managed);
    let root_candidates = layout.items[referrer_index]
        .root_indexes
        .iter()
        .copied()
        .chain(fallback_roots)
        .map(|root| roots[root].path.join(name));
    let original_sibling_path = provenance
        .and_then(|provenance| provenance.get_original_path())
        .map(|original_path| original_path.with_file_name(name));
    root_candidates.chain(original_sibling_path).find(|path| {
        let item_exists = || {
            resolution
                .inventory
                .find_skill_index(name)
                .is_none_or(|skill| layout.items[skill].path.is_some())
        };
        // A later step restores this symlink's original target.
        if builder.state.retargeted_symlinks.contains_key(path)
            && item_exists()
            && !builder.is_path_free(path)
        {
            return true;
        }
        let entry = builder.projected.get_entry(path).filter(|entry| {
            builder.projected.follow_symlink(entry).is_some_and(|canonical| {
                !resolution.inventory.classifier.is_managed(&canonical, &builder.projected)
            })
        });
        entry.is_some_and(|entry| {
            !resolution.inventory.classifier.is_managed(&entry, &builder.projected)
        })
    })
}
