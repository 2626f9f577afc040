//! Renders the ranking of all harnesses' plugins, and the sources of text that `cost` does not count.

use std::cmp::Reverse;

use skillc_analysis::cost::Cost;
use skillc_harness::{SourceOrigin, UncountedKind, UncountedSource};
use skillc_text::format::{format_count, format_number};

use super::table::Align::{Left, Right};
use super::table::Table;
use crate::terminal::{BOLD, DIM, apply_style};

const MAX_ROWS_SHOWN: usize = 10;

pub fn render_plugin_ranking(costs: &[Cost]) -> String {
    let mut plugins: Vec<_> = costs
        .iter()
        .flat_map(|cost| cost.plugins.iter().map(|plugin| (cost.title, plugin)))
        .collect();
    plugins.sort_by_key(|(_, plugin)| Reverse(plugin.tokens));
    let mut table = Table::new([Right, Left, Left, Left]).with_optional_columns(&[3]);
    for (title, plugin) in plugins.iter().take(MAX_ROWS_SHOWN) {
        let entries = format_count(plugin.entry_count, "entry");
        table.add_row([
            format_number(plugin.tokens),
            plugin.id.clone(),
            (*title).to_owned(),
            entries,
        ]);
    }
    render_section("Plugins, in tokens always sent", &table, plugins.len())
}

/// `sources` has one list for each of `costs`.
pub fn render_uncounted_sources(costs: &[Cost], sources: &[Vec<UncountedSource>]) -> String {
    let mut table = Table::new([Left, Left, Left, Left]);
    let rows = costs
        .iter()
        .zip(sources)
        .flat_map(|(cost, sources)| sources.iter().map(move |source| (cost, source)));
    for (cost, source) in rows.clone().take(MAX_ROWS_SHOWN) {
        let kind = match source.kind {
            UncountedKind::McpServer => "MCP server",
            UncountedKind::StartupHook => "start-up hook",
        };
        let origin = match &source.origin {
            SourceOrigin::User => "user".to_owned(),
            SourceOrigin::Project => "project".to_owned(),
            SourceOrigin::Plugin(id) => format!("plugin {id}"),
        };
        table.add_row([cost.title.to_owned(), kind.to_owned(), source.name.clone(), origin]);
    }
    render_section("Not counted: their text is known only when they run", &table, rows.count())
}

/// `table` has the first `MAX_ROWS_SHOWN` of `row_count` rows.
fn render_section(title: &str, table: &Table<4>, row_count: usize) -> String {
    let rows = table.render_text("  ");
    let omission = match row_count.saturating_sub(MAX_ROWS_SHOWN) {
        0 => String::new(),
        count => {
            format!("  {}\n", apply_style(DIM, format!("... and {count} more; --json has all")))
        }
    };
    if rows.is_empty() { rows } else { format!("\n{}\n{rows}{omission}", apply_style(BOLD, title)) }
}
