//! The inputs of one run of a listing model: the snapshot, the query, and the directories derived
//! from them.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;

use super::candidate::CandidateDirectory;
use super::model::{Listing, ListingQuery};
use super::walk::VisitedPath;
use crate::env::Env;
use crate::frontmatter::Dialect;
use crate::kind::ItemKind;
use crate::spec::HarnessSpec;
use crate::tokens::TokenRatio;

pub(crate) struct ListingContext<'a> {
    pub harness: &'static HarnessSpec,
    pub query: ListingQuery<'a>,
    pub env: &'a Env,
    pub snapshot: &'a Snapshot,
    /// If set, replaces all installed items, so that only this directory is measured.
    pub candidate: Option<CandidateDirectory<'a>>,
    /// The canonical working directory, as a process sees it.
    cwd: Option<Utf8PathBuf>,
    /// The dialects of all registered clients.
    dialects: &'static [&'static Dialect],
}

impl<'a> ListingContext<'a> {
    pub fn new(
        harness: &'static HarnessSpec,
        dialects: &'static [&'static Dialect],
        snapshot: &'a Snapshot,
        query: &ListingQuery<'a>,
    ) -> Self {
        let cwd = query
            .cwd
            .and_then(|cwd| VisitedPath::open_path(snapshot, dialects, cwd))
            .map(|cwd| cwd.get_canonical_path().into());
        Self { harness, query: *query, env: query.env, candidate: None, cwd, dialects, snapshot }
    }

    /// Creates an empty listing. `default_context_tokens` applies unless the query overrides it.
    pub fn create_empty_listing(&self, default_context_tokens: usize) -> Listing {
        Listing {
            harness: (),
            is_exact: true,
            entries: Vec::new(),
            agents: Vec::new(),
            instructions: Vec::new(),
            rejected: Vec::new(),
            builtin_chars: 0,
            overhead_chars: 0,
            budget: None,
            filter: None,
            context_tokens: self.query.context_tokens.unwrap_or(default_context_tokens),
            ratio: self.query.model.map_or(TokenRatio::TYPICAL, TokenRatio::from_model),
        }
    }

    pub fn open_path(&self, path: impl AsRef<Utf8Path>) -> Option<VisitedPath<'a>> {
        VisitedPath::open_path(self.snapshot, self.dialects, path.as_ref())
    }

    /// Collects the items in `directory`, with the paths that they would have if installed.
    pub fn find_candidate(&self, directory: &Utf8Path) -> CandidateDirectory<'a> {
        // Canonicalize so that `.` has a file name.
        let Some(resolved) = self
            .open_path(directory)
            .and_then(|opened| self.open_path(opened.get_canonical_path()))
        else {
            return CandidateDirectory::default();
        };
        let root = &self.list_global_roots(ItemKind::Skill)[0];
        let skills = self.query.candidate_skills.iter();
        let skills = skills.filter_map(|(name, path)| Some((name.as_str(), self.open_path(path)?)));
        CandidateDirectory::scan_directory(resolved, root, skills)
    }

    pub fn get_config_directory(&self) -> Utf8PathBuf {
        self.harness.get_config_directory(self.env)
    }

    pub fn list_global_roots(&self, kind: ItemKind) -> Vec<Utf8PathBuf> {
        self.harness.list_global_roots(kind, self.env)
    }

    pub fn get_cwd(&self) -> Option<&Utf8Path> {
        self.cwd.as_deref()
    }

    /// Yields the working directory and its ancestors, nearest first.
    pub fn list_ancestors(&self) -> impl Iterator<Item = &Utf8Path> {
        self.get_cwd().into_iter().flat_map(Utf8Path::ancestors)
    }

    pub fn find_git_root(&self) -> Option<&Utf8Path> {
        self.list_ancestors().find(|directory| self.open_path(directory.join(".git")).is_some())
    }

    /// Returns the main checkout's directory if the working directory is in a linked git worktree.
    pub fn find_main_checkout(&self) -> Option<Utf8PathBuf> {
        let git_root = self.find_git_root()?;
        let git_file_text = self.open_path(git_root.join(".git"))?.read_text()?;
        let git_directory =
            self.open_path(git_root.join(git_file_text.strip_prefix("gitdir:")?.trim()))?;
        let worktrees_directory = git_directory
            .get_canonical_path()
            .parent()
            .filter(|directory| directory.ends_with(".git/worktrees"))?;
        Some(worktrees_directory.parent()?.parent()?.into())
    }

    /// Parses the JSON file at `path`, which may have comments. Returns null if it is missing or
    /// invalid.
    pub fn read_json(&self, path: impl AsRef<Utf8Path>) -> serde_json::Value {
        self.open_path(path).and_then(|file| file.read_jsonc_settings()).unwrap_or_default()
    }

    /// Returns the working directory and its ancestors up to the git root, or else up to the
    /// filesystem root.
    pub fn list_ancestors_to_git_root(&self) -> Vec<&Utf8Path> {
        self.list_ancestors_to(self.find_git_root())
    }

    /// Returns the working directory and its ancestors up to the git root, or only the working
    /// directory outside a repository.
    pub fn list_ancestors_in_repository(&self) -> Vec<&Utf8Path> {
        self.list_ancestors_to(self.find_git_root().or(self.get_cwd()))
    }

    fn list_ancestors_to(&self, boundary: Option<&Utf8Path>) -> Vec<&Utf8Path> {
        self.list_ancestors()
            .take_while(|directory| boundary.is_none_or(|boundary| directory.starts_with(boundary)))
            .collect()
    }

    /// Returns the skill files of `candidate` if it is set, and otherwise the result of
    /// `discover_installed`.
    pub fn list_skill_files(
        &self,
        discover_installed: impl FnOnce() -> Vec<VisitedPath<'a>>,
    ) -> Vec<VisitedPath<'a>> {
        self.candidate
            .as_ref()
            .map_or_else(discover_installed, |candidate| candidate.skills.clone())
    }
}
