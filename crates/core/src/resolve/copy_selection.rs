//! Selects one of an item's copies by comparing them with the library copy and the recorded
//! provenance.

use skillc_manifest as manifest;
use skillc_manifest::Exception;
use skillc_text::format::quote_shell_word;

use crate::context::CompileContext;
use crate::diff;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::provenance::{OriginalEntry, Provenance};
use crate::scan::{CopyLocation, Inventory, Item, ItemCopy};

/// The library's copy is first in `Item::copies`, if there is one.
const DEFAULT_COPY_INDEX: usize = 0;

/// Returns the index of the selected copy, and a conflict if the user must choose.
pub(super) fn select_copy(
    context: &CompileContext,
    inventory: &Inventory,
    item: &Item,
    exception: Option<&Exception>,
) -> (Option<usize>, Option<Finding>) {
    if item.copies.len() < 2 {
        return (item.copies.first().map(|_| DEFAULT_COPY_INDEX), None);
    }
    let library_copy = item.get_library_copy();
    let default_provenance = Provenance::default();
    let provenance = item.get_library_provenance().unwrap_or(&default_provenance);
    if provenance.get_source().is_some() {
        return (Some(DEFAULT_COPY_INDEX), None);
    }
    let from = exception.and_then(|exception| exception.from.as_ref());
    let from = from
        .map(|from| inventory.scanned.resolve_path(&context.workspace.expand_path(&from.value)));
    let matches_from = |copy: &ItemCopy| {
        let root_entries = item.root_entries.iter().filter(|seen_entry| {
            seen_entry.canonical_path.as_deref() == Some(copy.canonical.get_path())
        });
        let mut paths = root_entries
            .map(|root_entry| root_entry.entry.get_path())
            .chain([copy.canonical.get_path()]);
        from.as_ref().is_some_and(|from| paths.any(|path| path.starts_with(from)))
    };
    // True if `from=` names a root that the library copy was not adopted from.
    let from_names_other_root = from.as_ref().is_some_and(|from| {
        provenance.is_adopted() && provenance.find_original_copy(from, &inventory.scanned).is_none()
    });
    if let Some(matching) = item.copies.iter().position(matches_from).filter(|&candidate| {
        from_names_other_root
            && item.copies[candidate].get_hash() != item.copies[DEFAULT_COPY_INDEX].get_hash()
    }) {
        return (Some(matching), None);
    }
    let is_current_or_replaced_version = |candidate: &ItemCopy| {
        library_copy.is_some_and(|stored_copy| stored_copy.get_hash() == candidate.get_hash())
            || provenance.get_replaced_hashes().contains(&candidate.get_hash())
    };
    if let Some(index) = find_retargeted_copy_index(item, provenance)
        && from.is_none()
        && !context.conflict_policy.keep_edits.contains(&*item.id.name)
        && item.iter_non_library_copies().all(|candidate| {
            is_current_or_replaced_version(candidate)
                || candidate.get_hash() == item.copies[index].get_hash()
        })
    {
        return (Some(index), None);
    }
    let mut new_copies: Vec<usize> = (0..item.copies.len())
        .filter(|&candidate| !is_current_or_replaced_version(&item.copies[candidate]))
        .collect();
    if from.is_some() && (provenance.is_adopted() || item.copies.iter().any(matches_from)) {
        let matching: Vec<_> = item
            .copies
            .iter()
            .filter(|candidate| matches_from(candidate))
            .map(ItemCopy::get_hash)
            .collect();
        new_copies.retain(|&copy| matching.contains(&item.copies[copy].get_hash()));
    }
    // Prefer a checkout, which is never moved; then the `from=` match; then a git clone, which
    // contains more than a plain copy.
    new_copies.sort_by_key(|&copy| {
        let copy = &item.copies[copy];
        (copy.location != CopyLocation::External, !matches_from(copy), !copy.is_git_clone())
    });
    let is_adopted_directory = provenance.is_adopted() && item.get_checkout_symlink().is_none();

    let Some(&first) = new_copies.first() else {
        let is_identical_checkout = |candidate: &ItemCopy| {
            candidate.location == CopyLocation::External
                && candidate.get_hash() == item.copies[DEFAULT_COPY_INDEX].get_hash()
        };
        return (
            item.copies
                .iter()
                .position(is_identical_checkout)
                .filter(|_| is_adopted_directory)
                .or(Some(DEFAULT_COPY_INDEX)),
            None,
        );
    };
    let new_copy = &item.copies[first];
    if library_copy.is_some() && context.conflict_policy.keep_edits.contains(&*item.id.name) {
        return (Some(DEFAULT_COPY_INDEX), None);
    }
    if let Some(other) = new_copies
        .iter()
        .map(|&candidate| &item.copies[candidate])
        .find(|other| other.get_hash() != new_copy.get_hash())
    {
        return (
            Some(DEFAULT_COPY_INDEX),
            Some(build_name_conflict(context, inventory, item, new_copy, other)),
        );
    }
    let Some(library_copy) = library_copy else { return (Some(first), None) };
    let is_update = is_adopted_directory && provenance.get_hash() == Some(library_copy.get_hash());
    if is_update
        || (!provenance.is_adopted() && matches_from(new_copy))
        || context.conflict_policy.overwrite.contains(&*item.id.name)
    {
        return (Some(first), None);
    }
    (
        Some(DEFAULT_COPY_INDEX),
        Some(build_reinstall_conflict(context, inventory, item, library_copy, new_copy)),
    )
}

