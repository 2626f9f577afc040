//! What is counted, printed, saved and suggested.

use serde_json::json;

use super::{CLIENTS, create_home, list_run_values, run_eval, write_cases};
use crate::home::MANIFEST;

const CASES: [(&str, Option<&str>); 6] = [
    ("open:pdf", Some("pdf")),
    ("open:knots open:knot-bowline", Some("knot-bowline")),
    ("open:pdf by mistake", Some("knot-bowline")),
    ("open:knots and give up", Some("knot-bowline")),
    ("open:knots for nothing", None),
    ("open:pdf for nothing", None),
];

#[test]
fn each_client_gives_the_scripted_counts_and_leaves_no_file() {
    let home = create_home();
    write_cases(&home, &CASES);
    for client in CLIENTS {
        let output = run_eval(&home, &format!("--harness {client} --yes --json --runs 2"));
        let report = output.assert_exit_code(0).parse_json();
        let outcomes = json!(["right", "right", "wrong", "none", "right", "wrong"]);
        assert_eq!(list_run_values(&report, "outcome"), outcomes, "{client}");
        assert_eq!(list_run_values(&report, "opened")[1], json!(["knots", "knot-bowline"]));
        let totals = json!({
            "runs": 12, "right": 6, "wrong": 4, "none": 2, "accuracy": 0.5,
            "round_trips": 26, "prompt_tokens": 2600,
        });
        assert_eq!(report["totals"], totals, "{client}");
    }
    let logs: Vec<_> =
        home.read_full_tree().into_keys().filter(|p| p.ends_with(".jsonl")).collect();
    assert!(logs.iter().all(|path| !path.contains("5c111ce7a100")), "{logs:?}");
    assert_eq!(home.list_names("tmp"), [""; 0]);
}

