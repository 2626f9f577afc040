//! The requests and output of one client run.

use serde_json::Value as Json;
use skillc_harness::{Env, Harness};

/// The requests of one run. Each turn contains the results of the earlier tool calls.
pub struct Session {
    pub harness: &'static Harness,
    pub env: Env,
    /// Never empty.
    pub turns: Vec<Json>,
    /// The client's stdout and stderr.
    pub output: String,
}

impl Session {
    /// Concatenates every string in the request at `turn_index`. Empty if the client stopped before
    /// that turn.
    pub fn get_turn_text(&self, turn_index: usize) -> String {
        let mut text = String::new();
        collect_strings(self.turns.get(turn_index).unwrap_or(&Json::Null), &mut text);
        text
    }
}

fn collect_strings(value: &Json, output: &mut String) {
    match value {
        Json::String(text) => output.extend([text, "\n"]),
        Json::Array(items) => items.iter().for_each(|item| collect_strings(item, output)),
        Json::Object(fields) => fields.values().for_each(|field| collect_strings(field, output)),
        _ => {}
    }
}
