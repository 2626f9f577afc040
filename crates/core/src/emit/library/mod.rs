//! Decides which items are stored in the library, and records the provenance of each.

mod planner;
mod restore;
mod store;

use std::collections::HashMap;
use std::sync::Arc;

use camino::Utf8Path;
use skillc_disk::FsEntry;
use skillc_manifest::name::Name;

use self::planner::LibraryPlanner;
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::ItemId;
use crate::placement::{LibraryAction, Placement};
use crate::plan::PlanBuilder;
use crate::provenance::Provenance;
use crate::reason::Reason;
use crate::resolve::{Decision, Resolution};
use crate::scan::{Item, ItemCopy};

/// Where an item is once the library steps have run.
#[derive(Default)]
pub(super) struct ItemLocation {
    /// `None` if the item is not in the library.
    pub provenance: Option<Arc<Provenance>>,
    /// `None` if the item is missing.
    pub path: Option<Arc<Utf8Path>>,
    /// Its unmanaged entries in roots.
    pub root_entries: Vec<Arc<Utf8Path>>,
}

/// Appends the steps of each library action, and returns one location for each item.
pub(super) fn plan_library_changes(
    context: &CompileContext,
    resolution: &Resolution,
    placements: &[Placement],
    builder: &mut PlanBuilder,
) -> Vec<ItemLocation> {
    let unmanaged_reason = Reason::new(
        "restore to roots that are no longer managed: `harnesses`, `root` or a harness's own variables have changed",
        None,
    );
    let restore_reason = Reason::new(
        "restore to its original location, because the manifest no longer moves it",
        None,
    );
    let plan_item = |((item, decision), placement): ((&Item, &Decision), &Placement)| {
        let Some(selected_copy) = decision.get_selected_copy(item).or(item.copies.last()) else {
            return ItemLocation::default();
        };
        let mut provenance = match (item.get_library_copy(), &item.provenance) {
            (Some(_), Some(recorded)) => Provenance::clone(recorded),
            (Some(_), None) => infer_provenance(item),
            (None, _) => Provenance::adopt_from_root(),
        };
        let mut planner = LibraryPlanner {
            context,
            resolution,
            item,
            decision,
            selected_copy,
            provenance: &mut provenance,
            builder: &mut *builder,
        };
        match &placement.library_action {
            LibraryAction::Store(reason) => planner.store_item(reason),
            LibraryAction::KeepInRoots => planner.restore_item(if decision.is_unmanaged {
                &unmanaged_reason
            } else {
                &restore_reason
            }),
            LibraryAction::Skip => return ItemLocation::default(),
        }
        let location = if matches!(placement.library_action, LibraryAction::Store(_))
            || !provenance.is_adopted()
        {
            let selected_root =
                decision.exception.as_ref().and_then(|exception| exception.from.as_ref());
            provenance.record_selected_root(selected_root.map(|root| root.value.clone()));
            let recorded = item.provenance.clone().filter(|recorded| **recorded == provenance);
            let provenance = recorded.or_else(|| Some(Arc::new(provenance)));
            ItemLocation {
                provenance,
                path: Some(Arc::clone(&item.library_path)),
                root_entries: Vec::new(),
            }
        } else {
            locate_in_roots(item, selected_copy, &provenance, builder)
        };
        match location.provenance.clone() {
            provenance if provenance == item.provenance => {}
            Some(provenance) => {
                drop(builder.state.provenances.insert(item.id.to_library_path().into(), provenance))
            }
            None => drop(builder.state.provenances.remove(&*item.id.to_library_path())),
        }
        location
    };
    let locations: Vec<_> = resolution.list_items().zip(placements).map(plan_item).collect();
    builder.findings.extend(find_case_conflicts(resolution, &locations));
    locations
}

fn locate_in_roots(
    item: &Item,
    selected_copy: &ItemCopy,
    provenance: &Provenance,
    builder: &PlanBuilder,
) -> ItemLocation {
    let scanned = item.root_entries.iter().map(|root_entry| root_entry.entry.get_shared_path());
    let restored = provenance.get_entries().keys().map(|path| path.as_path().into());
    let original = provenance
        .get_original_path()
        .and_then(|original_path| builder.projected.resolve_entry(original_path));
    let path = original.map_or_else(
        || builder.map_moved_path(selected_copy.canonical.get_path()).into(),
        |canonical| canonical.get_shared_path(),
    );
    ItemLocation {
        provenance: None,
        path: Some(path),
        root_entries: scanned.chain(restored).collect(),
    }
}

/// Returns the provenance of a library item that has no state record, inferred from its installed
/// entries.
fn infer_provenance(item: &Item) -> Provenance {
    let to_original_entry = |entry: &FsEntry| {
        let target = entry.get_symlink_target().filter(|_| entry.is_symlink_to(&item.library_path));
        (entry.get_path().to_owned(), target.map(Utf8Path::to_owned))
    };
    Provenance::from_existing_symlinks(item.installed_entries.iter().map(to_original_entry))
}

/// Returns a conflict for each pair of library items whose names differ only in case, since the
/// library must work on a case-insensitive file system.
fn find_case_conflicts(resolution: &Resolution, locations: &[ItemLocation]) -> Vec<Finding> {
    let library_items = resolution
        .inventory
        .items
        .iter()
        .zip(locations)
        .filter(|(_, location)| location.provenance.is_some());
    let (with_uppercase, others): (Vec<_>, Vec<_>) = library_items
        .map(|(item, _)| &item.id)
        .partition(|id| id.name.contains(char::is_uppercase));
    let mut ids_by_lowercase = HashMap::new();
    let find_conflict = |id: &'_ ItemId| {
        let lowercase_id = ItemId { kind: id.kind, name: Name::new(&id.name.to_lowercase())? };
        let duplicate =
            others.binary_search(&&lowercase_id).ok().map(|index| others[index].clone());
        let other = ids_by_lowercase.insert(lowercase_id, id.clone()).or(duplicate)?;
        let title = format!("{id} and {other} differ only in case, and both must move");
        Some(
            Finding::new(Level::Conflict, FindingCode::NameClash, title)
                .with_fix("rename one, or keep it `mode=resident`")
                .with_causing_item(id),
        )
    };
    with_uppercase.into_iter().filter_map(find_conflict).collect()
}
