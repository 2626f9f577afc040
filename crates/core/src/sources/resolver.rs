//! Compares what the lock pins with what the library has, to decide what must be fetched.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use skillc_disk::Snapshot;
use skillc_disk::git::redact_url;
use skillc_manifest::name::Name;
use skillc_manifest::{Location, Pattern, Source, Spanned};

use crate::hash::ContentHash;
use crate::lock::{LockedItem, LockedSource, Lockfile};
use crate::options::{ApplyRequest, ConflictPolicy};
use crate::scan::{Cache, ContentSummary};
use crate::state::State;
use crate::workspace::Workspace;

/// A source whose files must be fetched. Does not implement `Debug`, since `url` may contain
/// credentials.
pub struct FetchRequest {
    pub source: Spanned<String>,
    pub url: String,
    pub rev: Option<String>,
    /// `None` if the source must be re-pinned.
    pub commit: Option<String>,
    /// The commit that the library has, or that the lock had before the re-pin.
    pub previous_commit: Option<String>,
    /// Whether `previous_commit` is an earlier commit of the same `url` and `rev`.
    pub is_update: bool,
}

pub fn is_git(source: &Source) -> bool {
    matches!(source.location, Location::Git { .. })
}

/// Compares the sources pinned in the lock with the contents of the library.
pub(crate) struct SourceResolver<'a> {
    pub workspace: &'a Workspace,
    pub state: &'a State,
    pub lock: &'a Lockfile,
    pub conflict_policy: &'a ConflictPolicy,
    pub request: &'a ApplyRequest,
    pub snapshot: &'a Snapshot,
    pub cache: &'a Cache,
}

impl<'a> SourceResolver<'a> {
    pub fn get_required_fetch(&self, source: &Source) -> Option<FetchRequest> {
        let Location::Git { url, rev, .. } = &source.location else { return None };
        let locked_source = self.get_valid_pin(source);
        if locked_source.is_some_and(|locked_source| {
            !self.may_select_more_skills(source, locked_source)
                && !self.has_commit_changed(source, locked_source)
                && self.is_installed(source, locked_source)
        }) {
            return None;
        }
        let is_relative = url.starts_with(['.', '~']);
        let name = &source.name.value;
        let replaced_pin = self.lock.sources.get(name).filter(|_| locked_source.is_none());
        let previous_commit =
            replaced_pin.map(|pin| &pin.commit).or(self.state.source_commits.get(name));
        Some(FetchRequest {
            previous_commit: previous_commit.cloned(),
            is_update: replaced_pin
                .is_some_and(|pin| pin.git == redact_url(url) && pin.rev == *rev),
            source: source.name.clone(),
            url: if is_relative {
                self.workspace.expand_path(url).into_string()
            } else {
                url.clone()
            },
            rev: rev.clone(),
            commit: locked_source.map(|locked_source| locked_source.commit.clone()),
        })
    }

