//! Summarizes a plan's changes to source pins, for review.

use std::collections::BTreeSet;
use std::io::Read;

use camino::Utf8PathBuf;
use skillc_core::hash::ContentHash;
use skillc_core::item::find_document;
use skillc_core::scan::{Cache, ContentSummary};
use skillc_core::{Compilation, diff, file_tree};
use skillc_disk::{FsEntry, Op, Snapshot};
use skillc_harness::{DocumentFrontmatter, ItemKind};
use skillc_manifest::name::Name;

pub struct PinChange {
    pub source: String,
    pub old_commit: Option<String>,
    pub new_commit: String,
    pub entries: Vec<EntryChange>,
}

/// A change to a skill or to a shared entry.
pub struct EntryChange {
    pub name: Name,
    pub kind: ChangeKind,
    old_hash: Option<ContentHash>,
    pub old_description: Option<String>,
    pub new_description: Option<String>,
    /// The skill's old and new directory in the source, if they differ.
    pub moved_paths: Option<(String, String)>,
    /// Each executable file that is `Added` or `Changed`, by its path in the entry.
    pub executables: Vec<(Utf8PathBuf, ChangeKind)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Changed,
    Removed,
}

/// Returns one change for each of `sources` that is pinned after the plan.
pub fn list_pin_changes(compilation: &Compilation, sources: &BTreeSet<String>) -> Vec<PinChange> {
    let [old, new] = compilation.get_locks();
    let extractions =
        compilation.plan.steps.iter().filter(|step| matches!(step.op, Op::Extract { .. }));
    // A change of permissions alone leaves the hash as it is.
    let extracted_names: BTreeSet<_> =
        extractions.filter_map(|step| step.op.get_path().file_name()).collect();
    let compute_pin_change = |source: &String| {
        let [before, after] = [&old, &new].map(|lock| lock.list_source_hashes(source));
        let names: BTreeSet<&Name> = before.keys().chain(after.keys()).copied().collect();
        let compute_entry_change = |name: &Name| {
            let kind = match (before.get(name), after.get(name)) {
                (old, new) if old == new && !extracted_names.contains(name.as_str()) => {
                    return None;
                }
                (None, _) => ChangeKind::Added,
                (_, None) => ChangeKind::Removed,
                _ => ChangeKind::Changed,
            };
            let [old_description, new_description] = [&compilation.before, &compilation.after]
                .map(|snapshot| build_description(compilation, name, snapshot));
            let old_hash = before.get(name).map(|&&hash| hash);
            let [old_path, new_path] = [&old, &new].map(|lock| lock.skills.get(name)?.path.clone());
            Some(EntryChange {
                moved_paths: old_path.zip(new_path).filter(|(old, new)| old != new),
                executables: list_changed_executables(compilation, name),
                name: name.clone(),
                kind,
                old_hash,
                old_description,
                new_description,
            })
        };
        Some(PinChange {
            source: source.clone(),
            old_commit: old.sources.get(source).map(|locked_source| locked_source.commit.clone()),
            new_commit: new.sources.get(source)?.commit.clone(),
            entries: names.into_iter().filter_map(compute_entry_change).collect(),
        })
    };
    sources.iter().filter_map(compute_pin_change).collect()
}

/// Returns the plan's changes to library entry `name` as a unified diff.
pub fn diff_library_entry(compilation: &Compilation, change: &EntryChange) -> Option<String> {
    let name = &change.name;
    let library_path = compilation.workspace.library.join(&**name);
    let (old, new) = (
        compilation.before.resolve_entry(&library_path)?,
        compilation.after.resolve_entry(&library_path)?,
    );
    let [old_label, new_label] = ["a", "b"].map(|side| format!("{side}/{name}"));
    // A copy that differs from the lock may hold the user's own files.
    let hash = ContentSummary::summarize_content(
        &old,
        &compilation.workspace,
        &compilation.before,
        &Cache::create_disabled(),
    )
    .hash;
    let is_unmodified = change.old_hash == Some(hash);
    let diff = if is_unmodified {
        diff::diff_upstream_copies(&compilation.after, (&old_label, &old), (&new_label, &new))
    } else {
        diff::diff_copies(&compilation.after, (&old_label, &old), (&new_label, &new))
    };
    Some(diff)
}

/// A file counts as executable if it has the permission or starts with `#!`.
fn list_changed_executables(
    compilation: &Compilation,
    name: &str,
) -> Vec<(Utf8PathBuf, ChangeKind)> {
    let library_path = compilation.workspace.library.join(name);
    let new_entry =
        compilation.after.get_entry(&library_path).filter(|it| it.get_git_entry().is_some());
    let files =
        new_entry.and_then(|entry| file_tree::list_files(&entry.open_directory_handle()).ok());
    let is_executable = |file: &FsEntry| {
        let mut prefix = [0; 2];
        file.is_executable()
            || file.open_reader().and_then(|mut it| it.read_exact(&mut prefix)).is_ok()
                && prefix == *b"#!"
    };
    let compute_digest = |file: &FsEntry| {
        let (digest, _) = file_tree::digest_file(file.open_reader().ok()?, &mut Vec::new()).ok()?;
        Some((digest, file.is_executable()))
    };
    let executables = files.into_iter().flatten().filter(|file| is_executable(&file.entry));
    let changes = executables.filter_map(|file| {
        let old = compilation.before.resolve_entry(file.entry.get_path()).filter(is_executable);
        let kind = match old {
            None => ChangeKind::Added,
            Some(old) if compute_digest(&old) != compute_digest(&file.entry) => ChangeKind::Changed,
            Some(_) => return None,
        };
        Some((if file.is_single_file_item() { name.into() } else { file.path }, kind))
    });
    changes.collect()
}

fn build_description(compilation: &Compilation, name: &str, snapshot: &Snapshot) -> Option<String> {
    let skill = snapshot.resolve_entry(&compilation.workspace.library.join(name))?;
    Some(
        DocumentFrontmatter::read_file(&find_document(&skill, ItemKind::Skill, snapshot)?)
            .get_description()
            .to_owned(),
    )
}
