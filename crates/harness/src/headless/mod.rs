//! One headless run of an installed client: its command line, its log and the cause of a failure.
//! The caller starts the process.

mod failure;
mod request;

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};

pub use failure::{Failure, FailureKind};

use crate::client::Client;
pub use crate::client::headless::HeadlessOptions;
use crate::client::headless::{HeadlessContext, HeadlessSpec, OutputEvent};
use crate::env::Env;
use crate::harness::Harness;
use crate::logs::files::{LogFile, find_log_files};
use crate::logs::listing::ListingCache;
use crate::logs::run_id::generate_run_id;
use crate::registry::list_clients;

/// Some file systems round modification times down by this much.
const MTIME_RESOLUTION: Duration = Duration::from_secs(2);

/// A client that can be run headless, and whose log can be read.
#[derive(Clone, Copy)]
pub struct HeadlessClient {
    pub harness: &'static Harness,
    client: &'static dyn Client,
    spec: &'static HeadlessSpec,
}

pub struct HeadlessRun<'a> {
    client: HeadlessClient,
    env: &'a Env,
    scratch_directory: &'a Utf8Path,
    id: String,
    start_time: SystemTime,
    log_files: Vec<LogFile>,
}

/// What the client has logged of one run.
#[derive(Debug, Default)]
pub struct RunLog {
    pub request_count: usize,
    /// The sum over all requests, including cached tokens.
    pub prompt_tokens: u64,
    /// The skills and stubs that were opened, in order, each once.
    pub opened_names: Vec<String>,
}

impl HeadlessClient {
    pub fn list_all() -> impl Iterator<Item = Self> {
        list_clients().filter_map(|client| {
            let harness = Harness::find_by_id(client.get_spec().id)?;
            Some(Self { harness, client, spec: client.get_headless_spec()? })
        })
    }

    pub fn get_program(self) -> &'static str {
        self.spec.program
    }

    pub fn get_sign_in_instruction(self) -> &'static str {
        self.spec.sign_in_instruction
    }

    /// Returns the standard input that sends `request` to the model as plain text.
    pub fn format_input(self, request: &str) -> String {
        request::escape_request(request, self.spec.mention_prefix)
    }

    /// Whether `stdout` says that the client stopped at its own turn limit.
    pub fn reports_turn_limit(self, stdout: &str) -> bool {
        matches!(self.find_last_event(stdout), Some(OutputEvent::TurnLimit))
    }

    /// Finds the cause in the output of a run that did not succeed.
    pub fn diagnose_failure(self, stdout: &str, stderr: &str) -> Failure {
        match self.find_last_event(stdout) {
            Some(OutputEvent::Error(message)) => Failure::from_output(&message),
            _ => Failure::from_output(stderr),
        }
    }

    fn find_last_event(self, stdout: &str) -> Option<OutputEvent> {
        stdout.lines().rev().find_map(|line| (self.spec.parse_event)(&line.parse().ok()?))
    }
}

impl<'a> HeadlessRun<'a> {
    /// Call it before the process starts: older logs are not searched.
    pub fn new(client: HeadlessClient, env: &'a Env, scratch_directory: &'a Utf8Path) -> Self {
        Self {
            client,
            env,
            scratch_directory,
            id: generate_run_id(),
            start_time: SystemTime::now() - MTIME_RESOLUTION,
            log_files: Vec::new(),
        }
    }

    pub fn build_options(&self, model: Option<&str>, max_turns: usize) -> HeadlessOptions {
        let mut options = (self.client.spec.build_options)(&HeadlessContext {
            run_id: &self.id,
            max_turns,
            config_directory: &self.client.harness.get_config_directory(self.env),
            scratch_directory: self.scratch_directory,
        });
        options.arguments.extend(model.into_iter().flat_map(|id| ["--model".into(), id.into()]));
        options
    }

    /// Searches the client's logs for those of this run.
    pub fn discover_logs(&mut self) {
        let HeadlessClient { harness, client, spec } = self.client;
        let mut source = client.locate_logs(&harness.get_config_directory(self.env), self.env);
        if let Some(source) = &mut source {
            source.directories.push((self.scratch_directory.into(), None));
        }
        // Quotes are escaped inside a JSON string, so a log that only mentions the id cannot match.
        let field = format!("\"{}\":\"{}\"", spec.run_id_key, self.id);
        self.log_files = find_log_files(source.map(|logs| (client.get_spec(), logs)).into_iter());
        self.log_files
            .retain(|file| file.is_modified_since(self.start_time) && file.has_in_head(&field));
    }

    pub fn list_log_paths(&self) -> Vec<Utf8PathBuf> {
        self.log_files.iter().map(|file| file.path.clone().into()).collect()
    }

    /// Reads the logs that [`Self::discover_logs`] found.
    pub fn read_log(&self) -> RunLog {
        let listings = ListingCache::default();
        let cursors =
            self.log_files.iter().filter_map(|file| file.read_new_records(None, &listings).ok());
        let (mut run_log, mut request_hashes) = (RunLog::default(), HashSet::<u64>::new());
        for log in cursors.map(|cursor| cursor.log) {
            run_log.prompt_tokens = run_log.prompt_tokens.saturating_add(log.get_total_tokens());
            request_hashes.extend(log.request_hashes);
            for (_, event) in log.events {
                if !run_log.opened_names.contains(&event.skill) {
                    run_log.opened_names.push(event.skill);
                }
            }
        }
        RunLog { request_count: request_hashes.len(), ..run_log }
    }
}
