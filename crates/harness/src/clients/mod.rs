//! All that is particular to one client, in a module for each.

mod agents_file;
pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod copilot;
mod forwarder;
#[cfg(test)]
mod forwarder_tests;
pub(crate) mod gemini;
pub(crate) mod generic;
mod known_projects;
pub(crate) mod opencode;
pub(crate) mod pi;
pub(crate) mod qwen;
