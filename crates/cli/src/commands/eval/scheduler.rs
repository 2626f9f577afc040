//! Distributes the runs over worker threads, and stops at the first error or interrupt.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use skillc_analysis::eval::cases::Case;
use skillc_disk::process::register_interrupt_flag;

use super::client_run::{FinishedRun, RunSettings, run_request};
use crate::exit::{CommandError, CommandResult};

/// Calls `record_run` on this thread with the case index of each finished run. Every case runs once
/// before any runs again. After an error, no run starts and those in progress finish.
pub fn run_cases(
    settings: &RunSettings,
    cases: &[Case],
    runs_per_case: usize,
    job_count: usize,
    mut record_run: impl FnMut(usize, FinishedRun) -> CommandResult<()>,
) -> CommandResult<()> {
    let is_interrupted = register_interrupt_flag().map_err(|error| {
        CommandError::new(format!("cannot handle signals: {error}"), "run the command again")
    })?;
    let (next_run, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let take_case_index = || {
        let run_index = next_run.fetch_add(1, Ordering::SeqCst);
        let is_stopped = has_failed.load(Ordering::SeqCst) || is_interrupted.load(Ordering::SeqCst);
        (!is_stopped && run_index < cases.len() * runs_per_case).then(|| run_index % cases.len())
    };
    let run_worker = |sender: mpsc::Sender<_>| {
        while let Some(case_index) = take_case_index() {
            let result = run_request(settings, &cases[case_index].request, &is_interrupted);
            has_failed.fetch_or(result.is_err(), Ordering::SeqCst);
            sender.send((case_index, result)).expect("the receiver outlives the workers");
        }
    };
    let mut first_error = None;
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, job_count) {
            scope.spawn(|| run_worker(sender));
        }
        for (case_index, result) in receiver {
            let result = result.and_then(|run| run.map_or(Ok(()), |r| record_run(case_index, r)));
            if let Err(error) = result {
                has_failed.store(true, Ordering::SeqCst);
                first_error.get_or_insert(error);
            }
        }
    });
    match first_error {
        Some(error) => Err(error),
        None if is_interrupted.load(Ordering::SeqCst) => {
            Err(CommandError::new("interrupted", "the results cover only the runs that finished"))
        }
        None => Ok(()),
    }
}
