//! A table of every skill, agent and command visible from one directory, regardless of mode or
//! owner.

use std::collections::{BTreeMap, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde::Serialize;
use skillc_core::Analysis;
use skillc_core::item::{ItemIndex, find_document, split_document};
use skillc_core::marker::Marker;
use skillc_disk::FsEntry;
use skillc_harness::usage::SkillUsage;
use skillc_harness::{
    DocumentFrontmatter, EntryStatus, Harness, ItemKind, Listing, ListingEntry, ListingQuery,
    TokenRatio,
};
use skillc_manifest::{GroupIndex, Manifest, Mode};
use skillc_text::search::{self, Document};

use crate::cost;

pub struct ItemTable {
    /// The inventory's items in inventory order, followed by all other items. Those of a plugin that
    /// the user has disabled are omitted.
    pub rows: Vec<ItemRow>,
    /// The current cost of each stub, by name.
    pub stub_costs: BTreeMap<String, Vec<ListingCost>>,
    /// The most conservative token ratio among the harnesses.
    pub ratio: TokenRatio,
}

#[derive(Debug, Serialize)]
pub struct ItemRow {
    pub name: String,
    pub kind: ItemKind,
    /// The mode that the manifest assigns, whether or not it has been applied.
    pub mode: Mode,
    pub groups: Vec<String>,
    pub plugin: Option<String>,
    /// Whether the manifest can assign it a mode.
    #[serde(rename = "managed")]
    pub is_managed: bool,
    /// The current path of its Markdown file; `None` if the file is missing.
    pub path: Option<Utf8PathBuf>,
    /// Its cost in each listing that currently contains it.
    #[serde(rename = "sent")]
    pub listing_costs: Vec<ListingCost>,
    /// An index into the inventory.
    #[serde(skip)]
    pub item_index: Option<ItemIndex>,
    #[serde(skip)]
    pub document: Option<FsEntry>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ListingCost {
    pub harness: &'static str,
    #[serde(rename = "fate")]
    pub status: EntryStatus,
    pub chars: usize,
    pub tokens: usize,
}

impl ItemTable {
    /// If `harness_filter` is set, only that harness's listing is used.
    pub fn new(
        manifest: &Manifest,
        analysis: &Analysis,
        cwd: &Utf8Path,
        harness_filter: Option<&'static Harness>,
    ) -> Self {
        let (workspace, snapshot) = (&analysis.workspace, &analysis.disk);
        let mut harnesses = harness_filter
            .map_or_else(|| cost::list_default_harnesses(&workspace.env, snapshot), |h| vec![h]);
        harnesses.extend(workspace.harnesses.iter().filter(|_| harness_filter.is_none()));
        harnesses.sort();
        harnesses.dedup();
        let query = ListingQuery { cwd: Some(cwd), ..ListingQuery::from_env(&workspace.env) };
        let listings: Vec<_> =
            harnesses.par_iter().map(|h| h.build_listing(snapshot, &query)).collect();

        let items = analysis.inventory.items.indices();
        let rows: Vec<_> = items.map(|item| ItemRow::from_item(manifest, analysis, item)).collect();
        let ratios = listings.iter().map(|listing| listing.ratio);
        let ratio = ratios
            .min_by_key(|ratio| ratio.compute_max_chars(10))
            .unwrap_or(TokenRatio::CONSERVATIVE);
        let mut item_table = Self { rows, stub_costs: BTreeMap::new(), ratio };
        item_table.add_listings(analysis, &listings);
        item_table.rows.retain(|row| !row.is_disabled_by_user(analysis));
        item_table
    }

    /// Returns the rows named `name` or, if there are none, those named `PLUGIN:name`.
    pub fn find_by_name(&self, name: &str) -> Vec<&ItemRow> {
        let exact: Vec<_> = self.rows.iter().filter(|row| row.name == name).collect();
        let find_by_unqualified_name =
            || self.rows.iter().filter(|row| row.get_unqualified_name() == name).collect();
        if exact.is_empty() { find_by_unqualified_name() } else { exact }
    }

    /// Both a project's table and the `home` table contain everything listed from the current
    /// directory. Keeps each row only in the table whose manifest controls it.
    pub fn deduplicate_with_home(&mut self, project: &Utf8Path, home: &mut Self) {
        self.rows.retain(|row| row.item_index.is_some());
        let belongs_to_project = |row: &ItemRow| {
            let is_same = |project_row: &ItemRow| {
                project_row.path == row.path
                    || (project_row.kind, &project_row.name) == (row.kind, &row.name)
            };
            !row.is_managed
                && row.path.as_ref().is_some_and(|path| path.starts_with(project))
                && self.rows.iter().any(is_same)
        };
        home.rows.retain(|row| !belongs_to_project(row));
    }

    fn add_listings(&mut self, analysis: &Analysis, listings: &[Listing]) {
        let mut by_document: HashMap<String, usize> = HashMap::new();
        for (index, row) in self.rows.iter().enumerate() {
            let copies = row.item_index.iter().flat_map(|&i| &analysis.inventory.items[i].copies);
            let documents = copies.map(|copy| &copy.document).chain(&row.document);
            by_document.extend(documents.map(|document| (document.get_path().to_string(), index)));
        }
        for listing in listings {
            for entry in listing.entries.iter().chain(&listing.agents) {
                let listing_cost = ListingCost {
                    harness: listing.harness.id,
                    status: entry.status,
                    chars: entry.chars,
                    tokens: listing.ratio.estimate_tokens(entry.chars),
                };
                let known = by_document.get(entry.canonical_path.as_str()).copied();
                let index = match known.ok_or_else(|| read_marker(analysis, entry)) {
                    Ok(index) => index,
                    Err(Some(Marker { overlay_source: None, name, .. })) => {
                        self.stub_costs.entry(name).or_default().push(listing_cost);
                        continue;
                    }
                    Err(marker) => find_installed_item(analysis, entry, marker)
                        .map(ItemIndex::index)
                        .unwrap_or_else(|| {
                            by_document.insert(entry.canonical_path.to_string(), self.rows.len());
                            self.rows.push(ItemRow::from_entry(analysis, entry));
                            self.rows.len() - 1
                        }),
                };
                self.rows[index].listing_costs.push(listing_cost);
            }
        }
    }
}

/// Returns the skills, lazy items and plugins' items that contain any word of `query`, with their
/// scores, in descending order of score.
pub fn search_skills<'a>(
    rows: impl Iterator<Item = &'a ItemRow>,
    query: &str,
) -> Vec<(&'a ItemRow, f64)> {
    let skills = rows.filter(|row| {
        row.kind == ItemKind::Skill || row.mode == Mode::Lazy || row.plugin.is_some()
    });
    let skills: Vec<_> = skills.filter_map(|row| Some((row, row.document.as_ref()?))).collect();
    let names: Vec<_> = skills.iter().map(|(row, _)| row.name.as_str()).collect();
    let read_document = |index: usize| {
        let (frontmatter, body) = split_document(skills[index].1);
        Document { description: frontmatter.get_description().to_owned(), body }
    };
    let hits = search::rank_documents(query, &names, read_document).into_iter();
    hits.map(|hit| (skills[hit.index].0, hit.score)).collect()
}

impl ItemRow {
    /// Estimates the tokens that the item adds to every request: its largest entry in any listing,
    /// plus its text in the instruction files.
    pub fn estimate_tokens(&self, body_chars: usize, ratio: TokenRatio) -> usize {
        let instruction_chars = match self.mode {
            Mode::Inline => body_chars,
            Mode::Pointer => {
                let path = self.path.as_deref().map_or("", Utf8Path::as_str);
                [&self.name, &self.read_description(), path].concat().chars().count()
            }
            _ => 0,
        };
        self.listing_costs.iter().map(|listing_cost| listing_cost.tokens).max().unwrap_or(0)
            + ratio.estimate_tokens(instruction_chars)
    }

    pub fn read_description(&self) -> String {
        let frontmatter = self.document.as_ref().map(DocumentFrontmatter::read_file);
        frontmatter.map(|frontmatter| frontmatter.get_description().to_owned()).unwrap_or_default()
    }

    /// Returns the item's entry in `uses`. The logs do not record agents, and record a plugin skill
    /// that was read as a file without its prefix.
    pub fn find_usage<'a>(&self, uses: &'a BTreeMap<String, SkillUsage>) -> Option<&'a SkillUsage> {
        let skill_use = uses.get(&self.name).or_else(|| uses.get(self.get_unqualified_name()));
        skill_use.filter(|_| self.kind != ItemKind::Agent)
    }

    fn is_disabled_by_user(&self, analysis: &Analysis) -> bool {
        self.mode != Mode::Off
            && self.listing_costs.is_empty()
            && self.item_index.is_some_and(|item| !analysis.resolution.is_item_loaded(item))
    }

    fn get_unqualified_name(&self) -> &str {
        let split = self.name.split_once(':').filter(|_| self.plugin.is_some());
        split.map_or(&self.name, |(_, name)| name)
    }

    fn create_unmanaged(name: String, kind: ItemKind, document: Option<FsEntry>) -> Self {
        Self {
            name,
            kind,
            mode: Mode::Resident,
            groups: Vec::new(),
            plugin: None,
            is_managed: false,
            path: document.as_ref().and_then(FsEntry::get_disk_path).map(Utf8Path::to_owned),
            listing_costs: Vec::new(),
            item_index: None,
            document,
        }
    }

    fn from_item(manifest: &Manifest, analysis: &Analysis, index: ItemIndex) -> Self {
        let (item, snapshot) = (&analysis.inventory.items[index], &analysis.disk);
        let decision = &analysis.resolution.decisions[index];
        let managed_document = decision.get_selected_copy(item).map(|copy| copy.document.clone());
        let foreign_document =
            item.root_entries.iter().filter(|_| managed_document.is_none()).find_map(
                |root_entry| {
                    find_document(
                        &snapshot.resolve_entry(root_entry.canonical_path.as_ref()?)?,
                        item.id.kind,
                        snapshot,
                    )
                },
            );
        let is_managed = foreign_document.is_none();
        Self {
            mode: if is_managed { decision.get_reported_mode() } else { Mode::Resident },
            groups: list_group_names(manifest, decision.groups.iter().copied()),
            is_managed,
            item_index: Some(index),
            plugin: item
                .plugin_origins
                .first()
                .map(|origin| analysis.inventory.plugins[origin.plugin_index].plugin.id.clone()),
            ..Self::create_unmanaged(
                item.id.name.to_string(),
                item.id.kind,
                managed_document.or(foreign_document),
            )
        }
    }

    fn from_entry(analysis: &Analysis, entry: &ListingEntry) -> Self {
        let row = Self::create_unmanaged(
            entry.name.clone(),
            entry.kind,
            analysis.disk.resolve_entry(&entry.canonical_path),
        );
        Self { plugin: entry.plugin.clone(), ..row }
    }
}

