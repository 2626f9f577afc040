//! The driver for Gemini CLI.

use std::fs;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value as Json, json};

use crate::conformance::driver::{Driver, ToolSpec};
use crate::conformance::extract::extract_xml_entries;
use crate::conformance::launch::{DUMMY_API_KEY, FileRestoreGuard, LaunchContext};
use crate::conformance::protocol::{PROMPT_TOKENS, Protocol, ToolCall};
use crate::conformance::seeded::{HomeGenerator, Relocation, SeedSpec};

pub const DRIVER: Driver = Driver {
    id: "gemini",
    configure_command,
    protocol: Protocol {
        endpoint: ":streamGenerateContent",
        requires_tools: true,
        build_events,
        terminator: "",
    },
    extract_listing: |_, request| Ok((extract_xml_entries(request), String::new())),
    // Gemini CLI's built-in entries contain its installation path, so their length is not compared.
    has_fixed_builtin_size: false,
    skill_tool: Some(ToolSpec { tool: "activate_skill", parameter: "name" }),
    build_read_call: |file| ("read_file", json!({"file_path": file})),
    build_search_call: |directory, pattern| {
        ("grep_search", json!({"pattern": pattern, "dir_path": directory}))
    },
    invocation_prefix: "/",
    root_parent: ".agents",
    lists_descriptions: true,
    can_hide_in_scope: true,
    seed_spec: SeedSpec {
        config_directory: ".gemini",
        project_directory: ".gemini",
        relocation: Relocation {
            variable: "GEMINI_CLI_HOME",
            value: "moved",
            config_directory: "moved/.gemini",
        },
        instruction_files: &["GEMINI.md"],
        write_items: None,
        write_settings,
        set_variables: None,
    },
};

/// Gemini CLI has no flag for authentication, so this edits its settings file until the returned
/// guard is dropped.
fn configure_command(
    command: &mut Command,
    context: &LaunchContext,
) -> Result<Option<FileRestoreGuard>> {
    let LaunchContext { url, start, harness, .. } = *context;
    let file = harness.get_config_directory(&start.to_env()).join("settings.json");
    let original = fs::read_to_string(&file).ok();
    let mut settings: Json = jsonc_parser::parse_to_serde_value(
        original.as_deref().unwrap_or("{}"),
        &Default::default(),
    )?;
    settings["security"]["auth"]["selectedType"] = "gemini-api-key".into();
    settings["privacy"]["usageStatisticsEnabled"] = false.into();
    settings["general"]["enableAutoUpdate"] = false.into();
    fs::create_dir_all(file.with_file_name(""))?;
    fs::write(&file, settings.to_string())?;
    // A headless run cannot approve skill activation interactively.
    command.args([
        "-m",
        "gemini-2.5-pro",
        "--allowed-tools",
        "activate_skill",
        "-p",
        context.prompt,
    ]);
    command.envs([("GEMINI_API_KEY", DUMMY_API_KEY), ("GOOGLE_GEMINI_BASE_URL", url)]);
    command
        .envs(["GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_TRUST_WORKSPACE"].map(|name| (name, "true")));
    Ok(Some(FileRestoreGuard { file, original }))
}

fn build_events(call: Option<&ToolCall>, _id: &str) -> Vec<Json> {
    let part = match call {
        Some(ToolCall { tool, input }) => json!({"functionCall": {"name": tool, "args": input}}),
        None => json!({"text": "done"}),
    };
    let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
    vec![json!({"candidates": [candidate], "usageMetadata": {"promptTokenCount": PROMPT_TOKENS}})]
}

fn write_settings(maker: &mut HomeGenerator, gemini: &str) {
    for directory in [gemini, "work/app/.gemini"] {
        let disabled = maker.generate_list(5, |maker| maker.generate_name().to_uppercase());
        maker.add_file(
            &format!("{directory}/settings.json"),
            &format!("// Mine.\n{}", json!({"skills": {"disabled": disabled}})),
        );
    }
}