    /// Returns the lock entry of `source`, unless its location has changed or it is being updated.
    pub(super) fn get_valid_pin(&self, source: &Source) -> Option<&'a LockedSource> {
        let name = &source.name.value;
        let locked_source =
            self.lock.sources.get(name).filter(|_| !self.request.updates.contains(name))?;
        let requested = build_locked_source(source, &locked_source.commit)?;
        ((&requested.git, &requested.rev, &requested.path)
            == (&locked_source.git, &locked_source.rev, &locked_source.path))
            .then_some(locked_source)
    }

    /// Returns the locked skills of `source` that it still selects.
    pub(super) fn iter_locked_skills(
        &self,
        source: &'a Source,
    ) -> impl Iterator<Item = (&'a Name, &'a LockedItem)> {
        self.lock.skills.iter().filter(move |(name, locked)| {
            locked.source.as_ref() == Some(&source.name.value) && is_skill_selected(source, name)
        })
    }

    /// Whether the lock pins another commit than the library was last verified against.
    pub(super) fn has_commit_changed(&self, source: &Source, pin: &LockedSource) -> bool {
        self.state
            .source_commits
            .get(&source.name.value)
            .is_some_and(|commit| *commit != pin.commit)
    }

    /// Returns whether `source` may select skills that are not locked. Selecting fewer needs no
    /// fetch, since the lock lists them all.
    pub(super) fn may_select_more_skills(
        &self,
        source: &Source,
        locked_source: &LockedSource,
    ) -> bool {
        let (skills, exclude) =
            (to_pattern_strings(&source.skills), to_pattern_strings(&source.exclude));
        let is_locked = |name: &str| {
            let locked = self.lock.skills.get(name);
            locked.is_some_and(|locked| locked.source.as_ref() == Some(&source.name.value))
        };
        let is_new = |pattern: &Pattern| match pattern.is_literal() {
            true => {
                is_skill_selected(source, &pattern.text.value) && !is_locked(&pattern.text.value)
            }
            false => {
                !locked_source.skills.is_empty()
                    && !locked_source.skills.contains(&pattern.text.value)
            }
        };
        (skills.is_empty() && !locked_source.skills.is_empty())
            || source.skills.iter().any(is_new)
            || locked_source.exclude.iter().any(|old| !exclude.contains(old))
    }

    fn is_installed(&self, source: &'a Source, locked_source: &LockedSource) -> bool {
        let (remove, keep_edits) = (&self.request.removals, &self.conflict_policy.keep_edits);
        let provenance = |name: &Name| self.state.provenances.get(name.as_str());
        let has_entry = |name: &Name, hash: &ContentHash| {
            let Some(copy) = self.snapshot.resolve_entry(&self.get_current_library_path(name))
            else {
                return false;
            };
            // An edited copy counts as installed if it was installed from the pinned version.
            let was_installed =
                provenance(name).is_some_and(|provenance| provenance.is_installed_version(*hash));
            (was_installed && !self.conflict_policy.overwrite.contains(name.as_str()))
                || ContentSummary::summarize_content(
                    &copy,
                    self.workspace,
                    self.snapshot,
                    self.cache,
                )
                .hash
                    == *hash
        };
        let is_excluded = |name: &str| remove.contains(name) || keep_edits.contains(name);
        let has_other_owner = |name: &Name| {
            provenance(name).and_then(|provenance| provenance.get_source())
                != Some(&source.name.value)
                && self.snapshot.get_entry(&self.get_current_library_path(name)).is_some()
        };
        self.iter_locked_skills(source)
            .all(|(name, locked)| is_excluded(name) || has_entry(name, &locked.hash))
            && locked_source
                .shared
                .iter()
                .all(|(name, hash)| has_other_owner(name) || has_entry(name, hash))
    }

    /// Returns the current path of library entry `name`, which is in the previous library if
    /// `library` has changed and is not yet migrated.
    pub(super) fn get_current_library_path(&self, name: &str) -> Utf8PathBuf {
        let previous = self.state.library.as_ref().map(|library| library.join(name));
        previous
            .filter(|previous| self.snapshot.get_entry(previous).is_some())
            .unwrap_or_else(|| self.workspace.library.join(name))
    }
}

/// Returns the lock entry for the git `source` at `commit`, with `shared` empty.
pub(crate) fn build_locked_source(source: &Source, commit: &str) -> Option<LockedSource> {
    let Location::Git { url, rev, path } = &source.location else { return None };
    Some(LockedSource {
        git: redact_url(url),
        rev: rev.clone(),
        path: path.clone(),
        skills: to_pattern_strings(&source.skills),
        exclude: to_pattern_strings(&source.exclude),
        commit: commit.to_owned(),
        shared: BTreeMap::new(),
    })
}

pub(super) fn is_skill_selected(source: &Source, name: &str) -> bool {
    let matches_any =
        |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches_name(name));
    (source.skills.is_empty() || matches_any(&source.skills)) && !matches_any(&source.exclude)
}

pub(super) fn to_pattern_strings(patterns: &[Pattern]) -> Vec<String> {
    patterns.iter().map(|pattern| pattern.text.value.clone()).collect()
}
