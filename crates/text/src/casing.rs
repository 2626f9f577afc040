//! Infers the capitalisation of lower-case name parts from descriptions.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::Member;
use crate::tokenizer::{is_connective, is_unspaced};

/// The number of a topic's descriptions searched before falling back to the group's most common
/// form.
const MAX_SAMPLED_DESCRIPTIONS: usize = 6;

pub struct Casing<'a> {
    members: &'a [Member<'a>],
    /// By name part. Computed on first use, since it reads every description.
    common_forms: OnceLock<FxHashMap<String, &'a str>>,
}

impl<'a> Casing<'a> {
    pub fn from_members(members: &'a [Member<'a>]) -> Self {
        Self { members, common_forms: OnceLock::new() }
    }

    fn get_common_forms(&self) -> &FxHashMap<String, &'a str> {
        self.common_forms.get_or_init(|| {
            let mut counts = FxHashMap::<&str, usize>::default();
            let descriptions = self.members.iter().map(|member| member.description);
            for form in descriptions.flat_map(iter_case_significant_words) {
                *counts.entry(form).or_default() += 1;
            }
            let mut forms: Vec<_> = counts.into_iter().collect();
            forms.sort_unstable_by_key(|&(form, count)| (count, form));
            forms.into_iter().map(|(form, _)| (normalize_word(form), form)).collect()
        })
    }

    /// Returns the most common form of `part` in the group's descriptions.
    pub fn get_common_form<'s>(&'s self, part: &'s str) -> &'s str {
        self.get_common_forms().get(part).copied().filter(|_| !is_connective(part)).unwrap_or(part)
    }

    /// Returns the form of `part` used by the members at `member_indexes`: "Tasks" where it is a
    /// product, but "tasks" elsewhere.
    pub fn get_member_form<'s>(&'s self, part: &'s str, member_indexes: &[usize]) -> &'s str {
        let mut descriptions = member_indexes
            .iter()
            .take(MAX_SAMPLED_DESCRIPTIONS)
            .map(|&member_index| self.members[member_index].description);
        let member_form = descriptions
            .clone()
            .flat_map(iter_case_significant_words)
            .find(|form| matches_name_part(form, part));
        match member_form.filter(|_| !is_connective(part)) {
            Some(form) => form,
            None if self.get_common_forms().contains_key(part) => self.get_common_form(part),
            None => descriptions.find_map(|text| find_two_word_form(text, part)).unwrap_or(part),
        }
    }

    /// Joins `parts` with spaces, each in the form used by the members at `member_indexes`.
    pub fn format_phrase(&self, parts: &[String], member_indexes: &[usize]) -> String {
        parts
            .iter()
            .map(|part| self.get_member_form(part, member_indexes))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// Yields the words of `text` whose case is significant, skipping the first word of a clause unless
/// it has internal capitals. `Next.js` and `A/B` are one word each.
pub fn iter_case_significant_words(text: &str) -> impl Iterator<Item = &str> {
    let mut starts_clause = true;
    text.split_whitespace().flat_map(move |chunk| {
        let is_clause_start = starts_clause || chunk.starts_with(['"', '\'', '“']);
        starts_clause = chunk.ends_with(['.', ':', '!', '?', '—', '-']);
        let is_word_joiner =
            move |c: char| matches!(c, '.' | '_') || (c == '/' && chunk.len() <= 4);
        chunk
            .split(move |c: char| is_unspaced(c) || !(c.is_alphanumeric() || is_word_joiner(c)))
            .map(|form| form.trim_matches(['.', '/', '_']))
            .filter(|form| !form.is_empty())
            .enumerate()
            .filter(move |&(n, form)| {
                !(is_clause_start && n == 0) || form.chars().skip(1).any(char::is_uppercase)
            })
            .map(|(_, form)| form)
    })
}

/// Returns `form` as a name part: lower-case and alphanumeric only.
pub fn normalize_word(form: &str) -> String {
    match form.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        true => form.to_ascii_lowercase(),
        false => iter_normalized_chars(form).collect(),
    }
}

pub fn capitalise_first(text: &str) -> String {
    let mut chars = text.chars();
    let has_uppercase =
        text.split(' ').next().is_some_and(|word| word.contains(char::is_uppercase));
    match chars.next() {
        Some(is_clause_start) if !has_uppercase => {
            is_clause_start.to_uppercase().chain(chars).collect()
        }
        _ => text.to_owned(),
    }
}

fn iter_normalized_chars(form: &str) -> impl Iterator<Item = char> {
    form.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

fn matches_name_part(form: &str, part: &str) -> bool {
    iter_normalized_chars(form).eq(part.chars())
}

/// Finds "Model Armor" for `modelarmor`.
fn find_two_word_form<'t>(text: &'t str, part: &str) -> Option<&'t str> {
    text.match_indices(' ').find_map(|(space, _)| {
        let start = text[..space].trim_end_matches(char::is_alphanumeric).len();
        let end = text.len() - text[space + 1..].trim_start_matches(char::is_alphanumeric).len();
        Some(&text[start..end])
            .filter(|pair| start < space && space + 1 < end && matches_name_part(pair, part))
    })
}
