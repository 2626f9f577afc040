//! Builds the findings about resolved modes: missing items, items that stay installed, and lost
//! features.

use std::collections::BTreeMap;

use skillc_harness::ItemKind;
use skillc_manifest::{DEFAULT_STUB, Mode};
use skillc_text::format::{format_count, format_truncated_list, quote_shell_word};

use super::model::{Decision, Resolution};
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::ItemIndex;
use crate::scan::{Inventory, Item};

const MAX_LISTED_NAMES: usize = 4;

pub(super) fn collect_findings(
    context: &CompileContext,
    inventory: &Inventory,
    resolution: &Resolution,
) -> Vec<Finding> {
    let decided_items = || inventory.items.iter().zip(&resolution.decisions);
    let mut findings: Vec<_> = decided_items()
        .filter_map(|(item, decision)| report_missing_item(context, inventory, item, decision))
        .collect();
    let library = &context.workspace.library;
    if inventory.scanned.resolve_entry(library).is_none()
        && findings.iter().filter(|finding| finding.code == FindingCode::Missing).count() > 1
    {
        let missing = findings
            .extract_if(.., |finding| finding.code == FindingCode::Missing)
            .map(|finding| finding.title);
        let title =
            format!("the library {} does not exist", context.workspace.format_path(library));
        let finding = Finding::new(Level::Problem, FindingCode::Missing, title)
            .with_details(missing.collect::<Vec<_>>());
        findings.push(finding.with_fix("check `library` and XDG_DATA_HOME; on a new machine, install these skills, then run `skillc apply`"));
    }
    findings.extend(
        decided_items().filter_map(|(item, decision)| report_uninstalled_item(item, decision)),
    );
    findings.extend(report_unknown_conflict_names(context, inventory));
    findings.extend(report_nested_items(context, inventory, resolution));
    findings.extend(report_rejected_modes(decided_items()));
    findings.extend(report_ignored_allowed_tools(decided_items()));
    findings.extend(report_hidden_callees(context, inventory, resolution));
    findings
}

fn report_missing_item(
    context: &CompileContext,
    inventory: &Inventory,
    item: &Item,
    decision: &Decision,
) -> Option<Finding> {
    // An item that its source has not yet installed is reported with that source.
    let is_pinned = item
        .locked
        .as_ref()
        .is_some_and(|locked| inventory.lock.get_pinning_source(locked).is_some());
    if decision.selected_copy.is_some() || decision.is_unmanaged || is_pinned {
        return None;
    }
    let exception = decision.exception.as_deref();
    let is_optional = exception.is_some_and(|exception| exception.optional)
        || decision.groups.iter().any(|&group| context.manifest.groups[group].optional);
    if item.locked.is_some() && !is_optional {
        let name = quote_shell_word(&item.id.name);
        let finding = Finding::new(
            Level::Problem,
            FindingCode::Missing,
            format!("{} is locked but missing", item.id),
        );
        return Some(finding.with_fix(format!(
            "install it, remove it with `skillc remove {name}`, or mark it `optional=#true`"
        )));
    }
    let root_entry = item
        .root_entries
        .iter()
        .find(|root_entry| root_entry.canonical_path.is_some() && exception.is_some())?;
    let root = context.workspace.format_path(&context.workspace.roots[root_entry.root_index].path);
    let title = format!("{} is only in {root}, which no managed harness reads", item.id);
    Some(
        Finding::new(Level::Warning, FindingCode::Unmanaged, title)
            .with_fix("add a harness that reads that root to `harnesses`"),
    )
}

