//! The skills of Codex plugins, Gemini CLI extensions and pi packages.

use serde_json::{Value as Json, json};

use crate::home::TestHome;

const CODEX_CONFIG: &str = ".codex/config.toml";
const CODEX_PLUGIN: &str = ".codex/plugins/cache/market/kit";
const GEMINI_EXTENSION: &str = ".gemini/extensions/kit";
const PI_SETTINGS: &str = ".pi/agent/settings.json";
const PI_PACKAGE: &str = ".pi/agent/npm/node_modules/kit";
const LAZY_GROUP: &str = "group tools mode=lazy { plugins kit }\n";

fn write_skills(home: &TestHome, directory: &str) {
    home.write_skill(format!("{directory}/skills/drill"), "Drills a hole.");
    home.write_skill(format!("{directory}/skills/saw"), "Cuts a plank.");
    home.write_file("work/app/README.md", "");
}

fn write_codex_version(home: &TestHome, version: &str) {
    let directory = format!("{CODEX_PLUGIN}/{version}");
    home.write_file(format!("{directory}/.codex-plugin/plugin.json"), r#"{"name": "kit"}"#);
    write_skills(home, &directory);
}

/// Returns a home in which `harness` has the plugin `kit`, with the skills `drill` and `saw`.
fn create_home(harness: &str) -> TestHome {
    let home = TestHome::new();
    match harness {
        "codex" => {
            write_codex_version(&home, "1.9.0");
            home.write_file(
                CODEX_CONFIG,
                "# Mine.\n[plugins.\"kit@market\"]\nenabled = true # On.\n",
            );
        }
        "gemini" => {
            let manifest = r#"{"name": "kit", "version": "1"}"#;
            home.write_file(format!("{GEMINI_EXTENSION}/gemini-extension.json"), manifest);
            write_skills(&home, GEMINI_EXTENSION);
        }
        _ => {
            home.write_file(format!("{PI_PACKAGE}/package.json"), r#"{"version": "1.0.0"}"#);
            home.write_file(PI_SETTINGS, "{\n  \"packages\": [\n    \"npm:kit@1.0.0\"\n  ]\n}\n");
            write_skills(&home, PI_PACKAGE);
        }
    }
    home
}

fn list_kit_skills(home: &TestHome, harness: &str, directory: &str) -> Vec<&'static str> {
    let listing = home.get_listing(harness, directory);
    ["drill", "saw"]
        .into_iter()
        .filter(|name| listing.contains(&format!("/{name}/SKILL.md")))
        .collect()
}

fn trust_project(home: &TestHome) {
    let project = home.get_path("work/app");
    home.append_to_file(
        CODEX_CONFIG,
        &format!("[projects.\"{project}\"]\ntrust_level = \"trusted\"\n"),
    );
}

#[test]
fn a_lazy_plugin_is_indexed_and_eject_restores_its_settings() {
    for harness in ["codex", "gemini", "pi"] {
        let home = create_home(harness);
        assert_eq!(list_kit_skills(&home, harness, "work/app"), ["drill", "saw"], "{harness}");
        let initial_tree = home.read_tree();
        home.write_manifest(format!(
            "harnesses {harness}\n{LAZY_GROUP}exception \"kit:saw\" mode=resident\n"
        ));
        home.apply_manifest();
        assert_eq!(list_kit_skills(&home, harness, "work/app"), ["saw"], "{harness}");
        let indexes =
            home.find_files_containing(".local/share/skillc/build/index", "/skills/drill/SKILL.md");
        assert_eq!(indexes.len(), 1, "{harness}");
        home.run_skillc("check").assert_exit_code(0);
        home.run_skillc("eject --yes").assert_exit_code(0);
        home.assert_tree_unchanged_except_backups(&initial_tree);
    }
}

#[test]
fn a_plugin_that_is_off_is_listed_only_in_the_scope_that_uses_it() {
    for harness in ["codex", "gemini", "pi"] {
        let home = create_home(harness);
        if harness == "codex" {
            trust_project(&home);
        }
        let initial_tree = home.read_tree();
        let rules = "group tools mode=off { plugins kit }\nscope \"~/work/app\" { use tools }\n";
        home.write_manifest(format!("harnesses {harness}\n{rules}")).apply_manifest();
        assert_eq!(list_kit_skills(&home, harness, "work"), [""; 0], "{harness}");
        assert_eq!(list_kit_skills(&home, harness, "work/app"), ["drill", "saw"], "{harness}");
        home.run_skillc("check").assert_exit_code(0);
        home.run_skillc("eject --yes").assert_exit_code(0);
        home.assert_tree_unchanged_except_backups(&initial_tree);
    }
}

#[test]
fn the_rule_of_the_innermost_scope_decides_whatever_order_gemini_got_them_in() {
    let home = create_home("gemini");
    home.write_file("work/app/docs/README.md", "");
    let initial_tree = home.read_tree();
    let use_rule = "scope \"~/work/app\" { use tools }";
    let hide_rule = "scope \"~/work/app/docs\" { hide tools }";
    for (mode, rules) in [
        ("off", use_rule.to_owned()),
        ("resident", format!("{use_rule}\n{hide_rule}")),
        ("off", format!("{use_rule}\n{hide_rule}")),
    ] {
        let group = format!("group tools mode={mode} {{ plugins kit }}");
        home.write_manifest(format!("harnesses gemini\n{group}\n{rules}\n")).apply_manifest();
        let counts = ["work", "work/app", "work/app/docs"]
            .map(|directory| list_kit_skills(&home, "gemini", directory).len());
        let expected =
            [mode == "resident", true, !rules.contains("hide")].map(|it| 2 * usize::from(it));
        assert_eq!(counts, expected, "{mode}: {rules}");
        home.run_skillc("check").assert_exit_code(0);
    }
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged_except_backups(&initial_tree);
}

#[test]
fn codex_loads_the_highest_version_and_no_generated_file_names_it() {
    let home = create_home("codex");
    write_codex_version(&home, "1.10.0");
    home.write_skill(format!("{CODEX_PLUGIN}/1.10.0/skills/file"), "Smooths an edge.");
    assert!(home.get_listing("codex", "work").contains("- kit:file: (file: r1/file/SKILL.md)"));
    home.write_manifest(format!("harnesses codex\n{LAZY_GROUP}")).apply_manifest();
    assert_eq!(home.find_files_containing("", "1.10.0"), [""; 0]);
}

#[test]
fn codex_reads_the_config_of_a_trusted_project_only() {
    let home = create_home("codex");
    let config = "features.omit_skill_descriptions = false\n\
                  skills.config = [{ name = \"kit:saw\", enabled = false }]\n";
    home.write_file("work/app/.codex/config.toml", config);
    assert!(!home.get_listing("codex", "work/app").contains("Cuts a plank."));
    trust_project(&home);
    assert!(home.get_listing("codex", "work/app").contains("Cuts a plank."));
}

#[test]
fn each_layout_of_codex_rules_is_edited_and_restored() {
    let plugin = "[plugins.\"kit@market\"]";
    for config in [
        format!("skills.config = [{{ name = \"x\", enabled = false }}]\n{plugin}\n"),
        format!("skills.max_context_tokens = 900\n{plugin}"),
        format!("skills = {{ max_context_tokens = 900 }}\n{plugin}\n"),
        format!(
            "{plugin}\r\n\r\n[[skills.config]]\r\nname = 'kit:saw'\r\nenabled = true # Mine.\r\n# End.\r\n"
        ),
    ] {
        let home = create_home("codex");
        home.write_file(CODEX_CONFIG, &config);
        home.write_manifest(format!("harnesses codex\n{LAZY_GROUP}")).apply_manifest();
        let edited = home.read_file(CODEX_CONFIG);
        assert_eq!(list_kit_skills(&home, "codex", "work"), [""; 0], "{edited}");
        home.run_skillc("list").assert_contains("kit:drill");
        home.run_skillc("eject --yes").assert_exit_code(0);
        assert_eq!(home.read_file(CODEX_CONFIG), config);
    }
}

#[test]
fn gemini_is_granted_only_the_skills_and_keeps_a_user_skill_of_the_same_name() {
    let home = create_home("gemini");
    home.write_skill(".gemini/skills/saw", "Cuts a log.");
    home.write_manifest(format!("harnesses gemini\n{LAZY_GROUP}")).apply_manifest();
    assert!(home.get_listing("gemini", "work").contains("Cuts a log."));
    let settings: Json = serde_json::from_str(&home.read_file(".gemini/settings.json")).unwrap();
    assert_eq!(settings["skills"]["disabled"], json!(["drill"]));
    let grants = settings["context"]["includeDirectories"].as_array().unwrap();
    assert!(grants.contains(&json!("~/.gemini/extensions/kit/skills")), "{grants:?}");
}

#[test]
fn a_pi_filter_loads_no_undeclared_extension_and_survives_a_new_version() {
    let home = create_home("pi");
    home.write_file(format!("{PI_PACKAGE}/package.json"), r#"{"pi": {"skills": ["./skills/*"]}}"#);
    home.write_file(format!("{PI_PACKAGE}/extensions/draft.ts"), "");
    let original = home.read_file(PI_SETTINGS);
    let scope = "scope \"~/work/app\" { use \"kit:saw\" }\n";
    home.write_manifest(format!("harnesses pi\n{LAZY_GROUP}{scope}")).apply_manifest();
    let settings: Json = serde_json::from_str(&home.read_file(PI_SETTINGS)).unwrap();
    assert_eq!(settings["packages"][0]["extensions"], json!(["!**"]));
    assert_eq!(list_kit_skills(&home, "pi", "work/app"), ["saw"]);

    home.write_file(PI_SETTINGS, home.read_file(PI_SETTINGS).replace("@1.0.0", "@2.0.0"));
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("eject --yes").assert_exit_code(0);
    assert_eq!(home.read_file(PI_SETTINGS), original.replace("@1.0.0", "@2.0.0"));
}

#[test]
fn an_empty_pi_filter_keeps_excluding_every_skill() {
    let home = create_home("pi");
    home.write_file(PI_SETTINGS, r#"{"packages": [{"source": "npm:kit", "skills": []}]}"#);
    home.write_manifest("harnesses pi\nexception \"kit:saw\" mode=off\n").apply_manifest();
    assert_eq!(list_kit_skills(&home, "pi", "work"), [""; 0]);
}

#[test]
fn a_lazy_extension_skill_does_not_hide_a_projects_skill_of_the_same_name() {
    let home = create_home("gemini");
    home.write_manifest(format!("harnesses gemini\n{LAZY_GROUP}")).apply_manifest();
    let projects = json!({"projects": {home.get_path("work/app").as_str(): "app"}});
    home.write_file(".gemini/projects.json", projects.to_string())
        .write_skill("work/app/.gemini/skills/saw", "Cuts this project's planks.");
    home.run_skillc("check --brief").assert_contains("1 settings file must be updated");
    home.apply_manifest();
    assert!(home.get_listing("gemini", "work/app").contains("Cuts this project"));
    assert_eq!(list_kit_skills(&home, "gemini", "work/app"), ["saw"]);
}
