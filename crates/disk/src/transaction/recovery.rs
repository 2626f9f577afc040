//! Recovers an unfinished transaction. Every function here is idempotent and may be interrupted at
//! any point.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};

use super::journal;
use super::outcome::Recovery;
use super::parallel::map_in_parallel;
use super::precondition::is_symlink_to;
use super::step::JournalStep;
use crate::error::{Result, RollbackConflict};
use crate::path::get_parent;
use crate::platform::{self, FileWriter};
use crate::tree::{self, FileTree, has_entry};

pub fn recover_transaction(
    journal_path: &Utf8Path,
    state_directory: &Utf8Path,
) -> Result<Recovery> {
    let contents = journal::read_journal(journal_path, state_directory)?;
    if contents.is_committed {
        let steps = contents.phases.iter().flat_map(|(_, steps)| steps);
        let backup_paths: Vec<_> =
            steps.filter_map(JournalStep::get_backup_path).cloned().collect();
        let undeletable = finish_cleanup(journal_path, &backup_paths)?;
        return Ok(Recovery { is_committed: true, conflicts: Vec::new(), undeletable });
    }

    let mut file = FileWriter::open_for_append(journal_path)?;
    let mut conflicts: Vec<RollbackConflict> = Vec::new();
    for (start_offset, steps) in contents.phases.iter().rev() {
        for step in steps {
            conflicts.extend(revert_step(step)?);
        }
        // Pop this phase before reverting the previous one, which could make this phase's steps
        // appear to have run.
        let directories: BTreeSet<&str> = steps
            .iter()
            .flat_map(JournalStep::list_changed_directories)
            .map(Utf8Path::as_str)
            .collect();
        platform::sync_paths(directories.into_iter().map(Into::into).collect())?;
        file.truncate_file(*start_offset)?;
        file.sync_file()?;
    }
    platform::remove_file(journal_path)?;

    // Several steps may report the same path; prefer the conflict that has an `original`.
    conflicts.sort_by(|a, b| a.path.cmp(&b.path).then(b.original.cmp(&a.original)));
    conflicts.dedup_by(|next, first| {
        next.path == first.path && (next.original.is_none() || next.original == first.original)
    });
    Ok(Recovery { is_committed: false, conflicts, undeletable: Vec::new() })
}

/// Deletes what a committed transaction set aside, and then its journal. Returns the paths that the
/// user has no permission to delete: no retry would succeed, so they must not keep the journal.
pub fn finish_cleanup(
    journal_path: &Utf8Path,
    backup_paths: &[Utf8PathBuf],
) -> Result<Vec<Utf8PathBuf>> {
    let undeletable: Result<Vec<_>> = map_in_parallel(backup_paths, |backup_path| {
        match tree::remove_recursively(backup_path.as_ref()) {
            Err(error) if error.get_io_kind() == Some(ErrorKind::PermissionDenied) => {
                Ok(Some(backup_path.clone()))
            }
            result => result.map(|()| None),
        }
    });
    let undeletable = undeletable?.into_iter().flatten().collect();
    platform::sync_paths(
        backup_paths.iter().map(|backup_path| get_parent(backup_path).into()).collect(),
    )?;
    platform::remove_file(journal_path)?;
    Ok(undeletable)
}

