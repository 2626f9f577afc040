//! The plan: every change represented as data, with its reason.

mod builder;
mod exposure;
mod moves;
mod policy;
mod preflight;
mod project_guard;
mod replaced_files;
pub mod saved;
mod steps;
mod worktrees;

pub(crate) use self::builder::PlanBuilder;
pub(crate) use self::exposure::find_exposure_conflict;
pub(crate) use self::moves::{Moves, apply_moves};
pub(crate) use self::project_guard::reject_external_writes;
pub(crate) use self::replaced_files::describe_replaced_files;
pub use self::steps::{Plan, Step};
