//! Finds suites: items that refer to each other and to almost nothing else.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::ReferenceGraph;

/// An item with fewer referrers is not tried as a hub.
const MIN_HUB_REFERRERS: usize = 4;
const MIN_SUITE_SIZE: usize = 6;
/// With more rounds, chains of references lead to other topics.
const EXPANSION_ROUNDS: usize = 2;
/// The least share of the members' references that must stay within a suite.
const MIN_INTERNAL_PERCENT: usize = 90;
/// Each hub costs up to one pass over the graph.
const MAX_HUBS: usize = 200;

pub struct Suite {
    /// The item that the suite was expanded from.
    pub hub: usize,
    pub members: Vec<usize>,
}

/// Returns disjoint suites among `candidates`, which are sorted by name. A family is never split:
/// a suite with at least half of one takes all of it, and it is removed from `families`. Any other
/// family keeps its members.
pub fn find_suites(
    candidates: &[usize],
    graph: &ReferenceGraph,
    families: &mut Vec<Vec<usize>>,
) -> Vec<Suite> {
    let mut hubs = candidates.to_vec();
    hubs.retain(|&hub| graph.referrers[hub].len() >= MIN_HUB_REFERRERS);
    hubs.sort_by_key(|&hub| Reverse(graph.referrers[hub].len()));
    let family_by_member: FxHashMap<usize, usize> = (families.iter().enumerate())
        .flat_map(|(family, members)| members.iter().map(move |&member| (member, family)))
        .collect();
    let mut available: FxHashSet<usize> = candidates.iter().copied().collect();
    let mut suites = Vec::new();
    for hub in hubs.into_iter().take(MAX_HUBS) {
        let Some(mut members) = expand_hub(hub, graph, &available) else { continue };
        let mut member_counts = FxHashMap::<usize, usize>::default();
        for family in members.iter().filter_map(|member| family_by_member.get(member)) {
            *member_counts.entry(*family).or_default() += 1;
        }
        members.retain(|member| !family_by_member.contains_key(member));
        member_counts.retain(|&family, count| *count * 2 >= families[family].len());
        members.extend(member_counts.keys().flat_map(|&family| &families[family]));
        if members.len() >= MIN_SUITE_SIZE && members.contains(&hub) {
            member_counts.keys().for_each(|&family| families[family].clear());
            members.iter().for_each(|member| _ = available.remove(member));
            suites.push(Suite { hub, members: members.into_iter().collect() });
        }
    }
    families.retain(|members| !members.is_empty());
    suites
}

/// Returns `hub`, its referrers, and the items that have most of their neighbours among those;
/// `None` if too many of their references lead elsewhere. Only `available` items are members.
fn expand_hub(
    hub: usize,
    graph: &ReferenceGraph,
    available: &FxHashSet<usize>,
) -> Option<FxHashSet<usize>> {
    let count_internal = |item: usize, members: &FxHashSet<usize>| {
        graph.neighbours[item].iter().filter(|other| members.contains(other)).count()
    };
    let is_attached = |item: usize, members: &FxHashSet<usize>| {
        count_internal(item, members) * 2 > graph.neighbours[item].len()
    };
    let seeds = graph.referrers[hub].iter().chain([available.get(&hub)?]);
    let mut members: FxHashSet<_> =
        seeds.copied().filter(|item| available.contains(item)).collect();
    for _ in 0..EXPANSION_ROUNDS {
        let adjacent = members.iter().flat_map(|&member| &graph.neighbours[member]).copied();
        let mut frontier: FxHashSet<_> =
            adjacent.filter(|item| available.contains(item) && !members.contains(item)).collect();
        frontier.retain(|&item| is_attached(item, &members));
        members.extend(frontier);
    }
    let members: FxHashSet<_> =
        members.iter().copied().filter(|&item| is_attached(item, &members)).collect();
    let internal_count: usize = members.iter().map(|&item| count_internal(item, &members)).sum();
    let total_count: usize = members.iter().map(|&item| graph.neighbours[item].len()).sum();
    (internal_count * 100 >= total_count * MIN_INTERNAL_PERCENT).then_some(members)
}
