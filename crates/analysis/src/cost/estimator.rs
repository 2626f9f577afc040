//! A cost query that can be evaluated against any snapshot.

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use skillc_core::sources::list_default_skills;
use skillc_disk::Snapshot;
use skillc_harness::{Env, Harness, Listing, ListingQuery, UncountedSource};

use super::totals::Cost;

pub struct CostEstimator<'a> {
    pub query: ListingQuery<'a>,
    pub harnesses: Vec<&'static Harness>,
    /// The canonical path of a directory to estimate instead of the installed items.
    pub candidate_directory: Option<Utf8PathBuf>,
}

impl CostEstimator<'_> {
    /// Returns one listing per harness.
    pub fn compute_listings(&self, snapshot: &Snapshot) -> Vec<Listing> {
        self.harnesses
            .par_iter()
            .map(|harness| self.compute_listing(harness, snapshot, self.query.cwd))
            .collect()
    }

    pub fn compute_listing(
        &self,
        harness: &'static Harness,
        snapshot: &Snapshot,
        cwd: Option<&Utf8Path>,
    ) -> Listing {
        let query = ListingQuery { cwd, ..self.query };
        match &self.candidate_directory {
            Some(directory) => {
                let skills =
                    snapshot.resolve_entry(directory).map(|it| list_default_skills(&it, snapshot));
                let query = ListingQuery { candidate_skills: &skills.unwrap_or_default(), ..query };
                harness.build_candidate_listing(snapshot, &query, directory)
            }
            None => harness.build_listing(snapshot, &query),
        }
    }

    /// Returns the MCP servers and start-up hooks of each harness; none for a candidate directory.
    pub fn list_uncounted_sources(&self, snapshot: &Snapshot) -> Vec<Vec<UncountedSource>> {
        let list_sources = |harness: &&'static Harness| match self.candidate_directory {
            Some(_) => Vec::new(),
            None => harness.list_uncounted_sources(snapshot, &self.query),
        };
        self.harnesses.par_iter().map(list_sources).collect()
    }

    pub fn compute_costs(&self, listings: &[Listing]) -> Vec<Cost> {
        listings
            .iter()
            .map(if self.candidate_directory.is_some() {
                Cost::from_entries
            } else {
                Cost::from_listing
            })
            .collect()
    }
}

/// Returns the installed harnesses or, if there are none, those that are modelled exactly.
pub fn list_default_harnesses(env: &Env, snapshot: &Snapshot) -> Vec<&'static Harness> {
    let modelled = Harness::list_all().iter().filter(|harness| harness.is_modelled());
    let installed = list_installed_harnesses(env, snapshot);
    if installed.is_empty() { modelled.collect() } else { installed }
}

/// Returns the harnesses whose configuration directory exists.
pub fn list_installed_harnesses(env: &Env, snapshot: &Snapshot) -> Vec<&'static Harness> {
    Harness::list_all()
        .iter()
        .filter(|harness| snapshot.resolve_entry(&harness.get_config_directory(env)).is_some())
        .collect()
}
