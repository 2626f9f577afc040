//! Reports where a client's logs disagree with skillc's model of it.

use serde::Serialize;
use skillc_core::directories::Directories;
use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;
use skillc_disk::Snapshot;
use skillc_harness::diagnostics::{ListingMismatch, NewerVersion};
use skillc_harness::usage::Usage;
use skillc_harness::{Env, Harness};
use skillc_text::format::format_truncated_list;

const MAX_REPORTED_NAMES: usize = 3;

#[derive(Debug, Serialize)]
pub struct ClientDrift {
    pub harness: &'static str,
    #[serde(skip)]
    title: &'static str,
    pub newer_version: Option<NewerVersion>,
    pub listing_mismatch: Option<ListingMismatch>,
}

/// Returns an element for each of `harnesses` that has drifted.
pub fn detect_drift(
    harnesses: &[&'static Harness],
    usage: &Usage,
    snapshot: &Snapshot,
    env: &Env,
) -> Vec<ClientDrift> {
    let check_harness = |&harness: &&'static Harness| ClientDrift {
        harness: harness.id,
        title: harness.title,
        newer_version: usage.find_newer_version(harness),
        listing_mismatch: usage.find_listing_mismatch(harness, snapshot, env),
    };
    let drifts = harnesses.iter().map(check_harness);
    drifts
        .filter(|drift| drift.newer_version.is_some() || drift.listing_mismatch.is_some())
        .collect()
}

pub fn build_findings(drifts: &[ClientDrift], directories: &Directories) -> Vec<Finding> {
    let describe_version =
        |drift: &ClientDrift| Some(format!("{}: {}", drift.title, drift.newer_version.as_ref()?));
    let describe_mismatch = |drift: &ClientDrift| {
        let ListingMismatch { directory, missing, unexpected, resized } =
            drift.listing_mismatch.as_ref()?;
        let kinds =
            [("not sent", missing), ("not predicted", unexpected), ("other length", resized)];
        let differences: Vec<_> = kinds
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(kind, names)| {
                format!("{kind}: {}", format_truncated_list(names, MAX_REPORTED_NAMES))
            })
            .collect();
        let directory = directories.format_path(directory);
        Some(format!("{} in {directory}: {}", drift.title, differences.join("; ")))
    };
    let findings = [
        Finding::new(
            Level::Warning,
            FindingCode::ListingMismatch,
            "the newest listing that a client recorded differs from the prediction",
        )
        .with_details(drifts.iter().filter_map(describe_mismatch))
        .with_fix("`skillc cost --measured` shows both; a session's `--model` or `--settings` can cause it, or else update skillc"),
        Finding::new(
            Level::Note,
            FindingCode::NewerClient,
            "a client is newer than skillc's model of it, so its figures may differ",
        )
        .with_details(drifts.iter().filter_map(describe_version))
        .with_fix("update skillc"),
    ];
    findings.into_iter().filter_map(Finding::filter_has_details).collect()
}
