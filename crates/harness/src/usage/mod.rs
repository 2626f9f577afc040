//! Skill usage statistics from the clients' logs. No conversation text is stored.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use camino::Utf8PathBuf;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::env::Env;
pub use crate::logs::event::{InvocationKind, UnixTime, UsageEvent};
use crate::logs::files::{self, LogCursor};
use crate::logs::listing::ListingCache;
pub use crate::logs::listing::{ListedEntry, RecordedListing};
use crate::registry::list_log_sources;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Usage {
    /// Oldest first.
    pub sessions: Vec<Session>,
}

/// One conversation, including its subagents and excluding records inherited from a fork's parent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Session {
    /// The harness's id.
    pub harness: &'static str,
    /// The client's version, if it logs one.
    pub client_version: Option<String>,
    /// The client's working directory at startup.
    pub project: Option<Utf8PathBuf>,
    pub start_time: UnixTime,
    /// The number of requests to the model.
    pub request_count: usize,
    /// The mean input token count per request, including cached tokens.
    pub request_tokens: Option<u64>,
    /// Oldest first.
    pub events: Vec<UsageEvent>,
    pub listing: Option<RecordedListing>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct SkillUsage {
    #[serde(rename = "called")]
    pub tool_call_count: usize,
    #[serde(rename = "typed")]
    pub user_command_count: usize,
    #[serde(rename = "read")]
    pub file_read_count: usize,
    /// The number of sessions that used the skill at least once.
    #[serde(rename = "sessions")]
    pub session_count: usize,
    pub last_used: UnixTime,
    /// Use counts by the session's working directory.
    pub projects: BTreeMap<Utf8PathBuf, usize>,
}

/// Reads every log, skipping unreadable files and unparsable records.
///
/// `cache` is the bytes returned by an earlier call, and affects only speed. The second return
/// value is the new cache, if it has changed.
pub fn read_usage(env: &Env, cache: Option<&[u8]>) -> (Usage, Option<Vec<u8>>) {
    let (files, cache) = rayon::join(
        || files::find_log_files(list_log_sources(env)),
        || {
            serde_json::from_slice::<Cache>(cache?)
                .ok()
                .filter(|cache| cache.version == CACHE_VERSION)
        },
    );
    let Cache { logs: mut cached_cursors, listings, .. } = cache.unwrap_or_default();
    let mut logs: Vec<_> =
        files.into_iter().map(|file| (cached_cursors.remove(&file.path), file)).collect();
    let has_changes =
        !cached_cursors.is_empty() || logs.iter().any(|(cursor, file)| !file.is_unchanged(cursor));

    logs.par_iter_mut().with_max_len(1).for_each(|(cursor, file)| {
        if !file.is_unchanged(cursor) {
            *cursor = file.read_new_records(cursor.take(), &listings).ok();
        }
    });
    let mut logs: Vec<_> =
        logs.into_iter().filter_map(|(cursor, file)| Some((file, cursor?))).collect();
    // A fork repeats its parent's records, which are attributed to the earliest log.
    logs.sort_by(|(a, a_cursor), (b, b_cursor)| {
        (a_cursor.log.start_time, a.created, &a.path).cmp(&(
            b_cursor.log.start_time,
            b.created,
            &b.path,
        ))
    });
    listings.retain_referenced(logs.iter().filter_map(|(_, cursor)| cursor.log.listing.as_ref()));
    let sessions = build_sessions(&logs, &listings);

    let cache = has_changes.then(|| {
        let logs = logs.into_iter().map(|(file, cursor)| (file.path, cursor)).collect();
        let cache = Cache { version: CACHE_VERSION.to_owned(), logs, listings };
        serde_json::to_vec(&cache).expect("its keys are strings and numbers")
    });
    (Usage { sessions }, cache)
}

impl Usage {
    /// Whether the newest listing that the harness of `listing` recorded was not filtered.
    pub fn shows_filter_bypass(&self, listing: &crate::Listing) -> bool {
        let sessions = self.sessions.iter().filter(|session| session.harness == listing.harness.id);
        let newest = sessions.rev().find_map(|session| session.listing.as_ref());
        listing
            .filter
            .as_ref()
            .zip(newest)
            .is_some_and(|(filter, newest)| filter.is_bypassed_in(newest))
    }

    pub fn aggregate_by_skill(&self) -> BTreeMap<String, SkillUsage> {
        let mut usage_by_skill = BTreeMap::<String, SkillUsage>::new();
        for session in &self.sessions {
            let mut session_skills = BTreeSet::new();
            for event in &session.events {
                let skill_usage = usage_by_skill.entry(event.skill.clone()).or_default();
                match event.kind {
                    InvocationKind::ToolCall => skill_usage.tool_call_count += 1,
                    InvocationKind::UserCommand => skill_usage.user_command_count += 1,
                    InvocationKind::FileRead => skill_usage.file_read_count += 1,
                }
                skill_usage.session_count += usize::from(session_skills.insert(&event.skill));
                skill_usage.last_used = skill_usage.last_used.max(event.timestamp);
                if let Some(project) = &session.project {
                    *skill_usage.projects.entry(project.clone()).or_default() += 1;
                }
            }
        }
        usage_by_skill
    }
}

impl SkillUsage {
    pub fn count_uses(&self) -> usize {
        self.tool_call_count + self.user_command_count + self.file_read_count
    }
}

/// Increment the first number whenever a change would count an existing log differently.
const CACHE_VERSION: &str = concat!("3 ", env!("CARGO_PKG_VERSION"));

#[derive(Default, Serialize, Deserialize)]
struct Cache {
    version: String,
    logs: HashMap<String, LogCursor>,
    listings: ListingCache,
}

/// Merges the `logs` of each conversation into a session, counting each record once across all
/// logs.
fn build_sessions(logs: &[(files::LogFile, LogCursor)], listings: &ListingCache) -> Vec<Session> {
    let mut counted_hashes = HashSet::new();
    let mut sessions = Vec::<Session>::new();
    let mut index_by_id = HashMap::new();
    for (file, LogCursor { log, .. }) in logs.iter().filter(|(_, c)| !c.log.is_evaluation) {
        let id = (file.harness.id, log.session_id.as_deref().unwrap_or(&file.path));
        let index = *index_by_id.entry(id).or_insert(sessions.len());
        if index == sessions.len() {
            sessions.push(Session {
                harness: file.harness.id,
                client_version: log.client_version.clone(),
                project: log.project.clone(),
                start_time: log.start_time.unwrap_or_default(),
                request_count: 0,
                request_tokens: log.compute_mean_tokens(),
                events: Vec::new(),
                listing: None,
            });
        }
        let session = &mut sessions[index];
        session.request_count += log
            .request_hashes
            .iter()
            .filter(|&&record_hash| counted_hashes.insert(record_hash))
            .count();
        let events =
            log.events.iter().filter(|(record_hash, _)| counted_hashes.insert(*record_hash));
        session.events.extend(events.map(|(_, event)| event.clone()));
        session.events.sort_by_key(|event| event.timestamp);
        if let Some(listing_record) =
            log.listing.as_ref().filter(|record| counted_hashes.insert(record.record_hash))
        {
            session.listing =
                session.listing.take().or_else(|| listings.get_listing(listing_record));
        }
    }
    sessions.retain(|session| session.request_count > 0 || !session.events.is_empty());
    sessions
}
