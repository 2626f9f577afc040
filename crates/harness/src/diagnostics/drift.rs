//! Compares a client's logs with skillc's model of that client.

use std::collections::BTreeMap;
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use skillc_disk::Snapshot;

use super::context::get_client;
use crate::env::Env;
use crate::harness::{Harness, Listing};
use crate::kind::ItemKind;
use crate::listing::model::ListingQuery;
use crate::listing::status::EntryStatus;
use crate::usage::{RecordedListing, Session, UnixTime, Usage};

/// The newest conversation ran in a later version of the client than the one modelled.
#[derive(Debug, Serialize)]
pub struct NewerVersion {
    pub logged: String,
    pub modelled: &'static str,
}

/// How the newest recorded listing differs from the prediction for its directory.
#[derive(Debug, Serialize)]
pub struct ListingMismatch {
    pub directory: Utf8PathBuf,
    /// Names that were predicted and not sent.
    pub missing: Vec<String>,
    /// Names that were sent and not predicted.
    pub unexpected: Vec<String>,
    /// Names whose entry had another length.
    pub resized: Vec<String>,
}

impl Usage {
    pub fn find_newer_version(&self, harness: &Harness) -> Option<NewerVersion> {
        let modelled = get_client(harness).get_modelled_version()?;
        let logged = self.iter_newest_first(harness).find_map(|s| s.client_version.clone())?;
        (parse_version(&logged)? > parse_version(modelled)?)
            .then_some(NewerVersion { logged, modelled })
    }

    /// Returns `None` too if a skill or a setting changed after the listing was recorded, or if the
    /// client bypassed the listing filter: either explains a difference.
    pub fn find_listing_mismatch(
        &self,
        harness: &'static Harness,
        snapshot: &Snapshot,
        env: &Env,
    ) -> Option<ListingMismatch> {
        let (directory, recorded) = self
            .iter_newest_first(harness)
            .find_map(|session| session.project.as_deref().zip(session.listing.as_ref()))?;
        snapshot.resolve_entry(directory)?;
        let query = ListingQuery { cwd: Some(directory), ..ListingQuery::from_env(env) };
        let predicted = harness.build_listing(snapshot, &query);
        let is_comparable = !self.shows_filter_bypass(&predicted)
            && find_last_change(&predicted, directory, snapshot, env) < Some(recorded.timestamp);
        is_comparable.then(|| compare_listings(&predicted, recorded, directory))?
    }

    fn iter_newest_first(&self, harness: &Harness) -> impl Iterator<Item = &Session> {
        let id = harness.id;
        self.sessions.iter().rev().filter(move |session| session.harness == id)
    }
}

impl fmt::Display for NewerVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "its logs show version {}, and skillc models {}", self.logged, self.modelled)
    }
}

/// Ignores a pre-release or build suffix.
fn parse_version(version: &str) -> Option<Vec<u64>> {
    version.split(['-', '+']).next()?.split('.').map(|number| number.parse().ok()).collect()
}

/// The latest modification time of the listed files, their roots and the client's settings.
fn find_last_change(
    listing: &Listing,
    directory: &Utf8Path,
    snapshot: &Snapshot,
    env: &Env,
) -> Option<UnixTime> {
    let harness = listing.harness;
    let mut paths: Vec<_> = listing.entries.iter().map(|e| e.canonical_path.clone()).collect();
    paths.extend(harness.get_extension_path(env));
    for kind in [ItemKind::Skill, ItemKind::Command] {
        paths.extend(harness.list_global_roots(kind, env));
        for root in harness.list_project_roots(kind) {
            paths.extend(directory.ancestors().map(|ancestor| ancestor.join(root)));
        }
    }
    let project_directories = directory
        .ancestors()
        .filter_map(|ancestor| Some(ancestor.join(harness.get_project_directory()?)));
    for parent in project_directories.chain([harness.get_config_directory(env)]) {
        paths.extend(["settings.json", "settings.local.json"].map(|name| parent.join(name)));
    }
    let stats = paths.iter().filter_map(|path| snapshot.resolve_entry(path)?.read_stat());
    stats.filter_map(|stat| u64::try_from(stat.mtime_nanos / 1_000_000_000).ok()).max()
}

fn compare_listings(
    predicted: &Listing,
    recorded: &RecordedListing,
    directory: &Utf8Path,
) -> Option<ListingMismatch> {
    // A predicted length includes the line break.
    let mut recorded_chars: BTreeMap<&str, usize> =
        recorded.listed_entries.iter().map(|entry| (&*entry.name, entry.chars + 1)).collect();
    let (mut missing, mut resized) = (Vec::new(), Vec::new());
    for entry in predicted.entries.iter().filter(|entry| entry.status != EntryStatus::Dropped) {
        match recorded_chars.remove(&*entry.name) {
            None => missing.push(entry.name.clone()),
            Some(chars) if chars != entry.chars => resized.push(entry.name.clone()),
            Some(_) => {}
        }
    }
    let names =
        recorded_chars.into_keys().filter(|name| !predicted.harness.has_builtin_skill(name));
    let unexpected: Vec<String> = names.map(Into::into).collect();
    let is_equal = missing.is_empty() && unexpected.is_empty() && resized.is_empty();
    (!is_equal).then(|| ListingMismatch {
        directory: directory.into(),
        missing,
        unexpected,
        resized,
    })
}
