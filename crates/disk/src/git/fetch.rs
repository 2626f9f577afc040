//! Fetches a commit into the cache, unless it is there.

use std::sync::Arc;

use camino::Utf8Path;

use super::cache::UrlCache;
use super::commit_store::CommitStore;
use super::object_reader::ObjectReader;
use super::repository::{FetchDepth, HashAlgorithm};
use super::url::{FetchTarget, Url, is_commit_id};
use super::{FetchError, Prompts};

/// Not `Debug`, since the URL may hold credentials.
#[derive(Clone, Copy)]
pub struct FetchRequest<'a> {
    pub url: &'a str,
    /// A branch, tag or commit id. None is the default branch.
    pub rev: Option<&'a str>,
    /// A pinned commit id, which takes precedence over `rev`.
    pub commit: Option<&'a str>,
    /// The commit that the caller will compare the result with.
    pub previous_commit: Option<&'a str>,
    /// Whether `rev` resolved to `previous_commit` before, so that the commits between are fetched.
    pub is_update: bool,
    /// If true, use only the cache, where `rev` resolves to the commit of its last fetch.
    pub offline: bool,
    pub prompts: Prompts,
}

/// Returns the store of the commit that `request` names. Executes nothing from the source.
pub(super) fn fetch_commit(
    cache_directory: &Utf8Path,
    request: &FetchRequest,
    path_prefix: String,
) -> Result<(UrlCache, Arc<CommitStore>), FetchError> {
    let url = Url::new(request.url)?;
    let target = FetchTarget::new(request.rev, request.commit)?;
    let cache = UrlCache::new(cache_directory, url);
    let known_commit = match is_commit_id(target.as_str()) {
        true => Some(target.as_str().to_ascii_lowercase()),
        false => request.offline.then(|| cache.read_revision(target.as_str())).flatten(),
    };
    let commit = match known_commit.filter(|commit| cache.has_commit(commit)) {
        Some(commit) => commit,
        None if request.offline => {
            let (url, revision) = (url.to_redacted_string(), target.as_str().to_owned());
            return Err(FetchError::NotCached { url, revision });
        }
        None => download_commit(&cache, request, &target)?,
    };
    let reader = ObjectReader::new(cache.get_repository(HashAlgorithm::from_commit_id(&commit)));
    Ok((cache, CommitStore::new(Arc::new(reader), commit, path_prefix)))
}

fn download_commit(
    cache: &UrlCache,
    request: &FetchRequest,
    target: &FetchTarget,
) -> Result<String, FetchError> {
    let _lock = cache.acquire_lock()?;
    let mut depth = FetchDepth::OneCommit;
    if let Some(previous) = request.previous_commit.filter(|_| request.is_update) {
        let previous_target = FetchTarget::new(None, Some(previous))?;
        let result = match cache.has_commit(previous) {
            true => Ok(()),
            false => download_target(cache, &previous_target, depth, request.prompts).map(drop),
        };
        match result {
            Ok(()) => depth = FetchDepth::NewCommits,
            // An update is how a pin to a commit that upstream has deleted is replaced.
            Err(FetchError::MissingCommit { .. }) => {}
            Err(error) => return Err(error),
        }
    }
    let commit = download_target(cache, target, depth, request.prompts)?;
    if let FetchTarget::Revision(revision) = target {
        cache.record_revision(revision, &commit)?;
    }
    Ok(commit)
}

/// Only a fetch shows which hash algorithm the server uses, unless `target` is a full commit id.
fn download_target(
    cache: &UrlCache,
    target: &FetchTarget,
    depth: FetchDepth,
    prompts: Prompts,
) -> Result<String, FetchError> {
    let mut algorithms = HashAlgorithm::ALL;
    let is_sha256 = match is_commit_id(target.as_str()) {
        true => HashAlgorithm::from_commit_id(target.as_str()) == HashAlgorithm::Sha256,
        false => cache.get_repository(HashAlgorithm::Sha256).directory.exists(),
    };
    algorithms.rotate_left(is_sha256.into());
    let fetch = |algorithm| cache.get_repository(algorithm).fetch_target(target, depth, prompts);
    let commit = match fetch(algorithms[0]) {
        Err(FetchError::Unreachable { detail, .. }) if HashAlgorithm::is_mismatch(&detail) => {
            fetch(algorithms[1])
        }
        result => result,
    }?;
    cache.record_commit(&commit)?;
    Ok(commit)
}
