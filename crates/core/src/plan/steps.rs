//! A plan, its hash, and which of its steps change files that git tracks.

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use skillc_disk::{GeneratedEntry, Op, Policy, Snapshot, git};
use skillc_harness::settings::block::strip_markers;

use crate::directories::Directories;
use crate::marker::MARKER_FILE;
use crate::reason::Reason;
use crate::repository::Repository;

#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// In execution order.
    pub steps: Vec<Step>,
    pub policy: Policy,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub op: Op,
    /// `None` for internal steps: creating parent directories and writing the state file.
    pub reason: Option<Arc<Reason>>,
    /// Whether the step changes a path that git tracks.
    #[serde(rename = "tracked")]
    pub is_tracked: bool,
    /// Under `manage project`, whether the step changes a file of this clone that is never committed.
    #[serde(rename = "local", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_local: bool,
    /// For a settings edit, the entries added (`+`) and removed (`-`).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits: Option<Vec<String>>,
}

impl Plan {
    /// Returns the user-visible steps, which are those with a `reason`.
    pub fn iter_changes(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.reason.is_some())
    }

    /// Returns the changes that mean drift. A fresh clone has local changes pending, and no drift.
    pub fn iter_shared_changes(&self) -> impl Iterator<Item = &Step> {
        self.iter_changes().filter(|step| !step.is_local)
    }

    pub fn has_changes(&self) -> bool {
        self.iter_changes().next().is_some()
    }

    /// Hashes the before and after state of each change. The hash is identical in every home
    /// directory with the same input.
    pub fn compute_hash(&self, directories: &Directories, manifest_file: &Utf8Path) -> String {
        let mut prefixes = vec![
            (directories.base_directory.as_str(), "~"),
            (directories.state_directory.as_str(), "<records>"),
        ];
        prefixes.extend(
            manifest_file
                .parent()
                .filter(|directory| !directory.starts_with(&directories.base_directory))
                .map(|directory| (directory.as_str(), "<manifest>")),
        );
        prefixes.retain(|(prefix, _)| *prefix != "/");
        prefixes.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        let mut hasher = blake3::Hasher::new();
        for step in self.iter_shared_changes() {
            let mut text = to_portable_json(&step.op, directories);
            for (prefix, placeholder) in &prefixes {
                text = text.replace(&format!("{prefix}/"), &format!("{placeholder}/"));
            }
            hasher.update(text.as_bytes());
        }
        hasher.finalize().to_string()
    }

    /// Sets `is_tracked` on each step that changes a git-tracked path, with one git call per
    /// repository.
    pub(crate) fn mark_tracked(&mut self, snapshot: &Snapshot) {
        let mut repositories = BTreeMap::new();
        let mut steps_by_repository: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, step) in self.steps.iter().enumerate() {
            let is_creation = matches!(
                step.op,
                Op::Link { .. } | Op::Copy { .. } | Op::Extract { .. } | Op::Generate { .. }
            );
            if is_creation || step.reason.is_none() {
                continue;
            }
            let Some(parent) = step.op.get_path().parent() else { continue };
            let find_repository_root =
                || Repository::find_root(parent, snapshot).map(ToOwned::to_owned);
            if let Some(root_directory) =
                repositories.entry(parent).or_insert_with(find_repository_root)
            {
                steps_by_repository.entry(root_directory.clone()).or_default().push(index);
            }
        }
        for (root_directory, indexes) in steps_by_repository {
            let paths: Vec<_> =
                indexes.iter().map(|&index| self.steps[index].op.get_path()).collect();
            let tracked_paths = git::filter_tracked_paths(&root_directory, &paths);
            for index in indexes {
                let step = &mut self.steps[index];
                // If git gives no answer, any path may be tracked.
                step.is_tracked =
                    tracked_paths.as_ref().map_or(true, |paths| paths.contains(step.op.get_path()));
            }
        }
    }
}

/// Serializes `op` without values derived from text that contains the home path: markers, which are
/// redundant, and names in the trash.
fn to_portable_json(op: &Op, directories: &Directories) -> String {
    let serialize_op = |op: &Op| serde_json::to_string(op).expect("every key is a string");
    match op {
        Op::Generate { path, entries } => {
            let mut entries: BTreeMap<_, GeneratedEntry> = entries.clone();
            entries.remove(Utf8Path::new(MARKER_FILE));
            serialize_op(&Op::Generate { path: path.clone(), entries })
        }
        Op::Move { from: path, to: trash_path }
        | Op::RemoveDuplicate { path, duplicate: trash_path }
            if trash_path.starts_with(directories.get_trash_directory()) =>
        {
            serialize_op(&Op::RemoveDuplicate {
                path: path.clone(),
                duplicate: directories.get_trash_directory(),
            })
        }
        Op::Write { path, before, after } => serialize_op(&Op::Write {
            path: path.clone(),
            before: before.as_deref().map(strip_markers),
            after: after.as_deref().map(|text| strip_markers(text).into()),
        }),
        _ => serialize_op(op),
    }
}
