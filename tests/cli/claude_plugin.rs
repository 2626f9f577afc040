//! Claude Code's generated plugin, from `apply` to `eject`.

use serde_json::json;

use crate::home::{LIBRARY, LOCK, TestHome};

const PLUGIN: &str = ".claude/skills/skillc";
const RULES: &str =
    "harnesses claude\ngroup all mode=lazy { skills \"*\"; commands \"*\"; agents \"*\"; }\n";

fn create_home() -> TestHome {
    let home = TestHome::new();
    home.write_skill(".claude/skills/pdf", "Fills forms.")
        .write_file(".claude/commands/ship.md", "Ship the build.\n")
        .write_file(".claude/agents/audit.md", "---\nname: auditor\ndescription: Audits.\n---\n")
        .write_manifest(RULES);
    home
}

fn list_entry_names(home: &TestHome) -> Vec<String> {
    let output = home.run_skillc("cost --listing --harness claude");
    let names = output.stdout.lines().filter_map(|line| line.strip_prefix("- ")?.split(':').next());
    names.map(String::from).collect()
}

#[test]
fn the_plugin_unlists_installed_items_and_is_removed_by_eject() {
    let home = create_home();
    home.apply_manifest();
    assert_eq!(list_entry_names(&home), ["all"]);
    assert!(home.read_file(format!("{PLUGIN}/hooks/table.js")).contains("\"auditor\""));
    let manifest = home.read_file(format!("{PLUGIN}/.claude-plugin/plugin.json"));
    assert!(manifest.contains(&format!("{LIBRARY}/pdf/SKILL.md")), "{manifest}");

    home.write_manifest(format!("{RULES}listing-filter #false\n")).apply_manifest();
    assert_eq!(list_entry_names(&home), ["all", "ship"]);
    assert!(!home.get_path(format!("{PLUGIN}/hooks")).exists());

    home.run_skillc("eject --yes").assert_exit_code(0);
    assert_eq!(home.list_names(".claude/skills"), ["pdf"]);
}

#[test]
fn a_skill_that_overrides_a_builtin_command_stays_installed_and_is_locked_as_lazy() {
    let home = create_home();
    home.write_skill(".claude/skills/review", "Reviews a change.").apply_manifest();
    assert_eq!(home.list_names(".claude/skills"), ["all", "review", "skillc"]);
    assert_eq!(list_entry_names(&home), ["all"]);
    let lock = home.read_file(LOCK);
    assert_eq!(lock.matches("\"lazy\"").count(), 2, "{lock}");
}

#[test]
fn cost_and_doctor_report_a_setting_that_blocks_the_filter() {
    let home = create_home();
    home.write_file(".claude/settings.json", "{\"disableAllHooks\": true}").apply_manifest();
    assert_eq!(list_entry_names(&home), ["all", "ship"]);
    for command in ["cost", "doctor"] {
        home.run_skillc(command).assert_contains("`disableAllHooks` blocks");
    }
}

#[test]
fn cost_and_doctor_report_a_transcript_with_the_unfiltered_listing() {
    let home = create_home();
    home.apply_manifest();
    for (content, is_reported) in [("- all: Text.", false), ("- all: Text.\n- ship", true)] {
        let listing = json!({
            "type": "skill_listing", "isInitial": true, "names": ["all", "ship"], "content": content,
        });
        let timestamp = "2200-01-01T00:00:00.000Z";
        let records = [
            json!({"type": "attachment", "uuid": "a", "cwd": home.get_path(""), "timestamp": timestamp, "attachment": listing}),
            json!({"type": "assistant", "timestamp": timestamp, "message": {"id": "b"}}),
        ];
        home.write_file(".claude/projects/p/s.jsonl", format!("{}\n{}\n", records[0], records[1]));
        for command in ["cost --measured", "doctor"] {
            let output = home.run_skillc(command).stdout;
            assert_eq!(output.contains("unfiltered"), is_reported, "{output}");
        }
    }
}

#[test]
fn a_forwarding_command_keeps_the_allowed_tools_of_its_skill() {
    let home = create_home();
    let skill = "---\ndescription: Tags.\nallowed-tools: Read, Bash(git tag --list:*)\n---\n";
    home.write_file(".claude/skills/tag/SKILL.md", skill).apply_manifest();
    let manifest: serde_json::Value =
        home.read_file(format!("{PLUGIN}/.claude-plugin/plugin.json")).parse().unwrap();
    let get_content = |name: &str| manifest["commands"][name]["content"].as_str().unwrap();
    insta::assert_snapshot!(get_content("tag").lines().nth(2).unwrap(), @r#"allowed-tools: ["Read", "Bash(git tag -\x2dlist:*)"]"#);
    assert!(!get_content("pdf").contains("allowed-tools"));
}

#[test]
fn a_lazy_skill_with_the_name_of_a_builtin_command_is_not_reported_as_pending() {
    let home = create_home();
    home.write_skill(".claude/skills/review", "Reviews.").apply_manifest();
    home.run_skillc("list").assert_exit_code(0).assert_not_contains("not applied yet");
}
