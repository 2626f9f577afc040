//! The entries of one directory on disk, and their stored form.

use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::normalization::{fold_name, is_folded_ascii};

pub(super) struct DirectoryListing<Node> {
    /// In bytewise order of names.
    pub entries: Vec<(Box<str>, Node)>,
    pub has_non_utf8_names: bool,
    /// The indexes of the entries whose folded name differs from their own, by that name.
    by_folded_name: OnceLock<Box<FxHashMap<String, usize>>>,
    are_names_folded: bool,
}

/// A symlink's target is immutable, so like an entry's type it can change only together with the
/// stat of its directory.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum StoredEntry<'a> {
    Directory,
    File,
    Symlink(&'a str),
}

impl<Node> DirectoryListing<Node> {
    pub fn new(mut entries: Vec<(Box<str>, Node)>, has_non_utf8_names: bool) -> Self {
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let are_names_folded = entries.iter().all(|(name, _)| is_folded_ascii(name));
        Self { entries, has_non_utf8_names, by_folded_name: OnceLock::new(), are_names_folded }
    }

    /// `None` if `to_stored_entry` fails for an entry, or if `entries` omits one.
    pub fn serialize_entries(
        &self,
        to_stored_entry: fn(&Node) -> Option<StoredEntry>,
    ) -> Option<Vec<u8>> {
        let entries = self.entries.iter().map(|(name, node)| Some((name, to_stored_entry(node)?)));
        let entries = entries.collect::<Option<Vec<_>>>().filter(|_| !self.has_non_utf8_names)?;
        postcard::to_stdvec(&entries).ok()
    }

    pub fn find_node(&self, name: &str) -> Option<&Node> {
        Some(&self.entries[self.find_index(name)?].1)
    }

    pub fn find_index(&self, name: &str) -> Option<usize> {
        self.entries.binary_search_by(|(other, _)| (**other).cmp(name)).ok()
    }

    pub fn find_other_spelling(&self, name: &str) -> Option<usize> {
        let index_unfolded_names = || {
            let folded = self.entries.iter().map(|(name, _)| fold_name(name)).zip(0..);
            let changed = folded.filter_map(|(name, index)| match name {
                Cow::Owned(name) => Some((name, index)),
                Cow::Borrowed(_) => None,
            });
            Box::new(changed.collect())
        };
        let folded = fold_name(name);
        let lower_case = || (*folded != *name).then(|| self.find_index(&folded))?;
        if self.are_names_folded {
            return lower_case();
        }
        let by_folded_name = self.by_folded_name.get_or_init(index_unfolded_names);
        by_folded_name.get(&*folded).copied().or_else(lower_case)
    }
}
