//! Groups the entries of the library, the roots and the build directory into items.

use std::collections::{HashMap, hash_map};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use oxc_index::IndexVec;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use skillc_disk::normalization::normalize_name;
use skillc_disk::{FileType, FsEntry, SiblingReader};
use skillc_harness::ItemKind;
use skillc_manifest::Diagnostic;

use super::copies::{ITEMS_PER_TASK, Scanner};
use super::entries::{EntryClass, list_item_entries};
use super::inventory::Inventory;
use super::item::{CopyLocation, Item, ItemCopy, RootEntry};
use super::plugins::{list_plugins, read_plugin_items};
use crate::item::{ITEM_KINDS, ItemId, ItemIndex, get_library_directory};
use crate::lock::Lockfile;
use crate::workspace::{Root, RootIndex, RootRole};

pub(super) struct InventoryBuilder<'a> {
    scanner: &'a Scanner<'a>,
    inventory: Inventory,
    index_by_id: FxHashMap<ItemId, ItemIndex>,
    /// Maps the canonical path of each item outside the roots and the library to its single ID.
    external_item_ids: HashMap<Utf8PathBuf, ItemId>,
}

/// The classification of a library entry.
enum LibraryEntry {
    Item(Box<Item>),
    SiblingSymlink(FsEntry),
}

type ClassifiedEntries = Result<Vec<(EntryClass, FsEntry)>, Diagnostic>;

impl<'a> InventoryBuilder<'a> {
    /// Returns an inventory in which `Item::copies` contains only the library copy.
    pub fn build_inventory(
        scanner: &'a Scanner<'a>,
        lock: &Arc<Lockfile>,
    ) -> Result<Inventory, Diagnostic> {
        let (library, roots) = rayon::join(|| scanner.scan_library(), || scanner.scan_roots());
        let mut builder = Self {
            scanner,
            inventory: Inventory {
                items: IndexVec::new(),
                plugins: list_plugins(scanner.workspace, scanner.state, scanner.snapshot),
                managed_entries: Vec::new(),
                foreign_symlinks: Vec::new(),
                broken_symlinks: Vec::new(),
                unmanaged_directories: Vec::new(),
                scanned: scanner.snapshot.clone(),
                state: Arc::clone(scanner.state),
                lock: Arc::clone(lock),
                classifier: scanner.classifier.clone(),
            },
            index_by_id: FxHashMap::default(),
            external_item_ids: HashMap::new(),
        };
        builder.add_library_entries(library?);
        builder.add_root_entries(roots)?;
        let workspace = scanner.workspace;
        for directory in ITEM_KINDS
            .map(|kind| workspace.get_overlays_directory(kind))
            .into_iter()
            .chain([workspace.get_stubs_directory(), workspace.get_extensions_directory()])
        {
            builder.inventory.managed_entries.extend(list_item_entries(
                &directory,
                ItemKind::Skill,
                scanner.snapshot,
            )?);
        }
        builder.add_entries_outside_roots();
        // A lock from another machine may spell a name in another Unicode normalization form.
        let normalize_id = |id: &ItemId| (id.kind, normalize_name(&id.name).into_owned());
        let ids =
            builder.inventory.items.iter().map(|item| &item.id).filter(|id| !id.name.is_ascii());
        let spellings: HashMap<_, _> = ids.map(|id| (normalize_id(id), id.clone())).collect();
        for (mut id, locked) in lock.iter_items() {
            if !id.name.is_ascii() && !builder.index_by_id.contains_key(&id) {
                id = spellings.get(&normalize_id(&id)).cloned().unwrap_or(id);
            }
            builder.get_or_insert_item(id).locked = Some(locked.clone());
        }
        builder.add_plugin_items();
        builder.inventory.items.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        Ok(builder.inventory)
    }

    /// An item of the roots takes precedence over a plugin's item of the same name.
    fn add_plugin_items(&mut self) {
        let root_item_count = self.inventory.items.len();
        for (id, origin, copy) in read_plugin_items(&self.inventory.plugins, self.scanner.snapshot)
        {
            let is_shadowed = ITEM_KINDS
                .into_iter()
                .filter(|&kind| (kind == ItemKind::Agent) == (id.kind == ItemKind::Agent))
                .filter_map(|kind| self.index_by_id.get(&ItemId { kind, name: id.name.clone() }))
                .any(|index| index.index() < root_item_count);
            if !is_shadowed {
                let item = self.get_or_insert_item(id);
                item.plugin_origins.push(origin);
                item.copies.push(copy);
            }
        }
    }

