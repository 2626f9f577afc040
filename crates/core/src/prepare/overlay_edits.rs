//! Copies manual edits of an overlay or an installed copy to the original in the library.

use std::collections::BTreeSet;
use std::sync::Arc;

use camino::Utf8Path;
use skillc_disk::{FsEntry, Op};
use skillc_harness::{Frontmatter, Harness, frontmatter};
use skillc_manifest::{Diagnostic, Mode};
use skillc_text::format::quote_shell_word;

use crate::file_tree::digest_bytes;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::generate::overlay::{compute_frontmatter_digests, restore_sibling_paths};
use crate::item::SKILL_FILE;
use crate::marker::{Marker, OverlaySource, format_short_digest};
use crate::options::ConflictPolicy;
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::scan::Inventory;
use crate::workspace::Workspace;

pub(super) fn copy_edits_to_library(
    workspace: &Workspace,
    inventory: &Inventory,
    conflict_policy: &ConflictPolicy,
    builder: &mut PlanBuilder,
) -> Result<(), Diagnostic> {
    for directory in &inventory.managed_entries {
        let Some(marker) = Marker::read_from_directory(directory)
            .filter(|marker| conflict_policy.keep_edits.contains(marker.get_subject_name()))
        else {
            continue;
        };
        let edited_files = marker.list_edited_files(directory);
        let Some(overlay_source) = &marker.overlay_source else { continue };
        let mut deletions = marker.list_deleted_files(directory, &builder.projected);
        // Deleting these two does not ask for the original's own to go.
        deletions.retain(|&file| {
            overlay_source.is_skill() && file != SKILL_FILE && find_manual_mode_text(file).is_none()
        });
        if edited_files.is_empty() && deletions.is_empty() {
            continue;
        }
        let item = inventory
            .items
            .iter()
            .find(|item| item.id.to_library_path() == overlay_source.library_path);
        if item
            .and_then(|item| item.get_library_copy())
            .is_none_or(|copy| copy.get_hash() != overlay_source.hash)
        {
            let name = marker.get_subject_name();
            let title = format!(
                "`{name}` has changed in the library too, so the edit cannot be copied there"
            );
            let fix = format!(
                "merge it by hand, then run `skillc apply --overwrite {}`",
                quote_shell_word(name)
            );
            builder
                .findings
                .push(Finding::new(Level::Conflict, FindingCode::HandEdit, title).with_fix(fix));
            continue;
        }
        let reason = Reason::new(
            format!("copy the edit of {} to the library", marker.get_subject_name()),
            None,
        );
        let locked_mode = item.and_then(|item| item.locked.as_ref()).map(|locked| locked.mode);
        let overlay = EditedOverlay {
            directory,
            marker: &marker,
            original: overlay_source,
            may_be_manual: !matches!(locked_mode, Some(Mode::Resident | Mode::NameOnly)),
        };
        for file in deletions {
            if let Some(entry) = builder
                .projected
                .get_entry(&overlay_source.get_source_path(&workspace.library, file))
            {
                builder.remove_with_backup(&entry, None, &reason);
            }
        }
        for file in &edited_files {
            copy_edited_file(workspace, &overlay, file, &reason, builder)?;
        }
        builder.remove_with_backup(directory, None, &reason);
    }
    Ok(())
}

struct EditedOverlay<'a> {
    directory: &'a FsEntry,
    marker: &'a Marker,
    original: &'a OverlaySource,
    /// Whether the overlay may have been generated for the mode `manual`, globally or in a scope.
    may_be_manual: bool,
}