/// Reports an item that was removed from its roots but is still in the library. Installers remove
/// only root entries.
fn report_uninstalled_item(item: &Item, decision: &Decision) -> Option<Finding> {
    let was_installed = item.locked.as_ref().is_some_and(|locked| locked.mode.is_installed());
    let is_removed = item.installed_entries.is_empty()
        && item.root_entries.is_empty()
        && decision.mode.is_installed();
    let is_adopted = item.provenance.as_ref().is_some_and(|provenance| provenance.is_adopted());
    (was_installed && is_removed && decision.selected_copy.is_some() && is_adopted).then(|| {
        Finding::new(
            Level::Warning,
            FindingCode::Uninstalled,
            format!("{} was removed from its roots, but the library still has it", item.id),
        )
        .with_fix(format!(
            "`skillc remove {}` uninstalls it; `skillc apply` restores it",
            quote_shell_word(&item.id.name)
        ))
    })
}

/// Reports nested items that some harnesses list although the manifest hides them.
fn report_nested_items(
    context: &CompileContext,
    inventory: &Inventory,
    resolution: &Resolution,
) -> Option<Finding> {
    let (workspace, manifest) = (context.workspace, context.manifest);
    let default_mode = manifest.default_mode.as_ref().map_or(Mode::Resident, |mode| mode.value);
    let directories =
        inventory.unmanaged_directories.iter().filter(|_| default_mode != Mode::Resident);
    let directories = directories
        .filter(|directory| workspace.roots.iter().all(|root| root.path != directory.get_path()));
    let directories = directories.map(|directory| {
        format!("the skills inside {}", workspace.format_path(directory.get_path()))
    });
    let mut is_any_off = default_mode == Mode::Off && directories.clone().next().is_some();
    let nested =
        inventory.items.iter().zip(&resolution.decisions).filter_map(|(item, decision)| {
            let canonical = decision
                .get_selected_copy(item)
                .filter(|_| {
                    item.id.kind == ItemKind::Skill
                        && !item.is_from_plugin()
                        && !decision.mode.is_installed()
                        && item
                            .library_entry
                            .as_ref()
                            .is_none_or(|entry| entry.get_symlink_target().is_some())
                })?
                .canonical
                .get_path();
            if workspace.find_root_index(canonical).is_some() {
                return None;
            }
            let outer = canonical
                .ancestors()
                .skip(1)
                .find(|outer| workspace.find_root_index(outer).is_some())?;
            let stays_installed = inventory
                .find_skill_index(outer.file_name()?)
                .is_none_or(|outer| resolution.decisions[outer].mode.is_installed());
            is_any_off |= stays_installed && decision.mode == Mode::Off;
            stays_installed
                .then(|| format!("{}, which is inside {}", item.id, workspace.format_path(outer)))
        });

    let details: Vec<_> = directories.chain(nested).collect();
    // A listed lazy skill only costs tokens, but a listed `off` skill contradicts the manifest.
    let finding = Finding::new(
        if is_any_off { Level::Problem } else { Level::Warning },
        FindingCode::Nested,
        "harnesses that scan subdirectories still list entries that skillc cannot hide",
    );
    finding
        .with_details(details)
        .with_fix("keep the directory outside the root, and symlink each of its entries separately")
        .filter_has_details()
}

fn report_unknown_conflict_names<'a>(
    context: &'a CompileContext,
    inventory: &'a Inventory,
) -> impl Iterator<Item = Finding> + 'a {
    let is_known = |name: &str| {
        name.contains('.')
            || name == DEFAULT_STUB
            || context.manifest.groups.iter().any(|group| group.name.value == name)
            || inventory.items.iter().any(|item| &*item.id.name == name)
            || inventory.managed_entries.iter().any(|entry| entry.get_name() == name)
    };
    let requested_names =
        context.conflict_policy.keep_edits.iter().chain(&context.conflict_policy.overwrite);
    requested_names.filter(move |name| !is_known(name)).map(|name| {
        Finding::new(
            Level::Warning,
            FindingCode::UnknownChoice,
            format!("no skill or stub named `{name}` is in conflict"),
        )
        .with_fix("use the name that the conflict's `fix:` line gives")
    })
}

