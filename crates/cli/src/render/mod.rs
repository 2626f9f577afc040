//! Human-readable output. No information is conveyed by colour alone.

pub mod catalogue;
pub mod cost;
pub mod diffs;
pub mod eval;
pub mod explanation;
pub mod findings;
pub mod history;
pub mod measured;
pub mod note_filter;
pub mod page;
pub mod plan;
pub mod plugin_costs;
pub mod receipt;
mod redact;
mod settings_edits;
pub mod steps;
pub mod table;

use std::time::Duration;

use skillc_analysis::cost::activation::ActivationSize;
use skillc_text::format::{format_count, format_number};

use crate::terminal::{DIM, apply_style};

const BAR_CELLS: usize = 20;

/// Renders a bar that is full when `part` reaches `total`.
pub fn render_bar(part: usize, total: usize) -> String {
    let filled_cells = (part * BAR_CELLS).div_ceil(total.max(1)).min(BAR_CELLS);
    "█".repeat(filled_cells) + &"░".repeat(BAR_CELLS - filled_cells)
}

pub fn format_percent(part: usize, total: usize) -> String {
    match part as f64 * 100.0 / total.max(1) as f64 {
        tiny if part > 0 && tiny < 0.05 => "under 0.1%".to_owned(),
        small if small < 10.0 => format!("{small:.1}%"),
        large => format!("{}%", format_number(large.round() as usize)),
    }
}

/// `seconds` and `now` are both measured from the Unix epoch.
pub fn format_time_ago(seconds: u64, now: Duration) -> String {
    let elapsed_seconds = now.as_secs().saturating_sub(seconds) as usize;
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    match units.into_iter().find(|&(unit_seconds, _)| elapsed_seconds >= unit_seconds) {
        Some((unit_seconds, unit)) if elapsed_seconds >= 2 * unit_seconds => {
            format!("{} {unit}s ago", elapsed_seconds / unit_seconds)
        }
        Some((_, unit)) => format!("1 {unit} ago"),
        None => "just now".to_owned(),
    }
}

/// Returns `title`, with an asterisk for [`format_generic_footnote`] unless `is_exact`.
fn format_harness_title(title: &str, is_exact: bool) -> String {
    format!("{title}{}", if is_exact { "" } else { "*" })
}

fn format_generic_footnote() -> String {
    format!("  {}\n", apply_style(DIM, "* a generic model, so the figures are estimates"))
}

/// Formats the count and size of a skill's bundled files.
pub fn format_bundled_files(size: &ActivationSize) -> String {
    let kilobytes = format_number(size.file_bytes.div_ceil(1000) as usize);
    match size.file_count {
        0 => "no bundled files".to_owned(),
        files => format!("{}, {kilobytes} kB", format_count(files, "bundled file")),
    }
}
