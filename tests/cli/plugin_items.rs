//! A plugin's skills, commands and agents as items.

use serde_json::{Value as Json, json};

use crate::home::TestHome;

const CACHE: &str = ".claude/plugins/cache/yard/garden";
const LAZY_GROUP: &str = "harnesses claude\ngroup outdoors mode=lazy { plugins \"garden@yard\" }\n";
const INDEX: &str = ".local/share/skillc/build/index/all/index.md";
const LOCK: &str = ".config/skillc/skills.lock";

fn create_home() -> TestHome {
    let home = TestHome::new();
    home.write_file(".claude/settings.json", r#"{"enabledPlugins": {"garden@yard": true}}"#)
        .run_shell("git init -q work/app; mkdir work/app/src");
    install_version(&home, "1.0.0", &["prune", "sow", "weed"]);
    home
}

fn install_version(home: &TestHome, version: &str, skills: &[&str]) {
    let directory = format!("{CACHE}/{version}");
    let install = json!({"scope": "user", "installPath": home.get_path(&directory)});
    let installed = json!({"version": 2, "plugins": {"garden@yard": [install]}});
    let agent = "---\nname: digger\ndescription: Digs the beds.\n---\nDig.\n";
    home.run_shell(&format!("rm -rf {CACHE}"));
    home.write_file(".claude/plugins/installed_plugins.json", installed.to_string())
        .write_file(format!("{directory}/.claude-plugin/plugin.json"), r#"{"name": "garden"}"#)
        .write_file(format!("{directory}/hooks/hooks.json"), "{}")
        .write_file(format!("{directory}/.mcp.json"), "{}")
        .write_file(format!("{directory}/agents/dig.md"), agent)
        .write_file(format!("{directory}/commands/water.md"), "---\ndescription: Waters.\n---\n");
    for skill in skills {
        home.write_skill(format!("{directory}/skills/{skill}"), &format!("Does {skill} well."));
    }
}

fn read_settings(home: &TestHome, file: &str) -> Json {
    home.read_file(file).parse().unwrap()
}

fn count_agents(home: &TestHome) -> Json {
    home.run_skillc("plan --json").parse_json()["catalogue"][0]["before"]["agents"].take()
}

#[test]
fn a_lazy_plugin_stays_enabled_and_its_items_move_to_the_index() {
    let home = create_home();
    let tree_before = home.write_manifest(LAZY_GROUP).read_tree();
    home.apply_manifest();
    insta::assert_snapshot!(home.get_listing("claude", ""), @"- outdoors: 5 outdoors skills, commands and agents: garden (digger, prune, sow, water, weed).");
    insta::assert_snapshot!(home.read_file(INDEX), @"");
    assert_eq!(count_agents(&home), 0);
    assert_eq!(
        read_settings(&home, ".claude/settings.json")["enabledPlugins"]["garden@yard"],
        true
    );
    for directory in [".local/share/skillc/build", ".config"] {
        assert_eq!(home.find_files_containing(directory, "1.0.0"), [""; 0]);
    }
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("why garden:digger").assert_contains("lazy agent of the plugin garden@yard");
    home.run_skillc("find waters").assert_contains("garden:water (lazy, in outdoors)");
    home.run_skillc("remove garden:sow --yes")
        .assert_exit_code(2)
        .assert_contains("belongs to a plugin");
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn each_item_takes_its_own_mode_and_description() {
    let home = create_home();
    home.write_manifest(
        "harnesses claude\nexception garden:prune mode=name-only\nexception garden:sow mode=manual\n\
         exception garden:weed description=\"Pulls <b>weeds</b>.\"\n\
         group unused mode=off { commands \"garden:*\"; agents garden:digger }\n",
    );
    home.apply_manifest();
    insta::assert_snapshot!(home.get_listing("claude", ""), @"
    - garden:prune
    - garden:weed: Pulls &lt;b&gt;weeds&lt;/b&gt;.
    ");
    assert_eq!(count_agents(&home), 0);
    let denied = json!(["Agent(garden:digger)", "Skill(garden:sow)", "Skill(garden:water)"]);
    assert_eq!(read_settings(&home, ".claude/settings.json")["permissions"]["deny"], denied);
}

#[test]
fn a_budget_shortens_the_description_of_a_plugins_skill() {
    let home = create_home();
    home.write_skill(format!("{CACHE}/1.0.0/skills/prune"), &"Cuts a branch. ".repeat(40))
        .write_manifest("harnesses claude\nbudget { catalogue chars=300 }\n")
        .apply_manifest();
    let listing = home.get_listing("claude", "");
    assert!(listing.len() <= 300 && listing.contains("garden:prune: Cuts a branch."), "{listing}");
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn a_scope_lists_or_hides_one_item() {
    for mode in ["lazy", "off"] {
        let home = create_home();
        home.write_manifest(format!(
            "harnesses claude\ngroup some mode={mode} {{ skills garden:sow }}\n"
        ))
        .apply_manifest();
        home.run_in("work/app", "enable garden:sow --yes").assert_exit_code(0);
        home.run_in("work/app", "disable garden:weed --yes").assert_exit_code(0);
        let [global, scoped] = ["", "work/app/src"].map(|cwd| home.get_listing("claude", cwd));
        assert!(!global.contains("garden:sow") && global.contains("garden:weed"), "{global}");
        assert!(scoped.contains("garden:sow") && !scoped.contains("garden:weed"), "{scoped}");
        assert!(!home.read_file(".claude/settings.json").contains("Skill(garden:sow)"));
    }
}

#[test]
fn a_wildcard_and_the_default_mode_do_not_turn_off_a_plugins_items() {
    let home = create_home();
    let listing_before = home.get_listing("claude", "");
    home.write_skill(".claude/skills/own", "Mine.")
        .write_manifest("harnesses claude\ndefault mode=off\ngroup all mode=off { skills \"*\" }\n")
        .apply_manifest();
    assert_eq!(home.get_listing("claude", ""), listing_before);
}

#[test]
fn an_update_leaves_every_item_listed_or_indexed_and_the_lock_unchanged() {
    let home = create_home();
    home.write_manifest(LAZY_GROUP).apply_manifest();
    let lock = home.read_file(LOCK);
    install_version(&home, "2.0.0", &["prune", "sow", "graft"]);
    assert!(home.get_listing("claude", "").contains("- garden:graft: Does graft well."));
    home.run_skillc("check --brief").assert_contains("skillc apply");
    home.apply_manifest();
    assert!(!home.get_listing("claude", "").contains("garden:"));
    let index = home.read_file(INDEX);
    assert!(index.contains("garden:graft") && !index.contains("garden:weed"), "{index}");
    assert_eq!(home.read_file(LOCK), lock);
}

#[test]
fn an_uninstalled_plugin_is_missing_and_a_misspelt_item_is_an_error() {
    let home = create_home();
    home.write_manifest(format!("{LAZY_GROUP}exception garden:sov mode=resident\n"));
    home.run_skillc("plan").assert_exit_code(2).assert_contains("garden:sow");
    home.write_manifest(format!("{LAZY_GROUP}exception garden:sow mode=resident\n"))
        .apply_manifest();
    let lock = home.read_file(LOCK);
    home.write_file(".claude/plugins/installed_plugins.json", r#"{"version": 2, "plugins": {}}"#);
    home.run_skillc("check --brief").assert_contains("cannot be found");
    let output = home.run_skillc("apply --yes").assert_exit_code(1);
    output
        .assert_contains("`garden@yard` is locked but missing")
        .assert_contains("`garden:sow` is locked");
    assert_eq!(home.get_listing("claude", ""), "");
    assert_eq!(home.read_file(LOCK), lock);
}

#[test]
fn one_apply_makes_a_disabled_plugin_lazy() {
    let home = create_home();
    home.write_manifest(LAZY_GROUP.replace("lazy", "off")).apply_manifest();
    home.write_manifest(format!(
        "{}exception garden:sow mode=resident",
        LAZY_GROUP.replace("lazy", "off")
    ));
    home.run_skillc("plan")
        .assert_exit_code(2)
        .assert_contains("because plugin `garden@yard` is off");
    home.write_manifest(LAZY_GROUP).apply_manifest();
    assert!(home.read_file(INDEX).contains("garden:prune"));
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn a_plugin_that_the_user_disabled_is_not_indexed_or_enabled() {
    let home = create_home();
    let settings = r#"{"enabledPlugins": {"garden@yard": false}}"#;
    home.write_file(".claude/settings.json", settings).write_manifest(LAZY_GROUP);
    home.apply_manifest().assert_contains("garden@yard in Claude Code");
    assert_eq!(home.get_listing("claude", ""), "");
    assert_eq!(home.read_file(".claude/settings.json"), settings);
    home.write_file("work/app/.claude/settings.json", settings.replace("false", "true"));
    assert!(home.get_listing("claude", "work/app").contains("garden:prune"));
}

#[test]
fn a_skill_that_the_plugins_hook_names_stays_listed() {
    let home = create_home();
    let command = "sh \"${CLAUDE_PLUGIN_ROOT}/scripts/start.sh\"";
    let hooks = json!({"hooks": {"SessionStart": [{"hooks": [{"command": command}]}]}});
    home.write_file(format!("{CACHE}/1.0.0/hooks/hooks.json"), hooks.to_string())
        .write_file(
            format!("{CACHE}/1.0.0/scripts/start.sh"),
            "echo Use garden:sow first. Then weed.",
        )
        .write_manifest(LAZY_GROUP)
        .apply_manifest();
    let listing = home.get_listing("claude", "");
    assert!(listing.contains("- garden:sow\n") && !listing.contains("garden:weed"), "{listing}");
}

#[test]
fn a_pointer_names_a_plugins_item_without_a_path() {
    let home = create_home();
    home.write_manifest(format!(
        "{}exception garden:sow mode=inline",
        LAZY_GROUP.replace("lazy", "pointer")
    ))
    .apply_manifest();
    assert_eq!(home.get_listing("claude", ""), "");
    insta::assert_snapshot!(home.read_file(".claude/CLAUDE.md"), @"
    <!-- skillc:begin 7b150fbab102 new-file -->
    ## Skills

    When a task fits one of these, read its file and follow it.

    - garden:prune: Does prune well. Invoke this skill by name.
    - garden:weed: Does weed well. Invoke this skill by name.
    - garden:digger: Digs the beds. Invoke this agent by name.
    - garden:water: Waters. Invoke this command by name.

    ## Skill: garden:sow

    Does sow well. To use its other files, invoke it by name.

    Steps of sow.
    <!-- skillc:end -->
    ");
}

#[test]
fn a_stub_of_one_clients_plugin_is_unlisted_in_another_reader_of_its_root() {
    let home = create_home();
    home.write_manifest(LAZY_GROUP.replace("claude", "claude opencode")).apply_manifest();
    assert!(home.get_listing("claude", "").contains("outdoors"));
    assert!(!home.get_listing("opencode", "").contains("outdoors"));
}

#[test]
fn a_projects_skill_stays_listed_beside_a_lazy_command_of_the_same_name() {
    let home = TestHome::new();
    home.write_file(".claude/commands/ship.md", "---\ndescription: Ships anything.\n---\n")
        .write_skill("work/app/.claude/skills/ship", "Ships this project.")
        .write_manifest("harnesses claude\ngroup own mode=lazy { commands ship }\n")
        .apply_manifest();
    assert!(!home.get_listing("claude", "").contains("- ship"));
    assert!(home.get_listing("claude", "work/app").contains("- ship: Ships this project."));
}

#[test]
fn init_gives_a_large_plugin_a_group() {
    let home = create_home();
    for number in 0..40 {
        home.write_skill(format!("{CACHE}/1.0.0/skills/bed-{number}"), &"Tends a bed. ".repeat(20));
    }
    home.run_skillc("init").assert_exit_code(0);
    let manifest = home.read_file(".config/skillc/skills.kdl");
    assert!(
        manifest.contains("group garden mode=lazy { plugins \"garden@yard\" } // 45 items"),
        "{manifest}"
    );
    home.apply_manifest();
    assert_eq!(home.get_listing("claude", "").lines().count(), 1);
    assert_eq!(count_agents(&home), 0);
}
