//! Renders what each harness is sent, to fit one screen.

use skillc_analysis::cost::activation::{ActivationSize, ActivationStats};
use skillc_analysis::cost::{Cost, CostCategory, Subtotal};
use skillc_harness::{Listing, ListingWarning, TokenRatio};
use skillc_text::format::{count_shown_items, format_count, format_number, format_truncated_list};

use super::table::Align::{Left, Right};
use super::table::Table;
use super::{
    format_bundled_files, format_generic_footnote, format_harness_title, format_percent, render_bar,
};
use crate::terminal::{BOLD, DIM, ERROR, SUCCESS, WARNING, apply_style, escape_control_chars};

const MAX_ENTRIES_SHOWN: usize = 5;
const MAX_WARNINGS_SHOWN: usize = 3;

/// Renders each harness's total, its budget usage bar and its truncation warnings.
pub fn render_summary(title: &str, costs: &[Cost]) -> String {
    let format_label = |cost: &Cost| format_harness_title(cost.title, cost.is_exact);
    let width = costs.iter().map(|cost| format_label(cost).len()).max().unwrap_or(0);
    let mut output =
        format!("{} {}\n", apply_style(BOLD, title), apply_style(DIM, "(tokens are estimates)"));
    for cost in costs {
        let total = format!(
            "{}, {} of the context window",
            format_count(cost.tokens, "token"),
            format_percent(cost.tokens, cost.context_tokens)
        );
        output += &format!(
            "  {}  {total}\n",
            apply_style(BOLD, format!("{:width$}", format_label(cost)))
        );
        let budget_lines = cost.budget.iter().map(|budget| {
            let (requested_chars, limit) = (budget.untruncated_chars, budget.chars);
            let style = if requested_chars > limit { ERROR } else { SUCCESS };
            format!(
                "{} {} of its budget for the skill listing",
                apply_style(style, render_bar(requested_chars, limit)),
                format_percent(requested_chars, limit)
            )
        });
        for line in budget_lines.chain(format_warnings(cost)) {
            output += &format!("  {:width$}  {line}\n", "");
        }
    }
    if costs.iter().any(|cost| !cost.is_exact) {
        output += &format_generic_footnote();
    }
    output
}

/// Renders one harness's always-sent, on-activation and on-demand costs, and its largest entries.
pub fn render_details(
    cost: &Cost,
    activation_stats: &ActivationStats,
    ratio: TokenRatio,
    has_others: bool,
) -> String {
    let format_tokens = |chars| format_number(ratio.estimate_tokens(chars));
    let part = |(part, sum): (CostCategory, Subtotal)| {
        let label = match part {
            CostCategory::Skill => format_count(sum.line_count, "skill"),
            CostCategory::Command => format_count(sum.line_count, "command"),
            CostCategory::Agent => format_count(sum.line_count, "agent"),
            CostCategory::Instructions => format_count(sum.line_count, "instruction file"),
            CostCategory::BuiltIn => "the client's own".to_owned(),
        };
        format!("{} for {label}", format_tokens(sum.chars))
    };
    let parts: Vec<_> = cost.sum_by_category().into_iter().map(part).collect();
    if parts.is_empty() {
        return String::new();
    }
    let hint = if has_others { " (--harness shows another)" } else { "" };
    let title = apply_style(BOLD, format!("{}, in tokens", cost.title));
    let mut output =
        format!("\n{title}{}\n  Always sent    {}\n", apply_style(DIM, hint), parts.join(", "));
    if activation_stats.body_count > 0 {
        output += &format!(
            "  On activation  {} for the median body, {} for all {}\n  On demand      {}\n",
            format_tokens(activation_stats.median_body_chars),
            format_tokens(activation_stats.total.body_chars),
            format_number(activation_stats.body_count),
            format_bundled_files(&activation_stats.total),
        );
    }
    let mut table = Table::new([Right, Left, Left]).with_optional_columns(&[2]);
    let entries = cost.lines.iter().filter(|line| line.category != CostCategory::BuiltIn);
    for line in entries.take(MAX_ENTRIES_SHOWN) {
        table.add_row([format_number(line.tokens), line.name.clone(), line.category.to_string()]);
    }
    match table.render_text("  ") {
        rows if rows.is_empty() => output,
        rows => format!("{output}\n{}\n{rows}", apply_style(BOLD, "Largest, in tokens")),
    }
}

/// Renders the body size of each of `chain_skills`, and their total in each harness.
pub fn render_chain(
    chain_skills: &[(&str, ActivationSize)],
    total: ActivationSize,
    listings: &[Listing],
) -> String {
    let count_tokens = |listing: &Listing| listing.ratio.estimate_tokens(total.body_chars);
    let mut skills = Table::new([Left, Right, Left]);
    skills.set_header(["SKILL", "BODY CHARS", "ON DEMAND"]);
    for (name, size) in chain_skills.iter().chain([&("together", total)]) {
        skills.add_row([
            name.to_string(),
            format_number(size.body_chars),
            format_bundled_files(size),
        ]);
    }
    let mut harnesses = Table::new([Left, Right, Left]);
    for listing in listings {
        let share = format!(
            "{} of the context window",
            format_percent(count_tokens(listing), listing.context_tokens)
        );
        harnesses.add_row([
            listing.harness.title.to_owned(),
            format_count(count_tokens(listing), "token"),
            share,
        ]);
    }
    format!(
        "{}\n{} {}\n{}",
        skills.render_text(""),
        apply_style(BOLD, "Added to each later request"),
        apply_style(DIM, "(tokens are estimates)"),
        harnesses.render_text("  ")
    )
}

fn format_warnings(cost: &Cost) -> Vec<String> {
    let append_names = |warning: &ListingWarning| match warning {
        ListingWarning::Rejected { names, .. } => {
            format!(
                "{} ({})",
                apply_style(WARNING, warning.to_string()),
                escape_control_chars(format_truncated_list(names, 2))
            )
        }
        _ => apply_style(WARNING, warning.to_string()),
    };
    let shown_count = count_shown_items(cost.warnings.len(), MAX_WARNINGS_SHOWN);
    let shown = cost.warnings.iter().take(shown_count);
    let omitted = cost.warnings.len() - shown_count;
    let omitted =
        (omitted > 0).then(|| apply_style(DIM, format!("... and {omitted} more; --json has all")));
    shown.map(append_names).chain(omitted).collect()
}
