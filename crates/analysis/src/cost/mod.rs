//! The cost of a harness's listing, by category.

pub mod activation;
pub mod comparison;
mod estimator;
pub mod measured;
mod totals;

pub use self::estimator::{CostEstimator, list_default_harnesses, list_installed_harnesses};
pub use self::totals::{Cost, CostCategory, Subtotal};
