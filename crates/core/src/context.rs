//! The immutable inputs that every stage shares.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{GeneratedEntry, Op, Snapshot, history};
use skillc_harness::Env;
use skillc_manifest::{Diagnostic, Manifest};

use crate::lock::Lockfile;
use crate::options::ConflictPolicy;
use crate::scan::Cache;
use crate::state::State;
use crate::templates::Templates;
use crate::workspace::Workspace;

/// Reads the newest history entry from a state directory. The history is not in the snapshot.
pub type HistoryLoader = fn(&Utf8Path) -> Option<history::HistoryEntry>;

/// What the caller of an entry point supplies.
#[derive(Clone, Copy)]
pub struct CompileInputs<'a> {
    pub manifest: &'a Manifest,
    /// A canonical path; the file need not exist.
    pub manifest_file: &'a Utf8Path,
    pub env: &'a Env,
    pub templates: &'a Templates,
    pub conflict_policy: &'a ConflictPolicy,
    pub cache: &'a Cache,
    pub load_last_apply: HistoryLoader,
}

/// The inputs, resolved against one machine. The output of a stage is never stored here.
pub(crate) struct CompileContext<'a> {
    pub manifest: &'a Manifest,
    pub workspace: &'a Arc<Workspace>,
    pub templates: &'a Templates,
    pub conflict_policy: &'a ConflictPolicy,
    pub cache: &'a Cache,
    /// The disk before any step.
    pub initial: &'a Snapshot,
    load_last_apply: HistoryLoader,
}

impl CompileInputs<'_> {
    pub fn resolve_workspace(
        &self,
        state: &State,
        disk: &Snapshot,
    ) -> Result<Arc<Workspace>, Vec<Diagnostic>> {
        Workspace::new(self.manifest, self.manifest_file, self.env, state, disk).map(Arc::new)
    }

    /// Like `resolve_workspace`, with each subdirectory of a root that `lock` names as a root. Such
    /// a directory does not exist on a machine that got its skills from the library.
    pub(crate) fn resolve_locked_workspace(
        &self,
        state: &State,
        lock: Option<&Lockfile>,
        disk: &Snapshot,
    ) -> Result<Arc<Workspace>, Vec<Diagnostic>> {
        let workspace = self.resolve_workspace(state, disk)?;
        let locked_skills = lock.into_iter().flat_map(|lock| lock.skills.values());
        let mut names = BTreeSet::new();
        names.extend(locked_skills.flat_map(|locked| locked.roots.iter()));
        let nested_roots: Vec<_> =
            names.into_iter().filter_map(|name| workspace.find_unknown_nested_root(name)).collect();
        if nested_roots.is_empty() {
            return Ok(workspace);
        }
        let mut state = state.clone();
        state.roots.extend(nested_roots);
        self.resolve_workspace(&state, disk)
    }
}

impl<'a> CompileContext<'a> {
    pub fn new(
        inputs: &CompileInputs<'a>,
        workspace: &'a Arc<Workspace>,
        initial: &'a Snapshot,
    ) -> Self {
        let CompileInputs { manifest, templates, conflict_policy, cache, load_last_apply, .. } =
            *inputs;
        Self { manifest, workspace, templates, conflict_policy, cache, initial, load_last_apply }
    }

    /// The files that the last apply generated in `directory`; none if it did not generate it.
    pub fn read_generated_parts(
        &self,
        directory: &Utf8Path,
    ) -> BTreeMap<Utf8PathBuf, GeneratedEntry> {
        let entry = (self.load_last_apply)(&self.workspace.directories.state_directory);
        let parts = entry.into_iter().flat_map(|entry| entry.ops).find_map(|op| match op {
            Op::Generate { path, entries: parts } if path == directory => Some(parts),
            _ => None,
        });
        parts.unwrap_or_default()
    }
}
