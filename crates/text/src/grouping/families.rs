//! Finds families: items whose names start with the same word, such as `git-*`.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::graph::ReferenceGraph;
use super::item::Item;
use super::vocabulary::Vocabulary;
use crate::tokenizer::{is_filler_word, is_stop_word, split_name};

/// Fewer items may share a first word by chance.
const MIN_FAMILY_SIZE: usize = 4;
/// More items share only their author's prefix.
const MAX_FAMILY_SIZE: usize = 150;
/// A prefix is a common word if more other items than this, for each member, also use it.
const MAX_OTHER_USES_PER_MEMBER: usize = 3;

/// Returns the families among `candidates`. A family whose prefix is a common word, such as
/// `workflow`, counts only if three in four of its members have a reference within the family.
pub fn find_families(
    items: &[Item],
    candidates: &[usize],
    graph: &ReferenceGraph,
    vocabulary: &Vocabulary,
) -> Vec<Vec<usize>> {
    let mut members_by_prefix = BTreeMap::<String, Vec<usize>>::new();
    for &index in candidates {
        members_by_prefix
            .entry(split_name(items[index].name).swap_remove(0))
            .or_default()
            .push(index);
    }
    members_by_prefix.retain(|prefix, members| {
        let has_specific_prefix = || {
            let other_uses =
                vocabulary.count_items_using(members[0], prefix).saturating_sub(members.len());
            other_uses <= members.len() * MAX_OTHER_USES_PER_MEMBER
        };
        (MIN_FAMILY_SIZE..=MAX_FAMILY_SIZE).contains(&members.len())
            && prefix.contains(char::is_alphabetic)
            && !is_stop_word(prefix)
            && !is_filler_word(prefix)
            && (has_specific_prefix()
                || count_linked_members(members, graph) * 4 >= members.len() * 3)
    });
    members_by_prefix.into_values().collect()
}

fn count_linked_members(members: &[usize], graph: &ReferenceGraph) -> usize {
    let member_set: FxHashSet<_> = members.iter().collect();
    let is_linked =
        |member: &&usize| graph.neighbours[**member].iter().any(|other| member_set.contains(other));
    members.iter().filter(is_linked).count()
}
