//! Installs a source's skills in the library and uninstalls them, without losing user data.

use std::sync::Arc;

use camino::Utf8PathBuf;
use skillc_disk::FsEntry;
use skillc_manifest::Source;
use skillc_manifest::name::Name;
use skillc_text::format::quote_shell_word;

use crate::file_tree;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::hash::ContentHash;
use crate::options::ConflictPolicy;
use crate::plan::{PlanBuilder, describe_replaced_files};
use crate::provenance::{OriginalEntry, Provenance};
use crate::reason::Reason;
use crate::scan::{Cache, ContentSummary};
use crate::sources::{InstallMethod, SourceEntry};
use crate::workspace::Workspace;

pub(super) struct SourceInstaller<'s, 'a> {
    pub workspace: &'s Workspace,
    pub conflict_policy: &'s ConflictPolicy,
    /// Whether the command is `update`, which a conflict's hint must repeat.
    pub is_update: bool,
    pub cache: &'s Cache,
    pub builder: &'s mut PlanBuilder<'a>,
}

impl SourceInstaller<'_, '_> {
    pub fn sync_entry(
        &mut self,
        source: &Source,
        name: &Name,
        source_entry: &SourceEntry,
        is_new_commit: bool,
    ) {
        let mut provenance = self.builder.state.clone_provenance(name).unwrap_or_default();
        let is_up_to_date = self.is_installed(name, source_entry, &provenance)
            && !(is_new_commit && self.differs_only_in_permissions(name, source_entry));
        if !is_up_to_date && !self.install_entry(source, name, source_entry, &mut provenance) {
            return;
        }
        let hash = (!matches!(source_entry.install_method, InstallMethod::Symlink(_)))
            .then_some(source_entry.hash);
        provenance.install_from_source(&source.name.value, hash);
        self.builder.state.set_provenance(name, provenance);
    }

    /// Uninstalls entry `name`, which no source provides any more. Keeps it if its hash differs
    /// from `installed_hash` or `--keep-edits` names it.
    pub fn uninstall_entry(&mut self, name: &Name, installed_hash: Option<ContentHash>) {
        let mut provenance = self
            .builder
            .state
            .provenances
            .remove(name.as_str())
            .map(Arc::unwrap_or_clone)
            .unwrap_or_default();
        let reason = Reason::new("no source provides it any more", None);
        let entry = self.builder.projected.get_entry(&self.get_library_path(name));
        let is_kept = entry.as_ref().is_some_and(|entry| {
            entry.get_symlink_target().is_none()
                && (self.conflict_policy.keep_edits.contains(name.as_str())
                    || installed_hash != Some(self.compute_hash(entry)))
        });
        provenance.detach_from_source();
        if is_kept {
            provenance.keep_in_library();
            let title =
                format!("`{name}` is now a local skill in the library, and no source updates it");
            self.builder.findings.push(Finding::new(Level::Note, FindingCode::KeptEdits, title));
        } else if !self.restore_replaced_copy(
            name,
            entry.as_ref(),
            installed_hash,
            &mut provenance,
            &reason,
        ) {
            return;
        }
        self.builder.state.set_provenance(name, provenance);
    }

    /// Returns whether the library has an entry `name` whose hash differs from that of
    /// `source_entry`.
    pub fn has_different_entry(&self, name: &Name, source_entry: &SourceEntry) -> bool {
        self.resolve_library_entry(name)
            .is_some_and(|canonical| self.compute_hash(&canonical) != source_entry.hash)
    }

    pub fn is_from_source(&self, name: &str) -> bool {
        self.builder
            .state
            .provenances
            .get(name)
            .is_some_and(|provenance| provenance.get_source().is_some())
    }

    /// Returns whether the library contains `source_entry`, or an edited copy of it that is to be
    /// kept.
    fn is_installed(
        &self,
        name: &Name,
        source_entry: &SourceEntry,
        provenance: &Provenance,
    ) -> bool {
        let Some(canonical) = self.resolve_library_entry(name) else { return false };
        if let InstallMethod::Symlink(expected) = &source_entry.install_method {
            return canonical.get_path() == expected.get_path();
        }
        let was_installed = provenance.is_installed_version(source_entry.hash);
        let is_copy = canonical.get_path() == self.get_library_path(name);
        (was_installed && !self.conflict_policy.overwrite.contains(name.as_str()))
            || (self.compute_hash(&canonical) == source_entry.hash
                && (is_copy || matches!(source_entry.install_method, InstallMethod::Unfetched)))
    }

