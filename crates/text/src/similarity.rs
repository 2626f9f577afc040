//! Finds each text's nearest neighbours by TF-IDF cosine, in near-linear time.

use rayon::prelude::*;

use crate::terms::TermId;

/// Distinct terms, with their weights.
pub type TermVector = Vec<(TermId, f32)>;

/// Accumulates the term weights of one text at a time, reusing its buffers.
#[derive(Default)]
pub struct TermWeights {
    weights: Vec<f32>,
    seen_terms: Vec<TermId>,
}

/// The number of highest-weighted terms kept in a text's vector.
const MAX_VECTOR_TERMS: usize = 64;
/// The number of highest-weighted terms used to find candidate neighbours.
const PROBE_TERM_COUNT: usize = 24;
/// The maximum number of postings examined on each side of a text, regardless of the term's
/// frequency.
const POSTING_WINDOW: usize = 40;
/// The minimum number of texts per parallel task, to amortize allocating its buffers.
const MIN_BATCH_SIZE: usize = 64;

impl TermWeights {
    pub fn add_terms(&mut self, terms: impl Iterator<Item = TermId>, weight: f32) {
        for term in terms {
            if term >= self.weights.len() {
                self.weights.resize(term + 1, 0.0);
            }
            if self.weights[term] == 0.0 {
                self.seen_terms.push(term);
            }
            self.weights[term] += weight;
        }
    }

    /// Returns the weights added since the last call, and resets them.
    pub fn take_vector(&mut self) -> TermVector {
        self.seen_terms
            .drain(..)
            .map(|term| (term, std::mem::take(&mut self.weights[term])))
            .collect()
    }
}

/// Returns for each of `term_vectors` at most `max_neighbours` other indexes with their cosines,
/// nearest first.
pub fn find_nearest_neighbours(
    term_vectors: Vec<TermVector>,
    max_neighbours: usize,
) -> Vec<Vec<(usize, f32)>> {
    let term_count = term_vectors.iter().flatten().map(|&(term, _)| term + 1).max().unwrap_or(0);
    let vectors = compute_unit_vectors(term_vectors, term_count);
    let mut postings = vec![Vec::new(); term_count];
    for (index, vector) in vectors.iter().enumerate() {
        for &(term, weight) in vector.iter().take(PROBE_TERM_COUNT) {
            postings[term].push((index, weight));
        }
    }

    // Both buffers are reset to zero after each text.
    let create_buffers = || (vec![0.0_f32; vectors.len()], vec![0.0_f32; term_count]);
    let nearest = |(estimates, query_weights): &mut (Vec<f32>, Vec<f32>),
                   (index, vector): (usize, &TermVector)| {
        let mut candidates = Vec::new();
        for &(term, weight) in vector.iter().take(PROBE_TERM_COUNT) {
            let posting_list = &postings[term];
            let posting_index = posting_list.partition_point(|&(other, _)| other < index);
            for &(other, other_weight) in &posting_list[posting_index.saturating_sub(POSTING_WINDOW)
                ..posting_list.len().min(posting_index + POSTING_WINDOW)]
            {
                if other != index {
                    if estimates[other] == 0.0 {
                        candidates.push(other);
                    }
                    estimates[other] += weight * other_weight;
                }
            }
        }
        let mut nearest: Vec<_> = candidates
            .into_iter()
            .map(|other| (other, std::mem::take(&mut estimates[other])))
            .collect();
        retain_top_weights(&mut nearest, 3 * max_neighbours);

        vector.iter().for_each(|&(term, weight)| query_weights[term] = weight);
        for (other, cosine) in &mut nearest {
            *cosine =
                vectors[*other].iter().map(|&(term, weight)| weight * query_weights[term]).sum();
        }
        vector.iter().for_each(|&(term, _)| query_weights[term] = 0.0);
        retain_top_weights(&mut nearest, max_neighbours);
        nearest.shrink_to_fit();
        nearest
    };
    vectors
        .par_iter()
        .enumerate()
        .with_min_len(MIN_BATCH_SIZE)
        .map_init(create_buffers, nearest)
        .collect()
}

/// Converts `vectors` to TF-IDF unit vectors, each sorted by descending weight.
fn compute_unit_vectors(mut vectors: Vec<TermVector>, term_count: usize) -> Vec<TermVector> {
    let mut document_frequencies = vec![0.0_f32; term_count];
    vectors.iter().flatten().for_each(|&(term, _)| document_frequencies[term] += 1.0);
    let document_count = vectors.len() as f32;
    vectors.par_iter_mut().for_each(|vector| {
        vector.iter_mut().for_each(|(term, weight)| {
            *weight = weight.ln_1p() * ((document_count + 2.0) / document_frequencies[*term]).ln()
        });
        retain_top_weights(vector, MAX_VECTOR_TERMS);
        let norm = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        vector.iter_mut().for_each(|(_, weight)| *weight /= norm);
    });
    vectors
}

fn retain_top_weights(items: &mut Vec<(usize, f32)>, count: usize) {
    let compare_weights =
        |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if items.len() > count {
        items.select_nth_unstable_by(count, compare_weights);
        items.truncate(count);
    }
    items.sort_unstable_by(compare_weights);
}
