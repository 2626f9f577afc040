//! The contents of the initial manifest, and the revisions that a conflict or the target requires.

use super::plugins::PluginSuite;
use skillc_core::item::ItemIndex;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use skillc_core::Compilation;
use skillc_disk::access::find_denials;
use skillc_harness::ItemKind;
use skillc_manifest::Mode;
use skillc_text::grouping::{self, MIN_GROUP_SIZE};

use super::exceptions::{self, Exception, Exceptions};
use super::inputs::{InitInputs, ResidentListing};
use super::names::NameAllocator;
use super::usage_patterns::UsagePattern;

/// No stub is smaller. It bounds the number of groups in the first draft.
const MIN_STUB_TOKENS: usize = 20;
/// Agents and commands get a stub if they take more than this share of the target.
const MAX_RESIDENT_PERCENT: usize = 15;

/// The default value hides nothing. Skills are indexes into `InitInputs::skills`.
#[derive(Default)]
pub(super) struct ManifestDraft {
    /// Whether skills are lazy by default.
    pub hides_items: bool,
    /// Sorted by the number of lazy members, largest first. The names are valid and unique.
    pub groups: Vec<DraftGroup>,
    /// The number of groups that were omitted to meet the target.
    pub omitted_group_count: usize,
    /// The kinds, of agents and commands, that share a stub.
    pub lazy_kinds: Vec<ItemKind>,
    /// If there is any, the manifest has `grant-reads #false`.
    pub read_only_settings: Vec<Utf8PathBuf>,
    pub catalogue_tokens: Option<usize>,
    exceptions: Exceptions,
}

pub(super) struct DraftGroup {
    pub name: String,
    pub members: GroupMembers,
}

pub(super) enum GroupMembers {
    Skills(Vec<usize>),
    /// An index into `InitInputs::plugins`.
    Plugin(usize),
}

impl ManifestDraft {
    pub fn with_lazy_items(inputs: &InitInputs, target_tokens: usize) -> Self {
        let proposals = grouping::propose_groups(&inputs.to_grouping_items()).into_iter();
        let skill_groups = proposals.map(|group| (group.name, GroupMembers::Skills(group.members)));
        let plugins = inputs.plugins.iter().enumerate();
        let plugin_groups =
            plugins.map(|(index, suite)| (suite.name.clone(), GroupMembers::Plugin(index)));
        let mut names = NameAllocator(inputs.list_reserved_names());
        let groups = skill_groups
            .chain(plugin_groups)
            .map(|(name, members)| DraftGroup { name: names.allocate_name(&name), members })
            .collect();
        let mut draft = Self {
            hides_items: true,
            groups,
            exceptions: exceptions::compute_usage_exceptions(inputs),
            ..Self::default()
        };
        draft.rank_groups(inputs);
        draft.truncate_groups(target_tokens / MIN_STUB_TOKENS);
        draft.set_lazy_kinds(inputs, &[ItemKind::Agent, ItemKind::Command], target_tokens);
        draft
    }

    /// Adds exceptions, or else `grant-reads #false`, for the conflicts of `compilation`. Returns
    /// whether the draft changed.
    pub fn avoid_conflicts(&mut self, inputs: &InitInputs, compilation: &Compilation) -> bool {
        let mut added = exceptions::compute_conflict_exceptions(inputs, &compilation.findings);
        added.retain(|item, _| {
            self.exceptions.get(item).is_none_or(|old| old.mode != Mode::Resident)
        });
        if !added.is_empty() {
            self.exceptions.append(&mut added);
            self.rank_groups(inputs);
            return true;
        }
        if !self.read_only_settings.is_empty() {
            return false;
        }
        let settings_steps = compilation.plan.steps.iter().filter(|step| step.edits.is_some());
        let ops: Vec<_> = settings_steps.map(|step| &step.op).collect();
        let denials = find_denials(&ops).into_iter();
        self.read_only_settings =
            denials.map(|denial| ops[denial.op_index].get_path().to_owned()).collect();
        !self.read_only_settings.is_empty()
    }

    /// Removes agents from `lazy_kinds`. Returns whether they were in it.
    pub fn keep_agents_resident(&mut self, inputs: &InitInputs, target_tokens: usize) -> bool {
        let were_lazy = self.lazy_kinds.contains(&ItemKind::Agent);
        if were_lazy {
            self.set_lazy_kinds(inputs, &[ItemKind::Command], target_tokens);
        }
        were_lazy
    }

    /// Leaves the members of all but the first `max_count` groups to the default stub. Returns
    /// whether any group was removed.
    pub fn truncate_groups(&mut self, max_count: usize) -> bool {
        let excess_count = self.groups.len().saturating_sub(max_count);
        self.groups.truncate(max_count);
        self.omitted_group_count += excess_count;
        excess_count > 0
    }

    pub fn list_ungrouped_skills(&self, inputs: &InitInputs) -> Vec<usize> {
        let members = self.groups.iter().flat_map(|group| match &group.members {
            GroupMembers::Skills(skills) => &skills[..],
            GroupMembers::Plugin(_) => &[],
        });
        let grouped: BTreeSet<_> = members.collect();
        (0..inputs.skills.len()).filter(|skill| !grouped.contains(skill)).collect()
    }

