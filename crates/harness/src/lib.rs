//! What each coding agent reads, sends, lets one configure and logs.
//!
//! Each module of `clients` implements `client::Client`, and `registry` lists them. `harness`,
//! `document`, `settings` and `usage` are the public interface above the registry. All other
//! modules are below the clients, and receive registry data as parameters.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod client;
mod clients;
pub mod diagnostics;
mod document;
mod env;
mod extension;
pub mod frontmatter;
mod harness;
pub mod headless;
mod json;
mod json_edit;
mod kind;
mod lines;
mod listing;
mod logs;
mod managed_block;
mod plugin;
mod registry;
pub mod settings;
mod shallow_json;
mod spec;
#[cfg(test)]
mod testing;
mod tokens;
pub mod usage;

pub use document::DocumentFrontmatter;
pub use env::Env;
pub use extension::{ExtensionFiles, ExtensionRequest, LazyItem, PluginItemRule};
pub use frontmatter::{Frontmatter, MAX_DOCUMENT_BYTES};
pub use harness::{Harness, Listing};
pub use kind::{ItemKind, MARKER_FILE};
pub use listing::entry::ListingEntry;
pub use listing::filter::ListingFilter;
pub use listing::model::{InstructionFile, ListingQuery, RejectedFile};
pub use listing::status::EntryStatus;
pub use listing::uncounted::{SourceOrigin, UncountedKind, UncountedSource};
pub use listing::warnings::ListingWarning;
pub use plugin::{Plugin, PluginItem, PluginItemState};
pub use spec::{SHARED_PROJECT_ROOT, get_shared_root, is_reserved};
pub use tokens::TokenRatio;
