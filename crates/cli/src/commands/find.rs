//! `skillc find`.

use serde_json::json;
use skillc_analysis::item_table::{self, ItemRow};

use crate::exit::{CommandResult, ExitStatus};
use crate::item_query::{self, ItemQuery};
use crate::session::Session;
use crate::terminal::{self, BOLD, DIM, apply_style, escape_control_chars};
use crate::wrap::truncate_to_width;

/// The description length shown when stdout is not a terminal; enough to identify a skill.
const DEFAULT_DESCRIPTION_CHARS: usize = 200;

#[derive(clap::Args)]
#[command(
    after_help = "Searches names, descriptions and bodies, in every mode. Exits 1 if nothing matches.

Examples:
  skillc find send an email
  skillc find --limit 3 --json 'review a pull request'"
)]
pub struct Args {
    /// What you want to do, or a name
    #[arg(required = true)]
    words: Vec<String>,
    /// The maximum number of skills to show
    #[arg(long, short = 'n', value_name = "N", default_value = "7")]
    limit: std::num::NonZeroUsize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run_find(session: &Session, args: &Args) -> CommandResult {
    let queries = ItemQuery::load_all(session, None)?;
    let mut hits =
        item_table::search_skills(item_query::list_rows(&queries), &args.words.join(" "));
    hits.truncate(args.limit.get());
    if args.json {
        let hit_to_json = |(row, score): &(&ItemRow, f64)| {
            json!({
                "name": row.name, "mode": row.mode, "groups": row.groups, "plugin": row.plugin,
                "path": row.path, "description": row.read_description(), "score": score,
            })
        };
        terminal::print_json(&hits.iter().map(hit_to_json).collect::<Vec<_>>());
    } else if hits.is_empty() {
        terminal::print_stderr("No skill has any of those words.");
    } else {
        terminal::print_stdout(
            &hits.iter().map(|(row, _)| format_hit(row, session)).collect::<String>(),
        );
    }
    Ok(ExitStatus::from_has_findings(hits.is_empty()))
}

fn format_hit(row: &ItemRow, session: &Session) -> String {
    let groups: String = row.groups.iter().map(|group| format!(", in {group}")).collect();
    let description = row.read_description().split_whitespace().collect::<Vec<_>>().join(" ");
    let max_width = terminal::get_stdout_width()
        .map_or(DEFAULT_DESCRIPTION_CHARS, |width| width.saturating_sub(2));
    let path = row.path.as_ref().map(|path| session.user_directories.format_path(path));
    format!(
        "{} ({}{})\n  {}\n  {}\n",
        apply_style(BOLD, &row.name),
        row.mode,
        escape_control_chars(groups),
        truncate_to_width(&escape_control_chars(description), max_width),
        apply_style(DIM, path.as_deref().unwrap_or("not on disk until `skillc apply`")),
    )
}
