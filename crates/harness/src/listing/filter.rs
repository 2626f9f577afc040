//! The state of the generated code that removes lazy items from a client's listing.

use std::collections::HashSet;

use crate::logs::event::UnixTime;
use crate::logs::listing::RecordedListing;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ListingFilter {
    /// No setting on this disk blocks it.
    Active {
        /// The skills and commands that it removes from this listing.
        removed: Vec<String>,
        /// When its table was written; `None` if only a plan holds it.
        written_at: Option<UnixTime>,
    },
    /// `setting` keeps the client from running it.
    Blocked { setting: &'static str },
}

impl ListingFilter {
    /// Whether `recorded` shows that the client did not run it: the listing is newer than the
    /// table, and has every name that the table removes.
    pub fn is_bypassed_in(&self, recorded: &RecordedListing) -> bool {
        let Self::Active { removed, written_at: Some(written_at) } = self else { return false };
        let listed: HashSet<&str> =
            recorded.listed_entries.iter().map(|entry| &*entry.name).collect();
        recorded.timestamp > *written_at
            && !removed.is_empty()
            && removed.iter().all(|name| listed.contains(&**name))
    }
}
