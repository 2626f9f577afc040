//! Renders the progress and the results of `skillc eval`.

use skillc_analysis::eval::cases::Case;
use skillc_analysis::eval::report::{
    Comparison, Outcome, Report, RunResult, StopReason, Suggestion, Totals,
};
use skillc_harness::Harness;
use skillc_text::format::{format_count, format_number, format_truncated_list};

use super::format_percent;
use super::table::Align::{Left, Right};
use super::table::Table;
use crate::terminal::{BOLD, DIM, apply_style, escape_control_chars};
use crate::wrap::truncate_to_width;

const MAX_REQUEST_WIDTH: usize = 40;
const MAX_LISTED_LINES: usize = 10;

/// Formats `run`, which `report` does not include yet.
pub fn format_progress(report: &Report, case: &Case, run: &RunResult) -> String {
    let outcome = match run.outcome {
        Outcome::Right => "right",
        Outcome::Wrong => "wrong",
        Outcome::None => "none",
    };
    escape_control_chars(format!(
        "[{}/{}] line {}: {outcome}; opened {}",
        report.totals.runs + 1,
        report.planned_runs,
        case.line,
        format_opened(run)
    ))
}

pub fn render_results(report: &Report) -> String {
    let mut table = Table::new([Right, Left, Left, Right, Right, Right, Right, Right, Left]);
    table.set_header([
        "LINE", "REQUEST", "EXPECTED", "RIGHT", "WRONG", "NONE", "TRIPS", "TOKENS", "OPENED",
    ]);
    let mut add_row = |[line, request, expected]: [String; 3], totals: &Totals, opened| {
        let [right, wrong, none] = [totals.right, totals.wrong, totals.none].map(format_number);
        let [trips, tokens] = format_means(totals);
        table.add_row([line, request, expected, right, wrong, none, trips, tokens, opened]);
    };
    for result in report.iter_finished_cases() {
        // A miss is more informative than a hit.
        let miss = result.runs.iter().find(|run| run.outcome != Outcome::Right);
        let opened = format_opened(miss.unwrap_or(&result.runs[0]));
        add_row(format_case(&result.case), &result.totals, opened);
    }
    let totals = &report.totals;
    add_row(["", "Total", ""].map(Into::into), totals, String::new());
    let unfinished_note = match report.planned_runs - totals.runs {
        0 => String::new(),
        count => format!("Incomplete: {} did not finish.\n", format_count(count, "run")),
    };
    format!(
        "{}\n{}{}\n\n{} right ({}), {} wrong, {} none; {} and {} in all.\n{unfinished_note}",
        apply_style(
            BOLD,
            format!("{}: {}", format_client(report), format_count(totals.runs, "run"))
        ),
        table.with_optional_columns(&[1, 8]).render_text(""),
        apply_style(
            DIM,
            "TRIPS and TOKENS are the means per run of round trips and prompt tokens."
        ),
        format_number(totals.right),
        format_percent(totals.right, totals.runs),
        format_number(totals.wrong),
        format_number(totals.none),
        format_count(totals.round_trips, "round trip"),
        format_count(totals.prompt_tokens as usize, "prompt token"),
    )
}

pub fn render_comparison(baseline: &Report, report: &Report, comparison: &Comparison) -> String {
    if comparison.cases.is_empty() {
        return "\nNone of these cases has a run in the file of `--compare`.\n".into();
    }
    let mut table = Table::new([Right, Left, Left, Right, Right, Right]);
    table.set_header(["LINE", "REQUEST", "EXPECTED", "RIGHT", "TRIPS", "TOKENS"]);
    let mut add_row = |[line, request, expected]: [String; 3], before: &Totals, after: &Totals| {
        let [before, after] = [before, after].map(|totals| {
            let [trips, tokens] = format_means(totals);
            [format!("{}/{}", totals.right, totals.runs), trips, tokens]
        });
        let [right, trips, tokens] = [0, 1, 2].map(|i| format!("{} -> {}", before[i], after[i]));
        table.add_row([line, request, expected, right, trips, tokens]);
    };
    for row in &comparison.cases {
        add_row(format_case(row.case), &row.before, &row.after);
    }
    add_row(["", "Total", ""].map(Into::into), &comparison.before, &comparison.after);
    let title = format!(
        "Saved ({}) -> now ({}): {} in both",
        format_client(baseline),
        format_client(report),
        format_count(comparison.cases.len(), "case")
    );
    format!("\n{}\n{}", apply_style(BOLD, title), table.with_optional_columns(&[1]).render_text(""))
}

/// Renders plain KDL, in which each reason is a comment. Equal suggestions are merged.
pub fn render_suggestions(report: &Report) -> String {
    let mut groups: Vec<(&Suggestion, Vec<usize>)> = Vec::new();
    for result in &report.cases {
        for suggestion in &result.suggestions {
            match groups.iter_mut().find(|(known, _)| *known == suggestion) {
                Some((_, lines)) => lines.push(result.case.line),
                None => groups.push((suggestion, vec![result.case.line])),
            }
        }
    }
    let mut text = String::new();
    for (Suggestion { reason, manifest_line, replaces_line }, lines) in groups {
        let noun = if lines.len() == 1 { "line" } else { "lines" };
        let lines = format_truncated_list(lines.iter().map(usize::to_string), MAX_LISTED_LINES);
        let note = replaces_line.map(|line| format!("; replace line {line} of the manifest"));
        text += &format!("  // {noun} {lines}: {reason}{}\n", note.unwrap_or_default());
        text.extend(manifest_line.iter().map(|line| format!("  {line}\n")));
    }
    if text.is_empty() {
        text
    } else {
        format!("\nFor the misses:\n{}", escape_control_chars(text))
    }
}

fn format_client(report: &Report) -> String {
    let title = Harness::find_by_id(&report.harness).map_or(&*report.harness, |h| h.title);
    report.model.as_ref().map_or_else(|| title.into(), |model| format!("{title}, {model}"))
}

fn format_case(case: &Case) -> [String; 3] {
    let request = case.request.split_whitespace().collect::<Vec<_>>().join(" ");
    [
        case.line.to_string(),
        truncate_to_width(&request, MAX_REQUEST_WIDTH).to_string(),
        case.expected_skill.clone().unwrap_or_else(|| "(no skill)".into()),
    ]
}

/// The round trips and prompt tokens per run. The latter is `-` if the client reported none.
fn format_means(totals: &Totals) -> [String; 2] {
    let run_count = totals.runs.max(1);
    let tokens = match totals.prompt_tokens as usize {
        0 => "-".into(),
        tokens => format_number(tokens / run_count),
    };
    [format!("{:.1}", totals.round_trips as f64 / run_count as f64), tokens]
}

fn format_opened(run: &RunResult) -> String {
    let names = if run.opened.is_empty() { "nothing".into() } else { run.opened.join(" > ") };
    match run.stop_reason {
        StopReason::Answered => names,
        StopReason::TurnLimit => format!("{names} (turn limit)"),
        StopReason::Timeout => format!("{names} (timeout)"),
    }
}
