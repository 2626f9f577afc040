//! Parser for Claude Code's transcripts. A forked session copies its parent's records with their
//! ids.

use std::borrow::Cow;

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::Value;

use super::extension;
use crate::json::{get_items, get_string};
use crate::kind::SKILL_FILE;
use crate::logs::event::{InvocationKind, UnixTime};
use crate::logs::files::LogSource;
use crate::logs::hash::hash_record;
use crate::logs::listing::ListingCache;
use crate::logs::log::{ParsedLog, ToolCall};
use crate::logs::reads;
use crate::logs::record::{
    contains_text, extract_between, list_texts, parse_record, parse_timestamp,
};

const COMMAND_TAG: &str = "<command-message>";
const SKILL_BODY_PREFIX: &str = "Base directory for this skill: ";

pub(super) fn locate_logs(config_directory: &Utf8Path) -> LogSource {
    LogSource { directories: vec![(config_directory.join("projects"), None)], parse_line }
}

fn parse_line(line: &[u8], log: &mut ParsedLog, listings: &ListingCache) -> Option<()> {
    let is_reply =
        contains_text(line, r#""type":"assistant""#) && count_request(line, log).is_some();
    let is_relevant = if is_reply {
        contains_text(line, SKILL_FILE) || contains_text(line, r#""name":"Skill""#)
    } else {
        log.mentions_pending_call(line)
            || contains_text(line, COMMAND_TAG)
            || contains_text(line, SKILL_BODY_PREFIX)
            || (log.listing.is_none() && contains_text(line, r#""type":"skill_listing""#))
    };
    let record: Value = is_relevant.then(|| parse_record(line))??;
    let timestamp = parse_timestamp(get_string(&record["timestamp"]))?;
    log.record_start(record["cwd"].as_str(), get_string(&record["timestamp"]));
    match get_string(&record["type"]) {
        "assistant" => record_tool_calls(&record, timestamp, log),
        "user" => record_user_message(&record, timestamp, log),
        "attachment" => {
            let listing = &record["attachment"];
            if listing["type"] == "skill_listing"
                && listing["isInitial"] == true
                && record["isSidechain"] != true
                && log.listing.is_none()
            {
                let names: Vec<_> = get_items(&listing["names"]).iter().map(get_string).collect();
                let record_hash = hash_record(&[get_string(&record["uuid"])]);
                log.listing = Some(listings.insert_listing(
                    record_hash,
                    get_string(&listing["content"]),
                    &names,
                    timestamp,
                ));
            }
        }
        _ => {}
    }
    Some(())
}

/// The fields needed from every assistant record. Other fields are skipped without allocation.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply<'a> {
    r#type: &'a str,
    timestamp: &'a str,
    session_id: Option<String>,
    version: Option<Cow<'a, str>>,
    cwd: Option<Cow<'a, str>>,
    message: Message<'a>,
}

#[derive(Deserialize)]
struct Message<'a> {
    id: &'a str,
    model: Option<&'a str>,
    usage: Option<TokenUsage>,
}

#[derive(Default, Deserialize)]
struct TokenUsage {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
}

fn count_request(line: &[u8], log: &mut ParsedLog) -> Option<()> {
    let reply = parse_record::<Reply>(line).filter(|reply| reply.r#type == "assistant")?;
    log.record_start(reply.cwd.as_deref(), reply.timestamp);
    log.session_id = reply.session_id;
    log.client_version = reply.version.map(Cow::into_owned);
    // The client logs its own error messages as assistant records with the model `<synthetic>`.
    if reply.message.model != Some("<synthetic>") {
        let usage = reply.message.usage.unwrap_or_default();
        let tokens =
            [usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens];
        log.record_request(hash_record(&[reply.message.id]), tokens);
    }
    Some(())
}

fn record_tool_calls(record: &Value, timestamp: UnixTime, log: &mut ParsedLog) {
    for block in get_items(&record["message"]["content"]) {
        let (id, input) = (get_string(&block["id"]), &block["input"]);
        let (kind, skills) = match get_string(&block["name"]) {
            "Skill" => {
                (InvocationKind::ToolCall, vec![strip_prefixes(get_string(&input["skill"])).into()])
            }
            "Read" => (
                InvocationKind::FileRead,
                Vec::from_iter(reads::parse_skill_path(get_string(&input["file_path"]))),
            ),
            "Bash" => (
                InvocationKind::FileRead,
                reads::parse_shell_command(
                    get_string(&input["command"]),
                    get_string(&record["cwd"]),
                ),
            ),
            _ => continue,
        };
        log.add_pending_call(ToolCall {
            id: id.to_owned(),
            record_hash: hash_record(&[id]),
            kind,
            skills,
            timestamp,
        });
    }
}

fn record_user_message(record: &Value, timestamp: UnixTime, log: &mut ParsedLog) {
    let content = &record["message"]["content"];
    for result in get_items(content) {
        log.resolve_pending_call(get_string(&result["tool_use_id"]), result["is_error"] != true);
    }
    for message in list_texts(content) {
        // Built-in commands such as `/clear` start with `<command-name>` instead.
        if message.starts_with(COMMAND_TAG)
            && let Some(name) = extract_between(message, "<command-name>/", "</command-name>")
        {
            log.record_event(
                hash_record(&[get_string(&record["uuid"])]),
                strip_prefixes(name),
                InvocationKind::UserCommand,
                timestamp,
            );
        } else if let Some(body) = message.strip_prefix(SKILL_BODY_PREFIX) {
            resolve_alias(get_string(&record["sourceToolUseID"]), body, log);
        }
    }
}

/// `name` without a leading slash, and without the plugin prefix of a moved skill's forwarder.
fn strip_prefixes(name: &str) -> &str {
    let name = name.trim_start_matches('/');
    name.strip_prefix(extension::NAME).and_then(|rest| rest.strip_prefix(':')).unwrap_or(name)
}

/// Renames the event of `call_id`, which may hold an alias, to the skill directory named on the
/// first line of `body`.
fn resolve_alias(call_id: &str, body: &str, log: &mut ParsedLog) -> Option<()> {
    let directory = body.lines().next()?.rsplit('/').next()?;
    let call_hash = hash_record(&[call_id]);
    let (_, event) = log.events.iter_mut().rfind(|(record_hash, _)| *record_hash == call_hash)?;
    // A plugin's skill keeps its qualified name.
    if !event.skill.contains(':') {
        event.skill = directory.to_owned();
    }
    Some(())
}
