//! Builds the lock that results from a plan: every item that skillc stores or changes, plus locked
//! items that are missing.

use std::collections::HashMap;
use std::sync::Arc;

use camino::Utf8Path;
use skillc_disk::normalization::normalize_name;
use skillc_harness::ItemKind;
use skillc_manifest::name::Name;
use skillc_manifest::{Budget, Diagnostic, Mode};

use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::{ITEM_KINDS, ItemId, ItemIndex};
use crate::layout::{ItemLayout, Layout};
use crate::lock::{LockVersion, LockedItem, Lockfile};
use crate::options::LockPolicy;
use crate::persisted_state::PersistedState;
use crate::plan::PlanBuilder;
use crate::provenance::OriginalEntry;
use crate::reason::Reason;
use crate::resolve::Resolution;
use crate::scan::{CopyLocation, Item};
use crate::state::State;
use crate::workspace::Workspace;

/// Appends the step that writes the lock if `policy` requires it, and then returns the new lock.
pub(crate) fn update_lock_file(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    stored: &PersistedState,
    policy: LockPolicy,
    builder: &mut PlanBuilder,
) -> Result<Option<Lockfile>, Diagnostic> {
    let (lock, path) = (
        build_lockfile(context, resolution, layout, &stored.state, builder),
        &context.workspace.lock_file,
    );
    let lock = if policy == LockPolicy::Version1 { lock.into_version_1() } else { lock };
    let is_up_to_date = |stored: &Lockfile| match policy {
        LockPolicy::Preserve => stored.is_satisfied_by(&lock),
        LockPolicy::Migrate | LockPolicy::Version1 => *stored == lock,
    };
    if stored.merge_report.is_none() && stored.lock.as_ref().is_some_and(is_up_to_date) {
        return Ok(None);
    }
    builder.write_text(
        path,
        builder.read_text(path)?,
        Some(lock.render_toml()),
        &Reason::new("the lock", None),
    );
    Ok(Some(lock))
}

/// Appends the step that deletes the lock, unless it has pins or was not created on this machine.
/// Returns whether it does.
pub(crate) fn delete_lock_file(
    path: &Utf8Path,
    lock: &Lockfile,
    builder: &mut PlanBuilder,
) -> Result<bool, Diagnostic> {
    if !builder.state.created_files.contains(path) || !lock.sources.is_empty() {
        return Ok(false);
    }
    let reason = Reason::new("skillc no longer manages these skills", None);
    builder.write_text(path, builder.read_text(path)?, None, &reason);
    Ok(true)
}

fn build_lockfile(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    stored_state: &State,
    builder: &mut PlanBuilder,
) -> Lockfile {
    let [skills, agents, commands] = ITEM_KINDS.map(|kind| {
        let items =
            resolution.inventory.items.iter_enumerated().filter(|(_, item)| item.id.kind == kind);
        // The lock keeps its own Unicode spelling of a name, so that it is the same on every machine.
        let locked_names =
            resolution.inventory.lock.get_table(kind).keys().filter(|name| !name.is_ascii());
        let spellings: HashMap<_, _> =
            locked_names.map(|name| (normalize_name(name), name)).collect();
        let spell_name = |name: &Name| match spellings.is_empty()
            || resolution.inventory.lock.get_table(kind).contains_key(name)
        {
            true => name.clone(),
            false => spellings.get(&*normalize_name(name)).map_or(name, |name| name).clone(),
        };
        items
            .filter_map(|(index, item)| {
                Some((
                    spell_name(&item.id.name),
                    build_locked_item(
                        context,
                        resolution,
                        layout,
                        stored_state,
                        index,
                        &mut builder.findings,
                    )?,
                ))
            })
            .collect()
    });
    let sources = resolution.inventory.lock.sources.clone();
    let plugins = resolution.plugin_names.clone();
    Lockfile { version: LockVersion::default(), plugins, sources, skills, agents, commands }
}

