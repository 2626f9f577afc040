//! The actions that the mock requests through each client's tools, and the check that they
//! succeeded.

use std::fs;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use serde_json::json;

use super::client::Client;
use super::driver::ToolSpec;
use super::protocol::ToolCall;
use super::session::Session;

#[derive(Clone)]
pub enum Action {
    /// Loads the installed skill in this directory, by name if the client has a skill tool.
    Load(Utf8PathBuf),
    Read(Utf8PathBuf),
    /// Searches `directory` for `pattern`; the result must contain `expected`.
    Search {
        directory: Utf8PathBuf,
        pattern: String,
        expected: String,
    },
}

impl Action {
    pub fn to_tool_call(&self, client: Client) -> ToolCall {
        let driver = client.driver;
        let (tool, input) = match (self, driver.skill_tool) {
            (Self::Load(directory), Some(ToolSpec { tool, parameter })) => {
                (tool, json!({parameter: directory.file_name()}))
            }
            (Self::Search { directory, pattern, .. }, _) => {
                (driver.build_search_call)(directory, pattern)
            }
            _ => (driver.build_read_call)(&self.get_path()),
        };
        ToolCall { tool: tool.into(), input }
    }

    fn get_path(&self) -> Utf8PathBuf {
        match self {
            Self::Load(directory) => directory.join("SKILL.md"),
            Self::Read(path) | Self::Search { directory: path, .. } => path.clone(),
        }
    }

    /// The text that the action's result adds to the request: for a file, its last line.
    fn read_expected_text(&self) -> Result<String> {
        if let Self::Search { expected, .. } = self {
            return Ok(expected.clone());
        }
        let file = self.get_path();
        let text = fs::read_to_string(&file).with_context(|| format!("cannot read {file}"))?;
        Ok(text.trim_end().lines().last().unwrap_or_default().into())
    }
}

/// Returns a message for each of `actions` whose result did not reach the model. In a headless run, a
/// permission prompt is a denial.
pub fn find_failed_actions(session: &Session, actions: &[Action]) -> Result<Vec<String>> {
    let mut failures = Vec::new();
    for (turn, action) in actions.iter().enumerate() {
        let expected = action.read_expected_text()?;
        let [before, after] = [turn, turn + 1].map(|turn| session.get_turn_text(turn));
        if after.matches(&expected).count() <= before.matches(&expected).count() {
            let response_lines: Vec<_> =
                after.lines().filter(|line| !before.contains(line)).collect();
            failures.push(format!(
                "did not open {}: {:.600}",
                action.get_path(),
                response_lines.join(" ")
            ));
        }
    }
    Ok(failures)
}
