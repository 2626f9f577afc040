//! Parser for pi's session logs. A forked session copies its parent's records with their ids and
//! timestamps.

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::Value;

use crate::env::Env;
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

pub(super) fn locate_logs(config_directory: &Utf8Path, env: &Env) -> LogSource {
    let session_directory =
        env.get_var("PI_CODING_AGENT_SESSION_DIR").map(|path| env.expand_tilde(path));
    LogSource {
        directories: vec![(
            session_directory.unwrap_or_else(|| config_directory.join("sessions")),
            None,
        )],
        parse_line,
    }
}

fn parse_line(line: &[u8], log: &mut ParsedLog, _: &ListingCache) -> Option<()> {
    if contains_text(line, r#""role":"assistant""#)
        && let Some(Reply { id, timestamp, message }) = parse_record(line)
        && let Some(usage) = message.usage
    {
        log.record_request(
            hash_record(&[id, timestamp]),
            [usage.input, usage.cache_read, usage.cache_write],
        );
    }

    let is_relevant = log.start_time.is_none()
        || contains_text(line, SKILL_FILE)
        || log.mentions_pending_call(line);
    let record: Value = is_relevant.then(|| parse_record(line))??;
    let (message, timestamp) = (&record["message"], get_string(&record["timestamp"]));
    let unix_time = parse_timestamp(timestamp)?;
    log.record_start(record["cwd"].as_str(), timestamp);
    // Record ids are unique only within a session, so the hash includes the timestamp.
    let hash_part = |part| hash_record(&[get_string(&record["id"]), timestamp, part]);
    match get_string(&message["role"]) {
        "user" => {
            let prompt =
                list_texts(&message["content"]).find(|text| text.starts_with("<skill name="))?;
            let skill = reads::parse_skill_path(extract_between(prompt, "location=\"", "\"")?)?;
            log.record_event(hash_part("typed"), &skill, InvocationKind::UserCommand, unix_time);
        }
        "assistant" => {
            for block in get_items(&message["content"]) {
                let (id, arguments) = (get_string(&block["id"]), &block["arguments"]);
                let skills = match get_string(&block["name"]) {
                    "read" => {
                        Vec::from_iter(reads::parse_skill_path(get_string(&arguments["path"])))
                    }
                    "bash" => reads::parse_shell_command(get_string(&arguments["command"]), ""),
                    _ => continue,
                };
                log.add_pending_call(ToolCall {
                    id: id.into(),
                    record_hash: hash_part(id),
                    kind: InvocationKind::FileRead,
                    skills,
                    timestamp: unix_time,
                });
            }
        }
        "toolResult" => {
            log.resolve_pending_call(get_string(&message["toolCallId"]), message["isError"] != true)
        }
        _ => {}
    }
    Some(())
}

#[derive(Deserialize)]
struct Reply<'a> {
    id: &'a str,
    timestamp: &'a str,
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    usage: Option<TokenUsage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TokenUsage {
    input: Option<u64>,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
}
