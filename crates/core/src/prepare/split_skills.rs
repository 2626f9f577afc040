//! Merges into the library the files that an installer wrote to a skill's path after it moved.

use std::sync::Arc;

use camino::Utf8Path;
use rayon::prelude::*;
use skillc_disk::{FileType, FsEntry, Op};
use skillc_harness::ItemKind;

use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::SKILL_FILE;
use crate::marker::MARKER_FILE;
use crate::plan::PlanBuilder;
use crate::provenance::OriginalEntry;
use crate::reason::Reason;
use crate::scan::{Cache, ContentSummary};
use crate::workspace::{RootRole, Workspace};

pub(super) fn merge_split_skills(workspace: &Workspace, cache: &Cache, draft: &mut PlanBuilder) {
    if !draft.state.provenances.values().any(|provenance| provenance.is_adopted()) {
        return;
    }
    let roots = workspace.roots.par_iter().with_max_len(1);
    let roots = roots.filter(|root| root.kind == ItemKind::Skill && root.role == RootRole::Managed);
    let roots = roots.filter_map(|root| draft.projected.resolve_entry(&root.path));
    let entries: Vec<FsEntry> = roots.flat_map_iter(|root| root.list_subdirectories()).collect();
    for fragment in entries {
        let name = fragment.get_name();
        let Some(mut provenance) =
            draft.state.clone_provenance(name).filter(|provenance| provenance.is_adopted())
        else {
            continue;
        };
        let was_directory = matches!(
            provenance.get_entries().get(fragment.get_path()),
            Some(OriginalEntry::Original | OriginalEntry::Duplicate(_))
        );
        // These mark a reinstalled copy, a generated directory and a clone before its checkout.
        let is_separate_copy = || {
            [SKILL_FILE, MARKER_FILE, ".git"].iter().any(|file| fragment.get_child(file).is_some())
        };
        if !was_directory || is_separate_copy() {
            continue;
        }
        let path = workspace.library.join(name);
        let compute_hash = |draft: &PlanBuilder| {
            let skill = draft
                .projected
                .get_entry(&path)
                .filter(|skill| skill.get_file_type() == FileType::Directory)?;
            Some(ContentSummary::summarize_content(&skill, workspace, &draft.projected, cache).hash)
        };
        let Some(previous_hash) = compute_hash(draft) else { continue };
        let title =
            format!("files of `{name}` were written to its root after it moved to the library");
        let finding = Finding::new(Level::Drift, FindingCode::SplitSkill, title);
        draft.findings.push(
            finding
                .with_details([workspace.format_path(fragment.get_path())])
                .with_fix("`skillc apply`"),
        );
        let reason = Reason::new("merge files that were written after their skill moved", None);
        merge_entry(&fragment, &path, &reason, draft);
        // The installer's files are no local edit, so the next reinstall is still an update.
        if provenance.get_hash() == Some(previous_hash) {
            provenance.replace_content(None, compute_hash(draft));
            draft.state.set_provenance(name, provenance);
        }
    }
}

/// Moves `source` to `destination` recursively. An entry that it replaces goes to the backups.
fn merge_entry(
    source: &FsEntry,
    destination: &Utf8Path,
    reason: &Arc<Reason>,
    draft: &mut PlanBuilder,
) {
    match draft.projected.get_entry(destination) {
        Some(existing)
            if existing.get_file_type() == FileType::Directory
                && source.get_file_type() == FileType::Directory =>
        {
            for child in source.list_children() {
                merge_entry(&child, &destination.join(child.get_name()), reason, draft);
            }
            draft.push_step(Op::RemoveDir { path: source.get_path().to_owned() }, Some(reason));
        }
        existing => {
            if let Some(existing) = existing {
                draft.remove_with_backup(&existing, None, reason);
            }
            let op = Op::Move { from: source.get_path().to_owned(), to: destination.to_owned() };
            draft.push_step(op, Some(reason));
        }
    }
}
