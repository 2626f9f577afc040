//! Resolves the mode of each item, in order of precedence: exception, group, default.

use std::fmt::Display;
use std::sync::Arc;

use oxc_index::IndexVec;
use skillc_harness::ItemKind;
use skillc_manifest::{Diagnostic, Group, GroupIndex, Mode};

use super::copy_selection;
use super::matching::{find_item_by_name, list_item_names, report_unknown};
use super::model::{Decision, DescriptionLimit, Resolution};
use crate::context::CompileContext;
use crate::provenance::Provenance;
use crate::reason::Reason;
use crate::scan::{Inventory, Item};
use crate::workspace::RootRole;

pub(super) fn resolve_item_modes(
    context: &CompileContext,
    inventory: &Inventory,
    resolution: &mut Resolution,
    errors: &mut Vec<Diagnostic>,
) {
    let manifest = context.manifest;
    let default_decision = Decision {
        mode: Mode::Resident,
        reason: Reason::new("resident, because the manifest sets no other mode", None),
        rejected_mode: None,
        groups: Vec::new(),
        exception: None,
        is_lazy_in_place: false,
        overrides_builtin: false,
        description_limit: None,
        selected_copy: None,
        is_unmanaged: false,
        conflict: None,
    };
    let mut decisions = oxc_index::index_vec![default_decision; inventory.items.len()];
    for (group, members) in resolution.groups.iter_enumerated() {
        members.items.iter().for_each(|&item| decisions[item].groups.push(group));
    }
    for exception in &manifest.exceptions {
        match find_item_by_name(inventory, &exception.name.value) {
            Some(item) => decisions[item].exception = Some(Box::new(exception.clone())),
            None if exception.optional
                || inventory.lock.plugins.contains(&exception.name.value) => {}
            None => report_unknown(
                "skill",
                &exception.name,
                || list_item_names(inventory, None),
                errors,
            ),
        }
    }

    let default_assignment = manifest.default_mode.as_ref().map(|mode| {
        (
            mode.value,
            Reason::new(format!("the default mode is {}", mode.value), Some(mode.span.line)),
        )
    });
    let group_assignments: IndexVec<GroupIndex, _> =
        manifest.groups.iter().map(get_group_mode).collect();
    let global_limit = DescriptionLimit::from_budget(&manifest.budget);
    let group_limits: IndexVec<GroupIndex, _> =
        manifest.groups.iter().map(|group| DescriptionLimit::from_budget(&group.budget)).collect();
    for (item, decision) in inventory.items.iter().zip(&mut decisions) {
        let exception = decision.exception.as_deref();
        let exception_assignment = exception.and_then(|exception| {
            let (name, mode) = (&exception.name, exception.mode?);
            Some((
                mode,
                Reason::new(format!("exception {} is {mode}", name.value), Some(name.span.line)),
            ))
        });
        let assignment = exception_assignment
            .or_else(|| {
                resolve_group_mode(context, &decision.groups, &group_assignments, &item.id, errors)
            })
            .or_else(|| {
                default_assignment.clone().filter(|(mode, _)| takes_default_mode(item, *mode))
            });
        if let Some((mode, reason)) = assignment {
            (decision.mode, decision.reason) = (mode, reason);
        }
        let global_limit = global_limit.iter().filter(|_| item.id.kind != ItemKind::Agent);
        for limit in global_limit
            .chain(decision.groups.iter().filter_map(|&group| group_limits[group].as_ref()))
        {
            DescriptionLimit::lower_limit(&mut decision.description_limit, limit.max_chars, || {
                Arc::clone(&limit.reason)
            });
        }
        if item.is_from_plugin() {
            decision.selected_copy = Some(0);
            continue;
        }
        let (selected_copy, conflict) =
            copy_selection::select_copy(context, inventory, item, exception);
        decision.conflict = conflict.map(Box::new);
        decision.is_unmanaged = is_unmanaged(context, item);
        decision.selected_copy = selected_copy.filter(|_| !decision.is_unmanaged);
    }
    resolution.decisions = decisions;
}

/// Of the default modes, only `lazy` leaves a plugin working as its author expects.
fn takes_default_mode(item: &Item, mode: Mode) -> bool {
    item.id.kind == ItemKind::Skill && (mode == Mode::Lazy || !item.is_from_plugin())
}

fn is_unmanaged(context: &CompileContext, item: &Item) -> bool {
    let workspace = context.workspace;
    let has_no_managed_root = |provenance: &Provenance| {
        provenance.is_adopted()
            && provenance.get_source().is_none()
            && provenance
                .get_entries()
                .keys()
                .all(|path| workspace.find_managed_root_index(path).is_none())
    };
    item.get_library_provenance().is_some_and(has_no_managed_root)
        && item
            .root_entries
            .iter()
            .all(|root_entry| workspace.roots[root_entry.root_index].role != RootRole::Managed)
}

pub(super) type ModeAssignment = Option<(Mode, Arc<Reason>)>;

pub(super) fn get_group_mode(group: &Group) -> ModeAssignment {
    let mode = group.mode.as_ref()?;
    let text = format!("group {} is {}", group.name.value, mode.value);
    Some((mode.value, Reason::new(text, Some(mode.span.line))))
}

/// Returns the mode shared by the `groups` that set one. Appends to `errors` if their modes differ.
pub(super) fn resolve_group_mode(
    context: &CompileContext,
    groups: &[GroupIndex],
    assignments: &IndexVec<GroupIndex, ModeAssignment>,
    subject: &dyn Display,
    errors: &mut Vec<Diagnostic>,
) -> ModeAssignment {
    let mut modes =
        groups.iter().filter_map(|&g| Some((g, context.manifest.groups[g].mode.as_ref()?)));
    let (first, mode) = modes.next()?;
    if let Some((second, other)) = modes.find(|(_, other)| other.value != mode.value) {
        let [a, b] = [first, second].map(|group| &context.manifest.groups[group].name.value);
        let title = format!("groups `{a}` and `{b}` overlap, and their modes differ");
        if !errors.iter().any(|error| error.title == title) {
            let error = Diagnostic::from_title(title)
                .with_label(&mode.span, format!("{subject} is {} here", mode.value))
                .with_label(&other.span, format!("and {} here", other.value));
            errors.push(
                error.with_fix(
                    "`exclude` what they share from one of them, or give it an `exception`",
                ),
            );
        }
    }
    assignments[first].clone()
}
