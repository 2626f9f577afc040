//! The three entry points, and the order in which they run the stages.

mod rescan;
mod results;

use std::collections::HashSet;
use std::sync::Arc;

use camino::Utf8PathBuf;
use rayon::prelude::*;
use skillc_disk::Snapshot;
use skillc_manifest::{Diagnostic, Manifest, Scope, Span, Spanned};

use self::rescan::needs_another_pass;
use crate::context::{CompileContext, CompileInputs};
use crate::directories::Directories;
use crate::finding::{Finding, Level};
use crate::layout::Layout;
use crate::lock::Lockfile;
use crate::options::ApplyRequest;
use crate::persisted_state::PersistedState;
use crate::placement::{DescriptionLimits, PlacementPolicy};
use crate::plan::{Plan, PlanBuilder, find_exposure_conflict, reject_external_writes};
use crate::resolve::{self, Resolution};
use crate::state::State;
use crate::{budget, emit, missing_library, persist, prepare};

pub use self::results::{Analysis, Compilation};

type Diagnostics = Vec<Diagnostic>;

/// Resolves the mode of every item, for commands that only look items up.
pub fn analyze_items(inputs: &CompileInputs, snapshot: &Snapshot) -> Result<Analysis, Diagnostics> {
    let PersistedState { state, lock, .. } =
        read_persisted_state(inputs, &ApplyRequest::default(), snapshot)?;
    let workspace = inputs.resolve_locked_workspace(&state, lock.as_ref(), snapshot)?;
    let context = CompileContext::new(inputs, &workspace, snapshot);
    let mut builder = PlanBuilder::new(&workspace.directories, snapshot.clone(), state);
    let lock = prepare::prepare_apply(
        &context,
        &ApplyRequest::default(),
        lock.unwrap_or_default(),
        &mut builder,
    )?;
    let resolution = scan_and_resolve(&context, &lock, &builder)?;
    Ok(Analysis::new(workspace, resolution, snapshot.clone()))
}

/// Plans the steps that make the disk match the manifest and `request`.
pub fn plan_apply(
    inputs: &CompileInputs,
    snapshot: &Snapshot,
    request: &ApplyRequest,
) -> Result<Compilation, Diagnostics> {
    let persisted = read_persisted_state(inputs, request, snapshot)?;
    let workspace =
        inputs.resolve_locked_workspace(&persisted.state, persisted.lock.as_ref(), snapshot)?;
    let context = &CompileContext::new(inputs, &workspace, snapshot);
    let mut builder =
        PlanBuilder::new(&workspace.directories, snapshot.clone(), persisted.state.clone());
    let mut lock = persisted.lock.clone().unwrap_or_default();
    if let Some(report) = &persisted.merge_report {
        prepare::complete_lock_merge(context, request, report, &mut lock, &mut builder);
    }
    let lock = prepare::prepare_apply(context, request, lock, &mut builder)?;
    let prepared_finding_count = builder.findings.len();
    let mut resolution = scan_and_resolve(context, &lock, &builder)?;
    let mut layout = budget::emit_within_budgets(context, &resolution, &mut builder)?;
    if needs_another_pass(context, &resolution, &layout, &builder) {
        // The second pass sees the result of the steps, so it cannot report their causes. What
        // remains unmet or broken afterwards is reported anew.
        let is_superseded =
            |finding: &mut Finding| matches!(finding.level, Level::Unmet | Level::Problem);
        builder.findings.extract_if(prepared_finding_count.., is_superseded).for_each(drop);
        resolution = scan_and_resolve(context, &lock, &builder)?;
        layout = budget::emit_within_budgets(context, &resolution, &mut builder)?;
    }
    let changed_lock = persist::update_lock_file(
        context,
        &resolution,
        &layout,
        &persisted,
        request.lock_policy.unwrap_or_default(),
        &mut builder,
    )?;
    persist::write_state(context, &resolution, &persisted.state, &mut builder)?;
    builder.findings.extend(resolution.findings.iter().cloned());
    builder.findings.extend(missing_library::find_apply_conflict(
        context,
        &resolution.inventory,
        &persisted.state,
    ));
    let locks = (Arc::new(persisted.lock.unwrap_or_default()), changed_lock);
    finish_plan(context, &persisted.state, resolution, layout, locks, builder)
}

/// Plans the steps that restore every item and delete the state.
pub fn plan_eject(inputs: &CompileInputs, snapshot: &Snapshot) -> Result<Compilation, Diagnostics> {
    let PersistedState { state, lock, .. } =
        read_persisted_state(inputs, &ApplyRequest::default(), snapshot)?;
    let inputs =
        &CompileInputs { manifest: &build_eject_manifest(inputs.manifest, &state), ..*inputs };
    let workspace = inputs.resolve_workspace(&state, snapshot)?;
    let context = &CompileContext::new(inputs, &workspace, snapshot);
    let mut builder = PlanBuilder::new(&workspace.directories, snapshot.clone(), state.clone());
    let lock = Arc::new(lock.unwrap_or_default());
    prepare::prepare_eject(context, &lock, &mut builder)?;
    let resolution = scan_and_resolve(context, &lock, &builder)?;
    let layout = emit::emit_steps(
        context,
        &resolution,
        &DescriptionLimits::default(),
        PlacementPolicy::EJECT,
        &mut builder,
    )?;
    let deletes_lock = persist::delete_lock_file(&workspace.lock_file, &lock, &mut builder)?;
    persist::delete_state(context, &resolution, &state, &mut builder)?;
    builder.findings.extend(missing_library::find_eject_conflict(context, &resolution.inventory));
    let locks = (lock, deletes_lock.then(Lockfile::default));
    finish_plan(context, &state, resolution, layout, locks, builder)
}

