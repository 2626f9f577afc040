//! The cache of one URL, in `git/repositories/KEY`: a bare repository with a ref for each complete
//! commit, and in `revs` the commit that each revision last resolved to.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use super::FetchError;
use super::repository::{HashAlgorithm, Repository};
use super::url::{Url, is_commit_id};
use crate::atomic_write::write_cache;
use crate::error::IoContext;
use crate::{platform, tree};

const REPOSITORIES: &str = "git/repositories";
const COMMIT_REFS: &str = "refs/commits";
const TREE_CACHE: &str = "tree-cache";
const RETENTION_PERIOD: Duration = Duration::from_hours(30 * 24);

pub(super) struct UrlCache {
    directory: Utf8PathBuf,
    url: String,
}

impl UrlCache {
    pub fn new(cache_directory: &Utf8Path, url: Url) -> Self {
        let directory =
            cache_directory.join(REPOSITORIES).join(hash_key(&url.to_redacted_string()));
        Self { directory, url: url.as_unredacted_str().to_owned() }
    }

    /// Blocks until no other fetch, of any process, changes this cache. Reading needs no lock.
    pub fn acquire_lock(&self) -> Result<File, FetchError> {
        platform::create_dir_all(&self.directory, platform::PRIVATE_DIRECTORY_MODE)?;
        let lock = File::open(&self.directory).with_context("lock", &self.directory)?;
        lock.lock().with_context("lock", &self.directory)?;
        Ok(lock)
    }

    pub fn get_repository(&self, algorithm: HashAlgorithm) -> Repository {
        Repository::new(self.directory.join(algorithm.get_name()), &self.url, algorithm)
    }

    pub fn get_tree_cache_path(&self) -> Utf8PathBuf {
        self.directory.join(TREE_CACHE)
    }

    pub fn has_commit(&self, commit: &str) -> bool {
        fs::read_to_string(self.get_ref_path(commit)).is_ok_and(|text| text.trim_end() == commit)
    }

    /// Marks `commit` as complete, which also lets the next fetch leave out its objects.
    pub fn record_commit(&self, commit: &str) -> Result<(), crate::Error> {
        if self.has_commit(commit) {
            return Ok(());
        }
        let path = self.get_ref_path(commit);
        write_cache(&path, format!("{commit}\n").as_bytes())?;
        platform::sync_paths(vec![path.into()])
    }

    pub fn read_revision(&self, revision: &str) -> Option<String> {
        fs::read_to_string(self.get_revision_path(revision)).ok().filter(|id| is_commit_id(id))
    }

    pub fn record_revision(&self, revision: &str, commit: &str) -> Result<(), crate::Error> {
        match self.read_revision(revision).as_deref() == Some(commit) {
            true => Ok(()),
            false => write_cache(&self.get_revision_path(revision), commit.as_bytes()),
        }
    }

    fn get_revision_path(&self, revision: &str) -> Utf8PathBuf {
        self.directory.join("revs").join(hash_key(revision))
    }

    fn get_ref_path(&self, commit: &str) -> Utf8PathBuf {
        let repository = self.get_repository(HashAlgorithm::from_commit_id(commit));
        repository.directory.join(COMMIT_REFS).join(commit)
    }

    /// Deletes the expired commits that are not in `in_use`, and the objects that only they need.
    fn prune_commits(&self, in_use: &[&str]) -> Result<(), FetchError> {
        let revs = tree::list_children(self.directory.join("revs").as_ref()).unwrap_or_default();
        let latest_commits: Vec<_> =
            revs.iter().filter_map(|file| fs::read_to_string(file).ok()).collect();
        for repository in HashAlgorithm::ALL.map(|algorithm| self.get_repository(algorithm)) {
            let list_commits = || {
                let refs = tree::list_children(repository.directory.join(COMMIT_REFS).as_ref());
                let names = refs.into_iter().flatten();
                let names = names.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()));
                names.filter(|name| is_commit_id(name))
            };
            let is_expired = |commit: &String| {
                !latest_commits.contains(commit)
                    && !in_use.contains(&commit.as_str())
                    && is_older_than(self.get_ref_path(commit).as_ref(), RETENTION_PERIOD)
            };
            if !list_commits().any(|commit| is_expired(&commit)) {
                continue;
            }
            let _lock = self.acquire_lock()?;
            let (expired, retained): (Vec<_>, Vec<_>) = list_commits().partition(is_expired);
            for commit in expired {
                platform::remove_file(self.get_ref_path(&commit))?;
            }
            tree::remove_recursively(self.get_tree_cache_path().as_ref())?;
            repository.retain_commits(&retained)?;
        }
        Ok(())
    }
}

/// Deletes the commits that were fetched over `RETENTION_PERIOD` ago, except those in `in_use` and
/// those that a revision last resolved to.
pub fn prune_cache(cache_directory: &Utf8Path, in_use: &[&str]) -> Result<(), FetchError> {
    // Version 0.1.0 exported each commit to these directories.
    for name in ["trees", "revs", "work"] {
        tree::remove_recursively(cache_directory.join("git").join(name).as_ref())?;
    }
    let directories = tree::list_children(cache_directory.join(REPOSITORIES).as_ref())?;
    let mut directories = directories.into_iter().filter_map(|path| path.try_into().ok());
    directories
        .try_for_each(|directory| UrlCache { directory, url: String::new() }.prune_commits(in_use))
}

fn is_older_than(path: &Path, age: Duration) -> bool {
    let modified = path.symlink_metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}

fn hash_key(key: &str) -> String {
    blake3::hash(key.as_bytes()).to_hex()[..32].to_owned()
}
