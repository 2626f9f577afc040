//! `cost`, in each of its views.

use serde_json::json;

use crate::home::TestHome;

const LAZY_MANIFEST: &str = "group office mode=lazy { skills mail sheets }\n";

fn create_cost_fixture() -> TestHome {
    let home = TestHome::new();
    home.write_skill(".claude/skills/mail", "Send and read mail.")
        .write_file(".claude/skills/mail/references/api.md", "x".repeat(2500))
        .write_skill(".claude/skills/sheets", "Edit spreadsheets, with formulas and charts.")
        .write_file(".claude/CLAUDE.md", "Be brief.\n");
    home
}

#[test]
fn shows_three_stages_with_no_manifest_and_writes_nothing() {
    let home = create_cost_fixture();
    let before = home.read_full_tree();
    insta::assert_snapshot!(home.run_skillc("cost").assert_exit_code(0), @r"
    Sent with every request from ~ (tokens are estimates)
      Claude Code  2,783 tokens, 0.3% of the context window
                   █████░░░░░░░░░░░░░░░ 22% of its budget for the skill listing

    Claude Code, in tokens
      Always sent    29 for 2 skills, 4 for 1 instruction file, 2,751 for the client's own
      On activation  7 for the median body, 12 for all 2
      On demand      1 bundled file, 3 kB

    Largest, in tokens
      19  sheets     skill
      10  mail       skill
       4  CLAUDE.md  instructions
    ");
    assert_eq!(home.read_full_tree(), before);
}

#[test]
fn an_invalid_manifest_blocks_no_view() {
    let home = create_cost_fixture();
    home.write_manifest(LAZY_MANIFEST).apply_manifest();
    home.write_manifest("group {{{");
    home.run_skillc("cost").assert_exit_code(0).assert_contains("office");
    home.run_skillc("cost --chain mail").assert_exit_code(0).assert_contains("1 bundled file");
    home.run_skillc("cost --html page.html")
        .assert_exit_code(0)
        .assert_contains("The manifest is ignored");
    home.run_skillc("").assert_exit_code(0).assert_contains("the manifest has errors");
}

#[test]
fn the_listing_is_exact_in_a_pipe_and_depends_on_the_directory() {
    let home = create_cost_fixture();
    home.write_skill("app/.claude/skills/deploy", "\"Ships \\e[31m it.\"");
    let args = "cost --harness claude --listing";
    let global =
        "- mail: Send and read mail.\n- sheets: Edit spreadsheets, with formulas and charts.\n";
    assert_eq!(home.run_skillc(args).stdout, global);
    let project_output =
        home.run_command(home.create_skillc_command(args).current_dir(home.get_path("app")));
    assert!(
        project_output.stdout.starts_with(global)
            && project_output.stdout.contains("- deploy: Ships")
    );
    home.run_skillc("cost --listing").assert_exit_code(2).assert_contains("--harness");
}

#[test]
fn a_small_context_reports_dropped_descriptions() {
    create_cost_fixture()
        .run_skillc("cost --context 1000")
        .assert_exit_code(0)
        .assert_contains("2 skills are listed with no description");
}

#[test]
fn the_lines_sum_to_the_total_and_the_model_sets_the_ratio() {
    let report =
        create_cost_fixture().run_skillc("cost --json --model claude-sonnet-4-5").parse_json();
    let claude = &report["harnesses"][0];
    let lines = claude["lines"].as_array().unwrap().iter();
    assert_eq!(claude["chars"], lines.map(|line| line["chars"].as_u64().unwrap()).sum::<u64>());
    assert_eq!(claude["chars_per_token"], 4.3);
    assert_eq!(claude["stages"]["file_bytes"], 2500);
}

#[test]
fn with_no_harness_set_up_the_modelled_ones_are_shown_and_generic_ones_are_labelled() {
    let home = TestHome::new();
    assert_eq!(
        home.run_skillc("cost --json").parse_json()["harnesses"].as_array().unwrap().len(),
        7
    );
    home.run_skillc("cost --harness cline").assert_exit_code(0).assert_contains("a generic model");
}

#[test]
fn a_path_is_estimated_in_isolation() {
    let home = create_cost_fixture();
    home.write_skill("download/skills/pdf", "Fill forms.");
    for path in ["download", "download/skills/pdf/SKILL.md"] {
        let report = home.run_skillc(&format!("cost {path} --json")).parse_json();
        assert_eq!(report["harnesses"][0]["chars"], "- pdf: Fill forms.\n".len());
    }
    home.run_skillc("cost nowhere")
        .assert_exit_code(2)
        .assert_contains("nowhere is not a directory");
}

#[test]
fn a_chain_counts_each_body_once_in_any_mode() {
    let home = create_cost_fixture();
    let expected_chars = "\nSteps of mail.\n\nSteps of sheets.\n".len();
    let get_chain_chars = || {
        home.run_skillc("cost --json --chain mail sheets mail").parse_json()["body_chars"].clone()
    };
    assert_eq!(get_chain_chars(), expected_chars);
    home.write_manifest(LAZY_MANIFEST).apply_manifest();
    assert_eq!(get_chain_chars(), expected_chars);
    home.run_skillc("cost --chain sheest")
        .assert_exit_code(2)
        .assert_contains("did you mean `sheets`?");
}

#[test]
fn recorded_listings_are_compared_without_the_built_in_skills() {
    let home = create_cost_fixture();
    home.run_skillc("cost --measured")
        .assert_exit_code(0)
        .assert_contains("No listing is recorded");
    let write_log = |year: u32| {
        let user_listing = home.run_skillc("cost --harness claude --listing").stdout;
        let content = user_listing + "- simplify: Made up for this test.";
        let names: Vec<_> = content.lines().map(|line| line[2..].split(':').next()).collect();
        let timestamp = format!("{year}-01-01T00:00:00.000Z");
        let listing =
            json!({"type": "skill_listing", "isInitial": true, "names": names, "content": content});
        let records = [
            json!({"type": "attachment", "uuid": timestamp, "timestamp": timestamp, "cwd": home.root, "attachment": listing}),
            json!({"type": "assistant", "timestamp": timestamp, "message": {"id": year.to_string(), "role": "assistant", "content": [], "usage": {"input_tokens": 9}}}),
        ];
        home.write_file(
            format!(".claude/projects/p/{year}.jsonl"),
            records.map(|r| format!("{r}\n")).concat(),
        );
    };
    write_log(2020);
    home.write_manifest(LAZY_MANIFEST).apply_manifest();
    home.run_skillc("cost --measured").assert_contains("No conversation has started since");
    write_log(2120);
    home.run_skillc("cost --measured")
        .assert_exit_code(0)
        .assert_contains("exactly the predicted one");
    let measured = home.run_skillc("cost --measured --json").parse_json();
    assert_eq!([&measured["before"]["entries"], &measured["after"]["entries"]], [2, 1]);
    assert_eq!(measured["after"]["builtin_chars"], "- simplify: Made up for this test.\n".len());
}

#[test]
fn the_page_compares_the_same_states_before_and_after_an_apply() {
    let home = create_cost_fixture();
    home.write_skill(".claude/skills/a\"b&c", "Odd name.").write_manifest(LAZY_MANIFEST);
    let page = || {
        home.run_skillc("cost --html page.html").assert_exit_code(0);
        home.read_file("page.html")
    };
    let extract_rows = |page: &str| -> Vec<String> {
        page.lines().filter(|line| line.starts_with("<tr><td>")).map(String::from).collect()
    };
    let pending = page();
    assert!(pending.contains("After apply") && pending.contains("<td>a&quot;b&amp;c</td>"));
    home.apply_manifest();
    let applied = page();
    assert!(applied.contains("Without skillc") && applied.contains("<td>office</td>"));
    assert_eq!(extract_rows(&applied), extract_rows(&pending));
}
