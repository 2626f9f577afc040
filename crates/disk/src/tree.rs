//! Recursive operations on files and directories. No symlink is followed and no name is skipped.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use camino::Utf8Path;

use crate::error::{Error, IoContext, Result};
use crate::platform::{self, FileWriter};

/// Hashes the names, file types, contents, modes, symlink targets and empty directories at and
/// below `path`.
///
/// The name of `path` itself, timestamps and owners are excluded. Special files are never opened.
pub fn compute_fingerprint(path: impl AsRef<Path>) -> io::Result<String> {
    let path = path.as_ref();
    FileTree::read_tree(path).and_then(|tree| tree.compute_fingerprint()).map_err(|error| {
        match error {
            Error::Io { path, cause, .. } => {
                io::Error::new(cause.kind(), format!("{}: {cause}", path.display()))
            }
            error => io::Error::other(error),
        }
    })
}

/// Takes the entries in the order of a [`FileTree`], each followed by its target or content. Neither
/// a name nor a symlink target can contain NUL, so distinct trees give distinct hash input.
#[derive(Default)]
pub(crate) struct Fingerprint(blake3::Hasher);

impl Fingerprint {
    pub fn add_entry(&mut self, relative_path: &Path, portable_mode: u32) {
        self.0.update(relative_path.as_os_str().as_encoded_bytes()).update(b"\0");
        self.0.update(&portable_mode.to_le_bytes());
    }

    pub fn add_symlink_target(&mut self, target: &Path) {
        self.0.update(target.as_os_str().as_encoded_bytes()).update(b"\0");
    }

    pub fn add_content_digest(&mut self, digest: blake3::Hash) {
        self.0.update(digest.as_bytes());
    }

    pub fn to_hex_string(&self) -> String {
        self.0.finalize().to_hex().to_string()
    }
}

/// A pre-order listing of a directory tree, with siblings sorted by name.
pub(crate) struct FileTree {
    root: PathBuf,
    entries: Vec<(PathBuf, Metadata)>,
}

impl FileTree {
    pub fn read_tree(root: impl AsRef<Path>) -> Result<Self> {
        let root = root.as_ref().to_owned();
        let mut entries = Vec::new();
        let mut pending = vec![root.clone()];
        while let Some(path) = pending.pop() {
            let metadata = fs::symlink_metadata(&path).with_context("read", &path)?;
            if metadata.is_dir() {
                pending.extend(list_children(&path)?.into_iter().rev());
            }
            entries.push((path, metadata));
        }
        Ok(Self { root, entries })
    }

    pub fn compute_fingerprint(&self) -> Result<String> {
        let mut fingerprint = Fingerprint::default();
        for (path, metadata) in &self.entries {
            fingerprint
                .add_entry(self.get_relative_path(path), platform::get_portable_mode(metadata));
            if metadata.is_symlink() {
                fingerprint.add_symlink_target(&fs::read_link(path).with_context("read", path)?);
            } else if metadata.is_file() {
                let mut content_hasher = blake3::Hasher::new();
                content_hasher
                    .update_reader(platform::open_to_read(path).with_context("read", path)?)
                    .with_context("read", path)?;
                fingerprint.add_content_digest(content_hasher.finalize());
            }
        }
        Ok(fingerprint.to_hex_string())
    }

    /// Copies to `destination`, which must be absent, with modes, times and extended attributes.
    pub fn copy_to(&self, destination: &Path) -> Result<()> {
        let is_special = |metadata: &Metadata| {
            !(metadata.is_dir() || metadata.is_file() || metadata.is_symlink())
        };
        if let Some((path, _)) = self.entries.iter().find(|(_, metadata)| is_special(metadata)) {
            let cause = io::Error::other(
                "it is a pipe, socket or device, and must be moved or deleted by hand",
            );
            return Err(cause).with_context("copy", path);
        }
        let get_copy_path = |path: &Path| {
            destination.iter().chain(self.get_relative_path(path)).collect::<PathBuf>()
        };
        for (path, metadata) in &self.entries {
            let copy_path = get_copy_path(path);
            if metadata.is_dir() {
                platform::create_dir(copy_path, platform::PRIVATE_DIRECTORY_MODE)?;
            } else if metadata.is_symlink() {
                platform::create_symlink(
                    fs::read_link(path).with_context("read", path)?,
                    copy_path,
                )?;
            } else {
                FileWriter::create_new(copy_path, platform::PRIVATE_FILE_MODE)?
                    .append_from(platform::open_to_read(path).with_context("read", path)?)?;
            }
        }
        // Set modes last, so that read-only directories can be populated and no copy is ever more
        // readable than its source.
        for (path, metadata) in self.entries.iter().rev() {
            let copy_path = get_copy_path(path);
            platform::copy_extended_attributes(path, &copy_path)?;
            platform::copy_times(&copy_path, metadata)?;
            platform::copy_mode_and_owner(&copy_path, metadata)?;
        }
        Ok(())
    }

    pub fn list_directories(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter(|(_, metadata)| metadata.is_dir()).map(|(path, _)| &**path)
    }

    /// Returns the paths to sync to make the tree durable. A symlink is synced with its directory.
    pub fn into_files_and_directories(self) -> impl Iterator<Item = PathBuf> {
        self.entries
            .into_iter()
            .filter(|(_, metadata)| !metadata.is_symlink())
            .map(|(path, _)| path)
    }

    fn get_relative_path<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }
}

pub(crate) const OWNER_WRITE_BIT: u32 = 0o200;

/// Returns the metadata of `path` without following a symlink, or `None` if it is absent.
pub(crate) fn read_metadata(path: impl AsRef<Path>) -> Result<Option<Metadata>> {
    match fs::symlink_metadata(&path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        result => result.map(Some).with_context("read", path),
    }
}

pub(crate) fn has_entry(path: impl AsRef<Path>) -> Result<bool> {
    Ok(read_metadata(path)?.is_some())
}

/// Lists the entries of `directory`, sorted by name.
pub(crate) fn list_children(directory: &Path) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(directory)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listing.with_context("list", directory)?;
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(paths)
}

/// Renames `from` to `to`. A directory with `read_only_mode` is made writable during the rename,
/// because its `..` entry may change.
pub(crate) fn rename_with_write_access(
    from: &Utf8Path,
    to: &Utf8Path,
    read_only_mode: Option<u32>,
) -> Result<()> {
    let Some(mode) = read_only_mode else { return platform::rename_exclusive(from, to) };
    platform::set_mode(from, mode | OWNER_WRITE_BIT)?;
    platform::rename_exclusive(from, to)?;
    platform::set_mode(to, mode)
}

/// Deletes `path` recursively, including read-only directories.
pub(crate) fn remove_recursively(path: &Path) -> Result<()> {
    let Some(metadata) = read_metadata(path)? else { return Ok(()) };
    if !metadata.is_dir() {
        return platform::remove_file(path);
    }
    if platform::get_permissions(&metadata) & platform::PRIVATE_DIRECTORY_MODE
        != platform::PRIVATE_DIRECTORY_MODE
    {
        platform::set_mode(path, platform::PRIVATE_DIRECTORY_MODE)?;
    }
    list_children(path)?.iter().try_for_each(|child| remove_recursively(child))?;
    if platform::remove_empty_dir(path)? {
        Ok(())
    } else {
        Err(ErrorKind::DirectoryNotEmpty).with_context("remove", path)
    }
}
