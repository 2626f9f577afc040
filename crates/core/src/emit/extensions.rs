//! Describes each harness's generated extension, which keeps lazy items callable and unlisted.

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use skillc_disk::{FsEntry, GeneratedEntry};
use skillc_harness::{ExtensionFiles, ExtensionRequest, Harness, LazyItem, PluginItemRule};
use skillc_manifest::Mode;

use super::desired::{DesiredEntries, DesiredEntry};
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::generate::{GeneratedDirectory, SearchIndex, StubMember};
use crate::item::{ItemIndex, SKILL_FILE};
use crate::layout::Layout;
use crate::placement::{OverlaySpec, is_manual_by_unlisting};
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::resolve::Resolution;
use crate::workspace::Workspace;

/// Whether the managed entry at `path` is an extension, unless a stub or an item claims that path.
pub(super) fn is_extension_path(
    workspace: &Workspace,
    extensions_directory: &Utf8Path,
    path: &Utf8Path,
) -> bool {
    path.as_str().starts_with(extensions_directory.as_str())
        || workspace.extension_paths.iter().any(|(_, other)| other.as_str() == path.as_str())
}

/// `builder` must already hold the stubs, since an extension's content can depend on its root.
/// `existing` are the managed entries that the result replaces.
pub(super) fn describe_extensions(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    indexes: &[SearchIndex],
    existing: &[&FsEntry],
    builder: &mut PlanBuilder,
) -> DesiredEntries {
    let workspace = context.workspace;
    let build_files = |(harness, path): &(&'static Harness, Utf8PathBuf)| {
        let index =
            indexes.iter().find(|index| index.iter_harnesses().any(|reader| reader == *harness));
        let files = build_extension_files(context, resolution, layout, builder, harness, index);
        (!files.is_empty() && !leaks_to_other_readers(workspace, harness, path, &files))
            .then_some(files)
    };
    let extensions: Vec<_> = workspace.extension_paths.par_iter().map(build_files).collect();
    let mut desired_entries = DesiredEntries::new();
    for ((harness, path), files) in workspace.extension_paths.iter().zip(extensions) {
        let Some(files) = files else { continue };
        let is_replaceable = |entry: FsEntry| {
            existing.iter().any(|other| other.get_path() == path)
                && resolution.inventory.classifier.is_managed(&entry, &builder.projected)
        };
        if !builder.projected.get_entry(path).is_none_or(is_replaceable) {
            builder.findings.push(report_occupied_path(workspace, harness, path));
            continue;
        }
        let reason = Reason::new(
            format!("{}'s extension, which keeps lazy items callable by name", harness.title),
            None,
        );
        let build_path = workspace.get_extensions_directory().join(harness.id);
        let directory_path = if workspace.installs_copies { path } else { &build_path };
        let entries =
            files.into_iter().map(|(file, text)| (file, GeneratedEntry::Text(text.into())));
        let directory =
            GeneratedDirectory::new(context, builder, directory_path, entries.collect(), None);
        desired_entries.push(DesiredEntry::from_generated_directory(
            directory_path,
            directory,
            &reason,
        ));
        if !workspace.installs_copies {
            desired_entries.push(DesiredEntry::from_symlink_target(
                path.clone(),
                build_path,
                None,
                &reason,
            ));
        }
    }
    desired_entries
}