    /// Returns whether only the executable bits differ. The content hash excludes them.
    fn differs_only_in_permissions(&self, name: &Name, source_entry: &SourceEntry) -> bool {
        let (Some(installed_copy), InstallMethod::Copy(_, new)) =
            (self.resolve_library_entry(name), &source_entry.install_method)
        else {
            return false;
        };
        let executables = |item: &FsEntry| {
            let tree_files = file_tree::list_files(item).unwrap_or_default().into_iter();
            let executables = tree_files.filter(|tree_file| {
                tree_file.entry.read_stat().is_some_and(|stat| stat.is_executable)
            });
            executables.map(|tree_file| tree_file.path).collect::<Vec<_>>()
        };
        executables(&installed_copy) != executables(new)
            && self.compute_hash(&installed_copy) == source_entry.hash
    }

    fn install_entry(
        &mut self,
        source: &Source,
        name: &Name,
        source_entry: &SourceEntry,
        provenance: &mut Provenance,
    ) -> bool {
        let (InstallMethod::Copy(_, new) | InstallMethod::Symlink(new)) =
            &source_entry.install_method
        else {
            return false;
        };
        let library_path = self.get_library_path(name);
        let reason =
            Reason::new(format!("source {}", source.name.value), Some(source.name.span.line));
        if let Some(old) = self.resolve_library_entry(name) {
            let (hash, is_copy) = (self.compute_hash(&old), old.get_path() == library_path);
            let is_from_source = provenance.get_source().is_some();
            let is_edited = is_from_source && is_copy && provenance.get_hash() != Some(hash);
            // An adopted skill can be restored to its root; a skill created in the library has no
            // such location.
            let is_conflict = hash != source_entry.hash
                && (is_edited || !(is_from_source || provenance.is_adopted()));
            if is_conflict && !self.conflict_policy.overwrite.contains(name.as_str()) {
                let conflict = self.build_conflict(source, name, is_edited, &old, new);
                self.builder.findings.push(conflict);
                return false;
            }
            if is_copy {
                let is_unmodified = is_from_source && !is_edited;
                let backup =
                    self.remove_copy(&old, provenance, is_unmodified.then_some(hash), &reason);
                if let Some(backup_name) = backup.filter(|_| !is_unmodified) {
                    self.builder.findings.extend(describe_replaced_files(
                        &self.workspace.directories,
                        &old,
                        new,
                        &backup_name,
                    ));
                }
            }
            if !is_from_source {
                provenance.record_replaced_copy(hash);
            }
        }
        if let Some(symlink) = self.builder.projected.get_entry(&library_path) {
            self.builder.remove_symlink(&symlink, &reason);
        }
        match &source_entry.install_method {
            InstallMethod::Copy(op, _) => self.builder.push_step(op.clone(), Some(&reason)),
            _ => self.builder.create_symlink(
                &library_path,
                self.builder.compute_symlink_target(&library_path, new.get_path()),
                &reason,
            ),
        }
        true
    }

    /// Removes `copy`, and updates `provenance` so that the paths that had an identical copy are
    /// restored from its backup.
    fn remove_copy(
        &mut self,
        copy: &FsEntry,
        provenance: &mut Provenance,
        pristine_hash: Option<ContentHash>,
        reason: &Arc<Reason>,
    ) -> Option<Name> {
        let (workspace, snapshot, cache) =
            (self.workspace, self.builder.projected.clone(), self.cache);
        let is_disposable = |current: &FsEntry| {
            !provenance.needs_library_copy()
                && pristine_hash.is_some_and(|hash| {
                    hash == ContentSummary::summarize_content(current, workspace, &snapshot, cache)
                        .hash
                })
                && file_tree::is_fully_listed(current)
        };
        let backup = self.builder.discard_entry(copy, is_disposable, reason);
        provenance.redirect_to_backup(backup.as_ref());
        backup
    }

