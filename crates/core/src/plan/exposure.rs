//! Finds the files that a plan would bring into git's view by putting them in the library.

use crate::chezmoi::ChezmoiSource;
use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::git::{self, QueryError};
use skillc_disk::{FsEntry, Op, Snapshot};
use wildmatch::WildMatch;

use super::steps::Plan;
use crate::file_tree;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::SKILL_FILE;
use crate::repository::Repository;
use crate::workspace::Workspace;

/// Lower-case names of files that usually hold credentials.
const SECRET_NAMES: [&str; 18] = [
    ".env",
    ".env.*",
    "*.env",
    ".envrc",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    "*.pem",
    "*.key",
    "*.p12",
    "*.pfx",
    "id_rsa",
    "id_ecdsa",
    "id_ed25519",
    "*credentials*",
    "*secret*",
    "*token.json",
];
/// Extensions of documentation, samples and programs, which may have such names too.
const PUBLIC_EXTENSIONS: [&str; 9] =
    ["md", "example", "sample", "template", "py", "js", "ts", "sh", "tmpl"];

/// A file that a step moves or copies into the library.
struct IncomingFile {
    source: Utf8PathBuf,
    destination: Utf8PathBuf,
    /// The `SKILL.md` beside it, or else the file itself.
    document: Utf8PathBuf,
    /// Only its owner may read it, although others may read `document`.
    is_restricted: bool,
}

impl IncomingFile {
    fn get_item_directory(&self) -> &Utf8Path {
        self.document.parent().unwrap_or(&self.document)
    }
}

/// The conflict of a plan that shows git a file which git did not see, and should not.
///
/// That is any file that git ignores where it is now, and any that a git filter or chezmoi stores
/// in another form, such as encrypted. A user may commit a skill from a root that is
/// ignored or in no repository, so for such a skill it is each file with the name or the
/// permissions of a secret.
pub(crate) fn find_exposure_conflict(
    workspace: &Workspace,
    plan: &Plan,
    disk: &Snapshot,
) -> Option<Finding> {
    let repository = Repository::find_root(&workspace.library, disk)?;
    let files = list_incoming_files(workspace, plan, disk);
    let create_conflict = |title| Finding::new(Level::Conflict, FindingCode::IgnoredFiles, title);
    let report_files = |title, fix, paths: Result<Vec<Utf8PathBuf>, QueryError>| match paths {
        Ok(paths) => create_conflict(title)
            .with_details(paths.iter().map(|path| workspace.format_path(path)))
            .with_fix(fix)
            .filter_has_details(),
        Err(error) => Some(
            create_conflict(title).with_details([error.to_string()]).with_fix(error.get_hint()),
        ),
    };
    report_files(
        "files that are now hidden from git would move to paths that git does not ignore",
        "add these paths to .gitignore, or keep their skills in place with `skillc mode NAME resident`",
        list_exposed_files(workspace, repository, &files, disk),
    )
    .or_else(|| {
        report_files(
            "files that your dotfiles encrypt or generate would reach git as plain text",
            "add these paths to .gitignore, or give them the same `filter` in .gitattributes",
            list_decrypted_files(workspace, repository, &files, disk),
        )
    })
    .or_else(|| {
        report_files(
            "skills that git tracks would move to paths that git ignores",
            "change .gitignore, so that git tracks the library",
            list_untracked_documents(workspace, repository, &files),
        )
    })
}

/// Returns the destinations of the `files` that are stored in another form where they are now, and
/// would not be in the library.
fn list_decrypted_files(
    workspace: &Workspace,
    repository: &Utf8Path,
    files: &[IncomingFile],
    disk: &Snapshot,
) -> Result<Vec<Utf8PathBuf>, QueryError> {
    let mut filters = BTreeMap::new();
    for (root, files) in group_by_repository(files, disk) {
        let paths = Vec::from_iter(files.iter().map(|file| file.source.clone()));
        filters.append(&mut git::read_filter_attributes(root, &paths)?);
    }
    filters.retain(|_, filter| filter != "lfs");
    let chezmoi = ChezmoiSource::find_source(&workspace.env, disk);
    let is_concealed = |file: &&IncomingFile| {
        let relative_path = file.source.strip_prefix(&workspace.directories.home).ok();
        filters.contains_key(&file.source)
            || chezmoi
                .as_ref()
                .zip(relative_path)
                .is_some_and(|(source, path)| source.conceals_file(path))
    };
    let concealed: Vec<_> = files.iter().filter(is_concealed).collect();
    let destinations: Vec<_> = concealed.iter().map(|file| file.destination.clone()).collect();
    if destinations.is_empty() {
        return Ok(destinations);
    }
    let ignored = git::filter_ignored_paths(repository, &destinations)?;
    let new_filters = git::read_filter_attributes(repository, &destinations)?;
    let is_protected = |file: &IncomingFile| {
        let new_filter = new_filters.get(&file.destination);
        ignored.contains(&file.destination)
            || new_filter.is_some_and(|new| filters.get(&file.source).is_none_or(|old| old == new))
    };
    Ok(concealed
        .into_iter()
        .filter(|file| !is_protected(file))
        .map(|file| file.destination.clone())
        .collect())
}

