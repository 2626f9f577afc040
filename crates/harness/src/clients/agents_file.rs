//! A project's `AGENTS.md`, for the clients that read it besides a file of their own.

use camino::Utf8PathBuf;

use crate::client::settings::{SettingsContext, read_unmanaged_text};
use crate::listing::instructions::{AGENTS_FILE, CLAUDE_FILE};

/// Returns the project's `AGENTS.md`, so that a client does not read one block from two files.
/// `None` at the user layer, and if a new `AGENTS.md` would hide `CLAUDE.md` from other clients.
/// Managed blocks are ignored, so the result is the same after an apply.
pub(super) fn select_shared_file(context: &SettingsContext) -> Option<Utf8PathBuf> {
    let project = context.layer.get_project_directory()?;
    let has_text = |name| read_unmanaged_text(context.snapshot, &project.join(name)).is_some();
    (has_text(AGENTS_FILE) || !has_text(CLAUDE_FILE)).then(|| project.join(AGENTS_FILE))
}
