//! Divides a group's index into titled sections.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::casing::{Casing, capitalise_first};
use crate::tokenizer::split_name;
use crate::{Member, escape_inline};

/// A group with at most this many members gets a single section.
const MAX_SINGLE_SECTION_SIZE: usize = 20;
const MIN_PREFIX_GROUP_SIZE: usize = 3;
/// The minimum capacity of a section. The capacity is higher if `max_sections` requires it.
const MIN_SECTION_CAPACITY: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// One escaped line, unique in the group ignoring case.
    pub title: String,
    /// Indexes into the members, sorted by name.
    pub members: Vec<usize>,
}

/// Partitions `members` into at most `max_sections` sections: one for each of the largest prefix
/// groups, then alphabetical ranges for the remaining members.
pub fn split_into_sections(members: &[Member], max_sections: usize) -> Vec<Section> {
    let mut by_name: Vec<usize> = (0..members.len()).collect();
    by_name.sort_by_key(|&member| members[member].name);
    if members.is_empty() {
        return Vec::new();
    }
    if members.len() <= MAX_SINGLE_SECTION_SIZE || max_sections <= 1 {
        return vec![Section { title: "Skills".into(), members: by_name }];
    }
    let capacity = MIN_SECTION_CAPACITY.max(2 * members.len() / max_sections);
    let parts: Vec<_> = members.iter().map(|member| split_name(member.name)).collect();
    let (prefix_groups, mut remaining_members) =
        select_prefix_groups(&parts, &by_name, capacity, max_sections);
    remaining_members.sort_by_key(|&member| members[member].name);

    let casing = Casing::from_members(members);
    let mut sections = Vec::new();
    let mut titles = BTreeSet::new();
    let mut add_sections = |label: String, section_members: &[usize]| {
        for chunk in section_members
            .chunks(section_members.len().div_ceil(section_members.len().div_ceil(capacity)))
        {
            let (first, last) = (members[chunk[0]].name, members[chunk[chunk.len() - 1]].name);
            let base = escape_inline(&if chunk.len() == section_members.len() {
                label.clone()
            } else {
                format!("{label}: {first} to {last}")
            });
            let mut title = base.clone();
            let mut suffix_number = 1;
            while !titles.insert(title.to_lowercase()) {
                suffix_number += 1;
                title = format!("{base} ({suffix_number})");
            }
            sections.push(Section { title, members: chunk.to_vec() });
        }
    };
    for (prefix, prefix_group) in &prefix_groups {
        add_sections(capitalise_first(&casing.format_phrase(prefix, prefix_group)), prefix_group);
    }
    if !remaining_members.is_empty() {
        add_sections(
            if prefix_groups.is_empty() { "Skills" } else { "Others" }.into(),
            &remaining_members,
        );
    }
    sections
}

type PrefixGroups<'a> = BTreeMap<&'a [String], Vec<usize>>;

/// Returns the prefix groups that get their own sections, and the remaining members.
fn select_prefix_groups<'a>(
    parts: &'a [Vec<String>],
    by_name: &[usize],
    capacity: usize,
    max_sections: usize,
) -> (PrefixGroups<'a>, Vec<usize>) {
    let partition_by_prefix = |members: &[usize], depth: usize| {
        let mut prefix_groups = PrefixGroups::new();
        for &member in members {
            prefix_groups
                .entry(&parts[member][..depth.min(parts[member].len())])
                .or_default()
                .push(member);
        }
        prefix_groups
    };
    let mut candidates = Vec::new();
    for (prefix, prefix_group) in partition_by_prefix(by_name, 1) {
        // A prefix shared by over 80% of the members is not informative, so split by two name
        // parts.
        if prefix_group.len() * 5 > by_name.len() * 4 {
            candidates.extend(partition_by_prefix(&prefix_group, 2));
        } else {
            candidates.push((prefix, prefix_group));
        }
    }
    candidates.sort_by_key(|(_, prefix_group)| Reverse(prefix_group.len()));

    let (mut selected, mut remaining_members) = (PrefixGroups::new(), Vec::new());
    let (mut section_count, mut unassigned_count) = (0, by_name.len());
    for (prefix, prefix_group) in candidates {
        let new_section_count = section_count + prefix_group.len().div_ceil(capacity);
        if prefix_group.len() >= MIN_PREFIX_GROUP_SIZE
            && new_section_count + (unassigned_count - prefix_group.len()).div_ceil(capacity)
                <= max_sections
        {
            (section_count, unassigned_count) =
                (new_section_count, unassigned_count - prefix_group.len());
            selected.insert(prefix, prefix_group);
        } else {
            remaining_members.extend(prefix_group);
        }
    }
    (selected, remaining_members)
}
