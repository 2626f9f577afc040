//! `skillc cost --html`.

use camino::Utf8Path;
use rayon::prelude::*;
use skillc_analysis::cost::CostEstimator;
use skillc_core::options::ApplyRequest;
use skillc_disk::Snapshot;
use skillc_harness::Harness;

use crate::compiler::Compiler;
use crate::exit::{CommandResult, ignore_manifest_error};
use crate::files::write_output;
use crate::manifest_file::ManifestFile;
use crate::render::page;
use crate::session::Session;
use crate::terminal;

pub fn write_html_report(
    session: &Session,
    estimator: &CostEstimator,
    current: &Snapshot,
    title: &str,
    output_path: &Utf8Path,
) -> CommandResult<()> {
    let states = if estimator.candidate_directory.is_none() {
        compute_comparison_snapshots(session)
    } else {
        None
    };
    let (labels, snapshots): (Vec<_>, Vec<_>) =
        states.unwrap_or_else(|| vec![("Today", current)]).into_iter().unzip();
    let compute_costs = |&harness: &&'static Harness| {
        let listings = snapshots
            .iter()
            .map(|snapshot| estimator.compute_listing(harness, snapshot, Some(&session.cwd)));
        estimator.compute_costs(&listings.collect::<Vec<_>>())
    };
    let costs: Vec<_> = estimator.harnesses.par_iter().map(compute_costs).collect();
    let html = page::render_html(title, &labels, &costs);
    write_output(session, output_path, page::SIGNATURE, &html)?;
    terminal::print_stderr(&terminal::escape_control_chars(format!("Wrote {output_path}.")));
    Ok(())
}

/// Returns labeled snapshots without and with the manifest's effect; `None` if no manifest has an
/// effect.
fn compute_comparison_snapshots(
    session: &Session,
) -> Option<Vec<(&'static str, &'static Snapshot)>> {
    let file = ignore_manifest_error(ManifestFile::find_manifest(session))??;
    let compiler = ignore_manifest_error(Compiler::new(session, &file))?;
    let pending = ignore_manifest_error(compiler.plan_apply(&ApplyRequest::default()))?;
    if pending.plan.has_changes() {
        return Some(vec![("Today", &pending.before), ("After apply", &pending.after)]);
    }
    let ejected = ignore_manifest_error(compiler.plan_eject())?;
    let states = vec![("Without skillc", &ejected.after), ("Today", &ejected.before)];
    ejected.plan.has_changes().then_some(states)
}
