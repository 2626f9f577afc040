//! Measures one total budget in one harness and scope, and computes the description limits that
//! satisfy it.

use std::cmp::Reverse;
use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use skillc_disk::Snapshot;
use skillc_harness::{Harness, Listing, ListingEntry, ListingFilter};
use skillc_manifest::{Budget, GroupIndex, ListingLimit, Mode};
use skillc_text::strip_examples;

use crate::context::CompileContext;
use crate::generate::build_description;
use crate::placement::{
    DescriptionLimits, DescriptionOwner, MIN_DESCRIPTION_CHARS, shorten_item_description,
};
use crate::reason::Reason;
use crate::resolve::Resolution;

pub(super) struct BudgetConstraint<'a> {
    pub listing_limit: &'a ListingLimit,
    pub is_for_agents: bool,
    pub harness: &'static Harness,
    pub scope: Option<&'a Utf8Path>,
    /// If set, only this group's members and stub are counted.
    pub group_index: Option<GroupIndex>,
}

pub(super) struct Measurement<'a> {
    pub constraint: &'a BudgetConstraint<'a>,
    pub listing: Listing,
    pub entries: Vec<(ListingEntry, Option<DescriptionOwner>)>,
    /// Number of characters subtracted from the size of each entry.
    excluded_chars_per_entry: usize,
}

impl<'a> BudgetConstraint<'a> {
    pub fn list_all(context: &CompileContext<'a>) -> Vec<Self> {
        let scopes =
            context.workspace.scopes.iter().filter(|directory| !directory.rule_indexes.is_empty());
        let mut budgets: Vec<(&Budget, Option<&Utf8Path>, Option<GroupIndex>)> = Vec::new();
        for scope in
            [None].into_iter().chain(scopes.clone().map(|directory| Some(directory.path.as_path())))
        {
            budgets.push((&context.manifest.budget, scope, None));
            budgets.extend(
                context
                    .manifest
                    .groups
                    .iter_enumerated()
                    .map(|(index, group)| (&group.budget, scope, Some(index))),
            );
        }
        for directory in scopes {
            budgets.extend(directory.rule_indexes.iter().map(|&rule| {
                (&context.manifest.scopes[rule].budget, Some(directory.path.as_path()), None)
            }));
        }
        let mut constraints = Vec::new();
        for (budget, scope, group) in budgets {
            let listing_limits = budget
                .catalogue
                .iter()
                .map(|listing_limit| (listing_limit, false))
                .chain(budget.agents.iter().map(|listing_limit| (listing_limit, true)));
            for (listing_limit, is_for_agents) in listing_limits {
                let applies = |harness: &&&Harness| {
                    listing_limit
                        .harness
                        .as_ref()
                        .is_none_or(|required_harness| required_harness.value == harness.id)
                };
                constraints.extend(context.workspace.harnesses.iter().filter(applies).map(
                    |&harness| Self {
                        listing_limit,
                        is_for_agents,
                        harness,
                        scope,
                        group_index: group,
                    },
                ));
            }
        }
        constraints
    }

    pub fn get_budget_name(&self) -> &'static str {
        if self.is_for_agents { "agents" } else { "catalogue" }
    }

    pub fn measure_listing(
        &'a self,
        context: &CompileContext,
        resolution: &Resolution,
        snapshot: &Snapshot,
        owners: &HashMap<Utf8PathBuf, DescriptionOwner>,
    ) -> Measurement<'a> {
        let mut listing = context.workspace.compute_listing(self.harness, snapshot, self.scope);
        // Exclude the project path, so that committed files do not depend on the location of the
        // clone.
        let base_directory = context.workspace.directories.base_directory.as_str();
        let excluded_chars_per_entry =
            if context.workspace.is_project() && listing.format_text().contains(base_directory) {
                base_directory.chars().count()
            } else {
                0
            };
        let entries = std::mem::take(if self.is_for_agents {
            &mut listing.agents
        } else {
            &mut listing.entries
        });
        let entries =
            entries.into_iter().map(|entry| (owners.get(&entry.canonical_path).cloned(), entry));
        let is_counted = |(owner, _): &(Option<DescriptionOwner>, ListingEntry)| {
            let Some(group) = self.group_index else { return true };
            let members = &resolution.groups[group];
            match owner {
                Some(DescriptionOwner::Item(item)) => members.items.contains(item),
                Some(DescriptionOwner::Stub(name)) => {
                    context.manifest.groups[group].name.value == *name
                }
                None => false,
            }
        };
        let entries = entries.filter(is_counted).map(|(owner, entry)| (entry, owner)).collect();
        Measurement { constraint: self, listing, entries, excluded_chars_per_entry }
    }
}