#[test]
fn the_report_shows_progress_each_case_and_a_line_for_each_miss() {
    let home = create_home();
    write_cases(&home, &CASES);
    insta::assert_snapshot!(run_eval(&home, "--harness claude --yes").assert_exit_code(0), @"
    Claude Code: 6 runs
    LINE  REQUEST                       EXPECTED      RIGHT  WRONG  NONE  TRIPS  TOKENS  OPENED
       1  open:pdf                      pdf               1      0     0    2.0     200  pdf
       2  open:knots open:knot-bowline  knot-bowline      1      0     0    3.0     300  knots > knot-bowline
       3  open:pdf by mistake           knot-bowline      0      1     0    2.0     200  pdf
       4  open:knots and give up        knot-bowline      0      0     1    2.0     200  knots
       5  open:knots for nothing        (no skill)        1      0     0    2.0     200  knots
       6  open:pdf for nothing          (no skill)        0      1     0    2.0     200  pdf
          Total                                           3      2     1    2.2     216
    TRIPS and TOKENS are the means per run of round trips and prompt tokens.

    3 right (50%), 2 wrong, 1 none; 13 round trips and 1,300 prompt tokens in all.

    For the misses:
      // lines 3, 4: `knot-bowline` is lazy
      exception knot-bowline mode=resident
      // line 6: `pdf` was opened for a request that needs no skill
      exception pdf mode=manual
    --- stderr
    6 runs of Claude Code in ~: 6 cases x 1, each of up to 6 round trips. They are billed to your account.
    [1/6] line 1: right; opened pdf
    [2/6] line 2: right; opened knots > knot-bowline
    [3/6] line 3: wrong; opened pdf
    [4/6] line 4: none; opened knots
    [5/6] line 5: right; opened knots
    [6/6] line 6: wrong; opened pdf
    ");
}

#[test]
fn min_accuracy_decides_the_exit_status() {
    let home = create_home();
    write_cases(&home, &CASES[1..3]);
    for (minimum, code) in [("0.5", 0), ("50%", 0), ("0.51", 1), ("100%", 1), ("90", 2)] {
        let options = format!("--harness pi --yes --min-accuracy {minimum}");
        run_eval(&home, &options).assert_exit_code(code);
    }
}

#[test]
fn compare_pairs_the_cases_that_both_evaluations_ran() {
    let home = create_home();
    write_cases(&home, &[("removed", None), ("open-from-file", Some("pdf"))]);
    home.write_file("choice", "knots");
    run_eval(&home, "--harness claude --yes --save saved.json").assert_exit_code(0);
    write_cases(&home, &[("open-from-file", Some("pdf")), ("added", None)]);
    home.write_file("choice", "pdf");
    let options = "--harness claude --yes --model small --compare saved.json";
    let output = run_eval(&home, options).assert_exit_code(0);
    insta::assert_snapshot!(output.stdout[output.stdout.find("Saved").unwrap()..], @"
    Saved (Claude Code) -> now (Claude Code, small): 1 case in both
    LINE  REQUEST         EXPECTED       RIGHT       TRIPS      TOKENS
       1  open-from-file  pdf       0/1 -> 1/1  2.0 -> 2.0  200 -> 200
          Total                     0/1 -> 1/1  2.0 -> 2.0  200 -> 200
    ");

    let report = run_eval(&home, &format!("{options} --save saved.json --json")).parse_json();
    let comparison = &report["comparison"];
    assert_eq!([&comparison["before"]["right"], &comparison["after"]["right"]], [0, 1]);
    assert!(home.read_file("saved.json").contains("added"));
}

#[test]
fn a_suggested_line_is_valid_and_keeps_the_existing_exception() {
    let home = create_home();
    let manifest = home.read_file(MANIFEST);
    home.append_to_file(MANIFEST, "exception pdf mode=resident reason=\"daily\"\n");
    home.apply_manifest();
    write_cases(&home, &[("Sign \"this\"\nform", Some("pdf"))]);
    let get_suggestion = |client: &str| {
        let report = run_eval(&home, &format!("--harness {client} --yes --json")).parse_json();
        report["cases"][0]["suggestions"][0].clone()
    };
    // Codex lists no descriptions.
    let expected = r#"exception pdf mode=pointer reason="daily""#;
    assert_eq!(get_suggestion("codex")["manifest_line"], expected);
    let suggestion = get_suggestion("claude");
    assert_eq!(suggestion["replaces_line"], 3);

    home.write_manifest(manifest + suggestion["manifest_line"].as_str().unwrap());
    home.apply_manifest();
    let listing = home.get_listing("claude", "");
    assert!(listing.contains("Fills PDF forms. For example: Sign \"this\" form"), "{listing}");
}

#[test]
fn an_unapplied_manifest_gets_no_new_line_and_an_inlined_skill_needs_no_read() {
    let home = create_home();
    home.append_to_file(MANIFEST, "exception pdf mode=inline\n");
    write_cases(&home, &[("Sign this form", Some("pdf"))]);
    run_eval(&home, "--harness claude --yes")
        .assert_contains("line 1: none")
        .assert_contains("run `skillc apply`");
    home.apply_manifest();
    run_eval(&home, "--harness claude --yes").assert_contains("line 1: right");
}

#[test]
fn a_skill_matches_by_its_directory_or_its_declared_name() {
    let home = create_home();
    home.write_file(".agents/skills/sheets/SKILL.md", "---\nname: xlsx\ndescription: Sums.\n---\n");
    let cases = [("open:xlsx", Some("sheets")), ("open:sheets", Some("xlsx"))];
    write_cases(&home, &cases);
    let report = run_eval(&home, "--harness gemini --yes --json").parse_json();
    assert_eq!(report["totals"]["right"], 2);
}

#[test]
fn jobs_run_at_the_same_time_and_keep_their_own_results() {
    let home = create_home();
    write_cases(&home, &[("rendezvous open:pdf", Some("pdf")), ("rendezvous", Some("pdf"))]);
    let report = run_eval(&home, "--harness codex --yes --json --jobs 2").parse_json();
    assert_eq!(list_run_values(&report, "outcome"), json!(["right", "none"]));
}

#[test]
fn a_remaining_log_is_not_usage() {
    let home = create_home();
    write_cases(&home, &[("open:pdf copy-log", Some("pdf"))]);
    let get_usage = || home.run_skillc("why pdf --json").parse_json()[0]["used"].clone();
    let directories =
        [".claude/projects/p", ".codex/sessions", ".gemini/tmp/p/chats", ".pi/agent/sessions"];
    for (client, directory) in CLIENTS.into_iter().zip(directories) {
        run_eval(&home, &format!("--harness {client} --yes")).assert_exit_code(0);
        let (log, path) = (home.read_file("log-copy"), format!("{directory}/left.jsonl"));
        home.write_file(&path, log.replace("5c111ce7a100", "0"));
        assert_eq!(get_usage()["read"], 1, "{client}");
        home.write_file(&path, log);
        assert_eq!(get_usage(), json!(null), "{client}");
    }
}

#[test]
fn a_log_that_only_mentions_the_run_id_is_kept() {
    let home = create_home();
    write_cases(&home, &[("mention-id", None)]);
    run_eval(&home, "--harness claude --yes").assert_exit_code(0);
    assert_eq!(home.list_names(".claude/projects/p"), ["other.jsonl"]);
}
