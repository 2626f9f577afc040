//! Clients that fail or must be stopped, and interrupts.

use std::{fs, thread};

use serde_json::{Value, json};

use super::{create_home, list_run_values, run_eval, write_cases};
use crate::home::TestHome;

/// Calls `run`, and returns once every process that opened the FIFO `alive` has exited.
fn run_until_descendants_exit<T>(home: &TestHome, run: impl FnOnce() -> T) -> T {
    // The home may be on a file system that has no named pipes.
    let directory = tempfile::tempdir().unwrap();
    let pipe = directory.path().join("alive");
    home.run_shell(&format!("mkfifo '{0}'; ln -sf '{0}' alive", pipe.display()));
    let path = home.get_path("alive");
    let reader = thread::spawn(|| fs::read(path).unwrap());
    let result = run();
    reader.join().unwrap();
    result
}

#[test]
fn a_missing_client_is_named() {
    let home = create_home();
    write_cases(&home, &[("hello", None)]);
    let mut command = home.create_skillc_command("eval cases.jsonl --harness codex --yes");
    home.run_command(command.env("PATH", home.get_path("tmp")))
        .assert_exit_code(2)
        .assert_contains("cannot run Codex: `codex` is not on the `PATH`");
}

#[test]
fn a_failure_names_its_cause_and_keeps_the_results_so_far() {
    let home = create_home();
    write_cases(&home, &[("open:pdf", Some("pdf")), ("print exit:1", None), ("later", None)]);
    let signed_out = r#"{"type":"result","is_error":true,"result":"Please run /login"}"#;
    let retry =
        r#"{"type":"system","subtype":"api_retry","error":"rate_limit","error_status":429}"#;
    let limited = r#"{"type":"turn.failed","error":{"message":"Usage limit; sign in again"}}"#;
    for (client, stdout, stderr, expected) in [
        ("claude", signed_out, "", "Claude Code is not signed in: Please run /login"),
        ("claude", retry, "", "Claude Code is rate-limited"),
        ("codex", limited, "warning", "Codex is rate-limited: Usage limit"),
        ("gemini", "", "Invalid auth method selected.", "enter `/auth`"),
        ("gemini", "", "crashed\n  at run (a.js:429:1)", "failed (exit status: 1): crashed"),
        ("pi", "The rate limit of your API is", "", "pi failed (exit status: 1)"),
        ("pi", "", "429: slow down", "lower `--jobs`"),
    ] {
        home.write_file("stdout", stdout).write_file("stderr", stderr).write_file("out.json", "");
        run_eval(&home, &format!("--harness {client} --yes --save out.json"))
            .assert_exit_code(2)
            .assert_contains(expected)
            .assert_contains("1 right (100%)")
            .assert_contains("Incomplete: 2 runs did not finish.");
        let saved: Value = home.read_file("out.json").parse().unwrap();
        assert_eq!(list_run_values(&saved, "outcome"), json!(["right", null, null]));
    }
    assert!(!home.read_file("requests").contains("later"));
}

#[test]
fn a_run_without_a_reply_is_an_error_and_not_a_result() {
    let home = create_home();
    for (request, options, expected) in [
        ("exit:0", "", "logged no reply from the model"),
        ("hang", "--timeout 1", "logged no reply within the `--timeout` of 1 s"),
    ] {
        write_cases(&home, &[(request, None)]);
        let output = run_eval(&home, &format!("--harness claude --yes --json {options}"));
        let report = output.assert_exit_code(2).assert_contains(expected).parse_json();
        assert_eq!(report["totals"]["runs"], 0);
    }
}

#[test]
fn a_timeout_kills_the_descendants_and_scores_what_was_opened() {
    let home = create_home();
    write_cases(&home, &[("open:pdf fork hang", Some("pdf"))]);
    let options = "--harness claude --yes --json --timeout 5";
    let report = run_until_descendants_exit(&home, || run_eval(&home, options)).parse_json();
    assert_eq!(list_run_values(&report, "stop_reason"), json!(["timeout"]));
    assert_eq!(report["totals"]["right"], 1);
}

#[test]
fn the_turn_limit_ends_a_run_without_an_error() {
    let home = create_home();
    home.write_file("stdout", r#"{"type":"result","subtype":"error_max_turns","is_error":true}"#);
    home.write_file("stderr", "");
    for (client, request) in
        [("claude", "open:knots print exit:1"), ("gemini", "open:knots open:knots hang")]
    {
        write_cases(&home, &[(request, Some("pdf"))]);
        run_eval(&home, &format!("--harness {client} --yes --max-turns 1"))
            .assert_exit_code(0)
            .assert_contains("line 1: none; opened knots (turn limit)");
    }
}

#[test]
fn an_interrupt_stops_the_client_and_keeps_the_results_so_far() {
    let home = create_home();
    for signal in ["INT", "TERM"] {
        let request = format!("open:pdf fork signal:{signal} hang");
        write_cases(&home, &[("open:pdf", Some("pdf")), (&request, None), ("later", None)]);
        let options = format!("--harness claude --yes --save {signal}.json");
        run_until_descendants_exit(&home, || run_eval(&home, &options))
            .assert_exit_code(2)
            .assert_contains("interrupted")
            .assert_contains("1 right (100%)");
        let saved: Value = home.read_file(format!("{signal}.json")).parse().unwrap();
        assert_eq!(list_run_values(&saved, "outcome"), json!(["right", null, null]));
        assert_eq!(home.list_names(".claude/projects/p"), [""; 0]);
    }
}
