//! `skillc eject`.

use skillc_core::Compilation;
use skillc_core::directories::Directories;
use skillc_core::finding::Level;
use skillc_core::state::State;
use skillc_disk::{HistoryAction, Op, Snapshot};
use skillc_text::format::format_count;

use super::undo::UndoArgs;
use crate::apply_flow::{commit_plan, confirm_action};
use crate::compiler::Compiler;
use crate::exit::{CommandResult, ExitStatus};
use crate::managed_project::find_project_manifest;
use crate::manifest_file::ManifestFile;
use crate::render::{findings, plan, steps};
use crate::session::Session;
use crate::shared_args::ConflictArgs;
use crate::terminal::{self, SUCCESS, apply_style, escape_control_chars};

#[derive(clap::Args)]
#[command(after_help = "The manifest and any backups stay.")]
pub struct EjectArgs {
    #[command(flatten)]
    common: UndoArgs,
    #[command(flatten)]
    conflict_args: ConflictArgs,
}

pub fn run_eject(session: &Session, args: EjectArgs) -> CommandResult {
    let project = find_project_manifest(session)?;
    let directories =
        project.as_ref().map_or(&session.user_directories, |file| &file.directories).clone();
    let manager = crate::write_lock::lock_and_recover(&directories)?;
    let state = State::read_file(&directories, &Snapshot::new())?;
    let has_data = state.manifest.is_some()
        || directories.build_directory.exists()
        || directories.default_library.exists();
    let file = match (project, &state.manifest) {
        (Some(file), _) => file,
        // The state records every item's provenance, so eject works with a missing or invalid
        // manifest.
        (None, Some(owner)) => ManifestFile::read_file(session, owner)
            .or_else(|_| ManifestFile::parse_text(session, owner, String::new()))?,
        (None, None) => {
            ManifestFile::find_or_empty(session).or_else(|_| ManifestFile::create_empty(session))?
        }
    };
    let compilation = Compiler::new(session, &file)?
        .with_conflict_policy(args.conflict_args.into())
        .plan_eject()?;
    // With the state lost, a managed block may be all that is left to remove.
    if !has_data && !compilation.plan.iter_changes().any(|step| matches!(step.op, Op::Write { .. }))
    {
        terminal::print_stderr("skillc manages nothing here.");
        return Ok(ExitStatus::Success);
    }
    if compilation.has_finding(Level::Conflict) {
        plan::print_conflicts(compilation, args.common.verbose);
        return Ok(ExitStatus::Finding);
    }
    terminal::print_stdout(&steps::render_steps(
        &compilation.plan,
        &directories,
        &compilation.workspace.library,
        &[],
        args.common.verbose,
    ));
    let warnings = compilation.findings.iter().filter(|finding| finding.level == Level::Warning);
    terminal::print_stdout(&findings::render_findings(warnings, args.common.verbose));
    if !confirm_action(args.common.yes, "Restore everything, and stop managing?")? {
        return Ok(ExitStatus::Finding);
    }
    commit_plan(&manager, &compilation.plan, HistoryAction::Clear, &directories)?;
    terminal::print_stderr(&apply_style(SUCCESS, "Ejected."));
    print_retained_files(compilation, &directories);
    Ok(ExitStatus::Success)
}

fn print_retained_files(compilation: &Compilation, directories: &Directories) {
    let library_count =
        compilation.layout.items.iter().filter(|layout| layout.is_in_library()).count();
    if library_count > 0 {
        let library = directories.format_path(&compilation.workspace.library);
        terminal::print_stderr(&escape_control_chars(format!(
            "{library} keeps {} that came from no root here; the roots have symlinks to them.",
            format_count(library_count, "skill")
        )));
        terminal::print_stderr(
            "Any read grant for it that is not in skillc's state remains in the harnesses' settings.",
        );
    }
    if compilation.workspace.lock_file.exists() {
        terminal::print_stderr(&escape_control_chars(format!(
            "{} stays, as other machines may use it.",
            directories.format_path(&compilation.workspace.lock_file)
        )));
    }
    if directories.get_backups_directory().exists() {
        terminal::print_stderr(&escape_control_chars(format!(
            "Backups are in {}.",
            directories.format_path(&directories.get_backups_directory())
        )));
    }
}
