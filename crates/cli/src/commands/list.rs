//! `skillc list`.

use std::cmp::Reverse;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use globset::{Glob, GlobMatcher};
use rayon::prelude::*;
use serde::Serialize;
use skillc_analysis::item_table::ItemRow;
use skillc_core::item::read_body;
use skillc_core::placement::list_effective_modes;
use skillc_harness::usage::UnixTime;
use skillc_harness::{Harness, ItemKind};
use skillc_manifest::Mode;
use skillc_text::format::{format_count, format_number};

use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::item_query::{self, ItemQuery};
use crate::render::format_time_ago;
use crate::render::table::{Align, Table};
use crate::session::Session;
use crate::shared_args::create_harness_parser;
use crate::{terminal, usage};

#[derive(clap::Args)]
#[command(
    after_help = "ALWAYS is the tokens that an entry adds to every request, and BODY those loaded when it is used.
Both are estimates, for the harness where they are highest.

Examples:
  skillc list --sort cost | head         the largest entries
  skillc list --unused --mode resident   sent with every request, and never used
  skillc list 'gws-*'"
)]
pub struct Args {
    /// Only names that match this glob
    #[arg(value_parser = |text: &str| Glob::new(text).map(|glob| glob.compile_matcher()))]
    glob: Option<GlobMatcher>,
    /// Only those in this mode
    #[arg(long, value_parser = create_mode_parser())]
    mode: Option<Mode>,
    /// Only the members of this group
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// Only those that this harness has, at its cost
    #[arg(long, value_name = "H", value_parser = create_harness_parser(), hide_possible_values = true)]
    harness: Option<&'static Harness>,
    /// Only skills and commands with no use in the clients' logs
    #[arg(long)]
    unused: bool,
    /// The sort order
    #[arg(long, value_enum, value_name = "BY", default_value_t = SortOrder::Name)]
    sort: SortOrder,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum SortOrder {
    Name,
    Cost,
    Use,
}

#[derive(Serialize)]
struct ListRow<'a> {
    #[serde(flatten)]
    row: &'a ItemRow,
    tokens: usize,
    body_tokens: usize,
    /// `None` for an agent, whose use is not logged.
    #[serde(rename = "uses")]
    use_count: Option<usize>,
    last_used: Option<UnixTime>,
}

pub fn run_list(session: &Session, args: &Args) -> CommandResult {
    let queries = ItemQuery::load_all(session, args.harness)?;
    let list_groups = || queries.iter().flat_map(ItemQuery::list_group_names);
    if let Some(name) =
        args.group.as_ref().filter(|&name| !list_groups().any(|group| group == name))
    {
        return Err(CommandError::from_unknown_name("group", name, list_groups()));
    }
    let usage = usage::load_usage(session);
    let uses = usage.aggregate_by_skill();
    let rows = queries
        .par_iter()
        .flat_map(|query| query.item_table.rows.par_iter().map(move |row| (row, query)));
    let mut table_rows: Vec<_> = rows
        .filter(|(row, query)| args.matches_filters(row, query))
        .map(|(row, query)| {
            let skill_use = row.find_usage(&uses);
            let body = row.document.as_ref().map(read_body).unwrap_or_default();
            let (body_chars, ratio) = (body.chars().count(), query.item_table.ratio);
            ListRow {
                row,
                tokens: row.estimate_tokens(body_chars, ratio),
                body_tokens: ratio.estimate_tokens(body_chars),
                use_count: (row.kind != ItemKind::Agent)
                    .then(|| skill_use.map_or(0, |skill_use| skill_use.count_uses())),
                last_used: skill_use.map(|skill_use| skill_use.last_used),
            }
        })
        .filter(|list_row| !args.unused || list_row.use_count == Some(0))
        .collect();
    table_rows.sort_by_key(|list_row| (list_row.row.kind, &list_row.row.name));
    match args.sort {
        SortOrder::Name => {}
        SortOrder::Cost => {
            table_rows.sort_by_key(|list_row| Reverse((list_row.tokens, list_row.body_tokens)))
        }
        SortOrder::Use => {
            table_rows.sort_by_key(|list_row| Reverse((list_row.use_count, list_row.last_used)))
        }
    }
    if args.json {
        terminal::print_json(&table_rows);
    } else if table_rows.is_empty() {
        let has_any = item_query::list_rows(&queries).next().is_some();
        terminal::print_stderr(if has_any {
            "Nothing matches."
        } else {
            "No skill is installed here."
        });
    } else {
        terminal::print_stdout(&render_table(&table_rows, session));
        let usage_note = match usage.sessions.len() {
            0 => "no conversation is logged, so USES has no data".to_owned(),
            session_count => {
                format!("USES are from {}", format_count(session_count, "logged conversation"))
            }
        };
        let items = format_count(table_rows.len(), "item");
        terminal::print_stderr(&format!(
            "{items}. ALWAYS and BODY are estimated tokens; {usage_note}."
        ));
        item_query::warn_if_unapplied(&queries);
    }
    Ok(ExitStatus::Success)
}

impl Args {
    fn matches_filters(&self, row: &ItemRow, query: &ItemQuery) -> bool {
        let is_available_in = |harness| {
            let mut modes = row.item_index.into_iter().flat_map(|i| {
                list_effective_modes(&query.analysis.workspace, &query.analysis.resolution, i)
            });
            !row.listing_costs.is_empty() || modes.any(|(reader, _)| reader == harness)
        };
        self.glob.as_ref().is_none_or(|glob| glob.is_match(&row.name))
            && self.mode.is_none_or(|mode| row.mode == mode)
            && self.group.as_ref().is_none_or(|group| row.groups.contains(group))
            && self.harness.is_none_or(is_available_in)
    }
}

fn create_mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(Mode::ALL.map(Mode::as_str)).map(|mode_name| {
        let mode = Mode::ALL.into_iter().find(|mode| mode.as_str() == mode_name);
        mode.expect("it is one of the possible values")
    })
}

fn render_table(table_rows: &[ListRow], session: &Session) -> String {
    use Align::{Left, Right};
    let mut table = Table::new([Left, Left, Left, Left, Right, Right, Right, Left]);
    table.set_header(["NAME", "KIND", "MODE", "GROUP", "ALWAYS", "BODY", "USES", "LAST USED"]);
    let format_optional = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
    for ListRow { row, tokens, body_tokens, use_count: uses, last_used } in table_rows {
        table.add_row([
            row.name.clone(),
            row.kind.to_string(),
            row.mode.to_string(),
            format_optional((!row.groups.is_empty()).then(|| row.groups.join(","))),
            format_number(*tokens),
            format_number(*body_tokens),
            format_optional(uses.map(format_number)),
            format_optional(
                last_used.map(|time| format_time_ago(time, session.get_current_time())),
            ),
        ]);
    }
    table.with_optional_columns(&[7, 1, 3]).render_text("")
}
