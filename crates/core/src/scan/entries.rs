//! Classifies the entries of the roots, the library and the build directory.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FileType, FsEntry, Snapshot};
use skillc_harness::{ItemKind, is_reserved};
use skillc_manifest::Diagnostic;

use crate::file_tree::is_ignored_name;
use crate::item::{ITEM_KINDS, ItemId, find_document, get_library_directory};
use crate::marker::Marker;
use crate::state::State;
use crate::workspace::Workspace;

pub(crate) enum EntryClass {
    /// A symlink into the library or the build directory, or a generated directory.
    Managed(Option<ItemId>),
    /// An item or a symlink to one, with its canonical entry.
    Item(FsEntry),
    /// A symlink to a stub or overlay that was generated in a different data directory.
    OtherDataDirectory(FsEntry),
    /// A directory of items that only some harnesses scan.
    ItemContainer,
    BrokenSymlink,
    Other,
}

#[derive(Clone)]
pub(crate) struct Classifier {
    workspace: Arc<Workspace>,
    state: Arc<State>,
    /// The directories that managed symlinks point into.
    target_directories: Vec<(Utf8PathBuf, TargetKind)>,
}

#[derive(Clone, Copy)]
enum TargetKind {
    /// Stubs or extensions.
    NonItems,
    Items(ItemKind),
    /// The overlay of a single-file item is a directory that contains the file.
    WrappedItems(ItemKind),
}

impl Classifier {
    pub fn new(workspace: &Arc<Workspace>, state: &Arc<State>) -> Self {
        let previous_library =
            state.library.as_ref().unwrap_or(&workspace.directories.default_library);
        let mut target_directories = vec![
            (workspace.get_stubs_directory(), TargetKind::NonItems),
            (workspace.get_extensions_directory(), TargetKind::NonItems),
        ];
        for kind in ITEM_KINDS {
            let items = TargetKind::Items(kind);
            let overlays =
                if kind == ItemKind::Skill { items } else { TargetKind::WrappedItems(kind) };
            target_directories.push((workspace.get_overlays_directory(kind), overlays));
            target_directories.extend(
                [&workspace.library, previous_library]
                    .map(|path| (get_library_directory(path, kind), items)),
            );
        }
        Self { workspace: Arc::clone(workspace), state: Arc::clone(state), target_directories }
    }

    pub fn classify_entry(
        &self,
        entry: &FsEntry,
        kind: ItemKind,
        snapshot: &Snapshot,
    ) -> EntryClass {
        if let Some(target) = entry.get_absolute_target()
            && let Some(id) = self
                .identify_managed_target(&target)
                .or_else(|| self.identify_previous_home_target(entry, &target, snapshot))
            && !self.state.retargeted_symlinks.contains_key(entry.get_path())
        {
            return EntryClass::Managed(id);
        }
        let is_user_managed = |target: Utf8PathBuf| {
            self.workspace.user_directories.iter().any(|directory| target.starts_with(directory))
        };
        if entry.get_absolute_target().is_some_and(is_user_managed) {
            return EntryClass::Other;
        }
        let Some(canonical) = snapshot.follow_symlink(entry) else {
            return EntryClass::BrokenSymlink;
        };
        if kind != ItemKind::Skill && canonical.get_file_type() == FileType::Directory {
            return EntryClass::ItemContainer;
        }
        let is_item = find_document(&canonical, kind, snapshot).is_some();
        match Marker::read_from_directory(entry) {
            Some(marker)
                if marker.generated_by_skillc_for
                    == Marker::get_owner_label(self.workspace.is_project()) =>
            {
                EntryClass::Managed(marker.overlay_source.and_then(|overlay_source| {
                    ItemId::from_skill_name(&overlay_source.library_path)
                }))
            }
            None if entry.get_file_type() == FileType::Symlink
                && self.is_from_other_data_directory(&canonical) =>
            {
                EntryClass::OtherDataDirectory(canonical)
            }
            None if is_item => EntryClass::Item(canonical),
            None if canonical
                .list_children()
                .iter()
                .any(|child| find_document(child, kind, snapshot).is_some()) =>
            {
                EntryClass::ItemContainer
            }
            _ => EntryClass::Other,
        }
    }

