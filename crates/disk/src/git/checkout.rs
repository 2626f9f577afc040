//! A fetched commit. Its files stay in git's objects until a transaction extracts them.

use std::mem;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

use super::cache::UrlCache;
use super::commit_store::CommitStore;
use super::entry::GitEntry;
use super::fetch::{FetchRequest, fetch_commit};
use super::object_id::ObjectId;
use super::tree_cache::TreeCache;
use super::url::{Url, is_commit_id};
use super::{FetchError, Prompts, lfs, submodule};

/// Submodules and LFS content are fetched on demand: a read that needs either fails and is
/// recorded, [`Self::fetch_missing_content`] fetches what was recorded, and the caller reads again.
#[derive(Clone)]
pub struct Checkout {
    store: Arc<CommitStore>,
    /// `None` unless the request named a previous commit that is in the cache.
    previous_store: Option<Arc<CommitStore>>,
    tree_cache: Arc<TreeCache>,
    cache_directory: Utf8PathBuf,
    offline: bool,
}

impl std::fmt::Debug for Checkout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Checkout({})", self.get_commit())
    }
}

pub fn fetch_checkout(
    cache_directory: &Utf8Path,
    request: &FetchRequest,
) -> Result<Checkout, FetchError> {
    let (cache, store) = fetch_commit(cache_directory, request, String::new())?;
    let previous_commit = request.previous_commit.filter(|commit| {
        is_commit_id(commit) && commit.len() == store.commit.len() && cache.has_commit(commit)
    });
    let previous_store = previous_commit
        .map(|commit| CommitStore::new(Arc::clone(&store.reader), commit.into(), String::new()));
    Ok(Checkout {
        store,
        previous_store,
        tree_cache: Arc::new(TreeCache::load_file(cache.get_tree_cache_path())),
        cache_directory: cache_directory.to_owned(),
        offline: request.offline,
    })
}

impl Checkout {
    pub fn get_commit(&self) -> &str {
        &self.store.commit
    }

    pub fn get_previous_commit(&self) -> Option<&str> {
        Some(&self.previous_store.as_ref()?.commit)
    }

    pub fn get_tree_cache(&self) -> &TreeCache {
        &self.tree_cache
    }

    /// The top directory, with nothing read yet. `None` if the commit cannot be read.
    pub fn open_tree(&self) -> Option<GitEntry> {
        GitEntry::open_root(&self.store, false)
    }

    /// Like [`Self::open_tree`], but LFS pointers stay pointers and submodules are left out.
    pub fn open_verbatim_tree(&self) -> Option<GitEntry> {
        GitEntry::open_root(&self.store, true)
    }

    /// Reading this tree never causes a fetch.
    pub fn open_previous_tree(&self) -> Option<GitEntry> {
        GitEntry::open_root(self.previous_store.as_ref()?, false)
    }

    /// The subjects of the commits since the previous one, newest first and without merges.
    pub fn list_new_subjects(&self) -> Vec<String> {
        let previous = self.get_previous_commit().filter(|commit| *commit != self.get_commit());
        let repository = &self.store.reader.repository;
        previous.map_or_else(Vec::new, |commit| repository.list_subjects(commit, self.get_commit()))
    }

    /// Fetches the submodules and LFS content that reads found missing, and returns whether there
    /// were any. If so, or on an error, the results of those reads are incomplete.
    ///
    /// It may ask for a login, so no other fetch may run concurrently.
    pub fn fetch_missing_content(&self) -> Result<bool, FetchError> {
        let result = self.complete_store(&self.store);
        self.tree_cache.flush_values(matches!(result, Ok(false)));
        result
    }

    fn complete_store(&self, store: &CommitStore) -> Result<bool, FetchError> {
        let mut status = store.lock_status();
        if let Some(error) = status.error.take() {
            return Err(error);
        }
        let lfs_files = Vec::from_iter(mem::take(&mut status.missing_lfs_files));
        let mut has_fetched = !lfs_files.is_empty() || !status.missing_submodules.is_empty();
        let describe_failure = |path: &str, cause| FetchError::Submodule {
            path: path.to_owned(),
            cause: Box::new(cause),
        };
        for (path, submodule) in &status.submodules {
            has_fetched |= self.complete_store(submodule).map_err(|e| describe_failure(path, e))?;
        }
        for (path, commit) in mem::take(&mut status.missing_submodules) {
            let submodule = self.fetch_submodule(store, &path, commit);
            let submodule = submodule.map_err(|error| describe_failure(&path, error))?;
            status.submodules.insert(path, submodule);
        }
        if let Some((path, _)) = lfs_files.first() {
            let repository = &store.reader.repository;
            let url = Url::new(repository.get_unredacted_url())?;
            if self.offline {
                let revision = format!("the Git LFS content of {path}");
                return Err(FetchError::NotCached { url: url.to_redacted_string(), revision });
            }
            let _lock = UrlCache::new(&self.cache_directory, url).acquire_lock()?;
            lfs::fetch_content(repository, &store.commit, &lfs_files)?;
        }
        Ok(has_fetched)
    }

    fn fetch_submodule(
        &self,
        parent: &CommitStore,
        path: &str,
        commit: ObjectId,
    ) -> Result<Arc<CommitStore>, FetchError> {
        let repository = &parent.reader.repository;
        let request = FetchRequest {
            url: &submodule::read_submodule_url(repository, &parent.commit, path)?,
            rev: None,
            commit: Some(&commit.to_string()),
            previous_commit: None,
            is_update: false,
            offline: self.offline,
            prompts: Prompts::Enabled,
        };
        let path_prefix = format!("{}{path}/", parent.path_prefix);
        let (cache, store) = fetch_commit(&self.cache_directory, &request, path_prefix)?;
        // The commit that a revision last resolved to is never pruned.
        let parent_url = Url::new(repository.get_unredacted_url())?.to_redacted_string();
        cache.record_revision(&format!("{parent_url} {path}"), &store.commit)?;
        Ok(store)
    }
}
