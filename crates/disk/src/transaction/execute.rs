//! Runs ops as journaled phases of steps.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::mem::take;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};

use super::journal::Journal;
use super::parallel::{map_in_parallel, write_and_sync};
use super::precondition::{self, Precondition, create_mismatch};
use super::retention::{MoveSource, Retention};
use super::schedule::Schedule;
use super::stage;
use super::step::JournalStep;
use super::temp_location::TempLocator;
use crate::Op;
use crate::atomic_write::generate_temp_path;
use crate::error::{IoContext, Result};
use crate::history::PendingEntry;
use crate::path::get_parent;
use crate::platform::{self, DirectoryHandle};
use crate::{trash, tree};

const BATCH_STEPS: usize = 128;

pub struct PhaseRunner<'a> {
    journal: &'a mut Journal,
    executor: StepExecutor<'a>,
    temp_paths: Vec<Utf8PathBuf>,
    move_sources: Vec<MoveSource>,
    /// For [`super::Receipt::first_extraction_time`].
    pub first_extraction_time: Option<SystemTime>,
}

impl<'a> PhaseRunner<'a> {
    pub fn new(
        journal: &'a mut Journal,
        temp_locator: &'a TempLocator,
        state_directory: &'a Utf8Path,
        private_directories: BTreeSet<Utf8PathBuf>,
    ) -> Self {
        let site = StepExecutor { temp_locator, state_directory, private_directories };
        Self {
            journal,
            executor: site,
            temp_paths: Vec::new(),
            move_sources: Vec::new(),
            first_extraction_time: None,
        }
    }

    pub fn run_schedule(
        &mut self,
        schedule: &Schedule,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<()> {
        let done_count = AtomicUsize::new(0);
        let on_op_done = || progress(done_count.fetch_add(1, Ordering::Relaxed) + 1);
        for (level, ops) in schedule.levels.iter().enumerate() {
            // A step is journaled only if its preconditions hold. Scheduling has already checked
            // those of level 0.
            if level > 0 {
                let preconditions = ops
                    .iter()
                    .flat_map(|op| precondition::list_preconditions(op))
                    .filter(|precondition| !matches!(precondition, Precondition::ParentExists(_)));
                precondition::require_all(&preconditions.collect::<Vec<_>>())?;
            }
            let mut pending_steps = Vec::with_capacity(ops.len());
            for op in ops {
                match self.executor.create_first_step(op)? {
                    Some(step) => pending_steps.push(PendingStep { op: Some(op), step }),
                    None => on_op_done(),
                }
            }
            self.run_phases(pending_steps, &on_op_done)?;
        }
        Ok(())
    }

    /// Deletes `paths` recursively if the transaction commits.
    pub fn delete_on_commit(&mut self, paths: Vec<Utf8PathBuf>) -> Result<()> {
        self.run_phases(
            paths
                .iter()
                .map(|path| PendingStep {
                    op: None,
                    step: self.executor.create_move_to_temp_step(path),
                })
                .collect(),
            &|| {},
        )
    }

    /// Creates the file of `entry` by the same steps as an `Op::Write`.
    pub fn publish_history_entry(&mut self, entry: &PendingEntry) -> Result<()> {
        let (path, temp_path) = (entry.path.clone(), generate_temp_path(get_parent(&entry.path)));
        let stage_step = JournalStep::Stage { temp_path: temp_path.clone(), path: path.clone() };
        self.journal.begin_phase(&[&stage_step])?;
        let staged = stage::stage_history_entry(entry, &temp_path)?;
        let directories = stage_step.list_changed_directories().map(PathBuf::from);
        platform::sync_paths(staged.unsynced_paths.into_iter().chain(directories).collect())?;
        let fingerprint = staged.fingerprint;
        let step = JournalStep::Publish { temp_path, path, fingerprint, source: None };
        self.run_phases(vec![PendingStep { op: None, step }], &|| {})
    }

    /// The sources of the moves so far that took a copy, except for moves of reproducible content
    /// into the trash and moves out of the records.
    pub fn take_move_sources(&mut self) -> Vec<MoveSource> {
        take(&mut self.move_sources)
    }

    /// Creates the backup directories of `retention`, and runs its renames.
    pub fn retain_backups(&mut self, retention: &Retention) -> Result<()> {
        self.executor.private_directories.extend(retention.directories.iter().cloned());
        self.run_schedule(
            &Schedule::build_checked(&Vec::from_iter(&retention.setup_ops))?,
            &|_| {},
        )?;
        let build_step = |(path, backup): &(Utf8PathBuf, Utf8PathBuf)| {
            let read_only_mode = get_read_only_mode(path);
            let step = JournalStep::Retain {
                path: path.clone(),
                backup: backup.clone(),
                read_only: read_only_mode,
            };
            PendingStep { op: None, step }
        };
        self.run_phases(retention.entry_point_renames.iter().map(build_step).collect(), &|| {})?;
        self.run_phases(retention.renames.iter().map(build_step).collect(), &|| {})
    }

    /// Returns the temporary paths to delete after the commit.
    pub fn into_temp_paths(self) -> Vec<Utf8PathBuf> {
        self.temp_paths
    }

    fn run_phases(
        &mut self,
        mut pending_steps: Vec<PendingStep>,
        on_op_done: &(dyn Fn() + Sync),
    ) -> Result<()> {
        while !pending_steps.is_empty() {
            self.journal.begin_phase(
                &pending_steps.iter().map(|pending| &pending.step).collect::<Vec<_>>(),
            )?;
            self.temp_paths.extend(
                pending_steps.iter().filter_map(|pending| pending.step.get_backup_path()).cloned(),
            );
            self.move_sources.extend(
                pending_steps.iter().filter_map(|pending| self.executor.get_move_source(pending)),
            );
            if pending_steps.iter().any(PendingStep::publishes_extraction) {
                self.first_extraction_time.get_or_insert_with(SystemTime::now);
            }
            let mut next_steps = Vec::new();
            // The next journal line implies that this phase is durable.
            write_and_sync(&split_into_batches(&pending_steps), |batches| {
                let results: Result<Vec<BatchResult>> =
                    map_in_parallel(batches, |batch| self.executor.run_batch(batch, on_op_done));
                let mut unsynced_paths = Vec::new();
                for result in results? {
                    next_steps.extend(result.next_steps);
                    unsynced_paths.extend(result.unsynced_paths);
                }
                Ok(unsynced_paths)
            })?;
            pending_steps = next_steps;
        }
        Ok(())
    }
}

/// The next step of an op.
struct PendingStep<'op> {
    op: Option<&'op Op>,
    step: JournalStep,
}

