//! Finds descriptions that are too similar for an agent to distinguish.

use crate::Member;
use crate::similarity::{TermWeights, find_nearest_neighbours};
use crate::terms::TermInterner;

/// The minimum cosine similarity of two confusable descriptions.
const SIMILARITY_THRESHOLD: f32 = 0.65;
const NEIGHBOUR_COUNT: usize = 8;

/// Returns disjoint clusters of two or more indexes into `members`, most similar cluster first.
/// Each cluster is sorted.
pub fn find_confusable_clusters(members: &[Member]) -> Vec<Vec<usize>> {
    let (mut terms, mut term_weights) = (TermInterner::default(), TermWeights::default());
    let vectors = members.iter().map(|member| {
        term_weights.add_terms(terms.intern_text(member.description), 1.0);
        term_weights.take_vector()
    });
    let mut adjacency = vec![Vec::new(); members.len()];
    let mut max_similarity = vec![0.0_f32; members.len()];
    for (member, nearest) in
        find_nearest_neighbours(vectors.collect(), NEIGHBOUR_COUNT).into_iter().enumerate()
    {
        for (other, cosine) in
            nearest.into_iter().filter(|&(_, cosine)| cosine >= SIMILARITY_THRESHOLD)
        {
            adjacency[member].push(other);
            adjacency[other].push(member);
            max_similarity[member] = max_similarity[member].max(cosine);
        }
    }

    let mut by_similarity: Vec<_> = (0..members.len()).collect();
    by_similarity.sort_by(|&a, &b| max_similarity[b].total_cmp(&max_similarity[a]));
    let mut clusters = Vec::new();
    for start in by_similarity {
        let mut cluster = Vec::new();
        let mut pending = vec![start];
        while let Some(member) = pending.pop() {
            if !adjacency[member].is_empty() {
                cluster.push(member);
                pending.append(&mut adjacency[member]);
            }
        }
        if !cluster.is_empty() {
            cluster.sort_unstable();
            clusters.push(cluster);
        }
    }
    clusters
}
