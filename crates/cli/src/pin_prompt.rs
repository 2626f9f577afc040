//! Asks which commit to keep where the two sides of a merged lock pin different ones.

use std::collections::BTreeMap;

use skillc_core::lock_merge::PinConflict;
use skillc_disk::Snapshot;

use crate::manifest_file::ManifestFile;
use crate::terminal;

const SHORT_COMMIT_LENGTH: usize = 12;

/// Returns the selected commit by source name. Without a terminal it is empty, and the plan reports
/// each conflict.
pub fn select_commits(file: &ManifestFile) -> BTreeMap<String, String> {
    let prompt_for_commit = |PinConflict { source, our_commit, their_commit }| {
        let [ours, theirs] = [&our_commit, &their_commit].map(|id| &id[..SHORT_COMMIT_LENGTH]);
        let is_theirs = terminal::prompt_yes_no(&format!(
            "The lock pins source `{source}` to {ours} (ours) and {theirs} (theirs). Use theirs?"
        ))?;
        Some((source, if is_theirs { their_commit } else { our_commit }))
    };
    let conflicts = skillc_core::list_pin_conflicts(&file.manifest, &file.path, &Snapshot::new());
    conflicts.into_iter().filter_map(prompt_for_commit).collect()
}
