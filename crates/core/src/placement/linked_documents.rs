//! How agents reach a skill whose `SKILL.md` resolves to outside the library, with no grant beyond
//! that skill.

use camino::Utf8PathBuf;
use skillc_disk::{FileType, FsEntry, Snapshot};
use skillc_harness::ItemKind;

use super::roots::{compute_root_indexes, get_locked_root_names};
use crate::context::CompileContext;
use crate::file_tree::is_ignored_name;
use crate::item::{ItemIndex, SKILL_FILE};
use crate::resolve::Resolution;
use crate::scan::{CopyLocation, resolve_external_file};

pub(crate) enum LinkedDocument {
    /// The target's directory holds only this skill's files, as with GNU Stow, or is in the project.
    InSkillDirectory(Utf8PathBuf),
    /// The target's directory holds other files too, so it must not be granted.
    AmongOtherFiles(Utf8PathBuf),
}

/// The target of the `SKILL.md` of item `index`, if that is a symlink to outside skillc's directories.
pub(crate) fn find_linked_document(
    context: &CompileContext,
    resolution: &Resolution,
    index: ItemIndex,
) -> Option<LinkedDocument> {
    let version = resolution
        .get_selected_copy(index)
        .filter(|version| !version.content.external_symlinks.is_empty())?;
    let target = resolve_external_file(
        &version.canonical.get_child(SKILL_FILE)?,
        context.workspace,
        &resolution.inventory.scanned,
    )?;
    let directory = resolution.inventory.scanned.resolve_entry(target.get_path().parent()?)?;
    let path = target.get_path().to_owned();
    Some(
        if context.workspace.is_project()
            || is_mirrored(&directory, &version.canonical, &resolution.inventory.scanned)
        {
            LinkedDocument::InSkillDirectory(path)
        } else {
            LinkedDocument::AmongOtherFiles(path)
        },
    )
}

/// Whether an index must name a generated copy of item `index`: some harness neither reads through
/// the symlink nor accepts a grant for its target alone.
pub(crate) fn needs_copy(
    context: &CompileContext,
    resolution: &Resolution,
    index: ItemIndex,
) -> bool {
    if is_outside_anchors(context, resolution, index) {
        return true;
    }
    let mut members = resolution.list_text_groups().flat_map(|(group, _)| &group.members);
    matches!(
        find_linked_document(context, resolution, index),
        Some(LinkedDocument::AmongOtherFiles(_))
    ) && context.workspace.rejects_symlinked_files()
        && members.any(|&member| member == index)
}

/// The file that an index names in place of the library's symlink, if some harness refuses that.
pub(crate) fn find_substitute(
    context: &CompileContext,
    resolution: &Resolution,
    index: ItemIndex,
) -> Option<Utf8PathBuf> {
    let get_copy_path = || {
        let id = &resolution.inventory.items[index].id;
        context.workspace.get_overlay_directory(id).join(SKILL_FILE)
    };
    if is_outside_anchors(context, resolution, index) {
        return Some(get_copy_path());
    }
    match find_linked_document(context, resolution, index)
        .filter(|_| context.workspace.rejects_symlinked_files())?
    {
        LinkedDocument::InSkillDirectory(target) => Some(target),
        LinkedDocument::AmongOtherFiles(_) => Some(get_copy_path()),
    }
}

/// Whether a harness that reads only anchored directories must open the `SKILL.md` of item `index`
/// as a file, although it resolves to a directory in which skillc writes no anchor.
fn is_outside_anchors(context: &CompileContext, resolution: &Resolution, index: ItemIndex) -> bool {
    let (workspace, (item, decision)) = (context.workspace, resolution.get_item(index));
    let mut harnesses =
        workspace.harnesses.iter().filter(|harness| harness.needs_grant_anchor()).peekable();
    let can_have_copy = item.id.kind == ItemKind::Skill
        && !(workspace.is_project() || item.is_in_linked_directory || item.is_from_plugin())
        && !decision.get_reported_mode().is_installed();
    if harnesses.peek().is_none() || !can_have_copy {
        return false;
    }
    let is_checkout = decision.get_selected_copy(item).is_some_and(|copy| {
        copy.location != CopyLocation::Root
            && !copy.canonical.get_path().starts_with(&workspace.library)
    });
    if !is_checkout && find_linked_document(context, resolution, index).is_none() {
        return false;
    }
    let roots = compute_root_indexes(workspace, item, get_locked_root_names(item));
    let is_read = harnesses.any(|harness| workspace.is_any_root_read_by(&roots, harness));
    resolution
        .list_text_groups()
        .any(|(group, scope)| (is_read || scope.is_some()) && group.members.contains(&index))
}

/// Whether every entry below `source` is also reached by the same relative path in `skill`.
fn is_mirrored(source: &FsEntry, skill: &FsEntry, disk: &Snapshot) -> bool {
    source.list_children().iter().filter(|entry| !is_ignored_name(entry.get_name())).all(|entry| {
        let Some(mirror) =
            skill.get_child(entry.get_name()).and_then(|link| disk.follow_symlink(&link))
        else {
            return false;
        };
        mirror.get_path() == entry.get_path()
            || (entry.get_file_type() == FileType::Directory && is_mirrored(entry, &mirror, disk))
    })
}
