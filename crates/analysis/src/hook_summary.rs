//! Summarizes the changes to the roots since the last apply.

use skillc_core::item::SKILL_FILE;
use std::cell::LazyCell;

use skillc_core::Compilation;
use skillc_core::finding::Level;
use skillc_core::finding_code::FindingCode;
use skillc_core::item::ItemId;
use skillc_core::plan::Step;
use skillc_core::resolve::Decision;
use skillc_core::scan::Item;
use skillc_core::state::State;
use skillc_disk::Op;
use skillc_manifest::Mode;
use skillc_text::format::format_count;

use crate::plan_summary::list_changed_scopes;

/// Returns one clause per kind of event. Omits skill names, since a hook's output may be sent to a
/// model.
pub fn summarize_changes(compilation: &Compilation) -> Vec<String> {
    let findings = compilation.findings.iter();
    let leak_count = findings.clone().filter(|finding| finding.code == FindingCode::Leak).count();
    let is_missing = |(item, decision): &(&Item, &Decision)| {
        item.locked.is_some() && decision.selected_copy.is_none()
    };
    let decided = compilation.inventory.items.iter().zip(&compilation.resolution.decisions);
    let reports_missing = findings
        .clone()
        .any(|finding| matches!(finding.code, FindingCode::Missing | FindingCode::Unfetched));
    let missing = decided.filter(is_missing).filter(|_| reports_missing).count();
    let conflict_count =
        findings.filter(|f| f.level == Level::Conflict && f.code != FindingCode::Missing).count();
    let new_modes = list_new_item_modes(compilation);
    let new_count = new_modes.iter().filter(|&&mode| mode != Mode::Resident).count();
    let mut events = vec![
        (leak_count, "hidden skill", "reappeared in a root"),
        (new_count, "new skill", "appeared that the manifest would change"),
        (missing, "locked skill", "cannot be found"),
        (count_missing_plugin_names(compilation), "locked plugin name", "cannot be found"),
        (conflict_count, "conflict", "arose"),
    ];
    events.retain(|&(event_count, ..)| event_count > 0);
    if events.is_empty() {
        let outdated_count = count_outdated_files(compilation, !new_modes.is_empty());
        events.push((outdated_count, "generated file", "must be regenerated"));
    }
    events.extend(count_new_scopes(compilation));
    if new_modes.is_empty() && events.iter().all(|&(event_count, ..)| event_count == 0) {
        events.push((count_outdated_settings(compilation), "settings file", "must be updated"));
    }
    let nonzero_events = events.into_iter().filter(|&(event_count, ..)| event_count > 0);
    nonzero_events
        .map(|(event_count, noun, predicate)| {
            format!("{} {predicate}", format_count(event_count, noun))
        })
        .collect()
}

/// The settings files whose entries the plan changes, as after a disabled plugin was enabled.
fn count_outdated_settings(compilation: &Compilation) -> usize {
    let edits = compilation.plan.iter_changes().filter_map(|step| step.edits.as_ref());
    edits.filter(|edits| !edits.is_empty()).count()
}

fn count_missing_plugin_names(compilation: &Compilation) -> usize {
    compilation.findings.iter().filter(|finding| finding.code == FindingCode::MissingPlugin).count()
}

/// The stubs, overlays and managed blocks that the plan replaces, as after the home was renamed.
///
/// Under a budget, a new resident item shortens the descriptions in stubs and overlays. So if
/// `has_new_items`, only the search index counts among the generated directories.
fn count_outdated_files(compilation: &Compilation, has_new_items: bool) -> usize {
    let index_directory = compilation.workspace.get_index_directory();
    let is_replaced = |step: &&Step| match &step.op {
        Op::Generate { path, .. } => {
            compilation.before.has_entry(path) && (!has_new_items || *path == index_directory)
        }
        Op::Write { path, before, .. } => {
            // A grant's anchor is the only `SKILL.md` that a plan writes as a single file.
            path.extension() == Some("md") && (before.is_some() || path.ends_with(SKILL_FILE))
        }
        _ => false,
    };
    compilation.plan.iter_changes().filter(is_replaced).count()
}

/// Counts the worktrees and the projects that a scope has come to cover since the last apply, and
/// that need a change.
fn count_new_scopes(compilation: &Compilation) -> [(usize, &'static str, &'static str); 2] {
    let mut scopes = list_changed_scopes(compilation);
    let state = LazyCell::new(|| {
        State::read_file(&compilation.workspace.directories, &compilation.before)
            .unwrap_or_default()
    });
    // The state records a worktree that was deleted and created again, but none of its entries exist.
    scopes.retain(|scope| {
        let is_recorded =
            state.scopes.contains(&scope.path) || state.worktrees.contains(&scope.path);
        let is_created = |step: &Step| {
            let path = step.op.get_path();
            path.starts_with(&scope.path)
                && matches!(step.op, Op::MakeDir { .. } | Op::Write { before: None, .. })
                && (state.created_directories.contains(path) || state.created_files.contains(path))
        };
        !scope.rule_indexes.is_empty()
            && (!is_recorded || compilation.plan.steps.iter().any(is_created))
    });
    let worktree_count = scopes.iter().filter(|scope| scope.is_in_linked_worktree()).count();
    let predicate = "appeared that a scope would change";
    [
        (worktree_count, "new worktree", predicate),
        (scopes.len() - worktree_count, "new project", predicate),
    ]
}

/// Returns the mode of each item that the plan adds to the lock, which lists every item that skillc
/// changes.
fn list_new_item_modes(compilation: &Compilation) -> Vec<Mode> {
    if !compilation.changes_lock() {
        return Vec::new();
    }
    let [before, after] = compilation.get_locks();
    let new_ids = after.iter_items().map(|(id, _)| id);
    let get_mode = |id: ItemId| {
        let index = compilation.inventory.find_index(id.kind, &id.name)?;
        Some(compilation.resolution.decisions[index].get_reported_mode())
    };
    new_ids
        .filter(|id| !before.get_table(id.kind).contains_key(&id.name))
        .filter_map(get_mode)
        .collect()
}
