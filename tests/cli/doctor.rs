//! `skillc doctor`: each suggestion is reported, and is no longer reported once it is followed.

use crate::home::TestHome;
use crate::init::create_large_home;

const KILN_MANIFEST: &str = "group kiln mode=lazy { skills \"kiln-*\"; }\n";

/// Returns the details of the findings with `code`, one per line; empty if there are none.
fn get_finding_details(home: &TestHome, code: &str) -> String {
    let report = home.run_skillc("doctor --json").assert_exit_code(0).parse_json();
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["code"] == code);
    let details = findings.flat_map(|finding| finding["details"].as_array().unwrap());
    details.map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

fn write_skill_with_body(home: &TestHome, directory: &str, body: &str) {
    home.write_file(
        format!("{directory}/SKILL.md"),
        format!("---\ndescription: In {directory}.\n---\n{body}"),
    );
}

#[test]
fn only_what_fails_check_exits_1() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/pdf", "Fills forms.");
    insta::assert_snapshot!(home.run_skillc("doctor").assert_exit_code(0), @"ok: no problems, 0 suggestions");
    home.create_symlink(".claude/skills/gone", "nowhere");
    home.run_skillc("doctor").assert_exit_code(1).assert_contains("has a missing target");
    std::fs::remove_file(home.get_path(".claude/skills/gone")).unwrap();
    home.write_manifest("default mode=lazy")
        .run_skillc("doctor")
        .assert_exit_code(1)
        .assert_contains("`skillc apply`");
    home.apply_manifest();
    home.run_skillc("doctor").assert_exit_code(0);
}

#[test]
fn a_file_that_a_client_rejects_is_reported() {
    let home = TestHome::new();
    home.write_skill(".pi/agent/skills/pdf", "Use when: forms");
    insta::assert_snapshot!(get_finding_details(&home, "rejected"), @"~/.pi/agent/skills/pdf/SKILL.md: unquoted colon in `description`; ignored by pi");
    home.write_skill(".pi/agent/skills/pdf", "\"Use when: forms\"");
    assert_eq!(get_finding_details(&home, "rejected"), "");
}

#[test]
fn a_catalogue_that_a_client_truncates_is_reported() {
    let home = create_large_home(".claude/skills");
    home.write_file(
        ".claude/settings.json",
        r#"{"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "7000"}}"#,
    );
    assert!(
        get_finding_details(&home, "over-client-budget")
            .starts_with("Claude Code truncates the description of")
    );
    home.run_skillc("init").assert_exit_code(0);
    home.apply_manifest();
    assert_eq!(get_finding_details(&home, "over-client-budget"), "");
}

#[test]
fn similar_descriptions_are_reported_only_while_listed_together() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/a", "Reviews a pull request for bugs.")
        .write_skill(".claude/skills/c", "Bakes bread.");
    home.write_skill(".claude/skills/b", "Reviews pull requests for bugs.");
    assert_eq!(get_finding_details(&home, "confusable"), "a, b");
    home.write_manifest("exception b mode=lazy").apply_manifest();
    assert_eq!(get_finding_details(&home, "confusable"), "");
}

#[test]
fn overlapping_stubs_are_reported() {
    let home = create_large_home(".claude/skills");
    let format_group = |name, description| {
        format!(
            "group {name} mode=lazy {{ skills \"{name}-*\"; description \"{description}\"; }}\n"
        )
    };
    home.write_manifest(
        format_group("kiln", "Old handicraft.") + &format_group("loom", "Old handicrafts."),
    )
    .apply_manifest();
    assert_eq!(get_finding_details(&home, "competing-stubs"), "kiln, loom");
    home.write_manifest(format!(
        "{KILN_MANIFEST}group fire mode=lazy {{ skills \"kiln-*\"; description \"Heat.\"; }}"
    ))
    .apply_manifest();
    assert_eq!(get_finding_details(&home, "competing-stubs"), "kiln and fire share 6 skills");
    home.write_manifest(format_group("kiln", "Pottery.") + &format_group("loom", "Weaving."))
        .apply_manifest();
    assert_eq!(get_finding_details(&home, "competing-stubs"), "");
}

#[test]
fn a_stub_with_too_many_topics_is_reported() {
    let home = TestHome::new();
    for subject in ["kiln", "loom", "sail", "hive"] {
        (0..16)
            .for_each(|n| _ = home.write_skill(format!(".claude/skills/{subject}-{n}"), subject));
    }
    home.write_manifest("group all mode=lazy { skills \"*\" }").apply_manifest();
    assert!(get_finding_details(&home, "broad-stub").starts_with("all: 64 skills on hive"));
    home.write_manifest("default mode=lazy").apply_manifest();
    assert_eq!(get_finding_details(&home, "broad-stub"), "");
}

