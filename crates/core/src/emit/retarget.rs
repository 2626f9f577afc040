//! Retargets foreign symlinks so that none breaks, and restores each original target once it
//! resolves again.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use skillc_disk::{FileType, FsEntry, Op, Snapshot, compute_absolute_target};

use crate::context::CompileContext;
use crate::file_tree;
use crate::item::SKILL_FILE;
use crate::layout::Layout;
use crate::plan::{Moves, PlanBuilder, apply_moves};
use crate::reason::Reason;
use crate::resolve::Resolution;
use crate::scan::{CopyLocation, Inventory, ItemCopy};

/// Exceeds the length of any realistic symlink chain, and terminates traversal of a cycle.
const MAX_SYMLINK_HOPS: usize = 8;

pub(super) fn retarget_symlinks(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    builder: &mut PlanBuilder,
) {
    let (moves, after) = (builder.moves.clone(), builder.projected.clone());
    let path_map =
        LazyCell::new(|| build_item_path_map(context, resolution, layout, &after, moves));
    let PlanBuilder { state, projected: snapshot, .. } = builder;
    state.retargeted_symlinks.retain(|path, record| {
        snapshot.get_entry(path).is_some_and(|symlink| {
            symlink.get_path() == path
                && symlink.get_symlink_target() == Some(&record.current_target)
        })
    });
    let unmanaged_symlinks = list_unmanaged_skill_symlinks(resolution, builder);
    let mut retargeter = SymlinkRetargeter {
        context,
        resolution,
        has_changes: !builder.steps.is_empty(),
        // Applied twice, since an item may first move with the library to its new path.
        map_moved_path: &|path| apply_moves(&apply_moves(path, &path_map), &path_map),
        reason: Reason::new("keep other symlinks working", None),
        builder,
    };
    let nested_symlinks = retargeter.retarget_root_symlinks();
    retargeter.retarget_nested_symlinks(
        layout,
        nested_symlinks.into_iter().chain(unmanaged_symlinks.iter().cloned()),
    );
    record_repaired_symlinks(context, resolution, unmanaged_symlinks, builder);
}

struct SymlinkRetargeter<'m, 'a> {
    context: &'m CompileContext<'m>,
    resolution: &'m Resolution,
    builder: &'m mut PlanBuilder<'a>,
    /// If false, the plan has no other steps, and valid symlinks are left unchanged.
    has_changes: bool,
    /// Maps a path before the plan to the corresponding path after it.
    map_moved_path: &'m dyn Fn(&Utf8Path) -> Utf8PathBuf,
    reason: Arc<Reason>,
}

impl SymlinkRetargeter<'_, '_> {
    /// Retargets the symlinks in roots and the library. Returns the previously retargeted symlinks
    /// located elsewhere.
    fn retarget_root_symlinks(&mut self) -> Vec<Utf8PathBuf> {
        let workspace = self.context.workspace;
        let retargeted = self.builder.state.retargeted_symlinks.keys();
        let retargeted = retargeted
            .filter(|path| !path.starts_with(&workspace.directories.state_directory))
            .cloned();
        let (in_roots, nested_symlinks): (Vec<_>, Vec<_>) = retargeted.partition(|path| {
            workspace.find_root_index(path).is_some() || path.parent() == Some(&workspace.library)
        });
        let mut symlinks: BTreeMap<_, _> = in_roots.into_iter().map(|path| (path, None)).collect();
        if self.has_changes {
            let valid_symlinks =
                list_valid_symlinks(self.context, self.resolution, self.builder).into_iter();
            symlinks.extend(valid_symlinks.map(|(path, to)| (path, Some(to))));
        }
        let is_retargeted =
            |path: &Utf8Path| self.builder.state.retargeted_symlinks.contains_key(path);
        let mut symlinks: Vec<_> = (symlinks.into_iter())
            .filter(|(path, _)| {
                is_retargeted(path) || self.builder.projected.resolve_entry(path).is_none()
            })
            .filter_map(|(path, previous_target)| {
                Some((self.builder.projected.get_entry(&path)?, previous_target))
            })
            .collect();
        // Process short chains first: a symlink that resolves through another may need no change
        // once that one is repaired.
        symlinks.sort_by_cached_key(|(symlink, _)| self.count_remaining_hops(symlink));
        for (symlink, previous_target) in symlinks {
            self.retarget_root_symlink(&symlink, previous_target);
        }
        nested_symlinks
    }

    /// Returns the number of hops that follow `symlink`, using the original target of each.
    fn count_remaining_hops(&self, symlink: &FsEntry) -> usize {
        let snapshot = &self.builder.projected;
        let get_next_hop = |symlink: &FsEntry| {
            snapshot.get_entry(&compute_absolute_target(
                symlink.get_path(),
                &self.builder.get_original_target(symlink)?,
            ))
        };
        successors(get_next_hop(symlink), get_next_hop).take(MAX_SYMLINK_HOPS).count()
    }

