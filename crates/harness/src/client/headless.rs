//! How a client answers one request without a terminal, with read-only tools.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value as Json;

pub(crate) struct HeadlessSpec {
    /// The executable, which reads the request from standard input and accepts `--model`.
    pub program: &'static str,
    pub build_options: fn(&HeadlessContext) -> HeadlessOptions,
    /// The key under which the start of the client's log has `HeadlessContext::run_id`.
    pub run_id_key: &'static str,
    /// The character with which a request attaches a file or invokes a skill, at any position.
    pub mention_prefix: Option<char>,
    /// Interprets one JSON line of standard output.
    pub parse_event: fn(&Json) -> Option<OutputEvent>,
    /// What the user does to sign in.
    pub sign_in_instruction: &'static str,
}

pub(crate) struct HeadlessContext<'a> {
    /// A UUID that the client must record in its log.
    pub run_id: &'a str,
    pub max_turns: usize,
    pub config_directory: &'a Utf8Path,
    /// Deleted after the run. It is searched for the log too.
    pub scratch_directory: &'a Utf8Path,
}

#[derive(Debug, Default)]
pub struct HeadlessOptions {
    pub arguments: Vec<String>,
    /// Environment variables that the client must not inherit.
    pub removed_variables: &'static [&'static str],
    /// The path and text of each file to create before the run.
    pub files: Vec<(Utf8PathBuf, String)>,
}

pub(crate) enum OutputEvent {
    Error(String),
    TurnLimit,
}

impl HeadlessOptions {
    pub(crate) fn from_arguments(groups: &[&[&str]]) -> Self {
        Self { arguments: groups.concat().into_iter().map(Into::into).collect(), ..Self::default() }
    }
}
