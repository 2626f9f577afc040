//! Runs ops atomically.
//!
//! `schedule` sorts the ops into levels of mutually independent ops. `execute` runs a level as one
//! or more phases of `step`s; each phase is written to the `journal` before it starts and synced
//! before the next. After a crash, every phase but the last has therefore completed, and the disk
//! state shows which steps of the last one ran. `recovery` reverts the phases, newest first.

mod execute;
mod journal;
mod outcome;
mod parallel;
mod policy;
mod precondition;
mod recovery;
mod retention;
mod schedule;
mod stage;
mod step;
mod temp_location;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::{File, TryLockError};

use camino::{Utf8Path, Utf8PathBuf};

use self::execute::PhaseRunner;
use self::journal::Journal;
pub use self::outcome::{Receipt, Recovery};
use self::parallel::map_in_parallel;
pub use self::policy::Policy;
pub use self::retention::Retained;
use self::retention::Retention;
use self::schedule::Schedule;
use self::temp_location::TempLocator;
use crate::error::{Error, IoContext, Result};
use crate::path::get_parent;
use crate::{Op, access, history, trash};

/// Holds the exclusive write lock, and runs transactions under it.
#[derive(Debug)]
pub struct TransactionManager {
    state_directory: Utf8PathBuf,
    _lock: File,
}

/// What a transaction does to the history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HistoryAction<'a> {
    /// For an apply: pushes a new entry.
    Record(&'a history::EntryMetadata),
    /// Pops the newest entry.
    Undo,
    /// For an eject: removes the state directory, except for any backups.
    Clear,
}