fn read_persisted_state(
    inputs: &CompileInputs,
    request: &ApplyRequest,
    snapshot: &Snapshot,
) -> Result<PersistedState, Diagnostic> {
    let directories =
        Directories::from_manifest(inputs.manifest, inputs.manifest_file, inputs.env, snapshot);
    rayon::join(
        || {
            PersistedState::read_files(
                &directories,
                (inputs.manifest, inputs.manifest_file),
                request,
                snapshot,
            )
        },
        || prefetch_directories(inputs, snapshot),
    )
    .0
}

/// Scans the disk as the steps of `builder` leave it, and assigns the modes.
fn scan_and_resolve(
    context: &CompileContext,
    lock: &Arc<Lockfile>,
    builder: &PlanBuilder,
) -> Result<Resolution, Diagnostics> {
    let inventory = prepare::scan_projected_disk(context, lock, builder)?;
    resolve::resolve_manifest(context, &Arc::new(inventory))
        .map_err(|errors| prepare::list_unfetched_errors(builder).chain(errors).collect())
}

/// Runs the checks that need every step, and sorts the findings.
fn finish_plan(
    context: &CompileContext,
    stored_state: &State,
    resolution: Resolution,
    layout: Layout,
    (lock_before, changed_lock): (Arc<Lockfile>, Option<Lockfile>),
    builder: PlanBuilder,
) -> Result<Compilation, Diagnostics> {
    let (workspace, before) = (context.workspace, context.initial);
    let PlanBuilder { projected: after, steps, mut findings, .. } = builder;
    let mut plan = Plan { steps, ..Plan::default() };
    if workspace.is_project() {
        reject_external_writes(workspace, &plan)?;
    }
    findings.extend(find_exposure_conflict(workspace, &plan, before));
    findings.extend(plan.check_writability(&workspace.directories, Some(&resolution.inventory)));
    plan.derive_policy(workspace);
    plan.mark_tracked(before);
    findings.sort_by_key(|finding| finding.level);
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        seen.insert((finding.code, finding.title.clone(), finding.details.clone()))
    });
    let is_other_manifest = |owner: &Utf8PathBuf| {
        before.resolve_path(owner) != before.resolve_path(&workspace.manifest_file)
    };
    let other_owner = stored_state.manifest.clone().filter(is_other_manifest);
    let (workspace, inventory) = (Arc::clone(workspace), Arc::clone(&resolution.inventory));
    Ok(Compilation {
        plan,
        findings,
        lock_before,
        changed_lock,
        other_owner_manifest: other_owner,
        workspace,
        inventory,
        resolution,
        layout,
        before: before.clone(),
        after,
    })
}

/// Lists the library and exchanges listings with the cache, while the persisted state is read. The
/// state may add roots, so the workspace used here is an approximation.
fn prefetch_directories(inputs: &CompileInputs, snapshot: &Snapshot) {
    inputs.cache.restore_listings(snapshot);
    let Ok(workspace) = inputs.resolve_workspace(&State::default(), snapshot) else { return };
    snapshot.resolve_entry(&workspace.library).map(|library| library.is_empty_dir());
    let paths = workspace.roots.iter().map(|root| &root.path).chain([&workspace.library]);
    let directories: Vec<_> = paths.filter_map(|path| snapshot.resolve_entry(path)).collect();
    let directories = directories.par_iter().with_max_len(1);
    directories.for_each(|directory| _ = inputs.cache.store_listing(directory));
}

/// Returns the manifest that `eject` applies: the locations from `manifest` and `recorded_state`,
/// without any rules.
fn build_eject_manifest(manifest: &Manifest, recorded_state: &State) -> Manifest {
    let library = recorded_state
        .library
        .as_ref()
        .map(|path| Spanned { value: path.to_string(), span: Span::default() });
    let clear_scope_rules = |scope: &Scope| Scope {
        directories: scope.directories.clone(),
        uses: Vec::new(),
        hides: Vec::new(),
        budget: Default::default(),
    };
    Manifest {
        management_target: manifest.management_target,
        harnesses: manifest.harnesses.clone(),
        library: library.or_else(|| manifest.library.clone()),
        roots: manifest.roots.clone(),
        scopes: manifest.scopes.iter().map(clear_scope_rules).collect(),
        copy_instead_of_symlink: manifest.copy_instead_of_symlink,
        ..Manifest::default()
    }
}
