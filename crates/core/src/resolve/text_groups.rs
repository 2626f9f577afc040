//! Resolves the global text groups, and the items that each scope uses and hides.

use std::collections::BTreeMap;
use std::sync::Arc;

use skillc_manifest::{DEFAULT_STUB, Diagnostic, GroupIndex, Mode, Scope, ScopeUse, Spanned};

use super::matching::{find_item_by_name, list_item_names, report_unknown};
use super::model::{DescriptionLimit, Members, Resolution, ScopeDecision, TextGroup};
use super::native::NativeRequirements;
use super::plugins::check_plugin_is_enabled;
use crate::context::CompileContext;
use crate::item::ItemIndex;
use crate::reason::Reason;
use crate::scan::{Inventory, Item};

pub(super) fn resolve_text_groups_and_scopes(
    context: &CompileContext,
    inventory: &Inventory,
    requirements: &NativeRequirements,
    resolution: &mut Resolution,
    errors: &mut Vec<Diagnostic>,
) {
    resolution.text_groups = build_global_text_groups(context, resolution);
    let groups = context.manifest.groups.iter().map(|group| group.name.value.as_str());
    let list_known_names =
        || list_item_names(inventory, None).into_iter().chain(groups.clone()).collect();
    // Validate scopes even if their directory is missing, so that a manifest's validity does not
    // depend on the machine.
    for scope in &context.manifest.scopes {
        for name in scope.uses.iter().map(|use_rule| &use_rule.name).chain(&scope.hides) {
            if find_members_by_name(context, inventory, resolution, name).is_none() {
                report_unknown("group or skill", name, list_known_names, errors);
            }
        }
        errors.extend(
            scope
                .uses
                .iter()
                .flat_map(|use_rule| validate_use(context, inventory, resolution, use_rule)),
        );
    }
    for directory in &context.workspace.scopes {
        let mut decision = ScopeDecision::default();
        for scope in directory.rule_indexes.iter().map(|&rule| &context.manifest.scopes[rule]) {
            add_uses(context, inventory, requirements, resolution, scope, &mut decision);
            add_hides(context, inventory, resolution, scope, &mut decision);
        }
        resolution.scopes.push(decision);
    }
}

fn build_global_text_groups(context: &CompileContext, resolution: &Resolution) -> Vec<TextGroup> {
    let mut text_groups: BTreeMap<(Option<GroupIndex>, Mode), TextGroup> = BTreeMap::new();
    let get_group_mode =
        |group: GroupIndex| context.manifest.groups[group].mode.as_ref().map(|mode| mode.value);
    let mut add_member = |groups: &[GroupIndex],
                          mode: Mode,
                          reason: &Arc<Reason>,
                          member: ItemIndex| {
        let mut owning_groups: Vec<_> =
            groups.iter().filter(|&&g| get_group_mode(g) == Some(mode)).map(|&g| Some(g)).collect();
        if owning_groups.is_empty() {
            owning_groups.push(None);
        }
        for group in owning_groups {
            let name =
                group.map_or(DEFAULT_STUB, |group| &context.manifest.groups[group].name.value);
            let create_text_group = || TextGroup {
                name: name.to_owned(),
                mode,
                group,
                written_description: group
                    .and_then(|group| context.manifest.groups[group].description.clone()),
                members: Vec::new(),
                summary: Default::default(),
                reason: Arc::clone(reason),
            };
            text_groups.entry((group, mode)).or_insert_with(create_text_group).members.push(member);
        }
    };
    for (index, decision) in resolution.decisions.iter_enumerated() {
        let mode = decision.get_reported_mode();
        if mode.is_plain_text()
            && decision.selected_copy.is_some()
            && resolution.is_item_loaded(index)
        {
            add_member(&decision.groups, mode, &decision.reason, index);
        }
    }
    text_groups.into_values().filter(|text_group| !text_group.members.is_empty()).collect()
}

/// Returns the index and members of group `name`, or else the single item `name`; `None` if `name`
/// is unknown.
fn find_members_by_name(
    context: &CompileContext,
    inventory: &Inventory,
    resolution: &Resolution,
    name: &Spanned<String>,
) -> Option<(Option<GroupIndex>, Members)> {
    let groups = &context.manifest.groups;
    if let Some(group) = groups.position(|group| group.name.value == name.value) {
        return Some((Some(group), resolution.groups[group].clone()));
    }
    let is_optional =
        || context.manifest.exceptions.iter().any(|e| e.optional && e.name.value == name.value);
    match find_item_by_name(inventory, &name.value) {
        None if !is_optional()
            && !inventory.lock.plugins.contains(&name.value)
            && name.value != DEFAULT_STUB =>
        {
            None
        }
        item => Some((None, Members { items: item.into_iter().collect(), ..Members::default() })),
    }
}

