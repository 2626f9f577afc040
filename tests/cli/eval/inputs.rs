//! What is validated before the first run, and what the client receives.

use super::{CLIENTS, create_home, run_eval, write_cases};
use crate::home::MANIFEST;

#[test]
fn nothing_runs_without_consent() {
    let home = create_home();
    write_cases(&home, &[("one", None), ("two", None)]);
    run_eval(&home, "--harness claude --runs 3")
        .assert_exit_code(2)
        .assert_contains("6 runs of Claude Code in ~: 2 cases x 3")
        .assert_contains("--yes");
    assert!(!home.get_path("requests").exists());
}

#[test]
fn invalid_input_is_reported_before_the_first_run() {
    let home = create_home();
    let valid = r#"{"request": "hello", "skill": null, "note": "ignored"}"#;
    let save_over_manifest = format!("--harness pi --save {MANIFEST}");
    for (second_line, options, expected) in [
        ("{", "--harness pi", "line 3 of cases.jsonl is not a case"),
        (r#"{"request": "a", "skil": "pdf"}"#, "--harness pi", "missing field `skill`"),
        (r#"{"request": " ", "skill": null}"#, "--harness pi", "`request` is empty"),
        (r#"{"request": "a", "skill": "pdff"}"#, "--harness pi", "did you mean `pdf`?"),
        ("", "", "pass `--harness` with one of claude, codex"),
        ("", "--harness opencode", "possible values: claude, codex, gemini, pi"),
        ("", "--harness pi --model=--yolo", "does not start with `-`"),
        ("", "--harness pi --jobs 0", "0 is not in"),
        ("", "--harness pi --compare cases.jsonl", "is not a version 1 report"),
        ("", &save_over_manifest, "skillc did not write it"),
        ("", "--harness pi --save absent/out.json", "absent/out.json"),
        ("", "--harness pi --save bin", "cannot write bin"),
    ] {
        home.write_file("cases.jsonl", format!("\u{feff}{valid}\r\n\n{second_line}\n"));
        run_eval(&home, &format!("--yes {options}")).assert_exit_code(2).assert_contains(expected);
    }
    home.write_file("cases.jsonl", "\n");
    run_eval(&home, "--yes --harness pi").assert_exit_code(2).assert_contains("has no case");
    assert!(!home.get_path("requests").exists());
}

#[test]
fn a_request_is_sent_as_text_on_standard_input() {
    let requests = ["--help", " /clear", "!touch x", "@a b@c @", "$pdf $(touch x)"];
    let for_file_mentions = "--help\n^ /clear\n^!touch x\n@^a b@^c @\n$pdf $(touch x)\n";
    let expected_inputs = [
        for_file_mentions,
        "--help\n^ /clear\n^!touch x\n@a b@c @\n$^pdf $^(touch x)\n",
        for_file_mentions,
        "--help\n^ /clear\n^!touch x\n@a b@c @\n$pdf $(touch x)\n",
    ];
    let read_only_options = [
        "--tools Skill,Read,Grep,Glob",
        "--sandbox read-only",
        "--approval-mode default --policy",
        "--tools read,grep,find,ls",
    ];
    let home = create_home();
    write_cases(&home, &requests.map(|request| (request, None)));
    for (index, client) in CLIENTS.into_iter().enumerate() {
        home.write_file("requests", "");
        run_eval(&home, &format!("--harness {client} --yes --model small")).assert_exit_code(0);
        assert_eq!(home.read_file("requests").replace('\u{2060}', "^"), expected_inputs[index]);
        let arguments = home.read_file("arguments").replace('\n', " ");
        assert!(arguments.contains(read_only_options[index]), "{arguments}");
        assert!(arguments.ends_with("--model small ") && !arguments.contains("touch"));
    }
    assert!(!home.get_path("x").exists());
}
