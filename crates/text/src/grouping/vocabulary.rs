//! The words that each item uses in its name and description.

use std::collections::BTreeMap;

use super::item::Item;
use crate::terms::{TermId, TermInterner};
use crate::tokenizer::split_words;

pub struct Vocabulary<'a> {
    /// For each item, the first occurrence of each of its terms.
    pub occurrences: Vec<BTreeMap<TermId, TermOccurrence<'a>>>,
    /// For each term, the number of items that use it.
    pub item_counts: BTreeMap<TermId, usize>,
}

#[derive(Clone, Copy)]
pub struct TermOccurrence<'a> {
    pub word: &'a str,
    pub is_in_name: bool,
}

impl<'a> Vocabulary<'a> {
    /// Terms are numbered in the order of `sorted_indexes`, so that ties between terms do not
    /// depend on the order of `items`.
    pub fn new(items: &[Item<'a>], sorted_indexes: &[usize]) -> Self {
        let mut interner = TermInterner::default();
        let mut occurrences = vec![BTreeMap::new(); items.len()];
        let mut item_counts = BTreeMap::new();
        for &index in sorted_indexes {
            let item = &items[index];
            for (text, is_in_name) in [(item.name, true), (item.description, false)] {
                for word in split_words(text) {
                    let Some(term) = interner.intern_word(word) else { continue };
                    occurrences[index].entry(term).or_insert_with(|| {
                        *item_counts.entry(term).or_default() += 1;
                        TermOccurrence { word, is_in_name }
                    });
                }
            }
        }
        Self { occurrences, item_counts }
    }

    /// Returns the number of items that use `word`, which is a word of the name of item `index`.
    pub fn count_items_using(&self, index: usize, word: &str) -> usize {
        let mut occurrences = self.occurrences[index].iter();
        let found = occurrences.find(|(_, occurrence)| occurrence.word.eq_ignore_ascii_case(word));
        found.map_or(0, |(term, _)| self.item_counts[term])
    }
}