    /// Restores the original target of `symlink` if that resolves; otherwise retargets it to that
    /// path's new location.
    fn retarget_root_symlink(&mut self, symlink: &FsEntry, previous_target: Option<Utf8PathBuf>) {
        let Self { builder, reason, map_moved_path, .. } = self;
        let Some(original_target) = builder.get_original_target(symlink) else { return };
        // Test on a projected snapshot, since the target may resolve through this same symlink.
        let mut trial_snapshot = builder.projected.clone();
        trial_snapshot.apply_op(&Op::Link {
            path: symlink.get_shared_path(),
            target: original_target.as_path().into(),
        });
        if trial_snapshot.resolve_entry(symlink.get_path()).is_some() {
            return builder.retarget_symlink(symlink, original_target, reason);
        }
        if !self.has_changes {
            return;
        }
        let original_target_path = builder
            .projected
            .resolve_parent(&compute_absolute_target(symlink.get_path(), &original_target));
        // The original target of a restored symlink may no longer resolve to its skill, so try
        // fallbacks.
        let candidates =
            [Some(&*original_target_path), previous_target.as_deref(), Some(symlink.get_path())];
        match candidates
            .into_iter()
            .flatten()
            .find_map(|path| builder.projected.resolve_entry(&map_moved_path(path)))
        {
            Some(target) => builder.retarget_symlink(
                symlink,
                builder.compute_symlink_target(symlink.get_path(), target.get_path()),
                reason,
            ),
            None if previous_target.is_some() => builder.remove_symlink(symlink, reason),
            None => {}
        }
    }

    fn retarget_nested_symlinks(
        &mut self,
        layout: &Layout,
        others: impl Iterator<Item = Utf8PathBuf>,
    ) {
        let Self { context, resolution, builder, reason, map_moved_path, .. } = self;
        let mut symlinks = list_item_symlinks(resolution, layout, builder);

        for path in others {
            symlinks.entry(path.clone()).or_insert(path);
        }
        if builder.steps.is_empty() {
            symlinks.retain(|path, _| builder.projected.resolve_entry(path).is_none());
        }
        // Other symlinks may resolve through a skill's `SKILL.md`, so process those symlinks first.
        let (documents, others): (Vec<_>, Vec<_>) =
            symlinks.into_iter().partition(|(path, _)| path.ends_with(SKILL_FILE));
        for (path, original_path) in documents.into_iter().chain(others) {
            let is_at_original_path =
                path == original_path && !path.starts_with(&context.workspace.library);
            retarget_nested_symlink(
                builder,
                (&path, is_at_original_path),
                &original_path,
                map_moved_path,
                reason,
            );
        }
    }
}

fn record_repaired_symlinks(
    context: &CompileContext,
    resolution: &Resolution,
    unmanaged_symlinks: Vec<Utf8PathBuf>,
    builder: &mut PlanBuilder,
) {
    if builder.steps.is_empty() {
        return;
    }
    let Inventory {
        items,
        broken_symlinks: broken_links,
        managed_entries,
        foreign_symlinks: symlinks,
        ..
    } = &*resolution.inventory;
    let is_repaired = |path: &&Utf8Path| {
        context.initial.resolve_entry(path).is_none()
            && builder.projected.resolve_entry(path).is_some()
    };
    let paths =
        broken_links.par_iter().chain(managed_entries).chain(symlinks).map(FsEntry::get_path);
    let nested_symlinks =
        items.iter().flat_map(|item| &item.copies).flat_map(ItemCopy::iter_external_symlinks);
    let mut repaired: BTreeSet<_> = paths.filter(is_repaired).map(Utf8Path::to_owned).collect();
    repaired.extend(
        nested_symlinks.chain(unmanaged_symlinks).filter(|symlink| is_repaired(&symlink.as_path())),
    );
    builder.state.repaired_symlinks = repaired;
}

/// Returns the symlinks that resolved before the plan and still exist after it, or that the plan
/// restores, each with its previous target.
fn list_valid_symlinks(
    context: &CompileContext,
    resolution: &Resolution,
    builder: &PlanBuilder,
) -> Vec<(Utf8PathBuf, Utf8PathBuf)> {
    let canonical =
        |path: &Utf8Path| Some(context.initial.resolve_entry(path)?.get_path().to_owned());
    let existing = resolution
        .inventory
        .foreign_symlinks
        .par_iter()
        .chain(&resolution.inventory.broken_symlinks);
    let restored = builder.symlinks_to_recheck.par_iter().filter_map(|path| {
        let target = builder.projected.get_entry(path)?.get_absolute_target()?;
        Some((path.clone(), canonical(&target).unwrap_or(target)))
    });
    existing
        .filter(|symlink| !builder.is_path_free(symlink.get_path()))
        .filter_map(|symlink| Some((symlink.get_path().to_owned(), canonical(symlink.get_path())?)))
        .chain(restored)
        .collect()
}

