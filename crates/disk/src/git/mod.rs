//! Runs the user's `git` executable, so that their credentials and configuration apply.

mod cache;
mod checkout;
mod command;
mod commit_store;
mod entry;
mod error;
mod fetch;
mod ignored;
mod lfs;
mod object_id;
mod object_reader;
mod prompts;
mod query;
mod repository;
mod spool;
mod submodule;
mod tracked;
mod tree_cache;
mod tree_format;
mod url;

pub use cache::prune_cache;
pub use checkout::{Checkout, fetch_checkout};
pub(crate) use entry::CacheCell;
pub use entry::GitEntry;
pub use error::FetchError;
pub use fetch::FetchRequest;
pub use ignored::{filter_ignored_paths, list_ignored_files, read_filter_attributes};
pub use object_id::ObjectId;
pub use prompts::Prompts;
pub use query::QueryError;
pub use tracked::filter_tracked_paths;
pub use tree_cache::{TreeCache, TreeValue};
pub use url::{SCHEMES, is_plain_rev, mask_credentials, redact_url, strip_credentials};
