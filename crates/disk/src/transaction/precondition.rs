//! The preconditions of each op.

use std::fs;

use camino::{Utf8Component, Utf8Path};
use rustc_hash::FxHashMap;

use super::parallel::map_in_parallel;
use crate::Op;
use crate::error::{Error, IoContext, Mismatch, Result};
use crate::op::{AccessKind, list_accessed_paths};
use crate::path::get_parent;
use crate::platform::{self, DirectoryHandle};
use crate::tree::{self, FileTree};

pub enum Precondition<'a> {
    Absent(&'a Utf8Path),
    Present(&'a Utf8Path),
    /// The parent directory of this path exists.
    ParentExists(&'a Utf8Path),
    DirectoryOrAbsent(&'a Utf8Path),
    SymlinkTarget(&'a Utf8Path, &'a Utf8Path),
    TextEquals(&'a Utf8Path, &'a str),
    Duplicate(&'a Utf8Path, &'a Utf8Path),
}

pub fn list_preconditions(op: &Op) -> Vec<Precondition<'_>> {
    let require_creatable =
        |path| vec![Precondition::ParentExists(path), Precondition::Absent(path)];
    let mut preconditions = match op {
        Op::MakeDir { path } => {
            vec![Precondition::ParentExists(path), Precondition::DirectoryOrAbsent(path)]
        }
        Op::RemoveDir { .. } => Vec::new(),
        Op::Link { .. } | Op::Generate { .. } | Op::Copy { .. } | Op::Extract { .. } => {
            require_creatable(op.get_path())
        }
        Op::Move { from, to } => vec![
            Precondition::Present(from),
            Precondition::ParentExists(to),
            Precondition::Absent(to),
        ],
        Op::Unlink { path, target: expected } => vec![Precondition::SymlinkTarget(path, expected)],
        Op::RemoveDuplicate { path, duplicate } => {
            return vec![Precondition::Duplicate(path, duplicate)];
        }
        Op::Write { path, before: Some(expected), .. } => {
            vec![Precondition::TextEquals(path, expected)]
        }
        Op::Write { path, before: None, after: Some(_) } => require_creatable(path),
        Op::Write { path, before: None, after: None } => vec![Precondition::Absent(path)],
    };
    preconditions.extend(
        list_accessed_paths(op)
            .filter(|(_, access)| *access == AccessKind::Read)
            .map(|(path, _)| Precondition::Present(path)),
    );
    preconditions
}

/// Fails with every one of `preconditions` that does not currently hold.
pub fn require_all(preconditions: &[Precondition]) -> Result<()> {
    // Most checks are one system call, too little work for a separate parallel task.
    let batches: Vec<_> = preconditions.chunks((preconditions.len() / 64).clamp(32, 128)).collect();
    let mismatches: Result<Vec<Vec<Mismatch>>> =
        map_in_parallel(&batches, |batch| collect_mismatches(batch));
    reject_mismatches(mismatches?.concat())
}

fn collect_mismatches<'a>(preconditions: &[Precondition<'a>]) -> Result<Vec<Mismatch>> {
    /// A plan can have thousands of `Absent` checks, nearly all in a few roots.
    const MAX_OPEN_DIRECTORIES: usize = 8;
    let mut directories = FxHashMap::default();
    let mut is_known_absent = |precondition: &Precondition<'a>| {
        let &Precondition::Absent(path) = precondition else { return false };
        let directory = get_parent(path);
        if directories.len() < MAX_OPEN_DIRECTORIES {
            directories
                .entry(directory.as_str())
                .or_insert_with(|| DirectoryHandle::open_directory(directory));
        }
        matches!(directories.get(directory.as_str()), Some(Ok(open)) if open.is_absent(path))
    };
    let unverified = preconditions.iter().filter(|precondition| !is_known_absent(precondition));
    unverified.filter_map(|precondition| precondition.find_mismatch().transpose()).collect()
}

pub fn reject_mismatches(mismatches: Vec<Mismatch>) -> Result<()> {
    if mismatches.is_empty() { Ok(()) } else { Err(Error::Stale(mismatches)) }
}

