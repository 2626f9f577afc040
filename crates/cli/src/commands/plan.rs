//! `skillc plan`.

use camino::Utf8PathBuf;
use skillc_core::options::{ApplyRequest, LockPolicy};
use skillc_core::plan::saved::SavedPlan;

use crate::compiler::Compiler;
use crate::exit::{CommandResult, ExitStatus};
use crate::files::write_output;
use crate::manifest_file::ManifestFile;
use crate::render::plan::{self, OutputArgs};
use crate::session::Session;
use crate::shared_args::ConflictArgs;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillc plan --diff            with the text of stubs and settings
  skillc plan --out plan.json   to review now, and `skillc apply plan.json` later")]
pub struct Args {
    #[command(flatten)]
    detail: OutputArgs,
    /// Save the plan, for `skillc apply FILE`
    #[arg(long, value_name = "FILE")]
    out: Option<Utf8PathBuf>,
    /// Exit 1 if there is anything to do
    #[arg(long)]
    exit_code: bool,
    /// Fail if the lock would change
    #[arg(long)]
    locked: bool,
    /// Fetch nothing: use the library and the cache
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    conflict_args: ConflictArgs,
}

pub fn run_plan(session: &Session, args: Args) -> CommandResult {
    if !args.detail.json && ManifestFile::find_manifest(session)?.is_none() {
        terminal::print_stdout(&(super::cost::render_cost_summary(session)? + "\n"));
    }
    let file = ManifestFile::require_manifest(session)?;
    crate::write_lock::require_no_pending_recovery(&file.directories)?;
    let compiler = Compiler::new(session, &file)?.with_conflict_policy(args.conflict_args.into());
    let lock_policy = Some(LockPolicy::from_locked_flag(args.locked));
    let compilation = compiler.compile_plan(&compiler.fetch_sources(
        ApplyRequest { lock_policy, ..ApplyRequest::default() },
        args.offline,
        false,
    )?)?;
    drop(compiler.cache);
    let printed = plan::print_plan(&file, compilation, args.detail);
    if printed.report_rejection(args.locked) {
        return Ok(ExitStatus::Finding);
    }
    if let Some(output_path) = &args.out {
        write_output(
            session,
            output_path,
            "\"skillc_plan\"",
            &SavedPlan::from_compilation(
                printed.plan,
                &printed.workspace,
                &compiler.conflict_policy,
            )
            .render_json(),
        )?;
        let command =
            format!("skillc apply {}", skillc_text::format::quote_shell_word(output_path.as_str()));
        terminal::print_stderr(&terminal::escape_control_chars(format!(
            "Saved. `{command}` applies exactly this."
        )));
    }
    Ok(ExitStatus::from_has_findings(
        printed.has_remaining_problem
            || (args.exit_code && printed.plan.iter_shared_changes().next().is_some()),
    ))
}
