//! The cost of an item when it is used: its body on activation, its other files on demand.

use std::iter::Sum;

use rayon::prelude::*;
use serde::Serialize;
use skillc_core::file_tree;
use skillc_core::item::{SKILL_FILE, read_body};
use skillc_core::marker::MARKER_FILE;
use skillc_disk::{FileType, FsEntry, Snapshot};
use skillc_harness::Listing;

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct ActivationSize {
    pub body_chars: usize,
    #[serde(rename = "files")]
    pub file_count: usize,
    pub file_bytes: u64,
}

/// The aggregate activation sizes of all entries in a listing.
#[derive(Debug, Serialize)]
pub struct ActivationStats {
    #[serde(rename = "bodies")]
    pub body_count: usize,
    pub median_body_chars: usize,
    #[serde(flatten)]
    pub total: ActivationSize,
}

impl ActivationSize {
    pub fn from_document(document: &FsEntry, snapshot: &Snapshot) -> Self {
        let directory = document.get_path().parent().filter(|_| document.get_name() == SKILL_FILE);
        let list_tree_files = |entry: FsEntry| file_tree::list_files(&entry).unwrap_or_default();
        // An overlay contains a symlink to each entry of the original skill.
        let files = (directory
            .and_then(|directory| snapshot.resolve_entry(directory))
            .into_iter()
            .flat_map(list_tree_files))
        .filter(|tree_file| !matches!(tree_file.path.as_str(), SKILL_FILE | MARKER_FILE))
        .filter_map(|tree_file| snapshot.follow_symlink(&tree_file.entry))
        .flat_map(list_tree_files)
        .filter(|tree_file| tree_file.entry.get_file_type() == FileType::File)
        .map(|tree_file| Self {
            body_chars: 0,
            file_count: 1,
            file_bytes: tree_file.entry.get_size(),
        });
        Self { body_chars: read_body(document).chars().count(), ..files.sum() }
    }
}

impl Sum for ActivationSize {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |a, b| Self {
            body_chars: a.body_chars + b.body_chars,
            file_count: a.file_count + b.file_count,
            file_bytes: a.file_bytes + b.file_bytes,
        })
    }
}

impl ActivationStats {
    pub fn from_listing(listing: &Listing, snapshot: &Snapshot) -> Self {
        let entries = listing.entries.par_iter().chain(&listing.agents);
        let mut sizes: Vec<_> = entries
            .filter_map(|entry| {
                Some(ActivationSize::from_document(
                    &snapshot.resolve_entry(&entry.canonical_path)?,
                    snapshot,
                ))
            })
            .collect();
        sizes.sort_by_key(|size| size.body_chars);
        Self {
            body_count: sizes.len(),
            median_body_chars: sizes.get(sizes.len() / 2).map_or(0, |size| size.body_chars),
            total: sizes.into_iter().sum(),
        }
    }
}
