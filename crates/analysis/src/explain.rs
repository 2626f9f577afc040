//! Explains the resolved mode and location of one item or group.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use serde::Serialize;
use skillc_core::Analysis;
use skillc_core::item::ItemIndex;
use skillc_core::placement::list_effective_modes;
use skillc_core::reason::Reason;
use skillc_core::resolve::TextGroup;
use skillc_manifest::{Manifest, Mode};

use crate::cost::activation::ActivationSize;
use crate::item_table::{ItemRow, ItemTable, ListingCost};
use crate::references::{self, ReferenceKind};

#[derive(Debug, Serialize)]
pub struct ItemExplanation<'a> {
    #[serde(flatten)]
    pub row: &'a ItemRow,
    pub description: String,
    pub reason: Reason,
    /// The requested mode, and the reason why it was rejected.
    #[serde(rename = "refused")]
    pub rejected_mode: Option<(Mode, String)>,
    /// The reason for the limit on its description.
    #[serde(rename = "cap")]
    pub description_limit: Option<Reason>,
    #[serde(rename = "effective")]
    pub effective_modes: BTreeMap<&'static str, Mode>,
    /// The names of the stubs and managed blocks that contain it.
    #[serde(rename = "offered_by")]
    pub text_groups: Vec<&'a str>,
    pub scopes: Vec<ScopeAssignment>,
    /// The root entries that currently resolve to it.
    pub entries: Vec<Utf8PathBuf>,
    /// Its paths before skillc moved it. For a fetched item, see `source`.
    #[serde(rename = "came_from")]
    pub original_paths: Vec<Utf8PathBuf>,
    pub source: Option<String>,
    pub refers_to: BTreeMap<ReferenceKind, Vec<&'a str>>,
    pub referred_to_by: BTreeMap<ReferenceKind, Vec<&'a str>>,
    #[serde(flatten)]
    pub activation_size: ActivationSize,
}

/// The explanation of a manifest group, or of a stub that has no group.
#[derive(Debug, Serialize)]
pub struct GroupExplanation<'a> {
    pub name: &'a str,
    pub kind: &'static str,
    pub mode: Option<Mode>,
    pub reason: Reason,
    /// The members, keyed by resolved mode.
    pub members: BTreeMap<Mode, Vec<&'a str>>,
    pub scopes: Vec<ScopeAssignment>,
    /// The root entries of its stub after the plan is applied.
    pub entries: &'a [Utf8PathBuf],
    /// The current cost of its stub in each listing.
    #[serde(rename = "sent")]
    pub listing_costs: &'a [ListingCost],
}

#[derive(Debug, Serialize)]
pub struct ScopeAssignment {
    #[serde(rename = "folder")]
    pub directory: Utf8PathBuf,
    /// `None` if the scope hides it.
    pub mode: Option<Mode>,
    pub line: Option<u32>,
}

pub fn explain_item<'a>(analysis: &'a Analysis, row: &'a ItemRow) -> ItemExplanation<'a> {
    let snapshot = &analysis.disk;
    let mut explanation = ItemExplanation {
        row,
        description: row.read_description(),
        reason: get_mode_reason(analysis, row),
        rejected_mode: None,
        description_limit: None,
        effective_modes: BTreeMap::new(),
        text_groups: Vec::new(),
        scopes: Vec::new(),
        entries: Vec::new(),
        original_paths: Vec::new(),
        source: None,
        refers_to: BTreeMap::new(),
        referred_to_by: BTreeMap::new(),
        activation_size: row
            .document
            .as_ref()
            .map(|file| ActivationSize::from_document(file, snapshot))
            .unwrap_or_default(),
    };
    let text_groups =
        analysis.resolution.text_groups.iter().filter(|text_group| contains_row(text_group, row));
    explanation.text_groups = text_groups.map(|text_group| text_group.name.as_str()).collect();
    explanation.scopes = list_scope_assignments(analysis, row, &explanation.text_groups);
    let Some(index) = row.item_index else { return explanation };

    let (item, decision) =
        (&analysis.inventory.items[index], &analysis.resolution.decisions[index]);
    explanation.rejected_mode = decision.rejected_mode.clone();
    let description_limit = decision
        .description_limit
        .as_ref()
        .filter(|_| row.is_managed && row.mode == Mode::Resident);
    explanation.description_limit =
        description_limit.map(|description_limit| Reason::clone(&description_limit.reason));
    explanation.effective_modes =
        list_effective_modes(&analysis.workspace, &analysis.resolution, index)
            .into_iter()
            .map(|(h, mode)| (h.id, mode))
            .collect();
    let entries =
        item.root_entries.iter().map(|root_entry| &root_entry.entry).chain(&item.installed_entries);
    let entries: BTreeSet<_> = entries.map(|entry| entry.get_path().to_owned()).collect();
    explanation.entries = entries.into_iter().collect();
    if let Some(provenance) = &item.provenance {
        explanation.original_paths = provenance.get_entries().keys().cloned().collect();
        explanation.source = provenance.get_source().map(str::to_owned);
    }
    let get_item_name = |index: ItemIndex| analysis.inventory.items[index].id.name.as_str();
    for reference in references::build_reference_graph(&analysis.resolution) {
        if reference.from == index {
            explanation
                .refers_to
                .entry(reference.kind)
                .or_default()
                .push(get_item_name(reference.to));
        } else if reference.to == index {
            explanation
                .referred_to_by
                .entry(reference.kind)
                .or_default()
                .push(get_item_name(reference.from));
        }
    }
    explanation
}

