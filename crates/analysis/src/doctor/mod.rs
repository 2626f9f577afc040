//! Lints for the installed skills. They need no manifest.

mod body_checks;
mod filter_checks;
mod grant_checks;
mod listing_checks;
mod ranking;
mod skills;
mod spec_checks;
mod usage_checks;

use camino::Utf8Path;
use rayon::prelude::*;
use skillc_core::Compilation;
use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;
use skillc_harness::Listing;
use skillc_harness::settings::check_unread_instructions;
use skillc_harness::usage::{UnixTime, Usage};

use crate::{drift, omissions};

/// Returns the findings for broken symlinks and symlink loops, which do not depend on the manifest.
pub fn list_symlink_errors(compilation: &Compilation) -> Vec<Finding> {
    let is_symlink_error = |finding: &&Finding| {
        matches!(finding.code, FindingCode::DanglingLink | FindingCode::LinkLoop)
    };
    compilation.findings.iter().filter(is_symlink_error).cloned().collect()
}

/// Runs all checks on the current snapshot, as seen from `cwd`. Findings are ordered: broken
/// skills, misleading descriptions, token cost. Each finding's details are sorted by descending
/// severity.
pub fn run_checks(
    compilation: &Compilation,
    cwd: &Utf8Path,
    usage: &Usage,
    now: UnixTime,
) -> Vec<Finding> {
    let compute_listing =
        |&harness| compilation.workspace.compute_listing(harness, &compilation.before, Some(cwd));
    let listings: Vec<Listing> =
        compilation.workspace.harnesses.par_iter().map(compute_listing).collect();
    let skills = skills::collect_skills(compilation);
    let history = usage_checks::UsageHistory::new(compilation, &listings, &skills, usage, now);
    let ((competing, confusable), broad_stubs) = rayon::join(
        || listing_checks::check_similar_descriptions(compilation, &listings),
        || listing_checks::check_broad_stubs(compilation),
    );
    let [unlisted, switched_off] = omissions::check_skills(compilation, &listings, cwd);
    let findings = [
        listing_checks::check_rejected_files(compilation, &listings),
        unlisted,
        grant_checks::check_voided_grants(compilation),
        filter_checks::check_listing_filters(&listings, usage),
        listing_checks::check_client_budgets(&listings),
        find_unread_instructions(compilation, cwd),
        body_checks::check_broken_links(&skills, compilation),
        competing,
        broad_stubs,
        history.check_idle_stubs(),
        confusable,
        history.check_lazy_cost(),
        history.check_inline_candidates(),
        history.check_unused_skills(),
        body_checks::check_body_length(&skills),
        switched_off,
        spec_checks::check_specification(&skills),
    ];
    let workspace = &compilation.workspace;
    let drifts =
        drift::detect_drift(&workspace.harnesses, usage, &compilation.before, &workspace.env);
    let drift_findings = drift::build_findings(&drifts, &workspace.directories);
    findings.into_iter().flatten().chain(drift_findings).collect()
}

fn find_unread_instructions(compilation: &Compilation, cwd: &Utf8Path) -> Option<Finding> {
    let (workspace, snapshot) = (&compilation.workspace, &compilation.before);
    let format_detail = |directory: &Utf8Path| {
        Some(format!(
            "{}: {}",
            workspace.format_path(directory),
            check_unread_instructions(snapshot, directory)?
        ))
    };
    let lines: Vec<_> = cwd.ancestors().filter_map(format_detail).collect();
    let finding = Finding::new(
        Level::Warning,
        FindingCode::UnreadInstructions,
        "some instruction files are not read",
    );
    (!lines.is_empty()).then(|| {
        finding
            .with_details(lines)
            .with_fix("add that line, so that every client reads the same instructions")
    })
}
