//! Extends a scope to the other worktrees of its repository.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FileType, FsEntry, Snapshot};

use super::model::{RootIndex, ScopeDirectory, Workspace};
use crate::file_tree::is_ignored_name;
use crate::marker::Marker;
use crate::repository::Repository;
use crate::state::State;

impl ScopeDirectory {
    pub fn is_in_linked_worktree(&self) -> bool {
        self.repository.as_ref().is_some_and(|repository| repository.is_linked_worktree)
    }
}

impl Workspace {
    /// Returns the existing directories that have the relative path of `directory` in the other
    /// worktrees of its repository, that of the main checkout first.
    pub fn list_worktree_directories(
        &self,
        directory: &Utf8Path,
        snapshot: &Snapshot,
    ) -> Vec<Utf8PathBuf> {
        // A repository of the home directory is no project, and a skill's files are never edited.
        let is_project = |root: &Utf8Path| {
            !self.directories.home.starts_with(root)
                && !root.starts_with(&self.library)
                && root.ancestors().all(|path| self.find_global_root(path).is_none())
        };
        let repository = Repository::find_containing(directory, snapshot);
        let Some(repository) = repository.filter(|found| is_project(&found.root)) else {
            return Vec::new();
        };
        let relative_path = directory.strip_prefix(&repository.root).unwrap_or(directory);
        let resolve_counterpart = |root: Utf8PathBuf| {
            let entry = snapshot.resolve_entry(&root.join(relative_path))?;
            (entry.get_file_type() == FileType::Directory && entry.get_path().starts_with(&root))
                .then(|| entry.get_path().to_owned())
        };
        let roots = repository.list_worktree_roots(snapshot).into_iter();
        roots
            .filter(|root| *root != repository.root && is_project(root))
            .filter_map(resolve_counterpart)
            .collect()
    }

    /// Whether `root`, in a linked worktree of `repository`, must stay absent: a harness then reads
    /// the main checkout's root, whose own items it would otherwise lose.
    pub(super) fn must_inherit_root(
        &self,
        root: RootIndex,
        repository: &Repository,
        state: &State,
        snapshot: &Snapshot,
    ) -> bool {
        let (path, kind) = (&self.roots[root].path, self.roots[root].kind);
        let main_checkout = repository.get_main_checkout().filter(|main| *main != repository.root);
        let (Some(main_checkout), Ok(relative_path)) =
            (main_checkout, path.strip_prefix(&repository.root))
        else {
            return false;
        };
        let is_generated = |entry: &FsEntry| match entry.get_absolute_target() {
            Some(target) => {
                target.starts_with(&self.library)
                    || target.starts_with(&self.directories.build_directory)
            }
            None => Marker::read_from_directory(entry).is_some(),
        };
        let has_own_items = |path: &Utf8Path| {
            let children = snapshot.resolve_entry(path).map(|root| root.list_children());
            let mut children = children.iter().flatten();
            children.any(|child| !is_ignored_name(child.get_name()) && !is_generated(child))
        };
        self.iter_managed_readers(root).any(|harness| {
            harness.inherits_main_checkout_roots()
                && harness.list_project_roots(kind).contains(&relative_path.as_str())
        }) && (!snapshot.has_entry(path)
            || (state.created_directories.contains(path) && !has_own_items(path)))
            && has_own_items(&main_checkout.join(relative_path))
    }
}
