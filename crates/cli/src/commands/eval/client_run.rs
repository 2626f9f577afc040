//! Sends one request through a client, and reads the result from its log.

use std::io;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use skillc_analysis::eval::report::StopReason;
use skillc_disk::git::mask_credentials;
use skillc_disk::process::{ProcessTree, ScratchDirectory, remove_created_file};
use skillc_harness::Env;
use skillc_harness::headless::{Failure, FailureKind, HeadlessClient, HeadlessRun, RunLog};

use crate::exit::{CommandError, CommandResult};
use crate::wrap::truncate_to_width;

const STATUS_POLL_INTERVAL: Duration = Duration::from_millis(10);
const LOG_POLL_INTERVAL: Duration = Duration::from_millis(200);
const MAX_MESSAGE_WIDTH: usize = 400;

pub struct RunSettings<'a> {
    pub client: HeadlessClient,
    pub env: &'a Env,
    pub model: Option<&'a str>,
    pub max_turns: usize,
    pub timeout: Duration,
}

pub struct FinishedRun {
    pub log: RunLog,
    pub stop_reason: StopReason,
}

enum Termination {
    Exit(ExitStatus),
    TurnLimit,
    Timeout,
    Interrupt,
}

/// Returns `None` if `is_interrupted` was set before the client finished.
pub fn run_request(
    settings: &RunSettings,
    request: &str,
    is_interrupted: &AtomicBool,
) -> CommandResult<Option<FinishedRun>> {
    let client = settings.client;
    let scratch_directory = ScratchDirectory::create_directory()?;
    let mut run = HeadlessRun::new(client, settings.env, scratch_directory.get_path());
    let options = run.build_options(settings.model, settings.max_turns);
    for (path, text) in &options.files {
        skillc_disk::write_new_file(path, text.as_bytes())?;
    }
    let mut command = Command::new(client.get_program());
    command.args(&options.arguments);
    for variable in options.removed_variables {
        command.env_remove(variable);
    }
    let termination = scratch_directory
        .spawn_command(&mut command, client.format_input(request))
        .and_then(|process| supervise_process(process, &mut run, settings, is_interrupted))
        .map_err(|error| create_spawn_error(client, &error))?;

    run.discover_logs();
    let log = run.read_log();
    for path in run.list_log_paths() {
        // Ignore the error: the run id keeps a remaining log out of the usage figures.
        let _ = remove_created_file(&path);
    }
    let [stdout, stderr] = scratch_directory.read_output();
    let failure = client.diagnose_failure(&stdout, &stderr);
    let has_replies = log.request_count > 0;
    let stop_reason = match termination {
        Termination::Interrupt => return Ok(None),
        Termination::TurnLimit => Ok(StopReason::TurnLimit),
        Termination::Exit(_) if client.reports_turn_limit(&stdout) => Ok(StopReason::TurnLimit),
        Termination::Exit(status) if !status.success() => Err(format!("failed ({status})")),
        Termination::Exit(_) if has_replies => Ok(StopReason::Answered),
        Termination::Exit(_) => Err("logged no reply from the model".to_owned()),
        // A client that is rate-limited retries until the timeout.
        Termination::Timeout if has_replies && failure.kind != FailureKind::RateLimited => {
            Ok(StopReason::Timeout)
        }
        Termination::Timeout => Err(format!(
            "logged no reply within the `--timeout` of {} s",
            settings.timeout.as_secs()
        )),
    };
    let stop_reason =
        stop_reason.map_err(|symptom| create_run_error(client, &failure, &symptom))?;
    Ok(Some(FinishedRun { log, stop_reason }))
}

/// Waits until `process` exits or must be stopped. It and its descendants have ended on return.
fn supervise_process(
    mut process: ProcessTree,
    run: &mut HeadlessRun,
    settings: &RunSettings,
    is_interrupted: &AtomicBool,
) -> io::Result<Termination> {
    let start_time = Instant::now();
    let mut last_log_poll = start_time;
    loop {
        if let Some(status) = process.poll_status()? {
            return Ok(Termination::Exit(status));
        } else if is_interrupted.load(Ordering::SeqCst) {
            return Ok(Termination::Interrupt);
        } else if last_log_poll.elapsed() >= LOG_POLL_INTERVAL {
            if run.list_log_paths().is_empty() {
                run.discover_logs();
            }
            // The tool results of the last permitted reply are complete once another is logged.
            if run.read_log().request_count > settings.max_turns {
                return Ok(Termination::TurnLimit);
            }
            last_log_poll = Instant::now();
        } else if start_time.elapsed() >= settings.timeout {
            return Ok(Termination::Timeout);
        }
        thread::sleep(STATUS_POLL_INTERVAL);
    }
}

fn create_spawn_error(client: HeadlessClient, error: &io::Error) -> CommandError {
    let (title, program) = (client.harness.title, client.get_program());
    let message = match error.kind() {
        io::ErrorKind::NotFound => format!("cannot run {title}: `{program}` is not on the `PATH`"),
        _ => format!("cannot run `{program}`: {error}"),
    };
    CommandError::new(message, format!("install {title}, or pass another `--harness`"))
}

/// `symptom` describes a failure whose cause is not recognized.
fn create_run_error(client: HeadlessClient, failure: &Failure, symptom: &str) -> CommandError {
    let (predicate, fix) = match failure.kind {
        FailureKind::SignedOut => ("is not signed in", client.get_sign_in_instruction().into()),
        FailureKind::RateLimited => {
            ("is rate-limited", "wait until the limit resets, or lower `--jobs`".into())
        }
        FailureKind::Other => (
            symptom,
            format!("check that `{}` is up to date and answers here", client.get_program()),
        ),
    };
    let message = mask_credentials(&failure.message);
    let separator = if message.is_empty() { "" } else { ": " };
    let message = truncate_to_width(&message, MAX_MESSAGE_WIDTH);
    CommandError::new(format!("{} {predicate}{separator}{message}", client.harness.title), fix)
}
