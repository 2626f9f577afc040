//! Computes the size of each managed harness's catalogue before and after a plan.

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde::Serialize;
use skillc_core::workspace::Workspace;
use skillc_disk::Snapshot;
use skillc_harness::{EntryStatus, Harness, Listing};

#[derive(Debug, Serialize)]
pub struct CatalogueChange {
    pub harness: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub scope: Option<Utf8PathBuf>,
    /// False if the harness's listing model is based only on its documentation.
    #[serde(rename = "exact")]
    pub is_exact: bool,
    pub before: CatalogueSize,
    pub after: CatalogueSize,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct CatalogueSize {
    #[serde(rename = "entries")]
    pub entry_count: usize,
    pub chars: usize,
    /// Estimated from `chars` with the harness's token ratio.
    pub tokens: usize,
    /// Entries that the client's own budget truncates, strips of their description, or leaves out.
    #[serde(rename = "cut_by_client")]
    pub client_truncated_count: usize,
    #[serde(rename = "agents")]
    pub agent_count: usize,
    pub agent_chars: usize,
    /// Skills, commands and agents together: the sum of `chars` and `agent_chars`.
    pub total_chars: usize,
    pub total_tokens: usize,
    /// Characters in instruction files and in the text around the entries, including any tree of
    /// granted directories.
    pub other_chars: usize,
}

pub fn compare_catalogues(
    workspace: &Workspace,
    before: &Snapshot,
    after: &Snapshot,
) -> Vec<CatalogueChange> {
    let scopes = workspace
        .scopes
        .iter()
        .filter(|scope| !scope.rule_indexes.is_empty())
        .map(|scope| Some(scope.path.as_path()));
    let locations = [None].into_iter().chain(scopes);
    let queries: Vec<_> = locations
        .flat_map(|scope| workspace.harnesses.iter().map(move |&harness| (harness, scope)))
        .collect();
    let compute_change = |(harness, scope): (&'static Harness, Option<&Utf8Path>)| {
        let measure_listing = |snapshot| {
            let listing = workspace.compute_listing(harness, snapshot, scope);
            (CatalogueSize::from_listing(&listing), listing.is_exact)
        };
        let ((before, _), (after, is_exact)) =
            rayon::join(|| measure_listing(before), || measure_listing(after));
        let scope = scope.map(Utf8Path::to_owned);
        CatalogueChange {
            harness: harness.id,
            title: harness.title,
            scope,
            is_exact,
            before,
            after,
        }
    };
    queries.into_par_iter().map(compute_change).collect()
}

impl CatalogueSize {
    pub fn from_listing(listing: &Listing) -> Self {
        let count_with_status =
            |status| listing.entries.iter().filter(|entry| entry.status == status).count();
        let agent_chars = listing.agents.iter().map(|agent| agent.chars).sum();
        let total_chars = listing.count_chars() + agent_chars;
        Self {
            entry_count: listing.entries.len() - count_with_status(EntryStatus::Dropped),
            chars: listing.count_chars(),
            tokens: listing.ratio.estimate_tokens(listing.count_chars()),
            client_truncated_count: listing
                .entries
                .iter()
                .filter(|entry| entry.is_reduced())
                .count(),
            agent_count: listing
                .agents
                .iter()
                .filter(|agent| agent.status != EntryStatus::Dropped)
                .count(),
            agent_chars,
            total_chars,
            total_tokens: listing.ratio.estimate_tokens(total_chars),
            other_chars: listing.overhead_chars
                + listing.instructions.iter().map(|file| file.chars).sum::<usize>(),
        }
    }
}
