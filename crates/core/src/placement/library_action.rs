//! Decides whether an item belongs in the library.

use std::sync::Arc;

use super::overlay_spec::OverlaySpec;
use skillc_manifest::Mode;

use crate::context::CompileContext;
use crate::reason::Reason;
use crate::resolve::Decision;
use crate::scan::{CopyLocation, Item, ItemCopy};

#[derive(Debug, Clone)]
pub(crate) enum LibraryAction {
    /// Move the item to the library, or keep it there.
    Store(Arc<Reason>),
    /// Restore its original root entries, if it is in the library.
    KeepInRoots,
    /// It has no copy, or is a plugin's.
    Skip,
}

/// What differs between an apply and an eject.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PlacementPolicy {
    /// Whether an item stays in the library only because a source installed it.
    pub stores_source_items: bool,
}

impl PlacementPolicy {
    pub const APPLY: Self = Self { stores_source_items: true };
    pub const EJECT: Self = Self { stores_source_items: false };
}

/// `adopt_reason` is set under `adopt all`.
pub(super) fn select_library_action(
    context: &CompileContext,
    policy: PlacementPolicy,
    (item, decision): (&Item, &Decision),
    overlay: Option<&OverlaySpec>,
    adopt_reason: Option<&Arc<Reason>>,
) -> LibraryAction {
    let Some(copy) = decision.get_selected_copy(item) else {
        return if decision.is_unmanaged {
            LibraryAction::KeepInRoots
        } else {
            LibraryAction::Skip
        };
    };
    if item.is_from_plugin() {
        return LibraryAction::Skip;
    }
    if item.is_in_linked_directory {
        return LibraryAction::KeepInRoots;
    }
    let is_from_source =
        item.get_library_provenance().is_some_and(|provenance| provenance.get_source().is_some());
    let reason = match overlay {
        _ if !decision.mode.is_installed() => Some(&decision.reason),
        Some(overlay) => Some(&overlay.reason),
        None if (is_from_source && policy.stores_source_items)
            || is_overwritten(context, item, copy) =>
        {
            adopt_reason.or(Some(&decision.reason))
        }
        None if is_left_in_place(item, decision) => None,
        None => adopt_reason,
    };
    reason.map_or(LibraryAction::KeepInRoots, |reason| LibraryAction::Store(Arc::clone(reason)))
}

/// Returns whether `adopt all` skips `item`: it cannot move, and an exception keeps it resident, as
/// the fix of its conflict suggests.
fn is_left_in_place(item: &Item, decision: &Decision) -> bool {
    decision.exception.as_ref().is_some_and(|exception| exception.mode == Some(Mode::Resident))
        && item.library_entry.is_none()
        && (decision.conflict.is_some()
            || item.copies.iter().any(|copy| copy.get_move_blocker().is_some()))
}

/// Returns whether `--overwrite` selected `selected_copy` over a library copy that was not adopted
/// from a root. The library copy must then be replaced even if the item needs no other move.
pub(crate) fn is_overwritten(
    context: &CompileContext,
    item: &Item,
    selected_copy: &ItemCopy,
) -> bool {
    selected_copy.location != CopyLocation::Library
        && context.conflict_policy.overwrite.contains(&*item.id.name)
        && item.get_library_copy().is_some()
        && item.provenance.as_ref().is_none_or(|provenance| !provenance.is_adopted())
}
