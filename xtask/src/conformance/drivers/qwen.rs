//! The driver for Qwen Code.

use std::process::Command;

use anyhow::Result;
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use serde_json::json;

use crate::conformance::driver::{Driver, ToolSpec};
use crate::conformance::extract::{SkillEntries, extract_between};
use crate::conformance::launch::{DUMMY_API_KEY, FileRestoreGuard, LaunchContext};
use crate::conformance::protocol::CHAT_COMPLETIONS;
use crate::conformance::seeded::{HomeGenerator, Relocation, SeedSpec};

pub const DRIVER: Driver = Driver {
    id: "qwen",
    configure_command,
    protocol: CHAT_COMPLETIONS,
    extract_listing: |_, request| Ok((extract_entries(request), String::new())),
    has_fixed_builtin_size: true,
    skill_tool: Some(ToolSpec { tool: "skill", parameter: "skill" }),
    // No permission rule matches a path with `..`, so the mock resolves it as a model would.
    build_read_call: |file| ("read_file", json!({"file_path": normalize_path(file)})),
    build_search_call: |directory, pattern| {
        ("grep_search", json!({"pattern": pattern, "path": directory}))
    },
    invocation_prefix: "/",
    root_parent: ".agents",
    lists_descriptions: true,
    can_hide_in_scope: true,
    seed_spec: SeedSpec {
        config_directory: ".qwen",
        project_directory: ".qwen",
        relocation: Relocation {
            variable: "QWEN_HOME",
            value: "moved/qwen",
            config_directory: "moved/qwen",
        },
        instruction_files: &["QWEN.md", "AGENTS.md", "rules/a.md"],
        write_items: Some(write_commands),
        write_settings,
        set_variables: None,
    },
};

fn configure_command(
    command: &mut Command,
    context: &LaunchContext,
) -> Result<Option<FileRestoreGuard>> {
    // The mode named `default` checks the grants. The initial mode, `auto`, reads without them.
    command.args(["--auth-type", "openai", "--approval-mode", "default"]);
    // Headless, the client lists custom commands, as an interactive session does, only if the prompt
    // starts with a slash. It sends an unknown command as text.
    command.args(["-p", &format!("/{}", context.prompt.trim_start_matches('/'))]);
    command.env("OPENAI_BASE_URL", format!("{}/v1", context.url));
    command.envs([
        ("OPENAI_API_KEY", DUMMY_API_KEY),
        ("OPENAI_MODEL", "mock"),
        ("QWEN_USAGE_STATISTICS_ENABLED", "false"),
    ]);
    Ok(None)
}

fn normalize_path(path: &Utf8Path) -> Utf8PathBuf {
    let mut normalized = Utf8PathBuf::new();
    for component in path.components() {
        match component {
            Utf8Component::ParentDir => _ = normalized.pop(),
            _ => normalized.push(component),
        }
    }
    normalized
}

fn extract_entries(request: &str) -> SkillEntries {
    let is_builtin =
        |entry: &&str| extract_between(entry, "<location>", "</location>").trim() == "bundled";
    // Commands are in a second block.
    let blocks = request.split("<available_skills>\n").skip(1);
    let lists = blocks.filter_map(|rest| Some(rest.split_once("</available_skills>")?.0));
    let (builtin, user) =
        lists.flat_map(|list| list.split_inclusive("\n</skill>\n")).partition(is_builtin);
    SkillEntries { user, builtin }
}

fn write_commands(generator: &mut HomeGenerator, config_directory: &str) {
    for _ in 0..generator.rng.usize(..5) {
        let directory = generator.pick_random(&[config_directory, "work/app/.qwen"]);
        let (extension, text) = generator.pick_random(&[
            ("md", "---\ndescription: Sorts <mail>\n---\nSort it.\n"),
            ("md", "---\ndescription: Hidden\ndisable-model-invocation: true\n---\nSort it.\n"),
            ("md", "Sort it.\n"),
            ("toml", "description = \"Sorts mail\"\nprompt = \"Sort it.\"\n"),
        ]);
        let (subdirectory, name) =
            (generator.pick_random(&["", "sub/"]), generator.generate_name());
        generator.add_file(&format!("{directory}/commands/{subdirectory}{name}.{extension}"), text);
    }
}

fn write_settings(generator: &mut HomeGenerator, config_directory: &str) {
    for directory in [config_directory, "work/app/.qwen"] {
        let disabled_names =
            generator.generate_list(5, |generator| generator.generate_name().to_uppercase());
        let directories = Vec::from_iter(generator.sample_one_in(6).then_some("~/dotfiles"));
        let settings = json!({"skills": {"disabled": disabled_names, "directories": directories}});
        generator.add_file(&format!("{directory}/settings.json"), &format!("// Mine.\n{settings}"));
    }
}
