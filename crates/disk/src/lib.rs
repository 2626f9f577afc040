//! A memoized view of the file system, and the journaled transaction that writes to it.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

pub mod access;
mod atomic_write;
mod error;
#[cfg(debug_assertions)]
pub mod fault;
mod format;
pub mod git;
pub mod history;
mod new_symlink;
pub mod normalization;
mod op;
mod path;
mod platform;
pub mod process;
mod snapshot;
mod transaction;
mod trash;
mod tree;

pub use atomic_write::{write_cache, write_cache_parts, write_new_file, write_output};
pub use error::{Error, Mismatch, RollbackConflict};
pub use new_symlink::create_new_symlink;
pub use op::{Extraction, GeneratedEntry, Op};
pub use path::{compute_absolute_target, join_shared};
pub use platform::{FileStat, FileType, grow_thread_heap};
pub use snapshot::{FsEntry, ReadSet, SiblingReader, Snapshot};
pub use transaction::{HistoryAction, Policy, Receipt, Recovery, Retained, TransactionManager};
pub use trash::generate_entry_names;
pub use tree::compute_fingerprint;
