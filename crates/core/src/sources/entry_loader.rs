//! Turns a file or directory of a commit into the content of a library entry.

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use skillc_disk::git::{GitEntry, TreeCache, TreeValue};
use skillc_disk::{FileType, FsEntry, Snapshot};
use skillc_manifest::name::Name;

use super::discover::Discovery;
use super::relocation::{References, Relocator};
use super::selection::list_siblings;
use crate::file_tree::{self, TreeFile};
use crate::hash::ContentHash;
use crate::marker::LIBRARY_PATH_FILE;
use crate::scan::{Cache, ContentSummary};
use crate::workspace::Workspace;

/// The hash of a tree that is installed as it is, since nothing in it leads outside.
#[derive(Serialize, Deserialize)]
struct SelfContainedHash(ContentHash);

impl TreeValue for SelfContainedHash {
    const KEY: u8 = 2;
}

pub(super) struct LoadedEntry {
    /// Has the entry's path in the commit.
    pub content: FsEntry,
    pub hash: ContentHash,
    pub references: References,
}

pub(super) struct EntryLoader<'a> {
    pub workspace: &'a Workspace,
    pub disk: &'a Snapshot,
    pub commit_snapshot: &'a Snapshot,
    pub tree_cache: &'a TreeCache,
    pub discovery: &'a Discovery,
    /// `None` leaves every file's text as it is.
    pub relocator: Option<&'a Relocator<'a>>,
}

impl EntryLoader<'_> {
    /// Loads `original` for the library entry `name`, or returns why it cannot be read.
    pub fn load_entry(&self, name: &Name, original: &FsEntry) -> Result<LoadedEntry, String> {
        let id = original.get_git_entry().and_then(GitEntry::get_object_id);
        let mut references = References::default();
        if let Some(SelfContainedHash(hash)) = id.and_then(|id| self.tree_cache.get_value(id)) {
            return Ok(LoadedEntry { content: original.clone(), hash, references });
        }
        let mut handle = original.open_directory_handle();
        let files = file_tree::walk_tree(&handle)?.files;
        let mut rewritten_files = BTreeMap::new();
        if let Some(relocator) = self.relocator {
            for file in files.iter().filter(|file| !file.is_single_file_item()) {
                let rewritten = relocator.rewrite_file(name, original, file, &mut references);
                rewritten_files.extend(rewritten.map(|entry| (file.path.clone(), entry)));
            }
        }
        if references.needs_library_path {
            let file = GitEntry::create_file(b"..\n".to_vec(), false);
            rewritten_files.insert(LIBRARY_PATH_FILE.into(), file);
        }
        let is_unmodified =
            rewritten_files.is_empty() && !files.iter().any(TreeFile::is_external_symlink);
        let mut content = original.clone();
        if !is_unmodified {
            let directory = GitEntry::create_directory(self.list_files(original, rewritten_files)?);
            content = FsEntry::from_git_entry(original.get_path(), &directory);
            handle = content.clone();
        }
        let summary = ContentSummary::summarize_content(
            &handle,
            self.workspace,
            self.disk,
            &Cache::create_disabled(),
        );
        if let Some(cause) = summary.read_error {
            return Err(cause);
        }
        if self.relocator.is_none() {
            references.siblings =
                list_siblings(original, &summary, self.discovery, "/".into(), self.commit_snapshot);
        }
        let hash = summary.hash;
        if content.get_file_type() == FileType::Directory {
            // With a `._*` file, the hash depends on the lock.
            let is_self_contained = is_unmodified
                && !references.has_outward_path
                && !files.iter().any(|file| file_tree::is_apple_double(file.path.as_str()));
            if let Some(id) = id.filter(|_| is_self_contained) {
                self.tree_cache.insert_value(id, &SelfContainedHash(hash));
            }
            // The scan of the projected library then reads no file.
            content.set_cached(&Arc::new(summary));
        }
        Ok(LoadedEntry { content, hash, references })
    }

    /// Adds to `files` the other files of `original`. An external symlink would resolve to the
    /// user's files in the library, so it is replaced with its target in the commit.
    fn list_files(
        &self,
        original: &FsEntry,
        mut files: BTreeMap<Utf8PathBuf, GitEntry>,
    ) -> Result<BTreeMap<Utf8PathBuf, GitEntry>, String> {
        for file in file_tree::list_files(original)? {
            if file.is_external_symlink() {
                files.extend(self.list_target_files(&file, original)?);
            } else if let Some(target) = file.entry.get_symlink_target() {
                files.insert(file.path.clone(), GitEntry::create_symlink(target));
            } else if let Some(entry) = file.entry.get_git_entry() {
                files.entry(file.path.clone()).or_insert_with(|| entry.clone());
            }
            if files.len() > file_tree::MAX_FILES {
                return Err("its symlinks resolve to too many files".to_owned());
            }
        }
        Ok(files)
    }

    fn list_target_files(
        &self,
        symlink: &TreeFile,
        original: &FsEntry,
    ) -> Result<Vec<(Utf8PathBuf, GitEntry)>, String> {
        let target = self.commit_snapshot.follow_symlink(&symlink.entry);
        let Some(target) =
            target.filter(|target| !original.get_path().starts_with(target.get_path()))
        else {
            return Ok(Vec::new());
        };
        let resolve_file = |inner: TreeFile| {
            let file = self.commit_snapshot.follow_symlink(&inner.entry)?;
            let entry = file.get_git_entry().filter(|it| it.get_file_type() == FileType::File)?;
            Some((symlink.path.iter().chain(&inner.path).collect(), entry.clone()))
        };
        Ok(file_tree::list_files(&target)?.into_iter().filter_map(resolve_file).collect())
    }
}
