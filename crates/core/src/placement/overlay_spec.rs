//! Computes how an item must appear to the harnesses that read it, and therefore whether it needs
//! an overlay.

use super::plugin_items::list_plugin_item_modes;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_harness::settings::SettingRequest;
use skillc_harness::{Harness, ItemKind};
use skillc_manifest::Mode;

use super::description_limits::{DescriptionLimits, DescriptionOwner, shorten_item_description};
use super::linked_documents::needs_copy;
use super::roots::{compute_root_indexes, get_locked_root_names};
use super::sibling_references::find_siblings_to_rewrite;
use super::unnamed::{
    can_omit_name, has_removable_name, list_nested_documents, unlists_by_omitting_name,
};
use crate::context::CompileContext;
use crate::item::{ItemIndex, SKILL_FILE};
use crate::reason::Reason;
use crate::resolve::Resolution;
use crate::workspace::{RootIndex, Workspace};

/// The changes that an overlay makes to an item.
#[derive(Debug, Clone)]
pub struct OverlaySpec {
    pub description: Option<String>,
    /// Boolean frontmatter keys to set to true.
    pub flags: BTreeSet<&'static str>,
    /// Contents of the files to add, keyed by relative path.
    pub added_files: BTreeMap<&'static str, &'static str>,
    /// Names of the siblings whose `../name` references are rewritten to library paths.
    pub rewritten_siblings: BTreeSet<String>,
    /// Relative paths of the `SKILL.md` files from which `name` is removed.
    pub unnamed_documents: BTreeSet<Utf8PathBuf>,

    pub reason: Arc<Reason>,
}

/// How one harness implements `name-only`, `manual`, or `lazy` for an installed item.
enum ModeMechanism {
    Setting,
    ManualOverrides,
    /// Only the file of `ManualOverrides`, which other harnesses ignore.
    PolicyFile,
    /// The harness ignores the skill, because its overlay has no `name`.
    OmittedName,
    /// The harness has no setting for the mode, so the description is replaced with the item name.
    NameAsDescription,
}

impl OverlaySpec {
    pub(crate) fn is_unnamed(&self) -> bool {
        self.unnamed_documents.contains(Utf8Path::new(SKILL_FILE))
    }

    /// Returns whether the overlay hides the description of item `name` from `harness`. No setting
    /// can revert that.
    pub(crate) fn hides_description(&self, harness: &Harness, name: &str) -> bool {
        let overrides = harness.get_manual_mode_overrides();
        self.description.as_deref() == Some(name)
            || overrides.frontmatter_flag.is_some_and(|flag| self.flags.contains(flag))
            || overrides.file.is_some_and(|(file, _)| self.added_files.contains_key(file))
    }
}

