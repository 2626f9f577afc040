//! Runs Claude Code in print mode.

use serde_json::Value as Json;

use crate::client::headless::{HeadlessContext, HeadlessOptions, HeadlessSpec, OutputEvent};
use crate::json::get_string;

pub(super) static SPEC: HeadlessSpec = HeadlessSpec {
    program: "claude",
    build_options,
    run_id_key: "sessionId",
    mention_prefix: Some('@'),
    parse_event,
    sign_in_instruction: "run `claude auth login`",
};

fn build_options(context: &HeadlessContext) -> HeadlessOptions {
    let options = HeadlessOptions::from_arguments(&[
        &["--print", "--output-format", "stream-json", "--verbose"],
        &["--session-id", context.run_id],
        &["--max-turns", &context.max_turns.to_string()],
        &["--tools", "Skill,Read,Grep,Glob", "--strict-mcp-config"],
        // Reads are not approved here, so that a missing grant shows as a miss.
        &["--allowedTools", "Skill", "--permission-mode", "dontAsk"],
        &["--settings", r#"{"disableSkillShellExecution":true}"#],
    ]);
    // With these the client takes itself for a nested session, or writes no transcript.
    let removed_variables =
        &["CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SKIP_PROMPT_HISTORY"];
    HeadlessOptions { removed_variables, ..options }
}

fn parse_event(event: &Json) -> Option<OutputEvent> {
    match (get_string(&event["type"]), get_string(&event["subtype"])) {
        ("result", "error_max_turns") => Some(OutputEvent::TurnLimit),
        ("result", subtype) if event["is_error"] == true => {
            let message = event["result"].as_str().or(event["errors"][0].as_str());
            Some(OutputEvent::Error(message.unwrap_or(subtype).into()))
        }
        ("system", "api_retry") => Some(OutputEvent::Error(format!(
            "{} (HTTP status {})",
            get_string(&event["error"]),
            event["error_status"]
        ))),
        _ => None,
    }
}
