//! The inputs from which the initial manifest is generated.

use std::collections::BTreeSet;

use camino::Utf8Path;
use rayon::prelude::*;
use skillc_core::Analysis;
use skillc_core::item::{ItemId, ItemIndex, read_body};
use skillc_core::scan::{CopyLocation, ItemCopy};
use skillc_core::state::State;
use skillc_core::workspace::Workspace;
use skillc_disk::Snapshot;
use skillc_harness::usage::Usage;
use skillc_harness::{ItemKind, Listing, ListingEntry};
use skillc_manifest as manifest;
use skillc_manifest::{Diagnostic, Mode, quote_string};
use skillc_text::grouping;

use super::dotfiles::Dotfiles;
use super::installers::InstallerLock;
use super::plugins::{PluginSuite, list_plugin_suites};
use super::text_compiler::{TextCompiler, format_managed_nodes};
use super::usage_patterns::UsagePatterns;
use crate::references::{self, Reference};

pub(super) struct InitInputs {
    /// The analysis of `default mode=lazy`, which shows the skills that cannot move.
    pub all_lazy: Analysis,
    /// The global listing of each managed harness if every item is resident.
    pub resident_listings: Vec<ResidentListing>,
    pub skills: Vec<Skill>,
    pub references: Vec<Reference>,
    pub plugins: Vec<PluginSuite>,
    pub usage_patterns: UsagePatterns,
    pub installer_lock: InstallerLock,
    pub dotfiles: Option<Dotfiles>,
}

pub(super) struct ResidentListing {
    /// Of skills, commands and agents, before the client truncates them.
    pub total_tokens: usize,
    pub is_reduced: bool,
    /// Without the entries of skills, of which there may be thousands.
    pub listing: Listing,
}

impl ResidentListing {
    fn new(mut listing: Listing) -> Self {
        let total_tokens = count_tokens(&listing, listing.entries.iter().chain(&listing.agents));
        let is_reduced = listing.entries.iter().any(ListingEntry::is_reduced);
        listing.entries.retain(|entry| entry.kind != ItemKind::Skill);
        listing.entries.shrink_to_fit();
        Self { total_tokens, is_reduced, listing }
    }
}

pub(super) fn count_tokens<'a>(
    listing: &Listing,
    entries: impl IntoIterator<Item = &'a ListingEntry>,
) -> usize {
    listing.ratio.estimate_tokens(entries.into_iter().map(|entry| entry.full_chars).sum())
}

/// A skill of a managed root whose name is valid in a manifest.
pub(super) struct Skill {
    /// Its index in the inventory.
    pub item_index: ItemIndex,
    pub name: String,
    /// Its resolved mode when `mode=lazy` is requested.
    pub lazy_mode: Mode,
    /// The indexes of the items that its body names.
    mentioned_items: Vec<ItemIndex>,
    origin: Option<String>,
}

impl InitInputs {
    pub fn collect_inputs(compiler: &TextCompiler, usage: &Usage) -> Result<Self, Vec<Diagnostic>> {
        let TextCompiler { request, snapshot } = *compiler;
        let managed_nodes =
            format_managed_nodes(&*request.resolve_workspace(&State::default(), snapshot)?);
        let all_lazy = compiler.analyze_text(&format!("{managed_nodes}default mode=lazy"))?;
        let Analysis { workspace, inventory, resolution, .. } = &all_lazy;
        // The current listings would understate the cost if another manifest has been applied.
        let resident_snapshot = match !inventory.managed_entries.is_empty()
            || inventory.items.iter().any(|item| item.locked.is_some())
        {
            true => compiler.plan_apply(&managed_nodes)?.after,
            // A new snapshot frees what the listings read when it is dropped.
            false => Snapshot::new(),
        };
        let installer_lock = InstallerLock::read_locks(workspace, snapshot);
        let build_skill = |index: ItemIndex| {
            let (item, decision) = resolution.get_item(index);
            let name = &item.id.name;
            let copy = decision.get_selected_copy(item).filter(|_| {
                item.id.kind == ItemKind::Skill
                    && !item.is_from_plugin()
                    && is_valid_manifest_name(name)
            })?;
            let body = read_body(&copy.document);
            let mentioned = grouping::iter_hyphenated_words(&body)
                .filter_map(|name| inventory.find_skill_index(name));
            Some(Skill {
                item_index: index,
                name: name.to_string(),
                lazy_mode: decision.mode,
                mentioned_items: mentioned.collect(),
                origin: installer_lock
                    .get_origin(name)
                    .or_else(|| find_checkout(copy, workspace, snapshot)),
            })
        };
        let skills = inventory.list_indexes().filter_map(build_skill).collect();
        let mut plugins = list_plugin_suites(&all_lazy);
        plugins.retain(|suite| is_valid_manifest_name(&suite.manifest_name));
        Ok(Self {
            resident_listings: workspace
                .harnesses
                .par_iter()
                .map(|harness| {
                    ResidentListing::new(workspace.compute_listing(
                        harness,
                        &resident_snapshot,
                        None,
                    ))
                })
                .collect(),
            skills,
            references: references::build_reference_graph(resolution),
            plugins,
            usage_patterns: UsagePatterns::new(usage, workspace, snapshot),
            installer_lock,
            dotfiles: Dotfiles::find_repository(workspace, snapshot),
            all_lazy,
        })
    }

