//! Moves one item into the library.

use std::sync::Arc;

use camino::Utf8Path;
use skillc_manifest::Mode;
use skillc_text::format::quote_shell_path;

use super::planner::LibraryPlanner;
use crate::emit::ownership::ensure_path_free;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::provenance::OriginalEntry;
use crate::reason::Reason;
use crate::scan::{CopyLocation, ItemCopy};

impl LibraryPlanner<'_, '_> {
    /// Stores `selected_copy` in the library, and removes the item's other copies and foreign
    /// symlinks from the managed roots.
    pub(super) fn store_item(&mut self, reason: &Arc<Reason>) {
        let item = self.item;
        let unmovable_conflict = item.copies.iter().find_map(|copy| self.check_movable(copy));
        if let Some(conflict) =
            unmovable_conflict.or_else(|| self.decision.conflict.as_deref().cloned())
        {
            return self.builder.findings.push(conflict);
        }
        self.builder.findings.extend(self.detect_reinstall());

        if self.selected_copy.location != CopyLocation::Library
            && !self.store_selected_copy(&item.library_path, reason)
        {
            return;
        }
        for replaced_copy in
            item.iter_non_library_copies().filter(|copy| !std::ptr::eq(*copy, self.selected_copy))
        {
            if replaced_copy.get_hash() != self.selected_copy.get_hash() {
                self.provenance.record_replaced_copy(replaced_copy.get_hash());
            }
            if replaced_copy.location == CopyLocation::Root {
                let library_entry = self.builder.projected.resolve_entry(&item.library_path);
                let backup = self.builder.remove_with_backup(
                    &replaced_copy.canonical,
                    library_entry.as_ref(),
                    reason,
                );
                self.provenance.record_entry(
                    replaced_copy.canonical.get_path(),
                    OriginalEntry::Duplicate(backup),
                );
            }
        }
        for symlink in item.iter_managed_root_symlinks() {
            let original_target = self.builder.get_original_target(symlink).unwrap_or_default();
            self.builder.remove_symlink(symlink, reason);
            self.provenance
                .record_entry(symlink.get_path(), OriginalEntry::Symlink(original_target));
        }
    }

    /// Moves or symlinks `selected_copy` to `library_path`, replacing the existing entry. Returns
    /// false if a foreign entry occupies the path.
    fn store_selected_copy(&mut self, library_path: &Utf8Path, reason: &Arc<Reason>) -> bool {
        let (selected_copy, provenance) = (self.selected_copy, &mut *self.provenance);
        if let Some(previous) = &self.item.library_entry {
            self.builder.remove_library_entry(
                previous,
                provenance,
                Some(&selected_copy.canonical),
                reason,
            );
        } else if !ensure_path_free(
            self.context,
            self.resolution,
            self.builder,
            library_path,
            reason,
        ) {
            return false;
        }
        if selected_copy.location == CopyLocation::Root {
            self.builder.move_item(selected_copy.canonical.get_path(), library_path, reason);
            if selected_copy.is_git_clone() {
                let title =
                    format!("{} is a git clone, and its repository moves with it", self.item.id);
                let fix = format!(
                    "update it with `git -C {} pull`, then `skillc apply`",
                    quote_shell_path(&self.context.workspace.format_path(library_path))
                );
                self.builder
                    .findings
                    .push(Finding::new(Level::Note, FindingCode::Clone, title).with_fix(fix));
            }
            provenance.record_entry(selected_copy.canonical.get_path(), OriginalEntry::Original);
        } else {
            self.builder.create_symlink(
                library_path,
                self.builder
                    .compute_symlink_target(library_path, selected_copy.canonical.get_path()),
                reason,
            );
            self.builder.symlinks_to_recheck.push(library_path.to_owned());
        }
        provenance.replace_content(
            self.item.get_library_copy().map(ItemCopy::get_hash),
            Some(selected_copy.get_hash()),
        );
        true
    }

    fn detect_reinstall(&self) -> Option<Finding> {
        let (workspace, item, mode) = (self.context.workspace, self.item, self.decision.mode);
        let was_hidden = item.locked.as_ref().is_some_and(|previous| !previous.mode.is_installed());
        let is_leak = was_hidden && !mode.is_installed();
        let leaked = item.installed_entries.iter().filter(|entry| {
            is_leak && workspace.find_managed_root_index(entry.get_path()).is_some()
        });
        let entries =
            item.iter_root_copies().chain(item.iter_managed_root_symlinks()).chain(leaked);
        let paths: Vec<String> =
            entries.map(|entry| workspace.format_path(entry.get_path())).collect();
        let finding = match mode {
            _ if paths.is_empty() => return None,
            Mode::Lazy | Mode::Pointer | Mode::Inline | Mode::Off if is_leak => Finding::new(
                Level::Drift,
                FindingCode::Leak,
                format!("{} is {mode}, but is back in a root", item.id),
            ),
            _ => item.library_entry.as_ref().map(|_| {
                Finding::new(
                    Level::Drift,
                    FindingCode::Reinstalled,
                    format!("{} was installed again", item.id),
                )
            })?,
        };
        Some(finding.with_details(paths).with_fix("`skillc apply`"))
    }

    fn check_movable(&self, copy: &ItemCopy) -> Option<Finding> {
        let cause = copy.get_move_blocker()?;
        let finding = Finding::new(
            Level::Conflict,
            FindingCode::Unreadable,
            format!("{} cannot be managed: {cause}", self.item.id),
        );
        let name = skillc_text::format::quote_shell_word(&self.item.id.name);
        let fix = format!("repair it, or leave it where it is with `skillc mode {name} resident`");
        Some(
            finding
                .with_details([self.context.workspace.format_path(copy.canonical.get_path())])
                .with_fix(fix)
                .with_causing_item(&self.item.id),
        )
    }
}
