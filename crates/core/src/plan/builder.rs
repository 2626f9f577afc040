//! Builds a plan while tracking the snapshot and the state that result from its steps so far.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{
    FsEntry, Op, Snapshot, access, compute_absolute_target, compute_fingerprint,
    generate_entry_names,
};
use skillc_manifest::Diagnostic;
use skillc_manifest::name::Name;

use super::moves::{Moves, apply_moves};
use super::replaced_files::describe_replaced_files;
use super::steps::Step;
use super::worktrees::{find_worktrees, list_pointer_files};
use crate::directories::Directories;
use crate::file_tree;
use crate::finding::Finding;
use crate::provenance::{OriginalEntry, Provenance};
use crate::reason::Reason;
use crate::state::{RetargetedSymlink, State};

#[derive(Clone)]
pub(crate) struct PlanBuilder<'a> {
    pub(super) directories: &'a Directories,
    pub projected: Snapshot,
    pub state: State,
    pub steps: Vec<Step>,
    pub findings: Vec<Finding>,
    /// Maps the old path of each moved item to its new path.
    pub moves: Moves,
    /// Newly created symlinks whose targets later steps may move.
    pub symlinks_to_recheck: Vec<Utf8PathBuf>,
}

impl<'a> PlanBuilder<'a> {
    pub fn new(directories: &'a Directories, snapshot: Snapshot, state: State) -> Self {
        Self {
            directories,
            projected: snapshot,
            state,
            steps: Vec::new(),
            findings: Vec::new(),
            moves: Moves::default(),
            symlinks_to_recheck: Vec::new(),
        }
    }

    pub fn push_step(&mut self, op: Op, reason: Option<&Arc<Reason>>) {
        match &op {
            Op::Link { path, .. } => self.create_parent_directories(path),
            Op::Move { to: path, .. }
            | Op::Copy { to: path, .. }
            | Op::Extract { to: path, .. }
            | Op::Generate { path, .. }
            | Op::Write { path, before: None, .. } => self.create_parent_directories(path),
            _ => {}
        }
        self.projected.apply_op(&op);
        self.steps.push(Step {
            op,
            reason: reason.cloned(),
            is_tracked: false,
            is_local: false,
            edits: None,
        });
    }

    /// Marks the steps that `push_steps` adds as local to this clone, and keeps them out of the state.
    pub fn push_local_steps<T>(&mut self, push_steps: impl FnOnce(&mut Self) -> T) -> T {
        let (step_count, state) = (self.steps.len(), self.state.clone());
        let result = push_steps(self);
        self.steps[step_count..].iter_mut().for_each(|step| step.is_local = true);
        self.state = state;
        result
    }

    pub fn is_path_free(&self, path: &Utf8Path) -> bool {
        !self.projected.has_entry(path)
    }

    pub fn compute_symlink_target(&self, path: &Utf8Path, target: &Utf8Path) -> Utf8PathBuf {
        self.directories.compute_symlink_target(path, target)
    }

    pub fn create_symlink(&mut self, path: &Utf8Path, target: Utf8PathBuf, reason: &Arc<Reason>) {
        self.push_step(Op::Link { path: path.into(), target: target.into() }, Some(reason));
    }

    pub fn remove_symlink(&mut self, symlink: &FsEntry, reason: &Arc<Reason>) {
        if let Some(target) = symlink.get_symlink_target() {
            self.state.retargeted_symlinks.remove(symlink.get_path());
            self.push_step(
                Op::Unlink { path: symlink.get_path().to_owned(), target: target.to_owned() },
                Some(reason),
            );
        }
    }

    /// Returns the target that `symlink` had before skillc retargeted it.
    pub fn get_original_target(&self, symlink: &FsEntry) -> Option<Utf8PathBuf> {
        let target = symlink.get_symlink_target()?;
        let record = self
            .state
            .retargeted_symlinks
            .get(symlink.get_path())
            .filter(|record| record.current_target == target);
        Some(record.map_or(target, |record| &record.original_target).to_owned())
    }

    /// Sets the target of the foreign `symlink` to `target`, and records its original target.
    pub fn retarget_symlink(
        &mut self,
        symlink: &FsEntry,
        target: Utf8PathBuf,
        reason: &Arc<Reason>,
    ) {
        let Some(original_target) = self
            .get_original_target(symlink)
            .filter(|_| symlink.get_symlink_target() != Some(&target))
        else {
            return;
        };
        self.remove_symlink(symlink, reason);
        self.create_symlink(symlink.get_path(), target.clone(), reason);
        if original_target != target {
            self.state.retargeted_symlinks.insert(
                symlink.get_path().to_owned(),
                RetargetedSymlink { original_target, current_target: target },
            );
        }
    }

