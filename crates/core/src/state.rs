//! The recorded state: the changes that skillc made on this machine, so that they can be reverted.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use skillc_disk::Snapshot;
use skillc_harness::settings::block::MarkerStyle;
use skillc_harness::settings::{AppliedEdits, reconcile_settings};
use skillc_manifest::Diagnostic;

use crate::directories::Directories;
use crate::provenance::Provenance;
use crate::repository::Worktree;

const VERSION: u32 = 1;

/// Paths are absolute in memory and relative to `base_directory` in the file, so that the home
/// directory can be renamed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    version: u32,
    /// The manifest that manages this base directory.
    pub manifest: Option<Utf8PathBuf>,
    pub library: Option<Utf8PathBuf>,
    /// Roots that have ever been managed. They are still scanned when no harness reads them.
    pub roots: BTreeSet<Utf8PathBuf>,
    #[serde(rename = "made_files")]
    pub created_files: BTreeSet<Utf8PathBuf>,
    #[serde(rename = "made_folders")]
    pub created_directories: BTreeSet<Utf8PathBuf>,
    pub scopes: BTreeSet<Utf8PathBuf>,
    /// The directories that a scope covers in linked git worktrees. Unlike `scopes`, a missing one is
    /// dropped, since worktrees are short-lived.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub worktrees: BTreeSet<Utf8PathBuf>,
    /// The roots of those worktrees, keyed by git's administrative directory, which
    /// `git worktree move` does not rename.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub worktree_roots: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
    pub settings: BTreeMap<Utf8PathBuf, AppliedEdits>,
    pub blocks: BTreeMap<Utf8PathBuf, BlockFile>,
    #[serde(rename = "repointed")]
    pub retargeted_symlinks: BTreeMap<Utf8PathBuf, RetargetedSymlink>,
    /// Broken symlinks that the last apply repaired as a side effect. `undo` allows them to break
    /// again.
    #[serde(rename = "mended")]
    pub repaired_symlinks: BTreeSet<Utf8PathBuf>,
    /// For each git source, the commit that the library's copies were verified against. A merge of
    /// the lock can pair a new commit with old hashes, which only this shows.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub source_commits: BTreeMap<String, String>,
    /// The last apply left the library empty, although `provenances` has items that were already
    /// missing. An empty library is then no sign of an unmounted disk.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_library_empty: bool,
    /// Keyed by path relative to the library.
    #[serde(rename = "origins")]
    pub provenances: BTreeMap<Arc<str>, Arc<Provenance>>,
}

/// The fields of a [`State`] that locate the rest, for readers that need no provenance.
#[derive(Deserialize)]
pub struct StateHeader {
    version: u32,
    pub manifest: Option<Utf8PathBuf>,
    pub library: Option<Utf8PathBuf>,
}

impl StateHeader {
    pub fn read_file(directories: &Directories, snapshot: &Snapshot) -> Result<Self, Diagnostic> {
        let bytes = snapshot.resolve_entry(&directories.state_file).map(|file| file.read_bytes());
        let header = bytes.and_then(|bytes| serde_json::from_slice::<Self>(&bytes.ok()?).ok());
        let Some(header) = header.filter(|header| header.version == VERSION) else {
            // This reports the error, if there is one.
            let State { version, manifest, library, .. } = State::read_file(directories, snapshot)?;
            return Ok(Self { version, manifest, library });
        };
        let [manifest, library] = [header.manifest, header.library]
            .map(|path| path.map(|path| directories.base_directory.join(path)));
        Ok(Self { manifest, library, ..header })
    }
}

/// A foreign symlink that skillc retargeted because a move would have broken it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RetargetedSymlink {
    #[serde(rename = "original")]
    pub original_target: Utf8PathBuf,
    #[serde(rename = "written")]
    pub current_target: Utf8PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BlockFile {
    Instructions,
    GitExclude,
}

impl State {
    pub fn read_file(directories: &Directories, snapshot: &Snapshot) -> Result<Self, Diagnostic> {
        let Some(file) = snapshot.resolve_entry(&directories.state_file) else {
            return Ok(Self::default());
        };
        let text =
            file.read_text().map_err(|error| build_read_error(directories, &error.to_string()))?;
        Ok(Self::parse_json(&text, directories)?.relocate_moved_worktrees(snapshot))
    }

