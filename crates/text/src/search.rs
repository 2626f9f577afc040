//! Ranked search in one pass, with no stored index: BM25 over three fields, plus phrases.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::terms::compute_stem;
use crate::tokenizer::{is_stop_word, is_unspaced, split_words};

#[derive(Clone, Debug)]
pub struct Document {
    pub description: String,
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchResult {
    pub index: usize,
    /// Positive, and comparable only within one search.
    pub score: f64,
}

const FIELD_COUNT: usize = 3;
/// The weight of one occurrence in the name, the description and the body.
const FIELD_WEIGHTS: [f64; FIELD_COUNT] = [16.0, 5.0, 1.0];
/// BM25's `k1`: the weighted count at which a term reaches half of its maximum score.
const BM25_K1: f64 = 6.0;
/// BM25's `b`: the strength of field length normalization.
const BM25_B: f64 = 0.75;
/// The weight of two consecutive query words, relative to a single word.
const PHRASE_WEIGHT: f64 = 0.5;

/// Returns the documents that contain any word of `query`, by descending score. A document whose
/// name equals the query is first. `read_document` loads the description and body for an index;
/// they are dropped after scanning.
pub fn rank_documents(
    query: &str,
    names: &[&str],
    read_document: impl Fn(usize) -> Document + Sync,
) -> Vec<SearchResult> {
    let match_counts = |matcher: &mut QueryMatcher, index| {
        let Document { description, body } = read_document(index);
        matcher.count_matches([names[index], &description, &body])
    };
    let all_match_counts: Vec<MatchCounts> = (0..names.len())
        .into_par_iter()
        .map_init(|| QueryMatcher::new(query), match_counts)
        .collect();
    let document_count = names.len() as f64;
    let mean_lengths: [f64; FIELD_COUNT] = std::array::from_fn(|field| {
        all_match_counts.iter().map(|match_counts| match_counts.lengths[field] as f64).sum::<f64>()
            / document_count
            + 1.0
    });
    let matcher = QueryMatcher::new(query);
    let mut document_frequencies = vec![0.0; matcher.weights.len()];
    all_match_counts
        .iter()
        .flat_map(|match_counts| match_counts.counts.keys())
        .for_each(|&feature_index| document_frequencies[feature_index] += 1.0);

    let score = |match_counts: &MatchCounts| {
        let weights: [f64; FIELD_COUNT] = std::array::from_fn(|field| {
            let length = match_counts.lengths[field] as f64 / mean_lengths[field];
            FIELD_WEIGHTS[field] / (1.0 - BM25_B + BM25_B * length)
        });
        match_counts.counts.iter().fold(0.0, |score, (&feature, counts)| {
            let count: f64 = counts.iter().zip(weights).map(|(count, weight)| count * weight).sum();
            let idf = ((document_count + 1.0) / (document_frequencies[feature] + 0.5)).ln();
            // A phrase scores only if a stem has scored, so stop words alone do not match.
            let counts = feature < matcher.stems.len() || score > 0.0;
            let feature_score = matcher.weights[feature] * idf * count / (count + BM25_K1);
            if counts { score + feature_score } else { score }
        })
    };
    let scores: Vec<f64> = all_match_counts.iter().map(score).collect();
    let max_score = scores.iter().copied().fold(0.0, f64::max);
    let is_name_match = |index: usize| {
        split_words(names[index])
            .map(str::to_lowercase)
            .eq(split_words(query).map(str::to_lowercase))
    };
    let results = scores.into_iter().enumerate().filter(|&(_, score)| score > 0.0);
    let mut results: Vec<_> = results
        .map(|(index, score)| SearchResult {
            index,
            score: if is_name_match(index) { score + max_score } else { score },
        })
        .collect();
    results.sort_by(|a, b| {
        b.score.total_cmp(&a.score).then_with(|| names[a.index].cmp(names[b.index]))
    });
    results
}

/// The occurrences of a query's features in one document.
struct MatchCounts {
    lengths: [usize; FIELD_COUNT],
    /// How often each feature occurs in each field.
    counts: BTreeMap<usize, [f64; FIELD_COUNT]>,
}

/// Finds the query's features (its stems and pairs of adjacent stems) in a text.
struct QueryMatcher {
    /// The weight of each feature: first the stems, then the phrases.
    weights: Vec<f64>,
    stems: FxHashMap<String, usize>,
    phrases: FxHashMap<(usize, usize), usize>,
    /// Single ideographs in the query, with their features. They are matched as substrings, because
    /// a text is tokenized into pairs.
    ideographs: Vec<(String, usize)>,
    /// Indexed by [`compute_prefix_key`]: whether a word with that prefix can have one of the
    /// stems. Rejects most words without stemming.
    prefix_filter: Vec<bool>,
    feature_cache: FxHashMap<Box<str>, Option<usize>>,
}

impl QueryMatcher {
    fn new(query: &str) -> Self {
        let query_words: Vec<_> = split_words(query).map(str::to_lowercase).collect();
        let only_stop_words = query_words.iter().all(|word| is_stop_word(word));
        let mut matcher = Self {
            weights: Vec::new(),
            stems: FxHashMap::default(),
            phrases: FxHashMap::default(),
            ideographs: Vec::new(),
            prefix_filter: vec![false; PREFIX_KEY_COUNT],
            feature_cache: FxHashMap::default(),
        };
        // A stop word has weight 0, but is part of phrases: "sign up", "should I".
        let features: Vec<_> = query_words
            .iter()
            .map(|word| matcher.add_word(word, only_stop_words || !is_stop_word(word)))
            .collect();
        for pair in features.windows(2) {
            matcher.phrases.entry((pair[0], pair[1])).or_insert_with(|| {
                matcher.weights.push(PHRASE_WEIGHT);
                matcher.weights.len() - 1
            });
        }
        matcher
    }

