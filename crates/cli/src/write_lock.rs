//! Acquires the lock on the state directory, and recovers from an interrupted run.

use skillc_core::directories::Directories;
use skillc_disk::TransactionManager;

use crate::exit::{CommandError, CommandResult};
use crate::terminal::{self, escape_control_chars};

/// Fails if a transaction needs recovery, since a read-only command would see a partially applied
/// state.
pub fn require_no_pending_recovery(directories: &Directories) -> CommandResult<()> {
    if !TransactionManager::needs_recovery(&directories.state_directory) {
        return Ok(());
    }
    // The transaction may still be running, so wait for its lock.
    let _manager = acquire_lock(directories)?;
    if !TransactionManager::needs_recovery(&directories.state_directory) {
        return Ok(());
    }
    Err(CommandError::new(
        "an earlier run was interrupted, and needs recovery",
        "run `skillc apply`, `undo` or `eject`; each recovers first",
    ))
}

/// Acquires the write lock, and recovers any interrupted transaction.
pub fn lock_and_recover(directories: &Directories) -> CommandResult<TransactionManager> {
    let manager = acquire_lock(directories)?;
    if let Some(recovery) = manager.recover_transaction()? {
        let outcome = if recovery.is_committed { "finished" } else { "rolled back" };
        terminal::print_stderr(&format!("Recovered: an interrupted run was {outcome}."));
        crate::render::receipt::print_undeletable(&recovery.undeletable, directories);
        for conflict in recovery.conflicts {
            let original = conflict.original.map(|path| {
                format!("; the previous version is at {}", directories.format_path(&path))
            });
            terminal::print_stderr(&escape_control_chars(format!(
                "  kept {}, which has changed since{}",
                directories.format_path(&conflict.path),
                original.unwrap_or_default()
            )));
        }
    }
    Ok(manager)
}

fn acquire_lock(directories: &Directories) -> CommandResult<TransactionManager> {
    Ok(TransactionManager::acquire_lock(
        &directories.base_directory,
        &directories.state_directory,
        || terminal::print_stderr("Waiting for another skillc process to finish..."),
    )?)
}
