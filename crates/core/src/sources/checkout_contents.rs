//! Computes the contents of a fetched git source.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::Utf8Path;
use rayon::prelude::*;
use skillc_disk::git::{Checkout, GitEntry};
use skillc_disk::{Extraction, FileType, FsEntry, Op, Snapshot};
use skillc_manifest::name::Name;
use skillc_manifest::{Diagnostic, Source};
use skillc_text::format::{format_truncated_list, quote_shell_word};

use super::discover::{self, Discovery, DiscoveryQuery, legacy};
use super::entry_loader::{EntryLoader, LoadedEntry};
use super::model::{
    InstallMethod, SourceContents, SourceEntry, build_read_error, build_source_error,
};
use super::relocation::Relocator;
use super::resolver::SourceResolver;
use super::selection::{self, Sibling};
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::hash::ContentHash;
use crate::lock::LockedSource;

/// How a commit's files become library entries.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ContentForm {
    /// With submodules and LFS content, and with the paths that leave a skill rewritten.
    Complete,
    /// With none of that, as version 0.1.0 installed and hashed them.
    Verbatim,
}

impl<'a> SourceResolver<'a> {
    pub(super) fn read_checkout_contents(
        &self,
        source: &'a Source,
        checkout: &Checkout,
        path: Option<&str>,
    ) -> Result<SourceContents, Diagnostic> {
        let contents = self.read_commit(source, checkout, path, ContentForm::Complete)?;
        let Some(pin) = self.get_valid_pin(source) else { return Ok(contents) };
        let verification = self.verify_locked_hashes(source, pin, &contents);
        let has_locked_shared_names =
            |contents: &SourceContents| contents.shared.keys().eq(pin.shared.keys());
        if verification.is_ok()
            && (has_locked_shared_names(&contents) || self.may_select_more_skills(source, pin))
        {
            return Ok(contents);
        }
        let verbatim = self.read_commit(source, checkout, path, ContentForm::Verbatim).ok().filter(
            |verbatim| {
                self.verify_locked_hashes(source, pin, verbatim).is_ok()
                    && (verification.is_err() || has_locked_shared_names(verbatim))
            },
        );
        let Some(mut verbatim) = verbatim else { return verification.map(|()| contents) };
        let name = &source.name.value;
        let title = format!(
            "the lock pins source `{name}` without the submodules, LFS content or outside files that its skills need"
        );
        let fix = format!("`skillc update {}` installs them", quote_shell_word(name));
        verbatim
            .findings
            .push(Finding::new(Level::Warning, FindingCode::IncompleteSource, title).with_fix(fix));
        Ok(verbatim)
    }

    fn read_commit(
        &self,
        source: &'a Source,
        checkout: &Checkout,
        path: Option<&str>,
        form: ContentForm,
    ) -> Result<SourceContents, Diagnostic> {
        let tree = match form {
            ContentForm::Complete => checkout.open_tree(),
            ContentForm::Verbatim => checkout.open_verbatim_tree(),
        };
        let Some((snapshot, search_root)) = tree.and_then(|tree| open_search_root(&tree, path))
        else {
            let message = format!("there is no directory `{}`", path.unwrap_or_default());
            return Err(build_source_error(source, message, "correct `path`, or leave it out"));
        };
        let pin = self.get_valid_pin(source);
        let locked_paths = self.list_locked_paths(source, || {
            let locked_tree = pin.is_none().then(|| checkout.open_previous_tree()).flatten();
            let locked_tree = locked_tree.or_else(|| checkout.open_verbatim_tree());
            locked_tree.and_then(|tree| find_legacy_paths(source, &tree, path)).unwrap_or_default()
        });
        let discovery = discover::discover_skills(&DiscoveryQuery {
            snapshot: &snapshot,
            tree_cache: Some(checkout.get_tree_cache()),
            base_directory: "/".into(),
            search_root: &search_root,
            fallback_name: Some(search_root.get_name())
                .filter(|it| !it.is_empty())
                .unwrap_or(&source.name.value),
            source: Some(source),
            locked_paths,
            is_pinned: pin.is_some(),
        });
        let relocator = Relocator::new(&source.name.value, &snapshot, &discovery);
        let loader = EntryLoader {
            workspace: self.workspace,
            disk: self.snapshot,
            commit_snapshot: &snapshot,
            tree_cache: checkout.get_tree_cache(),
            discovery: &discovery,
            relocator: (form == ContentForm::Complete).then_some(&relocator),
        };
        self.load_skills(source, checkout, &discovery, &loader)
    }

