//! JSON files that are parsed with byte spans and edited in place.

pub(crate) mod applied;
mod claim;
mod document;
pub(crate) mod edit;
pub(crate) mod reconcile;
mod splice;

pub(crate) use document::{Document, Syntax, as_string, inspect_file, strip_version};