/// Returns a mismatch if `op` is malformed, regardless of the disk state.
pub fn validate_op(op: &Op) -> Option<Mismatch> {
    let is_normalized =
        |relative: &str| relative.split('/').all(|name| !matches!(name, "" | "." | ".."));
    let mut paths = list_accessed_paths(op).map(|(path, _)| path);
    if let Some(path) =
        paths.find(|path| !path.as_str().strip_prefix('/').is_some_and(is_normalized))
    {
        return Some(create_mismatch(path, "is not a normalized absolute path"));
    }
    let primary_path = op.get_path();
    if let Some((other, _)) = list_accessed_paths(op)
        .skip(1)
        .find(|(other, _)| other.starts_with(primary_path) || primary_path.starts_with(other))
    {
        return Some(create_mismatch(primary_path, format!("overlaps {other}")));
    }
    let Op::Generate { entries, .. } = op else { return None };
    let is_invalid_name = |name: &&Utf8Path| {
        name.as_str().is_empty()
            || !name.components().all(|component| matches!(component, Utf8Component::Normal(_)))
    };
    entries
        .keys()
        .map(|name| name.as_path())
        .find(is_invalid_name)
        .map(|name| create_mismatch(primary_path, format!("cannot contain `{name}`")))
}

impl<'a> Precondition<'a> {
    pub fn list_paths(&self) -> impl Iterator<Item = &'a Utf8Path> {
        let duplicate =
            if let Self::Duplicate(_, duplicate) = self { Some(*duplicate) } else { None };
        [self.get_path()].into_iter().chain(duplicate)
    }

    pub fn find_mismatch(&self) -> Result<Option<Mismatch>> {
        let path = self.get_path();
        if let Self::ParentExists(_) = self {
            let directory = get_parent(path);
            return Ok(
                (!directory.is_dir()).then(|| create_mismatch(directory, "is not a directory"))
            );
        }
        let Some(metadata) = tree::read_metadata(path)? else {
            let may_be_absent = matches!(self, Self::Absent(_) | Self::DirectoryOrAbsent(_));
            return Ok((!may_be_absent).then(|| create_mismatch(path, "no longer exists")));
        };
        let problem = match *self {
            Self::Absent(_) => "already exists".to_owned(),
            Self::DirectoryOrAbsent(_) if !path.is_dir() => "is not a directory".to_owned(),
            Self::SymlinkTarget(_, expected) if !is_symlink_to(path, expected) => {
                format!("is not a symlink to {expected}")
            }
            Self::TextEquals(..) if !metadata.is_file() => "is not a regular file".to_owned(),
            Self::TextEquals(_, expected)
                if metadata.len() != expected.len() as u64
                    || read_file(path)? != expected.as_bytes() =>
            {
                "has been edited".to_owned()
            }
            Self::Duplicate(_, duplicate) if !is_separate_copy(path, &metadata, duplicate)? => {
                format!("is not an exact copy of {duplicate}")
            }
            _ => return Ok(None),
        };
        Ok(Some(create_mismatch(path, problem)))
    }

    pub fn require_satisfied(&self) -> Result<()> {
        self.find_mismatch()?.map_or(Ok(()), |mismatch| Err(mismatch.into()))
    }

    fn get_path(&self) -> &'a Utf8Path {
        let (Self::Absent(path)
        | Self::Present(path)
        | Self::ParentExists(path)
        | Self::DirectoryOrAbsent(path)
        | Self::SymlinkTarget(path, _)
        | Self::TextEquals(path, _)
        | Self::Duplicate(path, _)) = self;
        path
    }
}

/// Compares `target` bytewise, because as paths `a/` and `a` would be equal.
pub fn is_symlink_to(path: &Utf8Path, target: &Utf8Path) -> bool {
    fs::read_link(path).is_ok_and(|actual| actual.as_os_str() == target.as_os_str())
}

pub fn create_mismatch(path: &Utf8Path, problem: impl Into<String>) -> Mismatch {
    Mismatch { path: path.to_owned(), problem: problem.into() }
}

fn is_separate_copy(
    path: &Utf8Path,
    metadata: &fs::Metadata,
    duplicate: &Utf8Path,
) -> Result<bool> {
    let Some(other) = tree::read_metadata(duplicate)? else { return Ok(false) };
    // Two paths can denote the same entry, which is not a copy of itself. A hard link counts as a
    // copy, because it survives deletion of the other.
    let is_same_entry = platform::get_file_id(metadata) == platform::get_file_id(&other)
        && !platform::has_other_hard_links(metadata);
    Ok(!is_same_entry
        && FileTree::read_tree(path)?.compute_fingerprint()?
            == FileTree::read_tree(duplicate)?.compute_fingerprint()?)
}

fn read_file(path: &Utf8Path) -> Result<Vec<u8>> {
    fs::read(path).with_context("read", path)
}