/// Reverts `step` if it ran, unless that would delete or replace another process's changes.
fn revert_step(step: &JournalStep) -> Result<Option<RollbackConflict>> {
    let report_conflict =
        |path: &Utf8Path| Ok(Some(RollbackConflict { path: path.to_owned(), original: None }));
    match step {
        JournalStep::MakeDir { path } => {
            if has_entry(path)? && !platform::remove_empty_dir(path)? {
                return report_conflict(path);
            }
        }
        JournalStep::RemoveDir { path, mode } => match tree::read_metadata(path)? {
            Some(metadata) if !metadata.is_dir() => return report_conflict(path),
            Some(metadata) if platform::get_permissions(&metadata) == *mode => {}
            _ => {
                platform::create_dir_all(get_parent(path), platform::DEFAULT_DIRECTORY_MODE)?;
                platform::create_dir_all(path, *mode)?;
                platform::set_mode(path, *mode)?;
            }
        },
        JournalStep::Link { path, target } if is_symlink_to(path, target) => {
            platform::remove_file(&**path)?
        }
        JournalStep::Link { path, .. } if has_entry(&**path)? => return report_conflict(path),
        JournalStep::Link { .. } => {}
        JournalStep::Unlink { path, target } => {
            let restore_path =
                find_restore_path(path, |restore_path| is_symlink_to(restore_path, target))?;
            if !has_entry(&restore_path)? {
                platform::create_symlink(target, &restore_path)?;
            }
            return Ok(detect_conflict(path, restore_path));
        }
        JournalStep::Rename { from, to } => match (has_entry(from)?, has_entry(to)?) {
            (_, false) => {}
            (true, true) => {
                return Ok(Some(RollbackConflict {
                    path: from.clone(),
                    original: Some(to.clone()),
                }));
            }
            (false, true) => {
                platform::create_dir_all(get_parent(from), platform::DEFAULT_DIRECTORY_MODE)?;
                if !platform::try_rename(to, from)? {
                    return Ok(Some(RollbackConflict {
                        path: from.clone(),
                        original: Some(to.clone()),
                    }));
                }
            }
        },
        JournalStep::Stage { temp_path: temp, .. } => tree::remove_recursively(temp.as_ref())?,
        JournalStep::Publish { temp_path: temp, path, .. }
            if has_entry(temp)? || !has_entry(path)? => {}
        JournalStep::Publish { temp_path: temp, path, fingerprint, source } => {
            // If the source has changed since, the copy may be the only instance of that content.
            if ![path].into_iter().chain(source).all(|path| has_fingerprint(path, fingerprint)) {
                return report_conflict(path);
            }
            platform::rename_exclusive(path, temp)?;
        }
        JournalStep::MoveToTemp { path, backup_path, read_only_mode: Some(mode) }
        | JournalStep::Retain { path, backup: backup_path, read_only: Some(mode) }
            if !has_entry(backup_path)? =>
        {
            if tree::read_metadata(path)?.is_some_and(|metadata| {
                platform::get_permissions(&metadata) == mode | tree::OWNER_WRITE_BIT
            }) {
                platform::set_mode(path, *mode)?;
            }
        }
        JournalStep::Replace { backup_path, .. }
        | JournalStep::MoveToTemp { backup_path, .. }
        | JournalStep::Retain { backup: backup_path, .. }
            if !has_entry(backup_path)? => {}
        JournalStep::Replace { temp_path: temp, backup_path, .. } if has_entry(temp)? => {
            platform::remove_file(backup_path)?
        }
        JournalStep::Replace { path, fingerprint, backup_path, .. }
            if has_fingerprint(path, fingerprint) =>
        {
            platform::replace_file(backup_path, path)?
        }
        JournalStep::Replace { path, backup_path, .. } => {
            return restore_entry(backup_path, path, None);
        }
        JournalStep::MoveToTemp { path, backup_path, read_only_mode }
        | JournalStep::Retain { path, backup: backup_path, read_only: read_only_mode } => {
            return restore_entry(backup_path, path, *read_only_mode);
        }
    }
    Ok(None)
}

fn restore_entry(
    backup_path: &Utf8Path,
    path: &Utf8Path,
    read_only_mode: Option<u32>,
) -> Result<Option<RollbackConflict>> {
    let restore_path = find_restore_path(path, |_| false)?;
    tree::rename_with_write_access(backup_path, &restore_path, read_only_mode)?;
    Ok(detect_conflict(path, restore_path))
}

/// Returns `path` if it is free or already restored, and otherwise a free sibling
/// `PATH.recovered-N`.
fn find_restore_path(
    path: &Utf8Path,
    is_restored: impl Fn(&Utf8Path) -> bool,
) -> Result<Utf8PathBuf> {
    platform::create_dir_all(get_parent(path), platform::DEFAULT_DIRECTORY_MODE)?;
    let mut restore_path = path.to_owned();
    let mut attempt = 0;
    while has_entry(&restore_path)? && !is_restored(&restore_path) {
        attempt += 1;
        restore_path = format!("{path}.recovered-{attempt}").into();
    }
    Ok(restore_path)
}

fn detect_conflict(path: &Utf8Path, restore_path: Utf8PathBuf) -> Option<RollbackConflict> {
    (restore_path != path)
        .then(|| RollbackConflict { path: path.to_owned(), original: Some(restore_path) })
}

/// False if `path` is unreadable, because it cannot then be verified as this transaction's output.
fn has_fingerprint(path: &Utf8Path, fingerprint: &str) -> bool {
    FileTree::read_tree(path)
        .and_then(|tree| tree.compute_fingerprint())
        .is_ok_and(|actual| actual == fingerprint)
}
