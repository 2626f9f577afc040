//! Checks on the harnesses' listings.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use rayon::prelude::*;
use skillc_core::Compilation;
use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;
use skillc_core::item::ItemIndex;
use skillc_core::resolve::TextGroup;
use skillc_core::scan::FrontmatterSummary;
use skillc_harness::{DocumentFrontmatter, EntryStatus, Listing, ListingEntry};
use skillc_manifest::Mode;
use skillc_text::format::{format_count, format_number, format_truncated_list};
use skillc_text::{Member, find_confusable_clusters, grouping};

use super::ranking::build_ranked_finding;
use crate::catalogue::CatalogueSize;
use crate::references;

const MAX_REPORTED_NAMES: usize = 3;
/// The approximate number of members that one description can name.
const MAX_DESCRIBED_MEMBERS: usize = 60;
const MIN_BROAD_STUB_TOPICS: usize = 4;

pub(super) fn check_rejected_files(
    compilation: &Compilation,
    listings: &[Listing],
) -> Option<Finding> {
    let mut files = BTreeMap::<(&Utf8Path, bool, &str), Vec<&str>>::new();
    for listing in listings {
        for file in &listing.rejected {
            let harnesses = files.entry((&file.path, file.is_listed, &file.reason)).or_default();
            harnesses.push(listing.harness.title);
        }
    }
    let build_detail =
        |((path, is_listed, reason), harnesses): ((&Utf8Path, bool, &str), Vec<&str>)| {
            let outcome = if is_listed { "misread" } else { "ignored" };
            let line = format!(
                "{}: {reason}; {outcome} by {}",
                compilation.workspace.format_path(path),
                harnesses.join(", ")
            );
            (usize::from(!is_listed), line)
        };
    build_ranked_finding(
        (Level::Warning, FindingCode::Rejected),
        files.into_iter().map(build_detail),
        |_| "a client ignores or misreads these files".to_owned(),
        "repair each file; a skill's frontmatter needs a `name` and a `description`, quoted if it holds `: `",
    )
}

pub(super) fn check_client_budgets(listings: &[Listing]) -> Option<Finding> {
    let build_detail = |listing: &Listing| {
        let truncated_count = Some(CatalogueSize::from_listing(listing).client_truncated_count)
            .filter(|&truncated_count| truncated_count > 0)?;
        let is_unlisted = listing.entries.iter().any(|entry| entry.status == EntryStatus::Dropped);
        let loss = if is_unlisted { "truncates or omits" } else { "truncates the description of" };
        let entry_total = format_count(listing.entries.len(), "entry");
        Some((
            truncated_count,
            format!(
                "{} {loss} {} of {entry_total}",
                listing.harness.title,
                format_number(truncated_count)
            ),
        ))
    };
    build_ranked_finding(
        (Level::Warning, FindingCode::OverClientBudget),
        listings.iter().filter_map(build_detail),
        |_| "the catalogue is larger than a client will send".to_owned(),
        "put skills in lazy groups, and set a `budget`; `skillc init --stdout` drafts both",
    )
}

/// Finds clusters of similar descriptions in one listing. Returns a finding for clusters that
/// include a stub, and one for the others.
pub(super) fn check_similar_descriptions(
    compilation: &Compilation,
    listings: &[Listing],
) -> (Option<Finding>, Option<Finding>) {
    let mut clusters: Vec<BTreeSet<&str>> = Vec::new();
    for cluster in listings.iter().flat_map(|listing| find_similar_clusters(compilation, listing)) {
        if !clusters.iter().any(|known| cluster.is_subset(known)) {
            clusters.retain(|known| !known.is_subset(&cluster));
            clusters.push(cluster);
        }
    }
    // Ignore a cluster in which one skill is linked by references to all the others: selecting any
    // of them leads the agent to the rest.
    let get_item_name = |item: ItemIndex| &*compilation.inventory.items[item].id.name;
    let reference_pairs: BTreeSet<_> = references::build_reference_graph(&compilation.resolution)
        .iter()
        .map(|r| (get_item_name(r.from), get_item_name(r.to)))
        .collect();
    let are_related =
        |a, b| a == b || reference_pairs.contains(&(a, b)) || reference_pairs.contains(&(b, a));
    clusters.retain(|names| {
        !names.iter().any(|&hub| names.iter().all(|&other| are_related(hub, other)))
    });
    let (with_stub, without_stub): (Vec<_>, Vec<_>) = clusters
        .into_iter()
        .partition(|names| names.iter().any(|&name| compilation.layout.stubs.contains_key(name)));
    let build_detail =
        |names: BTreeSet<&str>| (names.len(), format_truncated_list(names, MAX_REPORTED_NAMES));
    let competing = build_ranked_finding(
        (Level::Warning, FindingCode::CompetingStubs),
        with_stub.into_iter().map(build_detail).chain(find_overlapping_stubs(compilation)),
        |_| "stubs compete for the same requests".to_owned(),
        "merge the groups, or give each a `description` that says what only it covers",
    );
    let confusable = build_ranked_finding(
        (Level::Note, FindingCode::Confusable),
        without_stub.into_iter().map(build_detail),
        |n| format!("{} of similar descriptions", format_count(n, "cluster")),
        "give each a distinct description with `exception NAME description=\"...\"`, or keep only one",
    );
    (competing, confusable)
}

