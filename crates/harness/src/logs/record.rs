//! Helpers that extract fields from one log line.

use std::time::UNIX_EPOCH;

use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use super::event::UnixTime;
use crate::json::get_items;

pub(crate) fn parse_timestamp(timestamp: &str) -> Option<UnixTime> {
    let time = humantime::parse_rfc3339_weak(timestamp).ok()?;
    Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs())
}

/// Whether `line` contains `needle`. This prefilter avoids parsing most lines.
pub(crate) fn contains_text(line: &[u8], needle: &str) -> bool {
    memmem::find(line, needle.as_bytes()).is_some()
}

pub(crate) fn parse_record<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Option<T> {
    serde_json::from_slice(line).ok()
}

/// Yields the texts of a message's `content`, which is a string or a list of blocks.
pub(crate) fn list_texts(content: &Value) -> impl Iterator<Item = &str> {
    content.as_str().into_iter().chain(get_items(content).iter().filter_map(|b| b["text"].as_str()))
}

pub(crate) fn extract_between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}
