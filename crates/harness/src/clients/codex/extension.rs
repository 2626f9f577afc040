//! The forwarding skills that keep `$name` working for a skill that moved to the library.

use std::collections::HashSet;

use camino::Utf8Path;
use skillc_disk::{FileType, Snapshot};

use super::discover::MAX_DIRECTORIES;
use super::listing::{MANUAL_POLICY, MAX_NAME_CHARS, POLICY_FILE};
use crate::clients::forwarder::{EXTENSION_NAME, list_forwarders};
use crate::extension::{ExtensionFiles, ExtensionRequest};

/// A forwarder's own directory, and that of its policy file.
const DIRECTORIES_PER_FORWARDER: usize = 2;

/// `root` is the skill root that holds the extension. The forwarders use only what the user's
/// directories leave of its scan limit, so they never displace a skill.
pub(super) fn build_files(
    request: &ExtensionRequest,
    root: &Utf8Path,
    disk: &Snapshot,
) -> ExtensionFiles {
    let spare_count = MAX_DIRECTORIES.saturating_sub(count_directories(root, disk) + 1);
    // `$name` selects nothing where two skills have that name, as in a scope that lists the skill.
    let forwarders = list_forwarders(request)
        .filter(|forwarder| !forwarder.item.is_installed && forwarder.item.listed_in.is_empty())
        .filter(|forwarder| forwarder.name.chars().count() <= MAX_NAME_CHARS);
    let mut files = ExtensionFiles::new();
    for forwarder in forwarders.take(spare_count / DIRECTORIES_PER_FORWARDER) {
        let policy = (Utf8Path::new(forwarder.item.name).join(POLICY_FILE), MANUAL_POLICY.into());
        files.extend([forwarder.build_skill_file(), policy]);
    }
    files
}

/// The directories that Codex scans in `root`, including `root` and excluding the extension.
fn count_directories(root: &Utf8Path, disk: &Snapshot) -> usize {
    let Some(root) = disk.resolve_entry(root) else { return 1 };
    let mut visited = HashSet::from([root.get_shared_path()]);
    let mut pending = root.list_children();
    pending.retain(|entry| entry.get_name() != EXTENSION_NAME);
    while let Some(entry) = pending.pop().filter(|_| visited.len() < MAX_DIRECTORIES) {
        if !entry.get_name().starts_with('.')
            && let Some(directory) = disk
                .follow_symlink(&entry)
                .filter(|target| target.get_file_type() == FileType::Directory)
            && visited.insert(directory.get_shared_path())
        {
            pending.extend(directory.list_children());
        }
    }
    visited.len()
}
