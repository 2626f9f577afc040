//! Converts decisions to steps by diffing the desired entries of every root against the actual
//! entries.

mod blocks;
mod broken_symlinks;
mod desired;
mod extensions;
mod grant_anchors;
mod grants;
mod install;
mod library;
mod local_grants;
mod ownership;
mod plugin_settings;
mod repository_entries;
mod retarget;
mod search_index;
mod settings;
mod siblings;
mod stub;
mod sync;

use skillc_disk::FsEntry;
use skillc_manifest::Diagnostic;

use self::desired::DesiredEntries;
use crate::context::CompileContext;
use crate::layout::Layout;
use crate::placement::{
    DescriptionLimits, PlacementPolicy, compute_placements, compute_plugin_placements,
};
use crate::plan::PlanBuilder;
use crate::resolve::Resolution;

pub(crate) fn emit_steps(
    context: &CompileContext,
    resolution: &Resolution,
    description_limits: &DescriptionLimits,
    policy: PlacementPolicy,
    builder: &mut PlanBuilder,
) -> Result<Layout, Diagnostic> {
    let placements = compute_placements(context, resolution, description_limits, policy);
    let locations = library::plan_library_changes(context, resolution, &placements, builder);
    let mut desired_entries = DesiredEntries::default();
    let items = install::install_items(
        context,
        resolution,
        placements,
        locations,
        builder,
        &mut desired_entries,
    );
    let stubs = stub::list_stubs(context, resolution, &items, builder);
    let indexes = search_index::index_global_stubs(context, &stubs);
    desired_entries.extend(search_index::describe_index_directory(context, &indexes, builder));
    let stub_entries = stub::install_stubs(
        context,
        resolution,
        description_limits,
        &stubs,
        &indexes,
        builder,
        &mut desired_entries,
    )?;
    let index_paths = indexes
        .iter()
        .flat_map(|index| index.iter_harnesses().map(|harness| (harness, index.directory.clone())));
    let layout = Layout {
        items,
        stubs: stub_entries,
        search_indexes: index_paths.collect(),
        plugin_items: compute_plugin_placements(context, resolution, description_limits),
    };
    siblings::add_sibling_symlinks(context, resolution, &layout, builder, &mut desired_entries);

    let extensions_directory = context.workspace.get_extensions_directory();
    let is_extension = |entry: &&FsEntry| {
        extensions::is_extension_path(context.workspace, &extensions_directory, entry.get_path())
            && desired_entries.iter().all(|desired| *desired.path != *entry.get_path())
    };
    let (extension_entries, other_entries): (Vec<_>, Vec<_>) =
        resolution.inventory.managed_entries.iter().partition(is_extension);
    let scope_entries =
        sync::sync_entries(context, resolution, &other_entries, desired_entries, builder);
    let desired_extensions = extensions::describe_extensions(
        context,
        resolution,
        &layout,
        &indexes,
        &extension_entries,
        builder,
    );
    drop(indexes);
    drop(stubs);
    sync::sync_entries(context, resolution, &extension_entries, desired_extensions, builder);
    retarget::retarget_symlinks(context, resolution, &layout, builder);
    broken_symlinks::report_broken_symlinks(context, resolution, builder);

    if !context.workspace.is_project() {
        grant_anchors::sync_grant_anchors(context, resolution, &layout, builder);
    }
    let mut scope_files = settings::reconcile_settings(context, resolution, &layout, builder)?;
    scope_files.extend(blocks::sync_instruction_blocks(context, resolution, &layout, builder)?);
    blocks::sync_git_excludes(context, resolution, &scope_entries, &scope_files, builder)?;
    if context.workspace.is_project() {
        local_grants::sync_local_grants(context, resolution, builder)?;
    }
    Ok(layout)
}
