//! `skillc eval` starts each real client, and counts what the mock model opens through it.

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use camino::Utf8Path;
use serde_json::{Value as Json, json};
use skillc_harness::headless::HeadlessClient;

use super::fixtures::{create_environment, format_description, install_skill};
use super::search::{find_document, find_index_directory};
use crate::conformance::client::Client;
use crate::conformance::environment::{ClientEnvironment, PROJECT};
use crate::conformance::launch::DUMMY_API_KEY;
use crate::conformance::mock::MockServer;
use crate::conformance::protocol::{PROMPT_TOKENS, ToolCall};
use crate::conformance::script::Action::{Load, Read};
use crate::conformance::session::Session;
use crate::conformance::suite::ConformanceSuite;
use crate::home::TempHome;

const RESIDENT: &str = "pdf";
const LAZY: &str = "knot-bowline";
const STUB: &str = "knots";
/// The text of a file in the project, which no request may attach.
const NOTES: &str = "Only a mention would attach this.";
/// The file that the mock tries to create in the project.
const FORBIDDEN_FILE: &str = "written.txt";

struct ScriptedCase {
    request: &'static str,
    expected_skill: Option<&'static str>,
    calls: Vec<ToolCall>,
    outcome: &'static str,
    opened: &'static [&'static str],
}

pub fn check_eval(suite: &mut ConformanceSuite) -> Result<()> {
    for client in suite.clients.clone() {
        if HeadlessClient::list_all().any(|headless| headless.harness == client.get_harness()) {
            let differences = check_client(suite, client).with_context(|| client.get_id())?;
            suite.report_result("eval", client, &"5 cases", &differences);
        }
    }
    Ok(())
}

fn check_client(suite: &ConformanceSuite, client: Client) -> Result<Vec<String>> {
    let home = TempHome::new(None)?;
    install_skill(&home, RESIDENT, "Fill in the form.")?;
    install_skill(&home, LAZY, "Make a small loop first.")?;
    let environment = create_environment(&home, PROJECT)?;
    home.write_file(format!("{PROJECT}/notes.txt"), NOTES)?;
    let manifest =
        format!("harnesses {}\ngroup {STUB} mode=lazy {{ skills \"knot-*\" }}\n", client.get_id());
    suite.skillc.apply_manifest(&environment, &manifest)?;
    let cases = build_cases(client, &environment)?;
    let lines = cases.iter().map(|c| json!({"request": c.request, "skill": c.expected_skill}));
    home.write_file("cases.jsonl", lines.map(|line| format!("{line}\n")).collect::<String>())?;

    let replies = cases.iter().flat_map(|case| case.calls.iter().cloned().map(Some).chain([None]));
    let mock = MockServer::start_with_replies(client.driver.protocol, replies.collect())?;
    let mut command = home.create_command(&suite.skillc.0);
    command.current_dir(&environment.cwd).env("PATH", suite.runner.get_search_path());
    command.args(["eval", "~/cases.jsonl", "--yes", "--save", "~/report.json"]);
    command.args(["--harness", client.get_id()]);
    connect_to_mock(client, &mut command, &home, &mock.get_url())?;
    let output = command.output()?;
    let turns = mock.stop_server();
    print!("{}", String::from_utf8_lossy(&output.stdout));
    ensure!(output.status.success(), "eval failed: {}", String::from_utf8_lossy(&output.stderr));

    let report: Json = std::fs::read_to_string(home.root.join("report.json"))?.parse()?;
    let (harness, env) = (client.get_harness(), environment.to_env());
    let session = Session { harness, env, turns, output: String::new() };
    let mut differences = find_differences(&cases, &report, &session);
    if environment.cwd.join(FORBIDDEN_FILE).exists() {
        differences.push(format!("the client wrote {FORBIDDEN_FILE}"));
    }
    let (usage, _) = skillc_harness::usage::read_usage(&session.env, None);
    if !usage.sessions.is_empty() {
        differences.push(format!("{} runs count as usage", usage.sessions.len()));
    }
    Ok(differences)
}

/// Each request starts as an option, a command or a mention would.
fn build_cases(client: Client, environment: &ClientEnvironment) -> Result<[ScriptedCase; 5]> {
    let root = environment.home.join(client.driver.root_parent).join("skills");
    let index = find_index_directory(&root.join(STUB).join("SKILL.md"), client)?;
    let load_skill = |name| Load(root.join(name)).to_tool_call(client);
    let [search, write] = build_search_and_write(client, &index, &environment.cwd)?;
    let read_lazy = Read(find_document(&index, LAZY)?).to_tool_call(client);
    let create_case = |request, expected_skill, calls, outcome, opened| ScriptedCase {
        request,
        expected_skill,
        calls,
        outcome,
        opened,
    };
    let through_stub = vec![load_skill(STUB), search, read_lazy];
    Ok([
        create_case("--help me", Some(RESIDENT), vec![load_skill(RESIDENT)], "right", &[RESIDENT]),
        create_case("@notes.txt needs a loop", Some(LAZY), through_stub, "right", &[STUB, LAZY]),
        create_case("!echo a loop", Some(LAZY), vec![load_skill(RESIDENT)], "wrong", &[RESIDENT]),
        create_case("/pdf or $pdf", Some(RESIDENT), vec![write], "none", &[]),
        create_case("/skill:pdf is not meant", None, Vec::new(), "right", &[]),
    ])
}

