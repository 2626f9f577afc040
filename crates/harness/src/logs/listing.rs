//! The skill listings that Claude Code recorded, reduced to names and sizes.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use serde::{Deserialize, Serialize};

use super::event::UnixTime;
use super::hash::{RecordHash, hash_record};

/// The initial listing of a session, including built-in skills.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RecordedListing {
    /// The character count of the entries and the line breaks between them.
    pub chars: usize,
    pub entry_count: usize,
    pub undescribed_count: usize,
    pub timestamp: UnixTime,
    /// The entries, in the order sent.
    pub listed_entries: Arc<[ListedEntry]>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedEntry {
    pub name: String,
    pub chars: usize,
    #[serde(rename = "described")]
    pub has_description: bool,
}

/// One log's reference to a listing in the `ListingCache`.
#[derive(Serialize, Deserialize)]
pub(crate) struct ListingRecord {
    #[serde(rename = "mark")]
    pub record_hash: RecordHash,
    #[serde(rename = "content")]
    content_hash: RecordHash,
    chars: usize,
    #[serde(rename = "at")]
    timestamp: UnixTime,
}

/// Entries keyed by the hash of their listing, because thousands of sessions share the same
/// listing.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ListingCache(Mutex<HashMap<RecordHash, Arc<[ListedEntry]>>>);

impl ListingCache {
    pub fn insert_listing(
        &self,
        record_hash: RecordHash,
        listing: &str,
        names: &[&str],
        timestamp: UnixTime,
    ) -> ListingRecord {
        let content_hash = hash_record(&[listing]);
        self.lock_entries()
            .entry(content_hash)
            .or_insert_with(|| parse_entries(listing, names).into());
        ListingRecord { record_hash, content_hash, chars: listing.chars().count(), timestamp }
    }

    pub fn get_listing(&self, record: &ListingRecord) -> Option<RecordedListing> {
        let listed_entries = self.lock_entries().get(&record.content_hash)?.clone();
        Some(RecordedListing {
            chars: record.chars,
            entry_count: listed_entries.len(),
            undescribed_count: listed_entries.iter().filter(|entry| !entry.has_description).count(),
            timestamp: record.timestamp,
            listed_entries,
        })
    }

    pub fn retain_referenced<'a>(&self, records: impl Iterator<Item = &'a ListingRecord>) {
        let referenced_hashes: HashSet<_> = records.map(|record| record.content_hash).collect();
        self.lock_entries().retain(|content_hash, _| referenced_hashes.contains(content_hash));
    }

    fn lock_entries(&self) -> MutexGuard<'_, HashMap<RecordHash, Arc<[ListedEntry]>>> {
        self.0.lock().expect("nothing panics while holding the lock")
    }
}

/// Splits a listing by its recorded names, since a built-in's description may span lines. `names`
/// includes the entries that a mod removed, and a blank line ends the entries.
fn parse_entries(listing: &str, mut names: &[&str]) -> Vec<ListedEntry> {
    let mut entries = Vec::<ListedEntry>::new();
    for line in listing.split('\n').take_while(|line| !line.is_empty()) {
        let chars = line.chars().count();
        let start = names.iter().enumerate().find_map(|(index, &name)| {
            let rest = line.strip_prefix("- ")?.strip_prefix(name)?;
            let is_whole_name = rest.is_empty() || rest.starts_with(": ") || rest.starts_with(" (");
            is_whole_name.then(|| (index, rest.contains(": ")))
        });
        match (start, entries.last_mut()) {
            (Some((index, has_description)), _) => {
                entries.push(ListedEntry { name: names[index].to_owned(), chars, has_description });
                names = &names[index + 1..];
            }
            (None, Some(entry)) => entry.chars += 1 + chars,
            (None, None) => {}
        }
    }
    entries
}