    /// Adds the search index, and the installed extensions that no root contains.
    fn add_entries_outside_roots(&mut self) {
        let Scanner { workspace, snapshot, classifier, .. } = self.scanner;
        let extension_paths = workspace.extension_paths.iter().map(|(_, path)| path.clone());
        let paths = extension_paths.filter(|path| workspace.find_root_index(path).is_none());
        let entries = paths
            .chain([workspace.get_index_directory()])
            .filter_map(|path| snapshot.get_entry(&path));
        self.inventory
            .managed_entries
            .extend(entries.filter(|entry| classifier.is_managed(entry, snapshot)));
    }

    fn get_or_insert_item(&mut self, id: ItemId) -> &mut Item {
        let items = &mut self.inventory.items;
        let index = *self.index_by_id.entry(id).or_insert_with_key(|id| {
            items.push(Item::new(id.clone(), self.scanner.workspace.get_library_path(id)))
        });
        &mut items[index]
    }

    fn add_library_entries(&mut self, entries: Vec<Option<LibraryEntry>>) {
        self.index_by_id.reserve(entries.len());
        self.inventory.items.reserve(entries.len());
        for library_entry in entries.into_iter().flatten() {
            let item = match library_entry {
                LibraryEntry::Item(item) => *item,
                LibraryEntry::SiblingSymlink(symlink) => {
                    self.inventory.managed_entries.push(symlink);
                    continue;
                }
            };
            match (item.get_checkout_symlink(), item.get_library_copy()) {
                (Some(symlink), Some(copy)) => {
                    self.external_item_ids
                        .insert(copy.canonical.get_path().to_owned(), item.id.clone());
                    self.inventory.foreign_symlinks.push(symlink.clone());
                }
                (Some(symlink), None) => self.inventory.broken_symlinks.push(symlink.clone()),
                (None, _) => {}
            }
            if let hash_map::Entry::Vacant(vacant_entry) = self.index_by_id.entry(item.id.clone()) {
                vacant_entry.insert(self.inventory.items.next_idx());
                self.inventory.items.push(item);
            }
        }
    }

    fn add_root_entries(
        &mut self,
        entries_by_root: Vec<ClassifiedEntries>,
    ) -> Result<(), Diagnostic> {
        let workspace = self.scanner.workspace;
        // A skill in a checkout is named after the symlink that matches its directory name, if
        // there is one. Scopes are excluded, since adding a scope would otherwise rename the skill.
        for (root, entries) in workspace.roots.iter().zip(&entries_by_root) {
            for (class, entry) in entries.iter().flatten() {
                if let EntryClass::Item(canonical) = class
                    && root.kind == ItemKind::Skill
                    && root.role != RootRole::Scope
                    && entry.get_file_type() == FileType::Symlink
                    && canonical.get_name() == entry.get_name()
                    && workspace.find_global_root(canonical.get_path()).is_none()
                    && let Some(id) = ItemId::from_skill_name(entry.get_name())
                {
                    self.external_item_ids.entry(canonical.get_path().to_owned()).or_insert(id);
                }
            }
        }
        let count_items = |entries: &Vec<(EntryClass, FsEntry)>| {
            entries.iter().filter(|(class, _)| matches!(class, EntryClass::Item(_))).count()
        };
        let item_count = entries_by_root.iter().flatten().map(count_items).max();
        self.inventory.items.reserve(item_count.unwrap_or_default());
        self.inventory
            .managed_entries
            .reserve(entries_by_root.iter().flatten().map(Vec::len).sum());
        for (root, entries) in workspace.roots.indices().zip(entries_by_root) {
            let is_managed = workspace.roots[root].role == RootRole::Managed;
            for (class, entry) in if is_managed { entries? } else { entries.unwrap_or_default() } {
                self.add_root_entry(root, class, entry)?;
            }
        }
        Ok(())
    }