fn build_extension_files(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    builder: &PlanBuilder,
    harness: &'static Harness,
    index: Option<&SearchIndex>,
) -> ExtensionFiles {
    let workspace = context.workspace;
    let list_scopes = |item: ItemIndex| -> Vec<&Utf8Path> {
        let scopes = workspace.scopes.iter().zip(&resolution.scopes);
        let scopes = scopes.filter(|(_, scope)| {
            scope.items.get(&item).is_some_and(|(mode, _)| *mode != Mode::Manual)
        });
        scopes.map(|(directory, _)| directory.path.as_path()).collect()
    };
    let manual_members: Vec<_> = resolution
        .decisions
        .indices()
        .filter(|&item| is_manual_by_unlisting(workspace, resolution, harness, item))
        .filter(|&item| workspace.is_any_root_read_by(&layout.items[item].root_indexes, harness))
        .filter_map(|item| StubMember::from_item(context, resolution, item, Some(&layout.items)))
        .map(|member| StubMember { is_installed: true, ..member })
        .collect();
    let indexed_members = index.into_iter().flat_map(|index| index.members.iter().copied());
    let members: Vec<_> = indexed_members
        .chain(&manual_members)
        .filter_map(|member| {
            let item = member.item?;
            Some((member, item, resolution.get_selected_copy(item)?, list_scopes(item)))
        })
        .collect();
    let items = members.iter().map(|(member, item, copy, scopes)| {
        let name = resolution.inventory.items[*item].id.name.as_str();
        LazyItem {
            kind: member.kind,
            name,
            declared_name: copy
                .content
                .frontmatter
                .name
                .as_deref()
                .filter(|declared| *declared != name),
            description: &member.description,
            allowed_tools: &copy.content.frontmatter.allowed_tools,
            document: &member.document,
            is_installed: member.is_installed,
            is_unnamed: layout.items[*item]
                .overlay_spec
                .as_ref()
                .is_some_and(OverlaySpec::is_unnamed),
            listed_in: scopes,
        }
    });
    let items: Vec<_> = items.collect();
    let plugin_rules = list_plugin_rules(workspace, resolution, layout, harness);
    if items.is_empty() && plugin_rules.is_empty() {
        return ExtensionFiles::new();
    }
    let stubs: Vec<_> = layout.stubs.keys().map(String::as_str).collect();
    let request = ExtensionRequest {
        items: &items,
        plugin_rules: &plugin_rules,
        stubs: &stubs,
        filters_listing: !context.manifest.listing_filter_disabled,
    };
    harness.build_extension(&request, &builder.projected, &workspace.env)
}

fn list_plugin_rules<'a>(
    workspace: &'a Workspace,
    resolution: &'a Resolution,
    layout: &'a Layout,
    harness: &Harness,
) -> Vec<PluginItemRule<'a>> {
    let rules = layout.plugin_items.iter().filter_map(|placement| {
        let (installed, item) = resolution.inventory.get_plugin_item(placement.origin);
        let copy = resolution.get_selected_copy(placement.item_index)?;
        let scope_states = placement.scope_states.iter();
        (installed.harness == harness && harness.rewrites_plugin_items()).then(|| PluginItemRule {
            item,
            declared_name: copy.content.frontmatter.name.as_deref(),
            state: placement.state,
            description: placement.description.as_deref(),
            scope_states: scope_states
                .map(|(scope, state, _)| (&*workspace.scopes[*scope].path, *state))
                .collect(),
        })
    });
    rules.collect()
}

/// Whether another managed harness would list the skills in `files`, as in a root that is shared
/// through a symlink.
fn leaks_to_other_readers(
    workspace: &Workspace,
    harness: &Harness,
    path: &Utf8Path,
    files: &ExtensionFiles,
) -> bool {
    let mut readers = workspace
        .find_root_index(path)
        .into_iter()
        .flat_map(|root| workspace.iter_managed_readers(root));
    readers.any(|reader| reader != harness && reader.scans_subdirectories())
        && files.keys().any(|file| file.ends_with(SKILL_FILE))
}

fn report_occupied_path(workspace: &Workspace, harness: &Harness, path: &Utf8Path) -> Finding {
    let title = format!(
        "{} gets no extension, because {} already exists",
        harness.title,
        workspace.format_path(path)
    );
    Finding::new(Level::Warning, FindingCode::InTheWay, title)
        .with_details(["lazy items are still found through their stubs, but a moved skill does not answer to its name"])
        .with_fix("rename that entry")
}