    /// Rebases each path in a recorded worktree onto the root that git reports for it in `snapshot`.
    fn relocate_moved_worktrees(self, snapshot: &Snapshot) -> Self {
        let mut current_roots = BTreeMap::new();
        for (admin_directory, recorded_root) in &self.worktree_roots {
            let worktree = Worktree::read_connected(admin_directory.clone(), snapshot);
            if let Some(root) = worktree.as_ref().and_then(|found| found.git_file.parent()) {
                current_roots.insert(recorded_root.clone(), root.to_owned());
            }
        }
        if current_roots.iter().all(|(recorded_root, root)| recorded_root == root) {
            return self;
        }
        self.map_paths(|path| {
            // Worktrees may be nested, so the innermost root applies.
            let rebased_path = path.ancestors().find_map(|ancestor| {
                let root = current_roots.get(ancestor)?;
                Some(root.iter().chain(path.strip_prefix(ancestor).ok()?).collect())
            });
            rebased_path.unwrap_or_else(|| path.to_owned())
        })
    }

    pub(crate) fn parse_json(text: &str, directories: &Directories) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let parsed = serde_json::from_str::<Self>(text);
        let version = match &parsed {
            Ok(state) => state.version,
            Err(_) => {
                serde_json::from_str(text).map_or(VERSION, |versioned: Versioned| versioned.version)
            }
        };
        if version > VERSION {
            let file = directories.format_path(&directories.state_file);
            let title =
                format!("{file} has version {version}; this skillc reads version {VERSION}");
            return Err(Diagnostic::from_title(title).with_fix("upgrade skillc"));
        }
        let state = parsed.map_err(|error| build_read_error(directories, &error.to_string()))?;
        Ok(state.map_paths(|path| directories.base_directory.join(path)))
    }

    pub(crate) fn render_json(&self, directories: &Directories) -> String {
        let to_relative = |path: &Utf8Path| {
            path.strip_prefix(&directories.base_directory).unwrap_or(path).to_owned()
        };
        let stored = Self { version: VERSION, ..self.clone() }.map_paths(to_relative);
        serde_json::to_string_pretty(&stored).expect("every key is a string") + "\n"
    }

    /// Returns what the settings `file` with `text` would hold without skillc's edits, where `None` is
    /// no file. The outer `None` means that `text` cannot be parsed.
    pub(crate) fn revert_settings_edits(
        &self,
        file: &Utf8Path,
        text: Option<&str>,
    ) -> Option<Option<String>> {
        let no_edits = AppliedEdits::default();
        let applied_edits = self.settings.get(file).unwrap_or(&no_edits);
        Some(reconcile_settings(text, applied_edits, &[]).ok()?.0)
    }

    /// Returns a clone of the provenance at `library_path`, to modify and pass to
    /// [`Self::set_provenance`].
    pub(crate) fn clone_provenance(&self, library_path: &str) -> Option<Provenance> {
        self.provenances.get(library_path).map(|provenance| Provenance::clone(provenance))
    }

    pub(crate) fn set_provenance(&mut self, library_path: &str, provenance: Provenance) {
        self.provenances.insert(library_path.into(), Arc::new(provenance));
    }

    fn map_paths(mut self, map_path: impl Fn(&Utf8Path) -> Utf8PathBuf) -> Self {
        fn map_keys<V>(
            paths: &mut BTreeMap<Utf8PathBuf, V>,
            map_path: &impl Fn(&Utf8Path) -> Utf8PathBuf,
        ) {
            for (path, value) in take(paths) {
                let mapped_path = map_path(&path);
                // The record of a moved file replaces a stale record at its destination.
                if mapped_path != path || !paths.contains_key(&path) {
                    paths.insert(mapped_path, value);
                }
            }
        }
        for path in self.manifest.iter_mut().chain(&mut self.library) {
            *path = map_path(path);
        }
        self.worktree_roots.values_mut().for_each(|root| *root = map_path(root));
        map_keys(&mut self.worktree_roots, &map_path);
        for paths in [
            &mut self.roots,
            &mut self.created_files,
            &mut self.created_directories,
            &mut self.scopes,
            &mut self.worktrees,
            &mut self.repaired_symlinks,
        ] {
            *paths = paths.iter().map(|path| map_path(path)).collect();
        }
        map_keys(&mut self.settings, &map_path);
        map_keys(&mut self.blocks, &map_path);
        map_keys(&mut self.retargeted_symlinks, &map_path);
        for provenance in
            self.provenances.values_mut().filter(|provenance| !provenance.get_entries().is_empty())
        {
            Arc::make_mut(provenance).map_entry_paths(&map_path);
        }
        self
    }
}

fn build_read_error(directories: &Directories, cause: &str) -> Diagnostic {
    Diagnostic::from_title(format!("cannot read {}: {cause}", directories.format_path(&directories.state_file))).with_fix(
        "restore the file, or delete it: every skill is kept, but their original locations are lost",
    )
}

impl BlockFile {
    pub(crate) fn get_style(self) -> MarkerStyle {
        match self {
            Self::Instructions => MarkerStyle::Markdown,
            Self::GitExclude => MarkerStyle::Hash,
        }
    }
}