    fn add_root_entry(
        &mut self,
        root: RootIndex,
        class: EntryClass,
        entry: FsEntry,
    ) -> Result<(), Diagnostic> {
        let Scanner { workspace, snapshot, .. } = self.scanner;
        let Root { role, kind, ref path, .. } = workspace.roots[root];
        let get_id_from_path =
            || ItemId::from_root_path(kind, entry.get_path().strip_prefix(path).ok()?);
        let (id, canonical) = match class {
            EntryClass::Managed(id) => {
                if let Some(id) = id.filter(|_| role != RootRole::Scope) {
                    self.get_or_insert_item(id).installed_entries.push(entry.clone());
                }
                // An unmanaged root keeps its skills, but not stubs or overlays.
                let build = &workspace.directories.build_directory;
                let is_generated =
                    || entry.get_absolute_target().is_none_or(|target| target.starts_with(build));
                if role != RootRole::Foreign || is_generated() {
                    self.inventory.managed_entries.push(entry);
                    return Ok(());
                }
                (None, None)
            }
            EntryClass::BrokenSymlink => {
                (self.identify_broken_symlink(&entry, get_id_from_path()), None)
            }
            EntryClass::Item(canonical) => (
                self.identify_item(&canonical, get_id_from_path()),
                Some(canonical.get_path().to_owned()),
            ),
            EntryClass::OtherDataDirectory(canonical) if role == RootRole::Managed => {
                return Err(self.build_data_directory_error(&entry, &canonical));
            }
            EntryClass::ItemContainer if role == RootRole::Managed => {
                match kind {
                    ItemKind::Skill => self.inventory.unmanaged_directories.push(entry.clone()),
                    _ => self.add_linked_directory(root, &entry)?,
                }
                (None, None)
            }
            EntryClass::OtherDataDirectory(_) | EntryClass::ItemContainer | EntryClass::Other => {
                (None, None)
            }
        };
        if entry.get_file_type() == FileType::Symlink {
            let is_valid = canonical.is_some() || snapshot.follow_symlink(&entry).is_some();
            let list = if is_valid {
                &mut self.inventory.foreign_symlinks
            } else {
                &mut self.inventory.broken_symlinks
            };
            list.push(entry.clone());
        }
        if let Some(id) = id.filter(|_| role != RootRole::Scope) {
            let is_managed = role == RootRole::Managed;
            let root_entries = &mut self.get_or_insert_item(id).root_entries;
            root_entries.reserve_exact(1);
            root_entries.push(RootEntry {
                root_index: root,
                entry,
                canonical_path: canonical,
                is_managed,
            });
        }
        Ok(())
    }

    /// Adds the agents or commands below the directory that `symlink` resolves to.
    fn add_linked_directory(
        &mut self,
        root: RootIndex,
        symlink: &FsEntry,
    ) -> Result<(), Diagnostic> {
        let Scanner { workspace, snapshot, .. } = self.scanner;
        let Root { kind, ref path, .. } = workspace.roots[root];
        let directory = snapshot.resolve_path(symlink.get_path());
        for entry in list_item_entries(&directory, kind, snapshot)? {
            let get_id = || {
                let prefix = symlink.get_path().strip_prefix(path).ok()?;
                ItemId::from_root_path(
                    kind,
                    &prefix.join(entry.get_path().strip_prefix(&directory).ok()?),
                )
            };
            // A file in a root is an item under its own path.
            let file = snapshot
                .follow_symlink(&entry)
                .filter(|file| workspace.find_root_index(file.get_path()).is_none());
            let Some((id, file)) = get_id().zip(file) else { continue };
            let item = self.get_or_insert_item(id);
            item.is_in_linked_directory = item.library_entry.is_none();
            let canonical_path = Some(file.get_path().to_owned());
            item.root_entries.push(RootEntry {
                root_index: root,
                entry: file,
                canonical_path,
                is_managed: true,
            });
        }
        Ok(())
    }

