//! The client-independent data parsed so far from one log.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::event::{InvocationKind, UnixTime, UsageEvent};
use super::hash::RecordHash;
use super::listing::ListingRecord;
use super::record::{contains_text, parse_timestamp};

/// Bounds `pending_calls`: an interrupted call never gets a result, and each pending call costs a
/// search of every line.
const MAX_PENDING_CALLS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ParsedLog {
    /// The id that a conversation shares with its subagents.
    #[serde(rename = "session")]
    pub session_id: Option<String>,
    /// Whether `skillc eval` started the conversation.
    pub is_evaluation: bool,
    pub client_version: Option<String>,
    pub project: Option<Utf8PathBuf>,
    #[serde(rename = "started")]
    pub start_time: Option<UnixTime>,
    #[serde(rename = "requests")]
    pub request_hashes: Vec<RecordHash>,
    pub events: Vec<(RecordHash, UsageEvent)>,
    pub listing: Option<ListingRecord>,
    /// The sum and count of the logged request sizes.
    #[serde(rename = "tokens")]
    token_totals: (u64, u64),
    #[serde(rename = "pending")]
    pending_calls: Vec<ToolCall>,
}

/// A tool call that counts as a use of each of `skills` if it succeeds.
#[derive(Serialize, Deserialize)]
pub(crate) struct ToolCall {
    pub id: String,
    #[serde(rename = "mark")]
    pub record_hash: RecordHash,
    #[serde(rename = "how")]
    pub kind: InvocationKind,
    pub skills: Vec<String>,
    #[serde(rename = "at")]
    pub timestamp: UnixTime,
}

impl ParsedLog {
    /// Sets the session's `project` and start time, unless they are already set.
    pub fn record_start(&mut self, project: Option<&str>, timestamp: &str) {
        self.start_time = self.start_time.or_else(|| parse_timestamp(timestamp));
        self.project = self.project.take().or_else(|| project.map(Into::into));
    }

    /// Counts the request `record_hash` once, although it may be logged in several consecutive
    /// records.
    pub fn record_request(
        &mut self,
        record_hash: RecordHash,
        tokens: impl IntoIterator<Item = Option<u64>>,
    ) {
        if self.request_hashes.last() != Some(&record_hash) {
            self.request_hashes.push(record_hash);
            let tokens = tokens.into_iter().flatten().fold(0, u64::saturating_add);
            let (sum, count) = self.token_totals;
            self.token_totals = (sum.saturating_add(tokens), count + u64::from(tokens > 0));
        }
    }

    pub fn get_total_tokens(&self) -> u64 {
        self.token_totals.0
    }

    pub fn compute_mean_tokens(&self) -> Option<u64> {
        self.token_totals.0.checked_div(self.token_totals.1)
    }

    pub fn record_event(
        &mut self,
        record_hash: RecordHash,
        skill: &str,
        kind: InvocationKind,
        timestamp: UnixTime,
    ) {
        // `skill` comes from a model or a prompt; discard it unless it could be a directory name.
        if (1..=255).contains(&skill.len()) && !skill.contains(char::is_control) {
            self.events
                .push((record_hash, UsageEvent { skill: skill.to_owned(), kind, timestamp }));
        }
    }

    pub fn record_successful_call(&mut self, call: ToolCall) {
        for (skill, index) in call.skills.iter().zip(0..) {
            self.record_event(
                call.record_hash.wrapping_add(index),
                skill,
                call.kind,
                call.timestamp,
            );
        }
    }

    /// Stores `call` until its result is logged.
    pub fn add_pending_call(&mut self, call: ToolCall) {
        if !call.skills.is_empty() && !call.id.is_empty() {
            if self.pending_calls.len() == MAX_PENDING_CALLS {
                self.pending_calls.remove(0);
            }
            self.pending_calls.push(call);
        }
    }

    /// Whether `line` contains the id of a pending call, and so may hold its result.
    pub fn mentions_pending_call(&self, line: &[u8]) -> bool {
        self.pending_calls.iter().any(|call| contains_text(line, &call.id))
    }

    pub fn resolve_pending_call(&mut self, id: &str, success: bool) {
        if let Some(index) = self.pending_calls.iter().rposition(|call| call.id == id) {
            let call = self.pending_calls.remove(index);
            if success {
                self.record_successful_call(call);
            }
        }
    }
}
