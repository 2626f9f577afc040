//! Renders findings: a title, the details and a `fix:` line.

use std::fmt::Write;

use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;
use skillc_text::format::{count_shown_items, format_count};

use super::diffs;
use crate::terminal::{BOLD, DIM, ERROR, WARNING, apply_style, escape_control_chars};

const MAX_DETAILS_SHOWN: usize = 8;
/// The detail limit for `kept-installed` findings, whose lines are long and require no action.
const MAX_CAUSES_SHOWN: usize = 3;
const MAX_DIFF_LINES_SHOWN: usize = 40;
/// Findings with one code beyond this number are replaced by a count.
const MAX_FINDINGS_PER_CODE: usize = 5;

/// Each finding ends with a blank line.
pub fn render_findings<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    verbose: bool,
) -> String {
    let mut findings: Vec<&Finding> = findings.into_iter().collect();
    findings
        .sort_by_key(|finding| (finding.level, finding.code == FindingCode::Pending, finding.code));
    let mut output = String::new();
    for same_code in findings.chunk_by(|a, b| a.level == b.level && a.code == b.code) {
        // Each conflict must be resolved separately, so none is omitted.
        let shown_count = if verbose || same_code[0].level == Level::Conflict {
            same_code.len()
        } else {
            count_shown_items(same_code.len(), MAX_FINDINGS_PER_CODE)
        };
        same_code[..shown_count]
            .iter()
            .for_each(|finding| write_finding(&mut output, finding, verbose));
        if same_code.len() > shown_count {
            output += &format_omitted_count(same_code.len() - shown_count, "such finding");
            output += "\n";
        }
    }
    output
}

fn write_finding(output: &mut String, finding: &Finding, verbose: bool) {
    let label = match finding.level {
        Level::Conflict => apply_style(ERROR, "conflict:"),
        Level::Unmet | Level::Drift | Level::Problem => apply_style(ERROR, "problem:"),
        Level::Warning => apply_style(WARNING, "warning:"),
        Level::Note => apply_style(BOLD, "note:"),
    };
    let _ = writeln!(output, "{label} {}", escape_control_chars(&finding.title));
    let mut write_indented = |lines: Vec<String>, max_lines: usize| {
        let shown_count =
            if verbose { lines.len() } else { count_shown_items(lines.len(), max_lines) };
        lines[..shown_count].iter().for_each(|line| *output += &format!("  {line}\n"));
        if lines.len() > shown_count {
            *output += &format_omitted_count(lines.len() - shown_count, "line");
        }
    };
    let max_lines = if finding.code == FindingCode::KeptInstalled {
        MAX_CAUSES_SHOWN
    } else {
        MAX_DETAILS_SHOWN
    };
    write_indented(finding.details.iter().map(escape_control_chars).collect(), max_lines);
    write_indented(
        finding.diff.iter().flat_map(|diff| diff.lines()).map(diffs::style_line).collect(),
        MAX_DIFF_LINES_SHOWN,
    );
    if let Some(fix) = &finding.fix {
        let _ = writeln!(output, "  {} {}", apply_style(BOLD, "fix:"), escape_control_chars(fix));
    }
    output.push('\n');
}

fn format_omitted_count(omitted_count: usize, noun: &str) -> String {
    format!(
        "  {}\n",
        apply_style(
            DIM,
            format!(
                "... and {}; -v shows all",
                format_count(omitted_count, format!("more {noun}"))
            )
        )
    )
}
