//! The resolved harnesses, roots and scopes, and queries on them.

use std::cmp::Reverse;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use oxc_index::IndexVec;
use skillc_disk::{FsEntry, Snapshot};
use skillc_harness::settings::Layer;
use skillc_harness::{Env, Harness, ItemKind, Listing, ListingQuery};
use skillc_manifest::{ManagementTarget, ScopeIndex};

use crate::directories::Directories;
use crate::item::ItemId;
use crate::repository::Repository;

oxc_index::define_index_type! {
    /// An index into the roots of a workspace.
    pub struct RootIndex = u32;
}

#[derive(Debug, Clone)]
pub struct Root {
    /// Canonical path.
    pub path: Utf8PathBuf,
    /// The paths that harnesses use for this root, with symlinks unresolved.
    pub aliases: Vec<Utf8PathBuf>,
    /// The names by which the lock refers to this root on every machine. Empty in a project.
    pub(crate) names: Vec<String>,
    pub kind: ItemKind,
    pub readers: Vec<&'static Harness>,
    pub role: RootRole,
    /// Whether a `root` node declares it, which implies that a harness unknown to skillc reads it.
    pub is_declared: bool,
    pub is_shared: bool,
    /// For a plain subdirectory that holds skills, the index of the root that contains it.
    pub parent: Option<RootIndex>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RootRole {
    Managed,
    /// Read only by unmanaged harnesses; it keeps all of its items.
    Foreign,
    /// In a scope's project, whose existing entries take precedence.
    Scope,
}

#[derive(Debug, Clone)]
pub struct ScopeDirectory {
    pub path: Utf8PathBuf,
    /// Indexes of the manifest scopes that match this directory; empty if only the state file lists
    /// it.
    pub rule_indexes: Vec<ScopeIndex>,
    /// Indexes of the fewest of its roots that cover the managed harnesses.
    pub target_roots: Vec<RootIndex>,
    pub repository: Option<Repository>,
}

#[derive(Debug, Clone)]
pub struct Workspace {
    pub env: Env,
    pub directories: Directories,
    pub manifest_file: Utf8PathBuf,
    pub lock_file: Utf8PathBuf,
    pub library: Utf8PathBuf,
    /// The managed harnesses.
    pub harnesses: Vec<&'static Harness>,
    /// Every known root, whether or not it exists. Roots with the same canonical path are merged.
    pub roots: IndexVec<RootIndex, Root>,
    pub scopes: Vec<ScopeDirectory>,
    /// Whether items are installed in roots as directories instead of symlinks.
    pub installs_copies: bool,
    /// Under `manage project`, the user's library and build directories. The project does not
    /// manage symlinks into them.
    pub(crate) user_directories: Vec<Utf8PathBuf>,
    /// The path at which each known harness loads a generated extension, with its parent resolved.
    /// Empty under `manage project`.
    pub(crate) extension_paths: Vec<(&'static Harness, Utf8PathBuf)>,
    pub(super) manages_shared_root: bool,
}

impl Workspace {
    /// Expands `manifest_path`: `~` is the home directory, and a relative path is relative to the
    /// manifest's directory.
    pub fn expand_path(&self, manifest_path: &str) -> Utf8PathBuf {
        self.manifest_file
            .parent()
            .unwrap_or(&self.manifest_file)
            .join(self.env.expand_tilde(manifest_path))
    }

    pub fn format_path(&self, path: &Utf8Path) -> String {
        self.directories.format_path(path)
    }

    pub fn is_project(&self) -> bool {
        self.directories.manage == ManagementTarget::Project
    }

    /// Returns whether any managed harness rejects reads of a file that is a symlink.
    pub(crate) fn rejects_symlinked_files(&self) -> bool {
        self.harnesses.iter().any(|harness| harness.rejects_symlinked_files())
    }

    /// Returns the absolute library path of item `id`.
    pub fn get_library_path(&self, id: &ItemId) -> Arc<Utf8Path> {
        skillc_disk::join_shared(&self.library, &id.to_library_path())
    }