fn list_group_names(manifest: &Manifest, groups: impl Iterator<Item = GroupIndex>) -> Vec<String> {
    groups.map(|group| manifest.groups[group].name.value.clone()).collect()
}

fn read_marker(analysis: &Analysis, entry: &ListingEntry) -> Option<Marker> {
    Marker::read_from_directory(&analysis.disk.resolve_entry(entry.canonical_path.parent()?)?)
}

/// Returns the inventory index of the item that `entry`, an overlay or a copy in a root,
/// represents.
fn find_installed_item(
    analysis: &Analysis,
    entry: &ListingEntry,
    marker: Option<Marker>,
) -> Option<ItemIndex> {
    let items = &analysis.inventory.items;
    let Some(marker) = marker else {
        let name = entry.canonical_path.parent()?.file_name()?;
        let index = analysis.inventory.find_skill_index(name)?;
        let mut canonical_paths = items[index]
            .root_entries
            .iter()
            .filter_map(|root_entry| root_entry.canonical_path.as_deref());
        return canonical_paths
            .any(|canonical_path| entry.canonical_path.parent() == Some(canonical_path))
            .then_some(index);
    };
    let is_managed =
        marker.generated_by_skillc_for == Marker::get_owner_label(analysis.workspace.is_project());
    analysis.inventory.find_index(entry.kind, marker.get_subject_name()).filter(|_| is_managed)
}
