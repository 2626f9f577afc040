//! Permissions: which ops the user may not run, and who else can reach a directory.

use std::io::{self, ErrorKind};

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::path::get_parent;
use crate::tree::FileTree;
use crate::{Op, platform};

const GROUP_SEARCH: u32 = 0o010;
const OTHER_SEARCH: u32 = 0o001;
const GROUP_AND_OTHER_BITS: u32 = 0o077;

/// A directory whose entries an op must change, and which the user may not write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Denial {
    pub op_index: usize,
    pub directory: Utf8PathBuf,
    pub cause: DenialCause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DenialCause {
    ReadOnlyFileSystem,
    /// The directory belongs to the user with this id.
    OtherOwner(u32),
    /// The directory is the user's own, with this mode.
    Mode(u32),
}

/// The ops that would fail for lack of write permission, each with its first denial.
pub fn find_denials(ops: &[&Op]) -> Vec<Denial> {
    let mut causes = FxHashMap::default();
    let mut denials = Vec::new();
    for (op_index, &op) in ops.iter().enumerate() {
        let (path, target) = match op {
            // It is skipped unless the directory is empty when its turn comes.
            Op::RemoveDir { .. } => continue,
            Op::MakeDir { path } if path.is_dir() => continue,
            Op::Move { from, to } => (from.as_path(), Some(to.as_path())),
            _ => (op.get_path(), None),
        };
        let in_parent = [path].into_iter().chain(target).map(get_parent).find_map(|parent| {
            let cause = causes.entry(parent.as_str()).or_insert_with(|| find_cause(parent));
            Some((parent.to_owned(), (*cause)?))
        });
        let denial = in_parent.or_else(|| match op {
            // Renaming a directory rewrites its `..` entry.
            Op::Move { from, .. } => find_foreign_cause(from).map(|cause| (from.clone(), cause)),
            Op::RemoveDuplicate { path, .. } => find_undeletable_directory(path),
            _ => None,
        });
        // What is there now does not matter if an earlier op puts something else in its place.
        let is_replaced = |directory: &Utf8Path| {
            ops[..op_index].iter().any(|earlier| match earlier {
                Op::Unlink { path, .. }
                | Op::RemoveDuplicate { path, .. }
                | Op::Move { from: path, .. } => {
                    directory.as_str().starts_with(path.as_str()) && directory.starts_with(path)
                }
                _ => false,
            })
        };
        if let Some((directory, cause)) = denial.filter(|(directory, _)| !is_replaced(directory)) {
            denials.push(Denial { op_index, directory, cause });
        }
    }
    denials
}

/// Whether `directory` exists and the user may not change its entries.
pub fn is_read_only(directory: &Utf8Path) -> bool {
    find_cause(directory).is_some()
}

/// Whether a class of other users can reach the entries of `target` but not those of `source`.
/// A directory that does not exist yet counts as searchable.
pub fn is_more_exposed(target: &Utf8Path, source: &Utf8Path) -> bool {
    compute_exposure(target) & !compute_exposure(source) != 0
}

/// Removes the group and other permissions of `directory`, if it exists. Returns whether it had any.
pub fn restrict_directory(directory: &Utf8Path) -> Result<bool> {
    let Ok(metadata) = directory.metadata() else { return Ok(false) };
    let is_shared =
        metadata.is_dir() && platform::get_permissions(&metadata) & GROUP_AND_OTHER_BITS != 0;
    if is_shared {
        platform::set_mode(
            directory,
            platform::get_permissions(&metadata) & !GROUP_AND_OTHER_BITS,
        )?;
    }
    Ok(is_shared)
}

/// The search bits, for group and other, that `directory` and all its ancestors grant.
fn compute_exposure(directory: &Utf8Path) -> u32 {
    let all = GROUP_SEARCH | OTHER_SEARCH;
    let modes = directory
        .ancestors()
        .filter_map(|path| Some(platform::get_permissions(&path.metadata().ok()?)));
    modes.filter(|mode| mode & OTHER_SEARCH == 0).fold(all, |exposure, mode| exposure & mode)
}

fn find_cause(directory: &Utf8Path) -> Option<DenialCause> {
    let error: io::Error = platform::check_writable(directory).err()?;
    let metadata = directory.symlink_metadata().ok().filter(|metadata| metadata.is_dir())?;
    match error.kind() {
        ErrorKind::ReadOnlyFilesystem => Some(DenialCause::ReadOnlyFileSystem),
        ErrorKind::PermissionDenied if platform::is_owned_by_current_user(&metadata) => {
            Some(DenialCause::Mode(platform::get_permissions(&metadata)))
        }
        ErrorKind::PermissionDenied => {
            Some(DenialCause::OtherOwner(platform::get_owner_id(&metadata)))
        }
        _ => None,
    }
}

/// A transaction makes the user's own read-only directories writable while it moves or deletes them.
fn find_foreign_cause(directory: &Utf8Path) -> Option<DenialCause> {
    find_cause(directory).filter(|cause| !matches!(cause, DenialCause::Mode(_)))
}

fn find_undeletable_directory(path: &Utf8Path) -> Option<(Utf8PathBuf, DenialCause)> {
    FileTree::read_tree(path).ok()?.list_directories().find_map(|directory| {
        let directory = Utf8Path::from_path(directory)?;
        Some((directory.to_owned(), find_foreign_cause(directory)?))
    })
}