pub(super) fn compute_overlay_spec(
    context: &CompileContext,
    resolution: &Resolution,
    description_limits: &DescriptionLimits,
    index: ItemIndex,
    root_indexes: &[RootIndex],
) -> Option<OverlaySpec> {
    let (item, decision) = resolution.get_item(index);
    let copy = decision
        .get_selected_copy(item)
        .filter(|_| !item.is_in_linked_directory && !item.is_from_plugin())?;
    let is_used_in_scope = resolution.scopes.iter().any(|scope| scope.items.contains_key(&index));
    let is_copy =
        !decision.get_reported_mode().is_installed() && needs_copy(context, resolution, index);
    if !decision.mode.is_installed() && !is_used_in_scope && !is_copy {
        return None;
    }
    let mut overlay_spec = OverlaySpec {
        description: None,
        flags: BTreeSet::new(),
        added_files: BTreeMap::new(),
        unnamed_documents: BTreeSet::new(),
        rewritten_siblings: find_siblings_to_rewrite(context, resolution, index, root_indexes),

        reason: Arc::clone(&decision.reason),
    };
    if !overlay_spec.rewritten_siblings.is_empty() {
        overlay_spec.reason = Reason::new("keep `../` paths to hidden skills working", None);
    }
    if let Some((text, line)) = resolution.get_written_description(index) {
        overlay_spec.description =
            Some(text.to_owned()).filter(|text| text != copy.read_frontmatter().get_description());
        overlay_spec.reason =
            Reason::new(format!("exception {} has its own description", item.id.name), Some(line));
    } else if let Some(limit) =
        description_limits.get_limit(context, resolution, &DescriptionOwner::Item(index))
        && let Some(text) = shorten_item_description(resolution, index, limit.max_chars)
    {
        (overlay_spec.description, overlay_spec.reason) = (Some(text), limit.reason);
    }
    for (harness, mode) in list_restricted_readers(context, resolution, index, root_indexes) {
        let frontmatter_summary = &copy.content.frontmatter;
        let overrides = harness.get_manual_mode_overrides();
        let is_unlisted = mode == Mode::Lazy
            || is_manual_by_unlisting(context.workspace, resolution, harness, index);
        let mode = if is_unlisted { Mode::Lazy } else { mode };
        if is_unlisted
            && harness.scans_subdirectories()
            && unlists_by_omitting_name(context.workspace, harness, item.id.kind)
        {
            overlay_spec.unnamed_documents.extend(list_nested_documents(resolution, copy));
        }
        match select_mode_mechanism(context.workspace, resolution, harness, index, mode) {
            ModeMechanism::Setting => continue,
            ModeMechanism::OmittedName if frontmatter_summary.name.is_none() => continue,
            ModeMechanism::OmittedName
                if overlay_spec.is_unnamed()
                    || has_removable_name(&copy.document, &item.id.name) =>
            {
                overlay_spec.unnamed_documents.insert(SKILL_FILE.into());
            }
            ModeMechanism::ManualOverrides => {
                overlay_spec.flags.extend(
                    overrides
                        .frontmatter_flag
                        .filter(|flag| !copy.read_frontmatter().is_flag_set(flag)),
                );
                overlay_spec.added_files.extend(overrides.file);
            }
            ModeMechanism::PolicyFile => overlay_spec.added_files.extend(overrides.file),
            ModeMechanism::NameAsDescription | ModeMechanism::OmittedName
                if frontmatter_summary.is_declared
                    && frontmatter_summary.description != *item.id.name =>
            {
                overlay_spec.description = Some(item.id.name.to_string());
            }
            ModeMechanism::NameAsDescription | ModeMechanism::OmittedName => continue,
        }
        overlay_spec.reason = Arc::clone(&decision.reason);
    }
    let has_changes = is_copy
        || overlay_spec.description.is_some()
        || !overlay_spec.flags.is_empty()
        || !overlay_spec.added_files.is_empty()
        || !overlay_spec.unnamed_documents.is_empty()
        || !overlay_spec.rewritten_siblings.is_empty();
    has_changes.then_some(overlay_spec)
}

/// The mode that item `index` has outside the scopes, in each managed harness that has the item.
pub fn list_effective_modes(
    workspace: &Workspace,
    resolution: &Resolution,
    index: ItemIndex,
) -> Vec<(&'static Harness, Mode)> {
    let (item, decision) = resolution.get_item(index);
    let (kind, mode, snapshot) =
        (item.id.kind, decision.get_reported_mode(), &resolution.inventory.scanned);
    if item.is_from_plugin() {
        return list_plugin_item_modes(workspace, resolution, index);
    }
    let locked_names = item.get_library_copy().map_or(&[][..], |_| get_locked_root_names(item));
    let roots = compute_root_indexes(workspace, item, locked_names);
    let get_mode = |harness: &Harness| match mode {
        Mode::Manual if is_manual_by_unlisting(workspace, resolution, harness, index) => mode,
        Mode::Manual
            if matches!(
                select_mode_mechanism(workspace, resolution, harness, index, mode),
                ModeMechanism::NameAsDescription
            ) =>
        {
            Mode::NameOnly
        }
        Mode::Lazy
            if decision.is_lazy_in_place
                && matches!(
                    select_mode_mechanism(workspace, resolution, harness, index, mode),
                    ModeMechanism::NameAsDescription
                )
                && kind != ItemKind::Agent =>
        {
            if item.is_in_linked_directory {
                Mode::Resident
            } else {
                Mode::NameOnly
            }
        }
        Mode::Pointer | Mode::Inline
            if harness
                .select_instruction_file(workspace.get_settings_layer(), snapshot, &workspace.env)
                .is_none() =>
        {
            Mode::Off
        }
        _ => mode,
    };
    let readers =
        workspace.harnesses.iter().filter(|harness| workspace.is_any_root_read_by(&roots, harness));
    readers.map(|&harness| (harness, get_mode(harness))).collect()
}

