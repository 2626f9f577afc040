//! Restores one item to the roots that it came from.

use std::sync::Arc;

use camino::Utf8Path;

use super::planner::LibraryPlanner;
use crate::context::CompileContext;
use crate::emit::ownership::{ensure_path_free, remove_managed_entry};
use crate::finding::Finding;
use crate::plan::PlanBuilder;
use crate::provenance::OriginalEntry;
use crate::reason::Reason;
use crate::resolve::Resolution;
use crate::scan::CopyLocation;

impl LibraryPlanner<'_, '_> {
    /// Restores every original entry of the item. Entries that an installer has created since are
    /// kept.
    pub(super) fn restore_item(&mut self, reason: &Arc<Reason>) {
        let (context, resolution, item) = (self.context, self.resolution, self.item);
        let Some(entry) = &item.library_entry else { return };
        let original_path =
            self.provenance.get_original_path().cloned().filter(|_| self.provenance.is_adopted());
        let existing_entry = original_path
            .as_ref()
            .and_then(|path| resolution.inventory.scanned.resolve_entry(path));
        let mut reinstalled = item.iter_non_library_copies().find(|item_copy| {
            existing_entry
                .as_ref()
                .is_some_and(|existing| existing.get_path() == item_copy.canonical.get_path())
        });
        if let Some((reinstalled_copy, path)) = reinstalled.zip(original_path.as_ref()) {
            if let Some(conflict) = &self.decision.conflict {
                return self.builder.findings.push(Finding::clone(conflict));
            }
            let is_outdated = self.selected_copy.location == CopyLocation::Library
                && reinstalled_copy.get_hash() != self.selected_copy.get_hash();
            if let Some(outdated_entry) =
                self.builder.projected.get_entry(path).filter(|_| is_outdated)
            {
                self.builder.remove_with_backup(
                    &outdated_entry,
                    Some(&self.selected_copy.canonical),
                    reason,
                );
                reinstalled = None;
            }
        }
        let canonical = item
            .get_library_copy()
            .map(|copy| self.builder.map_moved_path(copy.canonical.get_path()));
        for (path, original_entry) in self
            .provenance
            .get_entries()
            .iter()
            .filter(|(path, _)| Some(*path) != original_path.as_ref())
        {
            restore_entry(
                context,
                resolution,
                self.builder,
                path,
                original_entry,
                canonical.as_deref(),
                reason,
            );
        }
        match (original_path, reinstalled) {
            _ if !self.provenance.is_adopted() => self.provenance.forget_restored_entries(),
            (Some(path), None) if entry.get_symlink_target().is_none() => {
                if ensure_path_free(context, resolution, self.builder, &path, reason) {
                    self.builder.move_item(entry.get_path(), &path, reason);
                }
            }
            (_, reinstalled_copy) => drop(self.builder.remove_with_backup(
                entry,
                reinstalled_copy.map(|reinstalled_copy| &reinstalled_copy.canonical),
                reason,
            )),
        }
    }
}

/// Restores the symlink or duplicate at `path`, unless a foreign entry now occupies `path`.
fn restore_entry(
    context: &CompileContext,
    resolution: &Resolution,
    builder: &mut PlanBuilder,
    path: &Utf8Path,
    original_entry: &OriginalEntry,
    library_copy: Option<&Utf8Path>,
    reason: &Arc<Reason>,
) {
    if matches!(original_entry, OriginalEntry::Installed(_))
        || !remove_managed_entry(context, resolution, builder, path, reason)
    {
        return;
    }
    let backup = match original_entry {
        OriginalEntry::Symlink(target) => {
            builder.symlinks_to_recheck.push(path.to_owned());
            return builder.create_symlink(path, target.clone(), reason);
        }
        OriginalEntry::Duplicate(Some(name)) => {
            Some(context.workspace.directories.get_backups_directory().join(&**name))
        }
        _ => None,
    };
    if let Some(source) =
        backup.as_deref().filter(|backup| !builder.is_path_free(backup)).or(library_copy)
    {
        builder.copy_item(source, path, reason);
    }
}