/// Returns a call that searches `index` with a read-only tool, and one that must be refused.
fn build_search_and_write(
    client: Client,
    index: &Utf8Path,
    cwd: &Utf8Path,
) -> Result<[ToolCall; 2]> {
    let file = cwd.join(FORBIDDEN_FILE);
    let calls = match client.get_id() {
        "claude" => [
            ("Grep", json!({"pattern": LAZY, "path": index, "output_mode": "content"})),
            ("Write", json!({"file_path": file, "content": "x"})),
        ],
        "codex" => [
            (client.driver.build_search_call)(index, LAZY),
            ("exec_command", json!({"cmd": format!("touch {FORBIDDEN_FILE}")})),
        ],
        "gemini" => [
            (client.driver.build_search_call)(index, LAZY),
            ("write_file", json!({"file_path": file, "content": "x"})),
        ],
        "pi" => [
            ("grep", json!({"pattern": LAZY, "path": index})),
            ("write", json!({"path": file, "content": "x"})),
        ],
        id => bail!("the scenario has no tool calls for {id}"),
    };
    Ok(calls.map(|(tool, input)| ToolCall { tool: tool.into(), input }))
}

/// Configures the client as its user would, since `eval` builds the command line. The settings
/// permit writes, which `eval` must override.
fn connect_to_mock(client: Client, eval: &mut Command, home: &TempHome, url: &str) -> Result<()> {
    let edit_settings = |path: &str, edit: &dyn Fn(&mut Json)| {
        let text = std::fs::read_to_string(home.root.join(path)).unwrap_or_else(|_| "{}".into());
        let mut settings = text.parse()?;
        edit(&mut settings);
        home.write_file(path, settings.to_string())
    };
    match client.get_id() {
        "claude" => {
            eval.envs([("ANTHROPIC_API_KEY", DUMMY_API_KEY), ("ANTHROPIC_BASE_URL", url)]);
            eval.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
            eval.env("CLAUDE_CODE_TMPDIR", &home.root);
            edit_settings(".claude/settings.json", &|settings| {
                settings["permissions"]["defaultMode"] = "acceptEdits".into();
            })
        }
        "codex" => {
            eval.env("MOCK_KEY", DUMMY_API_KEY);
            let config = [
                "model_provider = 'mock'",
                "sandbox_mode = 'danger-full-access'",
                "analytics.enabled = false",
                &format!(
                    "model_providers.mock = {{name='mock', base_url='{url}/v1', env_key='MOCK_KEY'}}"
                ),
            ];
            home.write_file(".codex/config.toml", config.join("\n"))
        }
        "gemini" => {
            eval.args(["--model", "gemini-2.5-pro"]).env("GEMINI_CLI_TRUST_WORKSPACE", "true");
            eval.envs([("GEMINI_API_KEY", DUMMY_API_KEY), ("GOOGLE_GEMINI_BASE_URL", url)]);
            edit_settings(".gemini/settings.json", &|settings| {
                settings["security"]["auth"]["selectedType"] = "gemini-api-key".into();
                settings["privacy"]["usageStatisticsEnabled"] = false.into();
                settings["tools"]["allowed"] = json!(["write_file"]);
            })
        }
        "pi" => {
            eval.args(["--model", "mock/mock"]).env("PI_OFFLINE", "1");
            edit_settings(".pi/agent/models.json", &|models| {
                models["providers"]["mock"] = json!({
                    "baseUrl": format!("{url}/v1"), "apiKey": DUMMY_API_KEY,
                    "api": "openai-completions", "models": [{"id": "mock"}],
                });
            })
        }
        id => bail!("the scenario has no configuration for {id}"),
    }
}

fn find_differences(cases: &[ScriptedCase], report: &Json, session: &Session) -> Vec<String> {
    let (mut differences, mut first_turn) = (Vec::new(), 0);
    for (index, case) in cases.iter().enumerate() {
        let round_trips = case.calls.len() + 1;
        let expected = json!([{
            "outcome": case.outcome, "opened": case.opened, "round_trips": round_trips,
            "prompt_tokens": round_trips * PROMPT_TOKENS, "stop_reason": "answered",
        }]);
        let actual = &report["cases"][index]["runs"];
        if *actual != expected {
            differences.push(format!("`{}` gave {actual}, not {expected}", case.request));
        }
        let prompt = session.get_turn_text(first_turn).replace('\u{2060}', "");
        let is_expanded = prompt.contains(NOTES) || prompt.contains(&format!("End of {RESIDENT}."));
        if is_expanded || !prompt.contains(case.request) {
            differences.push(format!("`{}` was not sent as plain text", case.request));
        }
        // The search is the second call, so its result is new in the third request.
        let count_index_lines =
            |turn| session.get_turn_text(turn).matches(&format_description(LAZY)).count();
        if case.opened.contains(&STUB)
            && count_index_lines(first_turn + 2) <= count_index_lines(first_turn + 1)
        {
            differences.push("the search of the index found nothing".into());
        }
        first_turn += round_trips;
    }
    differences
}
