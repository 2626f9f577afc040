//! Stops a command when items that the state records are absent from the library.
//!
//! The usual cause is a disk that is not mounted. Going on would drop the items from their stubs,
//! or delete the only record of where they came from.

use camino::Utf8Path;
use skillc_disk::Snapshot;
use skillc_manifest::Diagnostic;
use skillc_text::format::format_count;

use crate::context::CompileContext;
use crate::directories::Directories;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::provenance::Provenance;
use crate::scan::{Inventory, Item};
use crate::state::State;

/// The conflict of an `eject` that cannot restore some item.
pub(crate) fn find_eject_conflict(
    context: &CompileContext,
    inventory: &Inventory,
) -> Option<Finding> {
    let library = context.workspace.format_path(&context.workspace.library);
    let format_title = |item_count| {
        format!(
            "cannot restore {}: not found in the library {library}",
            format_count(item_count, "item")
        )
    };
    find_missing_items_conflict(
        context,
        inventory,
        Provenance::is_adopted,
        format_title,
        "add `--overwrite NAME` for each",
    )
}

/// The conflict of an `apply` without the library that `state` records.
pub(crate) fn find_apply_conflict(
    context: &CompileContext,
    inventory: &Inventory,
    state: &State,
) -> Option<Finding> {
    let library = &context.workspace.library;
    if !is_missing_or_empty(library, state, context.initial) {
        return None;
    }
    let format_title =
        |_| format!("the library {} is absent or empty", context.workspace.format_path(library));
    let is_required = |provenance: &Provenance| provenance.get_source().is_none();
    find_missing_items_conflict(
        context,
        inventory,
        is_required,
        format_title,
        "install them again, or run `skillc remove NAME...`",
    )
}

/// `discard_hint` says how to continue without the items.
fn find_missing_items_conflict(
    context: &CompileContext,
    inventory: &Inventory,
    is_required: fn(&Provenance) -> bool,
    format_title: impl FnOnce(usize) -> String,
    discard_hint: &str,
) -> Option<Finding> {
    let is_absent = |item: &&Item| {
        item.copies.is_empty()
            && item.provenance.as_deref().is_some_and(is_required)
            && !context.conflict_policy.overwrite.contains(&*item.id.name)
    };
    let details: Vec<_> = inventory
        .items
        .iter()
        .filter(is_absent)
        .map(|item| format!("{} is missing", item.id))
        .collect();
    let fix = format!(
        "mount its disk, or check `library` and XDG_DATA_HOME; if the items are lost, {discard_hint}"
    );
    Finding::new(Level::Conflict, FindingCode::Missing, format_title(details.len()))
        .with_details(details)
        .with_fix(fix)
        .filter_has_details()
}

/// Fails if the library that `state` records is absent, so that `undo` could move nothing back.
pub fn require_library_for_undo(
    state: &State,
    directories: &Directories,
    disk: &Snapshot,
) -> Result<(), Diagnostic> {
    let Some(library) = state.library.as_ref().filter(|_| is_library_absent(state, disk)) else {
        return Ok(());
    };
    let title =
        format!("cannot undo: the library {} is absent or empty", directories.format_path(library));
    Err(Diagnostic::from_title(title).with_fix("mount its disk, or move it back to that path"))
}

fn is_library_absent(state: &State, disk: &Snapshot) -> bool {
    let has_non_source_items =
        state.provenances.values().any(|provenance| provenance.get_source().is_none());
    has_non_source_items
        && state.library.as_ref().is_some_and(|path| is_missing_or_empty(path, state, disk))
}

/// An empty directory is a mount point, unless the user may just have deleted its only item.
fn is_missing_or_empty(library: &Utf8Path, state: &State, disk: &Snapshot) -> bool {
    !state.is_library_empty
        && disk
            .resolve_entry(library)
            .is_none_or(|directory| state.provenances.len() > 1 && directory.is_empty_dir())
}
