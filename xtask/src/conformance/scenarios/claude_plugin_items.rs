//! The items of a Claude Code plugin that the client itself installs and updates from a local git
//! marketplace.

use crate::conformance::launch::DUMMY_API_KEY;
use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};

use super::fixtures::{create_environment, format_skill};
use crate::conformance::client::Client;
use crate::conformance::environment::{ClientEnvironment, PROJECT};
use crate::conformance::protocol::ToolCall;
use crate::conformance::suite::ConformanceSuite;
use crate::home::TempHome;

const MANIFEST: &str = r#"
    harnesses claude
    group outdoors mode=lazy { plugins "garden@yard" }
    exception garden:label mode=resident description="Writes labels."
    exception garden:rake mode=name-only
    exception garden:burn mode=manual
    exception garden:spray mode=off
    exception garden:poison mode=off
    exception garden:fell mode=off
    exception garden:scout mode=resident description="Looks around."
    scope "~/work/app" { use garden:sow garden:poison garden:fell }"#;
const SKILLS: [&str; 8] = ["prune", "sow", "weed", "label", "rake", "burn", "spray", "poison"];
const LISTED: [&str; 3] = ["outdoors", "garden:label", "garden:rake"];

/// A prompt, the model's tool call, a text, and whether a request must contain that text.
type Invocation = (&'static str, Option<ToolCall>, &'static str, bool);

struct Scenario<'a> {
    suite: &'a mut ConformanceSuite,
    client: Client,
    home: TempHome,
}

pub(super) fn check_plugin_items(suite: &mut ConformanceSuite, client: Client) -> Result<()> {
    let mut scenario = Scenario { suite, client, home: TempHome::new(None)? };
    let elsewhere = create_environment(&scenario.home, "work/other")?;
    scenario.install_plugin()?;
    scenario.suite.skillc.apply_manifest(&elsewhere, MANIFEST)?;
    let invocations = [
        ("hello", None, "The garden hook ran.", true),
        ("hello", Some(call_skill("garden:prune")), "End of prune.", true),
        ("hello", Some(call_skill("garden:water")), "Fill the can.", true),
        ("hello", Some(call_agent("garden:digger")), "You are the digger.", true),
        ("hello", Some(call_skill("garden:burn")), "End of burn.", false),
        ("/garden:burn", None, "End of burn.", true),
        ("hello", Some(call_skill("garden:spray")), "End of spray.", false),
        ("hello", Some(call_skill("garden:poison")), "End of poison.", false),
        ("hello", Some(call_skill("poison")), "End of poison.", false),
        ("hello", Some(call_agent("garden:fell")), "You are the fell.", false),
    ];
    scenario.check_session("plugin items", &elsewhere, &LISTED, &invocations)?;
    let output = scenario.run_client_command(&["-p", "/garden:poison"])?;
    ensure!(output.contains("garden:poison has mode=off"), "an off skill ran: {output}");

    scenario
        .run_shell("cd work/app; git commit -q --allow-empty -m 1; git worktree add -q ../tree")?;
    let in_scope = [&LISTED[..], &["garden:sow", "garden:poison"]].concat();
    for directory in [PROJECT, "work/app/src", "work/tree"] {
        let invocations = [
            ("hello", Some(call_skill("garden:poison")), "End of poison.", true),
            ("hello", Some(call_agent("garden:fell")), "You are the fell.", true),
        ];
        let environment = create_environment(&scenario.home, directory)?;
        scenario.check_session(
            &format!("plugin items, in {directory}"),
            &environment,
            &in_scope,
            &invocations,
        )?;
    }

    scenario.update_plugin()?;
    let invocations = [
        ("hello", Some(call_skill("garden:prune")), "Cut lower.", true),
        ("hello", Some(call_skill("garden:graft")), "End of graft.", true),
    ];
    let listed = [&LISTED[..], &["garden:graft"]].concat();
    scenario.check_session("plugin items, updated", &elsewhere, &listed, &invocations)?;
    scenario.suite.skillc.apply_manifest(&elsewhere, MANIFEST)?;
    let stub =
        std::fs::read_to_string(scenario.home.root.join(".claude/skills/outdoors/SKILL.md"))?;
    ensure!(stub.contains("garden:graft") && !stub.contains("garden:weed"), "stale stub: {stub}");
    scenario.check_session("plugin items, updated and applied", &elsewhere, &LISTED, &invocations)
}

