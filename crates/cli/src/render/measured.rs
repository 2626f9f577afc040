//! Renders the recorded listings and the predicted one as a table.

use skillc_analysis::cost::measured::MeasuredCost;
use skillc_harness::Harness;
use skillc_text::format::{format_count, format_number};

use super::format_time_ago;
use super::table::Align::{Left, Right};
use super::table::Table;
use crate::session::Session;
use crate::terminal::{BOLD, DIM, apply_style};

pub fn render_measured(measured: &MeasuredCost, session: &Session) -> String {
    let MeasuredCost { harness, applied_at: applied, before, after, predicted, filter_bypassed } =
        measured;
    let mut table = Table::new([Left, Right, Right, Right, Right, Right, Left, Left]);
    table.set_header(["", "ENTRIES", "BARE", "CHARS", "TOKENS", "BUILT-IN", "WHEN", "FOLDER"]);
    let after_label = if applied.is_some() { "After apply" } else { "Recorded" };
    let samples = [
        ("Before apply", before.as_ref()),
        (after_label, after.as_ref()),
        ("Predicted", Some(predicted)),
    ];
    for (label, sample) in samples {
        let Some(sample) = sample else { continue };
        table.add_row([
            label.to_owned(),
            format_number(sample.entry_count),
            format_number(sample.without_description),
            format_number(sample.chars),
            format_number(sample.tokens),
            format_number(sample.builtin_chars),
            sample
                .timestamp
                .map_or("now".to_owned(), |time| format_time_ago(time, session.get_current_time())),
            session.user_directories.format_path(&sample.directory),
        ]);
    }
    let summary = match after.as_ref().map(|after| after.chars.abs_diff(predicted.chars)) {
        None => "No conversation has started since the last apply.".to_owned(),
        Some(0) => "Your entries' recorded length is exactly the predicted one.".to_owned(),
        Some(_) if *filter_bypassed => {
            "The client sent the unfiltered listing: it does not run skillc's listing filter."
                .to_owned()
        }
        Some(difference) => format!(
            "The prediction differs by {}: skills, the model or the client may have changed since.",
            format_count(difference, "character")
        ),
    };
    let title = Harness::find_by_id(harness).map_or(*harness, |harness| harness.title);
    let legend = "BARE entries have no description. BUILT-IN is the characters of the client's own skills, which the other columns leave out. Tokens are estimates.";
    format!(
        "{}\n{}\n{summary}\n{}\n",
        apply_style(BOLD, format!("Your entries in {title}'s listing")),
        table.with_optional_columns(&[7, 6]).render_text(""),
        apply_style(DIM, legend)
    )
}
