//! Reads the lock and the state.

use std::collections::BTreeMap;

use camino::Utf8Path;
use skillc_disk::Snapshot;
use skillc_manifest::name::Name;
use skillc_manifest::{Diagnostic, Manifest, find_conflict_marker};

use crate::directories::Directories;
use crate::lock::{self, Lockfile};
use crate::lock_merge::{MergeReport, MergedLock, PinConflict, merge_sides};
use crate::options::ApplyRequest;
use crate::state::State;

/// The state and the lock written by the last apply.
pub(crate) struct PersistedState {
    pub state: State,
    pub lock: Option<Lockfile>,
    /// `Some` if the file has conflict markers, so that `lock` is the union of its sides.
    pub merge_report: Option<MergeReport>,
}

impl PersistedState {
    pub fn read_files(
        directories: &Directories,
        (manifest, manifest_file): (&Manifest, &Utf8Path),
        request: &ApplyRequest,
        snapshot: &Snapshot,
    ) -> Result<Self, Diagnostic> {
        let lock_file = lock::resolve_lock_path(manifest_file, snapshot);
        let (state, lock) = rayon::join(
            || State::read_file(directories, snapshot),
            || read_lock(&lock_file, manifest, request, directories, snapshot),
        );
        let (mut state, (mut lock, merge_report)) = (state?, lock?);
        if let Some((lock, report)) = lock.as_mut().zip(merge_report.as_ref()) {
            for (source, discarded_commit) in &report.discarded_commits {
                invalidate_source_hashes(source, discarded_commit, lock, &mut state);
            }
        }
        Ok(Self { state, lock, merge_report })
    }
}

/// Returns the disputed pins of the lock beside `manifest_file`; empty unless it has conflict
/// markers. An invalid lock is reported by the compilation.
pub fn list_pin_conflicts(
    manifest: &Manifest,
    manifest_file: &Utf8Path,
    snapshot: &Snapshot,
) -> Vec<PinConflict> {
    if manifest.sources.is_empty() {
        return Vec::new();
    }
    let file = snapshot.get_entry(&lock::resolve_lock_path(manifest_file, snapshot));
    file.filter(|file| file.get_size() <= lock::MAX_BYTES as u64)
        .and_then(|file| file.read_text().ok())
        .filter(|text| find_conflict_marker(text).is_some())
        .and_then(|text| merge_sides(&text, manifest, &BTreeMap::new()).ok())
        .map_or_else(Vec::new, |merged| merged.report.pin_conflicts)
}

/// Makes the pinned commit of `source` decide its hashes, since git merges the lines outside the
/// markers from both commits. The lock then describes what is installed, and `state` attributes
/// that to `discarded_commit`, which forces a fetch.
fn invalidate_source_hashes(
    source: &str,
    discarded_commit: &str,
    lock: &mut Lockfile,
    state: &mut State,
) {
    state.source_commits.insert(source.to_owned(), discarded_commit.to_owned());
    let get_installed_hash = |name: &Name| state.provenances.get(name.as_str())?.get_hash();
    lock.skills.retain(|name, locked| {
        locked.source.as_deref() != Some(source)
            || get_installed_hash(name).map(|hash| locked.hash = hash).is_some()
    });
    if let Some(pin) = lock.sources.get_mut(source) {
        pin.shared
            .retain(|name, locked| get_installed_hash(name).map(|hash| *locked = hash).is_some());
    }
}

fn read_lock(
    path: &Utf8Path,
    manifest: &Manifest,
    request: &ApplyRequest,
    directories: &Directories,
    snapshot: &Snapshot,
) -> Result<(Option<Lockfile>, Option<MergeReport>), Diagnostic> {
    let Some(file) = snapshot.get_entry(path) else { return Ok((None, None)) };
    let build_error = |message: String| {
        Diagnostic::from_title(format!("cannot read {}: {message}", directories.format_path(path)))
    };
    if file.get_size() > lock::MAX_BYTES as u64 {
        return Err(build_error(format!("it is over {} MB", lock::MAX_BYTES >> 20))
            .with_fix("delete it; `skillc apply` rebuilds it"));
    }
    let text = file
        .read_text()
        .map_err(|cause| build_error(cause.to_string()).with_fix("make it a readable file"))?;
    let parsed = match find_conflict_marker(&text) {
        None => Lockfile::parse_toml(&text).map(|lock| (Some(lock), None)),
        Some(_) => merge_sides(&text, manifest, &request.selected_commits)
            .map(|MergedLock { lock, report }| (Some(lock), Some(report))),
    };
    parsed.map_err(|cause| {
        let line = cause.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        build_error(format!("{line}{}", cause.message)).with_fix(cause.fix)
    })
}