    /// Returns the plugins that have a group, and then the others.
    pub fn partition_plugins<'a>(&self, inputs: &'a InitInputs) -> [Vec<&'a PluginSuite>; 2] {
        let mut partitions = [Vec::new(), Vec::new()];
        for (index, suite) in inputs.plugins.iter().enumerate() {
            let has_group = self.groups.iter().any(
                |group| matches!(group.members, GroupMembers::Plugin(plugin) if plugin == index),
            );
            partitions[usize::from(!has_group)].push(suite);
        }
        partitions
    }

    /// Returns the items of `kind` in the plugins that have no group, unless they have an exception.
    pub fn list_ungrouped_plugin_items(
        &self,
        inputs: &InitInputs,
        kind: ItemKind,
    ) -> Vec<ItemIndex> {
        let [_, ungrouped] = self.partition_plugins(inputs);
        let items = ungrouped.into_iter().flat_map(|suite| suite.items.iter().copied());
        items
            .filter(|item| {
                inputs.get_item_id(*item).kind == kind && !self.exceptions.contains_key(item)
            })
            .collect()
    }

    /// Whether a stub would stand for `skill`.
    pub fn is_lazy(&self, inputs: &InitInputs, skill: usize) -> bool {
        let skill = &inputs.skills[skill];
        self.hides_items
            && skill.lazy_mode != Mode::Manual
            && !self.exceptions.contains_key(&skill.item_index)
    }

    /// Returns the exceptions, including those for the ungrouped skills if they are too few for
    /// the default stub.
    pub fn list_exceptions(&self, inputs: &InitInputs) -> Exceptions {
        let mut exceptions = self.exceptions.clone();
        let mut ungrouped = self.list_ungrouped_skills(inputs);
        ungrouped.retain(|&skill| self.is_lazy(inputs, skill));
        let mut ungrouped: Vec<_> =
            ungrouped.iter().map(|&skill| inputs.skills[skill].item_index).collect();
        if self.hides_items {
            ungrouped.extend(self.list_ungrouped_plugin_items(inputs, ItemKind::Skill));
        }
        if ungrouped.len() < MIN_GROUP_SIZE {
            let exception = Exception::with_resident_mode("Too few other skills for a stub".into());
            exceptions.extend(ungrouped.into_iter().map(|item| (item, exception.clone())));
        }
        exceptions
    }

    /// Returns, for each project, the lazy skills that are used only there.
    pub fn compute_scopes<'a>(
        &self,
        inputs: &'a InitInputs,
    ) -> BTreeMap<&'a Utf8Path, BTreeSet<ItemIndex>> {
        let exceptions = self.list_exceptions(inputs);
        let is_lazy = |item: &ItemIndex| match inputs.find_skill_index(*item) {
            Some(skill) => self.is_lazy(inputs, skill),
            None => {
                self.hides_items && inputs.plugins.iter().any(|suite| suite.items.contains(item))
            }
        };
        let mut scopes = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, pattern) in &inputs.usage_patterns.by_skill {
            if let UsagePattern::SingleProject(directory) = pattern
                && let Some(item) = inputs.find_named_item(name).filter(is_lazy)
                && !exceptions.contains_key(&item)
            {
                scopes.entry(directory.as_path()).or_default().insert(item);
            }
        }
        scopes
    }

    /// Sorts the groups by their number of lazy members, and removes those with too few for a stub.
    fn rank_groups(&mut self, inputs: &InitInputs) {
        let mut groups = std::mem::take(&mut self.groups);
        let count_lazy = |group: &DraftGroup| match &group.members {
            GroupMembers::Skills(skills) => {
                skills.iter().filter(|&&skill| self.is_lazy(inputs, skill)).count()
            }
            GroupMembers::Plugin(plugin) => {
                let items = inputs.plugins[*plugin].items.iter();
                items.filter(|item| !self.exceptions.contains_key(item)).count()
            }
        };
        groups.retain(|group| count_lazy(group) >= MIN_GROUP_SIZE);
        groups.sort_by_cached_key(|group| Reverse(count_lazy(group)));
        self.groups = groups;
    }

    /// Sets `lazy_kinds` to those of `kinds` that have listed items, if these are many and costly
    /// enough for a stub in some harness. Items in regular use do not count.
    fn set_lazy_kinds(&mut self, inputs: &InitInputs, kinds: &[ItemKind], target_tokens: usize) {
        let list_costly_kinds = |ResidentListing { listing, .. }: &ResidentListing| {
            let entries = listing.entries.iter().chain(&listing.agents).filter(|entry| {
                let is_exempt = |item| self.exceptions.contains_key(&item);
                kinds.contains(&entry.kind)
                    && !inputs.find_named_item(&entry.name).is_some_and(is_exempt)
            });
            let (kinds, chars): (Vec<_>, Vec<_>) =
                entries.map(|entry| (entry.kind, entry.full_chars)).unzip();
            let tokens = listing.ratio.estimate_tokens(chars.iter().sum());
            (kinds.len() >= MIN_GROUP_SIZE
                && tokens > target_tokens.saturating_mul(MAX_RESIDENT_PERCENT) / 100)
                .then_some(kinds)
        };
        let listed: Vec<_> =
            inputs.resident_listings.iter().filter_map(list_costly_kinds).flatten().collect();
        self.lazy_kinds = kinds.iter().copied().filter(|kind| listed.contains(kind)).collect();
    }
}
