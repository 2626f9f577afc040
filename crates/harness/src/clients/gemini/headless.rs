//! Runs Gemini CLI, which is headless if its standard input is not a terminal.

use crate::client::headless::{HeadlessContext, HeadlessOptions, HeadlessSpec};

pub(super) static SPEC: HeadlessSpec = HeadlessSpec {
    program: "gemini",
    build_options,
    run_id_key: "sessionId",
    mention_prefix: Some('@'),
    parse_event: |_| None,
    sign_in_instruction: "run `gemini` and enter `/auth`",
};

/// The denial outranks the user's rules and `tools.allowed`, and the approval does not.
const POLICY: &str = r#"[[rule]]
toolName = [
  "replace", "write_file", "run_shell_command", "save_memory", "web_fetch", "google_web_search",
  "invoke_agent", "enter_plan_mode", "mcp_*",
]
decision = "deny"
priority = 999

[[rule]]
toolName = "activate_skill"
decision = "allow"
priority = 0
"#;

fn build_options(context: &HeadlessContext) -> HeadlessOptions {
    let policy_file = context.scratch_directory.join("policy.toml");
    let options = HeadlessOptions::from_arguments(&[
        &["--session-id", context.run_id],
        &["--approval-mode", "default", "--policy", policy_file.as_str()],
        // `--policy` replaces the user's directory unless it is named too.
        &["--policy", context.config_directory.join("policies").as_str()],
    ]);
    HeadlessOptions { files: vec![(policy_file, POLICY.into())], ..options }
}
