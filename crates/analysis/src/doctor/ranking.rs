//! Builds a finding from weighted cases.

use std::cmp::Reverse;

use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;

/// Builds a finding with one line for each of `details`, sorted by descending weight. Returns
/// `None` if `details` is empty.
pub(super) fn build_ranked_finding(
    (level, code): (Level, FindingCode),
    details: impl IntoIterator<Item = (usize, String)>,
    format_title: impl FnOnce(usize) -> String,
    fix: &str,
) -> Option<Finding> {
    let mut details: Vec<_> =
        details.into_iter().map(|(weight, line)| (Reverse(weight), line)).collect();
    details.sort();
    let finding = Finding::new(level, code, format_title(details.len())).with_fix(fix);
    (!details.is_empty()).then(|| finding.with_details(details.into_iter().map(|(_, line)| line)))
}
