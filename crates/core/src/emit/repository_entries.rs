//! Finds what skillc keeps in a git work tree, such as a root that belongs to the user's dotfiles.

use camino::Utf8Path;
use skillc_disk::{FileType, FsEntry, Snapshot};

use crate::item::SKILL_FILE;
use crate::repository::Repository;
use crate::scan::Inventory;
use crate::workspace::{RootRole, Workspace};

/// Returns whether the canonical `file` is in the work tree of the user's manifest, and so is
/// shared with the other machines that apply it.
pub(super) fn is_shared_file(workspace: &Workspace, file: &Utf8Path, disk: &Snapshot) -> bool {
    !workspace.is_project()
        && Repository::find_root(&workspace.lock_file, disk)
            .is_some_and(|work_tree| Repository::find_root(file, disk) == Some(work_tree))
}

/// Returns the entries in a work tree that are valid only on this machine: those generated in the
/// global roots, and the library's symlinks to roots or to checkouts outside its work tree. Empty
/// for a project, whose generated entries are committed.
pub(super) fn list_local_entries(
    workspace: &Workspace,
    inventory: &Inventory,
    disk: &Snapshot,
) -> Vec<FsEntry> {
    if workspace.is_project() {
        return Vec::new();
    }
    let is_generated = |entry: &FsEntry| inventory.classifier.is_managed(entry, disk);
    let roots =
        workspace.roots.iter().filter(|root| root.role != RootRole::Scope && root.parent.is_none());
    let mut entries: Vec<_> = roots
        .filter_map(|root| disk.get_entry(&root.path))
        .filter(|root| Repository::find_root(root.get_path(), disk).is_some())
        .flat_map(|root| find_entries(&root, &is_generated))
        .collect();
    let extensions = workspace.extension_paths.iter().filter_map(|(_, path)| disk.get_entry(path));
    entries.extend(extensions.filter(is_generated));
    if let Some(work_tree) = Repository::find_root(&workspace.library, disk)
        && let Some(library) = disk.get_entry(&workspace.library)
    {
        let is_local_symlink = |entry: &FsEntry| {
            entry.get_absolute_target().is_some_and(|target| !target.starts_with(work_tree))
                || workspace.is_sibling_link(entry)
        };
        entries.extend(find_entries(&library, &is_local_symlink));
    }
    entries
}

/// Returns the entries below `directory` that satisfy `is_match`, without entering a skill or a
/// nested repository.
fn find_entries(directory: &FsEntry, is_match: &dyn Fn(&FsEntry) -> bool) -> Vec<FsEntry> {
    let mut matches = Vec::new();
    for entry in directory.list_children() {
        if is_match(&entry) {
            matches.push(entry);
        } else if entry.get_file_type() == FileType::Directory
            && entry.get_name() != ".git"
            && [SKILL_FILE, ".git"].iter().all(|name| entry.get_child(name).is_none())
        {
            matches.extend(find_entries(&entry, is_match));
        }
    }
    matches
}
