//! Appends the steps that make the managed symlinks and directories match the desired entries.

use camino::Utf8PathBuf;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use skillc_disk::{FsEntry, Op};

use super::desired::{CollisionPolicy, DesiredContent, DesiredEntries, DesiredEntry};
use super::ownership::{ensure_path_free, remove_managed_entry};
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::resolve::Resolution;

/// Removes the obsolete `managed_entries` and creates missing `desired_entries`. Returns the managed
/// entries inside scopes.
pub(super) fn sync_entries(
    context: &CompileContext,
    resolution: &Resolution,
    managed_entries: &[&FsEntry],
    desired_entries: DesiredEntries,
    builder: &mut PlanBuilder,
) -> Vec<FsEntry> {
    // Maps each path to the index of the first desired entry with that path.
    let mut index_by_path =
        FxHashMap::with_capacity_and_hasher(desired_entries.len(), Default::default());
    let is_first: Vec<bool> = desired_entries
        .iter()
        .zip(0..)
        .map(|(desired, index)| {
            *index_by_path.entry(desired.path.as_str()).or_insert(index) == index
        })
        .collect();
    let find_desired_index =
        |entry: &FsEntry| index_by_path.get(entry.get_path().as_str()).copied();
    let comparisons: Vec<_> = managed_entries
        .par_iter()
        .map(|entry| {
            find_desired_index(entry).map(|desired_index: usize| {
                (desired_index, desired_entries[desired_index].is_satisfied_by(entry))
            })
        })
        .collect();
    let mut is_up_to_date = vec![false; desired_entries.len()];
    let (removal_reason, is_unchanged_since_scan) =
        (Reason::new("no longer needed", None), builder.steps.is_empty());
    for (entry, comparison) in managed_entries.iter().zip(comparisons) {
        match comparison {
            Some((desired_index, is_match)) => {
                is_up_to_date[desired_index] =
                    is_match && (is_unchanged_since_scan || !builder.is_path_free(entry.get_path()))
            }
            None => {
                _ = remove_managed_entry(
                    context,
                    resolution,
                    builder,
                    entry.get_path(),
                    &removal_reason,
                )
            }
        }
    }
    // `managed_entries` excludes the symlinks from unmanaged roots into the library, so check those
    // separately.
    for (desired, is_up_to_date) in
        desired_entries.iter().zip(&mut is_up_to_date).filter(|(desired, is_match)| {
            !**is_match && desired.collision_policy == CollisionPolicy::Skip
        })
    {
        *is_up_to_date = builder
            .projected
            .get_entry(&desired.path)
            .is_some_and(|entry| desired.is_satisfied_by(&entry));
    }
    builder.steps.reserve(is_up_to_date.iter().filter(|&&is_up_to_date| !is_up_to_date).count());
    let mut scope_entries = Vec::new();
    for ((desired, is_first), is_up_to_date) in
        desired_entries.into_iter().zip(is_first).zip(is_up_to_date)
    {
        let path =
            (desired.collision_policy == CollisionPolicy::Warn).then(|| desired.path.clone());
        if is_first && (is_up_to_date || create_entry(context, resolution, builder, desired)) {
            scope_entries.extend(path.and_then(|path| builder.projected.get_entry(&path)));
        }
    }
    scope_entries
}

fn create_entry(
    context: &CompileContext,
    resolution: &Resolution,
    builder: &mut PlanBuilder,
    DesiredEntry { path, content, collision_policy, reason }: DesiredEntry,
) -> bool {
    let is_free = match collision_policy {
        _ if matches!(content, DesiredContent::UpToDate) => return true,
        CollisionPolicy::Conflict => ensure_path_free(context, resolution, builder, &path, &reason),
        CollisionPolicy::Skip | CollisionPolicy::Warn => {
            remove_managed_entry(context, resolution, builder, &path, &reason)
        }
    };
    match content {
        _ if !is_free && collision_policy == CollisionPolicy::Warn => {
            let title = format!(
                "the project has its own {}, which takes precedence",
                context.workspace.format_path(&path)
            );
            let finding = Finding::new(Level::Warning, FindingCode::ProjectWins, title);
            builder.findings.push(
                finding.with_fix(
                    "rename one of the two, or leave the name out of what the scope uses",
                ),
            );
        }
        _ if !is_free => {}
        DesiredContent::UpToDate => {}
        DesiredContent::Symlink { target, preferred_target: raw_target } => {
            let resolves_to_target = |raw_target: &Utf8PathBuf| {
                let resolved =
                    builder.projected.get_entry(&path.with_file_name("").join(raw_target));
                resolved.is_some_and(|resolved| resolved.get_path() == &*target)
            };
            let raw_target = match raw_target.filter(resolves_to_target) {
                // A project can be moved independently of the home directory, so its symlink
                // targets are absolute.
                _ if collision_policy == CollisionPolicy::Warn => target,
                Some(raw_target) => raw_target.into(),
                None => builder.compute_symlink_target(&path, &target).into(),
            };
            builder.push_step(Op::Link { path, target: raw_target }, Some(&reason));
        }
        DesiredContent::Directory(generated) => {
            let parts = generated.into_entries();
            builder.push_step(
                Op::Generate { path: path.to_path_buf(), entries: parts },
                Some(&reason),
            );
        }
    }
    is_free
}
