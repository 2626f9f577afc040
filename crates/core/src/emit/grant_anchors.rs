//! Writes the anchor files without which some harnesses accept no read grant for a directory.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_harness::Harness;
use skillc_harness::settings::{self, Setting, SettingRequest};
use skillc_text::format::format_truncated_list;

use super::grants::compute_grants;
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::SKILL_FILE;
use crate::layout::Layout;
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::resolve::Resolution;

const LIBRARY_LABEL: &str = "library";
const BUILD_LABEL: &str = "build";

/// Appends the steps that leave an anchor in the library and in the build directory exactly if a
/// managed harness needs it. skillc writes to no other directory, so it reports those as prompting.
pub(super) fn sync_grant_anchors(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    builder: &mut PlanBuilder,
) {
    let workspace = context.workspace;
    let mut directories = vec![
        (&workspace.library, LIBRARY_LABEL),
        (&workspace.directories.build_directory, BUILD_LABEL),
    ];
    let anchor_harnesses =
        workspace.harnesses.iter().filter(|harness| harness.needs_grant_anchor());
    let paths_by_harness: Vec<(&Harness, Vec<Utf8PathBuf>)> = anchor_harnesses
        .map(|&harness| {
            let grants = compute_grants(context, resolution, layout, builder, harness);
            let paths = [grants.directories, grants.generated_directories, grants.files];
            (harness, paths.into_iter().flatten().collect())
        })
        .collect();
    let mut desired_texts = BTreeMap::new();
    for (harness, paths) in &paths_by_harness {
        for &(directory, label) in &directories {
            if paths.iter().any(|path| path.starts_with(directory)) {
                desired_texts.extend(harness.format_grant_anchor(label).map(|t| (directory, t)));
            }
        }
    }
    let previous_library = resolution.inventory.state.library.as_ref();
    let previous_library = previous_library.filter(|path| **path != workspace.library);
    directories.extend(previous_library.map(|path| (path, LIBRARY_LABEL)));
    for (directory, label) in directories {
        let desired_text = desired_texts.remove(directory);
        if desired_text.is_some() || !is_granted_by_user(context, directory, builder) {
            sync_anchor(directory, label, desired_text, builder);
        }
    }
    for (harness, paths) in paths_by_harness {
        builder.findings.extend(report_ungranted_paths(context, builder, harness, &paths));
    }
}

/// Whether a setting that skillc does not own names `directory`, as after the state was lost.
/// Without the anchor, that harness would list every skill in it.
fn is_granted_by_user(
    context: &CompileContext,
    directory: &Utf8Path,
    builder: &PlanBuilder,
) -> bool {
    let (workspace, disk) = (context.workspace, &builder.projected);
    let is_users = |setting: Setting| {
        let (file, text) = (disk.resolve_path(&setting.file), disk.read_text(&setting.file));
        builder.state.revert_settings_edits(&file, text.as_deref()).is_some_and(|text| {
            settings::reconcile_settings(text.as_deref(), &Default::default(), &[setting.edit])
                .is_ok_and(|(_, added_edits)| added_edits.is_empty())
        })
    };
    let (request, layer) = (SettingRequest::Read(directory), workspace.get_settings_layer());
    disk.has_entry(&directory.join(SKILL_FILE))
        && Harness::list_all()
            .iter()
            .filter(|harness| harness.needs_grant_anchor())
            .flat_map(|harness| harness.build_settings(request, layer, disk, &workspace.env))
            .flatten()
            .any(is_users)
}

/// Makes the anchor in `directory` equal `desired_text`, unless a user's file is at its path.
fn sync_anchor(
    directory: &Utf8Path,
    label: &str,
    desired_text: Option<String>,
    builder: &mut PlanBuilder,
) {
    let file = directory.join(SKILL_FILE);
    let is_anchor = |text: &String| {
        let mut harnesses = Harness::list_all().iter();
        harnesses.any(|harness| harness.format_grant_anchor(label).as_ref() == Some(text))
    };
    let current_text = builder.projected.read_text(&file).filter(is_anchor);
    if current_text.is_some() || builder.is_path_free(&file) {
        let reason = match desired_text {
            Some(_) => "hidden skills and their files must open with no prompt",
            None => "no longer needed",
        };
        builder.write_text(&file, current_text, desired_text, &Reason::new(reason, None));
    }
}

fn report_ungranted_paths(
    context: &CompileContext,
    builder: &PlanBuilder,
    harness: &Harness,
    paths: &[Utf8PathBuf],
) -> Option<Finding> {
    let workspace = context.workspace;
    let is_ungranted = |path: &&Utf8PathBuf| {
        let (request, layer) = (SettingRequest::Read(path), workspace.get_settings_layer());
        harness.build_settings(request, layer, &builder.projected, &workspace.env).is_none()
    };
    let ungranted_paths: Vec<_> =
        paths.iter().filter(is_ungranted).map(|path| workspace.format_path(path)).collect();
    (!ungranted_paths.is_empty()).then(|| {
        let title = format!(
            "{} asks before it reads a file in {}",
            harness.title,
            format_truncated_list(ungranted_paths, 5)
        );
        Finding::new(Level::Note, FindingCode::CannotGrant, title)
            .with_details([
                "it takes a read grant only for a directory in which skillc writes a `SKILL.md`",
                "a lazy skill there opens from a generated copy of its `SKILL.md`, which `apply` refreshes",
            ])
            .with_fix("approve the directory once in the client, or install the skill with `skillc add`")
    })
}
