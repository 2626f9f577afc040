//! Parser for Gemini CLI's chat logs. A reply is logged again whenever one of its tool calls
//! changes status.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::Value;

use crate::json::{get_items, get_string};
use crate::kind::SKILL_FILE;
use crate::logs::event::InvocationKind;
use crate::logs::files::{LogSource, list_children};
use crate::logs::hash::hash_record;
use crate::logs::listing::ListingCache;
use crate::logs::log::{ParsedLog, ToolCall};
use crate::logs::reads;
use crate::logs::record::{contains_text, parse_record, parse_timestamp};

pub(super) fn locate_logs(config_directory: &Utf8Path) -> LogSource {
    let locate_chats = |directory: Utf8PathBuf| {
        let project = std::fs::read_to_string(directory.join(".project_root")).ok();
        (directory.join("chats"), project.map(|text| text.trim_end().into()))
    };
    LogSource {
        directories: list_children(&config_directory.join("tmp"))
            .into_iter()
            .map(locate_chats)
            .collect(),
        parse_line,
    }
}

fn parse_line(line: &[u8], log: &mut ParsedLog, _: &ListingCache) -> Option<()> {
    let reply =
        contains_text(line, r#""type":"gemini""#).then(|| parse_record::<Reply>(line))??;
    log.record_start(None, reply.timestamp);
    log.record_request(hash_record(&[reply.id]), [reply.tokens.and_then(|tokens| tokens.input)]);

    let is_relevant = contains_text(line, SKILL_FILE) || contains_text(line, "activate_skill");
    let record: Value = is_relevant.then(|| parse_record(line))??;
    let timestamp = parse_timestamp(reply.timestamp)?;
    for call in get_items(&record["toolCalls"]).iter().filter(|call| call["status"] == "success") {
        let (id, arguments) = (get_string(&call["id"]), &call["args"]);
        let (kind, skills) = match get_string(&call["name"]) {
            "activate_skill" => {
                (InvocationKind::ToolCall, vec![get_string(&arguments["name"]).to_owned()])
            }
            "read_file" => (
                InvocationKind::FileRead,
                Vec::from_iter(reads::parse_skill_path(get_string(&arguments["file_path"]))),
            ),
            "run_shell_command" if !has_nonzero_exit_code(call) => {
                let directory = get_string(&arguments["dir_path"]);
                (
                    InvocationKind::FileRead,
                    reads::parse_shell_command(get_string(&arguments["command"]), directory),
                )
            }
            _ => continue,
        };
        log.record_successful_call(ToolCall {
            id: id.to_owned(),
            record_hash: hash_record(&[reply.id, id]),
            kind,
            skills,
            timestamp,
        });
    }
    Some(())
}

#[derive(Deserialize)]
struct Reply<'a> {
    id: &'a str,
    timestamp: &'a str,
    tokens: Option<TokenUsage>,
}

#[derive(Deserialize)]
struct TokenUsage {
    input: Option<u64>,
}

/// A failed command is still logged as a successful `call`; its exit code is in the last four lines
/// of the output.
fn has_nonzero_exit_code(call: &Value) -> bool {
    let output = get_string(&call["result"][0]["functionResponse"]["response"]["output"]);
    let code = output.lines().rev().take(4).find_map(|line| line.strip_prefix("Exit Code: "));
    code.is_some_and(|code| code != "0")
}
