//! `skillc log`.

use serde_json::json;
use skillc_disk::history::{self, EntryMetadata};

use crate::exit::{CommandResult, ExitStatus};
use crate::managed_project::find_project_manifest;
use crate::render::history::{format_timestamp, render_entry};
use crate::session::Session;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "`skillc undo` reverts the first entry listed. The last 20 are kept.")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run_log(session: &Session, args: &Args) -> CommandResult {
    let directories = find_project_manifest(session)?
        .map_or_else(|| session.user_directories.clone(), |file| file.directories);
    crate::write_lock::require_no_pending_recovery(&directories)?;
    let entries = history::read_all_metadata(&directories.state_directory)?;
    if args.json {
        let to_json = |entry: &EntryMetadata| {
            json!({
                "time": format_timestamp(entry.time),
                "command": entry.command,
                "summary": entry.summary,
            })
        };
        terminal::print_json(&json!({ "entries": Vec::from_iter(entries.iter().map(to_json)) }));
    } else if entries.is_empty() {
        let base_directory = directories.format_path(&directories.base_directory);
        terminal::print_stderr(&terminal::escape_control_chars(format!(
            "The history of {base_directory} is empty."
        )));
    } else {
        let now = session.get_current_time();
        terminal::print_stdout(&String::from_iter(
            entries.iter().map(|entry| render_entry(entry, now)),
        ));
    }
    Ok(ExitStatus::Success)
}
