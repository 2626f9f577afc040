//! A plan stored in a file. It is never executed: `apply` recompiles and proceeds only if the
//! result is identical.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use skillc_disk::Snapshot;
use skillc_manifest::Diagnostic;
use skillc_text::format::format_truncated_list;

use super::steps::{Plan, Step};
use crate::lock::{LockVersion, resolve_lock_path};
use crate::options::{ConflictPolicy, LockPolicy};
use crate::workspace::Workspace;

pub const MAX_BYTES: u64 = 256 << 20;
const VERSION: u32 = 1;
const REPLAN_HINT: &str = "save a new one with `skillc plan --out FILE`";

#[derive(Debug, Serialize, Deserialize)]
pub struct SavedPlan {
    #[serde(rename = "skillc_plan")]
    format_version: u32,
    pub manifest: Utf8PathBuf,
    #[serde(rename = "choices")]
    pub conflict_policy: ConflictPolicy,
    /// The version in which the plan writes the lock; `None` stands for 1.
    lock_version: Option<u8>,
    hash: String,
    steps: Vec<Step>,
}

impl SavedPlan {
    pub fn from_compilation(
        plan: &Plan,
        workspace: &Workspace,
        conflict_policy: &ConflictPolicy,
    ) -> Self {
        Self {
            format_version: VERSION,
            manifest: workspace.manifest_file.clone(),
            conflict_policy: conflict_policy.clone(),
            lock_version: Some(LockVersion::default() as u8),
            hash: plan.compute_hash(&workspace.directories, &workspace.manifest_file),
            steps: plan.iter_changes().cloned().collect(),
        }
    }

    /// Returns the policy under which `apply` reproduces the plan's step for the lock.
    pub fn get_lock_policy(&self, manifest_file: &Utf8Path, snapshot: &Snapshot) -> LockPolicy {
        let lock_file = resolve_lock_path(manifest_file, snapshot);
        let is_lock_step = |step: &Step| step.op.get_path() == lock_file;
        match self.lock_version {
            _ if !self.steps.iter().any(is_lock_step) => LockPolicy::Preserve,
            None => LockPolicy::Version1,
            Some(_) => LockPolicy::Migrate,
        }
    }

    pub fn render_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }

    pub fn parse_json(text: &str) -> Result<Self, Diagnostic> {
        let title = match serde_json::from_str::<Self>(text.trim_start_matches('\u{feff}')) {
            Ok(saved) if saved.format_version == VERSION => return Ok(saved),
            Ok(saved) => {
                format!("the saved plan has version {}, not {VERSION}", saved.format_version)
            }
            Err(error) => format!(
                "this is not a saved plan: {}",
                skillc_manifest::sanitize_and_truncate(&error.to_string())
            ),
        };
        Err(Diagnostic::from_title(title).with_fix(REPLAN_HINT))
    }

    /// Returns an error unless the plan of `current` has exactly the saved steps.
    pub fn verify_up_to_date(
        self,
        current: &Plan,
        workspace: &Workspace,
    ) -> Result<(), Diagnostic> {
        let has_all_reasons = self.steps.iter().all(|step| step.reason.is_some());
        let saved = Plan { steps: self.steps, ..Plan::default() };
        if !has_all_reasons
            || saved.compute_hash(&workspace.directories, &workspace.manifest_file) != self.hash
        {
            return Err(Diagnostic::from_title(
                "the saved plan was altered, or is from another home",
            )
            .with_fix(REPLAN_HINT));
        }
        if current.compute_hash(&workspace.directories, &workspace.manifest_file) == self.hash {
            return Ok(());
        }
        let collect_steps = |plan: &Plan| -> BTreeSet<_> {
            plan.iter_changes()
                .map(|step| {
                    (
                        workspace.format_path(step.op.get_path()),
                        serde_json::to_string(&step.op).ok(),
                    )
                })
                .collect()
        };
        let (saved_steps, current) = (collect_steps(&saved), collect_steps(current));
        let paths: BTreeSet<_> =
            saved_steps.symmetric_difference(&current).map(|(path, _)| path).collect();
        Err(Diagnostic::from_title(format!(
            "the saved plan is stale: its steps differ from the current plan at {}",
            format_truncated_list(paths, 5)
        ))
        .with_fix(REPLAN_HINT))
    }
}