/// The index of the version behind a root's symlink whose target differs from the one in `provenance`.
/// The library holds only a symlink to the previous target, so replacing it loses nothing.
fn find_retargeted_copy_index(item: &Item, provenance: &Provenance) -> Option<usize> {
    item.get_checkout_symlink().filter(|_| provenance.is_adopted())?;
    item.root_entries.iter().find_map(|root_entry| {
        let OriginalEntry::Symlink(recorded_text) =
            provenance.get_entries().get(root_entry.entry.get_path())?
        else {
            return None;
        };
        root_entry.entry.get_symlink_target().filter(|text| text != recorded_text)?;
        item.copies.iter().position(|copy| {
            copy.location == CopyLocation::External
                && root_entry.canonical_path.as_deref() == Some(copy.canonical.get_path())
        })
    })
}

fn build_name_conflict(
    context: &CompileContext,
    inventory: &Inventory,
    item: &Item,
    first_copy: &ItemCopy,
    second_copy: &ItemCopy,
) -> Finding {
    let directory = context.workspace.format_path(
        first_copy.canonical.get_path().parent().unwrap_or(first_copy.canonical.get_path()),
    );
    let line = format!(
        "exception {} from={}",
        manifest::quote_if_needed(&item.id.name),
        manifest::quote_string(&directory)
    );
    build_diff_conflict(
        context,
        inventory,
        FindingCode::NameClash,
        format!("two different {}s are named `{}`", item.id.kind, item.id.name),
        first_copy,
        second_copy,
    )
    .with_fix(format!("choose the copy to keep (the other is backed up): `{line}`"))
    .with_causing_item(&item.id)
}

fn build_reinstall_conflict(
    context: &CompileContext,
    inventory: &Inventory,
    item: &Item,
    library_copy: &ItemCopy,
    new_copy: &ItemCopy,
) -> Finding {
    let name = quote_shell_word(&item.id.name);
    build_diff_conflict(context, inventory, FindingCode::Reinstall, format!("{} was installed again, and the library's copy has its own changes", item.id), library_copy, new_copy)
        .with_fix(format!(
            "`skillc apply --keep-edits {name}` keeps the library's copy, `skillc apply --overwrite {name}` installs the new copy; the other is backed up"
        ))
        .with_causing_item(&item.id)
}

fn build_diff_conflict(
    context: &CompileContext,
    inventory: &Inventory,
    code: FindingCode,
    title: String,
    first_copy: &ItemCopy,
    second_copy: &ItemCopy,
) -> Finding {
    let [name_a, name_b] = [first_copy, second_copy]
        .map(|copy| context.workspace.format_path(copy.canonical.get_path()));
    let diff = diff::diff_copies(
        &inventory.scanned,
        (&name_a, &first_copy.canonical),
        (&name_b, &second_copy.canonical),
    );
    Finding::new(Level::Conflict, code, title).with_details([name_a, name_b]).with_diff(diff)
}
