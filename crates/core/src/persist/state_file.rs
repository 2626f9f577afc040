//! Ends a plan with the steps that write or delete the state file.

use skillc_disk::Op;
use skillc_harness::ItemKind;
use skillc_manifest::Diagnostic;

use crate::context::CompileContext;
use crate::file_tree::is_macos_metadata;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::repository::Worktree;
use crate::resolve::Resolution;
use crate::state::State;
use crate::workspace::RootRole;

pub(crate) fn delete_state(
    context: &CompileContext,
    resolution: &Resolution,
    recorded_state: &State,
    builder: &mut PlanBuilder,
) -> Result<(), Diagnostic> {
    let file = &context.workspace.directories.state_file;
    let missing_scopes = recorded_state
        .scopes
        .iter()
        .filter(|scope| resolution.inventory.scanned.resolve_entry(scope).is_none());
    let missing_scopes: Vec<_> =
        missing_scopes.map(|scope| context.workspace.format_path(scope)).collect();
    if !missing_scopes.is_empty() {
        let title = "cannot remove symlinks from scope directories that were not found";
        let finding = Finding::new(Level::Warning, FindingCode::ScopeGone, title)
            .with_details(missing_scopes);
        builder
            .findings
            .push(finding.with_fix("if one was moved, write its new path in a `scope` first"));
    }
    let before = builder.read_text(file)?;
    if before.is_some() {
        builder.push_step(Op::Write { path: file.clone(), before, after: None }, None);
    }
    discard_macos_metadata(context, builder);
    for path in std::mem::take(&mut builder.state.created_directories).into_iter().rev() {
        builder.push_step(Op::RemoveDir { path }, None);
    }
    Ok(())
}

/// Moves `.DS_Store` and `._*` files to the backups where only they would keep a directory that
/// skillc created from being removed.
fn discard_macos_metadata(context: &CompileContext, draft: &mut PlanBuilder) {
    let reason = Reason::new("macOS metadata in a directory that skillc created", None);
    let records = &context.workspace.directories.state_directory;
    let mut removable = std::collections::BTreeSet::from([records.clone()]);
    for path in draft.state.created_directories.clone().into_iter().rev() {
        let Some(directory) = draft.projected.get_entry(&path) else { continue };
        let mut children = directory.list_children();
        children.retain(|child| !removable.contains(child.get_path()));
        if children.iter().all(|child| is_macos_metadata(child.get_name())) {
            for child in &children {
                draft.remove_with_backup(child, None, &reason);
            }
            removable.insert(path);
        }
    }
}

pub(crate) fn write_state(
    context: &CompileContext,
    resolution: &Resolution,
    recorded_state: &State,
    builder: &mut PlanBuilder,
) -> Result<(), Diagnostic> {
    let (workspace, file) = (context.workspace, &context.workspace.directories.state_file);
    builder.create_parent_directories(file);
    for path in builder
        .state
        .created_directories
        .clone()
        .into_iter()
        .rev()
        .filter(|directory| !file.starts_with(directory))
    {
        if builder.projected.get_entry(&path).is_some_and(|directory| directory.is_empty_dir()) {
            builder.push_step(Op::RemoveDir { path: path.clone() }, None);
        }
        if builder.is_path_free(&path) {
            builder.state.created_directories.remove(&path);
        }
    }
    let state = &mut builder.state;
    state.manifest = Some(workspace.manifest_file.clone());
    state.library = Some(workspace.library.clone());
    state.is_library_empty = !state.provenances.is_empty()
        && builder
            .projected
            .resolve_entry(&workspace.library)
            .is_none_or(|library| library.is_empty_dir());
    state.roots.extend(
        workspace
            .roots
            .iter()
            .filter(|root| {
                root.role == RootRole::Managed
                    && root.kind == ItemKind::Skill
                    && builder.projected.resolve_entry(&root.path).is_some()
                    || root.is_declared
            })
            .map(|root| root.path.clone()),
    );
    // Retain scopes that are currently missing, for example on an unmounted volume, since their
    // symlinks still exist.
    state.scopes.retain(|scope| resolution.inventory.scanned.resolve_entry(scope).is_none());
    state.worktrees.clear();
    state.worktree_roots.clear();
    for scope in workspace.scopes.iter().filter(|scope| !scope.rule_indexes.is_empty()) {
        let paths =
            if scope.is_in_linked_worktree() { &mut state.worktrees } else { &mut state.scopes };
        paths.insert(scope.path.clone());
        // A project's state is committed, so it must not name this machine's git directories.
        if let Some(repository) = &scope.repository
            && repository.is_linked_worktree
            && !workspace.is_project()
            && let Some(worktree) =
                Worktree::read_from_git_file(&repository.root.join(".git"), &builder.projected)
        {
            state.worktree_roots.insert(worktree.admin_directory, repository.root.clone());
        }
    }
    // Every history entry includes this step; `undo` uses its path to verify that the entry belongs
    // to this base directory.
    if !builder.steps.is_empty() || builder.state != *recorded_state {
        let before = builder.read_text(file)?;
        // Local steps leave a committed file as it is, including its line endings.
        let is_local = builder.steps.iter().all(|step| step.is_local);
        let after = match before.clone() {
            Some(text) if is_local && builder.state == *recorded_state => Some(text),
            _ => Some(builder.state.render_json(&workspace.directories)),
        };
        builder.push_step(
            Op::Write { path: file.clone(), before, after: after.map(Into::into) },
            None,
        );
    }
    Ok(())
}
