//! Finds the managed copies of an item: the library copy, the copies that a managed root resolves
//! to, and any copy at the library copy's original path.

use std::sync::Arc;

use skillc_disk::{FileType, FsEntry, SiblingReader, Snapshot};
use skillc_harness::ItemKind;

use super::content::{CacheLookup, ContentSummary};
use super::entries::Classifier;
use super::item::{CopyLocation, Item, ItemCopy};
use crate::item::{SKILL_FILE, find_document};
use crate::marker::Marker;
use crate::scan::Cache;
use crate::state::State;
use crate::workspace::Workspace;

/// A longer task could leave the other threads idle at the end of a scan.
pub(super) const ITEMS_PER_TASK: usize = 32;

/// The inputs of a scan.
pub(super) struct Scanner<'a> {
    pub workspace: &'a Workspace,
    pub state: &'a Arc<State>,
    pub snapshot: &'a Snapshot,
    pub cache: &'a Cache,
    pub classifier: Classifier,
}

impl Scanner<'_> {
    /// Adds the recorded provenance and the copies outside the library to `item`.
    pub(super) fn populate_item(&self, item: &mut Item, sibling_reader: &mut SiblingReader) {
        item.provenance = self.state.provenances.get(&*item.id.to_library_path()).cloned();
        let provenance = item.provenance.as_ref().filter(|_| item.library_entry.is_some());
        let original_path = provenance.and_then(|provenance| provenance.get_original_path());
        for root_entry in &mut item.root_entries {
            let entry = &root_entry.entry;
            root_entry.is_managed |= entry.get_file_type() != FileType::Symlink
                && original_path.is_some_and(|recorded_path| recorded_path == entry.get_path());
            let Some(path) = root_entry.canonical_path.as_ref().filter(|_| root_entry.is_managed)
            else {
                continue;
            };
            let is_known = item.copies.iter().any(|copy| copy.canonical.get_path() == path);
            if is_known || self.classifier.identify_managed_target(path).is_some() {
                continue;
            }
            let is_in_root = self.workspace.find_global_root(path).is_some();
            let location = if is_in_root { CopyLocation::Root } else { CopyLocation::External };
            let canonical = self.snapshot.get_entry(path).filter(|canonical| {
                !is_in_root || Marker::read_from_directory(canonical).is_none()
            });
            item.copies.reserve_exact(1);
            item.copies.extend(canonical.and_then(|canonical| {
                self.read_copy(item.id.kind, canonical, location, sibling_reader)
            }));
        }
    }

    /// Returns `None` if `canonical` is not an item of `kind`.
    pub(super) fn read_copy(
        &self,
        kind: ItemKind,
        canonical: FsEntry,
        location: CopyLocation,
        sibling_reader: &mut SiblingReader,
    ) -> Option<ItemCopy> {
        let (document, content) = match canonical.get_cached::<ContentSummary>() {
            Some(content) => (find_document(&canonical, kind, self.snapshot)?, content),
            None => self.read_content(kind, &canonical, sibling_reader)?,
        };
        Some(ItemCopy { canonical, document, content, location, is_editable: Default::default() })
    }

    /// Returns the document and the summary of `canonical`.
    fn read_content(
        &self,
        kind: ItemKind,
        canonical: &FsEntry,
        sibling_reader: &mut SiblingReader,
    ) -> Option<(FsEntry, Arc<ContentSummary>)> {
        // With an empty cache, the directory will be listed regardless.
        let handle = self.cache.is_empty().then(|| sibling_reader.open_directory_handle(canonical));
        let lookup = CacheLookup::new(self.cache, canonical, sibling_reader);
        if lookup.has_skill_file()
            || handle.as_ref().is_some_and(|it| it.has_listed_file(SKILL_FILE))
        {
            canonical.cache_child_file(SKILL_FILE);
        }
        let document = find_document(canonical, kind, self.snapshot)?;
        let item = handle.as_ref().unwrap_or(canonical);
        let content =
            Arc::new(ContentSummary::from_lookup(item, lookup, self.workspace, self.snapshot));
        // A snapshot may be scanned again, and only the targets of external symlinks can differ
        // between scans.
        if canonical.get_file_type() == FileType::Directory && content.external_symlinks.is_empty()
        {
            canonical.set_cached(&content);
        }
        Some((document, content))
    }
}
