//! Under `manage project`, the read grants for a client that starts in a subdirectory.
//!
//! No committed file can hold them, so each clone gets its own, which git ignores. The committed
//! state does not record them: they follow from the library's path alone.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Op;
use skillc_harness::Harness;
use skillc_harness::settings::{self, AppliedEdits, Edit, Layer, SettingsError};
use skillc_manifest::Diagnostic;

use super::blocks::format_ignore_pattern;
use super::settings::{check_tracking, report_skipped_edits};
use crate::context::CompileContext;
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::repository::Repository;
use crate::resolve::Resolution;

const EXCLUDE_COMMENT: &str = "# Read grants for this clone, from `skillc apply`";

#[derive(Default)]
struct FileEdits {
    desired: Vec<Edit>,
    /// Edits that an earlier apply may have made, including the desired ones.
    known: Vec<Edit>,
}

pub(super) fn sync_local_grants(
    context: &CompileContext,
    resolution: &Resolution,
    builder: &mut PlanBuilder,
) -> Result<(), Diagnostic> {
    let directories = &context.workspace.directories;
    let repository = Repository::find_containing(&directories.base_directory, &builder.projected);
    // A repository that contains the home directory has the user's settings at its root.
    let Some(repository) = repository.filter(|found| !directories.home.starts_with(&found.root))
    else {
        return Ok(());
    };
    for (file, edits) in collect_edits(context, resolution, &repository) {
        // A cloned symlink must not redirect the write.
        if builder.projected.resolve_path(&file) == file {
            builder.push_local_steps(|builder| {
                sync_file(context, &repository, &file, &edits, builder)
            })?;
        }
    }
    Ok(())
}

fn collect_edits(
    context: &CompileContext,
    resolution: &Resolution,
    repository: &Repository,
) -> BTreeMap<Utf8PathBuf, FileEdits> {
    let workspace = context.workspace;
    let project = &workspace.directories.base_directory;
    let layer = Layer::Scope { directory: project, git_root: Some(&repository.root) };
    let is_needed = !resolution.text_groups.is_empty() && !context.manifest.grants_disabled;
    let index_directory = workspace.get_index_directory();
    let current_directories = [&workspace.library, &index_directory];
    let directories = resolution.inventory.state.library.iter().chain(current_directories);
    // The manifest and the state come from the clone, so they may grant nothing outside it.
    let directories: BTreeSet<_> = directories
        .filter(|directory| context.initial.resolve_path(directory).starts_with(project))
        .collect();
    let mut files = BTreeMap::<_, FileEdits>::new();
    for (harness, directory) in Harness::list_all()
        .iter()
        .flat_map(|harness| directories.iter().map(move |&directory| (harness, directory)))
    {
        let is_desired = is_needed
            && current_directories.contains(&directory)
            && workspace.harnesses.contains(&harness);
        for setting in harness.build_local_grants(directory, layer, context.initial, &workspace.env)
        {
            let edits = files.entry(setting.file).or_default();
            edits.desired.extend(is_desired.then(|| setting.edit.clone()));
            edits.known.push(setting.edit);
        }
    }
    files
}

fn sync_file(
    context: &CompileContext,
    repository: &Repository,
    file: &Utf8Path,
    edits: &FileEdits,
    builder: &mut PlanBuilder,
) -> Result<(), Diagnostic> {
    let skip_file = |builder: &mut PlanBuilder, cause| {
        builder.findings.extend(report_skipped_edits(context, file, cause, &edits.desired));
        Ok(())
    };
    let Ok(before) = builder.read_text(file) else { return skip_file(builder, "it is unreadable") };
    let Ok((after, changes)) = edit_text(before.as_deref(), edits) else {
        return skip_file(builder, "it is not valid JSON");
    };
    if changes.is_empty() {
        return Ok(());
    }
    if let Some(cause) = check_tracking(context.workspace, builder, file) {
        return skip_file(builder, cause);
    }
    let reason = Reason::new("open hidden skills from a subdirectory; only for this clone", None);
    let exists = after.is_some();
    if let Some(step) = builder.write_text(file, before, after, &reason) {
        step.edits = Some(changes);
    }
    if let Some(directory) = file.parent()
        && !builder.state.created_directories.contains(directory)
        && builder.projected.get_entry(directory).is_some_and(|entry| entry.is_empty_dir())
    {
        builder.push_step(Op::RemoveDir { path: directory.to_owned() }, None);
    }

    let pattern = format_ignore_pattern(file.strip_prefix(&repository.root).unwrap_or(file));
    let lines = format!("\n{EXCLUDE_COMMENT}\n{pattern}\n");
    let before = builder.read_text(&repository.exclude_file)?;
    let after = match before.as_deref().unwrap_or_default() {
        text if exists && !text.contains(&lines) => format!("{text}{lines}"),
        text if !exists && text.contains(&lines) => text.replace(&lines, ""),
        _ => return Ok(()),
    };
    builder.write_text(&repository.exclude_file, before, Some(after), &reason);
    Ok(())
}

/// Returns `text` with exactly the desired edits among the known ones, and the entries that this
/// adds (`+`) and removes (`-`).
fn edit_text(
    text: Option<&str>,
    edits: &FileEdits,
) -> Result<(Option<String>, Vec<String>), SettingsError> {
    let apply_edits =
        |text, edits| settings::reconcile_settings(text, &AppliedEdits::default(), edits);
    let missing = apply_edits(text, &edits.known)?.1.list_edits();
    let format_change = |edit: &Edit| match (missing.contains(edit), edits.desired.contains(edit)) {
        (true, true) => Some(format!("+ {edit}")),
        (false, false) => Some(format!("- {}", edit.format_removal())),
        _ => None,
    };
    let changes = BTreeSet::from_iter(edits.known.iter().filter_map(format_change));
    // As if skillc had created the file, so that whatever the removals leave empty is removed too.
    let (_, applied) = apply_edits(None, &edits.known)?;
    let (text, _) = settings::reconcile_settings(text, &applied, &edits.desired)?;
    Ok((text, changes.into_iter().collect()))
}