    fn is_from_other_data_directory(&self, canonical: &FsEntry) -> bool {
        let build = canonical.get_path().ancestors().nth(2).filter(|build| {
            build.ends_with("skillc/build") && *build != self.workspace.directories.build_directory
        });
        !self.workspace.is_project()
            && build.is_some()
            && Marker::read_from_directory(canonical).is_some()
    }

    /// Returns whether skillc created `entry`, or manages it because of its path or symlink target.
    pub fn is_managed(&self, entry: &FsEntry, snapshot: &Snapshot) -> bool {
        let is_in_library = entry.get_path().starts_with(&self.workspace.library);
        match entry.get_absolute_target() {
            _ if entry.get_path().starts_with(&self.workspace.directories.build_directory) => true,
            _ if is_in_library => self.workspace.is_sibling_link(entry),
            Some(target) if self.identify_managed_target(&target).is_some() => true,
            _ => matches!(
                self.classify_entry(entry, ItemKind::Skill, snapshot),
                EntryClass::Managed(_)
            ),
        }
    }

    /// Returns `Some` if `target` is a path that managed symlinks point to. The inner value is its
    /// item, if any.
    pub fn identify_managed_target(&self, target: &Utf8Path) -> Option<Option<ItemId>> {
        let (parent, name) = target.as_str().rsplit_once('/')?;
        let get_grandparent = || Some(parent.rsplit_once('/')?.0);
        self.target_directories.iter().find_map(|(directory, target_kind)| match *target_kind {
            TargetKind::NonItems => (directory.as_str() == parent).then_some(None),
            TargetKind::Items(kind) => {
                (directory.as_str() == parent).then(|| ItemId::from_root_path(kind, name.into()))
            }
            TargetKind::WrappedItems(kind) => (directory.as_str() == get_grandparent()?)
                .then(|| ItemId::from_root_path(kind, name.into())),
        })
    }

    /// Identifies a broken scope `symlink` whose absolute `target` is under the path that the home
    /// directory had before a rename.
    fn identify_previous_home_target(
        &self,
        symlink: &FsEntry,
        target: &Utf8Path,
        snapshot: &Snapshot,
    ) -> Option<Option<ItemId>> {
        if !symlink.get_symlink_target()?.is_absolute() || snapshot.resolve_entry(target).is_some()
        {
            return None;
        }
        let rebase_target = |old_home: &Utf8Path| {
            Some(
                self.workspace.directories.base_directory.join(target.strip_prefix(old_home).ok()?),
            )
        };
        let mut scopes = self.state.scopes.iter().chain(&self.state.worktrees);
        let is_scoped = scopes.any(|scope| symlink.get_path().starts_with(scope));
        target
            .ancestors()
            .filter(|_| is_scoped)
            .find_map(|old_home| self.identify_managed_target(&rebase_target(old_home)?))
    }
}

/// Returns the entries of `directory` that could be items of `kind`. An unreadable directory is an
/// error, since treating it as empty would unlink its skills.
pub(crate) fn list_item_entries(
    directory: &Utf8Path,
    kind: ItemKind,
    snapshot: &Snapshot,
) -> Result<Vec<FsEntry>, Diagnostic> {
    let Some(directory_entry) = snapshot.resolve_entry(directory) else { return Ok(Vec::new()) };
    let children = directory_entry.try_list_children().map_err(|error| {
        Diagnostic::from_title(format!("cannot list {directory}: {error}"))
            .with_fix("make it a readable directory")
    })?;
    let mut entries = Vec::with_capacity(children.len());
    for child in children {
        match kind {
            _ if is_ignored_name(child.get_name()) => {}
            ItemKind::Skill if is_reserved(child.get_name()) => {}
            ItemKind::Skill => entries.push(child),
            _ if child.get_file_type() == FileType::Directory => {
                entries.extend(list_item_entries(child.get_path(), kind, snapshot)?)
            }
            _ if child.get_name().ends_with(".md")
                || child.get_file_type() == FileType::Symlink =>
            {
                entries.push(child)
            }
            _ => {}
        }
    }
    Ok(entries)
}