fn validate_use(
    context: &CompileContext,
    inventory: &Inventory,
    resolution: &Resolution,
    use_rule: &ScopeUse,
) -> Vec<Diagnostic> {
    let Some((group, members)) =
        find_members_by_name(context, inventory, resolution, &use_rule.name)
    else {
        return Vec::new();
    };
    // A scope enables only the plugins that it uses as a whole.
    let is_plugin_used = |item: ItemIndex| {
        inventory.items[item]
            .plugin_origins
            .iter()
            .any(|origin| members.plugins.contains(&origin.plugin_index))
    };
    let items = members.items.iter().filter(|&&item| !is_plugin_used(item));
    let mut errors: Vec<_> =
        items.filter_map(|&item| check_plugin_is_enabled(resolution, item)).collect();
    if group.is_none() && use_rule.mode == Mode::Lazy {
        let error = Diagnostic::from_title("a stub represents a group, not a single skill");
        errors.push(error.with_fix("remove `mode=lazy`, or put the skill in a group and use that"));
    }
    errors.into_iter().map(|error| error.with_label(&use_rule.name.span, "used here")).collect()
}

fn add_uses(
    context: &CompileContext,
    inventory: &Inventory,
    requirements: &NativeRequirements,
    resolution: &mut Resolution,
    scope: &Scope,
    scope_decision: &mut ScopeDecision,
) {
    let limit = DescriptionLimit::from_budget(&scope.budget);
    for ScopeUse { name, mode } in &scope.uses {
        let Some((group, members)) = find_members_by_name(context, inventory, resolution, name)
        else {
            continue;
        };
        let reason = Reason::new(format!("a scope uses {}", name.value), Some(name.span.line));
        let mut text_members = Vec::new();
        for &item in &members.items {
            let is_loaded = resolution.is_item_loaded(item);
            let decision = &mut resolution.decisions[item];
            if decision.selected_copy.is_none() {
                continue;
            }
            if let Some(limit) = &limit {
                DescriptionLimit::lower_limit(
                    &mut decision.description_limit,
                    limit.max_chars,
                    || Arc::clone(&limit.reason),
                );
            }
            let installed_mode = match mode.is_plain_text() {
                true if is_loaded && (decision.mode.is_installed() || decision.mode == *mode) => {
                    continue;
                }
                true if is_hidden_by_plugin(&inventory.items[item]) => continue,
                true => requirements.find_fallback_mode(item, decision).map(|(mode, _)| mode),
                false => Some(*mode),
            };
            match installed_mode {
                Some(mode) => drop(scope_decision.items.insert(item, (mode, Arc::clone(&reason)))),
                None => text_members.push(item),
            }
        }
        for &plugin in &members.plugins {
            scope_decision.plugins.insert(plugin, (true, Arc::clone(&reason)));
        }
        let is_same_text_group =
            |text_group: &TextGroup| text_group.name == name.value && text_group.mode == *mode;
        if !text_members.is_empty()
            && !resolution
                .text_groups
                .iter()
                .chain(&scope_decision.text_groups)
                .any(is_same_text_group)
        {
            scope_decision.text_groups.push(TextGroup {
                name: name.value.clone(),
                mode: *mode,
                group,
                written_description: group
                    .and_then(|group| context.manifest.groups[group].description.clone()),
                members: text_members,
                summary: Default::default(),
                reason,
            });
        }
    }
}

/// Whether `item` is a plugin's, and only the user may invoke it.
fn is_hidden_by_plugin(item: &Item) -> bool {
    item.is_from_plugin() && item.copies[0].content.frontmatter.is_user_only
}

fn add_hides(
    context: &CompileContext,
    inventory: &Inventory,
    resolution: &Resolution,
    scope: &Scope,
    scope_decision: &mut ScopeDecision,
) {
    for name in &scope.hides {
        let Some((_, members)) = find_members_by_name(context, inventory, resolution, name) else {
            continue;
        };
        let reason = Reason::new(format!("a scope hides {}", name.value), Some(name.span.line));
        let is_visible = |item: &ItemIndex| {
            resolution.decisions[*item].selected_copy.is_some()
                && resolution.decisions[*item].mode.is_installed()
                && !scope_decision.items.contains_key(item)
        };
        let visible: Vec<ItemIndex> = members.items.into_iter().filter(is_visible).collect();
        scope_decision
            .hidden_items
            .extend(visible.into_iter().map(|item| (item, Arc::clone(&reason))));
        for plugin in members.plugins {
            scope_decision.plugins.entry(plugin).or_insert((false, Arc::clone(&reason)));
        }
        if resolution
            .text_groups
            .iter()
            .any(|text_group| text_group.mode == Mode::Lazy && text_group.name == name.value)
        {
            scope_decision.hidden_stubs.insert(name.value.clone(), reason);
        }
    }
}
