//! Human-readable output is concise and actionable.

use crate::home::TestHome;

#[test]
fn a_plan_of_many_rules_fits_a_screen_and_still_names_what_it_edits() {
    let home = TestHome::new();
    let mut manifest = String::new();
    for n in 10..50 {
        home.write_skill(format!(".claude/skills/tool-{n}"), "Does one thing.");
        manifest += &format!("group set-{n} mode=lazy {{ skills tool-{n}; }}\n");
    }
    let plan = home.write_manifest(manifest).run_skillc("plan").assert_exit_code(0);
    let plan = plan
        .assert_contains("set-10 is lazy, and 39 more rules")
        .assert_contains("permissions.allow");
    assert!(plan.stdout.lines().count() < 24, "{plan}");
    home.run_skillc("plan -v")
        .assert_exit_code(0)
        .assert_contains("group set-49 is lazy (line 40)");
}

#[test]
fn a_stub_that_changes_is_rebuilt_and_not_deleted() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/gws-mail", "Send mail.");
    home.write_manifest("group office mode=lazy { skills \"gws-*\" }\n").apply_manifest();
    home.write_skill(".claude/skills/gws-docs", "Write.");
    home.run_skillc("plan")
        .assert_exit_code(0)
        .assert_contains("~ rebuild")
        .assert_not_contains("delete");
}

#[test]
fn a_fallback_mode_is_reported_only_for_harnesses_that_need_it() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/mail", "Send mail.")
        .write_skill(".gemini/skills/docs", "Write.");
    home.write_manifest("harnesses claude gemini\ndefault mode=manual\n");
    home.run_skillc("plan")
        .assert_exit_code(0)
        .assert_contains("Some manual skills will be")
        .assert_not_contains("manual in Claude Code");
}

#[test]
fn undo_reports_when_the_manifest_is_unchanged() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/mail", "Send mail.").write_file("app/README.md", "");
    home.write_manifest("group office mode=off { skills mail; }\n").apply_manifest();
    home.run_in("app", "enable office --yes").assert_exit_code(0);
    home.run_skillc("undo --yes")
        .assert_exit_code(0)
        .assert_not_contains("The manifest is unchanged");
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("undo --yes").assert_exit_code(0).assert_contains("The manifest is unchanged");
}

#[test]
fn cost_reports_when_no_client_is_configured() {
    let home = TestHome::new();
    home.run_skillc("cost").assert_exit_code(0).assert_contains("No agent client is set up");
    home.write_skill(".claude/skills/mail", "Send mail.")
        .run_skillc("cost")
        .assert_not_contains("No agent client");
}

#[test]
fn a_plan_shows_its_edits_of_settings_and_none_of_their_other_values() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/mail", "Send mail.").write_manifest("default mode=lazy");
    home.write_file(".claude/settings.json", r#"{"env": {"API_KEY": "hunter2"}}"#);
    for args in ["plan --json", "plan --diff", "apply --yes --json"] {
        home.run_skillc(args)
            .assert_exit_code(0)
            .assert_contains("permissions.allow +=")
            .assert_not_contains("hunter2");
    }
    home.write_file(".claude/settings.json", r#"{"env": {"API_KEY": "hunter2"}}"#);
    home.run_skillc("apply --yes --json")
        .assert_exit_code(0)
        .assert_contains("settings.json")
        .assert_not_contains("hunter2");
    home.write_manifest("");
    for args in ["plan --json", "plan --diff"] {
        home.run_skillc(args)
            .assert_exit_code(0)
            .assert_contains("permissions.allow -=")
            .assert_not_contains("hunter2");
    }
}

#[test]
fn a_password_in_the_manifest_is_never_quoted() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/mail", "Send mail.")
        .write_skill(".claude/skills/docs", "Write.");
    home.write_manifest(
        "group office mode=lazy { skills mail docs; } // https://me:hunter2@example.com",
    );
    for args in ["why mail", "why office", "remove docs --yes --json"] {
        home.run_skillc(args)
            .assert_exit_code(0)
            .assert_contains("example.com")
            .assert_not_contains("hunter2");
    }
}