impl Measurement<'_> {
    pub fn get_max_chars(&self) -> Option<usize> {
        let by_tokens = self
            .constraint
            .listing_limit
            .tokens
            .map(|tokens| self.listing.ratio.compute_max_chars(tokens));
        by_tokens.into_iter().chain(self.constraint.listing_limit.chars).min()
    }

    pub fn count_chars(&self) -> usize {
        self.entries
            .iter()
            .map(|(entry, _)| entry.full_chars.saturating_sub(self.excluded_chars_per_entry))
            .sum()
    }

    /// Lowers `description_limits` until the listing fits its budget. The listing was measured with
    /// `measured_description_limits`.
    pub fn lower_limits(
        &self,
        context: &CompileContext,
        resolution: &Resolution,
        measured_description_limits: &DescriptionLimits,
        description_limits: &mut DescriptionLimits,
    ) {
        let Some(max_chars) =
            self.get_max_chars().filter(|&max_chars| self.count_chars() > max_chars)
        else {
            return;
        };
        let max_chars = max_chars + self.excluded_chars_per_entry * self.entries.len();
        let get_limit_chars = |description_limits: &DescriptionLimits,
                               owner: &Option<DescriptionOwner>| {
            owner
                .as_ref()
                .and_then(|owner| description_limits.get_limit(context, resolution, owner))
                .map_or(usize::MAX, |limit| limit.max_chars)
        };
        let measured_limits: Vec<usize> = self
            .entries
            .iter()
            .map(|(_, owner)| get_limit_chars(measured_description_limits, owner))
            .collect();
        let mut limits: Vec<usize> = self
            .entries
            .iter()
            .map(|(_, owner)| get_limit_chars(description_limits, owner))
            .collect();
        let rewrites_plugin_items = self.constraint.harness.rewrites_plugin_items()
            && !context.manifest.listing_filter_disabled
            && !matches!(self.listing.filter, Some(ListingFilter::Blocked { .. }));
        let count_entry_chars = |index: usize, limit: usize| {
            let (entry, owner) = &self.entries[index];
            let could_shrink = (entry.plugin.is_none() || rewrites_plugin_items)
                && limit < measured_limits[index]
                && limit < entry.full_chars;
            let truncated = owner
                .as_ref()
                .filter(|_| could_shrink)
                .and_then(|owner| shorten_description(context, resolution, owner, limit));
            truncated.map_or(entry.full_chars, |text| {
                entry.count_chars_with(&text).min(entry.full_chars)
            })
        };
        let costs_before: Vec<usize> =
            (0..limits.len()).map(|index| count_entry_chars(index, limits[index])).collect();

        if self.constraint.is_for_agents {
            self.exclude_examples(resolution, &mut limits, max_chars, &count_entry_chars);
        }
        fit_limits_to_budget(
            &mut limits,
            self.entries.iter().map(|(entry, _)| entry.full_chars).max().unwrap_or(0),
            max_chars,
            &count_entry_chars,
        );
        let reason = Reason::new(
            format!("the {} budget", self.constraint.get_budget_name()),
            Some(self.constraint.listing_limit.span.line),
        );
        for (index, (_, owner)) in self.entries.iter().enumerate() {
            if let Some(owner) = owner
                .clone()
                .filter(|_| count_entry_chars(index, limits[index]) < costs_before[index])
            {
                description_limits.lower_limit(owner, limits[index], &reason);
            }
        }
    }

    /// Limits agent descriptions to their length without `<example>` blocks, largest saving first,
    /// until the total is within `max_chars`.
    fn exclude_examples(
        &self,
        resolution: &Resolution,
        limits: &mut [usize],
        max_chars: usize,
        count_entry_chars: &EntryCharsFn,
    ) {
        let count_chars_without_examples = |owner: &Option<DescriptionOwner>| {
            let Some(DescriptionOwner::Item(item)) = owner else { return None };
            let copy = resolution.get_selected_copy(*item)?;
            Some(strip_examples(&copy.content.frontmatter.description).chars().count())
        };
        let compute_saving =
            |(index, (_, owner)): (usize, &(ListingEntry, Option<DescriptionOwner>))| {
                let limit = count_chars_without_examples(owner)
                    .filter(|&length| length > 0)?
                    .min(limits[index]);
                Some((
                    Reverse(
                        count_entry_chars(index, limits[index])
                            .saturating_sub(count_entry_chars(index, limit)),
                    ),
                    index,
                    limit,
                ))
            };
        let mut savings: Vec<_> =
            self.entries.iter().enumerate().filter_map(compute_saving).collect();
        savings.sort_unstable();
        let mut total: usize =
            (0..limits.len()).map(|index| count_entry_chars(index, limits[index])).sum();
        for (Reverse(saved_chars), index, limit) in savings {
            if total > max_chars && saved_chars > 0 {
                (total, limits[index]) = (total - saved_chars, limit);
            }
        }
    }
}

