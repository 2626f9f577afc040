//! Measures a draft's catalogue against the target: skills, commands and agents together.

use rayon::prelude::*;
use skillc_core::Compilation;
use skillc_harness::{Harness, ListingEntry};

use super::draft::ManifestDraft;
use super::inputs::{InitInputs, ResidentListing, count_tokens};

const DEFAULT_TARGET_TOKENS: usize = 2_000;
/// Opening a stub costs a round trip, which costs more than a smaller saving.
pub(super) const MIN_SAVED_TOKENS: usize = 1_000;
/// The share of the target that stubs may fill. The rest lets them grow without being shortened.
const FILL_PERCENT: usize = 90;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TokenTarget {
    /// `DEFAULT_TARGET_TOKENS`, plus what usage keeps resident. Exceeding it is not an error.
    Default,
    /// The tokens of `--budget`, which is a hard limit.
    Explicit(usize),
}

/// The minimum catalogue size for a harness at which every skill is still accessible.
pub struct MinimumSize {
    pub harness: &'static Harness,
    pub tokens: usize,
}

/// The listings that a draft results in.
pub(super) struct Measurement {
    pub target: TokenTarget,
    /// Each harness's global listing, in the order of `InitInputs::resident_listings`, and then
    /// those of each scope.
    sizes: Vec<ListingSize>,
}

/// Token counts of one listing, before the client truncates it.
pub(super) struct ListingSize {
    pub harness: &'static Harness,
    is_global: bool,
    /// Skills and commands, including stubs.
    pub entry_tokens: usize,
    pub agent_tokens: usize,
    /// The part of `entry_tokens` that usage keeps resident.
    pub used_skill_tokens: usize,
    /// The part of `entry_tokens` that belongs to plugins.
    pub plugin_tokens: usize,
    /// The part of `entry_tokens` for the stub of each of the draft's groups.
    group_tokens: Vec<usize>,
    overhead_tokens: usize,
}

impl TokenTarget {
    pub fn get_tokens(self) -> usize {
        match self {
            Self::Default => DEFAULT_TARGET_TOKENS,
            Self::Explicit(tokens) => tokens,
        }
    }

    /// Whether one of `resident_listings` is truncated by its client, exceeds an explicit target,
    /// or is larger than in `lazy` by `MIN_SAVED_TOKENS`. `None` stands for an empty catalogue.
    pub fn should_hide_items(
        self,
        resident_listings: &[ResidentListing],
        lazy: Option<&Measurement>,
    ) -> bool {
        resident_listings.iter().enumerate().any(|(index, resident)| {
            let (listing, tokens) = (&resident.listing, resident.total_tokens);
            let overhead_tokens = listing.ratio.estimate_tokens(listing.overhead_chars);
            let lazy_tokens = lazy.map_or(overhead_tokens, |measurement| {
                let size = &measurement.sizes[index];
                size.entry_tokens + size.agent_tokens + size.overhead_tokens
            });
            resident.is_reduced
                || matches!(self, Self::Explicit(max_tokens) if tokens > max_tokens)
                || tokens + overhead_tokens >= lazy_tokens + MIN_SAVED_TOKENS
        })
    }
}

impl Measurement {
    pub fn new(
        compilation: &Compilation,
        inputs: &InitInputs,
        draft: &ManifestDraft,
        target: TokenTarget,
    ) -> Self {
        let workspace = &compilation.workspace;
        let scopes = workspace.scopes.iter().map(|scope| Some(scope.path.as_path()));
        let queries: Vec<_> = ([None].into_iter().chain(scopes))
            .flat_map(|scope| workspace.harnesses.iter().map(move |&harness| (harness, scope)))
            .collect();
        let sizes = queries.into_par_iter().map(|(harness, scope)| {
            let listing = &workspace.compute_listing(harness, &compilation.after, scope);
            let count_matching = |is_counted: &dyn Fn(&ListingEntry) -> bool| {
                count_tokens(listing, listing.entries.iter().filter(|entry| is_counted(entry)))
            };
            ListingSize {
                harness,
                is_global: scope.is_none(),
                entry_tokens: count_tokens(listing, &listing.entries),
                agent_tokens: count_tokens(listing, &listing.agents),
                used_skill_tokens: count_matching(&|entry| {
                    inputs.usage_patterns.by_skill.contains_key(&entry.name)
                }),
                plugin_tokens: count_matching(&|entry| entry.plugin.is_some()),
                group_tokens: (draft.groups.iter())
                    .map(|group| count_matching(&|entry| entry.name == group.name))
                    .collect(),
                overhead_tokens: listing.ratio.estimate_tokens(listing.overhead_chars),
            }
        });
        Self { target, sizes: sizes.collect() }
    }

