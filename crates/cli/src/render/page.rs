//! The cost as one self-contained HTML page.

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::json;
use skillc_analysis::cost::{Cost, comparison};
use skillc_text::format::format_number;

use super::format_percent;
use crate::terminal::escape_control_chars;

/// Appears near the start of every generated page, and identifies it as skillc's output.
pub const SIGNATURE: &str = "<meta name=\"generator\" content=\"skillc\">";
const TEMPLATE: &str = include_str!("../../../../templates/report.html.j2");

/// Each element of `harnesses` has one cost per label in `state_labels`.
pub fn render_html(title: &str, state_labels: &[&str], harnesses: &[Vec<Cost>]) -> String {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("number", format_number);
    environment.add_filter("percent_of", format_percent);
    environment.add_filter("printable", |text: &str| escape_control_chars(text));
    let harness_to_json =
        |costs: &Vec<Cost>| json!({ "costs": costs, "rows": comparison::compare_costs(costs) });
    let harnesses: Vec<_> = harnesses.iter().map(harness_to_json).collect();
    let context = json!({ "title": title, "states": state_labels, "harnesses": harnesses });
    // The `.html` extension of the template name enables auto-escaping.
    let page = environment.render_named_str("report.html", TEMPLATE, Serde(&context));
    page.expect("the built-in template is valid")
}