/// Maps an entry index and a description limit to the entry's size in characters.
type EntryCharsFn<'a> = dyn Fn(usize, usize) -> usize + Sync + 'a;

/// Binary-searches the largest limit, at least `MIN_DESCRIPTION_CHARS`, whose total is within
/// `max_chars`, and clamps `limits` to it.
fn fit_limits_to_budget(
    limits: &mut [usize],
    longest_chars: usize,
    max_chars: usize,
    count_entry_chars: &EntryCharsFn,
) {
    let compute_total = |common_limit: usize| {
        limits
            .par_iter()
            .enumerate()
            .map(|(index, &limit)| count_entry_chars(index, limit.min(common_limit)))
            .sum::<usize>()
    };
    if compute_total(usize::MAX) <= max_chars {
        return;
    }
    let mut remaining_chars = max_chars.checked_sub(compute_total(MIN_DESCRIPTION_CHARS));
    let (mut lower_bound, mut upper_bound) =
        (MIN_DESCRIPTION_CHARS, longest_chars.max(MIN_DESCRIPTION_CHARS) + 1);
    while remaining_chars.is_some() && upper_bound - lower_bound > 1 {
        let middle = lower_bound.midpoint(upper_bound);
        match max_chars.checked_sub(compute_total(middle)) {
            Some(new_remaining_chars) => {
                (lower_bound, remaining_chars) = (middle, Some(new_remaining_chars))
            }
            None => upper_bound = middle,
        }
    }
    // Truncation occurs at word boundaries, so one extra character can add a whole word. Assign
    // `upper_bound` to as many entries as `remaining_chars` allows.
    for (index, limit) in limits.iter_mut().enumerate() {
        let extra = || {
            count_entry_chars(index, upper_bound.min(*limit))
                .checked_sub(count_entry_chars(index, lower_bound.min(*limit)))
                .filter(|&extra| extra > 0)
        };
        let new_remaining_chars =
            remaining_chars.and_then(|remaining_chars| remaining_chars.checked_sub(extra()?));
        *limit =
            (*limit).min(if new_remaining_chars.is_some() { upper_bound } else { lower_bound });
        remaining_chars = new_remaining_chars.or(remaining_chars);
    }
}

/// A listing size in characters and entries.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ListingSize {
    pub chars: usize,
    pub entry_count: usize,
}

/// The description of `owner` within `max_chars`; `None` if it fits or must not be shortened.
fn shorten_description(
    context: &CompileContext,
    resolution: &Resolution,
    owner: &DescriptionOwner,
    max_chars: usize,
) -> Option<String> {
    let name = match owner {
        DescriptionOwner::Item(index) => {
            return shorten_item_description(resolution, *index, max_chars);
        }
        DescriptionOwner::Stub(name) => name,
    };
    let mut groups = resolution.list_text_groups().map(|(group, _)| group);
    let group = groups.find(|group| group.mode == Mode::Lazy && group.name == *name)?;
    group
        .written_description
        .is_none()
        .then(|| build_description(context, resolution, group, Some(max_chars)))
}
