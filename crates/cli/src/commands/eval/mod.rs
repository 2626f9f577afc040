//! `skillc eval`.

mod client_run;
mod inputs;
mod scheduler;

use std::time::Duration;

use camino::Utf8PathBuf;
use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use serde_json::json;
use skillc_analysis::eval::report::{Report, RunResult};
use skillc_analysis::eval::scoring::SkillIndex;
use skillc_analysis::eval::suggestion::suggest_change;
use skillc_harness::headless::HeadlessClient;
use skillc_text::format::{format_count, format_number};

use self::client_run::{FinishedRun, RunSettings};
use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::item_query::ItemQuery;
use crate::session::Session;
use crate::{files, render, terminal};

/// The first key of a saved report.
const REPORT_SIGNATURE: &str = "\"skillc_eval\"";

#[derive(clap::Args)]
#[command(after_help = "Each run is billed to your account with the client. Needs no manifest.

Examples:
  skillc eval cases.jsonl --harness claude --save before.json
  skillc eval cases.jsonl --harness claude --compare before.json
  skillc eval cases.jsonl --harness codex --runs 3 --min-accuracy 90% --yes")]
pub struct Args {
    /// JSON Lines; each has a `request`, and the `skill` that it must open or null
    cases: Utf8PathBuf,
    /// The client to run [default: the only one that is set up here]
    #[arg(long, value_name = "H", value_parser = create_client_parser())]
    harness: Option<HeadlessClient>,
    /// The model [default: the client's own]
    #[arg(long, value_name = "M", value_parser = parse_model)]
    model: Option<String>,
    /// How many times to run each case
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = create_count_parser(1000))]
    runs: usize,
    /// How many runs at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = create_count_parser(64))]
    jobs: usize,
    /// Stop a run after this many round trips
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = create_count_parser(1000))]
    max_turns: usize,
    /// Stop a run after this many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    #[arg(value_parser = create_count_parser(86_400))]
    timeout: usize,
    /// Exit 1 if a smaller share of the runs is right, such as 0.9 or 90%
    #[arg(long, value_name = "SHARE", value_parser = parse_accuracy)]
    min_accuracy: Option<f64>,
    /// Write the results to this file after each run
    #[arg(long, value_name = "FILE")]
    save: Option<Utf8PathBuf>,
    /// Show the results beside those that `--save` wrote to this file
    #[arg(long, value_name = "FILE")]
    compare: Option<Utf8PathBuf>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run_eval(session: &Session, args: &Args) -> CommandResult {
    // Every input is validated before the first run, which costs money.
    let cases = inputs::load_cases(session, &args.cases)?;
    let baseline = args.compare.as_ref().map(|f| inputs::load_report(session, f)).transpose()?;
    if let Some(file) = &args.save {
        files::require_writable_output(session, file, REPORT_SIGNATURE)?;
    }
    let client = args.harness.map_or_else(|| inputs::select_client(session), Ok)?;
    let queries = ItemQuery::load_all(session, Some(client.harness))?;
    let sources = queries.iter().map(|q| (&q.file.manifest, q.analysis, &q.item_table));
    let index = SkillIndex::new(client.harness, sources);
    inputs::require_known_skills(&cases, &index, &args.cases)?;
    let mut report = Report::new(client.harness.id, args.model.as_deref(), &cases, args.runs);
    confirm_runs(session, args, client, &report)?;

    let settings = RunSettings {
        client,
        env: &session.env,
        model: args.model.as_deref(),
        max_turns: args.max_turns,
        timeout: Duration::from_secs(args.timeout as u64),
    };
    let record_run = |case_index: usize, FinishedRun { log, stop_reason }| {
        let case = &cases[case_index];
        let run = RunResult {
            outcome: index.score_run(case, &log.opened_names),
            opened: log.opened_names,
            round_trips: log.request_count,
            prompt_tokens: log.prompt_tokens,
            stop_reason,
        };
        terminal::print_stderr(&render::eval::format_progress(&report, case, &run));
        let suggestion = suggest_change(&index, case, &run);
        report.add_run(case_index, run, suggestion);
        let Some(file) = &args.save else { return Ok(()) };
        let text = serde_json::to_string_pretty(&report).expect("every key is a string");
        files::write_output(session, file, REPORT_SIGNATURE, &(text + "\n"))
    };
    let result = scheduler::run_cases(&settings, &cases, args.runs, args.jobs, record_run);
    print_report(args, &report, baseline.as_ref());
    result?;
    let accuracy = report.totals.accuracy.unwrap_or_default();
    let unmet_minimum = args.min_accuracy.filter(|&minimum| accuracy < minimum);
    if let Some(minimum) = unmet_minimum {
        terminal::print_stderr(&format!(
            "The accuracy, {:.1}%, is below the {:.1}% of `--min-accuracy`.",
            accuracy * 100.0,
            minimum * 100.0
        ));
    }
    Ok(ExitStatus::from_has_findings(unmet_minimum.is_some()))
}

fn confirm_runs(
    session: &Session,
    args: &Args,
    client: HeadlessClient,
    report: &Report,
) -> CommandResult<()> {
    terminal::print_stderr(&terminal::escape_control_chars(format!(
        "{} of {} in {}: {} x {}, each of up to {}. They are billed to your account.",
        format_count(report.planned_runs, "run"),
        client.harness.title,
        session.user_directories.format_path(&session.cwd),
        format_count(report.cases.len(), "case"),
        format_number(args.runs),
        format_count(args.max_turns, "round trip"),
    )));
    if args.yes || terminal::prompt_yes_no("Start?") == Some(true) {
        return Ok(());
    }
    Err(CommandError::new("nothing was run", "answer `y` at a terminal, or pass `--yes`"))
}

fn print_report(args: &Args, report: &Report, baseline: Option<&Report>) {
    let comparison = baseline.map(|baseline| report.compare_with(baseline));
    if args.json {
        let mut value = json!(report);
        if let Some(comparison) = comparison {
            value["comparison"] = json!(comparison);
        }
        terminal::print_json(&value);
    } else if report.totals.runs > 0 {
        terminal::print_stdout(&render::eval::render_results(report));
        if let Some((baseline, comparison)) = baseline.zip(comparison) {
            terminal::print_stdout(&render::eval::render_comparison(baseline, report, &comparison));
        }
        // Not wrapped, so that a line can be copied into the manifest.
        terminal::print_bytes(render::eval::render_suggestions(report).as_bytes());
    }
}

fn create_client_parser() -> impl TypedValueParser<Value = HeadlessClient> {
    PossibleValuesParser::new(HeadlessClient::list_all().map(|client| client.harness.id)).map(
        |id| {
            let client = HeadlessClient::list_all().find(|client| client.harness.id == id);
            client.expect("it is one of the possible values")
        },
    )
}

fn create_count_parser(max_count: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=max_count)
}

/// The client would parse a leading `-` as an option.
fn parse_model(text: &str) -> Result<String, &'static str> {
    let is_valid = !text.is_empty() && !text.starts_with('-');
    is_valid.then(|| text.into()).ok_or("expected a model name that does not start with `-`")
}

fn parse_accuracy(text: &str) -> Result<f64, &'static str> {
    let share = match text.strip_suffix('%') {
        Some(percent) => format!("{percent}e-2").parse::<f64>(),
        None => text.parse(),
    };
    let share = share.ok().filter(|share| (0.0..=1.0).contains(share));
    share.ok_or("expected a number from 0 to 1, or from 0% to 100%")
}
