//! What `doctor`, `check` and `cost` say about skills that a client omits, and about its logs and
//! managed settings.

use serde_json::{Value, json};

use crate::home::TestHome;

const ALL_CLIENTS: &str = "harnesses claude codex gemini opencode pi\n";
const KNOTS_GROUP: &str = "group knots mode=lazy { skills \"knot-*\" }\n";
/// Later than every file of a test.
const FUTURE: &str = "2100-01-01T00:00:00Z";

/// Returns the details of the findings of `doctor` with `code`, one per line.
fn get_details(home: &TestHome, code: &str) -> String {
    let report = home.run_skillc("doctor --json").parse_json();
    let findings = report["findings"].as_array().unwrap().iter().filter(|f| f["code"] == code);
    let details = findings.flat_map(|finding| finding["details"].as_array().unwrap());
    details.map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

fn install_skill(home: &TestHome, name: &str) {
    home.write_skill(format!(".agents/skills/{name}"), &format!("Does {name}."));
    home.create_symlink(format!(".claude/skills/{name}"), format!("../../.agents/skills/{name}"));
}

fn write_claude_log(home: &TestHome, timestamp: &str, version: &str, entries: &[&str]) {
    let names: Vec<_> = entries.iter().map(|entry| entry.split(':').next()).collect();
    let content = entries.iter().map(|entry| format!("- {entry}")).collect::<Vec<_>>().join("\n");
    let listing =
        json!({"type": "skill_listing", "isInitial": true, "names": names, "content": content});
    let records = [
        json!({"type": "attachment", "uuid": format!("listing {timestamp}"), "attachment": listing}),
        json!({"type": "assistant", "message": {"id": timestamp}}),
    ];
    let format_line = |mut record: Value| {
        record["timestamp"] = timestamp.into();
        record["version"] = version.into();
        record["cwd"] = home.root.as_str().into();
        format!("{record}\n")
    };
    let path = format!(".claude/projects/p/{}.jsonl", &timestamp[..4]);
    home.write_file(path, records.map(format_line).concat());
}

#[test]
fn a_skill_that_a_client_cannot_find_is_reported_with_the_cause() {
    let home = TestHome::new();
    home.write_manifest(ALL_CLIENTS);
    for directory in ["outdoor/prune", "kit", "kit/inner", ".draft", "twin", "copy"] {
        home.write_skill(format!(".agents/skills/{directory}"), "Shared.");
    }
    home.write_skill(".agents/skills/kit/node_modules/dependency", "Not the user's.");
    home.write_skill(".gemini/skills/twin", "Another text.");
    home.write_skill(".gemini/skills/copy", "Shared.");
    home.write_skill(".codex/skills/.system/imagegen", "Built in.");
    home.write_file(".claude/skills/flat.md", "---\ndescription: Loose.\n---\n");
    home.write_file(".claude/skills/README.md", "# My skills\n");
    insta::assert_snapshot!(get_details(&home, "unlisted"), @"
    ~/.agents/skills/.draft/SKILL.md: not listed by Codex, Gemini CLI, pi: a directory in its path starts with `.`
    ~/.agents/skills/kit/inner/SKILL.md: not listed by Gemini CLI, pi: it is inside the skill ~/.agents/skills/kit
    ~/.agents/skills/outdoor/prune/SKILL.md: not listed by Gemini CLI: only the root's own subdirectories are read
    ~/.claude/skills/flat.md: not listed by Claude Code, OpenCode: the file must be NAME/SKILL.md, in upper case
    ~/.gemini/skills/twin/SKILL.md: not listed by Gemini CLI: ~/.agents/skills/twin/SKILL.md has the same name
    ");
}

#[test]
fn a_file_name_in_the_wrong_case_is_reported_in_the_home_and_in_a_project() {
    let home = TestHome::new();
    for path in [".claude/skills/a/skill.md", "app/.claude/skills/b/Skill.MD"] {
        home.write_file(path, "---\ndescription: Prunes.\n---\n");
    }
    let output = home.run_in("app", "doctor -v").assert_exit_code(0).stdout;
    if !home.ignores_case() {
        assert_eq!(output.matches("the file must be NAME/SKILL.md").count(), 2, "{output}");
    }
}

#[test]
fn a_skill_that_is_turned_off_is_reported_unless_the_manifest_hides_it() {
    let home = TestHome::new();
    for name in ["setting", "manual", "knot-hitch"] {
        install_skill(&home, name);
    }
    home.append_to_file(".agents/skills/knot-hitch/SKILL.md", "Tie it around $ARGUMENTS.\n");
    let write_with_key = |name: &str, key: &str| {
        let text = format!("---\nname: {name}\ndescription: Does {name}.\n{key}\n---\n");
        home.write_file(format!(".claude/skills/{name}/SKILL.md"), text);
    };
    write_with_key("flag", "disable-model-invocation: true");
    write_with_key("deferred", "paths: \"*.rs\"");
    home.write_file(".claude/settings.json", r#"{"skillOverrides": {"setting": "off"}}"#);
    home.write_file(".codex/config.toml", "skills.config = [{name = 'setting', enabled = false}]");
    home.write_file(".gemini/settings.json", r#"{"skills": {"disabled": ["SETTING"]}}"#);
    home.write_file(".pi/agent/settings.json", r#"{"skills": ["!setting"]}"#);
    home.write_manifest(format!("{ALL_CLIENTS}{KNOTS_GROUP}exception manual mode=manual\n"));
    home.apply_manifest();
    insta::assert_snapshot!(get_details(&home, "switched-off"), @"
    ~/.agents/skills/setting/SKILL.md: not listed by Codex: `skills.config` in config.toml disables it
    ~/.agents/skills/setting/SKILL.md: not listed by Gemini CLI: `skills.disabled` in its settings names it
    ~/.agents/skills/setting/SKILL.md: not listed by pi: its settings or an ignore file exclude it
    ~/.claude/skills/deferred/SKILL.md: not listed by Claude Code: `paths` defers it until a matching file is read
    ~/.claude/skills/flag/SKILL.md: not listed by Claude Code: its frontmatter lets only the user invoke it
    ~/.claude/skills/setting/SKILL.md: not listed by Claude Code: `skillOverrides` in its settings hides it
    ");
    assert_eq!(get_details(&home, "unlisted"), "");
}

#[test]
fn a_stub_that_a_client_does_not_list_fails_check() {
    let home = TestHome::new();
    install_skill(&home, "knot-bowline");
    home.write_manifest(format!("{ALL_CLIENTS}grant-reads #false\n{KNOTS_GROUP}"));
    home.apply_manifest();
    home.run_skillc("check").assert_exit_code(0);
    for (path, text, expected) in [
        (".claude/settings.json", r#"{"skillOverrides": {"knots": "off"}}"#, "`skillOverrides`"),
        (".claude/settings.json", r#"{"permissions": {"deny": ["Skill"]}}"#, "`permissions.deny`"),
        (".codex/config.toml", "skills.include_instructions = false", "`skills.include_instr"),
        (".codex/config.toml", "skills.max_context_tokens = 1", "over the client's budget"),
        (".gemini/settings.json", r#"{"skills": {"enabled": false}}"#, "`skills.enabled`"),
        (".config/opencode/opencode.json", r#"{"permission": {"skill": "deny"}}"#, "by OpenCode"),
        (".agents/skills/.gitignore", "knots\n", "by pi: its settings or an ignore file"),
        (".pi/agent/skills/x/SKILL.md", "---\nname: knots\ndescription: X.\n---\n", "same name"),
    ] {
        home.write_file(path, text);
        home.run_skillc("check -v")
            .assert_exit_code(1)
            .assert_contains("a client does not list a stub")
            .assert_contains(expected);
        std::fs::remove_file(home.get_path(path)).unwrap();
    }
}

#[test]
fn a_stub_of_a_scope_is_checked_there_and_a_hidden_one_is_not_a_problem() {
    let home = TestHome::new();
    install_skill(&home, "knot-bowline");
    install_skill(&home, "map-fold");
    home.write_file("app/README.md", "");
    let rules = "group maps mode=off { skills \"map-*\" }\n\
        scope \"~/app\" { use maps mode=lazy; hide knots }\n";
    home.write_manifest(format!("harnesses claude\n{KNOTS_GROUP}{rules}")).apply_manifest();
    home.run_in("app", "doctor -v").assert_exit_code(0).assert_not_contains("not listed");
    home.write_file("app/.claude/settings.json", r#"{"skillOverrides": {"maps": "off"}}"#);
    home.run_skillc("check").assert_exit_code(1).assert_contains("~/app/.claude/skills/maps/");
}

#[test]
fn each_rule_of_the_specification_is_advice() {
    let home = TestHome::new();
    let [long_name, at_limit] = [65, 64].map(|length| "n".repeat(length));
    let write_frontmatter = |directory: &str, keys: &str| {
        home.write_file(
            format!(".claude/skills/{directory}/SKILL.md"),
            format!("---\n{keys}\n---\n"),
        );
    };
    for name in
        ["Upper", "-leading", "trailing-", "two--hyphens", "a_b", "café-2", &long_name, &at_limit]
    {
        write_frontmatter(name, &format!("name: {name}\ndescription: Does it."));
    }
    write_frontmatter("directory", "name: other\ndescription: Does it.");
    write_frontmatter("empty", "license: MIT");
    for (name, excess) in [("long", 1), ("longest-allowed", 0)] {
        let [description, compatibility] = [1024, 500].map(|limit| "é".repeat(limit + excess));
        let keys =
            format!("name: {name}\ndescription: {description}\ncompatibility: {compatibility}");
        write_frontmatter(name, &keys);
    }
    home.run_skillc("doctor").assert_exit_code(0);
    insta::assert_snapshot!(get_details(&home, "spec-violation"), @"
    empty: no `name`; no `description`
    long: `description` has 1,025 characters, over 1,024; `compatibility` has 501 characters, over 500
    -leading: `name` has a leading, trailing or repeated hyphen
    Upper: `name` may have only lower-case letters, digits and hyphens
    a_b: `name` may have only lower-case letters, digits and hyphens
    directory: `name` differs from the directory's name
    nnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnn: `name` has 65 characters, over 64
    trailing-: `name` has a leading, trailing or repeated hyphen
    two--hyphens: `name` has a leading, trailing or repeated hyphen
    ");
}

#[test]
fn a_newer_client_is_reported_by_doctor_and_cost() {
    let home = TestHome::new();
    write_claude_log(&home, "2001-01-01T00:00:00Z", "99.0.0", &[]);
    for (version, is_newer) in
        [("2.1.9", false), ("unknown", false), ("10.0.0", true), ("2.999.0-beta.1", true)]
    {
        write_claude_log(&home, "2002-01-01T00:00:00Z", version, &[]);
        let expected =
            format!("Claude Code: its logs show version {version}, and skillc models 2.");
        assert_eq!(get_details(&home, "newer-client").contains(&expected), is_newer, "{version}");
        assert_eq!(home.run_skillc("cost").stdout.contains(&expected), is_newer, "{version}");
    }
    let records = [
        json!({"timestamp": FUTURE, "type": "session_meta", "payload": {"cli_version": "7.0.0"}}),
        json!({"timestamp": FUTURE, "type": "event_msg", "payload": {"type": "token_count", "info": {"total_token_usage": 1}}}),
    ];
    home.write_file(
        ".codex/sessions/a.jsonl",
        records.map(|record| format!("{record}\n")).concat(),
    );
    let report = home.run_skillc("cost --json --harness codex").parse_json();
    assert_eq!(report["drift"][0]["newer_version"]["logged"], "7.0.0");
}

#[test]
fn a_recorded_listing_that_differs_is_reported_unless_the_skills_changed_since() {
    let home = TestHome::new();
    for name in ["a", "b", "c"] {
        install_skill(&home, name);
    }
    let different = ["a: Does a.", "b: Do…", "extra: New.", "init: Built in."];
    write_claude_log(&home, "2001-01-01T00:00:00Z", "1.0.0", &different);
    assert_eq!(get_details(&home, "listing-mismatch"), "");

    write_claude_log(&home, FUTURE, "1.0.0", &different);
    let expected = "Claude Code in ~: not sent: c; not predicted: extra; other length: b";
    assert_eq!(get_details(&home, "listing-mismatch"), expected);
    home.run_skillc("cost").assert_exit_code(0).assert_contains(expected);
    home.run_skillc("cost .agents/skills/a").assert_not_contains(expected);

    write_claude_log(&home, FUTURE, "1.0.0", &["a: Does a.", "b: Does b.", "c: Does c."]);
    assert_eq!(get_details(&home, "listing-mismatch"), "");
}

#[test]
fn managed_settings_that_void_a_grant_are_reported() {
    let home = TestHome::new();
    install_skill(&home, "knot-bowline");
    let write_settings = |settings: Value| {
        home.write_file(".claude/remote-settings.json", settings.to_string());
        get_details(&home, "voided-grant")
    };
    let restrict_to = |rules: &[&str]| json!({"allowManagedPermissionRulesOnly": true, "permissions": {"allow": rules}});
    // No skill needs a grant yet.
    assert_eq!(write_settings(restrict_to(&[])), "");
    home.write_manifest(format!("harnesses claude\n{KNOTS_GROUP}")).apply_manifest();
    let only_managed =
        "Claude Code: `allowManagedPermissionRulesOnly` in ~/.claude/remote-settings.json";
    assert_eq!(write_settings(restrict_to(&[])), only_managed);
    assert_eq!(
        write_settings(restrict_to(&["Read(~/.local/share/skillc/library/**)"])),
        only_managed
    );
    assert_eq!(write_settings(restrict_to(&["Read(~/.local/share/skillc/**)"])), "");
    assert_eq!(write_settings(restrict_to(&["Read"])), "");
    assert_eq!(
        write_settings(json!({"permissions": {"deny": ["Read(~/.ssh/**)", "Read(.env)"]}})),
        ""
    );
    for (list, rule) in [("deny", "Read(~/.local/**)"), ("ask", "Read(//**/skillc/**)")] {
        let details = write_settings(json!({"permissions": {list: [rule]}}));
        assert!(details.contains(&format!("`{rule}` in `permissions.{list}`")), "{details}");
    }
}
