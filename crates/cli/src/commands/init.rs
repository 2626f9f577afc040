//! `skillc init`.

use std::num::NonZeroUsize;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_analysis::catalogue::compare_catalogues;
use skillc_analysis::init::{self, InitError, ManifestProposal, MinimumSize};
use skillc_core::Compilation;
use skillc_disk::Snapshot;
use skillc_harness::ItemKind;
use skillc_text::format::{format_count, format_number, quote_shell_path};

use crate::compiler::Compiler;
use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::manifest_file::{FILE_NAME, ManifestFile};
use crate::render::{catalogue, findings};
use crate::session::Session;
use crate::terminal::{self, ERROR, SUCCESS, apply_style, escape_control_chars};
use crate::usage;

#[derive(clap::Args)]
#[command(after_help = "Writes the manifest and nothing else, and never replaces one.

Examples:
  skillc init                  about 2,000 tokens for skills, commands and agents together
  skillc init --budget 4000    at most 4,000 tokens of catalogue for each harness
  skillc init --stdout         preview, or compare with the existing manifest
  skillc init --project        for the skills of the repository that you are in")]
pub struct Args {
    /// The maximum cost of each harness's catalogue [default: 2000, plus the most used skills]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<NonZeroUsize>,
    /// Manage the skills of the project that you are in, in its own skills.kdl
    #[arg(long)]
    project: bool,
    /// Print the manifest, and write nothing
    #[arg(long)]
    stdout: bool,
}

pub fn run_init(session: &Session, args: &Args) -> CommandResult {
    let path = get_destination(session, args);
    let initial_text = if args.project { "manage project" } else { "" };
    let file = ManifestFile::parse_text(session, &path, initial_text.to_owned())?;
    if !args.stdout {
        require_no_manifest(session, &path, &file)?;
    }
    crate::write_lock::require_no_pending_recovery(&file.directories)?;
    let dotfiles_path = match args.project || session.manifest_argument.is_some() {
        true => None,
        false => init::find_dotfiles_manifest_path(
            &Compiler::new(session, &file)?.build_inputs(),
            &Snapshot::new(),
        ),
    };
    let file = match &dotfiles_path {
        Some(dotfiles_path) => ManifestFile::parse_text(session, dotfiles_path, String::new())?,
        None => file,
    };
    if !args.stdout && dotfiles_path.is_some() && file.path.exists() {
        return Err(CommandError::new(
            format!("your dotfiles already have {}", file.display_path),
            format!("run `skillc apply --manifest {}`", quote_shell_path(&file.display_path)),
        ));
    }
    let compiler = Compiler::new(session, &file)?;
    let budget = args.budget.map(NonZeroUsize::get);
    let proposal = match init::propose_manifest(
        &compiler.build_inputs(),
        &Snapshot::new(),
        &usage::load_usage(session),
        budget,
    ) {
        Ok(proposal) => proposal,
        Err(init_error) => return report_init_error(init_error),
    };
    drop(compiler);
    if args.stdout {
        terminal::print_bytes(proposal.text.as_bytes());
        terminal::print_stderr(format_summary(proposal).trim_end());
        return Ok(ExitStatus::Success);
    }
    skillc_disk::write_new_file(&file.path, proposal.text.as_bytes())?;
    if dotfiles_path.is_some() {
        let symlink = Snapshot::new().resolve_parent(&path);
        let target = file.directories.compute_symlink_target(&symlink, &file.path);
        skillc_disk::create_new_symlink(&symlink, &target)?;
    }
    let is_found = ManifestFile::find_manifest(session)
        .ok()
        .flatten()
        .is_some_and(|found| found.path == file.path);
    let flag = if is_found && session.manifest_argument.is_none() {
        String::new()
    } else {
        escape_control_chars(format!(" --manifest {}", quote_shell_path(&file.display_path)))
    };
    terminal::print_stdout(&format!(
        "{}\n\n{}\nNo skill has moved. Read the manifest, then run `skillc apply{flag}`, which asks first.\n",
        apply_style(SUCCESS, format!("Wrote {}", file.display_path)),
        format_summary(proposal),
    ));
    Ok(ExitStatus::Success)
}

