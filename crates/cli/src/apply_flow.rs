//! The sequence of every command that changes the disk: lock, plan, show, confirm and commit.

use skillc_analysis::plan_summary::summarize_plan;
use skillc_core::Compilation;
use skillc_core::directories::Directories;
use skillc_core::options::{ApplyRequest, ConflictPolicy, LockPolicy};
use skillc_core::plan::Plan;
use skillc_core::state::State;
use skillc_disk::history::EntryMetadata;
use skillc_disk::{HistoryAction, Receipt, TransactionManager, access};
use skillc_text::format::{format_count, quote_shell_path};

use crate::cache_refresh::save_cache;
use crate::compiler::Compiler;
use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::managed_project::format_undo_command;
use crate::manifest_file::ManifestFile;
use crate::render::plan;
use crate::render::receipt::print_receipt;
use crate::session::Session;
use crate::shared_args::ApplyOptions;
use crate::terminal::{self, SUCCESS, apply_style};

/// Acquires the write lock, then reads the manifest again, because the run that held the lock or
/// was recovered may have edited it.
pub fn lock_and_read_manifest(
    read_manifest: impl Fn() -> CommandResult<ManifestFile>,
) -> CommandResult<(ManifestFile, TransactionManager)> {
    let manager = crate::write_lock::lock_and_recover(&read_manifest()?.directories)?;
    Ok((read_manifest()?, manager))
}

/// Applies the manifest with its content replaced by `text`, and saves `text` in the same
/// transaction.
pub fn apply_edited_manifest(
    session: &Session,
    manager: &TransactionManager,
    file: ManifestFile,
    text: String,
    conflict_policy: ConflictPolicy,
    mut request: ApplyRequest,
    options: ApplyOptions,
) -> CommandResult {
    request.manifest_edit = (text != file.text).then(|| (file.text, text.clone()));
    let edited = ManifestFile {
        is_found_upward: file.is_found_upward,
        ..ManifestFile::parse_text(session, &file.path, text)?
    };
    apply_manifest(session, manager, &edited, conflict_policy, request, options, |_, _| Ok(()))
}

/// Compiles the plan, prints it, asks for confirmation and commits. `validate` may reject the plan
/// before it is printed.
pub fn apply_manifest(
    session: &Session,
    manager: &TransactionManager,
    file: &ManifestFile,
    conflict_policy: ConflictPolicy,
    mut request: ApplyRequest,
    options: ApplyOptions,
    validate: impl FnOnce(&Compilation, &ApplyRequest) -> CommandResult<()>,
) -> CommandResult {
    request.lock_policy.get_or_insert(LockPolicy::from_locked_flag(options.locked));
    let compiler =
        Compiler::with_writable_cache(session, file)?.with_conflict_policy(conflict_policy);
    let request = compiler.fetch_sources(request, options.offline, file.is_project())?;
    let compilation = compiler.compile_plan(&request)?;
    validate(&compilation, &request)?;
    if let Some(owner) = compilation.other_owner_manifest.as_ref().filter(|_| !options.take_over) {
        let owner = compilation.workspace.format_path(owner);
        let fix = format!(
            "use `--manifest {}`, or let this one take over with `--take-over`",
            quote_shell_path(&owner)
        );
        return Err(CommandError::new(
            format!("this home is managed by {owner}, not by {}", file.display_path),
            fix,
        ));
    }
    drop(request);
    let mut cache = compiler.cache;
    cache.release_unused_entries();
    let needs_takeover = requires_takeover_confirmation(file, &compilation);
    let summary = summarize_plan(&compilation);
    let printed = plan::print_plan(file, compilation, options.detail);
    if printed.report_rejection(options.locked) {
        return Ok(ExitStatus::Finding);
    }
    let (plan, status) =
        (printed.plan, ExitStatus::from_has_findings(printed.has_remaining_problem));
    if plan.steps.is_empty() {
        access::restrict_directory(&file.directories.data)?;
        return Ok(status);
    }
    let is_confirmed = match needs_takeover {
        true => confirm_takeover(file)?,
        false => !plan.has_changes() || confirm_action(options.yes, "\nApply these changes?")?,
    };
    if !is_confirmed {
        return Ok(ExitStatus::Finding);
    }
    let metadata = EntryMetadata {
        time: session.get_current_time().as_secs(),
        command: Some(session.format_command_line()),
        summary: Some(summary),
        shown_notes: printed.shown_notes,
    };
    let receipt = commit_plan(manager, plan, HistoryAction::Record(&metadata), &file.directories)?;
    save_cache(session, cache, &printed.workspace, plan, &receipt);
    let change_count = plan.iter_changes().count();
    if change_count > 0 {
        terminal::print_stderr(&format!(
            "{} `{}` reverts this.",
            apply_style(SUCCESS, format!("Applied {}.", format_count(change_count, "change"))),
            terminal::escape_control_chars(format_undo_command(session, file))
        ));
    }
    Ok(status)
}

pub fn confirm_action(yes: bool, question: &str) -> CommandResult<bool> {
    let answer = if yes { Some(true) } else { terminal::prompt_yes_no(question) };
    let answer = answer.ok_or_else(|| {
        CommandError::new(
            "nothing was changed, because confirmation requires a terminal",
            "add `--yes`",
        )
    })?;
    if !answer {
        terminal::print_stderr("Nothing was changed.");
    }
    Ok(answer)
}

pub fn commit_plan(
    manager: &TransactionManager,
    plan: &Plan,
    action: HistoryAction,
    directories: &Directories,
) -> CommandResult<Receipt> {
    let ops = plan.steps.iter().map(|step| &step.op);
    let commit_ops = |on_progress: &(dyn Fn(usize) + Sync)| {
        manager.commit_ops(ops.clone(), action, &plan.policy, on_progress)
    };
    let receipt = crate::progress::run_with_progress_bar("Applying", ops.len(), commit_ops)?;
    print_receipt(&receipt, directories);
    Ok(receipt)
}

/// Whether a manifest found by upward search would start managing the home directory. A manifest in
/// a cloned repository must not do so merely because it is above the current directory.
fn requires_takeover_confirmation(file: &ManifestFile, compilation: &Compilation) -> bool {
    let owns_home = || {
        compilation.other_owner_manifest.is_none()
            && State::read_file(&file.directories, &compilation.before)
                .is_ok_and(|state| state.manifest.is_some())
    };
    file.is_found_upward && !file.is_project() && !owns_home()
}

fn confirm_takeover(file: &ManifestFile) -> CommandResult<bool> {
    let question = format!(
        "{} was found from the current directory. Let it manage your home, and apply this?",
        file.display_path
    );
    confirm_action(false, &question).map_err(|_| {
        let fix = format!(
            "if it should manage your home, pass `--manifest {}`",
            quote_shell_path(&file.display_path)
        );
        CommandError::new(
            format!(
                "nothing was changed, as {} was only found from the current directory",
                file.display_path
            ),
            fix,
        )
    })
}
