//! Adds what a commit wrote to the cache, so that the commands that follow need not read it.

use std::thread;
use std::time::{Duration, UNIX_EPOCH};

use skillc_core::plan::Plan;
use skillc_core::scan::{Cache, cache_extractions};
use skillc_core::workspace::Workspace;
use skillc_disk::{FsEntry, Receipt, Snapshot};

use crate::session::Session;

/// Longer than the resolution of a modern file system's timestamps.
const MAX_WAIT: Duration = Duration::from_millis(25);

/// `receipt` is that of `plan`, which was compiled with `cache`.
pub fn save_cache(
    session: &Session,
    mut cache: Cache,
    workspace: &Workspace,
    plan: &Plan,
    receipt: &Receipt,
) {
    // A root can be cached only once another change would give it a later timestamp.
    let now = session.get_current_time();
    let stats = resolve_roots(workspace).into_iter().filter_map(|root| root.read_stat());
    let waits = stats.map(|stat| {
        Duration::from_nanos(stat.get_reliable_nanos().max(0) as u64).saturating_sub(now)
    });
    thread::sleep(waits.filter(|wait| *wait <= MAX_WAIT).max().unwrap_or_default());

    cache.restart_scan(session.get_current_time().as_nanos() as i64);
    // A listing must be read after the scan starts, so it needs a new snapshot. One thread for each
    // root keeps every core busy until the end.
    let roots = resolve_roots(workspace);
    thread::scope(|scope| {
        roots.iter().for_each(|root| _ = scope.spawn(|| cache.store_listing(root)));
    });
    if let Some(Ok(time)) = receipt.first_extraction_time.map(|it| it.duration_since(UNIX_EPOCH)) {
        let ops = plan.steps.iter().map(|step| &step.op);
        cache_extractions(ops, time.as_nanos() as i64, workspace, &cache);
    }
    session.save_cache(cache);
}

fn resolve_roots(workspace: &Workspace) -> Vec<FsEntry> {
    let disk = Snapshot::new();
    workspace.roots.iter().filter_map(|root| disk.resolve_entry(&root.path)).collect()
}
