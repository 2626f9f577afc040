//! Computes the entries that install library items in roots and scopes.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use oxc_index::IndexVec;
use rayon::prelude::*;
use skillc_disk::{FsEntry, join_shared};
use skillc_harness::ItemKind;

use super::desired::{CollisionPolicy, DesiredEntries, DesiredEntry};
use super::library::ItemLocation;
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::generate::overlay;
use crate::item::ItemIndex;
use crate::layout::ItemLayout;
use crate::placement::{Placement, needs_copy};
use crate::plan::PlanBuilder;
use crate::provenance::OriginalEntry;
use crate::reason::Reason;
use crate::resolve::Resolution;

/// Adds the desired entries of each item in the library to `outputs`, and returns every item's layout.
pub(super) fn install_items(
    context: &CompileContext,
    resolution: &Resolution,
    placements: Vec<Placement>,
    locations: Vec<ItemLocation>,
    builder: &mut PlanBuilder,
    all_desired_entries: &mut DesiredEntries,
) -> IndexVec<ItemIndex, ItemLayout> {
    let install_reason = Reason::new("installed from the library", None);
    let unmanaged_root_reason = Reason::new("an unmanaged root keeps its skills", None);
    let install_item = |(index, (placement, location)): (ItemIndex, (Placement, ItemLocation))| {
        let mut item_layout = ItemLayout {
            root_indexes: placement.roots,
            overlay_spec: placement.overlay,
            provenance: location.provenance,
            path: location.path,
            entries: location.root_entries,
        };
        if !item_layout.is_in_library() {
            return (item_layout, (Vec::new(), None));
        }
        let desired_entries = Vec::with_capacity(item_layout.root_indexes.len());
        let mut installer = ItemInstaller {
            context,
            resolution,
            builder,
            index,
            item_layout: &mut item_layout,
            desired_entries,
            conflict: None,
        };
        installer.install_globally(&install_reason, &unmanaged_root_reason);
        installer.install_foreign_symlink_targets(&install_reason);
        installer.install_in_scopes();
        installer.build_overlay();
        let desired = (installer.desired_entries, installer.conflict);
        (item_layout, desired)
    };
    let items = resolution.inventory.list_indexes().zip(placements.into_par_iter().zip(locations));
    let (layouts, installed): (Vec<_>, Vec<_>) = items.map(install_item).unzip();
    all_desired_entries
        .reserve(installed.iter().map(|(desired_entries, _)| desired_entries.len()).sum());
    for (desired_entries, conflict) in installed {
        all_desired_entries.extend(desired_entries);
        builder.findings.extend(conflict.map(|conflict| *conflict));
    }
    layouts.into()
}

struct ItemInstaller<'i> {
    context: &'i CompileContext<'i>,
    resolution: &'i Resolution,
    builder: &'i PlanBuilder<'i>,
    index: ItemIndex,
    item_layout: &'i mut ItemLayout,
    desired_entries: Vec<DesiredEntry>,
    conflict: Option<Box<Finding>>,
}

