//! What the clients make of a listing and of generated files.

use crate::home::TestHome;

#[test]
fn claude_truncates_descriptions_to_a_common_width_over_budget() {
    let home = TestHome::new();
    for number in 0..100 {
        home.write_skill(format!(".claude/skills/s{number:03}"), &"x".repeat(400));
    }
    let listing = home.get_listing("claude", "");
    let expected = format!(": {}…", "x".repeat(225));
    assert_eq!(listing.lines().filter(|line| line.ends_with(&expected)).count(), 100, "{listing}");
    home.run_skillc("cost").assert_exit_code(0).assert_contains("100 descriptions are truncated");
    let plan = home.write_manifest("default mode=lazy\n").run_skillc("plan --json").parse_json();
    assert_eq!(plan["catalogue"][0]["before"]["cut_by_client"], 100);
}

#[test]
fn an_overlay_of_a_document_with_bare_carriage_returns_has_a_readable_description() {
    let home = TestHome::new();
    home.write_file(".claude/skills/a/SKILL.md", "---\rname: a\rdescription: Old.\r---\r\rBody.\r");
    home.write_manifest("exception a description=\"New text.\"\n").apply_manifest();
    assert_eq!(home.get_listing("claude", ""), "- a: New text.\n");
}

#[test]
fn a_project_stub_says_where_its_paths_start() {
    let home = TestHome::new();
    home.write_skill("app/.claude/skills/deploy", "Deploy the service.");
    let manifest = "manage project\nharnesses claude\ngroup ops mode=lazy { skills deploy }\n";
    home.write_file("app/skills.kdl", manifest)
        .run_shell("cd app; git init -q; skillc apply --yes");
    let stub = home.read_file("app/.claude/skills/ops/SKILL.md");
    assert!(stub.contains("`../../..` from this skill's directory"), "{stub}");
}
