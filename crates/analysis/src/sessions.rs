//! Filters the usage history to the managed directory.

use camino::Utf8Path;
use skillc_core::workspace::Workspace;
use skillc_disk::Snapshot;
use skillc_harness::usage::{Session, Usage};

/// Returns the sessions in `usage`, oldest first. Under `manage project`, returns only those
/// started in the project.
pub(crate) fn select_sessions<'a>(
    workspace: &Workspace,
    usage: &'a Usage,
    snapshot: &Snapshot,
) -> Vec<&'a Session> {
    let is_in_project = |directory: &Utf8Path| {
        snapshot.resolve_path(directory).starts_with(&workspace.directories.base_directory)
    };
    let is_relevant = |session: &&Session| {
        !workspace.is_project() || session.project.as_deref().is_some_and(is_in_project)
    };
    usage.sessions.iter().filter(is_relevant).collect()
}