/// Returns a map from the current path to the original path of each symlink that points outside its
/// item. Excludes checkouts, which are never edited.
fn list_item_symlinks(
    resolution: &Resolution,
    layout: &Layout,
    builder: &PlanBuilder,
) -> BTreeMap<Utf8PathBuf, Utf8PathBuf> {
    let mut symlinks = BTreeMap::new();
    for (item, item_layout) in resolution.inventory.items.iter().zip(&layout.items) {
        let in_checkout = item.get_checkout_symlink().is_some();
        let is_editable = |location| {
            location == CopyLocation::Root || (location == CopyLocation::Library && !in_checkout)
        };
        for copy in item.copies.iter().filter(|item_copy| {
            is_editable(item_copy.location) && !item_copy.content.external_symlinks.is_empty()
        }) {
            let directory = builder.map_moved_path(copy.canonical.get_path());
            let provenance =
                item_layout.provenance.as_ref().filter(|_| directory == *item.library_path);
            let original_directory = provenance
                .and_then(|provenance| provenance.get_original_path())
                .unwrap_or(&directory);
            symlinks.extend(
                copy.content
                    .external_symlinks
                    .iter()
                    .map(|symlink| (directory.join(symlink), original_directory.join(symlink))),
            );
        }
    }
    symlinks
}

/// Returns the external symlinks in unmanaged skills. The scan skips those skills, so they are
/// traversed only if the plan has steps.
fn list_unmanaged_skill_symlinks(
    resolution: &Resolution,
    builder: &PlanBuilder,
) -> Vec<Utf8PathBuf> {
    let items = resolution.inventory.items.iter().filter(|_| !builder.steps.is_empty());
    let directories = items.flat_map(|item| {
        let entries = item.root_entries.iter().map(|root_entry| &root_entry.entry);
        entries.filter(|entry| {
            entry.get_file_type() == FileType::Directory
                && item
                    .copies
                    .iter()
                    .all(|item_copy| item_copy.canonical.get_path() != entry.get_path())
        })
    });
    let tree_files =
        directories.filter_map(|directory| file_tree::list_files(directory).ok()).flatten();
    tree_files
        .filter(file_tree::TreeFile::is_external_symlink)
        .map(|tree_file| tree_file.entry.get_path().to_owned())
        .collect()
}

/// Retargets the symlink at `path` inside an item to the entry that its original target referred to
/// from `original_path`.
fn retarget_nested_symlink(
    builder: &mut PlanBuilder,
    (path, is_at_original_path): (&Utf8Path, bool),
    original_path: &Utf8Path,
    map_moved_path: &dyn Fn(&Utf8Path) -> Utf8PathBuf,
    reason: &Arc<Reason>,
) {
    let Some(symlink) =
        builder.projected.get_entry(path).filter(|symlink| symlink.get_path() == path)
    else {
        return;
    };
    let Some(original_target) = builder.get_original_target(&symlink) else { return };
    let canonical = |path: &Utf8Path| {
        builder.projected.resolve_entry(path).map(|canonical| canonical.get_path().to_owned())
    };
    let intended_target = map_moved_path(&compute_absolute_target(original_path, &original_target));
    let resolved_original_target = canonical(&compute_absolute_target(path, &original_target));
    let new_target = match canonical(&intended_target) {
        // In its original root the symlink may resolve to an overlay, like any other path in that
        // root.
        _ if resolved_original_target.is_some() && is_at_original_path => original_target,
        Some(intended_target) if Some(&intended_target) == resolved_original_target.as_ref() => {
            original_target
        }
        // The target is absolute, so that it is valid in every copy of the item.
        Some(_) => intended_target,
        None if (!is_at_original_path || original_target.is_absolute())
            && builder.projected.follow_symlink(&symlink).is_some() =>
        {
            return;
        }
        None => original_target,
    };
    builder.retarget_symlink(&symlink, new_target, reason);
}

/// Extends `path_map` so that each former path of an item maps to the item's path after the plan.
fn build_item_path_map(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    after: &Snapshot,
    mut path_map: Moves,
) -> Moves {
    for (item, item_layout) in resolution.inventory.items.iter().zip(&layout.items) {
        let Some(item_path) = item_layout
            .path
            .as_ref()
            .filter(|_| item_layout.is_in_library() || item.library_entry.is_some())
        else {
            continue;
        };
        let original_paths = item
            .provenance
            .iter()
            .flat_map(|provenance| provenance.get_entries().keys().map(AsRef::as_ref));
        let entries =
            item.iter_managed_root_entries().chain(&item.installed_entries).map(FsEntry::get_path);
        let installed_paths =
            item_layout.entries.iter().filter(|_| item_layout.is_in_library()).map(AsRef::as_ref);
        let overlay = context.workspace.get_overlay_entry(&item.id);
        for path in original_paths
            .chain(entries)
            .chain(installed_paths)
            .chain([&*item.library_path, &overlay])
        {
            if item_layout.is_in_library() || after.resolve_entry(path).is_none() {
                path_map.entry(path.to_owned()).or_insert_with(|| item_path.to_path_buf());
            }
        }
    }
    path_map
}