    /// Whether some harness is sent fewer tokens of agents than if all were resident.
    pub fn reduces_agent_tokens(&self, inputs: &InitInputs) -> bool {
        (inputs.resident_listings.iter().zip(&self.sizes)).any(
            |(ResidentListing { listing, .. }, size)| {
                size.agent_tokens < count_tokens(listing, &listing.agents)
            },
        )
    }

    /// Returns how many of the draft's groups, from the first, fit the target in every listing.
    pub fn count_fitting_groups(&self) -> usize {
        let max_tokens = self.compute_entry_token_target() * FILL_PERCENT / 100;
        let count_fitting = |size: &ListingSize| {
            let other_tokens = size.entry_tokens.saturating_sub(size.group_tokens.iter().sum());
            let mut remaining_tokens = match self.target {
                TokenTarget::Explicit(_) => max_tokens.saturating_sub(other_tokens),
                // If the target cannot be met, as in a client that cannot unlist, dropping every group would
                // gain little.
                TokenTarget::Default
                    if other_tokens
                        > self.compute_entry_token_target() + size.used_skill_tokens =>
                {
                    max_tokens / 2
                }
                TokenTarget::Default => {
                    (max_tokens + size.used_skill_tokens).saturating_sub(other_tokens)
                }
            };
            let is_fitting = |&&tokens: &&usize| {
                remaining_tokens
                    .checked_sub(tokens)
                    .inspect(|&rest| remaining_tokens = rest)
                    .is_some()
            };
            size.group_tokens.iter().take_while(is_fitting).count()
        };
        let sizes =
            self.sizes.iter().filter(|size| size.is_global || self.target != TokenTarget::Default);
        sizes.map(count_fitting).min().unwrap_or(usize::MAX)
    }

    /// Returns the tokens of the `catalogue` budget to write. Without `--budget` there is none
    /// if nothing is hidden or the target is missed.
    pub fn compute_catalogue_budget(&self, hides_items: bool) -> Option<usize> {
        let entry_target = self.compute_entry_token_target();
        let required_tokens = self.sizes.iter().map(|size| {
            let allowed_tokens = entry_target / 100 * 100 + size.used_skill_tokens;
            allowed_tokens.max(size.entry_tokens).next_multiple_of(100)
        });
        match self.target {
            TokenTarget::Explicit(_) => Some(entry_target),
            TokenTarget::Default
                if self.iter_global_sizes().any(|size| self.exceeds_default_target(size)) =>
            {
                None
            }
            TokenTarget::Default => required_tokens.max().filter(|_| hides_items),
        }
    }

    pub fn exceeds_default_target(&self, size: &ListingSize) -> bool {
        self.target == TokenTarget::Default
            && size.entry_tokens > self.compute_entry_token_target() + size.used_skill_tokens
    }

    pub fn exceeds_catalogue_budget(&self, catalogue_tokens: Option<usize>) -> bool {
        catalogue_tokens.is_some_and(|max| self.sizes.iter().any(|size| size.entry_tokens > max))
    }

    /// Returns the largest size of each harness that exceeds the target.
    pub fn list_minimum_sizes(&self) -> Vec<MinimumSize> {
        let agent_tokens =
            self.sizes.iter().map(|size| size.agent_tokens).max().unwrap_or_default();
        let find_minimum = |global: &ListingSize| {
            let sizes = self.sizes.iter().filter(|size| size.harness == global.harness);
            let entry_tokens = sizes.map(|size| size.entry_tokens).max()?;
            (entry_tokens > self.compute_entry_token_target()).then_some(MinimumSize {
                harness: global.harness,
                tokens: entry_tokens + agent_tokens,
            })
        };
        self.iter_global_sizes().filter_map(find_minimum).collect()
    }

    pub fn iter_global_sizes(&self) -> impl Iterator<Item = &ListingSize> {
        self.sizes.iter().filter(|size| size.is_global)
    }

    /// Whether the agents that stay listed in `size` count towards the target. If they would take
    /// over half of it, they do not, since they would leave no room for the skills.
    pub fn counts_agents(&self, size: &ListingSize) -> bool {
        size.agent_tokens <= self.target.get_tokens() / 2
    }

    /// Returns the part of the target that is left for skills and commands.
    fn compute_entry_token_target(&self) -> usize {
        let counted = self.iter_global_sizes().filter(|size| self.counts_agents(size));
        self.target.get_tokens() - counted.map(|size| size.agent_tokens).max().unwrap_or_default()
    }
}