impl TransactionManager {
    /// Locks the existing `lock_directory`. The lock writes nothing and is released when the
    /// process exits. If another process holds it, calls `on_wait` and blocks.
    pub fn acquire_lock(
        lock_directory: &Utf8Path,
        state_directory: &Utf8Path,
        on_wait: impl FnOnce(),
    ) -> Result<Self> {
        let lock = File::open(lock_directory).with_context("lock", lock_directory)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                on_wait();
                lock.lock().with_context("lock", lock_directory)?;
            }
            result => result.with_context("lock", lock_directory)?,
        }
        Ok(Self { state_directory: canonicalize_existing_prefix(state_directory), _lock: lock })
    }

    /// Whether a transaction was interrupted, or is running in another process.
    pub fn needs_recovery(state_directory: &Utf8Path) -> bool {
        journal::find_journal(&canonicalize_existing_prefix(state_directory)).is_some()
    }

    /// Rolls back an interrupted transaction, or finishes cleaning up after a committed one.
    pub fn recover_transaction(&self) -> Result<Option<Recovery>> {
        journal::find_journal(&self.state_directory)
            .map(|path| recovery::recover_transaction(&path, &self.state_directory))
            .transpose()
    }

    /// Runs `ops` atomically, with the same effect as running them in order.
    ///
    /// `progress` receives the number of completed ops. `Ok` means that the ops took effect; a
    /// failed cleanup is left to [`Self::recover_transaction`].
    pub fn commit_ops<'op>(
        &self,
        ops: impl IntoIterator<Item = &'op Op>,
        action: HistoryAction,
        policy: &Policy,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Receipt> {
        if let Some(journal) = journal::find_journal(&self.state_directory) {
            return Err(Error::NeedsRecovery { journal });
        }
        let ops = &Vec::from_iter(ops)[..];
        let schedule = Schedule::build_checked(ops)?;
        let mut temp_locator = TempLocator::new(ops);
        if action == HistoryAction::Undo {
            temp_locator.exclude_directory(self.state_directory.join(history::HISTORY_DIRECTORY));
        }
        if action == HistoryAction::Clear {
            temp_locator.exclude_tree(self.state_directory.clone());
        }

        let mut restricted = Vec::new();
        for directory in &policy.private_directories {
            restricted.extend(access::restrict_directory(directory)?.then(|| directory.clone()));
        }

        let mut journal = Journal::create_file(&self.state_directory, &temp_locator)?;
        let private = &policy.private_directories | &policy.private_outputs;
        let mut runner =
            PhaseRunner::new(&mut journal, &temp_locator, &self.state_directory, private);
        let result = runner.run_schedule(&schedule, progress).and_then(|()| {
            let verified = self.verify_new_trash(ops)?;
            let update = self.plan_history_update(ops, action)?;
            let mut retention = Retention::default();
            for source in runner.take_move_sources() {
                retention.add_move_source(source, &self.state_directory, policy, &temp_locator)?;
            }
            self.update_history(&mut runner, update, &verified, retention)
        });
        let first_extraction_time = runner.first_extraction_time;
        let temp_paths = runner.into_temp_paths();
        match result.and_then(|retained| journal.write_commit().map(|()| retained)) {
            Ok(retained) => {
                let undeletable =
                    recovery::finish_cleanup(journal.get_path(), &temp_paths).unwrap_or_default();
                Ok(Receipt { restricted, retained, undeletable, first_extraction_time })
            }
            Err(cause) => Err(self.roll_back(journal, cause)),
        }
    }

    /// Fails unless everything that `ops` moved to the trash is still what the plan judged
    /// disposable. It runs after the moves, when no program can reach the content by its old path.
    /// Returns the verified trash entries.
    fn verify_new_trash<'op>(&self, ops: &[&'op Op]) -> Result<BTreeSet<&'op Utf8Path>> {
        let directory = trash::get_directory(&self.state_directory);
        let moves: Vec<_> = ops
            .iter()
            .filter_map(|&op| match op {
                Op::Move { from, to } if get_parent(to).as_str() == directory.as_str() => {
                    Some((from, to))
                }
                _ => None,
            })
            .collect();
        let mismatches: Vec<_> = map_in_parallel(&moves, |(from, to)| {
            trash::is_modified(to).then(|| precondition::create_mismatch(from, "has been edited"))
        });
        precondition::reject_mismatches(mismatches.into_iter().flatten().collect())?;
        Ok(moves.into_iter().map(|(_, to)| to.as_path()).collect())
    }

    fn plan_history_update<'a>(
        &self,
        ops: &'a [&'a Op],
        action: HistoryAction,
    ) -> Result<history::HistoryUpdate<'a>> {
        let state_directory = &self.state_directory;
        let mut update = match action {
            HistoryAction::Record(metadata) => history::push_entry(state_directory, metadata, ops)?,
            HistoryAction::Undo => history::pop_entry(state_directory)?,
            HistoryAction::Clear => history::clear_state(state_directory)?,
        };
        if matches!(action, HistoryAction::Undo | HistoryAction::Clear) {
            // Retry these removals: the directories were not empty earlier if they contained
            // history or trash.
            let should_retry = |op: &&Op| matches!(op, Op::RemoveDir { path } if state_directory.starts_with(path) || path.starts_with(state_directory));
            update.ops.extend(ops.iter().copied().filter(should_retry).cloned());
            update.ops.sort_by_key(|op| Reverse(op.get_path().components().count()));
        }
        Ok(update)
    }

    /// History changes by journaled steps like any other, so it cannot disagree with the disk.
    /// Trash entries that are not in `verified` are compared with their fingerprints first.
    fn update_history(
        &self,
        runner: &mut PhaseRunner,
        mut update: history::HistoryUpdate,
        verified: &BTreeSet<&Utf8Path>,
        mut retention: Retention,
    ) -> Result<Vec<Retained>> {
        let directory = trash::get_directory(&self.state_directory);
        let mut expired = match update.paths_to_delete.contains(&directory) {
            true => history::list_directory(&directory)?,
            false => update.paths_to_delete.clone(),
        };
        expired.retain(|path| get_parent(path) == directory && !verified.contains(path.as_path()));
        let edited: Vec<_> =
            map_in_parallel(&expired, |path| trash::is_modified(path).then(|| path.clone()));
        for path in edited.into_iter().flatten() {
            retention.add_edited_trash(&path, &self.state_directory)?;
            update.paths_to_delete.retain(|other| *other != path);
        }
        runner.retain_backups(&retention)?;
        runner.delete_on_commit(update.paths_to_delete)?;
        runner.run_schedule(&Schedule::build_checked(&Vec::from_iter(&update.ops))?, &|_| {})?;
        update.new_entry.iter().try_for_each(|entry| runner.publish_history_entry(entry))?;
        Ok(retention.retained_entries)
    }

    fn roll_back(&self, mut journal: Journal, cause: Error) -> Error {
        match journal
            .truncate_unsynced()
            .and_then(|()| recovery::recover_transaction(journal.get_path(), &self.state_directory))
        {
            Ok(Recovery { conflicts, .. }) if conflicts.is_empty() => cause,
            Ok(Recovery { conflicts, .. }) => {
                Error::ConcurrentModification { cause: cause.into(), conflicts }
            }
            Err(rollback) => Error::Interrupted { cause: cause.into(), rollback: rollback.into() },
        }
    }
}

/// Canonicalizes the longest existing prefix of `path`, so that it matches the paths in the ops.
fn canonicalize_existing_prefix(path: &Utf8Path) -> Utf8PathBuf {
    match (path.canonicalize_utf8(), path.parent().zip(path.file_name())) {
        (Ok(canonical), _) => canonical,
        (Err(_), Some((parent, name))) => canonicalize_existing_prefix(parent).join(name),
        (Err(_), None) => path.to_owned(),
    }
}
