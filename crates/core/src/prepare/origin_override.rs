//! Swaps the library copy with a previously replaced copy when `from=` changes to select that copy.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FsEntry, Snapshot};
use skillc_manifest::Manifest;

use crate::item::ItemId;
use crate::plan::PlanBuilder;
use crate::provenance::{OriginalEntry, Provenance};
use crate::reason::Reason;
use crate::scan::{Cache, ContentSummary};
use crate::workspace::Workspace;

/// A copy of a skill that was replaced by the library copy.
enum ReplacedCopy {
    /// Its current entry in a checkout.
    InCheckout(FsEntry),
    /// Its backup, and its original path in a root.
    BackedUp(FsEntry, Utf8PathBuf),
}

pub(super) fn apply_origin_overrides(
    manifest: &Manifest,
    workspace: &Workspace,
    cache: &Cache,
    builder: &mut PlanBuilder,
) {
    for exception in &manifest.exceptions {
        let Some((id, from)) =
            ItemId::from_skill_name(&exception.name.value).zip(exception.from.as_ref())
        else {
            continue;
        };
        let has_new_from = |provenance: &Provenance| {
            provenance.is_adopted() && provenance.get_selected_root() != Some(&from.value)
        };
        let (library_path, root) = (
            workspace.get_library_path(&id),
            builder.projected.resolve_path(&workspace.expand_path(&from.value)),
        );
        let provenance = builder.state.clone_provenance(&id.to_library_path()).filter(has_new_from);
        let Some((mut provenance, library_entry)) =
            provenance.zip(builder.projected.get_entry(&library_path))
        else {
            continue;
        };
        let Some(replaced_copy) = find_replaced_copy(
            &root,
            &provenance,
            &library_entry,
            workspace,
            cache,
            &builder.projected,
        ) else {
            continue;
        };
        let text = format!("exception {} is from {}", id.name, from.value);
        let reason = Reason::new(text, Some(from.span.line));
        let compute_hash = |snapshot: &Snapshot| {
            Some(
                ContentSummary::summarize_content(
                    &snapshot.resolve_entry(&library_path)?,
                    workspace,
                    snapshot,
                    cache,
                )
                .hash,
            )
        };
        let old_hash = compute_hash(&builder.projected);
        builder.remove_library_entry(&library_entry, &mut provenance, None, &reason);
        match replaced_copy {
            ReplacedCopy::InCheckout(canonical) => builder.create_symlink(
                &library_path,
                builder.compute_symlink_target(&library_path, canonical.get_path()),
                &reason,
            ),
            ReplacedCopy::BackedUp(backup, original_path) => {
                builder.copy_item(backup.get_path(), &library_path, &reason);
                builder.make_external_symlinks_absolute(&library_path, &original_path, &reason);
                provenance.record_entry(&original_path, OriginalEntry::Original);
            }
        }
        provenance.replace_content(old_hash, compute_hash(&builder.projected));
        builder.state.set_provenance(&id.to_library_path(), provenance);
    }
}

/// Returns the copy that `root` originally had, unless it is equivalent to `library_entry`. A
/// checkout is never moved, so on either side it is preferred to an identical copy.
fn find_replaced_copy(
    root: &Utf8Path,
    provenance: &Provenance,
    library_entry: &FsEntry,
    workspace: &Workspace,
    cache: &Cache,
    snapshot: &Snapshot,
) -> Option<ReplacedCopy> {
    let compute_hash = |location: &FsEntry| {
        ContentSummary::summarize_content(location, workspace, snapshot, cache).hash
    };
    let selected_copy = snapshot.follow_symlink(library_entry);
    let is_another_checkout = |canonical: &FsEntry| {
        workspace.find_root_index(canonical.get_path()).is_none()
            && [&workspace.library, &workspace.directories.build_directory]
                .iter()
                .all(|managed_directory| !canonical.get_path().starts_with(managed_directory))
            && selected_copy
                .as_ref()
                .is_none_or(|selected_copy| selected_copy.get_path() != canonical.get_path())
    };
    let (location, original_entry) = provenance.find_original_copy(root, snapshot)?;
    let replaced_copy = match original_entry {
        Some(OriginalEntry::Duplicate(Some(backup))) => {
            snapshot.get_entry(&workspace.directories.get_backups_directory().join(&**backup))?
        }
        None => snapshot.resolve_entry(&location).filter(is_another_checkout)?,
        Some(_) => return None,
    };
    let is_equivalent = |selected_copy: &FsEntry| {
        provenance.get_replaced_hashes().is_empty()
            || compute_hash(selected_copy) == compute_hash(&replaced_copy)
    };
    if library_entry.get_symlink_target().is_some()
        && selected_copy.as_ref().is_some_and(is_equivalent)
    {
        return None;
    }
    let original_copies = provenance
        .get_entries()
        .keys()
        .filter_map(|location| provenance.find_original_copy(location, snapshot));
    let checkouts = original_copies.filter(|(path, original_entry)| {
        original_entry.is_none() && workspace.find_root_index(path).is_none()
    });
    let mut checkouts = checkouts.filter_map(|(path, _)| snapshot.resolve_entry(&path));
    Some(
        match checkouts.find(|canonical| compute_hash(canonical) == compute_hash(&replaced_copy)) {
            Some(checkout) => ReplacedCopy::InCheckout(checkout),
            None if original_entry.is_none() => ReplacedCopy::InCheckout(replaced_copy),
            None => ReplacedCopy::BackedUp(replaced_copy, location),
        },
    )
}