    fn add_word(&mut self, word: &str, is_scored: bool) -> usize {
        let stem = compute_stem(word);
        let weight = if is_scored { 1.0 } else { 0.0 };
        if let Some(&feature) = self.stems.get(&stem) {
            self.weights[feature] = self.weights[feature].max(weight);
            return feature;
        }
        let feature = self.weights.len();
        self.weights.push(weight);
        // Stemming can change the third letter of a short word: "tried" and "try".
        let prefix_key = compute_prefix_key(&stem);
        let key_range = if stem.len() > 3 {
            prefix_key..=prefix_key
        } else {
            prefix_key & !LETTER_MASK..=prefix_key | LETTER_MASK
        };
        self.prefix_filter[key_range].fill(true);
        if word.chars().count() == 1 && word.starts_with(is_unspaced) {
            self.ideographs.push((word.to_owned(), feature));
        }
        self.stems.insert(stem, feature);
        feature
    }

    fn count_matches(&mut self, fields: [&str; FIELD_COUNT]) -> MatchCounts {
        let mut counts = BTreeMap::<_, [f64; FIELD_COUNT]>::new();
        for (field, text) in fields.into_iter().enumerate() {
            self.scan_text(text, |feature| counts.entry(feature).or_default()[field] += 1.0);
        }
        MatchCounts { lengths: fields.map(str::len), counts }
    }

    fn find_stem_feature(&mut self, word: &str) -> Option<usize> {
        if let Some(&known) = self.feature_cache.get(word) {
            return known;
        }
        let feature = self.stems.get(&compute_stem(&word.to_lowercase())).copied();
        self.feature_cache.insert(word.into(), feature);
        feature
    }

    fn scan_text(&mut self, text: &str, mut on_match: impl FnMut(usize)) {
        let mut previous = None;
        for word in split_words(text) {
            let feature = if self.prefix_filter[compute_prefix_key(word)] {
                self.find_stem_feature(word)
            } else {
                None
            };
            if let Some(feature) = feature {
                on_match(feature);
                if let Some(&phrase) =
                    previous.and_then(|previous| self.phrases.get(&(previous, feature)))
                {
                    on_match(phrase);
                }
            }
            previous = feature;
        }
        for (ideograph, feature) in &self.ideographs {
            text.matches(ideograph).for_each(|_| on_match(*feature));
        }
    }
}

/// The bits that identify an ASCII letter, ignoring case.
const LETTER_MASK: usize = 0b11111;
const PREFIX_KEY_COUNT: usize = 1 << 15;

/// Packs the first three letters of `word` into an integer. Returns 0 if they are not ASCII.
fn compute_prefix_key(word: &str) -> usize {
    let [a, b, c] = [0, 1, 2].map(|n| usize::from(word.as_bytes().get(n).copied().unwrap_or(0)));
    if (a | b | c) > 0x7f {
        0
    } else {
        (a & LETTER_MASK) << 10 | (b & LETTER_MASK) << 5 | c & LETTER_MASK
    }
}
