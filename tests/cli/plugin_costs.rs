//! `cost` ranks plugins, and names the MCP servers and hooks that it does not count.

use serde_json::json;

use crate::home::TestHome;

const SERVER: &str = r#"{"command": "SECRET", "url": "SECRET", "env": {"TOKEN": "SECRET"}}"#;
const HOOKS: &str = r#"{"SessionStart": [
    {"hooks": [{"type": "command", "command": "SECRET"}]},
    {"matcher": "compact", "hooks": [{"type": "command", "command": "SECRET"}]}]}"#;

fn create_home() -> TestHome {
    let home = TestHome::new();
    let format_servers = |key: &str, name: &str| format!(r#"{{"{key}": {{"{name}": {SERVER}}}}}"#);
    let plugin = ".codex/plugins/cache/market/small/local";
    let extension = ".gemini/extensions/large";
    home.write_file(".claude.json", format_servers("mcpServers", "mail"))
        .write_file(".claude/settings.json", format!(r#"{{"hooks": {HOOKS}}}"#))
        .write_file("app/.mcp.json", format_servers("mcpServers", "database"))
        .write_file(
            ".codex/config.toml",
            "[plugins.\"small@market\"]\n[mcp_servers.disabled]\ncommand = \"SECRET\"\nenabled = false\n",
        )
        .write_file(format!("{plugin}/.codex-plugin/plugin.json"), r#"{"name": "small"}"#)
        .write_file(format!("{plugin}/.mcp.json"), format_servers("mcpServers", "tickets"))
        .write_skill(format!("{plugin}/skills/saw"), "Cuts a plank.")
        .write_file(format!("{extension}/gemini-extension.json"), r#"{"name": "large", "version": "1"}"#)
        .write_file(format!("{extension}/GEMINI.md"), "x".repeat(4300))
        .write_file(format!("{extension}/hooks/hooks.json"), format!(r#"{{"hooks": {HOOKS}}}"#))
        .write_file(".config/opencode/opencode.json", format_servers("mcp", "browser"))
        .write_file(".pi/agent/mcp.json", format_servers("mcpServers", "notes"));
    home
}

#[test]
fn the_report_ranks_plugins_across_clients_and_prints_only_names() {
    let output =
        create_home().run_in("app", "cost").assert_exit_code(0).assert_not_contains("SECRET");
    let text = output.to_string();
    insta::assert_snapshot!(&text[text.find("Plugins, in").unwrap()..], @r"
    Plugins, in tokens always sent
      1,000  large         Gemini CLI  1 entry
         14  small@market  Codex       1 entry

    Not counted: their text is known only when they run
      Claude Code  MCP server     mail          user
      Claude Code  MCP server     database      project
      Claude Code  start-up hook  SessionStart  user
      Codex        MCP server     tickets       plugin small@market
      Gemini CLI   start-up hook  SessionStart  plugin large
      OpenCode     MCP server     browser       user
      pi           MCP server     notes         user
    ");
}

#[test]
fn a_long_list_of_uncounted_sources_is_truncated() {
    let home = TestHome::new();
    let servers: Vec<_> = (10..22).map(|index| format!("\"server{index}\": {SERVER}")).collect();
    home.write_file(".claude.json", format!("{{\"mcpServers\": {{{}}}}}", servers.join(",")));
    let output = home.run_skillc("cost --harness claude").assert_contains("server19");
    output.assert_not_contains("server20").assert_contains("... and 2 more; --json has all");
}

#[test]
fn json_has_the_ranking_and_the_uncounted_sources() {
    let output =
        create_home().run_in("app", "cost --harness gemini --json").assert_not_contains("SECRET");
    let harness = &output.parse_json()["harnesses"][0];
    assert_eq!(
        harness["plugins"],
        json!([{"id": "large", "entries": 1, "chars": 4300, "tokens": 1000}])
    );
    let hook = json!({"kind": "startup-hook", "name": "SessionStart", "origin": "plugin", "plugin": "large"});
    assert_eq!(harness["uncounted"], json!([hook]));
}
