//! `list`, `why` and `find`.

use serde_json::json;

use crate::home::TestHome;

const MANIFEST: &str = r#"harnesses claude
group office mode=lazy {
    skills mail sheets deploy
}
scope "~/work" { use office }
budget { description chars=80 }
"#;

/// Creates a home with skills in a managed root, an unmanaged root, a plugin and a project.
fn create_lookup_fixture() -> TestHome {
    let home = TestHome::new();
    let plugin = home.get_path(".claude/plugins/cache/acme/kit/1");
    let installs =
        json!({"version": 2, "plugins": {"kit@acme": [{"scope": "user", "installPath": plugin}]}});
    home.write_skill(".claude/skills/mail", "Send and read mail.")
        .write_skill(".claude/skills/notes", &"Keep notes of meetings. ".repeat(9))
        .write_file(
            ".claude/skills/sheets/SKILL.md",
            "---\ndescription: Edit spreadsheets.\n---\nSend it with ../mail/SKILL.md.\n",
        )
        .write_file(
            ".claude/skills/deploy/SKILL.md",
            "---\ndescription: Ship.\ncontext: fork\n---\nGo.\n",
        )
        .write_file(
            ".claude/agents/critic.md",
            "---\nname: critic\ndescription: Finds fault.\n---\nLook.\n",
        )
        .write_file(".claude/commands/ship.md", "---\ndescription: Ship it.\n---\nNow.\n")
        .write_skill(".codex/skills/terraform", "Plan infrastructure.")
        .write_skill("work/.claude/skills/local", "Run this project's migrations.")
        .write_file(plugin.join(".claude-plugin/plugin.json"), r#"{"name": "kit"}"#)
        .write_skill(plugin.join("skills/lint"), "Lint shell scripts.")
        .write_file(".claude/plugins/installed_plugins.json", installs.to_string())
        .write_file(".claude/settings.json", r#"{"enabledPlugins": {"kit@acme": true}}"#);
    home
}

fn list_result_names(home: &TestHome, args: &str) -> Vec<String> {
    let rows = home.run_skillc(&format!("{args} --json")).parse_json();
    rows.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap().into()).collect()
}

#[test]
fn list_has_each_item_once_wherever_it_is() {
    let home = create_lookup_fixture();
    let without_manifest = list_result_names(&home, "list");
    home.write_manifest(MANIFEST).apply_manifest();
    assert_eq!(list_result_names(&home, "list"), without_manifest);
    let in_project = home
        .run_command(home.create_skillc_command("list").current_dir(home.get_path("work")))
        .assert_contains("local");
    assert_eq!(in_project.stdout.lines().count(), 1 + without_manifest.len() + 1);
    insta::assert_snapshot!(home.run_skillc("list --harness claude").assert_exit_code(0), @r"
    NAME      KIND     MODE      GROUP   ALWAYS  BODY  USES  LAST USED
    deploy    skill    lazy      office       0     2     0  -
    kit:lint  skill    resident  -           12     6     0  -
    mail      skill    lazy      office       0     6     0  -
    notes     skill    resident  -           30     6     0  -
    sheets    skill    lazy      office       0    11     0  -
    critic    agent    resident  -           15     3     -  -
    ship      command  resident  -            6     2     0  -
    --- stderr
    7 items. ALWAYS and BODY are estimated tokens; no conversation is logged, so USES has no data.
    ");
}

#[test]
fn list_filters_and_sorts() {
    let home = create_lookup_fixture();
    let command_text =
        "<command-message>notes</command-message>\n<command-name>/notes</command-name>";
    let record = json!({"type": "user", "uuid": "u", "timestamp": "2026-01-01T00:00:00.000Z", "cwd": "/p", "message": {"content": command_text}});
    home.write_file(".claude/projects/p/s.jsonl", format!("{record}\n")).write_manifest(MANIFEST);
    home.run_skillc("list").assert_contains("not applied yet");
    assert_eq!(list_result_names(&home, "list --mode lazy"), ["deploy", "mail", "sheets"]);
    assert_eq!(list_result_names(&home, "list --group office"), ["deploy", "mail", "sheets"]);
    assert_eq!(list_result_names(&home, "list --harness codex"), ["terraform"]);
    assert_eq!(list_result_names(&home, "list *t*s --unused"), ["sheets"]);
    assert_eq!(list_result_names(&home, "list --sort use")[0], "notes");
    assert_eq!(list_result_names(&home, "list --sort cost")[0], "notes");
    home.run_skillc("list --group ofice")
        .assert_exit_code(2)
        .assert_contains("did you mean `office`?");
}

#[test]
fn an_inline_body_is_part_of_every_request() {
    let home = create_lookup_fixture();
    home.write_manifest("exception mail mode=inline\n").apply_manifest();
    let mail = &home.run_skillc("list mail --json").parse_json()[0];
    assert_eq!([&mail["tokens"], &mail["body_tokens"]], [6, 6]);
    home.run_skillc("why mail").assert_contains("about 6 tokens in every request");
}

#[test]
fn why_explains_skills_groups_and_plugins() {
    let home = create_lookup_fixture();
    home.write_manifest(MANIFEST).apply_manifest();
    let explanations = ["mail", "deploy", "office", "terraform", "lint"]
        .map(|name| home.run_skillc(&format!("why {name}")).assert_exit_code(0).stdout);
    insta::assert_snapshot!(explanations.join("\n"), @r"
    mail: lazy skill
      Because    group office is lazy (~/.config/skillc/skills.kdl:2)
                 > group office mode=lazy {
      Groups     office
      Behind     the stub office
      Harnesses  lazy in Claude Code
      Scopes     resident in ~/work (line 5)
      File       ~/.local/share/skillc/library/mail/SKILL.md
      Came from  ~/.claude/skills/mail
      Named by   sheets (by a ../ path)
      Cost       no entry in any listing
                 about 6 tokens on activation; no bundled files
      Used       never, according to the clients' logs

    deploy: lazy skill
      Because    group office is lazy (~/.config/skillc/skills.kdl:2)
                 > group office mode=lazy {
      Stays      installed, as it needs its harness for context: fork
      Groups     office
      Behind     the stub office
      Harnesses  lazy in Claude Code
      Scopes     resident in ~/work (line 5)
      File       ~/.claude/skills/deploy/SKILL.md
      In roots   ~/.claude/skills/deploy
      Cost       no entry in any listing
                 about 2 tokens on activation; no bundled files
      Used       never, according to the clients' logs

    office: lazy group
      Because    group office is lazy (~/.config/skillc/skills.kdl:2)
                 > group office mode=lazy {
      Members    3 lazy: deploy, mail, sheets
      Scopes     resident in ~/work (line 5)
      Stub       ~/.claude/skills/office
      Its cost   about 18 tokens a request in Claude Code

    terraform: resident skill
      Because    it is only in roots that no managed harness reads
      File       ~/.codex/skills/terraform/SKILL.md
      In roots   ~/.codex/skills/terraform
      Cost       about 10 tokens a request, for its name, in Codex
                 about 8 tokens on activation; no bundled files
      Used       never, according to the clients' logs

    kit:lint: resident skill of the plugin kit@acme
      Because    resident, because the manifest sets no other mode
      Limit      descriptions are at most 80 characters (~/.config/skillc/skills.kdl:6)
                 > budget { description chars=80 }
      Harnesses  resident in Claude Code
      File       ~/.claude/plugins/cache/acme/kit/1/skills/lint/SKILL.md
      Cost       about 12 tokens a request in Claude Code
                 about 6 tokens on activation; no bundled files
      Used       never, according to the clients' logs
    ");
    assert_eq!(
        home.run_skillc("why sheets --json").parse_json()[0]["refers_to"]["sibling-path"][0],
        "mail"
    );
    home.run_skillc("why notes").assert_contains("> budget { description chars=80 }");
    home.run_skillc("why offce").assert_exit_code(2).assert_contains("did you mean `office`?");
}

#[test]
fn find_searches_every_mode_and_returns_an_existing_path() {
    let home = create_lookup_fixture();
    let assert_searches = || {
        for (words, name) in [
            ("sending mail", "mail"),
            ("spreadsheet", "sheets"),
            ("infrastructure", "terraform"),
            ("shell script", "kit:lint"),
        ] {
            let top_hit =
                &home.run_skillc(&format!("find {words} --json")).assert_exit_code(0).parse_json()
                    [0];
            assert_eq!(top_hit["name"], name);
            home.read_file(top_hit["path"].as_str().unwrap().strip_prefix("$HOME/").unwrap());
        }
    };
    assert_searches();
    home.write_manifest(MANIFEST);
    assert_searches();
    home.apply_manifest();
    assert_searches();
    assert_eq!(list_result_names(&home, "find mail --limit 1"), ["mail"]);
    assert_eq!(home.run_skillc("find zebra --json").assert_exit_code(1).parse_json(), json!([]));
}

#[test]
fn terminal_escapes_in_skill_text_are_not_printed() {
    let home = TestHome::new();
    home.write_file(
        ".claude/skills/e\x1b]0;vil/SKILL.md",
        "---\ndescription: \"Odd \\e]0;title\"\n---\n",
    );
    for args in ["list", "find odd", "cost", "why e\x1b]0;vil"] {
        let output = home
            .run_command(home.create_skillc_command(args).env("CLICOLOR_FORCE", "1"))
            .assert_exit_code(0)
            .assert_contains("vil");
        assert!(!output.stdout.contains("\x1b]"), "{args}");
    }
}

#[test]
fn a_project_with_its_own_manifest_still_has_the_homes_skills() {
    let home = create_lookup_fixture();
    home.write_manifest(MANIFEST).apply_manifest();
    home.write_skill("app/.claude/skills/rollback", "Roll back a release.")
        .write_file("app/skills.kdl", "manage project\ngroup ops mode=lazy { skills rollback; }\n");
    home.run_in("app", "apply --yes").assert_exit_code(0);
    let run_in_app = |args| home.run_in("app", args).assert_exit_code(0);
    run_in_app("find mail").assert_contains("library/mail/SKILL.md");
    run_in_app("find release").assert_contains("app/.skillc/library/rollback/SKILL.md");
    run_in_app("why mail").assert_contains("group office is lazy (~/.config/skillc/skills.kdl:2)");
    run_in_app("why office").assert_contains("lazy group");
    run_in_app("why rollback").assert_contains("group ops is lazy");
    run_in_app("list --group office").assert_contains("sheets");
    run_in_app("cost --chain mail rollback").assert_contains("together");
    let listed = run_in_app("list --json").parse_json();
    let listed = listed.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap());
    let mut listed: Vec<_> = listed.collect();
    let mut expected = [list_result_names(&home, "list"), vec!["rollback".to_owned()]].concat();
    listed.sort_unstable();
    expected.sort_unstable();
    assert_eq!(listed, expected);
}

#[test]
fn a_pointers_line_is_part_of_every_request() {
    let home = create_lookup_fixture();
    home.write_manifest("exception mail mode=pointer\n").apply_manifest();
    let tokens = home.run_skillc("list mail --json").parse_json()[0]["tokens"].as_u64().unwrap();
    let block = std::fs::read_to_string(home.get_path(".claude/CLAUDE.md")).unwrap();
    let line = block.lines().find(|line| line.starts_with("- mail")).unwrap();
    assert!((tokens as f64 - line.len() as f64 / 2.9).abs() < 4.0, "{tokens} for {line}");
}

#[test]
fn a_project_skills_cost_excludes_a_home_overlay_of_the_same_name() {
    let home = create_lookup_fixture();
    home.write_manifest("exception mail description=\"Mail.\"\n").apply_manifest();
    home.write_skill("app/.claude/skills/mail", "Mail the team.")
        .write_file("app/skills.kdl", "manage project");
    let rows = home.run_in("app", "list mail --harness claude --json").parse_json();
    let sent = rows.as_array().unwrap().iter().map(|row| row["sent"].as_array().unwrap().len());
    assert_eq!(sent.collect::<Vec<_>>(), [0, 1]);
}
