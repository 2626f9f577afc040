//! `skillc undo`.

use skillc_core::directories::Directories;
use skillc_core::missing_library;
use skillc_core::state::State;
use skillc_disk::{HistoryAction, Snapshot, history};

use crate::apply_flow::{commit_plan, confirm_action};
use crate::exit::{CommandResult, ExitStatus};
use crate::managed_project::{find_project_manifest, format_undo_command};
use crate::manifest_file::ManifestFile;
use crate::render::history::render_entry;
use crate::render::{diffs, findings, steps};
use crate::session::Session;
use crate::terminal::{self, SUCCESS, apply_style};

#[derive(clap::Args)]
#[command(
    after_help = "Run it again to revert the apply before that. Your later changes are kept."
)]
pub struct UndoArgs {
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Show every step
    #[arg(short, long)]
    pub verbose: bool,
}

pub fn run_undo(session: &Session, args: &UndoArgs) -> CommandResult {
    let directories = find_project_manifest(session)?
        .map_or_else(|| session.user_directories.clone(), |file| file.directories);
    let manager = crate::write_lock::lock_and_recover(&directories)?;
    let Some(entry) = history::read_latest_entry(&directories.state_directory)? else {
        terminal::print_stderr("There is nothing to undo.");
        print_home_history_hint(session, &directories);
        return Ok(ExitStatus::Success);
    };
    let snapshot = Snapshot::new();
    let state = State::read_file(&directories, &snapshot).unwrap_or_default();
    missing_library::require_library_for_undo(&state, &directories, &snapshot)?;
    let undo = skillc_core::undo::plan_undo(&entry, &directories, &session.env, &snapshot)?;
    let State { library, manifest, .. } = state;
    let metadata = history::read_latest_metadata(&directories.state_directory)?.unwrap_or_default();
    let heading = format!("Undo {}\n", render_entry(&metadata, session.get_current_time()));
    let details = manifest
        .as_deref()
        .map(|path| (path, diffs::list_changed_lines(&undo.plan, path, args.verbose)));
    let steps_text = steps::render_steps(
        &undo.plan,
        &directories,
        library.as_ref().unwrap_or(&directories.default_library),
        details.as_slice(),
        args.verbose,
    );
    terminal::print_stdout(
        &(heading + &steps_text + &findings::render_findings(&undo.findings, args.verbose)),
    );
    if !confirm_action(args.yes, "Undo this?")? {
        return Ok(ExitStatus::Finding);
    }
    commit_plan(
        &manager,
        &undo.plan,
        if undo.is_first_apply { HistoryAction::Clear } else { HistoryAction::Undo },
        &directories,
    )?;
    let restores_manifest =
        undo.plan.iter_changes().any(|step| Some(step.op.get_path()) == manifest.as_deref());
    let hint = match restores_manifest {
        true => "",
        false => " The manifest is unchanged; `skillc plan` shows what it still asks for.",
    };
    terminal::print_stderr(&(apply_style(SUCCESS, "Undone.") + hint));
    Ok(ExitStatus::Success)
}

/// In a project, says how to reach the home directory's history, which `enable` writes from there.
fn print_home_history_hint(session: &Session, directories: &Directories) {
    let home_state_directory = &session.user_directories.state_directory;
    if directories.state_directory != *home_state_directory
        && matches!(history::read_latest_metadata(home_state_directory), Ok(Some(_)))
        && let Ok(file) = ManifestFile::find_home_manifest(session)
    {
        terminal::print_stderr(&terminal::escape_control_chars(format!(
            "That is this project's history. For your own manifest, run `{}`.",
            format_undo_command(session, &file)
        )));
    }
}
