//! Plugins, agents and commands as members of groups.

use serde_json::json;

use crate::home::TestHome;

const PLUGIN_CACHE: &str = ".claude/plugins/cache/yard/garden/1";
const GROUP_TEMPLATE: &str = "group outdoors mode=MODE { plugins \"garden@yard\" }\n";

fn create_plugin_fixture(mode: &str, extra_rules: &str) -> TestHome {
    let home = TestHome::new();
    let install =
        json!({"scope": "user", "installPath": home.get_path(PLUGIN_CACHE), "version": "1"});
    let installed = json!({"version": 2, "plugins": {"garden@yard": [install]}});
    home.write_file(".claude/plugins/installed_plugins.json", installed.to_string())
        .write_file(".claude/settings.json", r#"{"enabledPlugins": {"garden@yard": true}}"#)
        .write_file(format!("{PLUGIN_CACHE}/.claude-plugin/plugin.json"), r#"{"name": "garden"}"#)
        .write_skill(format!("{PLUGIN_CACHE}/skills/prune"), "Cut back shrubs.")
        .write_manifest(GROUP_TEMPLATE.replace("MODE", mode) + extra_rules)
        .run_shell("git init -q work/app; mkdir work/app/src");
    assert_eq!(home.get_listing("claude", ""), "- garden:prune: Cut back shrubs.\n");
    home
}

fn format_agent(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Checks the beds.\n---\nWork.\n")
}

fn get_agent_chars(home: &TestHome) -> Vec<u64> {
    let plan = home.run_skillc("plan --json").parse_json();
    let rows = plan["catalogue"].as_array().unwrap().iter();
    rows.map(|row| row["before"]["agent_chars"].as_u64().unwrap()).collect()
}

#[test]
fn a_plugin_is_off_everywhere_but_in_its_scope() {
    let home = create_plugin_fixture("off", "scope \"~/work/app\" { use outdoors }");
    let tree_before = home.read_tree();
    home.apply_manifest();
    assert_eq!(home.get_listing("claude", ""), "");
    for directory in ["work/app", "work/app/src"] {
        assert!(home.get_listing("claude", directory).contains("garden:prune"), "{directory}");
    }
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn a_scope_hides_a_plugin() {
    let home = create_plugin_fixture("resident", "scope \"~/work/app\" { hide outdoors }");
    home.apply_manifest();
    assert_eq!(home.get_listing("claude", "work/app"), "");
    assert!(home.get_listing("claude", "").contains("garden:prune"));
}

#[test]
fn an_unmet_budget_suggests_a_rule_for_a_plugin() {
    let budget = "budget { catalogue chars=10 harness=claude }\n";
    let home = create_plugin_fixture("resident", budget);
    let line = "exception \"garden:prune\" mode=off";
    home.run_skillc("plan").assert_exit_code(1).assert_contains(line);
    home.write_manifest(format!("{budget}{line}")).apply_manifest();
}

#[test]
fn agents_and_commands_can_be_disabled_globally_and_enabled_in_a_scope() {
    let home = TestHome::new();
    home.write_file(".claude/agents/digger.md", format_agent("digger"))
        .write_file(".claude/commands/water.md", "---\ndescription: Water the beds.\n---\nGo.\n")
        .write_file("work/app/main.txt", "")
        .write_manifest(
            "harnesses claude\ngroup outdoors mode=off { agents digger; commands water }\n\
             scope \"~/work/app\" { use outdoors }\n",
        );
    let full_chars = get_agent_chars(&home)[0];
    home.apply_manifest();
    assert_eq!(home.get_listing("claude", ""), "");
    assert_eq!(home.get_listing("claude", "work/app"), "- water: Water the beds.\n");
    assert_eq!(get_agent_chars(&home), [0, full_chars]);

    home.write_manifest(
        "harnesses claude\ngroup outdoors mode=lazy { agents digger; commands water }\n\
         scope \"~/work/app\" { hide outdoors }\n",
    );
    home.apply_manifest().assert_contains("only a harness can run an agent");
    assert!(home.get_listing("claude", "").starts_with("- outdoors: "));
    assert_eq!(home.get_listing("claude", "work/app"), "");
    assert_eq!(get_agent_chars(&home), [0, 0]);
}

#[test]
fn plugin_skills_are_prefixed_with_the_name_in_its_manifest() {
    let home = create_plugin_fixture("off", "");
    home.write_file(format!("{PLUGIN_CACHE}/.claude-plugin/plugin.json"), r#"{"name": "green"}"#);
    home.run_skillc("list")
        .assert_exit_code(0)
        .assert_contains("green:prune")
        .assert_not_contains("garden:prune");
}

#[test]
fn the_hook_reports_an_off_plugin_that_was_enabled_again() {
    let home = create_plugin_fixture("off", "");
    home.apply_manifest();
    home.write_file(".claude/settings.json", r#"{"enabledPlugins": {"garden@yard": true}}"#);
    home.run_skillc("check --brief").assert_contains("1 settings file must be updated");
}
