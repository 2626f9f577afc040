//! `skillc update`.

use std::collections::BTreeSet;

use skillc_analysis::source_changes::{
    ChangeKind, EntryChange, PinChange, diff_library_entry, list_pin_changes,
};
use skillc_core::Compilation;
use skillc_core::finding::Level;
use skillc_core::options::{ApplyRequest, ConflictPolicy, LockPolicy};
use skillc_core::sources::is_git;
use skillc_disk::git::Checkout;
use skillc_manifest::format_suggestion;
use skillc_text::format::format_truncated_list;

use crate::apply_flow;
use crate::compiler::Compiler;
use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::manifest_file::ManifestFile;
use crate::render::plan::{self, OutputArgs};
use crate::session::Session;
use crate::shared_args::{ApplyOptions, ConflictArgs};
use crate::terminal::{self, BOLD, SUCCESS, WARNING, apply_style, escape_control_chars};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillc update               every git source
  skillc update --dry-run     only show what would change
  skillc update acme --diff   one, with every changed line")]
pub struct Args {
    /// The sources' names in the manifest [default: every git source]
    source: Vec<String>,
    /// Fetch and show what would change, and change nothing
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
    #[command(flatten)]
    options: ApplyOptions,
    #[command(flatten)]
    conflict_args: ConflictArgs,
}

pub fn run_update(session: &Session, args: Args) -> CommandResult {
    let read_manifest = || ManifestFile::require_manifest(session);
    let (file, manager) = match args.dry_run {
        true => (read_manifest()?, None),
        false => {
            apply_flow::lock_and_read_manifest(read_manifest).map(|(file, it)| (file, Some(it)))?
        }
    };
    let (options, conflict_policy) = (args.options, args.conflict_args.into());
    let request = ApplyRequest {
        updates: select_sources(&file, args.source)?,
        lock_policy: Some(LockPolicy::from_locked_flag(options.locked)),
        ..ApplyRequest::default()
    };
    let Some(manager) = manager else {
        return preview_update(session, &file, conflict_policy, request, options);
    };
    apply_flow::apply_manifest(
        session,
        &manager,
        &file,
        conflict_policy,
        request,
        options,
        |compilation, request| {
            print_pin_changes(compilation, request, options.detail);
            Ok(())
        },
    )
}

/// Writes only to the cache of fetched commits.
fn preview_update(
    session: &Session,
    file: &ManifestFile,
    conflict_policy: ConflictPolicy,
    request: ApplyRequest,
    options: ApplyOptions,
) -> CommandResult {
    crate::write_lock::require_no_pending_recovery(&file.directories)?;
    let compiler = Compiler::new(session, file)?.with_conflict_policy(conflict_policy);
    let request = compiler.fetch_sources(request, options.offline, file.is_project())?;
    let compilation = compiler.compile_plan(&request)?;
    print_pin_changes(&compilation, &request, options.detail);
    let printed = plan::print_plan(file, compilation, options.detail);
    Ok(ExitStatus::from_has_findings(
        printed.report_rejection(options.locked) || printed.has_remaining_problem,
    ))
}

fn print_pin_changes(compilation: &Compilation, request: &ApplyRequest, detail: OutputArgs) {
    if detail.json || compilation.has_finding(Level::Conflict) {
        return;
    }
    let format_change = |change: &PinChange| {
        let subjects = request.checkouts.get(&change.source).map(Checkout::list_new_subjects);
        format_pin_change(compilation, change, &subjects.unwrap_or_default(), detail)
    };
    let text: String =
        list_pin_changes(compilation, &request.updates).iter().map(format_change).collect();
    terminal::print_stdout(&(text + "\n"));
}

fn select_sources(file: &ManifestFile, requested: Vec<String>) -> CommandResult<BTreeSet<String>> {
    let sources = file.manifest.sources.iter().filter(|source| is_git(source));
    let git_sources: BTreeSet<String> = sources.map(|source| source.name.value.clone()).collect();
    if git_sources.is_empty() {
        let title = format!("{} has no git source to update", file.display_path);
        return Err(CommandError::new(title, "add one with `skillc add`"));
    }
    if let Some(unknown) = requested.iter().find(|name| !git_sources.contains(*name)) {
        let fallback = format!("choose from {}", format_truncated_list(&git_sources, 8));
        let fix = format_suggestion(unknown, git_sources.iter().map(String::as_str), fallback);
        return Err(CommandError::new(format!("no git source is named `{unknown}`"), fix));
    }
    Ok(if requested.is_empty() { git_sources } else { requested.into_iter().collect() })
}

fn format_pin_change(
    compilation: &Compilation,
    change: &PinChange,
    subjects: &[String],
    detail: OutputArgs,
) -> String {
    const MAX_SUBJECTS_SHOWN: usize = 10;
    const SHORT_COMMIT_LENGTH: usize = 10;
    let new = &change.new_commit[..SHORT_COMMIT_LENGTH];
    let commits = match &change.old_commit {
        Some(old) if *old == change.new_commit => format!("up to date at {new}"),
        Some(old) if change.entries.is_empty() => {
            format!("{} -> {new}, with the same skills", &old[..SHORT_COMMIT_LENGTH])
        }
        Some(old) => format!("{} -> {new}", &old[..SHORT_COMMIT_LENGTH]),
        None => format!("pinned at {new}"),
    };
    let mut output = format!("{}: {commits}\n", apply_style(BOLD, &change.source));
    let shows_all = detail.verbose || subjects.len() <= MAX_SUBJECTS_SHOWN + 1;
    let (shown, omitted) =
        subjects.split_at(if shows_all { subjects.len() } else { MAX_SUBJECTS_SHOWN });
    output.extend(shown.iter().map(|subject| format!("  * {}\n", escape_control_chars(subject))));
    if !omitted.is_empty() {
        output += &format!("  ... and {} earlier commits; -v shows all\n", omitted.len());
    }
    for entry in &change.entries {
        output += &format_entry_change(entry);
        output.extend(
            detail
                .diff
                .then(|| diff_library_entry(compilation, entry))
                .flatten()
                .map(escape_control_chars),
        );
    }
    output
}

fn format_entry_change(entry: &EntryChange) -> String {
    let marker = match entry.kind {
        ChangeKind::Added => apply_style(SUCCESS, "+ added  "),
        ChangeKind::Changed => apply_style(WARNING, "~ changed"),
        ChangeKind::Removed => apply_style(WARNING, "- dropped"),
    };
    let mut output = format!("  {marker} {}\n", escape_control_chars(&entry.name));
    if let Some((old_path, new_path)) = &entry.moved_paths {
        output += &escape_control_chars(format!("      moved: {old_path} -> {new_path}\n"));
    }
    for (path, kind) in &entry.executables {
        let label =
            if *kind == ChangeKind::Added { "new executable:" } else { "changed executable:" };
        output += &format!(
            "      {} {}\n",
            apply_style(WARNING, label),
            escape_control_chars(path.as_str())
        );
    }
    if entry.kind != ChangeKind::Removed && entry.old_description != entry.new_description {
        for (label, text) in [("was", &entry.old_description), ("now", &entry.new_description)] {
            let words = text.as_ref().map(|text| text.split_whitespace().collect::<Vec<_>>());
            output.extend(words.map(|words| {
                escape_control_chars(format!("      {label}: {}\n", words.join(" ")))
            }));
        }
    }
    output
}