    /// Returns the subdirectory of `build_directory` that contains the overlays of `kind`.
    pub fn get_overlays_directory(&self, kind: ItemKind) -> Utf8PathBuf {
        self.directories.build_directory.join(match kind {
            ItemKind::Skill => "overlays",
            ItemKind::Agent => "agents",
            ItemKind::Command => "commands",
        })
    }

    pub fn get_stubs_directory(&self) -> Utf8PathBuf {
        self.directories.build_directory.join("stubs")
    }

    pub fn get_extensions_directory(&self) -> Utf8PathBuf {
        self.directories.build_directory.join("extensions")
    }

    pub fn get_index_directory(&self) -> Utf8PathBuf {
        self.directories.build_directory.join("index")
    }

    /// The skill roots in which a stub reaches the readers of `root`: `root` itself if it holds
    /// skills, or else each reader's least shared skill root.
    pub(crate) fn list_stub_roots(&self, root: RootIndex) -> Vec<RootIndex> {
        if self.roots[root].kind == ItemKind::Skill {
            return vec![root];
        }
        let find_skill_root = |harness| {
            let candidates = self.roots.iter_enumerated().filter(|(_, root)| {
                root.kind == ItemKind::Skill
                    && root.role == RootRole::Managed
                    && root.parent.is_none()
                    && root.readers.contains(&harness)
            });
            Some(candidates.min_by_key(|(_, root)| root.readers.len())?.0)
        };
        self.iter_managed_readers(root).filter_map(find_skill_root).collect()
    }

    /// Formats `path` for generated text. It is absolute, since some clients do not expand `~`,
    /// except in a project, where it must be valid in every clone.
    pub fn format_path_for_agent(&self, path: &Utf8Path) -> String {
        match path.strip_prefix(&self.directories.base_directory) {
            Ok(relative_path) if self.is_project() => relative_path.to_string(),
            _ => path.to_string(),
        }
    }

    /// Returns the index of the root that contains `entry`.
    pub fn find_root_index(&self, entry: &Utf8Path) -> Option<RootIndex> {
        let (parent, _) = entry.as_str().rsplit_once('/')?;
        self.roots.position(|root| match parent.strip_prefix(root.path.as_str()) {
            Some("") => true,
            Some(relative_path) => root.kind != ItemKind::Skill && relative_path.starts_with('/'),
            None => false,
        })
    }

    /// Returns the root that contains `entry`, unless it is a scope root.
    pub(crate) fn find_global_root(&self, entry: &Utf8Path) -> Option<&Root> {
        Some(&self.roots[self.find_root_index(entry)?]).filter(|root| root.role != RootRole::Scope)
    }

    pub(crate) fn find_managed_root_index(&self, entry: &Utf8Path) -> Option<RootIndex> {
        self.find_root_index(entry).filter(|&root| self.roots[root].role == RootRole::Managed)
    }

    /// Returns whether `harness` reads any of `roots`.
    pub fn is_any_root_read_by(&self, roots: &[RootIndex], harness: &'static Harness) -> bool {
        roots.iter().any(|&root| self.roots[root].readers.contains(&harness))
    }

    /// Returns the managed harnesses that read `root`.
    pub fn iter_managed_readers(&self, root: RootIndex) -> impl Iterator<Item = &'static Harness> {
        self.roots[root].readers.iter().copied().filter(|reader| self.harnesses.contains(reader))
    }

    /// Returns the fewest managed roots of `kind` that, together with `existing_roots`, cover every
    /// managed harness.
    pub(crate) fn select_covering_roots(
        &self,
        kind: ItemKind,
        existing_roots: &[RootIndex],
    ) -> Vec<RootIndex> {
        let candidates: Vec<RootIndex> = self
            .roots
            .indices()
            .filter(|&root| {
                self.roots[root].kind == kind && self.roots[root].role == RootRole::Managed
            })
            .filter(|&root| self.roots[root].parent.is_none())
            .collect();
        self.select_covering_roots_from(&candidates, existing_roots)
    }

