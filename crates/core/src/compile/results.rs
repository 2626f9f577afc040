//! What the entry points return.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;
use skillc_manifest::Mode;

use crate::finding::{Finding, Level};
use crate::item::{ITEM_KINDS, ItemIndex};
use crate::layout::{Layout, StubEntries};
use crate::lock::Lockfile;
use crate::marker::Marker;
use crate::plan::Plan;
use crate::resolve::Resolution;
use crate::scan::Inventory;
use crate::workspace::Workspace;

pub struct Compilation {
    pub plan: Plan,
    /// Sorted by level, most severe first.
    pub findings: Vec<Finding>,
    /// The lock as it was read; empty if there is none.
    pub lock_before: Arc<Lockfile>,
    /// `Some` if the plan writes the lock, and empty if it deletes it.
    pub changed_lock: Option<Lockfile>,
    /// Path of the manifest that the state records as the owner, if it differs from the compiled
    /// manifest.
    pub other_owner_manifest: Option<Utf8PathBuf>,
    pub workspace: Arc<Workspace>,
    pub inventory: Arc<Inventory>,
    pub resolution: Resolution,
    pub layout: Layout,
    pub before: Snapshot,
    pub after: Snapshot,
}

impl Compilation {
    pub fn has_finding(&self, level: Level) -> bool {
        self.findings.iter().any(|finding| finding.level == level)
    }

    pub fn changes_lock(&self) -> bool {
        self.changed_lock.is_some()
    }

    /// Returns the lock before and after the plan.
    pub fn get_locks(&self) -> [&Lockfile; 2] {
        [&self.lock_before, self.changed_lock.as_ref().unwrap_or(&self.lock_before)]
    }

    /// Whether some finding would still fail `check` after the plan is applied.
    pub fn has_remaining_problem(&self) -> bool {
        self.has_finding(Level::Unmet) || self.has_finding(Level::Problem)
    }

    /// For lookups in the inventory of an eject, which needs no valid manifest.
    pub fn into_analysis(self) -> Analysis {
        Analysis::new(self.workspace, self.resolution, self.before)
    }

    /// Returns the current on-disk path of the item from which the plan generates
    /// `generated_directory`.
    pub fn find_overlay_source_path(&self, generated_directory: &Utf8Path) -> Option<&Utf8Path> {
        let marker = Marker::read_from_directory(&self.after.get_entry(generated_directory)?)?;
        let library_path = &marker.overlay_source.as_ref()?.library_path;
        let has_library_path =
            |&index: &ItemIndex| self.inventory.items[index].id.to_library_path() == *library_path;
        let index = ITEM_KINDS
            .into_iter()
            .filter_map(|kind| self.inventory.find_index(kind, marker.get_subject_name()))
            .find(has_library_path)?;
        self.resolution.decisions[index]
            .get_selected_copy(&self.inventory.items[index])?
            .canonical
            .get_disk_path()
    }

    pub fn compute_plan_hash(&self) -> String {
        self.plan.compute_hash(&self.workspace.directories, &self.workspace.manifest_file)
    }
}

/// The mode of every item, with no plan.
pub struct Analysis {
    pub workspace: Arc<Workspace>,
    pub inventory: Arc<Inventory>,
    pub resolution: Resolution,
    /// The disk as it is.
    pub disk: Snapshot,
    /// The existing root entries of each lazy group's stub.
    pub stubs: StubEntries,
    /// Whether some mode is not applied yet.
    pub has_pending_modes: bool,
}

impl Analysis {
    pub(super) fn new(workspace: Arc<Workspace>, resolution: Resolution, disk: Snapshot) -> Self {
        let inventory = Arc::clone(&resolution.inventory);
        let lazy_groups =
            resolution.list_text_groups().filter(|(group, _)| group.mode == Mode::Lazy);
        let mut stubs: StubEntries =
            lazy_groups.map(|(group, _)| (group.name.clone(), Vec::new())).collect();
        for entry in inventory
            .managed_entries
            .iter()
            .filter(|entry| !entry.get_path().starts_with(&workspace.directories.build_directory))
        {
            if let Some(entries) = stubs.get_mut(entry.get_name()) {
                entries.push(entry.get_path().to_owned());
            }
        }
        let has_pending_modes = resolution.has_pending_modes();
        Self { workspace, inventory, resolution, disk, stubs, has_pending_modes }
    }
}
