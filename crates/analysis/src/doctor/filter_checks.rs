//! Detects a client that does not run the generated listing filter.

use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;
use skillc_harness::usage::Usage;
use skillc_harness::{Listing, ListingFilter};

pub(super) fn check_listing_filters(listings: &[Listing], usage: &Usage) -> Option<Finding> {
    let describe_cause = |listing: &Listing| {
        let title = listing.harness.title;
        match listing.filter.as_ref()? {
            ListingFilter::Blocked { setting } => Some(format!("{title}: `{setting}` blocks it")),
            ListingFilter::Active { .. } => usage
                .shows_filter_bypass(listing)
                .then(|| format!("{title}: its newest transcript has the unfiltered listing")),
        }
    };
    let title = "the listing filter does not run, so installed lazy items stay listed";
    Finding::new(Level::Warning, FindingCode::FilterBlocked, title)
        .with_details(listings.iter().filter_map(describe_cause))
        .with_fix("allow the plugin's hooks and update the client, or set `listing-filter #false`")
        .filter_has_details()
}