fn copy_edited_file(
    workspace: &Workspace,
    overlay: &EditedOverlay,
    file: &Utf8Path,
    reason: &Arc<Reason>,
    builder: &mut PlanBuilder,
) -> Result<(), Diagnostic> {
    let EditedOverlay { directory, original: overlay_source, .. } = *overlay;
    let edited_path = directory.get_path().join(file);
    let manual_mode_text = find_manual_mode_text(file).filter(|text| {
        overlay.marker.file_digests.get(file)
            == Some(&format_short_digest(digest_bytes(text.as_bytes())))
    });
    let target =
        builder.projected.resolve_path(&overlay_source.get_source_path(&workspace.library, file));
    let is_text = (file.extension() == Some("md") || manual_mode_text.is_some())
        && builder
            .projected
            .get_entry(&edited_path)
            .is_some_and(|entry| entry.get_symlink_target().is_none());
    if is_text && let Some(text) = builder.read_text(&edited_path)? {
        let before = builder.read_text(&target)?;
        let mut text = restore_sibling_paths(workspace, &text, directory.get_path(), file);
        if let Some(generated) = manual_mode_text.filter(|generated| text.contains(generated)) {
            text = before.clone().unwrap_or_default() + &text.replacen(generated, "", 1);
        }
        if let Some(before) = &before {
            if file == SKILL_FILE || !overlay_source.is_skill() {
                text = restore_frontmatter(text, before, overlay);
            }
            if file.ends_with(SKILL_FILE) && !Frontmatter::parse_text(&text).has_key("name") {
                text = frontmatter::restore_key(&text, before, "name");
            }
            builder.back_up_text(&target, before, reason);
        }
        builder
            .push_step(Op::Write { path: target, before, after: Some(text.into()) }, Some(reason));
        return Ok(());
    }
    if let Some(existing) = builder.projected.get_entry(&target) {
        builder.remove_with_backup(&existing, None, reason);
    }
    builder.push_step(Op::Copy { from: edited_path, to: target }, Some(reason));
    Ok(())
}

/// Reverts the overlay's frontmatter changes in `edited_text` to the values in `library_text`,
/// except those that the user has modified.
fn restore_frontmatter(
    mut edited_text: String,
    library_text: &str,
    overlay: &EditedOverlay,
) -> String {
    let overlay_source = overlay.original;
    let (library_frontmatter, edited_frontmatter) =
        (Frontmatter::parse_text(library_text), Frontmatter::parse_text(&edited_text));
    let has_digest = |document: &str| {
        compute_frontmatter_digests(document).0 == overlay_source.frontmatter_digest
    };
    let is_generated = |document: &str| {
        has_digest(document)
            || frontmatter::remove_name(document).is_some_and(|unnamed| has_digest(&unnamed))
    };
    if has_digest(&edited_text) {
        return [
            &library_text[..library_frontmatter.get_body_start()],
            &edited_text[edited_frontmatter.get_body_start()..],
        ]
        .concat();
    }
    // The marker holds only digests, so what the overlay changed is found by changing it again.
    let flags = Harness::list_all()
        .iter()
        .filter_map(|harness| harness.get_manual_mode_overrides().frontmatter_flag);
    let flags: BTreeSet<_> = flags.filter(|flag| !library_frontmatter.is_flag_set(flag)).collect();
    let add_flag = |document: String, flag: &&str| frontmatter::set_flag(&document, flag);
    let with_flags = flags.iter().try_fold(library_text.to_owned(), add_flag);
    let shortened =
        frontmatter::set_description(library_text, edited_frontmatter.get_description())
            .and_then(|document| frontmatter::remove_key(&document, "when_to_use"));
    let is_unchanged = is_generated(library_text);
    let has_only_flags = with_flags.is_ok_and(|document| is_generated(&document));
    let has_only_description = shortened.is_ok_and(|document| is_generated(&document));

    let mut keys = Vec::new();
    if !is_unchanged && !has_only_flags {
        keys.extend(
            (compute_frontmatter_digests(&edited_text).1 == overlay_source.description_digest)
                .then_some("description"),
        );
        keys.extend(
            (library_frontmatter.has_key("when_to_use")
                && !edited_frontmatter.has_key("when_to_use"))
            .then_some("when_to_use"),
        );
    }
    if overlay.may_be_manual && !is_unchanged && !has_only_description {
        keys.extend(flags.into_iter().filter(|flag| edited_frontmatter.is_flag_set(flag)));
    }
    for key in keys {
        edited_text = match library_frontmatter.has_key(key) {
            true => frontmatter::restore_key(&edited_text, library_text, key),
            false => frontmatter::remove_key(&edited_text, key).unwrap_or(edited_text),
        };
    }
    edited_text
}

/// The text that an overlay puts in `file` to make a skill manual in some harness.
fn find_manual_mode_text(file: &Utf8Path) -> Option<&'static str> {
    let mut files =
        Harness::list_all().iter().filter_map(|harness| harness.get_manual_mode_overrides().file);
    files.find(|(path, _)| file == *path).map(|(_, text)| text)
}
