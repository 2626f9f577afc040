//! Derives the topics of a group of related members from the prefixes of their names.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::topic::{SEPARATOR, Topic, trim_filler_words};
use crate::casing::Casing;
use crate::tokenizer::{is_abbreviation, split_name};
use crate::{Member, escape_inline};

/// The maximum number of examples in parentheses after a prefix.
const MAX_EXAMPLES: usize = 24;
/// The minimum number of names with a prefix that abbreviates the title, for it to be omitted.
const MIN_NAMESPACE_SIZE: usize = 3;

/// The remaining parts of a member's name, and the index of the member.
type Suffix<'a> = (&'a [String], usize);

/// Returns one topic for each first word of the names, ignoring words that repeat `title_parts`.
/// A topic expands to examples of the words that follow: "Gmail (send, reply)".
pub fn list_topics(title_parts: &[String], members: &[Member], casing: &Casing) -> Vec<Topic> {
    let names: Vec<_> = members.iter().map(|member| split_name(member.name)).collect();
    let title = title_parts.concat();
    let mut suffixes = Vec::new();
    for (prefix, group) in group_by_prefix(names.iter().map(Vec::as_slice).zip(0..)) {
        let is_namespace = group.len() >= MIN_NAMESPACE_SIZE && is_abbreviation(&prefix[0], &title);
        for (_, index) in group {
            let parts = &names[index][usize::from(is_namespace)..];
            let start = parts.iter().take_while(|part| title_parts.contains(part)).count();
            suffixes.push((trim_filler_words(&parts[start..]), index));
        }
    }
    let format_label = |parts: &[String], group: &[Suffix]| {
        escape_inline(
            &casing.format_phrase(parts, &Vec::from_iter(group.iter().map(|&(_, index)| index))),
        )
    };
    let build_topic = |(prefix, group): (&[String], Vec<Suffix>)| {
        let label = format_label(prefix, &group);
        let examples: Vec<_> = (group_by_prefix(group).iter().take(MAX_EXAMPLES))
            .map(|(parts, subgroup)| format_label(parts, subgroup))
            .collect();
        // A single example would read as a restriction: "Sheets (read)".
        let expansions = (2..=examples.len())
            .map(|count| format!("{label} ({})", examples[..count].join(SEPARATOR)))
            .collect();
        Topic { label, expansions }
    };
    group_by_prefix(suffixes).into_iter().map(build_topic).collect()
}

/// Groups the non-empty `names` by their first part. Returns each group's longest common prefix and
/// the suffixes after it, with the largest groups first and then the shortest prefixes.
fn group_by_prefix<'a>(
    names: impl IntoIterator<Item = Suffix<'a>>,
) -> Vec<(&'a [String], Vec<Suffix<'a>>)> {
    let mut by_first_part = BTreeMap::<&str, Vec<Suffix>>::new();
    for (parts, index) in names {
        if let Some(first_part) = parts.first() {
            by_first_part.entry(first_part).or_default().push((parts, index));
        }
    }
    let split_prefix = |group: Vec<Suffix<'a>>| {
        let first_name = group[0].0;
        let count_common_parts =
            |(parts, _): &Suffix| parts.iter().zip(first_name).take_while(|(a, b)| a == b).count();
        let length = group.iter().map(count_common_parts).min().unwrap_or(0);
        let suffixes = group.iter().map(|&(parts, index)| (&parts[length..], index));
        (&first_name[..length], Vec::from_iter(suffixes))
    };
    let mut groups: Vec<_> = by_first_part.into_values().map(split_prefix).collect();
    groups.sort_by_key(|(prefix, group)| (Reverse(group.len()), prefix.len()));
    groups
}