impl PendingStep<'_> {
    fn publishes_extraction(&self) -> bool {
        matches!((self.op, &self.step), (Some(Op::Extract { .. }), JournalStep::Publish { .. }))
    }
}

#[derive(Default)]
struct BatchResult<'op> {
    next_steps: Vec<PendingStep<'op>>,
    unsynced_paths: Vec<PathBuf>,
}

/// Creates one batch per directory, because the kernel serializes changes to a directory's entries.
/// Each `Stage` step mostly writes in its own temporary directory, so it is a separate batch.
fn split_into_batches<'j, 'op>(
    pending_steps: &'j [PendingStep<'op>],
) -> Vec<Vec<&'j PendingStep<'op>>> {
    let mut by_directory: BTreeMap<&str, Vec<&PendingStep>> = BTreeMap::new();
    let mut staging = Vec::new();
    for pending in pending_steps {
        match pending.step {
            JournalStep::Stage { .. } => staging.push(vec![pending]),
            _ => {
                by_directory.entry(pending.step.get_directory().as_str()).or_default().push(pending)
            }
        }
    }
    // With more large directories than threads, split their batches so that an idle thread can
    // steal work.
    let large_directory_count =
        by_directory.values().filter(|pending_steps| pending_steps.len() > BATCH_STEPS).count();
    let max_batch_size =
        if large_directory_count > rayon::current_num_threads() { BATCH_STEPS } else { usize::MAX };
    by_directory
        .values()
        .flat_map(|pending_steps| pending_steps.chunks(max_batch_size))
        .map(<[_]>::to_vec)
        .chain(staging)
        .collect()
}

struct StepExecutor<'a> {
    temp_locator: &'a TempLocator,
    state_directory: &'a Utf8Path,
    private_directories: BTreeSet<Utf8PathBuf>,
}

