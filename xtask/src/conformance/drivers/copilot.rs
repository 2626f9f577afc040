//! The driver for Copilot CLI.

use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::conformance::driver::{Driver, ToolSpec};
use crate::conformance::extract::{SkillEntries, extract_between};
use crate::conformance::home_spec::HOME;
use crate::conformance::launch::{DUMMY_API_KEY, FileRestoreGuard, LaunchContext};
use crate::conformance::protocol::CHAT_COMPLETIONS;
use crate::conformance::seeded::{HomeGenerator, Relocation, SeedSpec};
use crate::conformance::session::Session;

pub const DRIVER: Driver = Driver {
    id: "copilot",
    configure_command,
    protocol: CHAT_COMPLETIONS,
    extract_listing: |session, request| Ok((extract_entries(session, request), String::new())),
    has_fixed_builtin_size: true,
    skill_tool: Some(ToolSpec { tool: "skill", parameter: "skill" }),
    build_read_call: |file| ("view", json!({"path": file})),
    build_search_call: |directory, pattern| {
        ("grep", json!({"pattern": pattern, "paths": directory, "output_mode": "content"}))
    },
    // Only an interactive session expands `/name`.
    invocation_prefix: "",
    root_parent: ".agents",
    lists_descriptions: true,
    can_hide_in_scope: false,
    seed_spec: SeedSpec {
        config_directory: ".copilot",
        project_directory: ".github",
        relocation: Relocation {
            variable: "COPILOT_HOME",
            value: "moved/copilot",
            config_directory: "moved/copilot",
        },
        instruction_files: &["copilot-instructions.md", "instructions/a/b.instructions.md"],
        write_items: None,
        write_settings,
        set_variables: Some(set_variables),
    },
};

fn configure_command(
    command: &mut Command,
    context: &LaunchContext,
) -> Result<Option<FileRestoreGuard>> {
    // The client may read the temporary directory by default, which would hide a denied read.
    command.args(["--disallow-temp-dir", "-p", context.prompt]);
    command.env("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", context.url));
    command.envs([
        ("COPILOT_PROVIDER_API_KEY", DUMMY_API_KEY),
        ("COPILOT_MODEL", "gpt-4.1"),
        ("COPILOT_OFFLINE", "true"),
        ("COPILOT_AUTO_UPDATE", "false"),
    ]);
    // Otherwise the client unpacks over 200 MB into each home.
    command.env("COPILOT_PKG_CACHE_HOME", std::env::current_exe()?.with_file_name("copilot-cache"));
    Ok(None)
}

/// The line of names that follows the whole entries is built-in text only if it has no other name.
fn extract_entries(session: &Session, request: &str) -> SkillEntries {
    let is_builtin = |entry: &&str| {
        if entry.starts_with("<skill>") {
            return extract_between(entry, "<location>", "</location>") == "builtin";
        }
        let mut names = extract_between(entry, ": ", "\n").split(", ");
        names.all(|name| session.harness.has_builtin_skill(name))
    };
    let list = extract_between(request, "<available_skills>\n", "</available_skills>");
    let (builtin, user) = list.split_inclusive("\n</skill>\n").partition(is_builtin);
    SkillEntries { user, builtin }
}

fn set_variables(generator: &mut HomeGenerator) {
    if generator.sample_one_in(3) {
        let budget = generator.rng.u32(200..5000).to_string();
        generator.home.vars.insert("SKILL_CHAR_BUDGET".into(), budget);
    }
}

fn write_settings(generator: &mut HomeGenerator, config_directory: &str) {
    let disabled_names = generator.generate_list(5, HomeGenerator::generate_name);
    let directories =
        Vec::from_iter(generator.sample_one_in(4).then(|| format!("{HOME}/dotfiles")));
    let settings = json!({"disabledSkills": disabled_names, "skillDirectories": directories});
    generator
        .add_file(&format!("{config_directory}/settings.json"), &format!("// Mine.\n{settings}"));
}
