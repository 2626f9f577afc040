//! The record used to revert edits.

use serde::{Deserialize, Serialize};

use super::edit::Edit;

/// The changes that skillc made to one settings file. The only user values that it stores are those
/// that its edits overwrote.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AppliedEdits {
    #[serde(rename = "claims")]
    pub(crate) entries: Vec<AppliedEdit>,
    /// The original state of each enclosing array or object that skillc created or changed.
    pub(crate) containers: Vec<(Vec<String>, OriginalContainer)>,
    pub(crate) created_file: bool,
}

impl AppliedEdits {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn list_edits(&self) -> Vec<Edit> {
        self.entries.iter().map(|applied_edit| applied_edit.edit.clone()).collect()
    }

    pub(crate) fn record_container(&mut self, keys: &[String], original: OriginalContainer) {
        self.containers.retain(|(recorded_keys, _)| recorded_keys != keys);
        self.containers.push((keys.to_vec(), original));
    }

    /// Sorts the record, and removes the containers that no longer enclose an applied edit.
    pub(crate) fn normalize_record(&mut self) {
        self.entries.sort();
        self.containers.retain(|(keys, _)| {
            self.entries
                .iter()
                .any(|applied_edit| applied_edit.edit.get_container_keys().starts_with(keys))
        });
        self.containers.sort();
        self.created_file &= !self.entries.is_empty();
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct AppliedEdit {
    #[serde(flatten)]
    pub(crate) edit: Edit,
    /// The JSON text of the key's previous value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "displaced")]
    pub(crate) previous_value: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum OriginalContainer {
    Created,
    /// The container was empty, with this whitespace before its closing bracket.
    Empty(String),
    /// The value was a string, which the client treats as a map from `*` to that string.
    Shorthand,
}
