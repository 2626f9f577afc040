//! The interface that each module of `drivers` implements.

use std::process::Command;

use anyhow::Result;
use camino::Utf8Path;
use serde_json::Value as Json;

use super::extract::SkillEntries;
use super::launch::{FileRestoreGuard, LaunchContext};
use super::protocol::Protocol;
use super::seeded::SeedSpec;
use super::session::Session;

/// Everything in the conformance suite that is specific to one client.
pub struct Driver {
    /// The harness id, which is also the name of the executable.
    pub id: &'static str,
    /// Adds the arguments and variables for one headless run against the mock. Returns a guard if
    /// it modified a file in the home.
    pub configure_command: fn(&mut Command, &LaunchContext) -> Result<Option<FileRestoreGuard>>,
    pub protocol: Protocol,
    /// Returns the skill entries and the agent entries in `request`, the text of the first turn.
    pub extract_listing: fn(&Session, request: &str) -> Result<(SkillEntries, String)>,
    /// Whether the size of the built-in entries is the same on every machine.
    pub has_fixed_builtin_size: bool,
    /// The tool that loads a skill by name. If `None`, a script reads `SKILL.md` instead.
    pub skill_tool: Option<ToolSpec>,
    /// Returns the tool name and the input of a call that reads `file`.
    pub build_read_call: fn(file: &Utf8Path) -> (&'static str, Json),
    /// Returns the tool name and the input of a call that searches `directory` for `pattern`.
    pub build_search_call: fn(directory: &Utf8Path, pattern: &str) -> (&'static str, Json),
    /// What a user types before a skill's name to invoke it.
    pub invocation_prefix: &'static str,
    /// The directory, in a home or a project, whose `skills` subdirectory the scenarios load from.
    pub root_parent: &'static str,
    /// Whether the listing includes descriptions under default settings.
    pub lists_descriptions: bool,
    /// Whether a scope can hide a globally installed skill.
    pub can_hide_in_scope: bool,
    pub seed_spec: SeedSpec,
}

/// A tool that takes one parameter.
#[derive(Clone, Copy)]
pub struct ToolSpec {
    pub tool: &'static str,
    pub parameter: &'static str,
}

/// Joins `words`, each in single quotes, for a client whose tool takes a shell command.
pub fn format_shell_command(words: &[&str]) -> String {
    let quoted: Vec<_> =
        words.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
    quoted.join(" ")
}