    fn load_skills(
        &self,
        source: &'a Source,
        checkout: &Checkout,
        discovery: &Discovery,
        loader: &EntryLoader,
    ) -> Result<SourceContents, Diagnostic> {
        let mut contents = SourceContents {
            commit: Some(checkout.get_commit().to_owned()),
            findings: selection::validate_skill_patterns(source, discovery)?,
            ..SourceContents::default()
        };
        let mut selected = selection::select_skills(source, discovery);
        if self.is_selection_locked(source) {
            let locked_names: BTreeSet<_> =
                self.iter_locked_skills(source).map(|(name, _)| name).collect();
            selected.retain(|(name, _)| locked_names.contains(name));
        } else {
            contents.findings.extend(selection::report_omissions(source, discovery));
        }
        let verified_commit = self.state.source_commits.get(&source.name.value).map(String::as_str);
        let verified_tree = (checkout.get_previous_commit() == verified_commit)
            .then(|| checkout.open_previous_tree());
        let verified_snapshot = verified_tree.flatten().map(|tree| Snapshot::from_git_tree(&tree));
        let load_entry = |name: &Name, original: &FsEntry| {
            let loaded = loader
                .load_entry(name, original)
                .map_err(|cause| build_read_error(source, name, &cause))?;
            let get_id = |entry: &FsEntry| entry.get_git_entry()?.get_object_id();
            let verified_id = verified_snapshot
                .as_ref()
                .and_then(|it| get_id(&it.get_entry(original.get_path())?));
            let entry = self.build_source_entry(source, checkout, name, &loaded);
            let is_unchanged = verified_id.is_some() && verified_id == get_id(&loaded.content);
            Ok::<_, Diagnostic>((SourceEntry { is_unchanged, ..entry }, loaded.references))
        };

        let loaded: Vec<_> =
            selected.par_iter().map(|(name, skill)| load_entry(name, &skill.directory)).collect();
        let mut pending_references = Vec::new();
        for ((name, skill), loaded) in selected.into_iter().zip(loaded) {
            let (entry, references) = loaded?;
            contents
                .skills
                .insert(name.clone(), SourceEntry { path: Some(skill.path.clone()), ..entry });
            pending_references.push(references);
        }
        // The first skill in name order decides what a verbatim `../name` stands for.
        pending_references.reverse();
        let (mut referenced_skills, mut unresolved_files) = (BTreeSet::new(), BTreeSet::new());
        while let Some(references) = pending_references.pop() {
            unresolved_files.extend(references.unresolved_files);
            for sibling in references.siblings {
                match sibling {
                    Sibling::Skill(name) => drop(referenced_skills.insert(name)),
                    Sibling::Shared(name, _) if contents.shared.contains_key(&name) => {}
                    Sibling::Shared(name, original) => {
                        let (entry, references) = load_entry(&name, &original)?;
                        contents.shared.insert(name, entry);
                        pending_references.extend(loader.relocator.map(|_| references));
                    }
                }
            }
        }
        let unselected = self.report_unselected_skills(source, &contents, referenced_skills);
        contents.findings.extend(unselected);
        let title = format!(
            "files of source `{}` use `CLAUDE_PLUGIN_ROOT` in a way that works only in a plugin",
            source.name.value
        );
        let unresolved = Finding::new(Level::Warning, FindingCode::IncompleteSource, title)
            .with_details(unresolved_files)
            .with_fix("if they need more than to mention it, install the plugin with its client");
        contents.findings.extend(unresolved.filter_has_details());
        Ok(contents)
    }

