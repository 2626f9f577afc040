//! Selects the topics of unrelated members by greedy maximum coverage over the words of their names.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;

use super::topic::{MAX_DESCRIPTION_CHARS, SEPARATOR, Topic, trim_filler_words};
use crate::casing::Casing;
use crate::terms::compute_stem;
use crate::tokenizer::{is_filler_word, is_stop_word, split_name, split_words};
use crate::{Member, escape_inline};

/// The words of names that share one stem.
#[derive(Default)]
struct Keyword<'a> {
    /// The member index and part index of each occurrence, at most one for each member.
    find_occurrences: Vec<(usize, usize)>,
    /// The number of occurrences of each spelling.
    spellings: BTreeMap<&'a str, usize>,
}

impl<'a> Keyword<'a> {
    fn get_common_spelling(&self) -> &'a str {
        self.spellings.iter().max_by_key(|&(_, count)| count).map_or("", |(word, _)| word)
    }
}

/// Returns topics by the descending number of `members` that each adds to those already covered.
/// Stops when all are covered, or when the topics exceed `MAX_DESCRIPTION_CHARS`.
pub fn select_topics(members: &[Member], casing: &Casing) -> Vec<Topic> {
    let names: Vec<_> = members.iter().map(|member| split_name(member.name)).collect();
    let keywords = index_keywords(&names);
    let mention_counts = count_mentions(&keywords, members);
    let is_product = |word: &str| casing.get_common_form(word).contains(char::is_uppercase);
    // Among keywords with equal coverage, prefer product names, and then the most mentioned.
    let compute_priority = |index: usize, uncovered_count: usize| {
        let word = keywords[index].get_common_spelling();
        (uncovered_count, is_product(word), mention_counts[word], Reverse(index))
    };
    let mut queue: BinaryHeap<_> = (keywords.iter().enumerate())
        .map(|(index, keyword)| compute_priority(index, keyword.find_occurrences.len()))
        .collect();
    let mut is_covered = vec![false; members.len()];
    let (mut topics, mut char_count) = (Vec::new(), 0);
    while char_count <= MAX_DESCRIPTION_CHARS
        && let Some((queued_count, is_product, _, Reverse(index))) = queue.pop()
    {
        let keyword = &keywords[index];
        let uncovered: Vec<_> = keyword
            .find_occurrences
            .iter()
            .copied()
            .filter(|&(member, _)| !is_covered[member])
            .collect();
        // Coverage only decreases, so a keyword whose count is still current is the best one.
        if uncovered.len() < queued_count {
            queue.extend((!uncovered.is_empty()).then(|| compute_priority(index, uncovered.len())));
            continue;
        }
        let member_indexes: Vec<_> = uncovered.iter().map(|&(member, _)| member).collect();
        member_indexes.iter().for_each(|&member| is_covered[member] = true);
        let word = escape_inline(casing.get_common_form(keyword.get_common_spelling()));
        let parts = find_common_phrase(&names, &uncovered);
        let phrase = escape_inline(&casing.format_phrase(parts, &member_indexes));
        // One word of a name is ambiguous without the others, unless it is a product name.
        let topic = match (parts.len(), uncovered.len()) {
            (1, 2..) => Topic { label: word, expansions: Vec::new() },
            (2.., 1) if is_product => Topic { label: word, expansions: vec![phrase] },
            _ => Topic { label: phrase, expansions: Vec::new() },
        };
        char_count += topic.label.chars().count() + SEPARATOR.len();
        topics.push(topic);
    }
    topics
}

/// Indexes the specific words of `names` by stem. A name with no such word is indexed by its first.
fn index_keywords(names: &[Vec<String>]) -> Vec<Keyword<'_>> {
    let mut stems = FxHashMap::<&str, String>::default();
    let mut keywords = BTreeMap::<String, Keyword>::new();
    for (member_index, parts) in names.iter().enumerate() {
        let has_specific_word = !parts.iter().all(|part| is_generic_word(part));
        for (part_index, part) in parts.iter().enumerate() {
            let is_keyword =
                if has_specific_word { !is_generic_word(part) } else { part_index == 0 };
            if !is_keyword {
                continue;
            }
            let word_stem = stems.entry(part).or_insert_with(|| compute_stem(part));
            let keyword = keywords.entry(word_stem.clone()).or_default();
            if keyword.find_occurrences.last().is_none_or(|&(member, _)| member != member_index) {
                keyword.find_occurrences.push((member_index, part_index));
                *keyword.spellings.entry(part).or_default() += 1;
            }
        }
    }
    keywords.into_values().collect()
}

/// Counts the occurrences of the common spelling of each keyword in the descriptions of `members`.
fn count_mentions<'a>(keywords: &[Keyword<'a>], members: &[Member]) -> FxHashMap<&'a str, usize> {
    let mut counts: FxHashMap<_, _> =
        keywords.iter().map(|keyword| (keyword.get_common_spelling(), 0)).collect();
    for member in members {
        for word in split_words(&member.description.to_lowercase()) {
            if let Some(count) = counts.get_mut(word) {
                *count += 1;
            }
        }
    }
    counts
}

/// Returns the longest run of name parts that surrounds all `find_occurrences` of a keyword: "dead code"
/// for `dead` in `knip-dead-code` and `find-dead-code`. For one occurrence, this is the whole name.
fn find_common_phrase<'a>(
    names: &'a [Vec<String>],
    find_occurrences: &[(usize, usize)],
) -> &'a [String] {
    let (first_member, position) = find_occurrences[0];
    let parts = &names[first_member];
    let (mut start, mut end) = (0, parts.len());
    for &(member, part_index) in find_occurrences {
        let before = names[member][..part_index].iter().rev().zip(parts[..position].iter().rev());
        let after = names[member][part_index + 1..].iter().zip(&parts[position + 1..]);
        start = start.max(position - before.take_while(|(a, b)| a == b).count());
        end = end.min(position + 1 + after.take_while(|(a, b)| a == b).count());
    }
    trim_filler_words(&parts[start..end])
}

/// Returns whether the lower-case `word` fits tasks on any subject, and so is not a topic.
#[rustfmt::skip]
pub fn is_generic_word(word: &str) -> bool {
    is_stop_word(word) || is_filler_word(word) || !word.contains(char::is_alphabetic) || matches!(word,
        "add" | "analysis" | "analyze" | "architect" | "based" | "check" | "checking" | "cli" | "code" | "config"
        | "configuration" | "configure" | "create" | "dev" | "developer" | "development" | "driven" | "engineer"
        | "engineering" | "feature" | "file" | "files" | "find" | "fix" | "generate" | "generation" | "generator"
        | "get" | "handling" | "init" | "integration" | "list" | "make" | "manage" | "management" | "manager"
        | "modern" | "module" | "new" | "processing" | "run" | "set" | "setup" | "status" | "template"
        | "templates" | "tool" | "tooling" | "tools" | "update" | "utils" | "validate" | "verify" | "workflow"
        | "workflows")
}