/// Whether the user-only skill `index`, which the manifest makes lazy, is unlisted in `harness` like
/// a lazy skill, because `harness` has no manual mode. It is not indexed. A skill that a scope uses
/// is excluded, since no scope can revert the setting; so is one whose `SKILL.md` is a symlink, since
/// no grant may cover its target.
pub(crate) fn is_manual_by_unlisting(
    workspace: &Workspace,
    resolution: &Resolution,
    harness: &Harness,
    index: ItemIndex,
) -> bool {
    let (item, decision) = resolution.get_item(index);
    let lacks_manual_mode = |harness: &Harness| {
        matches!(
            select_mode_mechanism(workspace, resolution, harness, index, Mode::Manual),
            ModeMechanism::NameAsDescription
        )
    };
    decision.mode == Mode::Manual
        && matches!(decision.rejected_mode, Some((Mode::Lazy, _)))
        && !workspace.is_project()
        && decision.get_selected_copy(item).is_some_and(|copy| {
            !copy.content.external_symlinks.iter().any(|path| path == SKILL_FILE)
        })
        && resolution.scopes.iter().all(|scope| !scope.items.contains_key(&index))
        && match select_mode_mechanism(workspace, resolution, harness, index, Mode::Lazy) {
            ModeMechanism::Setting => lacks_manual_mode(harness),
            // The overlay is shared, so one harness's omission applies to all that require a name.
            ModeMechanism::OmittedName => workspace
                .harnesses
                .iter()
                .any(|other| other.requires_skill_name() && lacks_manual_mode(other)),
            _ => false,
        }
}

/// Returns the managed harnesses in which item `index` is `name-only`, `manual` or unlisted, each
/// with that mode.
fn list_restricted_readers(
    context: &CompileContext,
    resolution: &Resolution,
    index: ItemIndex,
    root_indexes: &[RootIndex],
) -> BTreeSet<(&'static Harness, Mode)> {
    let decision = &resolution.decisions[index];
    let mode = decision.mode;
    let scope_uses = context.workspace.scopes.iter().zip(&resolution.scopes);
    let scope_uses: Vec<_> = scope_uses
        .filter_map(|(directory, scope)| {
            Some((&directory.target_roots[..], scope.items.get(&index)?.0))
        })
        .collect();
    // All scopes share one overlay, so it hides the description only if no scope requests
    // `resident`.
    let roots_and_modes = match mode.is_installed() {
        // An unlisted agent is filtered from the listing, and keeps its file.
        true if decision.is_lazy_in_place && mode != Mode::Resident => {
            vec![(root_indexes, Mode::Lazy)]
        }
        true => vec![(root_indexes, mode)],
        false if scope_uses.iter().any(|(_, mode)| *mode == Mode::Resident) => Vec::new(),
        false => scope_uses,
    };
    let kind = resolution.inventory.items[index].id.kind;
    let mut readers = BTreeSet::new();
    for (roots, mode) in roots_and_modes.into_iter().filter(|(_, mode)| *mode != Mode::Resident) {
        let roots = roots.iter().filter(|&&root| context.workspace.roots[root].kind == kind);
        readers.extend(
            roots
                .flat_map(|&root| context.workspace.iter_managed_readers(root))
                .map(|harness| (harness, mode)),
        );
    }
    readers
}

fn select_mode_mechanism(
    workspace: &Workspace,
    resolution: &Resolution,
    harness: &Harness,
    index: ItemIndex,
    mode: Mode,
) -> ModeMechanism {
    let (kind, snapshot) =
        (resolution.inventory.items[index].id.kind, &resolution.inventory.scanned);
    let request = match mode {
        Mode::Manual => SettingRequest::Manual(""),
        Mode::Lazy => SettingRequest::Unlisted { name: "any", directory: Utf8Path::new("any") },
        _ => SettingRequest::NameOnly(""),
    };
    let overrides = harness.get_manual_mode_overrides();
    if kind == ItemKind::Agent {
        ModeMechanism::NameAsDescription
    } else if mode == Mode::Lazy && unlists_by_omitting_name(workspace, harness, kind) {
        match can_omit_name(resolution, index) {
            true => ModeMechanism::OmittedName,
            false => ModeMechanism::NameAsDescription,
        }
    } else if harness
        .build_settings(request, workspace.get_settings_layer(), snapshot, &workspace.env)
        .is_some()
    {
        ModeMechanism::Setting
    } else if mode == Mode::Lazy && overrides.file.is_some() {
        ModeMechanism::PolicyFile
    } else if mode == Mode::Manual
        && (overrides.frontmatter_flag.is_some() || overrides.file.is_some())
    {
        ModeMechanism::ManualOverrides
    } else {
        ModeMechanism::NameAsDescription
    }
}
