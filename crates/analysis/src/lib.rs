//! Read-only users of the compiler: checks, advice, costs, lookups and the first manifest.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

pub mod catalogue;
pub mod check;
pub mod cost;
pub mod doctor;
pub mod drift;
pub mod eval;
pub mod explain;
pub mod hook_cache;
pub mod hook_summary;
pub mod init;
pub mod item_table;
pub mod mode_editor;
mod omissions;
pub mod plan_summary;
pub mod references;
mod sessions;
pub mod source_changes;