    pub fn get_workspace(&self) -> &Workspace {
        &self.all_lazy.workspace
    }

    pub fn get_item_id(&self, item: ItemIndex) -> &ItemId {
        &self.all_lazy.inventory.items[item].id
    }

    /// Whether some root has an item of `kind`.
    pub fn has_root_item(&self, kind: ItemKind) -> bool {
        self.all_lazy
            .inventory
            .items
            .iter()
            .any(|item| item.id.kind == kind && !item.is_from_plugin())
    }

    /// Returns the installed item that an `exception` for `name` applies to, if it can have one.
    pub fn find_named_item(&self, name: &str) -> Option<ItemIndex> {
        let item = self.all_lazy.inventory.find_index_of_any_kind(name)?;
        self.all_lazy.resolution.get_selected_copy(item)?;
        is_valid_manifest_name(name).then_some(item)
    }

    /// Returns the index in `skills` of the inventory index `item`.
    pub fn find_skill_index(&self, item: ItemIndex) -> Option<usize> {
        self.skills.binary_search_by_key(&item, |skill| skill.item_index).ok()
    }

    pub fn to_grouping_items(&self) -> Vec<grouping::Item<'_>> {
        let mut items: Vec<_> = (self.skills.iter())
            .map(|skill| grouping::Item {
                name: &skill.name,
                description: (self.all_lazy.resolution.get_selected_copy(skill.item_index))
                    .map_or("", |copy| &copy.content.frontmatter.description),
                origin: skill.origin.as_deref(),
                refers_to: skill
                    .mentioned_items
                    .iter()
                    .filter_map(|&item| self.find_skill_index(item))
                    .collect(),
            })
            .collect();
        for Reference { from, to, .. } in &self.references {
            if let Some((from, to)) = self.find_skill_index(*from).zip(self.find_skill_index(*to)) {
                items[from].refers_to.push(to);
            }
        }
        items
    }

    /// Returns the lower-case names that a group cannot use.
    pub fn list_reserved_names(&self) -> BTreeSet<String> {
        let mut names = self.list_occupied_names();
        names.insert(manifest::DEFAULT_STUB.to_owned());
        names
    }

    /// Returns the lower-case names of the items and of the entries in roots, except existing stubs.
    pub fn list_occupied_names(&self) -> BTreeSet<String> {
        let Analysis { workspace, inventory, disk, .. } = &self.all_lazy;
        let roots = workspace.roots.iter().filter_map(|root| disk.resolve_entry(&root.path));
        let entries = roots.flat_map(|root| root.list_children());
        let managed: BTreeSet<_> =
            inventory.managed_entries.iter().map(|entry| entry.get_path()).collect();
        let entries = entries.filter(|entry| !managed.contains(entry.get_path()));
        // A plugin's skill also answers to its name without the prefix.
        let names = inventory.items.iter().map(|item| match item.id.name.rsplit_once(':') {
            Some((_, name)) if item.is_from_plugin() && item.id.kind == ItemKind::Skill => name,
            _ => &item.id.name,
        });
        let items = names.map(str::to_lowercase);
        entries.map(|entry| entry.get_name().to_lowercase()).chain(items).collect()
    }

    /// Counts the skills that exist only in roots that no managed harness reads.
    pub fn count_unmanaged_skills(&self) -> usize {
        let items = self.all_lazy.inventory.items.iter();
        items.filter(|item| item.copies.is_empty() && !item.root_entries.is_empty()).count()
    }
}

fn is_valid_manifest_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        || manifest::parse_manifest(&format!("exception {} mode=off", quote_string(name))).is_ok()
}

/// Returns the repository, or else the parent directory, of an external `copy` that is symlinked
/// into a root.
fn find_checkout(copy: &ItemCopy, workspace: &Workspace, snapshot: &Snapshot) -> Option<String> {
    let directory =
        copy.canonical.get_path().parent().filter(|_| copy.location == CopyLocation::External)?;
    Some(find_repository_root(directory, workspace, snapshot).unwrap_or(directory).to_string())
}

fn find_repository_root<'a>(
    path: &'a Utf8Path,
    workspace: &Workspace,
    snapshot: &Snapshot,
) -> Option<&'a Utf8Path> {
    let below_home =
        path.ancestors().take_while(|ancestor| !workspace.directories.home.starts_with(ancestor));
    below_home.into_iter().find(|ancestor| snapshot.get_entry(&ancestor.join(".git")).is_some())
}
