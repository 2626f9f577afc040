//! Computes the contents of one source: its selected skills and the files that they share.

use std::collections::{BTreeMap, BTreeSet};

use skillc_disk::FsEntry;
use skillc_harness::MAX_DOCUMENT_BYTES;
use skillc_manifest::name::Name;
use skillc_manifest::{Diagnostic, Location, Source};
use skillc_text::references::find_outward_paths;

use super::model::{InstallMethod, SourceContents, SourceEntry};
use super::resolver::{SourceResolver, to_pattern_strings};
use super::shell_script::find_library_entry_names;
use crate::file_tree;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::hash::ContentHash;
use crate::lock::LockedSource;

impl<'a> SourceResolver<'a> {
    pub fn resolve_contents(&self, source: &'a Source) -> Result<SourceContents, Diagnostic> {
        match (&source.location, self.request.checkouts.get(&source.name.value)) {
            (Location::Directory(path), _) => self.read_directory_contents(source, path),
            (Location::Git { path, .. }, Some(checkout)) => {
                self.read_checkout_contents(source, checkout, path.as_deref())
            }
            (Location::Git { .. }, None) => Ok(self.read_locked_contents(source)),
        }
    }

    fn read_locked_contents(&self, source: &'a Source) -> SourceContents {
        let build_unfetched_entry = |name: &Name, &hash: &ContentHash| {
            (name.clone(), SourceEntry::new(hash, InstallMethod::Unfetched))
        };
        let skills = self
            .iter_locked_skills(source)
            .map(|(name, locked)| build_unfetched_entry(name, &locked.hash))
            .collect();
        let locked_source = self.lock.sources.get(&source.name.value);
        let shared = locked_source
            .iter()
            .flat_map(|locked_source| &locked_source.shared)
            .map(|(shared_name, shared_hash)| build_unfetched_entry(shared_name, shared_hash))
            .collect();
        let mut source_contents = SourceContents { skills, shared, ..SourceContents::default() };
        let Some(fetch) = self.get_required_fetch(source) else {
            return SourceContents {
                commit: locked_source.map(|locked_source| locked_source.commit.clone()),
                ..source_contents
            };
        };
        let (code, message) = match fetch.commit {
            Some(_) => (FindingCode::Unfetched, "has skills that are not fetched"),
            None => (FindingCode::Unpinned, "has no pin in the lock that matches the manifest"),
        };
        let title = format!("source `{}` {message}", source.name.value);
        source_contents
            .findings
            .push(Finding::new(Level::Drift, code, title).with_fix("`skillc apply`"));
        source_contents
    }

    /// Removes from `source_contents` the shared entries that no skill references after `source`
    /// selects fewer skills.
    pub fn remove_unused_shared_entries(
        &self,
        source: &Source,
        source_contents: &mut SourceContents,
    ) {
        let locked_source = self.lock.sources.get(&source.name.value);
        let has_same_patterns = |locked_source: &LockedSource| {
            locked_source.skills == to_pattern_strings(&source.skills)
                && locked_source.exclude == to_pattern_strings(&source.exclude)
        };
        if source_contents.shared.is_empty() || locked_source.is_some_and(has_same_patterns) {
            return;
        }
        let list_references = |name: &Name, source_entry: &SourceEntry| {
            list_referenced_names(&match &source_entry.install_method {
                InstallMethod::Unfetched => {
                    self.snapshot.resolve_entry(&self.get_current_library_path(name))?
                }
                InstallMethod::Copy(_, entry) | InstallMethod::Symlink(entry) => entry.clone(),
            })
        };
        let mut unused: BTreeMap<_, _> = source_contents.shared.iter().collect();
        let mut pending: Vec<_> = source_contents.skills.iter().collect();
        while let Some((name, source_entry)) = pending.pop().filter(|_| !unused.is_empty()) {
            let Some(names) = list_references(name, source_entry) else { return };
            pending.extend(unused.extract_if(.., |name, _| names.contains(name.as_str())));
        }
        let unused: BTreeSet<Name> = unused.into_keys().cloned().collect();
        source_contents.shared.retain(|name, _| !unused.contains(name));
    }
}

/// Returns the library entries that the files of `entry` reference; `None` if it is unreadable.
fn list_referenced_names(entry: &FsEntry) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for file in file_tree::list_files(&entry.open_directory_handle()).ok()? {
        let bytes = file.entry.read_at_most(MAX_DOCUMENT_BYTES).unwrap_or_default();
        let text = skillc_harness::frontmatter::decode_text(&bytes);
        names.extend(find_library_entry_names(&text).map(str::to_owned));
        let paths = find_outward_paths(&text, file.get_depth()).into_iter();
        let siblings = paths.filter(|outward_path| outward_path.levels_above == 1);
        names.extend(
            siblings.filter_map(|sibling| Some(sibling.path.split('/').next()?.to_owned())),
        );
    }
    Some(names)
}
