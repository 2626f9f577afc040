//! The driver for Claude Code.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value as Json, json};

use crate::conformance::driver::{Driver, ToolSpec, format_shell_command};
use crate::conformance::environment::PROJECT;
use crate::conformance::extract::{SkillEntries, extract_between};
use crate::conformance::launch::{DUMMY_API_KEY, FileRestoreGuard, LaunchContext};
use crate::conformance::protocol::{PROMPT_TOKENS, Protocol, ToolCall};
use crate::conformance::seeded::{HomeGenerator, Relocation, SeedSpec, format_ordered_object};
use crate::conformance::session::Session;

pub const DRIVER: Driver = Driver {
    id: "claude",
    configure_command,
    protocol: Protocol {
        endpoint: "/messages",
        requires_tools: true,
        build_events: build_messages_events,
        terminator: "",
    },
    extract_listing,
    has_fixed_builtin_size: true,
    skill_tool: Some(ToolSpec { tool: "Skill", parameter: "skill" }),
    build_read_call: |file| ("Read", json!({"file_path": file})),
    build_search_call: |directory, pattern| {
        (
            "Bash",
            json!({"command": format_shell_command(&["grep", "-ri", pattern, directory.as_str()])}),
        )
    },
    invocation_prefix: "/",
    root_parent: ".claude",
    lists_descriptions: true,
    can_hide_in_scope: true,
    seed_spec: SeedSpec {
        config_directory: ".claude",
        project_directory: ".claude",
        relocation: Relocation {
            variable: "CLAUDE_CONFIG_DIR",
            value: "moved/claude",
            config_directory: "moved/claude",
        },
        instruction_files: &["CLAUDE.md", "rules/style.md"],
        write_items: Some(write_items),
        write_settings,
        set_variables: None,
    },
};

/// The skills with which Claude Code ends its list.
const CLAUDE_BUILTINS: &str = "dataviz update-config keybindings-help code-review simplify \
    fewer-permission-prompts loop claude-api workflow-authoring run plugin-authoring init security-review";

fn configure_command(
    command: &mut Command,
    context: &LaunchContext,
) -> Result<Option<FileRestoreGuard>> {
    let LaunchContext { url, scratch, .. } = *context;
    command.args(["-p", context.prompt, "--output-format", "json"]);
    command.envs([
        ("ANTHROPIC_API_KEY", DUMMY_API_KEY),
        ("ANTHROPIC_BASE_URL", url),
        ("CLAUDE_CODE_TMPDIR", scratch.as_str()),
    ]);
    command.envs(
        ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"].map(|name| (name, "1")),
    );
    Ok(None)
}

fn build_messages_events(call: Option<&ToolCall>, id: &str) -> Vec<Json> {
    let (block, delta, stop_reason) = match call {
        Some(ToolCall { tool, input }) => (
            json!({"type": "tool_use", "id": id, "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "done"}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": PROMPT_TOKENS, "output_tokens": 1});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

/// Reads the listings from the session's transcript, because `request` does not delimit them.
fn extract_listing(session: &Session, request: &str) -> Result<(SkillEntries, String)> {
    let file = format!("{}.jsonl", extract_between(&session.output, "\"session_id\":\"", "\""));
    let projects = session.harness.get_config_directory(&session.env).join("projects");
    let transcript = fs::read_dir(projects)?
        .flatten()
        .find_map(|project| fs::read_to_string(project.path().join(&file)).ok());
    let transcript = transcript.context("Claude Code left no transcript")?;
    let records: Vec<Json> = transcript.lines().filter_map(|line| line.parse().ok()).collect();
    let find_record = |kind: &str| {
        records.iter().find(|record| record["attachment"]["type"] == kind).unwrap_or(&Json::Null)
    };

    let skills = &find_record("skill_listing")["attachment"];
    let mut builtins: Vec<&str> = CLAUDE_BUILTINS.split(' ').collect();
    // Each occurs once, so a user's skill with the name of an earlier one ends the suffix.
    let mut take_builtin = |name: &str| {
        let index = builtins.iter().position(|builtin| *builtin == name);
        index.map(|index| builtins.remove(index)).is_some()
    };
    // `names` includes the entries that a mod removed from `content`.
    let names = list_strings(&skills["names"]);
    let builtin_names: Vec<_> = names.iter().rev().take_while(|name| take_builtin(name)).collect();
    let content = skills["content"].as_str().unwrap_or_default();
    // Notices follow the list, after a blank line.
    let lines: Vec<&str> = content.lines().take_while(|line| !line.is_empty()).collect();
    let is_builtin = |line: &&str| builtin_names.iter().any(|name| is_entry_of(line, name));
    let (own, builtin) = lines.split_at(lines.iter().position(is_builtin).unwrap_or(lines.len()));

    let record = find_record("agent_listing_delta");
    let builtins = list_strings(&record["attachment"]["builtInTypes"]);
    let mut agents = match record["rendered"][0]["content"].as_str() {
        Some(text) if !record["textRewritten"].is_null() => split_agent_entries(text),
        _ => list_strings(&record["attachment"]["addedLines"]),
    };
    agents.retain(|entry| !builtins.iter().any(|name| is_entry_of(entry, name)));

    let is_sent = request.contains(content) && agents.iter().all(|line| request.contains(line));
    ensure!(is_sent, "Claude Code's transcript has a listing that its request has not");
    let ended = |lines: &[&str]| lines.iter().flat_map(|&line| [line, "\n"]).collect();
    Ok((SkillEntries { user: ended(own), builtin: ended(builtin) }, ended(&agents)))
}

fn is_entry_of(entry: &str, name: &str) -> bool {
    let rest = entry.strip_prefix("- ").and_then(|rest| rest.strip_prefix(name));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(": "))
}

/// The entries of an agent listing that a mod rewrote. Each ends with the line of its tool list.
fn split_agent_entries(listing: &str) -> Vec<&str> {
    let mut entries = Vec::new();
    let mut rest = listing.find("\n- ").map_or("", |offset| &listing[offset..]);
    while rest.starts_with("\n- ")
        && let Some(tools) = rest.find(" (Tools: ")
    {
        let end = rest[tools..].find('\n').map_or(rest.len(), |length| tools + length);
        entries.push(&rest[1..end]);
        rest = &rest[end..];
    }
    entries
}

fn list_strings(list: &Json) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Json::as_str).collect()
}