fn report_rejected_modes<'a>(
    decided_items: impl Iterator<Item = (&'a Item, &'a Decision)>,
) -> Option<Finding> {
    let mut names_by_cause: BTreeMap<(Mode, &str), Vec<&str>> = BTreeMap::new();
    for (item, decision) in decided_items {
        // A plugin's item that no client lists is not worth a note.
        let is_listed = !item.is_from_plugin() || decision.mode == Mode::NameOnly;
        if let Some((_, cause)) = decision.rejected_mode.as_ref().filter(|_| is_listed) {
            names_by_cause
                .entry((decision.get_reported_mode(), cause))
                .or_default()
                .push(&item.id.name);
        }
    }
    let total_count =
        Some(names_by_cause.values().map(Vec::len).sum()).filter(|&total_count| total_count > 0)?;
    let title = format!(
        "{} must be invoked by a harness, and will stay installed",
        format_count(total_count, "item")
    );
    let format_line = |((mode, cause), names): (&(Mode, &str), &Vec<&str>)| {
        format!("{mode}, as {cause}: {}", format_truncated_list(names, MAX_LISTED_NAMES))
    };
    let finding = Finding::new(Level::Note, FindingCode::KeptInstalled, title)
        .with_details(names_by_cause.iter().map(format_line));
    Some(finding.with_fix("to move such a skill to the library anyway: `exception NAME mode=lazy`"))
}

fn report_ignored_allowed_tools<'a>(
    decided_items: impl Iterator<Item = (&'a Item, &'a Decision)>,
) -> Option<Finding> {
    let loses_tools = |(item, decision): &(&Item, &Decision)| {
        decision.mode.is_plain_text()
            && !item.is_from_plugin()
            && decision
                .get_selected_copy(item)
                .is_some_and(|item_copy| !item_copy.content.frontmatter.allowed_tools.is_empty())
    };
    let names: Vec<_> = decided_items.filter(loses_tools).map(|(item, _)| &item.id.name).collect();
    let title = format!(
        "`allowed-tools` has no effect in {} read as plain text",
        format_count(names.len(), "skill")
    );
    let finding = Finding::new(Level::Note, FindingCode::AllowedTools, title)
        .with_details([format_truncated_list(&names, MAX_LISTED_NAMES)]);
    (!names.is_empty())
        .then(|| finding.with_fix("to avoid the permission prompts: `skillc mode NAME name-only`"))
}

fn report_hidden_callees(
    context: &CompileContext,
    inventory: &Inventory,
    resolution: &Resolution,
) -> Option<Finding> {
    let (items, decisions) = (&inventory.items, &resolution.decisions);
    let mut callers: BTreeMap<ItemIndex, Vec<&str>> = BTreeMap::new();
    for (item, decision) in
        items.iter().zip(decisions).filter(|(_, decision)| decision.mode.is_installed())
    {
        let calls =
            decision.get_selected_copy(item).into_iter().flat_map(|copy| &copy.content.calls);
        for callee in calls.filter_map(|name| inventory.find_skill_index(name)) {
            // A caller that also references the sibling path can still read the skill.
            let has_path = || {
                decision.get_selected_copy(item).is_some_and(|item_copy| {
                    item_copy.content.list_sibling_names().contains(&*items[callee].id.name)
                })
            };
            let mode = decisions[callee].mode;
            let has_forwarder = mode == Mode::Lazy && !context.workspace.is_project();
            if !mode.is_installed() && !has_forwarder && !has_path() {
                callers.entry(callee).or_default().push(&item.id.name);
            }
        }
    }
    let format_line = |(&callee, names): (&ItemIndex, &Vec<&str>)| {
        format!(
            "{} ({}) is called by {}",
            items[callee].id.name,
            decisions[callee].mode,
            format_truncated_list(names, MAX_LISTED_NAMES)
        )
    };
    let title = format!(
        "visible skills or agents call {} by name",
        format_count(callers.len(), "hidden skill")
    );
    let finding = Finding::new(Level::Warning, FindingCode::HiddenCallee, title)
        .with_details(callers.iter().map(format_line));
    (!callers.is_empty())
        .then(|| finding.with_fix("keep a callee callable with `skillc mode NAME name-only`"))
}