    pub(super) fn select_covering_roots_from(
        &self,
        candidates: &[RootIndex],
        existing_roots: &[RootIndex],
    ) -> Vec<RootIndex> {
        let is_preferred = |root: RootIndex| self.roots[root].is_shared && self.manages_shared_root;
        let mut selected_roots: Vec<RootIndex> = candidates.to_vec();
        selected_roots
            .retain(|root| self.roots[*root].is_declared && !existing_roots.contains(root));
        loop {
            let is_covered = |harness| {
                self.is_any_root_read_by(existing_roots, harness)
                    || self.is_any_root_read_by(&selected_roots, harness)
            };
            let count_uncovered_readers =
                |root| self.iter_managed_readers(root).filter(|&h| !is_covered(h)).count();
            // On a tie, select the root with the fewest readers.
            let best = candidates
                .iter()
                .copied()
                .filter(|&root| count_uncovered_readers(root) > 0)
                .min_by_key(|&root| {
                    (
                        Reverse((count_uncovered_readers(root), is_preferred(root))),
                        self.roots[root].readers.len(),
                    )
                });
            let Some(best) = best else { break };
            selected_roots.push(best);
        }
        if selected_roots.is_empty() && existing_roots.is_empty() {
            selected_roots.extend(candidates.iter().copied().find(|&root| is_preferred(root)));
        }
        selected_roots
    }

    pub(super) fn add_root(
        &mut self,
        alias: Utf8PathBuf,
        kind: ItemKind,
        role: RootRole,
        snapshot: &Snapshot,
    ) -> RootIndex {
        let path = snapshot.resolve_path(&alias);
        let existing_index = self.roots.position(|root| root.path.as_str() == path.as_str());
        let index = existing_index.unwrap_or_else(|| {
            let (aliases, readers) = (Vec::new(), Vec::new());
            self.roots.push(Root {
                path,
                aliases,
                names: Vec::new(),
                kind,
                readers,
                role,
                is_declared: false,
                is_shared: false,
                parent: None,
            })
        });
        if !self.roots[index].aliases.contains(&alias) {
            self.roots[index].aliases.push(alias);
        }
        index
    }

    /// Returns the settings layer that applies wherever the manifest applies: project or user.
    pub(crate) fn get_settings_layer(&self) -> Layer<'_> {
        if self.is_project() {
            Layer::Project(&self.directories.base_directory)
        } else {
            Layer::User
        }
    }

    /// Returns the listing of `harness` in `scope`, or the global listing if `scope` is `None`.
    /// Under `manage project`, returns only the entries inside the project.
    pub fn compute_listing(
        &self,
        harness: &'static Harness,
        snapshot: &Snapshot,
        scope: Option<&Utf8Path>,
    ) -> Listing {
        let build_query = |env, cwd| ListingQuery { cwd, ..ListingQuery::from_env(env) };
        if !self.is_project() {
            return harness.build_listing(snapshot, &build_query(&self.env, scope));
        }
        let base_directory = &self.directories.base_directory;
        let empty_env = Env {
            home: self.directories.build_directory.join("no-home"),
            vars: Default::default(),
        };
        let mut listing =
            harness.build_listing(snapshot, &build_query(&empty_env, Some(base_directory)));
        listing.entries.retain(|entry| entry.path.starts_with(base_directory));
        listing.agents.retain(|entry| entry.path.starts_with(base_directory));
        listing
    }

    /// Returns whether the library's `entry` is a symlink that only keeps `../name` valid for a
    /// skill moved there.
    pub fn is_sibling_link(&self, entry: &FsEntry) -> bool {
        entry.get_absolute_target().is_some_and(|target| self.find_global_root(&target).is_some())
    }

    /// The generated directory of the overlay of `id`.
    pub(crate) fn get_overlay_directory(&self, id: &ItemId) -> Utf8PathBuf {
        self.get_overlays_directory(id.kind).join(&*id.name)
    }

    /// The target of a root's symlink to the overlay of `id`.
    pub(crate) fn get_overlay_entry(&self, id: &ItemId) -> Utf8PathBuf {
        match id.kind {
            ItemKind::Skill => self.get_overlay_directory(id),
            _ => self.get_overlay_directory(id).join(id.get_document_name()),
        }
    }
}