#[test]
fn a_long_body_is_reported() {
    let home = TestHome::new();
    let generate_body = |lines| format!("## Start\nGo.\n## Tables\n{}", "row\n".repeat(lines));
    write_skill_with_body(&home, ".claude/skills/pdf", &generate_body(498));
    insta::assert_snapshot!(get_finding_details(&home, "long-body"), @r#"pdf: 695 tokens, 501 lines; "Tables" 691; "Start" 5"#);
    write_skill_with_body(&home, ".claude/skills/pdf", &"word ".repeat(3_000));
    assert_eq!(get_finding_details(&home, "long-body"), "pdf: 5,173 tokens, 1 line");
    write_skill_with_body(&home, ".claude/skills/pdf", &generate_body(497));
    assert_eq!(get_finding_details(&home, "long-body"), "");
}

#[test]
fn markdown_links_are_resolved_from_the_canonical_path() {
    let home = TestHome::new();
    let body = "[a](../../docs/a%20b.md) [b](gone.md) [c](wiki/page) `[d](code.md)`";
    write_skill_with_body(&home, "repo/skills/pdf", body);
    home.write_file("repo/docs/a b.md", "")
        .create_symlink(".claude/skills/pdf", "../../repo/skills/pdf");
    assert_eq!(get_finding_details(&home, "dead-link"), "pdf: gone.md");
    home.write_file("repo/skills/pdf/gone.md", "")
        .write_manifest("default mode=lazy")
        .apply_manifest();
    assert_eq!(get_finding_details(&home, "dead-link"), "");
}

#[test]
fn unread_instruction_files_are_reported() {
    let home = TestHome::new();
    home.write_file("AGENTS.md", "Be brief.").write_file("CLAUDE.md", "Be kind.");
    assert!(get_finding_details(&home, "unread-instructions").contains("@AGENTS.md"));
    home.write_file("CLAUDE.md", "@AGENTS.md");
    assert_eq!(get_finding_details(&home, "unread-instructions"), "");
}

#[test]
fn an_unused_skill_is_reported_only_after_enough_conversations_since_install() {
    let home = TestHome::new();
    for name in ["used", "idle", "new"] {
        home.write_skill(format!(".claude/skills/{name}"), name);
    }
    home.backdate_file(".claude/skills/used/SKILL.md", 90)
        .backdate_file(".claude/skills/idle/SKILL.md", 90);
    home.write_conversations(1..30, "", &["used"]);
    assert_eq!(get_finding_details(&home, "never-used"), "");
    home.write_conversations(30..31, "", &[]);
    assert_eq!(
        get_finding_details(&home, "never-used"),
        "idle: 5 tokens in every request, unused in 30 conversations"
    );
    home.write_manifest("exception idle mode=lazy").apply_manifest();
    assert_eq!(get_finding_details(&home, "never-used"), "");
}

#[test]
fn a_lazy_skill_that_costs_more_than_it_saves_is_reported() {
    let home = create_large_home(".claude/skills");
    home.write_manifest(KILN_MANIFEST).apply_manifest();
    home.write_conversations(0..3, "", &["kiln", "kiln-plan"]);
    insta::assert_snapshot!(get_finding_details(&home, "costly-lazy"), @"kiln-plan: lazy 3 trips x 30,000 / 10 = 9,000; resident 9 requests x 78 / 10 = 70");
    home.write_manifest(format!("{KILN_MANIFEST}exception kiln-plan mode=resident"))
        .apply_manifest();
    assert_eq!(get_finding_details(&home, "costly-lazy"), "");
}

#[test]
fn a_stub_opened_without_using_a_member_is_reported() {
    let home = create_large_home(".claude/skills");
    home.write_manifest(KILN_MANIFEST).apply_manifest();
    home.write_conversations(0..3, "", &["kiln"]);
    assert_eq!(
        get_finding_details(&home, "idle-stub"),
        "kiln: in 3 of the 3 conversations that opened it"
    );
    home.write_conversations(0..4, "", &["kiln", "kiln-plan"]);
    assert_eq!(get_finding_details(&home, "idle-stub"), "");
}

#[test]
fn a_small_frequently_used_skill_is_suggested_for_inlining() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/style", "House style.");
    home.write_conversations(0..8, "", &["style"]).write_conversations(0..2, "", &[]);
    assert_eq!(
        get_finding_details(&home, "worth-inlining"),
        "style: 6 tokens, used in 8 of 10 conversations"
    );
    home.write_manifest("exception style mode=inline").apply_manifest();
    assert_eq!(get_finding_details(&home, "worth-inlining"), "");
}

#[test]
fn hundreds_of_findings_are_collapsed_to_one_screen() {
    let home = TestHome::new();
    for n in 0..100 {
        write_skill_with_body(
            &home,
            &format!(".claude/skills/s{n}"),
            &"[a](gone.md)\n".repeat(501),
        );
        home.create_symlink(format!(".claude/skills/gone{n}"), "nowhere")
            .write_skill(format!(".pi/agent/skills/p{n}"), "a: b");
    }
    let count_lines = |args| home.run_skillc(args).assert_exit_code(1).stdout.lines().count();
    assert!(count_lines("doctor") <= 40 && count_lines("doctor -v") > 500);
}