/// Returns the ignored destinations of the tracked documents among `files`. The default library is
/// exempt, since it is not meant to be committed.
fn list_untracked_documents(
    workspace: &Workspace,
    repository: &Utf8Path,
    files: &[IncomingFile],
) -> Result<Vec<Utf8PathBuf>, QueryError> {
    let documents = files
        .iter()
        .filter(|file| file.source == file.document && file.source.starts_with(repository));
    let destinations: Vec<_> = documents.clone().map(|file| file.destination.clone()).collect();
    if destinations.is_empty()
        || workspace.is_project()
        || workspace.library.starts_with(&workspace.directories.data)
    {
        return Ok(Vec::new());
    }
    let ignored = git::filter_ignored_paths(repository, &destinations)?;
    let documents: Vec<_> = documents.filter(|file| ignored.contains(&file.destination)).collect();
    let sources: Vec<_> = documents.iter().map(|file| file.source.as_path()).collect();
    let tracked = git::filter_tracked_paths(repository, &sources)?;
    let is_tracked = |file: &&&IncomingFile| tracked.contains(file.source.as_path());
    Ok(documents.iter().filter(is_tracked).map(|file| file.destination.clone()).collect())
}

/// Groups `files` by the root of the repository that has their item, and leaves out those in none.
fn group_by_repository<'a>(
    files: &'a [IncomingFile],
    disk: &Snapshot,
) -> BTreeMap<&'a Utf8Path, Vec<&'a IncomingFile>> {
    let mut by_root = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        if let Some(root) = Repository::find_root(file.get_item_directory(), disk) {
            by_root.entry(root).or_default().push(file);
        }
    }
    by_root
}

/// Leaves out what is extracted from a source, which is already in a repository.
fn list_incoming_files(workspace: &Workspace, plan: &Plan, disk: &Snapshot) -> Vec<IncomingFile> {
    let is_owner_only = |entry: &FsEntry| entry.read_stat().is_some_and(|stat| stat.is_owner_only);
    let mut files = Vec::new();
    for step in &plan.steps {
        let (Op::Move { from, to } | Op::Copy { from, to }) = &step.op else { continue };
        let is_incoming = to.starts_with(&workspace.library);
        let Some(entry) = is_incoming.then(|| disk.get_entry(from)).flatten() else { continue };
        let document = entry.get_child(SKILL_FILE).unwrap_or_else(|| entry.clone());
        files.extend(file_tree::list_files(&entry).unwrap_or_default().into_iter().map(|file| {
            IncomingFile {
                source: file.entry.get_path().to_owned(),
                destination: to.iter().chain(&file.path).collect(),
                document: document.get_path().to_owned(),
                is_restricted: is_owner_only(&file.entry) && !is_owner_only(&document),
            }
        }));
    }
    files
}

fn list_exposed_files(
    workspace: &Workspace,
    repository: &Utf8Path,
    files: &[IncomingFile],
    disk: &Snapshot,
) -> Result<Vec<Utf8PathBuf>, QueryError> {
    let mut ignored = BTreeSet::new();
    for (root, files) in group_by_repository(files, disk) {
        let directories = BTreeSet::from_iter(files.iter().map(|file| file.get_item_directory()));
        ignored.append(&mut git::list_ignored_files(root, directories.into_iter())?);
    }
    let secret_names = SECRET_NAMES.map(WildMatch::new_case_insensitive);
    let has_secret_name = |file: &Utf8Path| {
        let name = file.file_name().unwrap_or_default();
        secret_names.iter().any(|pattern| pattern.matches(name))
            && file.extension().is_none_or(|extension| !PUBLIC_EXTENSIONS.contains(&extension))
    };
    let is_secret = |file: &IncomingFile| file.is_restricted || has_secret_name(&file.source);
    let is_private = |file: &&IncomingFile| {
        let was_in_repository = Repository::find_root(&file.source, disk) == Some(repository);
        match ignored.contains(&file.source) {
            true => workspace.is_project() || !ignored.contains(&file.document) || is_secret(file),
            false => is_secret(file) && !was_in_repository,
        }
    };
    let mut exposed: Vec<_> =
        files.iter().filter(is_private).map(|file| file.destination.clone()).collect();
    if !exposed.is_empty() {
        let still_ignored = git::filter_ignored_paths(repository, &exposed)?;
        exposed.retain(|file| !still_ignored.contains(file));
    }
    Ok(exposed)
}
