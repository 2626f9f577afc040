//! The driver for OpenCode.

use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::conformance::driver::{Driver, ToolSpec};
use crate::conformance::environment::PROJECT;
use crate::conformance::extract::extract_xml_entries;
use crate::conformance::launch::{DUMMY_API_KEY, FileRestoreGuard, LaunchContext};
use crate::conformance::protocol::CHAT_COMPLETIONS;
use crate::conformance::seeded::{HomeGenerator, Relocation, SeedSpec, format_ordered_object};

pub const DRIVER: Driver = Driver {
    id: "opencode",
    configure_command,
    protocol: CHAT_COMPLETIONS,
    extract_listing: |_, request| Ok((extract_xml_entries(request), String::new())),
    has_fixed_builtin_size: true,
    skill_tool: Some(ToolSpec { tool: "skill", parameter: "name" }),
    build_read_call: |file| ("read", json!({"filePath": file})),
    build_search_call: |directory, pattern| {
        ("grep", json!({"pattern": pattern, "path": directory}))
    },
    invocation_prefix: "/",
    root_parent: ".agents",
    lists_descriptions: true,
    can_hide_in_scope: true,
    seed_spec: SeedSpec {
        config_directory: ".config/opencode",
        project_directory: ".opencode",
        relocation: Relocation {
            variable: "XDG_CONFIG_HOME",
            value: "moved",
            config_directory: "moved/opencode",
        },
        instruction_files: &["AGENTS.md"],
        write_items: None,
        write_settings,
        set_variables: Some(set_variables),
    },
};

fn configure_command(
    command: &mut Command,
    context: &LaunchContext,
) -> Result<Option<FileRestoreGuard>> {
    let LaunchContext { url, .. } = *context;
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": format!("{url}/v1"), "apiKey": DUMMY_API_KEY},
        "models": {"mock": {"limit": {"context": 200_000, "output": 8000}}},
    });
    let config =
        json!({"share": "disabled", "enabled_providers": ["mock"], "provider": {"mock": provider}});
    command.args(["run", "--title", "conformance", "-m", "mock/mock"]);
    // Headless, it takes a slash command as an option.
    match context.prompt.strip_prefix('/').and_then(|rest| rest.split_once(' ')) {
        Some((name, arguments)) => command.args(["--command", name, arguments]),
        None => command.arg(context.prompt),
    };
    command.env("OPENCODE_CONFIG_CONTENT", config.to_string()).env("npm_config_offline", "true");
    for feature in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"] {
        command.env(format!("OPENCODE_DISABLE_{feature}"), "true");
    }
    Ok(None)
}

fn set_variables(maker: &mut HomeGenerator) {
    if maker.sample_one_in(10) {
        let switch = maker.pick_random(&[
            "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS",
            "OPENCODE_DISABLE_EXTERNAL_SKILLS",
        ]);
        maker.home.vars.insert(switch.into(), "1".into());
    }
}

fn write_settings(maker: &mut HomeGenerator, opencode: &str) {
    for directory in [opencode, PROJECT] {
        let rules = maker.generate_list(5, |maker| {
            let name = maker.generate_name();
            let pattern = maker.pick_random(&[&name, &name, "a*", "?b*"]).to_owned();
            (pattern, maker.pick_random(&["deny", "deny", "allow", "ask"]).into())
        });
        let file =
            format!("{directory}/{}", maker.pick_random(&["opencode.json", "opencode.jsonc"]));
        maker.add_file(
            &file,
            &format!(r#"{{"permission": {{"skill": {}}}}}"#, format_ordered_object(rules)),
        );
    }
}
