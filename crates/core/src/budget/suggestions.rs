//! Suggests manifest rules that would bring a listing within its budget.

use std::collections::{BTreeMap, HashSet};

use skillc_harness::{ItemKind, ListingEntry};
use skillc_manifest::name::is_slug;
use skillc_manifest::{GroupIndex, Mode, quote_if_needed, quote_string};

use super::constraint::{ListingSize, Measurement};
use crate::context::CompileContext;
use crate::placement::{DescriptionOwner, MIN_DESCRIPTION_CHARS};
use crate::resolve::Resolution;

/// Estimated size of the stub of a new lazy group whose description has `MIN_DESCRIPTION_CHARS`.
const ESTIMATED_STUB_CHARS: usize = MIN_DESCRIPTION_CHARS + 25;
const MAX_SUGGESTIONS: usize = 4;

/// The items to which a suggested rule assigns a mode.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum RuleTarget<'a> {
    Item(&'a str),
    Group(GroupIndex),
    /// A new group of the items whose names start with this word and a hyphen.
    NamePrefix(ItemKind, &'a str),
    Plugin(&'a str),
    Default,
}

/// Returns manifest rules with their savings: first the smallest that eliminate `overrun` alone,
/// then the rest by descending saving.
pub(super) fn suggest_rules(
    context: &CompileContext,
    resolution: &Resolution,
    measurement: &Measurement,
    overrun: ListingSize,
) -> Vec<(String, ListingSize)> {
    let mut gross_savings: BTreeMap<(RuleTarget, Mode), ListingSize> = BTreeMap::new();
    for (entry, owner) in &measurement.entries {
        for (target, mode) in list_hiding_rules(resolution, entry, owner.as_ref()) {
            let saving = gross_savings.entry((target, mode)).or_default();
            (saving.chars, saving.entry_count) =
                (saving.chars + entry.full_chars, saving.entry_count + 1);
        }
    }
    let compute_net_saving = |((target, mode), saving): ((_, Mode), ListingSize)| {
        let stub_count = usize::from(mode == Mode::Lazy);
        let chars = saving.chars.checked_sub(stub_count * ESTIMATED_STUB_CHARS)?;
        let entries = saving.entry_count.checked_sub(stub_count).filter(|&entries| entries > 0)?;
        Some((target, mode, ListingSize { chars, entry_count: entries }))
    };
    let mut suggestions: Vec<_> =
        gross_savings.into_iter().filter_map(compute_net_saving).collect();
    suggestions.sort_by_key(|(_, mode, saving)| {
        match saving.chars >= overrun.chars && saving.entry_count >= overrun.entry_count {
            true => (false, *mode == Mode::Off, saving.entry_count),
            false => (true, false, usize::MAX - saving.chars),
        }
    });
    let lines = suggestions.into_iter().filter_map(|(rule_target, mode, saving)| {
        Some((rule_target.format_rule(context, resolution, mode)?, saving))
    });
    lines.take(MAX_SUGGESTIONS).collect()
}

fn list_hiding_rules<'a>(
    resolution: &'a Resolution,
    entry: &'a ListingEntry,
    owner: Option<&DescriptionOwner>,
) -> Vec<(RuleTarget<'a>, Mode)> {
    let Some(&DescriptionOwner::Item(index)) = owner else { return Vec::new() };
    let (id, decision) = (&resolution.inventory.items[index].id, &resolution.decisions[index]);
    if !decision.mode.is_installed() {
        return Vec::new();
    }
    let could_be_lazy = decision.rejected_mode.is_none();
    let mode = if could_be_lazy { Mode::Lazy } else { Mode::Off };
    let mut rules = vec![(RuleTarget::Item(&id.name), Mode::Off)];
    if decision.exception.as_deref().is_some_and(|rule| rule.mode.is_some()) {
        return rules;
    }
    rules.extend(decision.groups.iter().map(|&group| (RuleTarget::Group(group), mode)));
    if let Some(plugin) = &entry.plugin {
        rules.extend(decision.groups.is_empty().then_some((RuleTarget::Plugin(plugin), mode)));
        return rules;
    }
    let name_prefix = id.name.split_once('-').map(|(first_word, _)| first_word);
    rules.extend(
        name_prefix
            .filter(|_| decision.groups.is_empty())
            .map(|first_word| (RuleTarget::NamePrefix(id.kind, first_word), mode)),
    );
    rules.extend(
        (could_be_lazy && id.kind == ItemKind::Skill && decision.reason.line.is_none())
            .then_some((RuleTarget::Default, mode)),
    );
    rules
}

impl RuleTarget<'_> {
    /// Returns the manifest rule that assigns `mode`; `None` if the rule would make the manifest
    /// invalid.
    fn format_rule(
        &self,
        context: &CompileContext,
        resolution: &Resolution,
        mode: Mode,
    ) -> Option<String> {
        let groups = &context.manifest.groups;
        let has_different_mode =
            |group: GroupIndex| groups[group].mode.as_ref().is_some_and(|rule| rule.value != mode);
        let is_skill = |name: &str| resolution.inventory.find_skill_index(name).is_some();
        let format_new_group = |name: String| {
            let is_free = !is_skill(&name) && groups.iter().all(|group| group.name.value != name);
            (is_free && is_slug(&name))
                .then(|| format!("group {} mode={mode}", quote_if_needed(&name)))
        };
        match *self {
            Self::Item(name) => Some(format!("exception {} mode={mode}", quote_if_needed(name))),
            Self::Default => Some(format!("default mode={mode}")),
            Self::Group(group) => {
                let members = resolution.groups[group].items.iter();
                let overlapping: HashSet<_> =
                    members.flat_map(|&item| &resolution.decisions[item].groups).collect();
                let name = &groups[group].name.value;
                let has_conflict = overlapping
                    .into_iter()
                    .any(|&other| other != group && has_different_mode(other))
                    || (mode == Mode::Lazy && is_skill(name));
                (!has_conflict).then(|| format!("group {} mode={mode}", quote_if_needed(name)))
            }
            Self::NamePrefix(kind, first_word) => {
                let prefix = format!("{first_word}-");
                let mut members = resolution
                    .list_items()
                    .filter(|(item, _)| item.id.kind == kind && item.id.name.starts_with(&prefix));
                let has_conflict = members
                    .any(|(_, decision)| decision.groups.iter().copied().any(has_different_mode));
                let group_header =
                    format_new_group(format!("{first_word}-{kind}s")).filter(|_| !has_conflict)?;
                Some(format!("{group_header} {{ {kind}s \"{first_word}-*\" }}"))
            }
            Self::Plugin(id) => {
                let contains_plugin = |group: &GroupIndex| {
                    let mut plugins = resolution.groups[*group].plugins.iter();
                    plugins.any(|&plugin| resolution.inventory.plugins[plugin].plugin.id == id)
                };
                if let Some(group) = groups
                    .indices()
                    .filter(contains_plugin)
                    .find(|&group| has_different_mode(group))
                {
                    return Self::Group(group).format_rule(context, resolution, mode);
                }
                let group_header =
                    format_new_group(format!("{}-plugin", id.split('@').next()?.to_lowercase()))?;
                Some(format!("{group_header} {{ plugins {} }}", quote_string(id)))
            }
        }
    }
}
