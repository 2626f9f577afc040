//! Claude Code's generated plugin: every kind of lazy item stays callable, with and without the mod.

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::fixtures::{create_environment, install_skill};
use crate::conformance::binary::HARNESSES;
use crate::conformance::client::Client;
use crate::conformance::environment::PROJECT;
use crate::conformance::protocol::ToolCall;
use crate::conformance::script::Action::{Load, Search};
use crate::conformance::suite::ConformanceSuite;
use crate::home::TempHome;

const LIBRARY: &str = "my library";
/// The lazy skills and commands that stay installed.
const INSTALLED_SKILLS: [&str; 6] =
    ["review", "with-arguments", "with-fork", "with-hook", "ops:ship", "tidy"];
const AGENT_ENTRY: &str = "- auditor: Audits.\n- fake: entry\n\nMore. (Tools: All tools)";

/// A prompt, the model's tool calls, and a text that a later request must contain.
struct Invocation {
    prompt: &'static str,
    script: Vec<ToolCall>,
    expected: &'static str,
}

pub(super) fn check_plugin(suite: &mut ConformanceSuite, client: Client) -> Result<()> {
    for is_blocked in [false, true] {
        let home = create_home(is_blocked)?;
        let manifest = format!(
            "{}library \"~/{LIBRARY}\"\n\
             group all mode=lazy {{ skills \"*\"; commands \"*\"; agents \"*\" }}\n\
             scope \"~/{PROJECT}\" {{ use with-fork }}\n",
            *HARNESSES
        );
        let elsewhere = create_environment(&home, "work/other")?;
        let applied =
            suite.skillc.apply_manifest(&create_environment(&home, PROJECT)?, &manifest)?;
        let title = if is_blocked { "plugin, with disableAllHooks" } else { "plugin" };

        let directory = home.root.join(".local/share/skillc/build/index/claude");
        let actions = [
            Load(home.root.join(".claude/skills/all")),
            Search { directory, pattern: "greets".into(), expected: "Greets.".into() },
        ];
        let mut run = suite.run_client(client, &elsewhere, Some(&applied), &actions)?;
        let fallback = INSTALLED_SKILLS.into_iter().filter(|_| is_blocked);
        run.check_names(&Vec::from_iter(fallback.chain(["all"])));
        if run.session.get_turn_text(0).contains(AGENT_ENTRY) != is_blocked {
            run.differences.push(format!("the lazy agent is listed: {}", !is_blocked));
        }
        for Invocation { prompt, script, expected } in list_invocations(&home, is_blocked) {
            let session = suite.runner.run_with_prompt(client, &elsewhere, prompt, &script)?;
            if !(0..session.turns.len()).any(|turn| session.get_turn_text(turn).contains(expected))
            {
                run.differences.push(format!("{prompt:?} and {script:?} sent no {expected:?}"));
            }
        }
        suite.report_result(title, client, &run.capture, &run.differences);

        if !is_blocked {
            let mut run =
                suite.run_client(client, &create_environment(&home, "work/app/src")?, None, &[])?;
            run.check_names(&["all", "with-fork", "tidy"]);
            if !run.session.get_turn_text(0).contains("- auditor: Audits this project.") {
                run.differences.push("the project's agent is not listed".into());
            }
            suite.report_result("plugin, below a scope", client, &run.capture, &run.differences);
        }
    }
    Ok(())
}

fn create_home(is_blocked: bool) -> Result<TempHome> {
    let home = TempHome::new(None)?;
    install_skill(&home, "moved", "See `rates.md`.")?;
    home.write_file(".agents/skills/moved/rates.md", "A letter takes one stamp.\n")?;
    install_skill(&home, "review", "Review it the local way.")?;
    let hook = r#"echo '{"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "The hook ran."}}'"#;
    let hooks = json!({"PostToolUse": [{"hooks": [{"type": "command", "command": hook}]}]});
    for (path, keys, body) in [
        ("skills/with-arguments/SKILL.md", "description: Greets.".into(), "Greet $ARGUMENTS now."),
        ("skills/with-fork/SKILL.md", "description: Forks.\ncontext: fork".into(), "Work alone."),
        ("skills/with-hook/SKILL.md", format!("description: Guards.\nhooks: {hooks}"), "Guard it."),
        (
            "skills/with-tools/SKILL.md",
            "description: Marks.\nallowed-tools: Read, Bash(mkdir -v:*)".into(),
            "Mark it.",
        ),
        ("commands/tidy.md", "description: Tidies.".into(), "Tidy up."),
        ("commands/ops/ship.md", "description: Ships.".into(), "Ship the build."),
        (
            "agents/audit.md",
            "name: auditor\ndescription: \"Audits.\\n- fake: entry\\n\\nMore.\"".into(),
            "You audit accounts.",
        ),
    ] {
        home.write_file(format!(".claude/{path}"), format!("---\n{keys}\n---\n{body}\n"))?;
    }
    let agent = "---\nname: auditor\ndescription: Audits this project.\n---\n";
    home.write_file(format!("{PROJECT}/.claude/agents/auditor.md"), agent)?;
    let skill = "---\ndescription: Tidies this project.\n---\n";
    home.write_file(format!("{PROJECT}/.claude/skills/tidy/SKILL.md"), skill)?;
    // The client's own skills alone exceed this budget, so the mod must restore the stub's description.
    let variables = json!({"SLASH_COMMAND_TOOL_CHAR_BUDGET": "6000"});
    let settings = json!({"disableAllHooks": is_blocked, "env": variables});
    home.write_file(".claude/settings.json", settings.to_string())?;
    Ok(home)
}

fn list_invocations(home: &TempHome, is_blocked: bool) -> Vec<Invocation> {
    let build_call = |tool: &str, input: Json| ToolCall { tool: tool.into(), input };
    let call_skill = |name: &str| build_call("Skill", json!({"skill": name, "args": "Ada B"}));
    let read_rates =
        || build_call("Read", json!({"file_path": home.root.join(LIBRARY).join("moved/rates.md")}));
    let agent = json!({"subagent_type": "auditor", "description": "Audit", "prompt": "Begin."});
    let mut cases = vec![
        ("hello", vec![call_skill("moved")], "End of moved."),
        ("/moved", vec![], "End of moved."),
        ("/moved Ada B", vec![], "ARGUMENTS: Ada B"),
        ("/moved", vec![read_rates()], "A letter takes one stamp."),
        (
            "/with-tools",
            vec![build_call("Bash", json!({"command": "mkdir -v marked"}))],
            "created directory",
        ),
        ("/review", vec![], "Review it the local way."),
        ("hello", vec![call_skill("with-arguments")], "Greet Ada B now."),
        ("hello", vec![call_skill("with-fork")], "forked"),
        ("hello", vec![call_skill("ops:ship")], "Ship the build."),
        ("hello", vec![build_call("Agent", agent)], "You audit accounts."),
    ];
    cases.extend((!is_blocked).then(|| ("/with-hook", vec![read_rates()], "The hook ran.")));
    cases
        .into_iter()
        .map(|(prompt, script, expected)| Invocation { prompt, script, expected })
        .collect()
}