    /// Replaces library entry `name` with the copy that the source overwrote, marked as adopted.
    /// Returns false if there is none. Later stages restore it to its root, or keep it in the
    /// library if the manifest requires that.
    fn restore_replaced_copy(
        &mut self,
        name: &Name,
        entry: Option<&FsEntry>,
        pristine_hash: Option<ContentHash>,
        provenance: &mut Provenance,
        reason: &Arc<Reason>,
    ) -> bool {
        let library_path = self.get_library_path(name);
        if entry.is_some_and(|entry| entry.get_symlink_target().is_none())
            && provenance.readopt_identical_copy()
        {
            return true;
        }
        if let Some(entry) = entry {
            self.remove_copy(entry, provenance, pristine_hash, reason);
        }
        let (snapshot, backups) =
            (self.builder.projected.clone(), self.workspace.directories.get_backups_directory());
        let backup =
            provenance.get_entries().iter().find_map(
                |(path, original_entry)| match original_entry {
                    OriginalEntry::Duplicate(Some(backup)) => {
                        Some((snapshot.get_entry(&backups.join(&**backup))?, path.clone()))
                    }
                    _ => None,
                },
            );
        let canonical = if let Some((backup, path)) = backup {
            provenance.record_entry(&path, OriginalEntry::Original);
            self.builder.copy_item(backup.get_path(), &library_path, reason);
            backup
        } else {
            let symlink_target =
                provenance.get_entries().iter().find_map(|(path, original_entry)| {
                    match original_entry {
                        OriginalEntry::Symlink(target) => {
                            snapshot.resolve_entry(&path.parent()?.join(target))
                        }
                        _ => None,
                    }
                });
            let Some(checkout) = symlink_target else { return false };
            self.builder.create_symlink(
                &library_path,
                self.builder.compute_symlink_target(&library_path, checkout.get_path()),
                reason,
            );
            checkout
        };
        provenance.readopt_replaced_copy(self.compute_hash(&canonical));
        true
    }

    fn build_conflict(
        &self,
        source: &Source,
        name: &Name,
        is_edited: bool,
        old: &FsEntry,
        new: &FsEntry,
    ) -> Finding {
        let (source_name, quoted_name) = (&source.name.value, quote_shell_word(name));
        let title = match is_edited {
            true => {
                format!("`{name}` has your edits, and source `{source_name}` has changed it too")
            }
            false => {
                format!(
                    "the library has a `{name}` of its own, and source `{source_name}` has another"
                )
            }
        };
        let subcommand = if self.is_update { "update" } else { "apply" };
        let (library_label, source_label) = (
            self.workspace.format_path(&self.get_library_path(name)),
            format!("{source_name}:{name}"),
        );
        Finding::new(Level::Conflict, FindingCode::SourceConflict, title)
            .with_diff(crate::diff::diff_copies(&self.builder.projected, (&library_label, old), (&source_label, new)))
            .with_fix(format!(
                "`skillc {subcommand} --keep-edits {quoted_name}` keeps your copy as a local skill, `skillc {subcommand} --overwrite {quoted_name}` installs the source's copy and backs up yours"
            ))
    }

    /// Returns the resolved library entry `name`; `None` for a broken symlink or a sibling symlink.
    fn resolve_library_entry(&self, name: &Name) -> Option<FsEntry> {
        let entry = self.builder.projected.get_entry(&self.get_library_path(name))?;
        let is_sibling_symlink = self.workspace.is_sibling_link(&entry);
        self.builder.projected.follow_symlink(&entry).filter(|_| !is_sibling_symlink)
    }

    fn get_library_path(&self, name: &str) -> Utf8PathBuf {
        self.workspace.library.join(name)
    }

    fn compute_hash(&self, entry: &FsEntry) -> ContentHash {
        ContentSummary::summarize_content(
            entry,
            self.workspace,
            &self.builder.projected,
            self.cache,
        )
        .hash
    }
}
