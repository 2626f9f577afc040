//! Enforces budgets by truncating descriptions, longest first and no more than necessary.

mod constraint;
mod overruns;
mod suggestions;

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use skillc_disk::Snapshot;
use skillc_harness::ItemKind;
use skillc_manifest::Diagnostic;

use self::constraint::BudgetConstraint;
use crate::context::CompileContext;
use crate::emit;
use crate::item::find_document;
use crate::layout::Layout;
use crate::placement::{DescriptionLimits, DescriptionOwner, PlacementPolicy};
use crate::plan::PlanBuilder;
use crate::resolve::Resolution;

/// An overlay can change a harness's listing, so the result is measured again. It normally
/// converges immediately.
const MAX_ITERATIONS: usize = 5;

pub(crate) fn emit_within_budgets(
    context: &CompileContext,
    resolution: &Resolution,
    builder: &mut PlanBuilder,
) -> Result<Layout, Diagnostic> {
    let constraints = BudgetConstraint::list_all(context);
    let layout = match constraints.is_empty() {
        true => emit::emit_steps(
            context,
            resolution,
            &DescriptionLimits::default(),
            PlacementPolicy::APPLY,
            builder,
        )?,
        false => emit_within_constraints(context, resolution, &constraints, builder)?,
    };
    builder.findings.extend(overruns::report_oversized_bodies(context, resolution));
    Ok(layout)
}

fn emit_within_constraints(
    context: &CompileContext,
    resolution: &Resolution,
    constraints: &[BudgetConstraint],
    builder: &mut PlanBuilder,
) -> Result<Layout, Diagnostic> {
    let (mut description_limits, mut iterations) = (DescriptionLimits::default(), 1..);
    loop {
        let mut trial_builder = builder.clone();
        let layout = emit::emit_steps(
            context,
            resolution,
            &description_limits,
            PlacementPolicy::APPLY,
            &mut trial_builder,
        )?;
        let owners = map_description_owners(resolution, &layout, &trial_builder.projected);
        let measurements: Vec<_> = constraints
            .par_iter()
            .map(|constraint| {
                constraint.measure_listing(context, resolution, &trial_builder.projected, &owners)
            })
            .collect();
        let mut lowered_limits = description_limits.clone();
        measurements.iter().for_each(|measurement| {
            measurement.lower_limits(context, resolution, &description_limits, &mut lowered_limits)
        });
        if lowered_limits == description_limits || iterations.next() == Some(MAX_ITERATIONS) {
            trial_builder.findings.extend(overruns::report_overruns(
                context,
                resolution,
                &measurements,
            ));
            *builder = trial_builder;
            return Ok(layout);
        }
        description_limits = lowered_limits;
    }
}

/// Maps the canonical path of each listed document to its item or stub.
fn map_description_owners(
    resolution: &Resolution,
    layout: &Layout,
    snapshot: &Snapshot,
) -> HashMap<Utf8PathBuf, DescriptionOwner> {
    let items = layout.items.iter_enumerated().flat_map(|(index, item_layout)| {
        item_layout.entries.iter().map(move |entry| {
            (&**entry, resolution.inventory.items[index].id.kind, DescriptionOwner::Item(index))
        })
    });
    let stubs = layout.stubs.iter().flat_map(|(name, entries)| {
        entries
            .iter()
            .map(|entry| (&**entry, ItemKind::Skill, DescriptionOwner::Stub(name.clone())))
    });
    let resolve_document = |(entry, kind, owner): (&Utf8Path, _, _)| {
        Some((
            find_document(&snapshot.resolve_entry(entry)?, kind, snapshot)?.get_path().to_owned(),
            owner,
        ))
    };
    let plugin_items = resolution.inventory.items.iter_enumerated().flat_map(|(index, item)| {
        let copies = item.copies.iter().filter(|_| item.is_from_plugin());
        copies.map(move |copy| (copy.document.get_path().to_owned(), DescriptionOwner::Item(index)))
    });
    plugin_items.chain(items.chain(stubs).filter_map(resolve_document)).collect()
}
