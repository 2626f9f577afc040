//! Proposes groups for the initial manifest: by origin, by cross-references and by name prefix.
//! Skills that only share a topic are not grouped, since the search index finds them.

mod families;
mod globs;
mod graph;
mod item;
mod naming;
mod suites;
mod vocabulary;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub use globs::{GlobBuilder, Patterns, escape_glob};
pub use graph::iter_hyphenated_words;
pub use item::Item;

use self::graph::ReferenceGraph;
use self::vocabulary::Vocabulary;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupProposal {
    /// Lower-case words joined by hyphens. It may equal the name of an item or of another proposal.
    pub name: String,
    /// Indexes into the items, sorted by name.
    pub members: Vec<usize>,
}

/// A stub for fewer skills saves almost no tokens.
pub const MIN_GROUP_SIZE: usize = 3;
/// A larger origin is a collection on many topics, so only its suites and families become groups.
const MAX_ORIGIN_SIZE: usize = 60;

/// Returns disjoint groups of `items`, largest first. Items that match no group are omitted.
pub fn propose_groups(items: &[Item]) -> Vec<GroupProposal> {
    let graph = ReferenceGraph::new(items);
    let mut sorted_indexes = Vec::from_iter(0..items.len());
    sorted_indexes.sort_by_key(|&index| items[index].name);
    let vocabulary = Vocabulary::new(items, &sorted_indexes);

    let mut members_by_origin = BTreeMap::<_, Vec<_>>::new();
    for &index in &sorted_indexes {
        if let Some(origin) = items[index].origin {
            members_by_origin.entry(origin).or_default().push(index);
        }
    }
    members_by_origin
        .retain(|_, members| (MIN_GROUP_SIZE..=MAX_ORIGIN_SIZE).contains(&members.len()));
    let mut candidates = sorted_indexes;
    candidates.retain(|&index| {
        items[index].origin.is_none_or(|origin| !members_by_origin.contains_key(origin))
    });
    let mut families = families::find_families(items, &candidates, &graph, &vocabulary);
    let suites = suites::find_suites(&candidates, &graph, &mut families);

    let namer = naming::NameGenerator { items, vocabulary: &vocabulary };
    let origins = (members_by_origin.into_iter())
        .map(|(origin, members)| (namer.name_origin(origin, &members), members));
    let suites = suites
        .into_iter()
        .map(|suite| (namer.name_suite(suite.hub, &suite.members), suite.members));
    let families = families.into_iter().map(|members| (namer.name_family(&members), members));
    let mut groups = Vec::new();
    for (name, mut members) in origins.chain(suites).chain(families) {
        members.sort_by_key(|&member| items[member].name);
        groups.push(GroupProposal { name, members });
    }
    groups.sort_by_key(|group| (Reverse(group.members.len()), items[group.members[0]].name));
    groups
}
