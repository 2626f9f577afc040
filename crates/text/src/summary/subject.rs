//! Finds the product that a group is about, when its name does not state it.

use std::collections::{BTreeMap, BTreeSet};

use super::keywords::is_generic_word;
use crate::casing::normalize_word;
use crate::tokenizer::{is_stop_word, split_words};
use crate::{Member, escape_inline};

/// Returns the proper noun that most descriptions of `members` contain, if it is in more than half
/// of them and is neither an acronym nor part of the title: "Home Assistant" for the group `ha`.
pub fn find_product_name(title_parts: &[String], members: &[Member]) -> Option<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    for member in members {
        for noun in extract_proper_nouns(member.description) {
            *counts.entry(noun).or_default() += 1;
        }
    }
    let title = title_parts.concat();
    let is_informative = |noun: &str| {
        noun.contains(char::is_lowercase)
            && !title.contains(&normalize_word(noun))
            && split_words(noun).map(normalize_word).all(|word| !title_parts.contains(&word))
            && !is_generic_word(&normalize_word(noun))
    };
    let candidates = (counts.into_iter())
        .filter(|(noun, count)| *count > 1.max(members.len() / 2) && is_informative(noun));
    candidates
        .max_by_key(|(noun, count)| (*count, noun.len()))
        .map(|(noun, _)| escape_inline(&noun))
}

/// Returns the runs of capitalised words in `text`, without the first word of each sentence.
fn extract_proper_nouns(text: &str) -> BTreeSet<String> {
    let is_capitalised =
        |word: &str| word.starts_with(char::is_uppercase) && !is_stop_word(&word.to_lowercase());
    let mut nouns = BTreeSet::new();
    for sentence in text.split(". ") {
        let (_, rest) = sentence.split_once(' ').unwrap_or_default();
        for clause in rest.split([',', ';', ':', '(', ')', '/', '"']) {
            let tokens: Vec<_> = clause.trim_end_matches('.').split_whitespace().collect();
            let runs = tokens.split(|token| !is_capitalised(token)).filter(|run| !run.is_empty());
            nouns.extend(runs.map(|run| run.join(" ")));
        }
    }
    nouns
}
