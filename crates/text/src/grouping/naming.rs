//! Names a group after its prefix, its origin or its members' most distinctive word.

use std::collections::BTreeMap;

use super::graph::iter_hyphenated_words;
use super::item::Item;
use super::vocabulary::Vocabulary;
use crate::terms::TermId;
use crate::tokenizer::{is_abbreviation, is_filler_word, split_name, split_words};

/// A longer prefix is taken to be a word, not an abbreviation.
const MAX_ABBREVIATION_BYTES: usize = 3;
/// The extra weight of a word in a member's name, over one in its description.
const NAME_BONUS: f32 = 0.25;
/// How strongly a word's score falls with its use outside the group.
const SHARE_EXPONENT: f32 = 0.25;

pub struct NameGenerator<'a> {
    pub items: &'a [Item<'a>],
    pub vocabulary: &'a Vocabulary<'a>,
}

impl NameGenerator<'_> {
    pub fn name_family(&self, members: &[usize]) -> String {
        self.expand_prefix(members).unwrap_or_else(|| self.get_prefix(members[0]))
    }

    pub fn name_suite(&self, hub: usize, members: &[usize]) -> String {
        self.derive_from_members(members).unwrap_or_else(|| self.items[hub].name.to_lowercase())
    }

    /// Uses the last component of `origin` unless it is generic, as in `acme/skills`; then the
    /// members' words, and then the component before it.
    pub fn name_origin(&self, origin: &str, members: &[usize]) -> String {
        let mut components = origin.trim_end_matches('/').trim_end_matches(".git").rsplit('/');
        let mut derive_from_next_component = || {
            let component = components.next()?.split('@').find(|part| !part.is_empty())?;
            let words = split_words(component).map(strip_skills_suffix);
            let words: Vec<_> = words.filter(|word| is_valid_name_word(word)).collect();
            let name = words.join("-").to_lowercase();
            (!matches!(name.as_str(), "" | "cli" | "agent" | "agents" | "code")).then_some(name)
        };
        derive_from_next_component()
            .or_else(|| self.derive_from_members(members))
            .or_else(derive_from_next_component)
            .unwrap_or_else(|| self.get_prefix(members[0]))
    }

    fn derive_from_members(&self, members: &[usize]) -> Option<String> {
        self.expand_prefix(members).or_else(|| self.find_distinctive_word(members))
    }

    fn get_prefix(&self, member: usize) -> String {
        split_name(self.items[member].name).swap_remove(0)
    }

    /// Returns the word that the most `members` and the fewest other items use, if at least
    /// a third of `members` use it.
    fn find_distinctive_word(&self, members: &[usize]) -> Option<String> {
        let mut uses = BTreeMap::<TermId, Vec<_>>::new();
        for (&term, occurrence) in members.iter().flat_map(|&m| &self.vocabulary.occurrences[m]) {
            if is_valid_name_word(occurrence.word) {
                uses.entry(term).or_default().push(occurrence);
            }
        }
        uses.retain(|_, occurrences| {
            occurrences.len() > 1 && occurrences.len() * 3 >= members.len()
        });
        let scores = uses.iter().rev().map(|(term, occurrences)| {
            let name_count = occurrences.iter().filter(|found| found.is_in_name).count();
            let weight = occurrences.len() as f32 + NAME_BONUS * name_count as f32;
            let share = occurrences.len() as f32 / self.vocabulary.item_counts[term] as f32;
            (weight * share.powf(SHARE_EXPONENT), occurrences)
        });
        let (_, occurrences) = scores.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let (word, _) =
            find_most_common(occurrences.iter().map(|found| found.word.to_lowercase()))?;
        Some(self.find_compound(&word, members).unwrap_or(word))
    }

    /// Returns `fine-tuning` for `fine`, if `members` use `word` almost only in compounds.
    fn find_compound(&self, word: &str, members: &[usize]) -> Option<String> {
        let items = members.iter().map(|&member| &self.items[member]);
        let texts: Vec<_> = items.map(|item| item.description.to_lowercase()).collect();
        let use_count =
            texts.iter().flat_map(|text| split_words(text)).filter(|w| *w == word).count();
        let compounds: Vec<_> = (texts.iter().flat_map(|text| iter_hyphenated_words(text)))
            .filter(|compound| compound.split('-').any(|part| part == word))
            .collect();
        let (compound, _) = find_most_common(compounds.iter().copied())?;
        (compounds.len() * 4 >= use_count * 3).then(|| compound.to_owned())
    }

    /// Returns the proper name that the most common prefix of `members` abbreviates, such as
    /// `home-assistant` for `ha-`.
    fn expand_prefix(&self, members: &[usize]) -> Option<String> {
        let prefixes = members.iter().map(|&member| self.get_prefix(member));
        let (prefix, _) = find_most_common(prefixes).filter(|(prefix, count)| {
            prefix.len() <= MAX_ABBREVIATION_BYTES && count * 5 >= members.len() * 2
        })?;
        let descriptions = || members.iter().map(|&member| self.items[member].description);
        let word_pairs =
            descriptions().flat_map(|text| split_words(text).zip(split_words(text).skip(1)));
        let proper_names = word_pairs.filter(|&(a, b)| {
            [a, b]
                .iter()
                .all(|word| word.starts_with(char::is_uppercase) && is_valid_name_word(word))
        });
        let expansions =
            proper_names.map(|(a, b)| (a.to_lowercase(), b.to_lowercase())).filter(|(a, b)| {
                !a.starts_with(&prefix)
                    && prefix.contains(&b[..1])
                    && is_abbreviation(&prefix, &format!("{a}{b}"))
            });
        let ((first, second), count) = find_most_common(expansions)?;
        let has_first_word =
            |text: &&str| split_words(text).any(|word| word.eq_ignore_ascii_case(&first));
        (count > 1 && descriptions().filter(has_first_word).count() * 5 >= members.len() * 3)
            .then(|| format!("{first}-{second}"))
    }
}

/// Returns `marketing` for `marketingskills`.
fn strip_skills_suffix(word: &str) -> &str {
    word.strip_suffix("skills").unwrap_or(word)
}

/// Returns the most frequent of `values` with its count; on a tie, the least.
fn find_most_common<T: Ord>(values: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().rev().max_by_key(|&(_, count)| count)
}

/// Whether `word` describes a topic, and every harness accepts it in a skill's name.
fn is_valid_name_word(word: &str) -> bool {
    let lowercase = word.to_ascii_lowercase();
    (2..=20).contains(&word.len())
        && word.is_ascii()
        && word.starts_with(char::is_alphabetic)
        && !is_filler_word(&lowercase)
        && !matches!(
            lowercase.as_str(),
            "plugin" | "plugins" | "claude" | "anthropic" | "dotfiles" | "master"
        )
}
