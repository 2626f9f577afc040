//! The driver for Codex.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value as Json, json};

use crate::conformance::driver::{Driver, format_shell_command};
use crate::conformance::extract::{SkillEntries, extract_between};
use crate::conformance::home_spec::HOME;
use crate::conformance::launch::{DUMMY_API_KEY, FileRestoreGuard, LaunchContext};
use crate::conformance::protocol::{PROMPT_TOKENS, Protocol, ToolCall};
use crate::conformance::seeded::{HomeGenerator, Relocation, SeedSpec};
use crate::conformance::session::Session;

pub const DRIVER: Driver = Driver {
    id: "codex",
    configure_command,
    protocol: Protocol {
        endpoint: "/responses",
        requires_tools: false,
        build_events: build_responses_events,
        terminator: "",
    },
    extract_listing,
    has_fixed_builtin_size: true,
    skill_tool: None,
    build_read_call: |file| {
        ("exec_command", json!({"cmd": format_shell_command(&["cat", file.as_str()])}))
    },
    build_search_call: |directory, pattern| {
        (
            "exec_command",
            json!({"cmd": format_shell_command(&["grep", "-ri", pattern, directory.as_str()])}),
        )
    },
    invocation_prefix: "$",
    root_parent: ".agents",
    // Codex omits all descriptions by default.
    lists_descriptions: false,
    can_hide_in_scope: false,
    seed_spec: SeedSpec {
        config_directory: ".codex",
        project_directory: ".codex",
        relocation: Relocation {
            variable: "CODEX_HOME",
            value: "moved/codex",
            config_directory: "moved/codex",
        },
        instruction_files: &["AGENTS.md"],
        write_items: None,
        write_settings,
        set_variables: None,
    },
};

fn configure_command(
    command: &mut Command,
    context: &LaunchContext,
) -> Result<Option<FileRestoreGuard>> {
    let LaunchContext { url, .. } = *context;
    let provider =
        format!(r#"model_providers.mock={{name="mock",base_url="{url}/v1",env_key="MOCK_KEY"}}"#);
    command.args(["exec", "--skip-git-repo-check"]).env("MOCK_KEY", DUMMY_API_KEY);
    for setting in [&provider, "model_provider=mock", "analytics.enabled=false"] {
        command.args(["-c", setting]);
    }
    command.arg(context.prompt);
    Ok(None)
}

fn build_responses_events(call: Option<&ToolCall>, id: &str) -> Vec<Json> {
    let item = match call {
        Some(ToolCall { tool, input: Json::String(input) }) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": tool, "input": input})
        }
        Some(ToolCall { tool, input }) => {
            json!({"type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string()})
        }
        None => {
            let content = json!([{"type": "output_text", "text": "done"}]);
            json!({"type": "message", "role": "assistant", "id": id, "content": content})
        }
    };
    let usage = json!({"input_tokens": PROMPT_TOKENS, "output_tokens": 1, "total_tokens": PROMPT_TOKENS + 1});
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

fn extract_listing(_session: &Session, request: &str) -> Result<(SkillEntries, String)> {
    let block = extract_between(request, "<skills_instructions>", "</skills_instructions>");
    let system = block
        .lines()
        .find(|line| line.ends_with("/.system`"))
        .map(|line| extract_between(line, "`", "`"));
    let is_builtin = |line: &&str| {
        line.rsplit_once("(file: ").is_some_and(|(_, locator)| locator.split('/').next() == system)
    };
    let entries = block.split_inclusive('\n').filter(|line| line.ends_with("/SKILL.md)\n"));
    let (builtin, own) = entries.partition(is_builtin);
    Ok((SkillEntries { user: own, builtin }, String::new()))
}

fn write_settings(maker: &mut HomeGenerator, codex: &str) {
    maker.generate_codex_config(&format!("{codex}/config.toml"));
}

impl HomeGenerator {
    fn generate_codex_config(&mut self, file: &str) {
        let mut lines = Vec::new();
        match self.rng.u8(..8) {
            0 => lines.push(format!(
                "model = {:?}",
                self.pick_random(&["gpt-5.5", "gpt-6.2-sol", "unknown"])
            )),
            1 | 2 => {
                lines.push(format!("model_context_window = {}", self.rng.u32(40_000..100_000)))
            }
            3..6 => lines.push(format!("skills.max_context_tokens = {}", self.rng.u32(150..1500))),
            _ => {}
        }
        if !self.sample_one_in(3) {
            lines.push("features.omit_skill_descriptions = false".into());
        }
        if self.sample_one_in(5) {
            lines.push("skills.bundled.enabled = false".into());
        }
        let rules = self.generate_list(8, |generator| {
            let path = format!(
                "{HOME}/{}/SKILL.md",
                generator.pick_random(&generator.generated_skills.clone())
            );
            let selectors = [
                format!("name = {}", json!(generator.generate_name())),
                format!("path = {}", json!(path)),
            ];
            format!(
                "{{ {}, enabled = {} }}",
                generator.pick_random(&selectors),
                generator.sample_one_in(4)
            )
        });
        lines.push(format!("skills.config = [{}]\n", rules.join(", ")));
        self.add_file(file, &lines.join("\n"));
    }
}
