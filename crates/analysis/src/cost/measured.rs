//! Compares the listings that a client recorded with the predicted listing.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use skillc_harness::usage::{RecordedListing, UnixTime, Usage};
use skillc_harness::{EntryStatus, Harness, Listing};

#[derive(Debug, Serialize)]
pub struct MeasuredCost {
    pub harness: &'static str,
    /// The time of the last apply.
    #[serde(rename = "applied")]
    pub applied_at: Option<UnixTime>,
    /// The newest listing recorded before `applied_at`.
    pub before: Option<ListingSample>,
    /// The newest listing recorded since `applied_at`, or the newest of all if it is `None`.
    pub after: Option<ListingSample>,
    /// The prediction for the current snapshot, from the directory of the newest sample.
    pub predicted: ListingSample,
    /// Whether the newest listing shows that the client did not run the listing filter.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub filter_bypassed: bool,
}

/// The size of the user's entries in one listing. Built-in entries count only in `builtin_chars`.
#[derive(Debug, Serialize)]
pub struct ListingSample {
    #[serde(rename = "at")]
    pub timestamp: Option<UnixTime>,
    #[serde(rename = "folder")]
    pub directory: Utf8PathBuf,
    #[serde(rename = "entries")]
    pub entry_count: usize,
    pub without_description: usize,
    pub chars: usize,
    pub tokens: usize,
    pub builtin_chars: usize,
}

/// Returns `None` if `usage` has no recorded listing. Prefers conversations that started in `cwd`.
pub fn measure_cost(
    usage: &Usage,
    applied_at: Option<UnixTime>,
    cwd: &Utf8Path,
    predict: impl FnOnce(&'static Harness, &Utf8Path) -> Listing,
) -> Option<MeasuredCost> {
    let recorded = usage.sessions.iter().filter_map(|session| {
        Some((session.harness, session.project.as_deref()?, session.listing.as_ref()?))
    });
    let find_newest = |is_after: bool, preferred_directory: &Utf8Path| {
        (recorded.clone())
            .filter(|(.., listing)| {
                applied_at.is_none_or(|time| listing.timestamp >= time) == is_after
            })
            .max_by_key(|&(_, directory, listing)| {
                (directory == preferred_directory, listing.timestamp)
            })
    };
    let after = find_newest(true, cwd);
    let before = find_newest(false, after.map_or(cwd, |(_, directory, _)| directory));
    let (harness, directory, _) = after.or(before)?;
    let listing = predict(Harness::find_by_id(harness)?, directory);
    let build_sample =
        |(_, directory, recorded)| ListingSample::from_recorded(recorded, directory, &listing);
    Some(MeasuredCost {
        harness,
        applied_at,
        before: before.map(build_sample),
        after: after.map(build_sample),
        predicted: ListingSample::from_predicted(&listing, directory),
        filter_bypassed: usage.shows_filter_bypass(&listing),
    })
}

impl ListingSample {
    fn from_recorded(
        recorded: &RecordedListing,
        directory: &Utf8Path,
        current_listing: &Listing,
    ) -> Self {
        // A user's skill replaces the built-in skill with the same name.
        let user_skill_names: HashSet<_> =
            current_listing.entries.iter().map(|entry| &entry.name).collect();
        let (builtin, user_entries): (Vec<_>, Vec<_>) =
            recorded.listed_entries.iter().partition(|entry| {
                current_listing.harness.has_builtin_skill(&entry.name)
                    && !user_skill_names.contains(&entry.name)
            });
        // Count one newline per entry, as the prediction does.
        let [builtin_chars, chars] = [&builtin, &user_entries]
            .map(|entries| entries.iter().map(|entry| entry.chars + 1).sum());
        Self {
            timestamp: Some(recorded.timestamp),
            directory: directory.to_owned(),
            entry_count: user_entries.len(),
            without_description: user_entries.iter().filter(|entry| !entry.has_description).count(),
            chars,
            tokens: current_listing.ratio.estimate_tokens(chars),
            builtin_chars,
        }
    }

    fn from_predicted(listing: &Listing, directory: &Utf8Path) -> Self {
        let lacks_description =
            |status| matches!(status, EntryStatus::NameOnly | EntryStatus::DescriptionDropped);
        Self {
            timestamp: None,
            directory: directory.to_owned(),
            entry_count: listing.entries.len(),
            without_description: listing
                .entries
                .iter()
                .filter(|entry| lacks_description(entry.status))
                .count(),
            chars: listing.count_chars(),
            tokens: listing.ratio.estimate_tokens(listing.count_chars()),
            builtin_chars: listing.builtin_chars,
        }
    }
}