fn get_destination(session: &Session, args: &Args) -> Utf8PathBuf {
    match &session.manifest_argument {
        Some(named) if named.is_dir() => named.join(FILE_NAME),
        Some(named) => named.clone(),
        None if args.project => init::find_project_directory(
            &session.cwd,
            &session.user_directories.home,
            &Snapshot::new(),
        )
        .join(FILE_NAME),
        None => ManifestFile::get_default_path(session),
    }
}

/// Fails if `path` exists or another manifest manages the same skills, since a second manifest
/// would shadow it.
fn require_no_manifest(
    session: &Session,
    path: &Utf8Path,
    file: &ManifestFile,
) -> CommandResult<()> {
    let fix = "edit it, or see what init would write with `skillc init --stdout`";
    if path.is_symlink() || path.exists() {
        return Err(CommandError::new(
            format!("{} already exists", session.user_directories.format_path(path)),
            fix,
        ));
    }
    match ManifestFile::find_last_applied(&file.directories)? {
        Some(owner) => Err(CommandError::new(
            format!(
                "{} already manages these skills",
                session.user_directories.format_path(&owner)
            ),
            fix,
        )),
        None => Ok(()),
    }
}

fn format_summary(ManifestProposal { compilation, notes, .. }: ManifestProposal) -> String {
    let text_groups = &compilation.resolution.text_groups;
    let kinds = text_groups
        .iter()
        .flat_map(|group| &group.members)
        .map(|&index| compilation.inventory.items[index].id.kind);
    let mut counts: Vec<_> = [ItemKind::Skill, ItemKind::Command, ItemKind::Agent]
        .into_iter()
        .map(|kind| (kinds.clone().filter(|&other| other == kind).count(), kind))
        .filter(|&(count, _)| count > 0)
        .map(|(count, kind)| format_count(count, kind.to_string()))
        .collect();
    let mut output = counts.pop().map_or_else(String::new, |last| {
        let items =
            if counts.is_empty() { last } else { format!("{} and {last}", counts.join(", ")) };
        format!("It puts {items} behind {}.\n", format_count(text_groups.len(), "stub"))
    });
    output.extend(notes.iter().map(|note| escape_control_chars(note) + "\n"));
    // The block drops the other fields, so that the listings reuse their memory.
    let Compilation { workspace, before, after, .. } = { compilation };
    let changes = compare_catalogues(&workspace, &before, &after);
    format!("{output}\n{}", catalogue::render_catalogue(&workspace, &changes))
}

fn report_init_error(init_error: InitError) -> CommandResult {
    let text = match init_error {
        InitError::Diagnostics(mut errors) => {
            // The labels refer to a draft manifest that the user never sees.
            errors.iter_mut().for_each(|error| error.labels.clear());
            return Err(CommandError::from_diagnostics(&errors, "", ""));
        }
        InitError::Conflicts(conflicts) => findings::render_findings(&conflicts, false),
        InitError::BudgetTooSmall(minimums) => {
            let format_line = |MinimumSize { harness, tokens }: &MinimumSize| {
                format!("  {} needs at least {} tokens\n", harness.title, format_number(*tokens))
            };
            let max_tokens =
                minimums.iter().map(|minimum| minimum.tokens).max().unwrap_or_default();
            format!(
                "{} that budget cannot be met with every skill reachable\n{}  fix: `skillc init --budget {}`; \
                 or `skillc init`, then give groups `mode=off`\n\n",
                apply_style(ERROR, "problem:"),
                minimums.iter().map(format_line).collect::<String>(),
                max_tokens.next_multiple_of(50),
            )
        }
    };
    terminal::print_stderr(&format!("{text}Nothing was written."));
    Ok(ExitStatus::Finding)
}