pub fn explain_group<'a>(
    manifest: &Manifest,
    analysis: &'a Analysis,
    item_table: &'a ItemTable,
    name: &'a str,
) -> Option<GroupExplanation<'a>> {
    let group = manifest.groups.iter().find(|group| group.name.value == name);
    let text_group =
        analysis.resolution.text_groups.iter().find(|text_group| text_group.name == name);
    let (mode, reason) = match (group, text_group) {
        (Some(group), _) => {
            let mode = group.mode.as_ref().map(|mode| mode.value);
            let predicate = mode.map_or("has no mode".to_owned(), |mode| format!("is {mode}"));
            (
                mode,
                Reason {
                    text: format!("group {name} {predicate}"),
                    line: Some(group.name.span.line),
                },
            )
        }
        (None, text_group) => (Some(text_group?.mode), Reason::clone(&text_group?.reason)),
    };
    let is_member = |row: &&ItemRow| {
        row.groups.iter().any(|group| group == name)
            || text_group.is_some_and(|text_group| contains_row(text_group, row))
    };
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for row in item_table.rows.iter().filter(is_member) {
        members.entry(row.mode).or_default().push(row.name.as_str());
    }
    let mut scopes = Vec::new();
    for directory in &analysis.workspace.scopes {
        for scope in directory.rule_indexes.iter().map(|&rule| &manifest.scopes[rule]) {
            let uses = scope.uses.iter().map(|used| (&used.name, Some(used.mode)));
            let assignment = uses.chain(scope.hides.iter().map(|hidden| (hidden, None)));
            scopes.extend(assignment.filter(|(assignment, _)| assignment.value == name).map(
                |(assignment, mode)| ScopeAssignment {
                    directory: directory.path.clone(),
                    mode,
                    line: Some(assignment.span.line),
                },
            ));
        }
    }
    Some(GroupExplanation {
        name,
        kind: if group.is_some() { "group" } else { "stub" },
        mode,
        reason,
        members,
        scopes,
        entries: analysis.stubs.get(name).map_or(&[], Vec::as_slice),
        listing_costs: item_table.stub_costs.get(name).map_or(&[], Vec::as_slice),
    })
}

fn get_mode_reason(analysis: &Analysis, row: &ItemRow) -> Reason {
    let create_default_reason = |text: &str| Reason { text: text.to_owned(), line: None };
    match row.item_index {
        Some(item) if row.is_managed => Reason::clone(&analysis.resolution.decisions[item].reason),
        Some(_) => create_default_reason("it is only in roots that no managed harness reads"),
        None if row.plugin.is_some() => {
            create_default_reason("the manifest does not manage its plugin")
        }
        None => create_default_reason("it is not an entry of a root that the manifest manages"),
    }
}

fn contains_row(text_group: &TextGroup, row: &ItemRow) -> bool {
    row.item_index.is_some_and(|item| text_group.members.binary_search(&item).is_ok())
}

fn list_scope_assignments(
    analysis: &Analysis,
    row: &ItemRow,
    stubs: &[&str],
) -> Vec<ScopeAssignment> {
    let origin =
        row.item_index.and_then(|item| analysis.inventory.items[item].plugin_origins.first());
    let scopes = analysis.workspace.scopes.iter().zip(&analysis.resolution.scopes);
    let assignments = scopes.filter_map(|(directory, scope)| {
        let find_use =
            || scope.items.get(&row.item_index?).map(|(mode, reason)| (Some(*mode), reason));
        let find_text_group = || {
            let text_group =
                scope.text_groups.iter().find(|text_group| contains_row(text_group, row))?;
            Some((Some(text_group.mode), &text_group.reason))
        };
        let find_plugin_override = || {
            let (is_on, reason) = scope.plugins.get(&origin?.plugin_index)?;
            Some((is_on.then_some(Mode::Resident), reason))
        };
        let find_hide = || {
            let item_reason = row.item_index.and_then(|item| scope.hidden_items.get(&item));
            let find_stub_reason = || stubs.iter().find_map(|&stub| scope.hidden_stubs.get(stub));
            Some((None, item_reason.or_else(find_stub_reason)?))
        };
        let (mode, reason) =
            find_use().or_else(find_text_group).or_else(find_plugin_override).or_else(find_hide)?;
        Some(ScopeAssignment { directory: directory.path.clone(), mode, line: reason.line })
    });
    assignments.collect()
}