    /// Returns the item of the broken `symlink` if its chain includes a managed path, which `apply`
    /// repairs, or if skillc removed it earlier and another tool recreated it.
    fn identify_broken_symlink(
        &self,
        symlink: &FsEntry,
        id_from_path: Option<ItemId>,
    ) -> Option<ItemId> {
        let Scanner { state, snapshot, classifier, .. } = self.scanner;
        let was_located_at = |id: &ItemId, path: &Utf8Path| {
            state
                .provenances
                .get(&*id.to_library_path())
                .is_some_and(|provenance| provenance.get_entries().contains_key(path))
        };
        let find_item_at = |target: Utf8PathBuf| {
            classifier.identify_managed_target(&target).unwrap_or_else(|| {
                ItemId::from_skill_name(target.file_name()?)
                    .filter(|id| was_located_at(id, &target))
            })
        };
        snapshot
            .list_symlink_hops(symlink)
            .find_map(find_item_at)
            .or(id_from_path.filter(|id| was_located_at(id, symlink.get_path())))
    }

    /// Returns the item ID for `canonical`. A directory reachable by several paths is one item,
    /// named after its canonical path.
    fn identify_item(
        &mut self,
        canonical: &FsEntry,
        id_from_path: Option<ItemId>,
    ) -> Option<ItemId> {
        let Scanner { workspace, classifier, .. } = self.scanner;
        if let Some(id) = classifier.identify_managed_target(canonical.get_path()) {
            return id;
        }
        match workspace.find_global_root(canonical.get_path()) {
            Some(root) => ItemId::from_root_path(
                root.kind,
                canonical.get_path().strip_prefix(&root.path).ok()?,
            ),
            None => Some(
                self.external_item_ids
                    .entry(canonical.get_path().to_owned())
                    .or_insert(id_from_path?)
                    .clone(),
            ),
        }
    }

    fn build_data_directory_error(&self, symlink: &FsEntry, canonical: &FsEntry) -> Diagnostic {
        let workspace = self.scanner.workspace;
        let data_directory = workspace
            .format_path(canonical.get_path().ancestors().nth(4).unwrap_or(canonical.get_path()));
        let symlink = workspace.format_path(symlink.get_path());
        let title = format!(
            "{symlink} was made by skillc with its data in {data_directory}, which it does not use now"
        );
        Diagnostic::from_title(title).with_fix(format!(
            "set XDG_DATA_HOME to {data_directory}, as it was then, or move its `skillc` directory to the new one"
        ))
    }
}

impl Scanner<'_> {
    /// Reads each item as soon as it is found, while its directory is in the kernel's cache.
    fn scan_library(&self) -> Result<Vec<Option<LibraryEntry>>, Diagnostic> {
        let mut library_entries = Vec::new();
        for kind in ITEM_KINDS {
            let entries = list_item_entries(
                &get_library_directory(&self.workspace.library, kind),
                kind,
                self.snapshot,
            )?;
            library_entries.par_extend(
                entries.into_par_iter().with_max_len(ITEMS_PER_TASK).map_init(
                    SiblingReader::default,
                    |sibling_reader, entry| {
                        self.classify_library_entry(kind, entry, sibling_reader)
                    },
                ),
            );
        }
        Ok(library_entries)
    }

    fn classify_library_entry(
        &self,
        kind: ItemKind,
        entry: FsEntry,
        sibling_reader: &mut SiblingReader,
    ) -> Option<LibraryEntry> {
        let id = ItemId::from_root_path(kind, entry.get_name().into())?;
        if self.workspace.is_sibling_link(&entry) {
            return Some(LibraryEntry::SiblingSymlink(entry));
        }
        let copies: Vec<ItemCopy> = match self.snapshot.follow_symlink(&entry) {
            Some(canonical) => {
                vec![self.read_copy(kind, canonical, CopyLocation::Library, sibling_reader)?]
            }
            None => Vec::new(),
        };
        let library_path = self.workspace.get_library_path(&id);
        Some(LibraryEntry::Item(Box::new(Item {
            library_entry: Some(entry),
            copies,
            ..Item::new(id, library_path)
        })))
    }

    fn scan_roots(&self) -> Vec<ClassifiedEntries> {
        let classify_root = |root: &Root| {
            let entries = list_item_entries(&root.path, root.kind, self.snapshot)?;
            let classify_entry =
                |entry| (self.classifier.classify_entry(&entry, root.kind, self.snapshot), entry);
            Ok(entries.into_par_iter().map(classify_entry).collect())
        };
        self.workspace.roots.par_iter().with_max_len(1).map(classify_root).collect()
    }
}