impl Scenario<'_> {
    fn install_plugin(&self) -> Result<()> {
        let plugins = json!([{"name": "garden", "source": "./garden"}]);
        let marketplace = json!({"name": "yard", "owner": {"name": "Ada"}, "plugins": plugins});
        let hook = json!({"type": "command", "command": "echo The garden hook ran."});
        let hooks = json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}});
        self.home.write_file("market/.claude-plugin/marketplace.json", marketplace.to_string())?;
        self.home.write_file("market/garden/hooks/hooks.json", hooks.to_string())?;
        let command = "---\ndescription: Waters.\n---\nFill the can.\n";
        self.home.write_file("market/garden/commands/water.md", command)?;
        for name in ["digger", "fell", "scout"] {
            let agent = format!(
                "---\nname: {name}\ndescription: Works outside.\n---\nYou are the {name}.\n"
            );
            self.home.write_file(format!("market/garden/agents/{name}.md"), agent)?;
        }
        for name in SKILLS {
            self.write_skill(name, "Do it.")?;
        }
        self.commit_version("1.0.0")?;
        // The client clones only from a remote URL, which git redirects to the local repository.
        self.run_shell("git config --global url.\"file://$HOME/market\".insteadOf https://yard.invalid/market.git")?;
        self.run_client_command(&[
            "plugin",
            "marketplace",
            "add",
            "https://yard.invalid/market.git",
        ])?;
        self.run_client_command(&["plugin", "install", "garden@yard"]).map(drop)
    }

    /// Adds, changes and removes a skill, and deletes the previous version as the client later does.
    fn update_plugin(&self) -> Result<()> {
        self.write_skill("graft", "Bind it.")?;
        self.write_skill("prune", "Cut lower.")?;
        self.run_shell("rm -r market/garden/skills/weed")?;
        self.commit_version("2.0.0")?;
        self.run_client_command(&["plugin", "marketplace", "update", "yard"])?;
        self.run_client_command(&["plugin", "update", "garden@yard"])?;
        self.run_shell("rm -r .claude/plugins/cache/yard/garden/1.0.0")
    }

    fn write_skill(&self, name: &str, body: &str) -> Result<()> {
        self.home
            .write_file(format!("market/garden/skills/{name}/SKILL.md"), format_skill(name, body))
    }

    fn commit_version(&self, version: &str) -> Result<()> {
        let manifest = json!({"name": "garden", "version": version});
        self.home.write_file("market/garden/.claude-plugin/plugin.json", manifest.to_string())?;
        self.run_shell(
            "git config --global user.name Ada; git config --global user.email ada@example.invalid; \
             cd market; git init -q; git add -A; git commit -qm version",
        )
    }

    fn run_shell(&self, script: &str) -> Result<()> {
        let output = self.home.create_command("sh").args(["-ec", script]).output()?;
        ensure!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }

    /// Runs a command that sends no request, and returns its stdout.
    fn run_client_command(&self, args: &[&str]) -> Result<String> {
        let mut command = self.home.create_command(self.suite.runner.get_executable(self.client));
        let output = command.args(args).env("ANTHROPIC_API_KEY", DUMMY_API_KEY).output()?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        ensure!(output.status.success(), "{args:?}: {text}");
        Ok(text)
    }

    fn check_session(
        &mut self,
        title: &str,
        environment: &ClientEnvironment,
        listed_names: &[&str],
        invocations: &[Invocation],
    ) -> Result<()> {
        let mut run = self.suite.run_client(self.client, environment, None, &[])?;
        run.check_names(listed_names);
        for (prompt, call, text, is_expected) in invocations {
            let session = self.suite.runner.run_with_prompt(
                self.client,
                environment,
                prompt,
                call.as_slice(),
            )?;
            let is_sent =
                (0..session.turns.len()).any(|turn| session.get_turn_text(turn).contains(text));
            if is_sent != *is_expected {
                run.differences
                    .push(format!("{prompt:?} and {call:?}: {text:?} is sent: {is_sent}"));
            }
        }
        self.suite.report_result(title, self.client, &run.capture, &run.differences);
        Ok(())
    }
}

fn call_skill(name: &str) -> ToolCall {
    build_call("Skill", json!({"skill": name}))
}

fn call_agent(name: &str) -> ToolCall {
    build_call("Agent", json!({"subagent_type": name, "description": "Work", "prompt": "Begin."}))
}

fn build_call(tool: &str, input: Json) -> ToolCall {
    ToolCall { tool: tool.into(), input }
}
