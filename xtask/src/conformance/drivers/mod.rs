//! The registry of clients, with one module for each.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod pi;
mod qwen;

use super::driver::Driver;

/// The order is an input of the home generator: changing it changes the home of every seed.
pub const DRIVERS: &[&Driver] = &[
    &claude::DRIVER,
    &codex::DRIVER,
    &gemini::DRIVER,
    &opencode::DRIVER,
    &pi::DRIVER,
    &copilot::DRIVER,
    &qwen::DRIVER,
];
