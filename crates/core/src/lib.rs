//! The skillc compiler: from a manifest and installed skills to a plan.
//!
//! The entry points are [`analyze_items`], [`plan_apply`] and [`plan_eject`]. Every stage reads the disk
//! through a snapshot, and none writes or reads the environment.
//! `docs/internals/architecture.md` gives the order of the modules.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod budget;
pub mod chezmoi;
mod compile;
mod context;
pub mod diff;
pub mod directories;
mod emit;
pub mod file_tree;
pub mod finding;
pub mod finding_code;
mod generate;
pub mod hash;
pub mod item;
pub mod layout;
pub mod lock;
mod lock_line;
pub mod lock_merge;
pub mod marker;
pub mod missing_library;
pub mod options;
mod persist;
mod persisted_state;
pub mod placement;
pub mod plan;
mod prepare;
pub mod provenance;
pub mod reason;
pub mod repository;
pub mod resolve;
pub mod scan;
pub mod sources;
pub mod state;
pub mod templates;
pub mod undo;
pub mod workspace;

pub use compile::{Analysis, Compilation, analyze_items, plan_apply, plan_eject};
pub use context::{CompileInputs, HistoryLoader};
pub use persisted_state::list_pin_conflicts;
