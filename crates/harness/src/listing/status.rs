//! How much of a listing entry a client sends.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EntryStatus {
    #[serde(rename = "whole")]
    Full,
    /// The description is truncated by a per-description limit or by the budget.
    #[serde(rename = "shortened")]
    Truncated,
    /// A setting or the client's default omits the description.
    NameOnly,
    /// The budget omits the description.
    DescriptionDropped,
    /// The budget omits the whole entry.
    Dropped,
}