    /// Whether the lock lists every skill that `source` installs, even if discovery finds more in
    /// the pinned commit than the version of skillc that wrote the lock did.
    fn is_selection_locked(&self, source: &'a Source) -> bool {
        self.get_valid_pin(source).is_some_and(|pin| {
            let mut locked_skills = self.iter_locked_skills(source).peekable();
            locked_skills.peek().is_some()
                && !self.may_select_more_skills(source, pin)
                // After a merge of the lock, the commit decides.
                && (!self.has_commit_changed(source, pin) || locked_skills.any(|(_, it)| it.path.is_none()))
        })
    }

    fn build_source_entry(
        &self,
        source: &Source,
        checkout: &Checkout,
        name: &Name,
        loaded: &LoadedEntry,
    ) -> SourceEntry {
        let from = Extraction {
            label: format!(
                "{}:{}",
                source.name.value,
                loaded.content.get_path().as_str().trim_start_matches('/')
            ),
            commit: checkout.get_commit().to_owned(),
            hash: loaded.hash.to_string(),
            content: loaded.content.get_git_entry().cloned(),
        };
        let op = Op::Extract { from: Arc::new(from), to: self.workspace.library.join(&**name) };
        SourceEntry::new(loaded.hash, InstallMethod::Copy(op, loaded.content.clone()))
    }

    fn verify_locked_hashes(
        &self,
        source: &'a Source,
        locked_source: &LockedSource,
        source_contents: &SourceContents,
    ) -> Result<(), Diagnostic> {
        let skills = self.iter_locked_skills(source).filter(|(name, locked)| {
            source_contents
                .skills
                .get(*name)
                .is_none_or(|source_entry| source_entry.hash != locked.hash)
        });
        let shared = locked_source.shared.iter().filter(|(name, hash)| {
            source_contents
                .shared
                .get(*name)
                .is_some_and(|source_entry| source_entry.hash != **hash)
        });
        // A merge can keep an entry's line from before the update. The commit then decides.
        let is_from_earlier_commit = |name: &Name, hash: &ContentHash| {
            let installed_hash = self
                .state
                .provenances
                .get(name.as_str())
                .and_then(|provenance| provenance.get_hash());
            self.has_commit_changed(source, locked_source) && installed_hash == Some(*hash)
        };
        let entries = skills.map(|(name, locked)| (name, &locked.hash)).chain(shared);
        let mismatched_names: Vec<_> = entries
            .filter(|(name, hash)| !is_from_earlier_commit(name, hash))
            .map(|(name, _)| name)
            .collect();
        if mismatched_names.is_empty() {
            return Ok(());
        }
        let message = format!(
            "the fetched {} differs from the lock",
            format_truncated_list(mismatched_names, 5)
        );
        let fix = format!(
            "restore the lock, or run `skillc update {}`, which pins it again",
            quote_shell_word(&source.name.value)
        );
        Err(build_source_error(source, message, &fix))
    }
}

fn open_search_root(tree: &GitEntry, path: Option<&str>) -> Option<(Snapshot, FsEntry)> {
    let snapshot = Snapshot::from_git_tree(tree);
    let search_root = snapshot.resolve_entry(&Utf8Path::new("/").join(path.unwrap_or_default()))?;
    (search_root.get_file_type() == FileType::Directory).then_some((snapshot, search_root))
}

fn find_legacy_paths(
    source: &Source,
    tree: &GitEntry,
    path: Option<&str>,
) -> Option<BTreeMap<Name, String>> {
    let (snapshot, root) = open_search_root(tree, path)?;
    let skills = match path {
        Some(_) => legacy::find_skills_in_directory(&root, root.get_name(), &snapshot),
        None => legacy::find_skills_in_repository(&root, &source.name.value, &snapshot),
    };
    let to_lock_path = |skill: FsEntry| match skill.get_path().as_str().trim_start_matches('/') {
        "" => ".".to_owned(),
        path => path.to_owned(),
    };
    Some(skills.into_iter().map(|(name, skill)| (name, to_lock_path(skill))).collect())
}
