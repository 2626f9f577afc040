//! Makes a root of each plain subdirectory of a root that holds skills. Its readers are only the
//! harnesses that scan subdirectories, so no other harness is shown its skills or their stub.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use rayon::prelude::*;
use skillc_disk::{FileType, FsEntry, Snapshot};
use skillc_harness::{ItemKind, is_reserved};

use super::model::{RootRole, Workspace};
use crate::item::SKILL_FILE;
use crate::marker::MARKER_FILE;
use crate::state::State;

/// The deepest subdirectory whose skills every recursive harness lists.
const MAX_DEPTH: usize = 5;

impl Workspace {
    pub(super) fn add_nested_roots(&mut self, state: &State, disk: &Snapshot) {
        for parent in self.roots.indices() {
            let root = self.roots[parent].clone();
            let readers: Vec<_> = root
                .readers
                .iter()
                .copied()
                .filter(|reader| reader.scans_subdirectories())
                .collect();
            if root.kind != ItemKind::Skill || readers.is_empty() {
                continue;
            }
            let mut paths = BTreeSet::new();
            if readers.iter().any(|reader| self.harnesses.contains(reader)) {
                paths.extend(
                    disk.resolve_entry(&root.path)
                        .iter()
                        .flat_map(|directory| find_skill_directories(directory, 1)),
                );
            }
            // A subdirectory is still a root after its last skill has moved to the library.
            let recorded = state.roots.iter().filter(|path| path.starts_with(&root.path));
            paths.extend(recorded.filter(|path| !disk.has_entry(&path.join(SKILL_FILE))).cloned());
            for path in paths {
                let Ok(relative_path) = path.strip_prefix(&root.path) else { continue };
                if self.roots.iter().any(|known| known.path == path) {
                    continue;
                }
                for spelling in &root.aliases {
                    let index = self.add_root(
                        spelling.join(relative_path),
                        root.kind,
                        RootRole::Foreign,
                        disk,
                    );
                    self.roots[index].parent = Some(parent);
                    self.roots[index].names =
                        root.names.iter().map(|name| format!("{name}/{relative_path}")).collect();
                    self.roots[index].readers.clone_from(&readers);
                }
            }
        }
    }
}

/// The subdirectories of `directory` that directly contain a skill. Symlinks, git checkouts and
/// plugins are skipped, since no file may move out of them.
fn find_skill_directories(directory: &FsEntry, depth: usize) -> Vec<Utf8PathBuf> {
    let is_plain_directory = |entry: &FsEntry| {
        !(entry.get_name().starts_with('.')
            || entry.get_name() == "node_modules"
            || is_reserved(entry.get_name()))
            && [SKILL_FILE, MARKER_FILE, ".git"].iter().all(|name| entry.get_child(name).is_none())
            && !is_plugin(entry)
    };
    let is_skill = |entry: &FsEntry| {
        entry.get_file_type() == FileType::Symlink || entry.get_child(SKILL_FILE).is_some()
    };
    let search_subdirectory = |subdirectory: FsEntry| {
        let mut paths = Vec::new();
        if depth < MAX_DEPTH {
            paths = find_skill_directories(&subdirectory, depth + 1);
        }
        if subdirectory.list_children().iter().any(is_skill) {
            paths.push(subdirectory.get_path().to_owned());
        }
        paths
    };
    let subdirectories = directory.list_subdirectories().into_par_iter().filter(is_plain_directory);
    subdirectories.flat_map_iter(search_subdirectory).collect()
}

/// Whether `directory` has a plugin manifest directory, such as `.claude-plugin`.
fn is_plugin(directory: &FsEntry) -> bool {
    let is_manifest_name = |name: &str| name.starts_with('.') && name.ends_with("-plugin");
    directory.list_children().iter().any(|child| is_manifest_name(child.get_name()))
}
