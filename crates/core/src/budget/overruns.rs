//! Reports budgets that truncation cannot satisfy.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use skillc_harness::ItemKind;
use skillc_text::format::format_count;

use super::constraint::{ListingSize, Measurement};
use super::suggestions::suggest_rules;
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::{BodySize, ItemIndex, measure_body, read_body};
use crate::resolve::Resolution;

/// Returns one finding per exceeded budget, with suggestions for the measurement that has the
/// largest overrun.
pub(super) fn report_overruns(
    context: &CompileContext,
    resolution: &Resolution,
    measurements: &[Measurement],
) -> Vec<Finding> {
    let mut by_budget: BTreeMap<usize, Vec<(&Measurement, ListingSize)>> = BTreeMap::new();
    for measurement in measurements {
        let overrun = ListingSize {
            chars: measurement
                .get_max_chars()
                .map_or(0, |max| measurement.count_chars().saturating_sub(max)),
            entry_count: measurement
                .constraint
                .listing_limit
                .entries
                .map_or(0, |max| measurement.entries.len().saturating_sub(max)),
        };
        if overrun != ListingSize::default() {
            by_budget
                .entry(measurement.constraint.listing_limit.span.bytes.start)
                .or_default()
                .push((measurement, overrun));
        }
    }
    let build_finding = |overruns: Vec<(&Measurement, ListingSize)>| {
        let &(worst, overrun) = overruns.iter().max_by_key(|(_, overrun)| overrun)?;
        let title = format!(
            "the {} budget on line {} is not met",
            worst.constraint.get_budget_name(),
            worst.constraint.listing_limit.span.line
        );
        let mut details: Vec<String> = overruns
            .iter()
            .map(|&(measurement, overrun)| format_overrun(context, measurement, overrun))
            .collect();
        details.extend(suggest_rules(context, resolution, worst, overrun).iter().map(
            |(line, saving)| {
                format!(
                    "`{line}` saves about {} and {}",
                    format_count(saving.chars, "character"),
                    format_count(saving.entry_count, "entry")
                )
            },
        ));
        let fix = format!(
            "put such lines in the manifest, or raise the budget to `{}`",
            format_required_budget(worst)
        );
        Some(
            Finding::new(Level::Unmet, FindingCode::Budget, title)
                .with_details(details)
                .with_fix(fix),
        )
    };
    by_budget.into_values().filter_map(build_finding).collect()
}

/// Reports the skills that exceed a `body` budget. It is not enforced, since skillc never edits a
/// skill's body.
pub(super) fn report_oversized_bodies(
    context: &CompileContext,
    resolution: &Resolution,
) -> Option<Finding> {
    let manifest = context.manifest;
    let check_body_size = |index: ItemIndex| {
        let (item, decision) = resolution.get_item(index);
        let using_scopes = context
            .workspace
            .scopes
            .iter()
            .zip(&resolution.scopes)
            .filter(|(_, scope)| scope.items.contains_key(&index));
        let scopes = using_scopes
            .flat_map(|(directory, _)| &directory.rule_indexes)
            .map(|&rule| &manifest.scopes[rule].budget);
        let budgets = decision
            .groups
            .iter()
            .map(|&group| &manifest.groups[group].budget)
            .chain(scopes)
            .chain([&manifest.budget]);
        let limits: Vec<_> = budgets.filter_map(|budget| budget.body.as_ref()).collect();
        let copy = decision
            .get_selected_copy(item)
            .filter(|_| !item.is_from_plugin())
            .filter(|_| !limits.is_empty() && item.id.kind == ItemKind::Skill)?;
        let BodySize { token_count: tokens, line_count: lines } =
            measure_body(&read_body(&copy.document));
        limits.iter().find(|limit| {
            limit.tokens.is_some_and(|max| tokens > max)
                || limit.lines.is_some_and(|max| lines > max)
        })?;
        Some((
            Reverse(tokens),
            format!(
                "{}: about {}, {}",
                item.id.name,
                format_count(tokens, "token"),
                format_count(lines, "line")
            ),
        ))
    };
    let mut oversized: Vec<_> =
        resolution.inventory.list_indexes().filter_map(check_body_size).collect();
    oversized.sort();
    let title = format!(
        "the body budget is exceeded by {}",
        format_count(Some(oversized.len()).filter(|&n| n > 0)?, "skill")
    );
    let finding = Finding::new(Level::Warning, FindingCode::BodyBudget, title)
        .with_details(oversized.into_iter().map(|(_, line)| line));
    Some(
        finding
            .with_fix("move their largest sections to `references/`; `skillc doctor` names them"),
    )
}

fn format_overrun(
    context: &CompileContext,
    measurement: &Measurement,
    ListingSize { chars, entry_count }: ListingSize,
) -> String {
    let scope_suffix = measurement
        .constraint
        .scope
        .map_or(String::new(), |scope| format!(" in {}", context.workspace.format_path(scope)));
    let tokens = measurement.listing.ratio.estimate_tokens(chars);
    let chars = (chars > 0).then(|| {
        format!("{} (about {})", format_count(chars, "character"), format_count(tokens, "token"))
    });
    let overrun: Vec<_> = chars
        .into_iter()
        .chain((entry_count > 0).then(|| format_count(entry_count, "entry")))
        .collect();
    format!(
        "{}{scope_suffix} is over by {}",
        measurement.constraint.harness.title,
        overrun.join(" and ")
    )
}

fn format_required_budget(measurement: &Measurement) -> String {
    let (total, chars, ratio) = (
        measurement.constraint.listing_limit,
        measurement.count_chars(),
        measurement.listing.ratio,
    );
    let tokens = (ratio.estimate_tokens(chars)..)
        .find(|&tokens| ratio.compute_max_chars(tokens) >= chars)
        .unwrap_or(chars);
    let amounts = [
        ("tokens", total.tokens, tokens),
        ("chars", total.chars, chars),
        ("entries", total.entries, measurement.entries.len()),
    ];
    let raised = amounts
        .into_iter()
        .filter_map(|(key, current, required)| Some(format!("{key}={}", current?.max(required))));
    raised.collect::<Vec<_>>().join(" ")
}
