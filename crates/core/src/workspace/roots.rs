//! The directories that harnesses scan, and the harnesses that read each.

use camino::Utf8Path;
use skillc_disk::Snapshot;
use skillc_harness::{Harness, ItemKind, SHARED_PROJECT_ROOT, get_shared_root};
use skillc_manifest::Manifest;

use super::model::{Root, RootIndex, RootRole, Workspace};
use super::root_names::list_named_roots;
use crate::item::ITEM_KINDS;
use crate::state::State;

impl Workspace {
    pub(super) fn discover_roots(
        &mut self,
        manifest: &Manifest,
        state: &State,
        snapshot: &Snapshot,
    ) {
        if self.is_project() {
            let project = self.directories.base_directory.clone();
            self.add_project_roots(&project, RootRole::Foreign, snapshot);
        } else {
            let shared_index = self.add_root(
                get_shared_root(&self.env),
                ItemKind::Skill,
                RootRole::Foreign,
                snapshot,
            );
            self.roots[shared_index].is_shared = true;
            self.roots[shared_index].add_names([format!("~/{SHARED_PROJECT_ROOT}")]);
            for (harness, kind) in iter_harness_kind_pairs() {
                for (path, name) in list_named_roots(harness, kind, &self.env) {
                    let root = self.add_root(path, kind, RootRole::Foreign, snapshot);
                    self.roots[root].add_reader(harness);
                    self.roots[root].add_names(name);
                }
            }
        }
        for declared_root in &manifest.roots {
            let root = self.add_root(
                self.expand_path(&declared_root.value),
                ItemKind::Skill,
                RootRole::Foreign,
                snapshot,
            );
            self.roots[root].is_declared = true;
            if !self.is_project() && self.roots[root].names.is_empty() {
                self.roots[root].add_names([declared_root.value.clone()]);
            }
        }
        self.add_nested_roots(state, snapshot);
        for recorded_root in &state.roots {
            self.add_root(recorded_root.clone(), ItemKind::Skill, RootRole::Foreign, snapshot);
        }
        for root in &mut self.roots {
            let is_read = root.readers.iter().any(|reader| self.harnesses.contains(reader));
            if is_read || root.is_declared || (root.is_shared && self.manages_shared_root) {
                root.role = RootRole::Managed;
            }
        }
    }

    /// Adds every harness's roots under `project`, and returns their indexes.
    pub(super) fn add_project_roots(
        &mut self,
        project: &Utf8Path,
        role: RootRole,
        snapshot: &Snapshot,
    ) -> Vec<RootIndex> {
        let shared_index =
            self.add_root(project.join(SHARED_PROJECT_ROOT), ItemKind::Skill, role, snapshot);
        self.roots[shared_index].is_shared |= self.roots[shared_index].role == role;
        let mut root_indexes = vec![shared_index];
        for (harness, kind) in iter_harness_kind_pairs() {
            for relative_path in harness.list_project_roots(kind) {
                let root = self.add_root(project.join(relative_path), kind, role, snapshot);
                if self.roots[root].role == role {
                    self.roots[root].add_reader(harness);
                }
                if !root_indexes.contains(&root) {
                    root_indexes.push(root);
                }
            }
        }
        root_indexes
    }
}

impl Root {
    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    fn add_names(&mut self, names: impl IntoIterator<Item = String>) {
        for name in names {
            if !self.has_name(&name) {
                self.names.push(name);
            }
        }
    }

    fn add_reader(&mut self, harness: &'static Harness) {
        if !self.readers.contains(&harness) {
            self.readers.push(harness);
        }
    }
}

fn iter_harness_kind_pairs() -> impl Iterator<Item = (&'static Harness, ItemKind)> {
    Harness::list_all().iter().flat_map(|harness| ITEM_KINDS.map(|kind| (harness, kind)))
}