fn build_locked_item(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    stored_state: &State,
    index: ItemIndex,
    findings: &mut Vec<Finding>,
) -> Option<LockedItem> {
    let (item, decision) = resolution.get_item(index);
    if item.is_from_plugin() {
        return None;
    }
    let previous = item.locked.as_ref();
    let Some(copy) = decision.get_selected_copy(item) else {
        return previous.filter(|_| !decision.is_unmanaged).cloned();
    };
    let is_unmodified = !layout.items[index].is_in_library() && decision.mode == Mode::Resident;
    if is_unmodified && !may_be_truncated(context, resolution, index) {
        return None;
    }
    let pinning_source =
        previous.and_then(|previous| resolution.inventory.lock.get_pinning_source(previous));
    // A reinstall is reported by the step that stores the new copy.
    let is_reinstalled = copy.location != CopyLocation::Library
        && item.library_entry.is_some()
        && layout.items[index].is_in_library();
    if !is_reinstalled && previous.is_some_and(|previous| previous.hash != copy.get_hash()) {
        findings.push(build_drift_finding(
            &item.id,
            context.workspace.format_path(copy.canonical.get_path()),
            pinning_source,
        ));
    }
    // A pinned hash describes the upstream content, regardless of local edits.
    let hash = previous
        .filter(|_| pinning_source.is_some())
        .map_or(copy.get_hash(), |previous| previous.hash);
    Some(LockedItem {
        hash,
        mode: decision.get_locked_mode(),
        source: previous.and_then(|previous| previous.source.clone()),
        path: previous.and_then(|previous| previous.path.clone()),
        roots: list_root_names(context.workspace, stored_state, item, &layout.items[index]),
    })
}

/// Returns the `roots` of `item`: those already locked, and those that this machine adopted it
/// from. Another machine's names are never dropped, so that two machines converge.
fn list_root_names(
    workspace: &Workspace,
    stored_state: &State,
    item: &Item,
    item_layout: &ItemLayout,
) -> Arc<[String]> {
    let previous = item.locked.as_ref();
    // The scan of a second pass no longer finds a restored item in the library.
    let is_restored = !item_layout.is_in_library()
        && (item.library_entry.is_some()
            || stored_state.provenances.contains_key(&*item.id.to_library_path()));
    if is_restored || previous.is_some_and(|previous| previous.source.is_some()) {
        return Arc::default();
    }
    let locked_names = previous.map(|previous| Arc::clone(&previous.roots)).unwrap_or_default();
    let Some(provenance) = &item_layout.provenance else { return locked_names };
    // An item that only ever came from the library is installed for every harness.
    if !provenance.is_adopted() && locked_names.is_empty() {
        return locked_names;
    }
    let mut names: Vec<String> = provenance
        .get_entries()
        .iter()
        .filter(|(_, entry)| !matches!(entry, OriginalEntry::Installed(_)))
        .filter_map(|(path, _)| workspace.find_global_root(path))
        .filter(|root| !locked_names.iter().any(|name| root.has_name(name)))
        .flat_map(|root| root.names.iter().cloned())
        .collect();
    if names.is_empty() {
        return locked_names;
    }
    names.extend_from_slice(&locked_names);
    names.sort_unstable();
    names.dedup();
    names.into()
}

/// Returns whether a total budget could truncate the description of item `index`. Actual truncation
/// depends on the machine and the lock must not, so the lock lists every such item.
fn may_be_truncated(context: &CompileContext, resolution: &Resolution, index: ItemIndex) -> bool {
    let is_agent = resolution.inventory.items[index].id.kind == ItemKind::Agent;
    let has_total_limit =
        |budget: &Budget| !if is_agent { &budget.agents } else { &budget.catalogue }.is_empty();
    has_total_limit(&context.manifest.budget)
        || context
            .manifest
            .scopes
            .iter()
            .any(|scope| has_total_limit(&scope.budget) || scope.budget.description_chars.is_some())
        || resolution.decisions[index]
            .groups
            .iter()
            .any(|&group| has_total_limit(&context.manifest.groups[group].budget))
}

fn build_drift_finding(id: &ItemId, path: String, source: Option<&str>) -> Finding {
    let Some(source) = source else {
        let finding =
            Finding::new(Level::Drift, FindingCode::Drift, format!("{id} differs from the lock"));
        return finding
            .with_details([path])
            .with_fix("if the change is intended, lock it with `skillc apply`");
    };
    let name = skillc_text::format::quote_shell_word(&id.name);
    Finding::new(Level::Problem, FindingCode::LocalEdit, format!("{id} differs from what source `{source}` pins"))
        .with_details([path])
        .with_fix(format!(
            "`skillc apply --keep-edits {name}` keeps it as a local skill, `skillc apply --overwrite {name}` restores it and backs up your copy"
        ))
}