impl StepExecutor<'_> {
    fn get_directory_mode(&self, path: &Utf8Path) -> u32 {
        let is_private = path == self.state_directory || self.private_directories.contains(path);
        if is_private { platform::PRIVATE_DIRECTORY_MODE } else { platform::DEFAULT_DIRECTORY_MODE }
    }

    fn get_move_source(&self, pending: &PendingStep) -> Option<MoveSource> {
        let (Some(Op::Move { from, to }), JournalStep::MoveToTemp { backup_path, .. }) =
            (pending.op, &pending.step)
        else {
            return None;
        };
        let is_exempt = from.starts_with(self.state_directory)
            || to.starts_with(trash::get_directory(self.state_directory));
        (!is_exempt).then(|| MoveSource { path: from.clone(), aside: backup_path.clone() })
    }

    /// Returns `None` if `op` is a no-op.
    fn create_first_step(&self, op: &Op) -> Result<Option<JournalStep>> {
        Ok(match op {
            Op::MakeDir { path } => {
                (!path.is_dir()).then(|| JournalStep::MakeDir { path: path.clone() })
            }
            Op::RemoveDir { path } => match tree::read_metadata(path)? {
                Some(metadata)
                    if metadata.is_dir()
                        && path.read_dir().with_context("list", path)?.next().is_none() =>
                {
                    Some(JournalStep::RemoveDir {
                        path: path.clone(),
                        mode: platform::get_permissions(&metadata),
                    })
                }
                _ => None,
            },
            Op::Link { path, target } => {
                Some(JournalStep::Link { path: path.clone(), target: target.clone() })
            }
            Op::Unlink { path, target } => {
                Some(JournalStep::Unlink { path: path.clone(), target: target.clone() })
            }
            Op::Move { from, to } => {
                Some(JournalStep::Rename { from: from.clone(), to: to.clone() })
            }
            Op::Write { before, after, .. } if before.as_deref() == after.as_deref() => None,
            Op::RemoveDuplicate { path, .. } | Op::Write { path, after: None, .. } => {
                Some(self.create_move_to_temp_step(path))
            }
            Op::Copy { to: path, .. }
            | Op::Extract { to: path, .. }
            | Op::Generate { path, .. }
            | Op::Write { path, .. } => Some(create_stage_step(path)),
        })
    }

    fn run_batch<'op>(
        &self,
        batch: &[&PendingStep<'op>],
        on_op_done: &(dyn Fn() + Sync),
    ) -> Result<BatchResult<'op>> {
        let mut result = BatchResult::default();
        let mut open_directory = None;
        let mut changed = BTreeSet::new();
        for pending in batch {
            match self.run_step(pending, &mut open_directory, &mut result.unsynced_paths)? {
                Some(step) => result.next_steps.push(PendingStep { op: pending.op, step }),
                None => on_op_done(),
            }
            changed.extend(pending.step.list_changed_directories().map(Utf8Path::as_str));
        }
        result.unsynced_paths.extend(changed.into_iter().map(PathBuf::from));
        Ok(result)
    }

    /// Returns the op's next step, if it has one.
    fn run_step(
        &self,
        pending: &PendingStep,
        open_directory: &mut Option<DirectoryHandle>,
        unsynced_paths: &mut Vec<PathBuf>,
    ) -> Result<Option<JournalStep>> {
        match &pending.step {
            JournalStep::MakeDir { path } => {
                platform::create_dir(path, self.get_directory_mode(path))?
            }
            JournalStep::RemoveDir { path, .. } => drop(platform::remove_empty_dir(path)?),
            JournalStep::Link { path, target: text } => {
                let directory = match open_directory {
                    Some(directory) => directory,
                    None => {
                        open_directory.insert(DirectoryHandle::open_directory(get_parent(path))?)
                    }
                };
                directory.create_symlink(text, path)?;
            }
            JournalStep::Unlink { path, target: text } => {
                Precondition::SymlinkTarget(path, text).require_satisfied()?;
                platform::remove_file(path)?;
            }
            JournalStep::Rename { from, to } => {
                return Ok((!platform::try_rename(from, to)?).then(|| create_stage_step(to)));
            }
            JournalStep::Stage { temp_path: temp, path } => {
                return self.stage_content(pending.op, temp, path, unsynced_paths).map(Some);
            }
            JournalStep::Publish { temp_path: temp, path, .. } => {
                platform::rename_exclusive(temp, path)?;
                if let Some(Op::Move { from, .. }) = pending.op {
                    return Ok(Some(self.create_move_to_temp_step(from)));
                }
            }
            JournalStep::Replace { temp_path: temp, path, backup_path, .. } => {
                create_backup(path, backup_path)?;
                pending
                    .op
                    .into_iter()
                    .flat_map(precondition::list_preconditions)
                    .try_for_each(|precondition| precondition.require_satisfied())?;
                platform::replace_file(temp, path)?;
            }
            JournalStep::Retain { path, backup, read_only: read_only_mode } => {
                tree::rename_with_write_access(path, backup, *read_only_mode)?;
            }
            JournalStep::MoveToTemp { path, backup_path, read_only_mode } => {
                tree::rename_with_write_access(path, backup_path, *read_only_mode)?;
                // Checked after the rename, when no other process can open the entry by its path.
                let precondition = match pending.op {
                    Some(
                        Op::RemoveDuplicate { duplicate, .. } | Op::Move { to: duplicate, .. },
                    ) => Precondition::Duplicate(backup_path, duplicate),
                    Some(Op::Write { before: Some(text), .. }) => {
                        Precondition::TextEquals(backup_path, text)
                    }
                    _ => return Ok(None),
                };
                if let Some(violation) = precondition.find_mismatch()? {
                    return Err(create_mismatch(path, violation.problem).into());
                }
            }
        }
        Ok(None)
    }

    fn stage_content(
        &self,
        op: Option<&Op>,
        temp: &Utf8Path,
        path: &Utf8Path,
        unsynced_paths: &mut Vec<PathBuf>,
    ) -> Result<JournalStep> {
        let (staged, source) = match op {
            Some(Op::Copy { from, .. } | Op::Move { from, .. }) => {
                (stage::stage_copy(from, temp)?, Some(from.clone()))
            }
            Some(Op::Extract { from, .. }) => (stage::stage_extraction(from, temp)?, None),
            Some(Op::Generate { entries, .. }) => {
                (stage::stage_directory(entries, temp, self.get_directory_mode(path))?, None)
            }
            Some(Op::Write { after: Some(text), .. }) => {
                (stage::stage_file(text, path, temp)?, None)
            }
            _ => unreachable!("only ops that create content are staged"),
        };
        unsynced_paths.extend(staged.unsynced_paths);
        let (temp, path, fingerprint) = (temp.to_owned(), path.to_owned(), staged.fingerprint);
        Ok(match op {
            Some(Op::Write { before: Some(_), .. }) => JournalStep::Replace {
                backup_path: self.generate_backup_path(&path),
                temp_path: temp,
                path,
                fingerprint,
            },
            _ => JournalStep::Publish { temp_path: temp, path, fingerprint, source },
        })
    }

    fn create_move_to_temp_step(&self, path: &Utf8Path) -> JournalStep {
        let read_only_mode = get_read_only_mode(path);
        JournalStep::MoveToTemp {
            path: path.to_owned(),
            backup_path: self.generate_backup_path(path),
            read_only_mode,
        }
    }

    fn generate_backup_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        generate_temp_path(self.temp_locator.find_safe_directory(get_parent(path)))
    }
}

/// The mode of the directory at `path`, if its owner may not write to it.
fn get_read_only_mode(path: &Utf8Path) -> Option<u32> {
    let directory = path.symlink_metadata().ok().filter(|metadata| metadata.is_dir())?;
    Some(platform::get_permissions(&directory)).filter(|mode| mode & tree::OWNER_WRITE_BIT == 0)
}

fn create_stage_step(path: &Utf8Path) -> JournalStep {
    JournalStep::Stage { temp_path: generate_temp_path(get_parent(path)), path: path.to_owned() }
}

/// Hard-links or copies `path` to `backup_path`, so that `path` exists throughout its replacement.
fn create_backup(path: &Utf8Path, backup_path: &Utf8Path) -> Result<()> {
    match platform::create_hard_link(path, backup_path) {
        Err(error) if error.get_io_kind() != Some(ErrorKind::StorageFull) => {
            // Not every file system has hard links.
            platform::sync_paths(stage::stage_copy(path, backup_path)?.unsynced_paths)
        }
        result => result,
    }
}
