//! Concurrency that fault injection can make sequential.

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use rayon::prelude::*;

use crate::error::Result;
use crate::platform;

/// Maps `items` in order-preserving parallel, or serially if there are fewer than two or writes
/// must be serial.
pub fn map_in_parallel<T: Sync, U: Send, C>(
    items: &[T],
    operation: impl Fn(&T) -> U + Sync + Send,
) -> C
where
    C: FromIterator<U> + FromParallelIterator<U>,
{
    if items.len() < 2 || platform::requires_serial_writes() {
        items.iter().map(operation).collect()
    } else {
        items.par_iter().map(operation).collect()
    }
}

/// Calls `write_group` on consecutive groups of `items`, and makes the paths that it returns durable.
/// A sync mostly waits for the disk, so a thread outside the pool syncs earlier groups meanwhile.
pub fn write_and_sync<T>(
    items: &[T],
    mut write_group: impl FnMut(&[T]) -> Result<Vec<PathBuf>>,
) -> Result<()> {
    const ITEMS_PER_GROUP: usize = 256;
    if items.len() <= ITEMS_PER_GROUP || platform::requires_serial_writes() {
        return platform::sync_paths(write_group(items)?);
    }
    let (sender, receiver) = mpsc::channel::<Vec<PathBuf>>();
    let sync_groups = move || {
        receiver.iter().try_for_each(|mut paths| {
            paths.extend(receiver.try_iter().flatten());
            platform::sync_paths(paths)
        })
    };
    thread::scope(|scope| {
        let sync_thread = scope.spawn(sync_groups);
        // Sending fails only after a sync has failed, which `join` reports.
        let mut groups = items.chunks(ITEMS_PER_GROUP);
        let result =
            groups.try_for_each(|group| write_group(group).map(|paths| _ = sender.send(paths)));
        drop(sender);
        result.and(sync_thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}