impl ItemInstaller<'_> {
    fn install_globally(
        &mut self,
        install_reason: &Arc<Reason>,
        unmanaged_root_reason: &Arc<Reason>,
    ) {
        let (context, resolution, builder) = (self.context, self.resolution, self.builder);
        let (item, decision) = resolution.get_item(self.index);
        let Some(provenance) = self.item_layout.provenance.clone() else { return };
        let reason = Arc::clone(
            self.item_layout
                .overlay_spec
                .as_ref()
                .map_or(install_reason, |overlay_spec| &overlay_spec.reason),
        );
        let mut remaining_roots = self.item_layout.root_indexes.clone();
        for (path, original_entry) in provenance.get_entries() {
            let root = context.workspace.find_managed_root_index(path);
            remaining_roots.retain(|&other| Some(other) != root);
            let path = Arc::from(path.as_path());
            let original_target = if let OriginalEntry::Installed(original_target) = original_entry
            {
                original_target.clone()
            } else {
                None
            };
            if root.is_none() {
                self.desired_entries.push(
                    DesiredEntry::from_symlink_target(
                        path,
                        Arc::clone(&item.library_path),
                        original_target,
                        unmanaged_root_reason,
                    )
                    .with_collision_policy(CollisionPolicy::Skip),
                );
            } else if decision.mode.is_installed() {
                self.add_root_entry(path, original_target, CollisionPolicy::Conflict, &reason);
            }
        }
        for root in remaining_roots.into_iter().filter(|_| decision.mode.is_installed()) {
            // A root keeps its existing copy of a resident skill, including a copy that this plan
            // has just restored.
            let existing = item.root_entries.iter().map(|existing| existing.entry.get_path());
            let original_entries = item
                .get_library_provenance()
                .into_iter()
                .flat_map(|provenance| provenance.get_entries());
            let restored = original_entries.filter(|(_, original_entry)| {
                !matches!(original_entry, OriginalEntry::Installed(_))
            });
            let existing_path =
                existing.chain(restored.map(|(path, _)| path.as_path())).find(|path| {
                    context.workspace.find_root_index(path) == Some(root)
                        && !builder.is_path_free(path)
                });
            match existing_path {
                Some(existing_path) => self.item_layout.entries.push(existing_path.into()),
                None => self.add_root_entry(
                    join_shared(&context.workspace.roots[root].path, &item.id.to_root_path()),
                    None,
                    CollisionPolicy::Conflict,
                    &reason,
                ),
            }
        }
    }

    /// Keeps each managed entry that a foreign symlink resolves through, since that symlink may be
    /// another root's only path to the item.
    fn install_foreign_symlink_targets(&mut self, install_reason: &Arc<Reason>) {
        let (context, resolution, (item, decision)) =
            (self.context, self.resolution, self.resolution.get_item(self.index));
        let retained_symlinks = item
            .iter_managed_root_symlinks()
            .filter(|symlink| !self.builder.is_path_free(symlink.get_path()));
        let hops: Vec<_> = retained_symlinks
            .flat_map(|symlink| resolution.inventory.scanned.list_symlink_hops(symlink))
            .collect();
        for installed_entry in item
            .installed_entries
            .iter()
            .filter(|installed_entry| hops.iter().any(|hop| hop == installed_entry.get_path()))
        {
            if decision.mode.is_installed()
                && context.workspace.find_managed_root_index(installed_entry.get_path()).is_some()
            {
                self.add_root_entry(
                    installed_entry.get_shared_path(),
                    None,
                    CollisionPolicy::Conflict,
                    install_reason,
                );
            }
        }
    }

    fn install_in_scopes(&mut self) {
        let (context, resolution) = (self.context, self.resolution);
        let id = &resolution.inventory.items[self.index].id;
        if resolution.decisions[self.index].mode.is_installed() {
            return;
        }
        for (directory, scope) in context.workspace.scopes.iter().zip(&resolution.scopes) {
            let Some((_, reason)) = scope.items.get(&self.index) else { continue };
            for root in directory
                .target_roots
                .iter()
                .map(|&root| &context.workspace.roots[root])
                .filter(|root| root.kind == id.kind)
            {
                let path = join_shared(&root.path, &id.to_root_path());
                // A project's existing symlink to this skill is retargeted like any other foreign
                // symlink.
                let previous_target = context.initial.resolve_entry(&path).filter(|_| {
                    resolution.inventory.scanned.get_entry(&path).is_some_and(|entry| {
                        !resolution
                            .inventory
                            .classifier
                            .is_managed(&entry, &resolution.inventory.scanned)
                    })
                });
                let is_this_skill = |canonical: FsEntry| {
                    resolution.inventory.items[self.index].copies.iter().any(|item_copy| {
                        item_copy.canonical.get_disk_path() == Some(canonical.get_path())
                    })
                };
                if resolution.inventory.state.retargeted_symlinks.contains_key(&*path)
                    || previous_target.is_some_and(is_this_skill)
                {
                    self.item_layout.entries.push(path);
                } else {
                    self.add_root_entry(path, None, CollisionPolicy::Warn, reason);
                }
            }
        }
    }

    fn add_root_entry(
        &mut self,
        path: Arc<Utf8Path>,
        original_target: Option<Utf8PathBuf>,
        collision_policy: CollisionPolicy,
        reason: &Arc<Reason>,
    ) {
        let item = &self.resolution.inventory.items[self.index];
        self.item_layout.entries.push(Arc::clone(&path));
        let desired = if self.is_copied() {
            self.build_directory_entry(&path, reason)
        } else if self.item_layout.overlay_spec.is_some() {
            Some(DesiredEntry::from_symlink_target(
                path,
                self.context.workspace.get_overlay_entry(&item.id),
                None,
                reason,
            ))
        } else {
            Some(DesiredEntry::from_symlink_target(
                path,
                Arc::clone(&item.library_path),
                original_target,
                reason,
            ))
        };
        self.desired_entries
            .extend(desired.map(|desired| desired.with_collision_policy(collision_policy)));
    }

    fn build_overlay(&mut self) {
        let id = &self.resolution.inventory.items[self.index].id;
        let overlay_spec = self.item_layout.overlay_spec.as_ref();
        if (overlay_spec.is_some() && !self.is_copied())
            || needs_copy(self.context, self.resolution, self.index)
        {
            let decision = &self.resolution.decisions[self.index];
            let reason = Arc::clone(
                overlay_spec.map_or(&decision.reason, |overlay_spec| &overlay_spec.reason),
            );
            let desired = self
                .build_directory_entry(&self.context.workspace.get_overlay_directory(id), &reason);
            self.desired_entries.extend(desired);
        }
    }

    /// Returns whether the item is installed as a copy. An agent or command is a single file that
    /// cannot contain a marker, so it is always symlinked.
    fn is_copied(&self) -> bool {
        self.context.workspace.installs_copies
            && self.resolution.inventory.items[self.index].id.kind == ItemKind::Skill
    }

    fn build_directory_entry(
        &mut self,
        path: &Utf8Path,
        reason: &Arc<Reason>,
    ) -> Option<DesiredEntry> {
        let item = &self.resolution.inventory.items[self.index];
        if overlay::is_up_to_date(
            self.context,
            self.resolution,
            self.builder,
            self.index,
            self.item_layout.overlay_spec.as_ref(),
            path,
        ) {
            return Some(DesiredEntry::from_up_to_date_path(path, reason));
        }
        match overlay::generate_directory(
            self.context,
            self.resolution,
            self.builder,
            self.index,
            self.item_layout.overlay_spec.as_ref(),
            path,
        ) {
            Ok(generated) => Some(DesiredEntry::from_generated_directory(path, generated, reason)),
            Err(cause) => {
                let title = format!("cannot make an overlay of {}: {cause}", item.id);
                let fix = "repair its frontmatter, or give it a mode that needs no overlay";
                self.conflict = Some(
                    Finding::new(Level::Conflict, FindingCode::Overlay, title)
                        .with_fix(fix)
                        .with_causing_item(&item.id)
                        .into(),
                );
                None
            }
        }
    }
}
