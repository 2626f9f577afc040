//! Chooses a backup path for content that a transaction would otherwise delete unplanned: the
//! source of a move that took a copy, and a trash entry that was edited.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::policy::Policy;
use super::temp_location::TempLocator;
use crate::error::Result;
use crate::path::{get_file_name, get_parent};
use crate::{Op, history, platform, trash, tree};

/// The backup directory on a file system other than that of the records.
const LOCAL_BACKUPS: &str = ".skillc-backups";

/// Content that the ops do not mention as a backup, and what became of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Retained {
    /// The source of a move by copy. A process that has one of its files open still writes to it.
    MoveSource { source: Utf8PathBuf, backup: Utf8PathBuf },
    /// A trash entry that no longer had its recorded fingerprint when it was due for deletion.
    EditedTrash { backup: Utf8PathBuf },
}

/// The source of a move by copy, under the scratch name `aside`.
pub struct MoveSource {
    pub path: Utf8PathBuf,
    pub aside: Utf8PathBuf,
}

/// The changes that retain content.
#[derive(Default)]
pub struct Retention {
    /// Create the backup directories.
    pub setup_ops: Vec<Op>,
    pub directories: BTreeSet<Utf8PathBuf>,
    /// Renames inside the content, which must precede `renames`.
    pub entry_point_renames: Vec<(Utf8PathBuf, Utf8PathBuf)>,
    /// From each current path to its backup path.
    pub renames: Vec<(Utf8PathBuf, Utf8PathBuf)>,
    pub retained_entries: Vec<Retained>,
    reserved_paths: BTreeSet<Utf8PathBuf>,
}

impl Retention {
    pub fn add_move_source(
        &mut self,
        source: MoveSource,
        records_dir: &Utf8Path,
        policy: &Policy,
        shelters: &TempLocator,
    ) -> Result<()> {
        let MoveSource { path, aside } = source;
        let start = get_parent(&aside);
        let directory = match find_directory(start, records_dir, policy, shelters) {
            Some(directory) => directory,
            // A root or the library is the mount point, so the backup must stay inside it.
            None => {
                self.rename_entry_points(&aside, policy)?;
                shelters.find_safe_directory(start).join(LOCAL_BACKUPS)
            }
        };
        let backup = self.add_rename(aside, directory, get_file_name(&path), "moved")?;
        self.retained_entries.push(Retained::MoveSource { source: path, backup });
        Ok(())
    }

    pub fn add_edited_trash(&mut self, entry: &Utf8Path, records_dir: &Utf8Path) -> Result<()> {
        let directory = records_dir.join(history::BACKUPS_DIRECTORY);
        let backup =
            self.add_rename(entry.to_owned(), directory, get_file_name(entry), "edited")?;
        self.retained_entries.push(Retained::EditedTrash { backup });
        Ok(())
    }

    /// Renames the files by which a harness would discover the content of `directory`.
    fn rename_entry_points(&mut self, directory: &Utf8Path, policy: &Policy) -> Result<()> {
        let paths = tree::FileTree::read_tree(directory)?.into_files_and_directories();
        for path in paths.filter_map(|path| Utf8PathBuf::try_from(path).ok()) {
            let name = get_file_name(&path);
            if name.eq_ignore_ascii_case(policy.entry_point_name) {
                self.entry_point_renames
                    .push((path.clone(), path.with_file_name(format!("{name}-moved"))));
            }
        }
        Ok(())
    }

    fn add_rename(
        &mut self,
        from: Utf8PathBuf,
        directory: Utf8PathBuf,
        name: &str,
        label: &str,
    ) -> Result<Utf8PathBuf> {
        if self.directories.insert(directory.clone()) && !directory.is_dir() {
            self.setup_ops.extend(history::create_directory_ops(&directory));
            if directory.ends_with(LOCAL_BACKUPS) {
                // It may be inside a git work tree.
                let (path, after) = (directory.join(".gitignore"), Some("*\n".into()));
                self.setup_ops.push(Op::Write { path, before: None, after });
            }
        }
        for name in trash::generate_names(name, label) {
            let backup = directory.join(name);
            if !tree::has_entry(&backup)? && self.reserved_paths.insert(backup.clone()) {
                self.renames.push((from, backup.clone()));
                return Ok(backup);
            }
        }
        unreachable!("the sequence of names is infinite")
    }
}

/// A backup directory that a rename from `start` can reach and that no harness scans.
fn find_directory(
    start: &Utf8Path,
    records_dir: &Utf8Path,
    policy: &Policy,
    shelters: &TempLocator,
) -> Option<Utf8PathBuf> {
    let mount = platform::get_mount_id(start)?;
    let backups = records_dir.join(history::BACKUPS_DIRECTORY);
    if backups.ancestors().find_map(platform::get_mount_id) == Some(mount) {
        return Some(backups);
    }
    start
        .ancestors()
        .take_while(|directory| platform::get_mount_id(directory) == Some(mount))
        .filter(|directory| !policy.scanned_directories.iter().any(|d| directory.starts_with(d)))
        .filter(|directory| shelters.is_unaffected(directory) && platform::is_writable(directory))
        .map(|directory| directory.join(LOCAL_BACKUPS))
        // Another user may have created this name in a shared directory.
        .find(|backups| match backups.symlink_metadata() {
            Ok(metadata) => metadata.is_dir() && platform::is_owned_by_current_user(&metadata),
            Err(_) => true,
        })
}
