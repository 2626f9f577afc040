//! `skillc check`.

use serde_json::json;
use skillc_analysis::check;
use skillc_core::options::ApplyRequest;
use skillc_core::scan::Cache;
use skillc_text::format::format_count;

use crate::compiler::Compiler;
use crate::exit::{CommandResult, ExitStatus};
use crate::manifest_file::ManifestFile;
use crate::render::findings;
use crate::session::Session;
use crate::terminal::{self, ERROR, SUCCESS, apply_style};

#[derive(clap::Args)]
#[command(after_help = "Exits 1 on any problem, and uses no cache, so it is suitable for CI.")]
pub struct Args {
    /// Show every line of each finding
    #[arg(short, long)]
    verbose: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// For a start-up hook: print one line if an apply is due or the library is absent, and always exit 0
    #[arg(long, conflicts_with_all = ["json", "verbose"])]
    pub brief: bool,
}

pub fn run_check(session: &Session, args: &Args) -> CommandResult {
    let file = ManifestFile::require_manifest(session)?;
    crate::write_lock::require_no_pending_recovery(&file.directories)?;
    let compilation = Compiler::with_cache(session, &file, Cache::create_disabled())?
        .plan_apply(&ApplyRequest::default())?;
    let all_findings = check::collect_findings(&file.manifest, compilation);
    let problem_count = all_findings.iter().filter(|finding| finding.fails_check()).count();
    if args.json {
        terminal::print_json(
            &json!({ "manifest": file.path, "ok": problem_count == 0, "findings": all_findings }),
        );
    } else {
        let summary = match problem_count {
            0 => apply_style(
                SUCCESS,
                format!("ok: {}, its lock and the disk agree", file.display_path),
            ),
            _ => apply_style(
                ERROR,
                format!("{} with {}", format_count(problem_count, "problem"), file.display_path),
            ),
        };
        terminal::print_stdout(&format!(
            "{}{summary}\n",
            findings::render_findings(&all_findings, args.verbose)
        ));
    }
    Ok(ExitStatus::from_has_findings(problem_count > 0))
}
