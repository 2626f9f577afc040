//! Omits the notes that an earlier apply has already shown.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use camino::Utf8Path;
use skillc_disk::history;

/// If the hash function changes between releases, each note is merely shown once more.
pub type NoteDigests = BTreeSet<u64>;

#[derive(Default)]
pub struct NoteFilter {
    previous_digests: NoteDigests,
    /// The notes that still hold, and that this plan or an earlier one has shown.
    pub shown_digests: NoteDigests,
    verbose: bool,
}

impl NoteFilter {
    /// Reads the digests from the newest history entry. If it is unreadable, every note is shown.
    pub fn from_history(state_directory: &Utf8Path, verbose: bool) -> Self {
        let latest = history::read_latest_metadata(state_directory).ok().flatten();
        let previous_digests = latest.map(|metadata| metadata.shown_notes).unwrap_or_default();
        Self { previous_digests, verbose, ..Self::default() }
    }

    /// Records the note with `content`, and returns whether to show it. `is_relevant` says whether it
    /// concerns this plan.
    pub fn admit_note(&mut self, content: impl Hash, is_relevant: bool) -> bool {
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(content);
        let was_shown = self.previous_digests.contains(&digest);
        self.shown_digests.extend((was_shown || is_relevant).then_some(digest));
        is_relevant && (self.verbose || !was_shown)
    }
}