fn find_similar_clusters<'a>(
    compilation: &Compilation,
    listing: &'a Listing,
) -> Vec<BTreeSet<&'a str>> {
    let get_described_entry = |entry: &'a ListingEntry| {
        let file = compilation
            .before
            .resolve_entry(&entry.canonical_path)
            .filter(|_| entry.status != EntryStatus::NameOnly)?;
        let description =
            FrontmatterSummary::from_frontmatter(&DocumentFrontmatter::read_file(&file))
                .description;
        (description != entry.name).then_some((entry.name.as_str(), description))
    };
    let entries: Vec<_> = listing.entries.iter().filter_map(get_described_entry).collect();
    let members: Vec<_> =
        entries.iter().map(|(name, description)| Member { name, description }).collect();
    let names = |cluster: Vec<usize>| {
        cluster.into_iter().map(|index| entries[index].0).collect::<BTreeSet<_>>()
    };
    find_confusable_clusters(&members)
        .into_iter()
        .map(names)
        .filter(|names| names.len() > 1)
        .collect()
}

/// Returns the pairs of stubs that share more than half of the smaller one's members.
fn find_overlapping_stubs(compilation: &Compilation) -> Vec<(usize, String)> {
    let stubs: Vec<_> =
        iter_stubs(compilation).map(|stub| (stub, BTreeSet::from_iter(&stub.members))).collect();
    let mut details = Vec::new();
    for (index, (a, members_a)) in stubs.iter().enumerate() {
        for (b, members_b) in &stubs[index + 1..] {
            let shared_count = members_a.intersection(members_b).count();
            if shared_count * 2 > members_a.len().min(members_b.len()) {
                details.push((
                    shared_count,
                    format!(
                        "{} and {} share {}",
                        a.name,
                        b.name,
                        format_count(shared_count, "skill")
                    ),
                ));
            }
        }
    }
    details
}

pub(super) fn check_broad_stubs(compilation: &Compilation) -> Option<Finding> {
    let build_detail = |stub: &TextGroup| {
        let item = |&index: &ItemIndex| {
            let item = &compilation.inventory.items[index];
            let description = &compilation.resolution.decisions[index]
                .get_selected_copy(item)?
                .content
                .frontmatter
                .description;
            Some(grouping::Item {
                name: &item.id.name,
                description,
                origin: None,
                refers_to: Vec::new(),
            })
        };
        let members: Vec<_> = stub.members.iter().filter_map(item).collect();
        let topics = Some(grouping::propose_groups(&members))
            .filter(|found| found.len() >= MIN_BROAD_STUB_TOPICS)?;
        let topics =
            format_truncated_list(topics.iter().map(|topic| &topic.name), MAX_REPORTED_NAMES);
        Some((
            members.len(),
            format!("{}: {} on {topics}", stub.name, format_count(members.len(), "skill")),
        ))
    };
    // The default stub is meant to be broad: its description tells the agent to search.
    let is_large_group =
        |stub: &&TextGroup| stub.group.is_some() && stub.members.len() > MAX_DESCRIBED_MEMBERS;
    let large: Vec<_> = iter_stubs(compilation).filter(is_large_group).collect();
    build_ranked_finding(
        (Level::Warning, FindingCode::BroadStub),
        large.into_par_iter().filter_map(build_detail).collect::<Vec<_>>(),
        |n| format!("{} with more subjects than one description can name", format_count(n, "stub")),
        "split the group; `skillc init --stdout` proposes how",
    )
}

pub(super) fn iter_stubs(compilation: &Compilation) -> impl Iterator<Item = &TextGroup> {
    compilation.resolution.text_groups.iter().filter(|text_group| text_group.mode == Mode::Lazy)
}
