//! Decides where each item belongs and how it must appear there. Pure: it plans no step.

mod description_limits;
mod library_action;
mod linked_documents;
mod overlay_spec;
mod plugin_items;
mod roots;
mod sibling_references;
mod unnamed;

use rayon::prelude::*;

use self::library_action::select_library_action;
use self::overlay_spec::compute_overlay_spec;
use self::roots::{compute_root_indexes, get_locked_root_names};
use crate::context::CompileContext;
use crate::item::ItemIndex;
use crate::provenance::Provenance;
use crate::reason::Reason;
use crate::resolve::Resolution;
use crate::workspace::RootIndex;

pub use self::description_limits::MIN_DESCRIPTION_CHARS;
pub(crate) use self::description_limits::{
    DescriptionLimits, DescriptionOwner, shorten_item_description,
};
pub(crate) use self::library_action::{LibraryAction, PlacementPolicy, is_overwritten};
pub(crate) use self::linked_documents::{
    LinkedDocument, find_linked_document, find_substitute, needs_copy,
};
pub(crate) use self::overlay_spec::is_manual_by_unlisting;
pub use self::overlay_spec::{OverlaySpec, list_effective_modes};
pub(crate) use self::plugin_items::{PluginItemPlacement, compute_plugin_placements};
pub(crate) use self::sibling_references::list_sibling_names;
pub(crate) use self::unnamed::{is_foreign_item, is_stub_unnamed};

pub(crate) struct Placement {
    /// The managed roots whose readers have the item, in any mode.
    pub roots: Vec<RootIndex>,
    pub overlay: Option<OverlaySpec>,
    pub library_action: LibraryAction,
}

/// One placement for each item of the inventory.
pub(crate) fn compute_placements(
    context: &CompileContext,
    resolution: &Resolution,
    limits: &DescriptionLimits,
    policy: PlacementPolicy,
) -> Vec<Placement> {
    let adopt_span = context.manifest.adopt_all.as_ref();
    let adopt_reason = adopt_span.map(|span| Reason::new("adopt all", Some(span.line)));
    let compute_placement = |index: ItemIndex| {
        let resolved = resolution.get_item(index);
        let (item, locked_names) = (resolved.0, get_locked_root_names(resolved.0));
        let mut roots = compute_root_indexes(context.workspace, item, locked_names);
        let overlay = compute_overlay_spec(context, resolution, limits, index, &roots);
        let library_action = select_library_action(
            context,
            policy,
            resolved,
            overlay.as_ref(),
            adopt_reason.as_ref(),
        );
        // Only an item in the library can be installed in a root where it was not found.
        let is_library_only = item.get_library_copy().is_some()
            && !item.get_library_provenance().is_some_and(Provenance::is_adopted);
        let is_stored = matches!(library_action, LibraryAction::Store(_));
        if !locked_names.is_empty() && !is_stored && !is_library_only {
            roots = compute_root_indexes(context.workspace, item, &[]);
        }
        Placement { roots, overlay, library_action }
    };
    resolution.inventory.list_indexes().map(compute_placement).collect()
}
