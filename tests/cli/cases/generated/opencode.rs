//! OpenCode's grants open a directory for reading, and keep the prompt for editing it.

use serde_json::{Value as Json, json};

use crate::home::TestHome;

const SETTINGS: &str = ".config/opencode/opencode.json";

/// Applies a lazy group with `permission` in the settings, and returns the `permission.edit` rules.
fn apply_with_permission(permission: &str) -> (TestHome, Json) {
    let home = TestHome::new();
    home.write_skill(".agents/skills/review", "Review code.");
    home.write_file(SETTINGS, format!("{{\"permission\": {permission}}}\n"));
    home.write_manifest("harnesses opencode\ngroup all mode=lazy { skills review }\n")
        .apply_manifest();
    let settings: Json = serde_json::from_str(&home.read_file(SETTINGS)).unwrap();
    (home, settings["permission"]["edit"].clone())
}

#[test]
fn an_edit_of_the_granted_library_asks_and_eject_removes_the_rules() {
    let (home, rules) = apply_with_permission(r#"{"edit": "allow"}"#);
    assert_eq!(rules["*"], "allow");
    assert_eq!(rules["..*/library/*"], "ask");
    assert_eq!(rules["*/.local/share/skillc/library/*"], "ask");
    let text = home.read_file(SETTINGS);
    assert!(text.find(r#""*": "allow""#).unwrap() < text.find(r#""ask""#).unwrap(), "{text}");

    home.run_skillc("eject --yes").assert_exit_code(0);
    assert_eq!(home.read_file(SETTINGS), "{\"permission\": {\"edit\": \"allow\"}}\n");
}

#[test]
fn no_edit_rule_is_added_where_the_grant_changes_nothing_for_edits() {
    for (permission, expected) in [
        (r#"{"edit": "deny"}"#, json!("deny")),
        (r#"{"edit": {"../*": "deny"}}"#, json!({"../*": "deny"})),
        (r#"{"*": "ask"}"#, Json::Null),
        (r#"{"external_directory": "allow"}"#, Json::Null),
    ] {
        assert_eq!(apply_with_permission(permission).1, expected, "{permission}");
    }
}

#[test]
fn a_project_outside_git_grants_its_library_for_sessions_in_subdirectories() {
    for is_repository in [false, true] {
        let home = TestHome::new();
        home.write_skill("app/.agents/skills/review", "Review code.");
        let manifest =
            "manage project\nharnesses opencode\ngroup all mode=lazy { skills review }\n";
        home.write_file("app/skills.kdl", manifest);
        if is_repository {
            home.run_shell("git init -q app");
        }
        home.run_in("app", "apply --yes").assert_exit_code(0);
        home.run_in("app", "check").assert_exit_code(0);
        if is_repository {
            assert!(!home.get_path("app/opencode.json").exists());
        } else {
            let settings: Json =
                serde_json::from_str(&home.read_file("app/opencode.json")).unwrap();
            let rules = &settings["permission"]["external_directory"];
            assert_eq!(rules["~/app/.skillc/library/*"], "allow", "{settings}");
            assert_eq!(settings["permission"]["edit"], Json::Null);
        }
    }
}
