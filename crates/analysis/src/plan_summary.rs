//! Describes a plan by the items and scopes that it changes.

use std::collections::{BTreeMap, BTreeSet};

use skillc_core::Compilation;
use skillc_core::item::ItemId;
use skillc_core::lock::LockedItem;
use skillc_core::plan::Step;
use skillc_core::workspace::ScopeDirectory;
use skillc_manifest::Mode;
use skillc_text::format::{format_count, format_truncated_list};

const MAX_SUMMARY_NAMES: usize = 3;

/// Returns one line for the history, such as `5 changes; now off: pdf`.
pub fn summarize_plan(compilation: &Compilation) -> String {
    let mut clauses = match compilation.plan.iter_changes().count() {
        0 => vec!["only skillc's own state changed".to_owned()],
        change_count => vec![format_count(change_count, "change")],
    };
    clauses.extend(describe_lock_changes(compilation, MAX_SUMMARY_NAMES));
    let scopes = list_changed_scopes(compilation);
    if !scopes.is_empty() {
        let paths = scopes.iter().map(|scope| compilation.workspace.format_path(&scope.path));
        clauses.push(format!("in {}", format_truncated_list(paths, MAX_SUMMARY_NAMES)));
    }
    clauses.join("; ")
}

/// Returns one line for each kind of change to the lock, with up to about `max_names` names.
pub fn describe_lock_changes(compilation: &Compilation, max_names: usize) -> Vec<String> {
    if !compilation.changes_lock() {
        return Vec::new();
    }
    let [before, after] = compilation.get_locks();
    let ids = before.list_differing_items(after);
    let mut names_by_change = BTreeMap::<String, Vec<&str>>::new();
    for id in &ids {
        let [old, new] = [before, after].map(|lock| lock.get_table(id.kind).get(&id.name));
        // A new version adds `path` and `roots` to every entry, which is reported once below.
        let is_migrated = before.version != after.version
            && old.zip(new).is_some_and(|(old, new)| {
                (old.hash, old.mode, &old.source) == (new.hash, new.mode, &new.source)
            });
        if !is_migrated {
            let change = describe_item_change(compilation, id, old, new);
            names_by_change.entry(change).or_default().push(&id.name);
        }
    }
    for (name, pin) in &after.sources {
        if before.sources.get(name).is_some_and(|old| old.commit != pin.commit) {
            names_by_change.entry("new commit".to_owned()).or_default().push(name);
        }
    }
    for name in before.plugins.symmetric_difference(&after.plugins) {
        let change = if after.plugins.contains(name) { "newly locked" } else { "no longer locked" };
        names_by_change.entry(change.to_owned()).or_default().push(name);
    }
    let migration = (before.version != after.version)
        .then(|| format!("lock version {} -> {}", before.version as u8, after.version as u8));
    let format_line = |(change, names): (String, Vec<&str>)| {
        format!("{change}: {}", format_truncated_list(names, max_names))
    };
    names_by_change.into_iter().map(format_line).chain(migration).collect()
}

/// Returns the scope directories in which the plan changes a root or a file.
pub fn list_changed_scopes(compilation: &Compilation) -> Vec<&ScopeDirectory> {
    let workspace = &compilation.workspace;
    // A worktree may lie inside its main checkout, so a step belongs to the innermost scope.
    let find_scope_index = |step: &Step| {
        let path = step.op.get_path();
        let is_inside = |scope: &ScopeDirectory| {
            path.starts_with(&scope.path)
                && !workspace.directories.home.starts_with(&scope.path)
                && ![&workspace.manifest_file, &workspace.lock_file]
                    .iter()
                    .any(|file| path == *file)
                && !path.starts_with(&workspace.library)
                && scope.repository.as_ref().is_none_or(|found| found.exclude_file != path)
        };
        let scopes = workspace.scopes.iter().enumerate().filter(|(_, scope)| is_inside(scope));
        Some(scopes.max_by_key(|(_, scope)| scope.path.as_str().len())?.0)
    };
    let indexes: BTreeSet<_> =
        compilation.plan.iter_changes().filter_map(find_scope_index).collect();
    indexes.into_iter().map(|index| &workspace.scopes[index]).collect()
}

fn describe_item_change(
    compilation: &Compilation,
    id: &ItemId,
    old: Option<&LockedItem>,
    new: Option<&LockedItem>,
) -> String {
    let index = compilation.inventory.find_index(id.kind, &id.name);
    let decision = index.map(|index| &compilation.resolution.decisions[index]);
    let Some(mode) = decision
        .filter(|decision| decision.selected_copy.is_some() || new.is_some())
        .map(|decision| decision.get_reported_mode())
    else {
        return "removed".to_owned();
    };
    // The lock omits most resident items.
    let get_mode = |locked: Option<&LockedItem>| locked.map_or(Mode::Resident, |item| item.mode);
    match (old, new) {
        (None, Some(new)) if new.source.is_some() => format!("installed as {mode}"),
        _ if get_mode(old) != get_mode(new) => format!("now {mode}"),
        (Some(old), Some(new)) if old.hash != new.hash => "content changed".to_owned(),
        (Some(old), Some(new)) if old.roots != new.roots => "roots changed".to_owned(),
        (Some(_), Some(_)) => "source changed".to_owned(),
        (None, _) => "newly locked".to_owned(),
        (_, None) => "no longer locked".to_owned(),
    }
}