    /// After `skill` has moved from `previous_path`, makes absolute each of its symlinks whose
    /// target is outside the previous parent directory.
    pub fn make_external_symlinks_absolute(
        &mut self,
        skill: &Utf8Path,
        previous_path: &Utf8Path,
        reason: &Arc<Reason>,
    ) {
        let tree_files = self
            .projected
            .get_entry(skill)
            .and_then(|directory| file_tree::list_files(&directory).ok());
        for tree_file in tree_files.into_iter().flatten() {
            let Some(raw_target) = tree_file.entry.get_symlink_target() else { continue };
            let target = compute_absolute_target(&previous_path.join(&tree_file.path), raw_target);
            if !target.starts_with(previous_path.parent().unwrap_or(previous_path))
                && self.projected.resolve_entry(&target).is_some()
            {
                self.retarget_symlink(&tree_file.entry, target, reason);
            }
        }
    }

    pub fn move_item(&mut self, from: &Utf8Path, to: &Utf8Path, reason: &Arc<Reason>) {
        self.copy_retarget_records(from, to);
        let worktrees = find_worktrees(&self.projected, from);
        self.moves.insert(from.to_owned(), to.to_owned());
        self.push_step(Op::Move { from: from.to_owned(), to: to.to_owned() }, Some(reason));
        for (file, text) in list_pointer_files(&worktrees, from, to) {
            if let Ok(before @ Some(_)) = self.read_text(&file) {
                let reason = Reason::new("keep a git worktree connected to its repository", None);
                self.write_text(&file, before, Some(text), &reason);
            }
        }
    }

    pub fn copy_item(&mut self, from: &Utf8Path, to: &Utf8Path, reason: &Arc<Reason>) {
        self.copy_retarget_records(from, to);
        self.push_step(Op::Copy { from: from.to_owned(), to: to.to_owned() }, Some(reason));
    }

