//! Appends the steps that change the compiler's input, so that the scan sees their result.

mod library;
mod merged_lock;
mod origin_override;
mod overlay_edits;
mod remove;
mod source_install;
mod sources;
mod split_skills;

use std::sync::Arc;

use skillc_disk::Op;
use skillc_manifest::Diagnostic;

pub(crate) use self::merged_lock::complete_lock_merge;
use crate::context::CompileContext;
use crate::finding_code::FindingCode;
use crate::lock::Lockfile;
use crate::options::ApplyRequest;
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::scan::{self, Inventory};
use crate::workspace::Workspace;

/// Returns `lock` with the changes of sources and removals.
pub(crate) fn prepare_apply(
    context: &CompileContext,
    request: &ApplyRequest,
    mut lock: Lockfile,
    builder: &mut PlanBuilder,
) -> Result<Arc<Lockfile>, Vec<Diagnostic>> {
    update_library(context, builder)?;
    let manifest_with_exclusions = sources::sync_sources(context, request, &mut lock, builder)?;
    save_manifest(context.workspace, request, manifest_with_exclusions, builder)?;
    let mut lock = Arc::new(lock);
    if !context.conflict_policy.keep_edits.is_empty() || !request.removals.is_empty() {
        let inventory = keep_overlay_edits(context, &lock, builder)?;
        remove::remove_items(&inventory, request, Arc::make_mut(&mut lock), builder)?;
    }
    Ok(lock)
}

pub(crate) fn prepare_eject(
    context: &CompileContext,
    lock: &Arc<Lockfile>,
    builder: &mut PlanBuilder,
) -> Result<(), Diagnostic> {
    update_library(context, builder)?;
    if !context.conflict_policy.keep_edits.is_empty() {
        keep_overlay_edits(context, lock, builder)?;
    }
    Ok(())
}

fn update_library(context: &CompileContext, builder: &mut PlanBuilder) -> Result<(), Diagnostic> {
    let CompileContext { manifest, workspace, conflict_policy, cache, .. } = *context;
    library::migrate_library(manifest, workspace, conflict_policy, builder)?;
    split_skills::merge_split_skills(workspace, cache, builder);
    origin_override::apply_origin_overrides(manifest, workspace, cache, builder);
    Ok(())
}

/// Scans the disk as the steps of `builder` leave it.
pub(crate) fn scan_projected_disk(
    context: &CompileContext,
    lock: &Arc<Lockfile>,
    builder: &PlanBuilder,
) -> Result<Inventory, Diagnostic> {
    scan::scan_inventory(context.workspace, &builder.state, lock, &builder.projected, context.cache)
}

/// Returns the inventory from before the edits were copied.
fn keep_overlay_edits(
    context: &CompileContext,
    lock: &Arc<Lockfile>,
    builder: &mut PlanBuilder,
) -> Result<Inventory, Diagnostic> {
    let inventory = scan_projected_disk(context, lock, builder)?;
    overlay_edits::copy_edits_to_library(
        context.workspace,
        &inventory,
        context.conflict_policy,
        builder,
    )?;
    Ok(inventory)
}

/// Returns an error for each unfetched source, since it may be the cause of an unknown name.
pub(crate) fn list_unfetched_errors<'a>(
    builder: &'a PlanBuilder,
) -> impl Iterator<Item = Diagnostic> + use<'a> {
    let pending_sources = builder
        .findings
        .iter()
        .filter(|f| matches!(f.code, FindingCode::Unpinned | FindingCode::Unfetched));
    pending_sources
        .map(|finding| Diagnostic::from_title(&finding.title).with_fix("`skillc apply` fetches it"))
}

fn save_manifest(
    workspace: &Workspace,
    request: &ApplyRequest,
    manifest_with_exclusions: Option<String>,
    builder: &mut PlanBuilder,
) -> Result<(), Diagnostic> {
    let path = workspace.manifest_file.clone();
    let (original_text, edited_text) = request.manifest_edit.clone().unzip();
    if let Some(after) = manifest_with_exclusions.or(edited_text) {
        // Use the text that the edit was based on, so that a concurrent modification aborts the
        // transaction.
        let before =
            builder.read_text(&path)?.map(|current_text| original_text.unwrap_or(current_text));
        let reason = Reason::new("the manifest", None);
        builder.push_step(Op::Write { path, before, after: Some(after.into()) }, Some(&reason));
    }
    Ok(())
}
