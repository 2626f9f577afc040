//! Builds the plan that reverts the last apply while preserving later changes.

use std::sync::Arc;

use camino::Utf8Path;
use skillc_disk::history::HistoryEntry;
use skillc_disk::{FsEntry, Op, Snapshot};
use skillc_harness::Env;
use skillc_harness::settings::{self, block};
use skillc_manifest::{Diagnostic, Manifest};
use skillc_text::format::format_truncated_list;

use crate::directories::Directories;
use crate::file_tree;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::SKILL_FILE;
use crate::marker::Marker;
use crate::plan::{Plan, PlanBuilder};
use crate::reason::Reason;
use crate::scan::list_item_entries;
use crate::state::State;
use crate::workspace::Workspace;

pub struct UndoPlan {
    pub plan: Plan,
    pub findings: Vec<Finding>,
    /// Whether the plan reverts the first apply, so that nothing remains managed.
    pub is_first_apply: bool,
}

pub fn plan_undo(
    entry: &HistoryEntry,
    directories: &Directories,
    env: &Env,
    snapshot: &Snapshot,
) -> Result<UndoPlan, Diagnostic> {
    let state_write = entry.ops.iter().find_map(|op| match op {
        Op::Write { path, before, after } if *path == directories.state_file => {
            Some((before.as_deref(), after.as_deref()))
        }
        _ => None,
    });
    let Some((before, after)) = state_write else {
        return Err(Diagnostic::from_title(
            "the last apply was made before this directory was moved or copied",
        )
        .with_fix("change the manifest and apply it, or run `skillc eject`"));
    };
    let parse_state = |text: Option<&str>| {
        text.map_or(Ok(State::default()), |text| State::parse_json(text, directories))
    };
    let mut planner = UndoPlanner {
        directories,
        builder: PlanBuilder::new(directories, snapshot.clone(), State::default()),
        state_before: parse_state(before)?,
        state_after: parse_state(after)?,
        reason: Reason::new("revert the last apply", None),
        skipped_paths: Vec::new(),
    };
    let (make_directory_ops, other_ops): (Vec<&Op>, Vec<&Op>) =
        entry.ops.iter().rev().partition(|op| matches!(op, Op::MakeDir { .. }));
    for op in other_ops {
        planner.invert_op(op, &make_directory_ops)?;
    }
    let manifest = Manifest { management_target: directories.manage, ..Manifest::default() };
    let manifest_file = directories.base_directory.join("skills.kdl");
    let mut workspace =
        Workspace::new(&manifest, &manifest_file, env, &planner.state_after, snapshot).ok();
    if let Some(workspace) = &mut workspace {
        planner.retarget_new_symlinks(workspace, snapshot);
        workspace.library =
            planner.state_after.library.clone().unwrap_or_else(|| workspace.library.clone());
    }

    let UndoPlanner { mut builder, state_before, skipped_paths, .. } = planner;
    let (current, restored) = (
        builder.read_text(&directories.state_file)?,
        before.map(|_| state_before.render_json(directories)),
    );
    if current != restored {
        builder.push_step(
            Op::Write {
                path: directories.state_file.clone(),
                before: current,
                after: restored.map(Into::into),
            },
            None,
        );
    }
    for path in make_directory_ops.into_iter().map(Op::get_path) {
        if builder
            .projected
            .get_entry(path)
            .is_some_and(|entry| entry.get_file_type() == skillc_disk::FileType::Directory)
        {
            builder.push_step(Op::RemoveDir { path: path.to_owned() }, None);
        }
    }
    if !skipped_paths.is_empty() {
        let finding = Finding::new(
            Level::Warning,
            FindingCode::ChangedSince,
            "some paths have changed since that apply, and are not reverted",
        );
        builder.findings.push(
            finding
                .with_details(skipped_paths)
                .with_fix("review these paths; the entries that they replaced are in the backups"),
        );
    }
    let mut plan = Plan { steps: builder.steps, ..Plan::default() };
    if let Some(denied) = plan.check_writability(directories, None).into_iter().next() {
        let title = format!("{} ({})", denied.title, format_truncated_list(&denied.details, 3));
        return Err(Diagnostic::from_title(title).with_fix(denied.fix.unwrap_or_default()));
    }
    if let Some(workspace) = &workspace {
        plan.derive_policy(workspace);
        // An apply removes only a library that skillc created, and created private.
        let previous_library = state_before.library.filter(|_| !workspace.is_project());
        plan.policy.private_outputs.extend(previous_library);
    }
    plan.mark_tracked(snapshot);
    Ok(UndoPlan { plan, findings: builder.findings, is_first_apply: before.is_none() })
}

struct UndoPlanner<'a> {
    directories: &'a Directories,
    builder: PlanBuilder<'a>,
    /// The recorded state before the apply; `state_after` is the state after it.
    state_before: State,
    state_after: State,
    reason: Arc<Reason>,
    skipped_paths: Vec<String>,
}

