use fastrand::Rng;
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::settings::{AppliedEdits, Edit, reconcile_settings};

fn run_reconcile(
    text: Option<&str>,
    applied: &AppliedEdits,
    desired: &[Edit],
) -> (Option<String>, AppliedEdits) {
    reconcile_settings(text, applied, desired)
        .unwrap_or_else(|error| panic!("{error}\n{text:?}\n{desired:?}"))
}

fn apply_edits(text: &str, desired: &[Edit]) -> (String, AppliedEdits) {
    let (text, applied) = run_reconcile(Some(text), &AppliedEdits::default(), desired);
    (text.unwrap(), applied)
}

fn revert_edits(text: &str, applied: &AppliedEdits) -> String {
    let (text, applied) = run_reconcile(Some(text), applied, &[]);
    assert_eq!(applied, AppliedEdits::default());
    text.unwrap()
}

fn build_allow_edit(item: &str) -> Edit {
    Edit::add_item(&["permissions", "allow"], item)
}

fn build_off_edit(name: &str) -> Edit {
    Edit::set_key(&["skillOverrides"], name, "off")
}

fn build_deny_edit(name: &str) -> Edit {
    Edit::set_key(&["permission", "skill"], name, "deny")
}

#[test]
fn new_entries_match_the_file_formatting() {
    let desired = [build_allow_edit("A"), build_allow_edit("B"), build_off_edit("x")];
    let files = [
        "",
        r#"{"model": "m", "permissions": {"allow": []}}"#,
        "{\n    \"permissions\": {\n        \"allow\": [\"Z\"]\n    }\n}\n",
    ];
    assert_snapshot!(files.map(|text| apply_edits(text, &desired).0).join("\n"), @r#"
    {
      "permissions": {
        "allow": [
          "A",
          "B"
        ]
      },
      "skillOverrides": {
        "x": "off"
      }
    }

    {"model": "m", "permissions": {"allow": ["A", "B"]}, "skillOverrides": {"x": "off"}}
    {
        "permissions": {
            "allow": ["Z", "A", "B"]
        },
        "skillOverrides": {
            "x": "off"
        }
    }
    "#);
    let (text, _) = apply_edits("\u{feff}{\r\n\t\"a\": 1\r\n}", &[build_off_edit("x")]);
    assert_eq!(
        text,
        "\u{feff}{\r\n\t\"a\": 1,\r\n\t\"skillOverrides\": {\r\n\t\t\"x\": \"off\"\r\n\t}\r\n}"
    );
}

#[test]
fn shorthand_semantics_and_comment_positions_are_preserved() {
    let original = "{\n  \"permission\": {\n    \"skill\": \"ask\", // mine\n  },\n}\n";
    let (text, applied) = apply_edits(
        original,
        &[build_deny_edit("x"), Edit::set_key(&["permission", "b"], "y", "allow")],
    );
    assert_snapshot!(text, @r#"
    {
      "permission": {
        "skill": {
          "*": "ask",
          "x": "deny"
        }, // mine
        "b": {
          "y": "allow"
        },
      },
    }
    "#);
    assert_eq!(revert_edits(&text, &applied), original);
    assert_snapshot!(apply_edits(r#"{"permission": "ask"}"#, &[build_deny_edit("x")]).0, @r#"{"permission": {"*": "ask", "skill": {"x": "deny"}}}"#);
}

#[test]
fn existing_entries_are_not_recorded_and_overwritten_values_are_restored() {
    let original = r#"{"env": {"KEY": "secret"}, "permissions": {"allow": ["A"]},
        "skillOverrides": {"x": "off", "y": "o\u006e"}}"#;
    let (text, applied) =
        apply_edits(original, &[build_allow_edit("A"), build_off_edit("x"), build_off_edit("y")]);
    assert_eq!(applied.list_edits(), [build_off_edit("y")]);
    assert!(!serde_json::to_string(&applied).unwrap().contains("secret"));
    assert_eq!(revert_edits(&text, &applied), original);
}

#[test]
fn later_user_changes_are_preserved() {
    let (text, applied) = run_reconcile(
        None,
        &AppliedEdits::default(),
        &[build_allow_edit("A"), build_off_edit("x")],
    );
    let text = text.unwrap().replace("\"off\"", "\"on\"").replace("\"A\"", "\"A\",\n      \"Z\"");
    assert_snapshot!(revert_edits(&text, &applied), @r#"
    {
      "permissions": {
        "allow": [
          "Z"
        ]
      },
      "skillOverrides": {
        "x": "on"
      }
    }
    "#);

    // An edit that is still desired is reapplied, and reverting it then restores the user's new
    // value.
    let (reapplied, applied) = run_reconcile(Some(&text), &applied, &[build_off_edit("x")]);
    assert!(reapplied.as_deref().unwrap().contains("\"off\""));
    assert!(revert_edits(&reapplied.unwrap(), &applied).contains("\"x\": \"on\""));
}

#[test]
fn removing_an_entry_does_not_join_the_next_text_to_a_comment() {
    let (_, applied) = apply_edits("{}", &[build_deny_edit("x")]);
    let text = "{\"permission\": {\"skill\": { // why\n \"x\": \"deny\"}}}";
    assert_eq!(revert_edits(text, &applied), "{\"permission\": {\"skill\": { // why\n }}}");
}

#[test]
fn invalid_file_is_rejected_with_its_line_number() {
    let deeply_nested = "[".repeat(100_000);
    let files = [
        "{\n  \"a\": 1\n  \"b\": 2\n}",
        "{\n  // note\n}",
        "{\"a\": 1,}",
        "{\"a\": \"b\nc\"}",
        "{} {}",
        "[]",
        "{\n\n  \"permissions\": []\n}",
        "{\"permissions\": \"allow\"}",
        "{\"permissions\": {\"allow\": null}}",
        &deeply_nested,
    ];
    let get_error = |text| {
        let desired = [Edit::set_key(&["enabledPlugins"], "p", true), build_allow_edit("A")];
        reconcile_settings(Some(text), &AppliedEdits::default(), &desired).unwrap_err().to_string()
    };
    assert_snapshot!(files.map(get_error).join("\n"), @r"
    line 2: invalid JSON (Expected comma)
    line 2: a comment, which makes the client ignore the whole file
    line 1: invalid JSON (Trailing commas are not allowed)
    line 1: invalid JSON (Unexpected control character in string literal)
    line 1: invalid JSON (Text cannot contain more than one JSON value)
    line 1: the file's value is not an object
    line 3: `permissions` is not an object
    line 1: `permissions` is not an object
    line 1: `permissions.allow` is not a list
    line 1: invalid JSON (Maximum nesting depth exceeded)
    ");
    // Without edits, the file is not parsed, so invalid JSON is not an error.
    assert_eq!(apply_edits("{oops", &[]).0, "{oops");
    assert!(
        apply_edits("{/* fine */}", &[Edit::add_item(&["skills", "disabled"], "x")])
            .0
            .contains("fine")
    );
}

#[test]
fn thousands_of_edits_are_applied_and_reverted() {
    let desired: Vec<_> = (0..10_000)
        .flat_map(|n| [build_off_edit(&n.to_string()), build_allow_edit(&n.to_string())])
        .collect();
    let (text, applied) = apply_edits("{\"a\":1}", &desired);
    assert_eq!(applied.list_edits().len(), 20_000);
    assert_eq!(revert_edits(&text, &applied), "{\"a\":1}");
}

#[test]
fn random_edit_sequences_are_satisfied_idempotent_and_reversible() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..1500 {
        let jsonc = rng.bool();
        let original = match rng.u8(..12) {
            0 => None,
            1 => Some(generate_whitespace(&mut rng, jsonc)),
            _ => {
                let value = generate_user_settings(&mut rng, jsonc);
                let bom = if rng.u8(..8) == 0 { "\u{feff}" } else { "" };
                Some(format!(
                    "{bom}{}{}",
                    format_random_json(&value, &mut rng, jsonc),
                    generate_whitespace(&mut rng, jsonc)
                ))
            }
        };
        let (mut text, mut applied) = (original.clone(), AppliedEdits::default());
        for _ in 0..3 {
            let desired = generate_edits(&mut rng, jsonc);
            (text, applied) = run_reconcile(text.as_deref(), &applied, &desired);
            assert_eq!(
                run_reconcile(text.as_deref(), &applied, &desired),
                (text.clone(), applied.clone())
            );
            for edit in &desired {
                assert!(is_edit_satisfied(edit, text.as_deref().unwrap()), "{edit} in {text:?}");
            }
            applied = serde_json::from_str(&serde_json::to_string(&applied).unwrap()).unwrap();
        }
        let apply_user_edit =
            |text: &Option<String>| text.as_ref().map(|t| t.replace("old", "newer"));
        let reverted = run_reconcile(apply_user_edit(&text).as_deref(), &applied, &[]);
        assert_eq!(reverted, (apply_user_edit(&original), AppliedEdits::default()), "{text:?}");
    }
}

const NAMES: [&str; 4] = ["a", "b\"//", "é, {", "d"];

fn generate_edits(rng: &mut Rng, jsonc: bool) -> Vec<Edit> {
    let mut edits = Vec::new();
    for name in NAMES {
        let value = if rng.bool() { "deny" } else { "ask" };
        let choices = match jsonc {
            true => {
                ["skill", "other"].map(|tool| Edit::set_key(&["permission", tool], name, value))
            }
            false => [build_allow_edit(name), Edit::set_key(&["enabledPlugins"], name, rng.bool())],
        };
        edits.extend(choices.into_iter().filter(|_| rng.u8(..3) == 0));
    }
    edits
}

fn generate_user_settings(rng: &mut Rng, jsonc: bool) -> Value {
    fn remove_random_entries(value: &mut Value, rng: &mut Rng) {
        match value {
            Value::Array(items) => items.retain(|_| rng.bool()),
            Value::Object(map) => map.retain(|_, value| {
                remove_random_entries(value, rng);
                rng.u8(..3) > 0
            }),
            _ => {}
        }
    }
    let mut value = match (jsonc, rng.u8(..4)) {
        (true, 0) => json!({"model": "old", "permission": "ask"}),
        (true, _) => json!({"permission": {"other": "ask", "skill": {"a": "ask"}}, "z": "old"}),
        (false, _) => json!({
            "enabledPlugins": {"a": true, "d": ["1"]},
            "model": "old",
            "permissions": {"allow": ["a", 1, "old"], "deny": []},
        }),
    };
    remove_random_entries(&mut value, rng);
    value
}

fn generate_whitespace(rng: &mut Rng, jsonc: bool) -> String {
    let fragments = ["", " ", "\n", "\n  ", "\r\n\t", " // c, \n", "//\r\n", "/* // , */"];
    let choices = if jsonc { fragments.len() } else { 5 };
    (0..rng.usize(..3)).map(|_| fragments[rng.usize(..choices)]).collect()
}

/// Formats `value` with random whitespace and, if `jsonc`, comments and trailing commas.
fn format_random_json(value: &Value, rng: &mut Rng, jsonc: bool) -> String {
    let (open, close, entries): (_, _, Vec<_>) = match value {
        Value::Array(items) => {
            ('[', ']', items.iter().map(|v| format_random_json(v, rng, jsonc)).collect())
        }
        Value::Object(map) => {
            let entry = |(key, v)| {
                format!(
                    "{key:?}:{}{}",
                    generate_whitespace(rng, jsonc),
                    format_random_json(v, rng, jsonc)
                )
            };
            ('{', '}', map.iter().map(entry).collect())
        }
        _ => return value.to_string(),
    };
    let comma = if jsonc && !entries.is_empty() && rng.bool() { "," } else { "" };
    let add_whitespace = |entry| {
        format!("{}{entry}{}", generate_whitespace(rng, jsonc), generate_whitespace(rng, jsonc))
    };
    let inner_text = entries.iter().map(add_whitespace).collect::<Vec<_>>().join(",");
    format!("{open}{inner_text}{comma}{}{close}", generate_whitespace(rng, jsonc))
}

fn is_edit_satisfied(edit: &Edit, text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    let root = Value::from(parsed.unwrap().value.unwrap());
    let container = edit.get_container_keys().iter().fold(&root, |value, key| &value[key]);
    match edit {
        Edit::Add { item, .. } => container.as_array().unwrap().contains(&json!(item)),
        Edit::Set { key, value, .. } => container[key] == json!(value),
    }
}
