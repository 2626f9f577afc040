//! Frees a path, removing only entries that are verifiably managed by skillc.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FileType, FsEntry, GeneratedEntry, Op};
use skillc_text::format::{quote_shell_path, quote_shell_word};

use crate::context::CompileContext;
use crate::diff;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::marker::Marker;
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::resolve::Resolution;

/// Removes the entry at `path` if it is managed. Returns whether `path` is free.
pub(super) fn remove_managed_entry(
    context: &CompileContext,
    resolution: &Resolution,
    builder: &mut PlanBuilder,
    path: &Utf8Path,
    reason: &Arc<Reason>,
) -> bool {
    let Some(entry) = builder.projected.get_entry(path) else { return true };
    if !resolution.inventory.classifier.is_managed(&entry, &builder.projected) {
        return false;
    }
    let marker = Marker::read_from_directory(&entry);
    let edited_files = marker.as_ref().map(|marker| marker.list_edited_files(&entry));
    let is_edited = entry.get_file_type() != FileType::Symlink
        && edited_files.as_ref().is_none_or(|e| !e.is_empty());
    if is_edited
        && !context.conflict_policy.overwrite.contains(get_conflict_name(&entry, marker.as_ref()))
    {
        builder.findings.push(build_manual_edit_conflict(
            context,
            resolution,
            &entry,
            marker.as_ref(),
            edited_files.unwrap_or_default(),
        ));
        // Planning continues as if the path were free, to find every other conflict. The plan is
        // never committed, so the directory is not read for a backup.
        builder
            .projected
            .apply_op(&Op::RemoveDuplicate { path: path.to_owned(), duplicate: path.to_owned() });
        return true;
    }
    let is_disposable = |current: &FsEntry| {
        marker.is_some_and(|marker| {
            marker.is_disposable(current, &context.workspace.library, &resolution.inventory.scanned)
        })
    };
    builder.discard_entry(&entry, is_disposable, reason);
    true
}

/// Frees `path`, or reports a conflict and returns false if a foreign entry occupies it.
pub(super) fn ensure_path_free(
    context: &CompileContext,
    resolution: &Resolution,
    builder: &mut PlanBuilder,
    path: &Utf8Path,
    reason: &Arc<Reason>,
) -> bool {
    if remove_managed_entry(context, resolution, builder, path, reason) {
        return true;
    }
    let Some(entry) = builder.projected.get_entry(path) else { return true };
    if context.conflict_policy.overwrite.contains(entry.get_name()) {
        builder.remove_with_backup(&entry, None, reason);
        return true;
    }
    let display_path = context.workspace.format_path(path);
    let fix = format!(
        "move {} to another path, or back it up with `skillc apply --overwrite {}`",
        quote_shell_path(&display_path),
        quote_shell_word(entry.get_name())
    );
    let finding = Finding::new(
        Level::Conflict,
        FindingCode::InTheWay,
        format!("{display_path} already exists and is not managed by skillc"),
    );
    builder.findings.push(finding.with_details([&reason.text]).with_fix(fix));
    false
}

/// Returns the item or stub name that `--overwrite` and `--keep-edits` accept for `directory`.
fn get_conflict_name<'a>(directory: &'a FsEntry, marker: Option<&'a Marker>) -> &'a str {
    marker.map_or(directory.get_name(), |marker| marker.get_subject_name())
}

fn build_manual_edit_conflict(
    context: &CompileContext,
    resolution: &Resolution,
    directory: &FsEntry,
    marker: Option<&Marker>,
    edited_files: BTreeSet<Utf8PathBuf>,
) -> Finding {
    let (display_path, name) = (
        context.workspace.format_path(directory.get_path()),
        quote_shell_word(get_conflict_name(directory, marker)),
    );
    let overlay_source = marker.and_then(|marker| marker.overlay_source.as_ref());
    let mut edited_files = Vec::from_iter(edited_files);
    edited_files.sort_by_cached_key(|file| diff::compute_sort_key(file));
    let overwrite_hint = format!("`skillc apply --overwrite {name}` backs it up and continues");
    let fix = match overlay_source {
        Some(_) => format!(
            "`skillc apply --keep-edits {name}` copies the edit to the library; {overwrite_hint}"
        ),
        None if marker.is_none() => {
            format!("its `.skillc` marker is missing or damaged; {overwrite_hint}")
        }
        None => format!(
            "give the group a `description`, or put your own `templates/stub.md.j2` beside the manifest; then {overwrite_hint}"
        ),
    };
    let read_markdown = |path: &Utf8Path| {
        diff::read_markdown(
            &resolution.inventory.scanned,
            &resolution.inventory.scanned.get_entry(path)?,
        )
    };
    let generated_parts = LazyCell::new(|| context.read_generated_parts(directory.get_path()));
    let diff_file = |file: &Utf8PathBuf| {
        let is_added = marker.is_none_or(|marker| !marker.file_digests.contains_key(file));
        let Some(new_text) = read_markdown(&directory.get_path().join(file)) else {
            return format!(
                "{display_path}/{file} was {}\n",
                if is_added { "added" } else { "changed" }
            );
        };
        let source = overlay_source
            .map(|overlay_source| overlay_source.get_source_path(&context.workspace.library, file));
        let read_generated_text = || match generated_parts.get(file)? {
            GeneratedEntry::Text(text) => Some(text.to_string()),
            _ => None,
        };
        let old_text = source.as_deref().and_then(read_markdown);
        let old_text = if is_added { old_text } else { old_text.or_else(read_generated_text) };
        let old_name = source
            .map_or("as generated".to_owned(), |source| context.workspace.format_path(&source));
        skillc_text::diff_texts(
            &old_name,
            &old_text.unwrap_or_default(),
            &format!("{display_path}/{file}"),
            &new_text,
        )
    };
    Finding::new(
        Level::Conflict,
        FindingCode::HandEdit,
        format!("{display_path} is generated, but was edited by hand"),
    )
    .with_diff(diff::join_file_diffs(edited_files.iter().map(diff_file)))
    .with_fix(fix)
}
