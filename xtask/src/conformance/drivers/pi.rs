//! The driver for pi.

use std::fs;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::conformance::driver::{Driver, format_shell_command};
use crate::conformance::extract::extract_xml_entries;
use crate::conformance::launch::{DUMMY_API_KEY, FileRestoreGuard, LaunchContext};
use crate::conformance::protocol::CHAT_COMPLETIONS;
use crate::conformance::seeded::{HomeGenerator, Relocation, SeedSpec};

pub const DRIVER: Driver = Driver {
    id: "pi",
    configure_command,
    protocol: CHAT_COMPLETIONS,
    extract_listing: |_, request| Ok((extract_xml_entries(request), String::new())),
    has_fixed_builtin_size: true,
    skill_tool: None,
    build_read_call: |file| ("read", json!({"path": file})),
    build_search_call: |directory, pattern| {
        (
            "bash",
            json!({"command": format_shell_command(&["grep", "-ri", pattern, directory.as_str()])}),
        )
    },
    invocation_prefix: "/skill:",
    root_parent: ".agents",
    lists_descriptions: true,
    can_hide_in_scope: false,
    seed_spec: SeedSpec {
        config_directory: ".pi/agent",
        project_directory: ".pi",
        relocation: Relocation {
            variable: "PI_CODING_AGENT_DIR",
            value: "moved/pi",
            config_directory: "moved/pi",
        },
        instruction_files: &["AGENTS.md"],
        write_items: None,
        write_settings,
        set_variables: None,
    },
};

/// Registers the mock through an extension, so that the home's settings are not modified.
fn configure_command(
    command: &mut Command,
    context: &LaunchContext,
) -> Result<Option<FileRestoreGuard>> {
    let LaunchContext { url, scratch, .. } = *context;
    let model = json!({
        "id": "mock", "name": "mock", "reasoning": false, "input": ["text"],
        "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
        "contextWindow": 1_000_000, "maxTokens": 8000,
    });
    let provider = json!({"baseUrl": format!("{url}/v1"), "apiKey": DUMMY_API_KEY, "api": "openai-completions", "models": [model]});
    let file = scratch.join("mock.mjs");
    fs::write(&file, format!("export default (pi) => pi.registerProvider('mock', {provider});"))?;
    command.args([
        "--offline",
        "--approve",
        "-e",
        file.as_str(),
        "--provider",
        "mock",
        "--model",
        "mock",
        "-p",
        context.prompt,
    ]);
    Ok(None)
}

fn write_settings(maker: &mut HomeGenerator, pi: &str) {
    for directory in [pi, "work/app/.pi"] {
        let items = maker.generate_list(5, |maker| {
            maker.pick_random(&["!", "!", "-skills/", "+skills/", "!*"]).to_owned()
                + &maker.generate_name()
        });
        let added = maker.sample_one_in(5).then(|| "~/dotfiles".to_owned());
        let skills: Vec<String> = items.into_iter().chain(added).collect();
        maker.add_file(
            &format!("{directory}/settings.json"),
            &json!({"skills": skills}).to_string(),
        );
    }
}
