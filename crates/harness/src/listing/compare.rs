//! Compares a predicted listing with the text that a real client sent.

use super::entry::ListingEntry;
use super::status::EntryStatus;

/// False for a dropped entry, and for one that is part of another entry's text.
pub(super) fn has_sent_text(entry: &ListingEntry) -> bool {
    entry.status != EntryStatus::Dropped && !entry.text.is_empty()
}

pub(super) fn compare_entries(entries: &[ListingEntry], mut actual: &str) -> Option<String> {
    let entries: Vec<&ListingEntry> = entries.iter().filter(|entry| has_sent_text(entry)).collect();
    for batch in entries
        .chunk_by(|a, b| a.unordered_group.is_some() && a.unordered_group == b.unordered_group)
    {
        let mut pending = batch.to_vec();
        while let Some(next) = pending.first() {
            let matched = pending
                .iter()
                .enumerate()
                .find_map(|(index, entry)| Some((index, strip_entry_prefix(entry, actual)?)));
            let Some((index, rest)) = matched.or(next.may_be_absent.then_some((0, actual))) else {
                let closest = pending
                    .iter()
                    .rev()
                    .max_by_key(|entry| count_common_prefix(&entry.text, actual));
                return Some(describe_mismatch(closest.unwrap_or(next), actual));
            };
            pending.remove(index);
            actual = rest;
        }
    }
    (!actual.is_empty())
        .then(|| format!("sent but not predicted: {:?}", extract_excerpt(actual, 0)))
}

fn strip_entry_prefix<'a>(entry: &ListingEntry, actual: &'a str) -> Option<&'a str> {
    let mut texts = std::iter::once(&entry.text).chain(&entry.alternative_texts);
    texts.find_map(|text| actual.strip_prefix(text)?.strip_prefix('\n'))
}

fn describe_mismatch(entry: &ListingEntry, actual: &str) -> String {
    let start = count_common_prefix(&entry.text, actual).saturating_sub(40);
    format!(
        "{}\n  predicted {:?}\n  sent      {:?}",
        entry.path,
        extract_excerpt(&entry.text, start),
        extract_excerpt(actual, start)
    )
}

fn count_common_prefix(a: &str, b: &str) -> usize {
    a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count()
}

fn extract_excerpt(text: &str, start: usize) -> String {
    text.chars().skip(start).take(120).collect()
}
