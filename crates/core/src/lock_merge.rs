//! Merges the two sides of a lock that has git's conflict markers.

use std::collections::{BTreeMap, BTreeSet};

use skillc_disk::git::redact_url;
use skillc_manifest::{Location, Manifest};
use skillc_text::format::quote_shell_word;

use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::{ITEM_KINDS, ItemId};
use crate::lock::{LockError, LockedSource, Lockfile};

/// A source that the two sides pin to different commits, both of which the manifest permits.
#[derive(Debug, Clone)]
pub struct PinConflict {
    pub source: String,
    pub our_commit: String,
    pub their_commit: String,
}

pub(crate) struct MergedLock {
    pub lock: Lockfile,
    pub report: MergeReport,
}

/// What the text of the lock alone does not decide.
#[derive(Debug, Default)]
pub(crate) struct MergeReport {
    /// The conflicts without a selected commit. The merged lock has `our_commit` for each.
    pub pin_conflicts: Vec<PinConflict>,
    /// For each source whose two commits differ, the one that the merged lock does not have.
    pub discarded_commits: BTreeMap<String, String>,
    /// The items without a source that one side lacks: either one added them, or one removed them.
    pub one_sided_items: Vec<ItemId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Common,
    Ours,
    Base,
    Theirs,
}

/// Parses `text`, which has conflict markers, as the union of its sides. `selected_commits` maps a
/// source's name to the commit that resolves its `PinConflict`.
pub(crate) fn merge_sides(
    text: &str,
    manifest: &Manifest,
    selected_commits: &BTreeMap<String, String>,
) -> Result<MergedLock, LockError> {
    // With unbalanced markers, the parser reports the first one.
    let parse_side =
        |side| Lockfile::parse_toml(extract_side(text, side).as_deref().unwrap_or(text));
    let (mut lock, mut theirs) = (parse_side(Section::Ours)?, parse_side(Section::Theirs)?);
    let mut report = MergeReport::default();
    for (name, their_pin) in std::mem::take(&mut theirs.sources) {
        let our_pin = lock.sources.entry(name.clone()).or_insert_with(|| their_pin.clone());
        let [is_ours_valid, is_theirs_valid] =
            [&*our_pin, &their_pin].map(|pin| matches_manifest(pin, &name, manifest));
        let is_disputed = is_ours_valid && is_theirs_valid && our_pin.commit != their_pin.commit;
        let selected_commit = selected_commits.get(&name).filter(|_| is_disputed);
        if is_disputed && selected_commit.is_none() {
            report.pin_conflicts.push(PinConflict {
                source: name.clone(),
                our_commit: our_pin.commit.clone(),
                their_commit: their_pin.commit.clone(),
            });
        }
        let discarded_pin = match !is_ours_valid || selected_commit == Some(&their_pin.commit) {
            true => std::mem::replace(our_pin, their_pin),
            false => their_pin,
        };
        if discarded_pin.commit != our_pin.commit {
            report.discarded_commits.insert(name, discarded_pin.commit);
        }
    }
    for (present, other) in [(&lock, &theirs), (&theirs, &lock)] {
        let one_sided = present.iter_items().filter(|(id, locked)| {
            locked.source.is_none() && !other.get_table(id.kind).contains_key(&id.name)
        });
        report.one_sided_items.extend(one_sided.map(|(id, _)| id));
    }
    // `apply` recomputes a mode and an unpinned hash, so either side's value will do.
    for kind in ITEM_KINDS {
        for (name, their_item) in std::mem::take(theirs.get_table_mut(kind)) {
            let item = lock.get_table_mut(kind).entry(name).or_insert_with(|| their_item.clone());
            let roots: BTreeSet<_> = item.roots.iter().chain(&*their_item.roots).cloned().collect();
            if item.source.is_none() && their_item.source.is_some() {
                *item = their_item;
            }
            item.roots = roots.into_iter().collect();
        }
    }
    Ok(MergedLock { lock, report })
}

/// Returns `text` with each line blanked that is neither common nor in `side`, so that line numbers
/// are kept. `None` if the markers are unbalanced.
fn extract_side(text: &str, side: Section) -> Option<String> {
    let (mut section, mut output) = (Section::Common, String::with_capacity(text.len()));
    for line in text.lines() {
        match (line.get(..7), section) {
            (Some("<<<<<<<"), Section::Common) => section = Section::Ours,
            (Some("|||||||"), Section::Ours) => section = Section::Base,
            (Some("======="), Section::Ours | Section::Base) => section = Section::Theirs,
            (Some(">>>>>>>"), Section::Theirs) => section = Section::Common,
            _ if section == Section::Common || section == side => output += line,
            _ => {}
        }
        output.push('\n');
    }
    (section == Section::Common).then_some(output)
}

/// Returns whether `manifest` has a source `name` with the location that `pin` was resolved from.
fn matches_manifest(pin: &LockedSource, name: &str, manifest: &Manifest) -> bool {
    let source = manifest.sources.iter().find(|source| source.name.value == name);
    source.is_some_and(|source| match &source.location {
        Location::Git { url, rev, path } => {
            (&redact_url(url), rev, path) == (&pin.git, &pin.rev, &pin.path)
        }
        _ => false,
    })
}

impl MergeReport {
    /// Returns the finding that the lock has markers, and a conflict for each disputed pin of a
    /// source that is not in `updated_sources`.
    pub fn list_findings(
        &self,
        lock_path: String,
        updated_sources: &BTreeSet<String>,
    ) -> Vec<Finding> {
        let markers =
            Finding::new(Level::Drift, FindingCode::LockMerge, "the lock has conflict markers")
                .with_details([lock_path])
                .with_fix("`skillc apply` merges both sides; then `git add` the lock");
        let build_conflict = |PinConflict { source, our_commit, their_commit }: &PinConflict| {
            let title =
                format!("the two sides of the lock pin source `{source}` to different commits");
            Finding::new(Level::Conflict, FindingCode::LockMerge, title)
                .with_details([format!("ours: {our_commit}"), format!("theirs: {their_commit}")])
                .with_fix(format!(
                    "`skillc update {}` pins the newest commit; or run `skillc apply` in a terminal to select one",
                    quote_shell_word(source)
                ))
        };
        let conflicts = self
            .pin_conflicts
            .iter()
            .filter(|conflict| !updated_sources.contains(&conflict.source));
        conflicts.map(build_conflict).chain([markers]).collect()
    }
}