    /// Returns the location of `path` after the moves so far.
    pub fn map_moved_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        apply_moves(path, &self.moves)
    }

    /// Removes `entry`. Deletes it and returns `None` if it is a symlink or equals `duplicate`;
    /// otherwise moves it to the backups and returns its name there. Names are content-addressed,
    /// so identical entries are stored once.
    pub fn remove_with_backup(
        &mut self,
        entry: &FsEntry,
        duplicate: Option<&FsEntry>,
        reason: &Arc<Reason>,
    ) -> Option<Name> {
        self.remove_entry(entry, duplicate, |_| false, reason)
    }

    /// Like `remove_with_backup`, but moves `entry` to the trash if `is_disposable` accepts it. The
    /// predicate gets a fresh read that is taken after the fingerprint, and the commit compares the
    /// fingerprint again, so no edit can go unnoticed in between.
    pub fn discard_entry(
        &mut self,
        entry: &FsEntry,
        is_disposable: impl FnOnce(&FsEntry) -> bool,
        reason: &Arc<Reason>,
    ) -> Option<Name> {
        self.remove_entry(entry, None, is_disposable, reason)
    }

    fn remove_entry(
        &mut self,
        entry: &FsEntry,
        duplicate: Option<&FsEntry>,
        is_disposable: impl FnOnce(&FsEntry) -> bool,
        reason: &Arc<Reason>,
    ) -> Option<Name> {
        if entry.get_symlink_target().is_some() {
            self.remove_symlink(entry, reason);
            return None;
        }
        let path = entry.get_path().to_owned();
        let exact = |other_entry: &FsEntry| compute_fingerprint(other_entry.get_disk_path()?).ok();
        let print = exact(entry);
        let is_duplicate = |other: &FsEntry| print.is_some() && exact(other) == print;
        if let Some(duplicate) = duplicate.filter(|duplicate| is_duplicate(duplicate)) {
            self.push_step(
                Op::RemoveDuplicate { path, duplicate: duplicate.get_path().to_owned() },
                Some(reason),
            );
            return None;
        }
        // Without a fingerprint the commit cannot compare it, which is safe only for this plan's output.
        let generates_entry =
            |step: &Step| matches!(&step.op, Op::Generate { path: output, .. } if *output == path);
        let is_verifiable = print.is_some() || self.steps.iter().any(generates_entry);
        let directory = match is_verifiable && is_disposable(&entry.open_directory_handle()) {
            true => self.directories.get_trash_directory(),
            false => self.directories.get_backups_directory(),
        };
        let name = generate_entry_names(entry.get_name(), print.as_deref()).find(|name| {
            self.projected.get_entry(&directory.join(name)).is_none_or(|kept| is_duplicate(&kept))
        })?;
        let kept = directory.join(&name);
        if let Some(replacement) = duplicate {
            self.findings.extend(describe_replaced_files(
                self.directories,
                entry,
                replacement,
                &name,
            ));
        }
        self.copy_retarget_records(&path, &kept);
        let op = if self.is_path_free(&kept) {
            Op::Move { from: path, to: kept }
        } else {
            Op::RemoveDuplicate { path, duplicate: kept }
        };
        self.push_step(op, Some(reason));
        Name::new(&name)
    }

    /// Removes `library_entry` from the library. Updates `provenance` so that roots that had an
    /// identical copy are restored from the backup, since the library will contain a different
    /// copy.
    pub fn remove_library_entry(
        &mut self,
        library_entry: &FsEntry,
        provenance: &mut Provenance,
        duplicate: Option<&FsEntry>,
        reason: &Arc<Reason>,
    ) {
        let needs_backup = provenance
            .get_entries()
            .values()
            .any(|original_entry| *original_entry == OriginalEntry::Duplicate(None));
        let checkout = self
            .projected
            .follow_symlink(library_entry)
            .filter(|_| library_entry.get_symlink_target().is_some());
        let backup = self.remove_with_backup(library_entry, duplicate, reason);
        match checkout {
            None if library_entry.get_symlink_target().is_none() => {
                provenance.redirect_to_backup(backup.as_ref())
            }
            Some(canonical) if needs_backup => {
                let checkout_fingerprint =
                    compute_fingerprint(canonical.get_path()).unwrap_or_default();
                let name = self.copy_to_backups(
                    canonical.get_path(),
                    library_entry.get_name(),
                    &checkout_fingerprint,
                    reason,
                );
                provenance.redirect_to_backup(name.as_ref());
            }
            _ => {}
        }
    }

    /// Backs up `file`, whose content is `text`, before it is overwritten.
    pub fn back_up_text(&mut self, file: &Utf8Path, text: &str, reason: &Arc<Reason>) {
        let digest = blake3::hash(text.as_bytes()).to_hex();
        self.copy_to_backups(file, file.file_name().unwrap_or_default(), &digest, reason);
    }

    /// Copies `from` to the backups, unless a backup with the same `name` and `digest` exists.
    /// Returns the backup's name.
    fn copy_to_backups(
        &mut self,
        from: &Utf8Path,
        name: &str,
        digest: &str,
        reason: &Arc<Reason>,
    ) -> Option<Name> {
        let name = format!("{name}-{}", digest.get(..12).unwrap_or("copy"));
        let to = self.directories.get_backups_directory().join(&name);
        if self.is_path_free(&to) {
            self.push_step(Op::Copy { from: from.to_owned(), to }, Some(reason));
        }
        Name::new(&name)
    }

    /// Returns the unnormalized text of the file at `path` for editing; `None` if it does not
    /// exist.
    pub fn read_text(&self, path: &Utf8Path) -> Result<Option<String>, Diagnostic> {
        let Some(file) = self.projected.get_entry(path) else { return Ok(None) };
        if file.get_symlink_target().is_some()
            && let target = self.projected.resolve_path(path)
            && target.parent().is_some_and(access::is_read_only)
        {
            let (path, target) =
                (self.directories.format_path(path), self.directories.format_path(&target));
            let title = format!(
                "cannot edit {path}: it is a symlink to {target}, in a read-only directory"
            );
            return Err(Diagnostic::from_title(title).with_fix(
                "make this change in the source that generates the file, then run `skillc apply`",
            ));
        }
        let text = file.open_reader().and_then(std::io::read_to_string);
        text.map(Some).map_err(|error| {
            Diagnostic::from_title(format!(
                "cannot read {}: {error}",
                self.directories.format_path(path)
            ))
            .with_fix("make it a readable file, saved as UTF-8")
        })
    }

    /// Appends and returns a step that changes the file at `path` from `before` to `after`. Returns
    /// `None` if they are equal.
    pub fn write_text(
        &mut self,
        path: &Utf8Path,
        before: Option<String>,
        after: Option<String>,
        reason: &Arc<Reason>,
    ) -> Option<&mut Step> {
        match (&before, &after) {
            (None, Some(_)) => drop(self.state.created_files.insert(path.to_owned())),
            (_, None) => drop(self.state.created_files.remove(path)),
            _ => {}
        }
        if before == after {
            return None;
        }
        let after = after.map(Arc::from);
        self.push_step(Op::Write { path: path.to_owned(), before, after }, Some(reason));
        self.steps.last_mut()
    }

    pub fn create_parent_directories(&mut self, path: &Utf8Path) {
        let Some(parent) = path.parent().filter(|parent| self.is_path_free(parent)) else { return };
        self.create_parent_directories(parent);
        // A project's state file is committed, so it must not contain machine-specific directories.
        let Directories { manage, base_directory, state_directory, .. } = self.directories;
        let may_be_recorded = *manage == skillc_manifest::ManagementTarget::User
            || parent.starts_with(base_directory);
        if may_be_recorded && parent.parent() != Some(state_directory) {
            self.state.created_directories.insert(parent.to_owned());
        }
        self.push_step(Op::MakeDir { path: parent.to_owned() }, None);
    }

    fn copy_retarget_records(&mut self, from: &Utf8Path, to: &Utf8Path) {
        let descendants = self.state.retargeted_symlinks.range(from.to_owned()..);
        let copied_records: Vec<_> = descendants
            .map_while(|(symlink, record)| {
                Some((to.join(symlink.strip_prefix(from).ok()?), record.clone()))
            })
            .collect();
        self.state.retargeted_symlinks.extend(copied_records);
    }
}
