//! Renders a history entry.

use std::time::{Duration, UNIX_EPOCH};

use skillc_disk::history::EntryMetadata;

use super::format_time_ago;
use crate::terminal::{BOLD, DIM, apply_style, escape_control_chars};

/// Renders the command on one line, and the time and the summary below it.
pub fn render_entry(entry: &EntryMetadata, now: Duration) -> String {
    let command = entry.command.as_deref().unwrap_or("an apply by skillc 0.1.0");
    let time = format!("{}, {}", format_timestamp(entry.time), format_time_ago(entry.time, now));
    let summary = entry.summary.iter().map(|text| format!("  {}\n", escape_control_chars(text)));
    format!(
        "{}\n  {}\n{}",
        apply_style(BOLD, command),
        apply_style(DIM, time),
        String::from_iter(summary)
    )
}

/// Formats `seconds` since the Unix epoch as RFC 3339, in UTC.
pub fn format_timestamp(seconds: u64) -> String {
    /// The last second of the year 9999, beyond which RFC 3339 has no form.
    const MAX_SECONDS: u64 = 253_402_300_799;
    let time = UNIX_EPOCH + Duration::from_secs(seconds.min(MAX_SECONDS));
    humantime::format_rfc3339_seconds(time).to_string()
}