fn write_items(maker: &mut HomeGenerator, claude: &str) {
    maker.generate_commands_and_agents(claude);
    maker.generate_plugins(claude);
}

fn write_settings(maker: &mut HomeGenerator, claude: &str) {
    maker.generate_claude_settings(&format!("{claude}/settings.json"), true);
    for file in ["settings.json", "settings.local.json"] {
        if maker.sample_one_in(2) {
            maker.generate_claude_settings(&format!("{PROJECT}/.claude/{file}"), false);
        }
    }
    let usage = maker.generate_list(12, |maker| {
        (maker.generate_name(), json!({"usageCount": maker.rng.u8(1..9), "lastUsedAt": 1000}))
    });
    let state =
        if claude == ".claude" { ".claude.json".into() } else { format!("{claude}/.claude.json") };
    maker.add_file(&state, &json!({"skillUsage": Map::from_iter(usage)}).to_string());
}

impl HomeGenerator {
    fn generate_claude_settings(&mut self, file: &str, is_user_level: bool) {
        let overrides = self.generate_list(8, |generator| {
            (
                generator.generate_name(),
                generator
                    .pick_random(&["on", "name-only", "name-only", "user-invocable-only", "off"])
                    .into(),
            )
        });
        let denied = self.generate_list(6, |generator| {
            format!(
                "{}({})",
                generator.pick_random(&["Agent", "Agent", "Skill"]),
                generator.generate_name()
            )
        });
        let mut plugins = self.plugin_ids.clone();
        self.rng.shuffle(&mut plugins);
        plugins.retain(|_| is_user_level || self.sample_one_in(3));
        let plugins = plugins.into_iter().map(|id| (id, json!(!self.sample_one_in(4)))).collect();

        let mut settings =
            json!({"skillOverrides": Map::from_iter(overrides), "permissions": {"deny": denied}});
        match self.rng.u8(..if is_user_level { 8 } else { 24 }) {
            0 => {
                settings["model"] = self
                    .pick_random(&[
                        "claude-sonnet-4-5",
                        "claude-haiku-4-5",
                        "claude-opus-4-6[1m]",
                        "sonnet",
                    ])
                    .into()
            }
            1 | 2 => {
                settings["skillListingBudgetFraction"] =
                    json!(f64::from(self.rng.u8(21..27)) / 10_000.0)
            }
            3 | 4 => {
                settings["env"] =
                    json!({"SLASH_COMMAND_TOOL_CHAR_BUDGET": self.rng.u32(6500..8000).to_string()})
            }
            5 => {
                settings["disableBundledSkills"] = true.into();
                settings["skillListingBudgetFraction"] = json!(0.0006);
            }
            6 => {
                settings["env"] = json!({"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"});
                settings["skillListingMaxDescChars"] = self.rng.u32(40..400).into();
            }
            8 => settings["skillOverrides"]["beta"] = "invalid".into(),
            _ => {}
        }
        let rest = settings.to_string();
        // Hand-edited files may contain duplicate keys; the last takes precedence.
        let start = r#"{"permissions": {"deny": ["Skill"]}, "enabledPlugins":"#;
        self.add_file(file, &format!("{start} {}, {}", format_ordered_object(plugins), &rest[1..]));
    }
}
