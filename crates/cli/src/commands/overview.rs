//! `skillc` with no subcommand: prints the current cost and the next command to run.

use super::cost;
use crate::exit::{CommandResult, ExitStatus};
use crate::manifest_file::ManifestFile;
use crate::session::Session;
use crate::terminal::{self, BOLD, apply_style};

pub fn print_overview(session: &Session) -> CommandResult {
    let next_step = match ManifestFile::find_manifest(session) {
        Ok(None) => "`skillc init` writes a first manifest, and changes nothing else.".to_owned(),
        Ok(Some(file)) => terminal::escape_control_chars(format!(
            "`skillc plan` shows what {} would change.",
            file.display_path
        )),
        Err(_) => "the manifest has errors, which `skillc plan` shows.".to_owned(),
    };
    terminal::print_stdout(&format!(
        "{}\n{} {next_step}\n`skillc cost` has the details, and `skillc --help` every command.\n",
        cost::render_cost_summary(session)?,
        apply_style(BOLD, "Next:")
    ));
    Ok(ExitStatus::Success)
}
