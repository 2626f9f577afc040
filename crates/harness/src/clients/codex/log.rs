//! Parser for Codex's rollout logs. They also contain the listing, so only shell commands and
//! user-invoked skills count as uses.

use camino::Utf8Path;
use serde_json::Value;

use crate::json::{get_items, get_string};
use crate::kind::SKILL_FILE;
use crate::logs::event::InvocationKind;
use crate::logs::files::LogSource;
use crate::logs::hash::hash_record;
use crate::logs::listing::ListingCache;
use crate::logs::log::{ParsedLog, ToolCall};
use crate::logs::reads;
use crate::logs::record::{
    contains_text, extract_between, list_texts, parse_record, parse_timestamp,
};

pub(super) fn locate_logs(config_directory: &Utf8Path) -> LogSource {
    let directories =
        ["sessions", "archived_sessions"].map(|name| (config_directory.join(name), None));
    LogSource { directories: directories.into(), parse_line }
}

fn parse_line(line: &[u8], log: &mut ParsedLog, _: &ListingCache) -> Option<()> {
    let is_relevant = contains_text(line, r#""type":"token_count""#)
        || contains_text(line, r#""type":"session_meta""#)
        || contains_text(line, SKILL_FILE)
        || log.mentions_pending_call(line);
    let record: Value = is_relevant.then(|| parse_record(line))??;
    let (payload, timestamp) = (&record["payload"], get_string(&record["timestamp"]));
    let unix_time = parse_timestamp(timestamp)?;
    let session = log.session_id.clone().unwrap_or_default();
    let build_read_call = |id: &Value, skills| {
        let parts =
            [&session, get_string(&payload["id"]), get_string(&payload["turn_id"]), get_string(id)];
        ToolCall {
            id: get_string(id).to_owned(),
            record_hash: hash_record(&parts),
            kind: InvocationKind::FileRead,
            skills,
            timestamp: unix_time,
        }
    };
    match (get_string(&record["type"]), get_string(&payload["type"])) {
        ("session_meta", _) => {
            log.record_start(payload["cwd"].as_str(), timestamp);
            log.client_version = payload["cli_version"].as_str().map(Into::into);
            log.session_id =
                payload["session_id"].as_str().or(payload["id"].as_str()).map(Into::into);
        }
        ("event_msg", "token_count") => {
            // The record is repeated when only the rate limits change; the total identifies the
            // request.
            let total_usage = payload["info"].get("total_token_usage")?.to_string();
            let tokens = payload["info"]["last_token_usage"]["input_tokens"].as_u64();
            log.record_request(hash_record(&[session, total_usage]), [tokens]);
        }
        ("response_item", "message") if payload["role"] == "user" => {
            for message in
                list_texts(&payload["content"]).filter(|text| text.starts_with("<skill>"))
            {
                let skill =
                    reads::parse_skill_path(extract_between(message, "<path>", "</path>")?)?;
                let id = payload["id"].as_str().unwrap_or(timestamp);
                log.record_event(
                    hash_record(&[&session, id, &skill]),
                    &skill,
                    InvocationKind::UserCommand,
                    unix_time,
                );
            }
        }
        // Newer versions log every command this way, including those run by a script that the model
        // wrote.
        ("event_msg", "item_completed") if payload["item"]["type"] == "CommandExecution" => {
            let item = &payload["item"];
            log.resolve_pending_call(get_string(&item["id"]), false);
            if item["exit_code"] == 0 {
                log.record_successful_call(build_read_call(
                    &item["id"],
                    find_skills_read(&item["command"], &item["cwd"]),
                ));
            }
        }
        ("response_item", "function_call") => {
            let arguments: Value = parse_record(get_string(&payload["arguments"]).as_bytes())?;
            let command = arguments.get("cmd").or(arguments.get("command"))?;
            log.add_pending_call(build_read_call(
                &payload["call_id"],
                find_skills_read(command, &arguments["workdir"]),
            ));
        }
        ("response_item", "function_call_output") => {
            log.resolve_pending_call(
                get_string(&payload["call_id"]),
                has_zero_exit_code(get_string(&payload["output"])),
            );
        }
        _ => {}
    }
    Some(())
}

/// Returns the skills that `command` reads. It is a script, or an argument list that may run a
/// shell with a script.
fn find_skills_read(command: &Value, directory: &Value) -> Vec<String> {
    let arguments: Vec<_> = get_items(command).iter().map(get_string).collect();
    let script = match arguments[..] {
        [] => get_string(command).to_owned(),
        [_, "-c" | "-lc", script] => script.to_owned(),
        _ => shell_words::join(arguments),
    };
    reads::parse_shell_command(&script, get_string(directory))
}

fn has_zero_exit_code(output: &str) -> bool {
    let mut header = output.lines().take_while(|&line| line != "Output:");
    header.any(|line| matches!(line, "Process exited with code 0" | "Exit code: 0"))
}