impl UndoPlanner<'_> {
    fn invert_op(&mut self, op: &Op, make_directory_ops: &[&Op]) -> Result<(), Diagnostic> {
        let (builder, reason) = (&mut self.builder, &self.reason);
        let is_in_state_directory =
            |path: &Utf8Path| path.starts_with(&self.directories.state_directory);
        match op {
            Op::MakeDir { .. } => {}
            // The parent project or skill directory has been deleted since the apply.
            Op::RemoveDir { path } | Op::Unlink { path, .. } | Op::Write { path, .. }
                if *path != self.directories.state_file
                    && path.parent().is_some_and(|directory| {
                        builder.projected.resolve_entry(directory).is_none()
                    }) => {}
            Op::RemoveDir { path } => builder.push_step(Op::MakeDir { path: path.clone() }, None),
            Op::Link { path, target } => match builder.projected.get_entry(path) {
                Some(symlink) if symlink.get_symlink_target() == Some(&**target) => {
                    builder.remove_symlink(&symlink, reason)
                }
                _ => {}
            },
            Op::Unlink { path, target } => {
                if self.try_free_path(path, make_directory_ops) {
                    self.builder.create_symlink(path, target.clone(), &self.reason);
                }
            }
            Op::Move { from, to } => match builder.projected.get_entry(to) {
                None => self
                    .skipped_paths
                    .push(format!("{} no longer exists", self.directories.format_path(to))),
                Some(_) if self.try_free_path(from, make_directory_ops) => {
                    self.builder.move_item(to, from, &self.reason)
                }
                Some(moved) if !to.starts_with(&self.directories.state_directory) => {
                    let newer = self.builder.projected.get_entry(from);
                    self.builder.remove_with_backup(&moved, newer.as_ref(), &self.reason);
                    self.builder.moves.insert(to.clone(), from.clone());
                }
                Some(_) => {}
            },
            Op::Copy { to, .. } if is_in_state_directory(to) => {}
            Op::Copy { from, to } => {
                if let Some(copy) = builder
                    .projected
                    .get_entry(to)
                    .filter(|copy| copy.get_symlink_target().is_none())
                {
                    builder.remove_with_backup(
                        &copy,
                        builder.projected.get_entry(from).as_ref(),
                        reason,
                    );
                }
            }
            Op::Extract { from, to } => {
                let copy = builder.projected.get_entry(to);
                if let Some(copy) = copy.filter(|copy| copy.get_symlink_target().is_none()) {
                    let is_unmodified = |current: &FsEntry| {
                        file_tree::is_fully_listed(current)
                            && file_tree::hash_files(current)
                                .is_some_and(|hash| hash.to_string() == from.hash)
                    };
                    builder.discard_entry(&copy, is_unmodified, reason);
                }
            }
            Op::RemoveDuplicate { path, duplicate } => {
                if !builder.is_path_free(duplicate) && self.try_free_path(path, make_directory_ops)
                {
                    self.builder.copy_item(duplicate, path, &self.reason);
                }
            }
            Op::Generate { path, .. } => {
                if let Some((directory, marker)) = builder
                    .projected
                    .get_entry(path)
                    .and_then(|f| Marker::read_from_directory(&f).map(|marker| (f, marker)))
                {
                    let library = self
                        .state_after
                        .library
                        .as_deref()
                        .unwrap_or(&self.directories.default_library);
                    let snapshot = builder.projected.clone();
                    let is_disposable =
                        |current: &FsEntry| marker.is_disposable(current, library, &snapshot);
                    builder.discard_entry(&directory, is_disposable, reason);
                }
            }
            Op::Write { path, .. } if *path == self.directories.state_file => {}
            Op::Write { path, before, after } => {
                self.revert_write(path, before, after.as_deref())?
            }
        }
        Ok(())
    }

    /// Removes any directories that the apply created at `path`, and returns whether `path` is
    /// free.
    fn try_free_path(&mut self, path: &Utf8Path, make_directory_ops: &[&Op]) -> bool {
        if !self.builder.is_path_free(path) {
            for created_directory in make_directory_ops
                .iter()
                .map(|op| op.get_path())
                .filter(|created_path| created_path.starts_with(path))
            {
                self.builder.push_step(Op::RemoveDir { path: created_directory.to_owned() }, None);
            }
        }
        let is_free = self.builder.is_path_free(path);
        self.skipped_paths.extend((!is_free).then(|| self.directories.format_path(path)));
        is_free
    }

    /// Restores the file's text to `before`. If it has changed since the apply, reverts only
    /// skillc's edits.
    fn revert_write(
        &mut self,
        written_path: &Utf8Path,
        before: &Option<String>,
        after: Option<&str>,
    ) -> Result<(), Diagnostic> {
        let path = &self.builder.projected.resolve_path(written_path);
        let (current, display_path) =
            (self.builder.read_text(path)?, self.directories.format_path(path));
        let build_edit_error = |error: String| {
            Diagnostic::from_title(format!("cannot edit {display_path}: {error}"))
                .with_fix("repair the file, then undo again")
        };
        let block_file = self
            .state_after
            .blocks
            .get(written_path)
            .or(self.state_before.blocks.get(written_path));
        let text = if current.as_deref() == after {
            before.clone()
        } else if [&self.state_before, &self.state_after]
            .iter()
            .any(|state| state.settings.contains_key(written_path))
        {
            let applied_edits = self.state_after.settings.remove(written_path).unwrap_or_default();
            let desired_edits =
                self.state_before.settings.remove(written_path).unwrap_or_default().list_edits();
            let (text, applied_edits) =
                settings::reconcile_settings(current.as_deref(), &applied_edits, &desired_edits)
                    .map_err(|e| build_edit_error(e.to_string()))?;
            self.state_before.settings.extend(
                (!applied_edits.is_empty()).then(|| (written_path.to_owned(), applied_edits)),
            );
            text
        } else if let Some(style) = block_file.map(|kind| kind.get_style()) {
            let find_block = |text: &Option<String>| {
                block::find_block(text.as_deref().unwrap_or_default(), style)
                    .map_err(|e| build_edit_error(e.to_string()))
            };
            if find_block(&current)?.is_some_and(|existing_block| existing_block.is_edited) {
                self.builder.back_up_text(
                    path,
                    current.as_deref().unwrap_or_default(),
                    &self.reason,
                );
            }
            let body = find_block(before)?.map(|existing_block| existing_block.body);
            block::set_block(current.as_deref(), style, body.as_deref())
                .map_err(|e| build_edit_error(e.to_string()))?
        } else {
            self.skipped_paths.push(display_path);
            return Ok(());
        };
        self.builder.write_text(path, current, text, &self.reason);
        Ok(())
    }

    /// Retargets the symlinks created since the apply to the restored locations of their targets.
    fn retarget_new_symlinks(&mut self, workspace: &Workspace, snapshot: &Snapshot) {
        let entries = workspace
            .roots
            .iter()
            .filter_map(|root| list_item_entries(&root.path, root.kind, snapshot).ok());
        for entry in entries.flatten() {
            if entry.get_symlink_target().is_some() {
                self.retarget_symlink(&entry, snapshot, true);
            } else if workspace.find_global_root(entry.get_path()).is_some()
                && entry.get_child(SKILL_FILE).is_some()
                && Marker::read_from_directory(&entry).is_none()
            {
                let tree_files = file_tree::list_files(&entry).unwrap_or_default();
                for tree_file in
                    tree_files.iter().filter(|tree_file| tree_file.is_external_symlink())
                {
                    self.retarget_symlink(&tree_file.entry, snapshot, false);
                }
            }
        }
    }

    /// Retargets `symlink` if the undo breaks it. If its target no longer exists, removes it only
    /// if `may_remove`, which is true for a root entry and false for a symlink inside a skill,
    /// which is user content.
    fn retarget_symlink(&mut self, symlink: &FsEntry, snapshot: &Snapshot, may_remove: bool) {
        let builder = &mut self.builder;
        let is_unchanged = builder.projected.get_entry(symlink.get_path()).is_some_and(|current| {
            current.get_path() == symlink.get_path()
                && current.get_symlink_target() == symlink.get_symlink_target()
        });
        let is_broken_by_undo = is_unchanged
            && builder.projected.resolve_entry(symlink.get_path()).is_none()
            && !self.state_after.repaired_symlinks.contains(symlink.get_path());
        let Some(previous_target) = snapshot.follow_symlink(symlink).filter(|_| is_broken_by_undo)
        else {
            return;
        };
        // A symlink into an overlay is retargeted to the overlay's source.
        let map_to_overlay_source = |directory: &Utf8Path| {
            let overlay_source =
                Marker::read_from_directory(&snapshot.get_entry(directory)?)?.overlay_source?;
            Some(overlay_source.get_source_path(
                self.state_after.library.as_ref()?,
                previous_target.get_path().strip_prefix(directory).ok()?,
            ))
        };
        let previous_target = previous_target
            .get_path()
            .ancestors()
            .find_map(map_to_overlay_source)
            .unwrap_or_else(|| previous_target.get_path().to_owned());
        let target = builder
            .projected
            .resolve_entry(&builder.map_moved_path(&snapshot.resolve_path(&previous_target)));
        if target.is_some() || may_remove {
            builder.remove_symlink(symlink, &self.reason);
        }
        if let Some(target) = target {
            builder.create_symlink(
                symlink.get_path(),
                builder.compute_symlink_target(symlink.get_path(), target.get_path()),
                &self.reason,
            );
        }
    }
}
