use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{Usage, read_usage};
use crate::logs::files::MAX_LINE_BYTES;
use crate::logs::reads;
use crate::testing::TestHome;

const TIMESTAMP: &str = "2030-01-01T00:00:00.250Z";
const LATER_TIMESTAMP: &str = "2030-01-02T00:00:00.250Z";
const CLAUDE_LOG: &str = ".claude/projects/p/a.jsonl";

impl TestHome {
    fn read_usage(&self) -> Usage {
        read_usage(&self.env, None).0
    }

    fn format_summary(&self) -> String {
        let mut lines = Vec::new();
        for s in self.read_usage().sessions {
            let events: Vec<_> =
                s.events.iter().map(|e| format!("{:?} {}", e.kind, e.skill)).collect();
            let (project, tokens) = (s.project.unwrap(), s.request_tokens.unwrap());
            let events = events.join(", ");
            lines.push(format!(
                "{} in {project}, {} x {tokens}: {events}",
                s.harness, s.request_count
            ));
        }
        lines.join("\n")
    }
}

fn format_jsonl(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn build_claude_user_record(id: &str, content: Value) -> Value {
    json!({"type": "user", "uuid": id, "timestamp": TIMESTAMP, "cwd": "/p", "message": {"content": content}})
}

fn format_claude_call(session: &str, id: &str, tool: &str, input: Value, is_error: bool) -> String {
    let message = json!({
        "id": format!("reply-{id}"),
        "usage": {"input_tokens": 10, "cache_read_input_tokens": 90},
        "content": [{"type": "tool_use", "id": id, "name": tool, "input": input}],
    });
    let timestamp = if session == "fork" { LATER_TIMESTAMP } else { TIMESTAMP };
    format_jsonl([
        json!({"type": "assistant", "sessionId": session, "timestamp": timestamp, "cwd": "/p", "message": message}),
        build_claude_user_record(
            "",
            json!([{"tool_use_id": id, "is_error": is_error, "content": "private"}]),
        ),
    ])
}

fn format_claude_log(session: &str) -> String {
    let build_call =
        |id, tool, input, is_error| format_claude_call(session, id, tool, input, is_error);
    let listing = json!({
        "type": "skill_listing", "isInitial": true, "names": ["a", "ab", "c", "p:d"],
        "content": "- a: privaté\n- abc\n- ab (x)\n- c\n- p:d (y): private",
    });
    let user_command =
        "<command-message>t</command-message>\n<command-name>/typed</command-name> private";
    let mut body = build_claude_user_record(
        "",
        json!([{"text": "Base directory for this skill: /s/folder\nx"}]),
    );
    body["sourceToolUseID"] = "call-1".into();
    [
        format_jsonl([
            json!({"type": "attachment", "uuid": "l", "timestamp": TIMESTAMP, "attachment": listing}),
            build_claude_user_record("u1", json!(user_command)),
            build_claude_user_record("u2", json!("<command-name>/clear</command-name><command-message>")),
            build_claude_user_record("u3", json!(format!("private {user_command}"))),
            json!({"type": "api-request", "timestamp": TIMESTAMP, "message": {"content": user_command}}),
        ]),
        build_call("call-1", "Skill", json!({"skill": "alias", "args": "private"}), false),
        format_jsonl([body]),
        build_call("call-2", "Skill", json!({"skill": "unknown"}), true),
        build_call("call-3", "Read", json!({"file_path": "/l/lazy/SKILL.md"}), false),
        build_call("call-4", "Read", json!({"file_path": "/l/gone/SKILL.md"}), true),
        build_call("call-5", "Write", json!({"file_path": "/l/new/SKILL.md"}), false),
        build_call("call-6", "Bash", json!({"command": "cat /l/{x,y}/SKILL.md /l/sh/SKILL.md"}), false),
    ]
    .concat()
}

#[test]
fn claude_counts_successful_calls_once_across_forks_and_subagents() {
    let format_read_call = |session, id| {
        format_claude_call(session, id, "Read", json!({"file_path": "/l/lazy/SKILL.md"}), false)
    };
    let home = TestHome::new();
    home.write_file(CLAUDE_LOG, format_claude_log("main"))
        .write_file(".claude/projects/p/a/subagents/x.jsonl", format_read_call("main", "call-7"))
        .write_file(
            ".claude/projects/p/b.jsonl",
            format_claude_log("main") + &format_read_call("fork", "call-8"),
        );
    assert_snapshot!(home.format_summary(), @r"
    claude in /p, 7 x 100: UserCommand typed, ToolCall folder, FileRead lazy, FileRead sh, FileRead lazy
    claude in /p, 1 x 100: FileRead lazy
    ");

    let usage = home.read_usage();
    assert_snapshot!(json!(usage.aggregate_by_skill()["lazy"]), @r#"{"called":0,"last_used":1893542400,"projects":{"/p":3},"read":3,"sessions":2,"typed":0}"#);
    assert_eq!(usage.sessions[1].listing, None);
    let listing = usage.sessions[0].listing.as_ref().unwrap();
    assert_eq!((listing.chars, listing.entry_count, listing.undescribed_count), (50, 4, 2));
    let sizes: Vec<_> =
        listing.listed_entries.iter().map(|entry| (&*entry.name, entry.chars)).collect();
    assert_eq!(sizes, [("a", 18), ("ab", 8), ("c", 3), ("p:d", 18)]);
}

#[test]
fn claude_attributes_a_forwarder_to_its_skill_and_reads_a_filtered_listing() {
    let listing = json!({
        "type": "skill_listing", "isInitial": true, "names": ["removed", "kept"],
        "content": "- kept: text\n\nA note.",
    });
    let user_command =
        "<command-message>t</command-message>\n<command-name>/skillc:pdf</command-name>";
    let start = format_jsonl([
        json!({"type": "attachment", "uuid": "l", "timestamp": TIMESTAMP, "attachment": listing}),
        build_claude_user_record("u1", json!(user_command)),
    ]);
    let build_call =
        format_claude_call("main", "call-1", "Skill", json!({"skill": "skillc:csv"}), false);
    let home = TestHome::new();
    home.write_file(CLAUDE_LOG, start + &build_call);
    assert_snapshot!(home.format_summary(), @"claude in /p, 1 x 100: UserCommand pdf, ToolCall csv");

    let recorded = home.read_usage().sessions[0].listing.clone().unwrap();
    let sizes: Vec<_> =
        recorded.listed_entries.iter().map(|entry| (&*entry.name, entry.chars)).collect();
    assert_eq!(sizes, [("kept", 12)]);
    let is_bypassed = |name: &str, written_at| {
        let (removed, written_at) = (vec![name.to_owned()], Some(written_at));
        crate::ListingFilter::Active { removed, written_at }.is_bypassed_in(&recorded)
    };
    assert!(is_bypassed("kept", 0));
    assert!(!is_bypassed("kept", recorded.timestamp + 1));
    assert!(!is_bypassed("removed", 0));
}

#[test]
fn codex_counts_commands_and_typed_skills_but_not_its_listing() {
    let build_record =
        |kind, payload| json!({"timestamp": TIMESTAMP, "type": kind, "payload": payload});
    let item = |payload| build_record("response_item", payload);
    let build_message =
        |role, text| item(json!({"type": "message", "role": role, "content": [{"text": text}]}));
    let build_call = |id, name| {
        let arguments = json!({"cmd": format!("cat /l/{name}/SKILL.md")}).to_string();
        item(json!({"type": "function_call", "call_id": id, "arguments": arguments}))
    };
    let output = |id, code| {
        let output = format!("Process exited with code {code}\nOutput:\nExit code: 0");
        item(json!({"type": "function_call_output", "call_id": id, "output": output}))
    };
    let build_execution = |id, name, code| {
        let (command, cwd) = (["bash", "-lc", "cat SKILL.md"], format!("file:///l/{name}"));
        let item = json!({"type": "CommandExecution", "id": id, "command": command, "cwd": cwd, "exit_code": code});
        build_record("event_msg", json!({"type": "item_completed", "item": item}))
    };
    let build_token_count = |total, last| {
        let info = json!({"total_token_usage": {"total_tokens": total}, "last_token_usage": {"input_tokens": last}});
        build_record("event_msg", json!({"type": "token_count", "info": info}))
    };
    let log = format_jsonl([
        build_record("session_meta", json!({"id": "s", "cwd": "/p"})),
        build_message("developer", "- listed: (file: r0/listed/SKILL.md)"),
        build_message("user", "<skill>\n<name>n</name>\n<path>/l/typed/SKILL.md</path>"),
        build_call("c1", "both"),
        build_execution("c1", "both", 0),
        output("c1", 0),
        build_call("c2", "older"),
        output("c2", 0),
        build_call("c3", "gone"),
        output("c3", 1),
        build_execution("c4", "scripted", 0),
        build_execution("c5", "gone", 1),
        build_token_count(100, 100),
        build_token_count(100, 100),
        build_token_count(400, 300),
    ]);
    let home = TestHome::new();
    home.write_file(".codex/sessions/2030/01/01/r.jsonl", &log)
        .write_file(".codex/archived_sessions/r.jsonl", &log);
    assert_snapshot!(home.format_summary(), @r"codex in /p, 2 x 200: UserCommand typed, FileRead both, FileRead older, FileRead scripted");
}

#[test]
fn gemini_counts_a_call_once_however_often_it_is_logged() {
    let build_reply = |id, tool, args, status, output| {
        let result = json!([{"functionResponse": {"response": {"output": output}}}]);
        let build_call =
            json!({"id": id, "name": tool, "args": args, "status": status, "result": result});
        json!({"id": id, "timestamp": TIMESTAMP, "type": "gemini", "tokens": {"input": 50}, "toolCalls": [build_call]})
    };
    let build_stub_reply =
        |status| build_reply("1", "activate_skill", json!({"name": "stub"}), status, "");
    let build_shell_reply = |id, command, output| {
        build_reply(id, "run_shell_command", json!({"command": command}), "success", output)
    };
    let log = format_jsonl([
        build_stub_reply("scheduled"),
        build_stub_reply("success"),
        build_stub_reply("success"),
        build_reply("2", "activate_skill", json!({"name": "unknown"}), "error", ""),
        build_reply("3", "read_file", json!({"file_path": "/l/lazy/SKILL.md"}), "success", ""),
        build_shell_reply("4", "cat /l/sh/SKILL.md", "text"),
        build_shell_reply("5", "cat /l/gone/SKILL.md", "no\nExit Code: 1\nmore"),
    ]);
    let home = TestHome::new();
    home.write_file(".gemini/tmp/p/chats/s.jsonl", log)
        .write_file(".gemini/tmp/p/.project_root", "/p\n");
    assert_snapshot!(home.format_summary(), @r"gemini in /p, 5 x 50: ToolCall stub, FileRead lazy, FileRead sh");
}

#[test]
fn pi_counts_reads_and_typed_skills_once_across_forks() {
    let build_header = |timestamp| json!({"type": "session", "timestamp": timestamp, "cwd": "/p"});
    let build_record = |id, message| json!({"type": "message", "id": id, "timestamp": TIMESTAMP, "message": message});
    let build_call = |id, name, is_error| {
        let arguments = json!({"path": format!("/l/{name}/SKILL.md")});
        let content = json!([{"id": "call", "name": "read", "arguments": arguments}]);
        let usage = json!({"input": 5, "cacheRead": 15});
        format_jsonl([
            build_record(id, json!({"role": "assistant", "content": content, "usage": usage})),
            build_record(
                "r",
                json!({"role": "toolResult", "toolCallId": "call", "isError": is_error}),
            ),
        ])
    };
    let user_command = "<skill name=\"n\" location=\"/l/typed/SKILL.md\">";
    let history = format_jsonl([build_record(
        "0",
        json!({"role": "user", "content": [{"text": user_command}]}),
    )]) + &build_call("1", "lazy", false)
        + &build_call("2", "gone", true);
    let home = TestHome::new();
    home.write_file(
        ".pi/agent/sessions/p/a.jsonl",
        format_jsonl([build_header(LATER_TIMESTAMP)]) + &history + &build_call("3", "new", false),
    )
    .write_file(".pi/agent/sessions/p/b.jsonl", format_jsonl([build_header(TIMESTAMP)]) + &history);
    assert_snapshot!(home.format_summary(), @r"
    pi in /p, 2 x 20: UserCommand typed, FileRead lazy
    pi in /p, 1 x 20: FileRead new
    ");
}

#[test]
fn only_commands_that_print_a_skill_read_it() {
    let cases = [
        ("sed -n '1,9p;20p' \"/my l/a/SKILL.md\"|head", "a"),
        ("cd /l/a && /bin/cat SKILL.md 2>/dev/null; nl /l/b/SKILL.md", "a b"),
        ("# look\nls\ncat \\\n  ~/l/a/SKILL.md a/SKILL.md", "a"),
        ("ls /l/a/SKILL.md; grep cat /l/a/SKILL.md; echo 'x; cat /l/a/SKILL.md'", ""),
        ("sed -i s/a/b/ /l/a/SKILL.md; cat x >/l/a/SKILL.md", ""),
        ("cat > x <<END\ncat /l/a/SKILL.md\nEND", ""),
        ("cat /l/*/SKILL.md /l/$n/SKILL.md /l/a/SKILL.md.bak SKILL.md", ""),
    ];
    for (command, skills) in cases {
        assert_eq!(reads::parse_shell_command(command, "").join(" "), skills, "{command}");
    }
}

#[test]
fn incremental_reads_equal_a_full_read() {
    let log = format_claude_log("main").into_bytes();
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..10 {
        let (home, mut cache, mut length) = (TestHome::new(), None, 0);
        while length < log.len() {
            length = log.len().min(length + rng.usize(1..400));
            home.write_file(CLAUDE_LOG, &log[..length]);
            let (usage, new_cache) = read_usage(&home.env, cache.as_deref());
            assert_eq!(usage, home.read_usage());
            cache = new_cache;
            assert!(!String::from_utf8_lossy(cache.as_ref().unwrap()).contains("privat"));
        }
        assert_eq!(read_usage(&home.env, cache.as_deref()), (home.read_usage(), None));
    }
}

#[test]
fn cache_is_invalidated_when_logs_change() {
    let home = TestHome::new();
    let log = format_claude_log("main");
    let (usage, cache) = read_usage(&home.write_file(CLAUDE_LOG, &log).env, None);
    assert_eq!(read_usage(&home.env, Some(b"{damaged")).0, usage);
    for name in ["a", "a-longer-name"] {
        home.write_file(CLAUDE_LOG, log.replace("lazy", name));
        assert!(read_usage(&home.env, cache.as_deref()).0.aggregate_by_skill().contains_key(name));
    }
    fs::remove_file(home.env.home.join(CLAUDE_LOG)).unwrap();
    let (usage, empty_cache) = read_usage(&home.env, cache.as_deref());
    assert_eq!(usage, Usage::default());
    assert!(empty_cache.unwrap().len() < 100);
}

#[test]
fn only_corrupt_lines_are_skipped() {
    let home = TestHome::new();
    let log = format_claude_log("main");
    let expected = home.write_file(CLAUDE_LOG, &log).read_usage();
    let invalid_lines =
        b"\n{\"type\":\"assistant\",\"mess\n\xff\0 SKILL.md\n[\"<command-message>\"]\r\n";
    let mut corrupt_log = vec![b'x'; MAX_LINE_BYTES as usize + 1];
    for line in log.lines() {
        corrupt_log.extend([invalid_lines, line.as_bytes()].concat());
    }
    std::os::unix::fs::symlink(".", home.env.home.join(".claude/projects/loop")).unwrap();
    assert_eq!(home.write_file(CLAUDE_LOG, corrupt_log).read_usage(), expected);
}
