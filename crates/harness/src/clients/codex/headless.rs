//! Runs `codex exec`.

use serde_json::Value as Json;

use crate::client::headless::{HeadlessContext, HeadlessOptions, HeadlessSpec, OutputEvent};

pub(super) static SPEC: HeadlessSpec = HeadlessSpec {
    program: "codex",
    build_options,
    run_id_key: "thread_source",
    mention_prefix: Some('$'),
    parse_event,
    sign_in_instruction: "run `codex login`",
};

fn build_options(context: &HeadlessContext) -> HeadlessOptions {
    HeadlessOptions::from_arguments(&[
        &["exec", "--json", "--skip-git-repo-check"],
        &["--thread-source", context.run_id],
        // A command that a `.rules` file allows would run outside the sandbox.
        &["--sandbox", "read-only", "--ignore-rules", "-c", r#"approval_policy="never""#],
        &["-c", "features.multi_agent=false", "-c", "features.apps=false"],
    ])
}

fn parse_event(event: &Json) -> Option<OutputEvent> {
    let message = match event["type"].as_str()? {
        "error" => &event["message"],
        "turn.failed" => &event["error"]["message"],
        _ => return None,
    };
    Some(OutputEvent::Error(message.as_str()?.into()))
}
