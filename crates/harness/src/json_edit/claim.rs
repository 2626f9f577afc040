//! Updates the record of a settings file that skillc also edits on other machines.

use std::collections::BTreeSet;

use super::applied::{AppliedEdit, AppliedEdits, OriginalContainer};
use super::edit::Edit;

impl AppliedEdits {
    /// Records each of `edits`, which the file must already satisfy, so that it is removed once it
    /// is no longer desired, with any container that this leaves empty.
    pub fn claim_edits(&mut self, edits: &[Edit]) {
        let mut recorded_edits = BTreeSet::from_iter(self.list_edits());
        for edit in edits.iter().filter(|&edit| recorded_edits.insert(edit.clone())) {
            let keys = edit.get_container_keys();
            for container_keys in (1..=keys.len()).map(|depth| &keys[..depth]) {
                if self.containers.iter().all(|(recorded_keys, _)| recorded_keys != container_keys)
                {
                    self.record_container(container_keys, OriginalContainer::Created);
                }
            }
            self.entries.push(AppliedEdit { edit: edit.clone(), previous_value: None });
        }
        self.normalize_record();
    }

    /// Drops `edits`, which another machine has reverted, so that their containers stay as that
    /// machine left them.
    pub fn forget_edits(&mut self, edits: &[Edit]) {
        let edits = BTreeSet::from_iter(edits);
        self.entries.retain(|applied_edit| !edits.contains(&applied_edit.edit));
        self.normalize_record();
    }
}
