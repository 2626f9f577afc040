//! Interns word stems, so that each distinct word is stemmed once.

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

use crate::tokenizer::{is_stop_word, split_words};

/// The id of a stem. Ids are assigned from 0 in order of first appearance.
pub type TermId = usize;

/// Longer tokens are treated as data and are not stemmed.
const MAX_WORD_BYTES: usize = 48;

#[derive(Default)]
pub struct TermInterner<'a> {
    by_word: FxHashMap<&'a str, Option<TermId>>,
    by_stem: FxHashMap<String, TermId>,
}

impl<'a> TermInterner<'a> {
    /// Returns the term id of `word`, or `None` if it is a stop word.
    pub fn intern_word(&mut self, word: &'a str) -> Option<TermId> {
        *self.by_word.entry(word).or_insert_with(|| {
            let lower = word.to_lowercase();
            (!is_stop_word(&lower)).then(|| intern_stem(&mut self.by_stem, compute_stem(&lower)))
        })
    }

    pub fn intern_text(&mut self, text: &'a str) -> impl Iterator<Item = TermId> {
        split_words(text).filter_map(|word| self.intern_word(word))
    }
}

fn intern_stem(by_stem: &mut FxHashMap<String, TermId>, stem: String) -> TermId {
    let next_id = by_stem.len();
    *by_stem.entry(stem).or_insert(next_id)
}

/// Returns the English stem of the lower-case `word`. Other words are returned unchanged.
pub fn compute_stem(word: &str) -> String {
    if word.len() > MAX_WORD_BYTES {
        word.to_owned()
    } else {
        Stemmer::create(Algorithm::English).stem(word).into_owned()
    }
}
