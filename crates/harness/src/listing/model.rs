//! The input and output of a listing model.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use super::compare::{compare_entries, has_sent_text};
use super::entry::ListingEntry;
use super::filter::ListingFilter;
use super::status::EntryStatus;
use super::walk;
use super::warnings::ListingWarning;
use crate::env::Env;
use crate::tokens::TokenRatio;

/// The environment, working directory and model with which a harness is started.
#[derive(Debug, Clone, Copy)]
pub struct ListingQuery<'a> {
    pub env: &'a Env,
    /// The working directory. `None` selects only the global catalogue.
    pub cwd: Option<&'a Utf8Path>,
    /// Overrides the model in the harness's settings.
    pub model: Option<&'a str>,
    /// Overrides the model's context window.
    pub context_tokens: Option<usize>,
    /// For a candidate listing, the name and the directory of each skill that would be installed.
    pub candidate_skills: &'a [(String, Utf8PathBuf)],
}

/// The skills, agents and instructions that a harness sends with every request. Character counts
/// are in Unicode scalar values.
#[derive(Debug, Clone)]
pub struct Listing<H = ()> {
    /// `()` in the result of a client's model; `Harness` replaces it with a reference to itself.
    pub harness: H,
    /// False if the harness's listing model is based only on its documentation.
    pub is_exact: bool,
    /// The user's skills, commands and plugin items in the client's order, including those that its
    /// budget drops.
    pub entries: Vec<ListingEntry>,
    pub agents: Vec<ListingEntry>,
    pub instructions: Vec<InstructionFile>,
    pub rejected: Vec<RejectedFile>,
    /// The character count of the built-in skills as sent. They share `budget` with `entries`.
    pub builtin_chars: usize,
    /// The character count of the text around the entries, the built-in agents, and Gemini CLI's
    /// trees of granted directories.
    pub overhead_chars: usize,
    /// The approximate number of entry characters above which the client truncates.
    pub budget: Option<usize>,
    /// `None` unless a generated extension filters this listing.
    pub filter: Option<ListingFilter>,
    pub context_tokens: usize,
    pub ratio: TokenRatio,
}

/// An instruction file, such as `AGENTS.md`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InstructionFile {
    pub path: Utf8PathBuf,
    pub chars: usize,
    /// The id of the plugin that provides it.
    pub plugin: Option<String>,
}

/// A file that the client rejects or parses incorrectly.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RejectedFile {
    pub name: String,
    pub path: Utf8PathBuf,
    /// The canonical form of `path`.
    pub canonical_path: Utf8PathBuf,
    pub reason: String,
    /// Whether the file is still listed, with incorrect text.
    pub is_listed: bool,
}

impl<'a> ListingQuery<'a> {
    /// Creates a query for the global catalogue, with the model in the harness's settings.
    pub fn from_env(env: &'a Env) -> Self {
        Self { env, cwd: None, model: None, context_tokens: None, candidate_skills: &[] }
    }
}

impl<H> Listing<H> {
    /// Returns `entries` byte for byte as the client sends them, each followed by a newline.
    pub fn format_text(&self) -> String {
        format_entries(&self.entries)
    }

    /// Returns `agents` byte for byte as the client sends them, each followed by a newline.
    pub fn format_agents_text(&self) -> String {
        format_entries(&self.agents)
    }

    /// Returns the character count of [`Self::format_text`].
    pub fn count_chars(&self) -> usize {
        self.entries.iter().map(|entry| entry.chars).sum()
    }

    /// Describes the first difference between `actual` and [`Self::format_text`], if any. Only the
    /// client's own nondeterminism is tolerated.
    pub fn find_mismatch(&self, actual: &str) -> Option<String> {
        compare_entries(&self.entries, actual)
    }

    /// Describes the first difference between `actual` and [`Self::format_agents_text`], if any.
    pub fn find_agents_mismatch(&self, actual: &str) -> Option<String> {
        compare_entries(&self.agents, actual)
    }

    /// What the user loses, one warning for each kind of loss.
    pub fn collect_warnings(&self) -> Vec<ListingWarning> {
        let count_entries = |status| {
            Some(self.entries.iter().filter(|entry| entry.status == status).count())
                .filter(|&count| count > 0)
        };
        let truncations = [
            count_entries(EntryStatus::Dropped).map(|count| ListingWarning::Dropped { count }),
            count_entries(EntryStatus::DescriptionDropped)
                .map(|count| ListingWarning::DescriptionDropped { count }),
            count_entries(EntryStatus::Truncated).map(|count| ListingWarning::Shortened { count }),
        ];
        let mut causes = BTreeMap::<_, Vec<String>>::new();
        for file in &self.rejected {
            causes.entry((file.is_listed, &file.reason)).or_default().push(file.name.clone());
        }
        let rejections = causes.into_iter().map(|((is_listed, reason), names)| {
            ListingWarning::Rejected { names, reason: reason.clone(), is_listed }
        });
        let block = match self.filter {
            Some(ListingFilter::Blocked { setting }) => {
                Some(ListingWarning::FilterBlocked { setting })
            }
            _ => None,
        };
        block.into_iter().chain(truncations.into_iter().flatten()).chain(rejections).collect()
    }

    #[cfg(test)]
    pub(crate) fn format_warnings(&self) -> Vec<String> {
        self.collect_warnings().iter().map(ToString::to_string).collect()
    }

    pub(crate) fn attach_harness<T>(self, harness: T) -> Listing<T> {
        Listing {
            harness,
            is_exact: self.is_exact,
            entries: self.entries,
            agents: self.agents,
            instructions: self.instructions,
            rejected: self.rejected,
            builtin_chars: self.builtin_chars,
            overhead_chars: self.overhead_chars,
            budget: self.budget,
            filter: self.filter,
            context_tokens: self.context_tokens,
            ratio: self.ratio,
        }
    }

    pub(crate) fn reject_file(&mut self, file: &walk::VisitedPath, reason: &str) {
        self.rejected.push(RejectedFile::new(file, reason));
    }

    /// Returns the value in `result`, or records `file` as rejected with the error as the reason.
    pub(crate) fn accept_or_reject<T>(
        &mut self,
        file: &walk::VisitedPath,
        result: Result<T, &str>,
    ) -> Option<T> {
        result.map_err(|reason| self.reject_file(file, reason)).ok()
    }
}

impl RejectedFile {
    pub(crate) fn new(file: &walk::VisitedPath, reason: &str) -> Self {
        let (name, path, canonical_path) =
            (file.get_item_name().into(), file.path.clone(), file.get_canonical_path().into());
        Self { name, path, canonical_path, reason: reason.into(), is_listed: false }
    }
}

fn format_entries(entries: &[ListingEntry]) -> String {
    let sent_entries = entries.iter().filter(|entry| has_sent_text(entry));
    sent_entries.flat_map(|entry| [&entry.text, "\n"]).collect()
}
