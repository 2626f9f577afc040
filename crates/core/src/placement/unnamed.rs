//! Unlists an installed skill or a stub by leaving `name` out of its generated `SKILL.md`.
//!
//! The settings of a client that requires a name select skills by name, so they would also hide a
//! project's skill of that name. The other clients use the directory's name instead.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FileType, FsEntry};
use skillc_harness::frontmatter::{self, EditableText};
use skillc_harness::{Frontmatter, Harness, ItemKind};

use crate::file_tree::is_ignored_name;
use crate::item::{ItemIndex, SKILL_FILE};
use crate::resolve::{Resolution, TextGroup};
use crate::scan::ItemCopy;
use crate::workspace::{RootIndex, Workspace};

/// Whether `harness` must not unlist an item of `kind` by a setting. A project's own settings apply
/// only where its skill takes precedence, so they may.
pub(super) fn unlists_by_omitting_name(
    workspace: &Workspace,
    harness: &Harness,
    kind: ItemKind,
) -> bool {
    kind == ItemKind::Skill && harness.requires_skill_name() && !workspace.is_project()
}

/// Whether skill `index` can have an overlay, and keeps its name in other clients without `name`.
pub(super) fn can_omit_name(resolution: &Resolution, index: ItemIndex) -> bool {
    let item = &resolution.inventory.items[index];
    let declared_name = resolution
        .get_selected_copy(index)
        .and_then(|copy| copy.content.frontmatter.name.as_deref());
    declared_name.is_none_or(|name| name == &*item.id.name && !item.is_in_linked_directory)
}

/// Whether `document` has the `name` `expected_name`, and no client finds one after its removal.
pub(super) fn has_removable_name(document: &FsEntry, expected_name: &str) -> bool {
    document.read_bytes().is_ok_and(|bytes| {
        let text = EditableText::new(&bytes).text;
        Frontmatter::parse_text(&text).get_name() == Some(expected_name)
            && frontmatter::remove_name(&text).is_some()
    })
}

/// Returns the relative path of each `SKILL.md` below the directory of `copy` that can lose its name.
pub(super) fn list_nested_documents(resolution: &Resolution, copy: &ItemCopy) -> Vec<Utf8PathBuf> {
    let root = copy.canonical.get_path();
    let list_subdirectories = |directory: &FsEntry| {
        let mut children = directory.list_children();
        children.retain(|child| {
            child.get_file_type() == FileType::Directory && !is_ignored_name(child.get_name())
        });
        children
    };
    let (mut documents, mut pending) = (Vec::new(), list_subdirectories(&copy.canonical));
    while let Some(directory) = pending.pop() {
        let document = directory.get_child(SKILL_FILE).filter(|document| {
            document.get_file_type() == FileType::File
                && !may_be_read_through_overlay(resolution, directory.get_name(), root)
                && has_removable_name(document, directory.get_name())
        });
        documents.extend(
            document.and_then(|file| Some(file.get_path().strip_prefix(root).ok()?.to_owned())),
        );
        pending.extend(list_subdirectories(&directory));
    }
    documents
}

/// Whether a skill `name` may be a symlink into the overlay of the skill in `outer_directory`: it
/// is a directory there, or it stays in its root with a symlinked `SKILL.md`.
fn may_be_read_through_overlay(
    resolution: &Resolution,
    name: &str,
    outer_directory: &Utf8Path,
) -> bool {
    resolution.inventory.find_skill_index(name).is_some_and(|index| {
        resolution.get_selected_copy(index).is_some_and(|copy| {
            let is_symlinked = copy.content.external_symlinks.iter().any(|path| path == SKILL_FILE);
            copy.canonical.get_path().starts_with(outer_directory)
                || (is_symlinked && resolution.decisions[index].get_reported_mode().is_installed())
        })
    })
}

/// Whether the stub of `text_group` in `roots` has no `name`, because the readers that require one
/// can use none of its members.
pub(crate) fn is_stub_unnamed(
    workspace: &Workspace,
    resolution: &Resolution,
    text_group: &TextGroup,
    roots: &BTreeSet<RootIndex>,
) -> bool {
    let readers = roots.iter().flat_map(|&root| workspace.iter_managed_readers(root));
    let mut readers = readers
        .filter(|reader| unlists_by_omitting_name(workspace, reader, ItemKind::Skill))
        .peekable();
    let is_foreign =
        |reader| text_group.members.iter().all(|&item| is_foreign_item(resolution, item, reader));
    readers.peek().is_some() && readers.all(is_foreign)
}

/// Whether only the plugins of harnesses other than `harness` provide item `index`.
pub(crate) fn is_foreign_item(
    resolution: &Resolution,
    index: ItemIndex,
    harness: &Harness,
) -> bool {
    let (plugins, item) = (&resolution.inventory.plugins, &resolution.inventory.items[index]);
    item.is_from_plugin()
        && item.plugin_origins.iter().all(|origin| plugins[origin.plugin_index].harness != harness)
}
