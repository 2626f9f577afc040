//! The references between items.

use memchr::memchr_iter;
use rustc_hash::FxHashMap;

use super::item::Item;

pub struct ReferenceGraph {
    /// For each item, the items that refer to it.
    pub referrers: Vec<Vec<usize>>,
    /// For each item, the items that it refers to or that refer to it, without duplicates.
    pub neighbours: Vec<Vec<usize>>,
}

impl ReferenceGraph {
    /// Combines each item's `refers_to` with the hyphenated names in its description.
    pub fn new(items: &[Item]) -> Self {
        let index_by_name: FxHashMap<_, _> = items.iter().map(|item| item.name).zip(0..).collect();
        let mut referrers = vec![Vec::new(); items.len()];
        let mut neighbours = referrers.clone();
        for (index, item) in items.iter().enumerate() {
            let mentioned =
                iter_hyphenated_words(item.description).filter_map(|name| index_by_name.get(name));
            for &target in mentioned.chain(&item.refers_to).filter(|&&target| target != index) {
                referrers[target].push(index);
                neighbours[target].push(index);
                neighbours[index].push(target);
            }
        }
        for indexes in referrers.iter_mut().chain(&mut neighbours) {
            indexes.sort_unstable();
            indexes.dedup();
        }
        Self { referrers, neighbours }
    }
}

/// Returns the words of `text` that contain a hyphen, which may be names of skills.
pub fn iter_hyphenated_words(text: &str) -> impl Iterator<Item = &str> {
    let is_word_char = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let mut end = 0;
    memchr_iter(b'-', text.as_bytes()).filter_map(move |offset| {
        if offset < end {
            return None;
        }
        end = text.len() - text[offset..].trim_start_matches(is_word_char).len();
        Some(&text[text[..offset].trim_end_matches(is_word_char).len()..end])
    })
}
