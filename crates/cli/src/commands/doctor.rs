//! `skillc doctor`.

use serde_json::json;
use skillc_analysis::{check, doctor};
use skillc_core::finding::{Finding, Level};
use skillc_core::options::ApplyRequest;
use skillc_core::scan::Cache;
use skillc_text::format::{format_count, format_number};

use crate::compiler::Compiler;
use crate::exit::{CommandResult, ExitStatus};
use crate::manifest_file::ManifestFile;
use crate::render::findings;
use crate::session::Session;
use crate::terminal::{self, ERROR, SUCCESS, apply_style};
use crate::usage;

const SCREEN_LINES: usize = 40;
const MAX_DETAILS: usize = 6;

#[derive(clap::Args)]
#[command(
    after_help = "Needs no manifest. Exits 1 only for what fails `skillc check`, never for advice.

Examples:
  skillc doctor       one screen, the most severe first
  skillc doctor -v    every case"
)]
pub struct Args {
    /// Show every line of each finding
    #[arg(short, long)]
    verbose: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run_doctor(session: &Session, args: &Args) -> CommandResult {
    let file = ManifestFile::find_or_empty(session)?;
    let has_manifest = file.path.is_file();
    crate::write_lock::require_no_pending_recovery(&file.directories)?;
    let compilation = Compiler::with_cache(session, &file, Cache::create_disabled())?
        .plan_apply(&ApplyRequest::default())?;
    let mut all_findings = if has_manifest {
        check::collect_findings(&file.manifest, compilation)
    } else {
        doctor::list_symlink_errors(compilation)
    };
    // Notes describe deliberate exceptions, which need no fix.
    all_findings.retain(|finding| finding.level != Level::Note);
    all_findings.sort_by_key(|finding| (finding.level, finding.code));
    all_findings.extend(doctor::run_checks(
        compilation,
        &session.cwd,
        &usage::load_usage(session),
        session.get_current_time().as_secs(),
    ));
    let problem_count = all_findings.iter().filter(|finding| finding.fails_check()).count();
    if args.json {
        let manifest = has_manifest.then_some(&file.path);
        terminal::print_json(
            &json!({ "manifest": manifest, "ok": problem_count == 0, "findings": all_findings }),
        );
    } else {
        let suggestion_count = format_count(all_findings.len() - problem_count, "suggestion");
        let summary = match problem_count {
            0 => apply_style(SUCCESS, format!("ok: no problems, {suggestion_count}")),
            _ => apply_style(
                ERROR,
                format!("{}, {suggestion_count}", format_count(problem_count, "problem")),
            ),
        };
        let text =
            if args.verbose { render_all(&all_findings) } else { render_condensed(&all_findings) };
        terminal::print_stdout(&format!("{text}{summary}\n"));
    }
    Ok(ExitStatus::from_has_findings(problem_count > 0))
}

fn render_all(all_findings: &[Finding]) -> String {
    all_findings.iter().map(|finding| findings::render_findings([finding], true)).collect()
}

/// Renders one finding per code, with as many details as fit in `SCREEN_LINES`.
fn render_condensed(all_findings: &[Finding]) -> String {
    let render_with_details = |max_details: usize| {
        let groups = all_findings.chunk_by(|a, b| a.code == b.code);
        render_all(
            &groups.map(|same_code| collapse_findings(same_code, max_details)).collect::<Vec<_>>(),
        )
    };
    let fitting = (2..=MAX_DETAILS)
        .rev()
        .map(render_with_details)
        .find(|text| text.lines().count() < SCREEN_LINES);
    fitting.unwrap_or_else(|| render_with_details(1).replace("\n\n", "\n"))
}

fn collapse_findings(same_code: &[Finding], max_details: usize) -> Finding {
    let mut first = Finding { diff: None, ..same_code[0].clone() };
    if first.details.len() > max_details + 1 {
        let omitted_count = first.details.split_off(max_details).len();
        first.details[max_details - 1] +=
            &format!("  (and {} more with -v)", format_number(omitted_count));
    }
    if same_code.len() > 1 {
        first.title += &format!("  (and {} similar with -v)", format_number(same_code.len() - 1));
    }
    first
}
