//! Every system call that writes. Each names its path on failure, and fault injection can fail it.

#![allow(clippy::disallowed_methods)]

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags, Timespec, Timestamps};
use rustix::io::Errno;

use super::metadata::is_writable;
use crate::error::{IoContext, Result};
#[cfg(debug_assertions)]
use crate::fault;
use crate::path::{TEMP_PREFIX, get_file_name};

pub const PRIVATE_FILE_MODE: u32 = 0o600;
pub const PRIVATE_DIRECTORY_MODE: u32 = 0o700;
/// The umask applies to these two modes.
pub const DEFAULT_FILE_MODE: u32 = 0o666;
pub const DEFAULT_DIRECTORY_MODE: u32 = 0o777;

pub fn create_dir(path: impl AsRef<Path>, mode: u32) -> Result<()> {
    perform_write("create", &path, || DirBuilder::new().mode(mode).create(&path))
}

pub fn create_dir_all(path: impl AsRef<Path>, mode: u32) -> Result<()> {
    if path.as_ref().is_dir() {
        return Ok(());
    }
    perform_write("create", &path, || DirBuilder::new().recursive(true).mode(mode).create(&path))
}

/// Removes the directory if it is empty. Returns whether `path` is absent afterwards.
pub fn remove_empty_dir(path: impl AsRef<Path>) -> Result<bool> {
    perform_write("remove", &path, || match rustix::fs::rmdir(path.as_ref()) {
        Ok(()) | Err(Errno::NOENT) => Ok(true),
        Err(Errno::NOTEMPTY | Errno::EXIST | Errno::NOTDIR | Errno::BUSY) => Ok(false),
        Err(errno) => Err(errno.into()),
    })
}

pub fn remove_file(path: impl AsRef<Path>) -> Result<()> {
    perform_write("remove", &path, || fs::remove_file(&path))
}

pub fn create_symlink(target: impl AsRef<Path>, path: impl AsRef<Path>) -> Result<()> {
    perform_write("create the symlink", &path, || std::os::unix::fs::symlink(target, &path))
}

pub fn create_hard_link(existing: &Utf8Path, path: &Utf8Path) -> Result<()> {
    perform_write("keep a copy of", existing, || fs::hard_link(existing, path))
}

/// An open directory, which saves the kernel resolving the full path for each of its entries.
pub struct DirectoryHandle(File);

impl DirectoryHandle {
    pub fn open_directory(path: &Utf8Path) -> Result<Self> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Self(
            rustix::fs::open(path.as_str(), flags, Mode::empty())
                .with_context("open", path)?
                .into(),
        ))
    }

    /// Whether no entry exists at `path`, which must be a direct child of this directory.
    pub fn is_absent(&self, path: &Utf8Path) -> bool {
        let stat = rustix::fs::statat(&self.0, get_file_name(path), AtFlags::SYMLINK_NOFOLLOW);
        stat.is_err_and(|errno| errno == Errno::NOENT)
    }

    /// `path` must be a direct child of this directory.
    pub fn create_symlink(&self, target: &Utf8Path, path: &Utf8Path) -> Result<()> {
        let name = get_file_name(path);
        perform_write("create the symlink", path, || {
            Ok(rustix::fs::symlinkat(target.as_str(), &self.0, name)?)
        })
    }
}

/// Renames `from` to `to`. Fails if `to` exists.
pub fn rename_exclusive(from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    perform_write("move", from, || {
        match rustix::fs::renameat_with(
            CWD,
            from.as_str(),
            CWD,
            to.as_str(),
            RenameFlags::NOREPLACE,
        ) {
            // NFS and some FUSE file systems do not support the flag, so fall back to a non-atomic
            // existence check.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => match fs::symlink_metadata(to) {
                Ok(_) => Err(Errno::EXIST.into()),
                Err(_) => fs::rename(from, to),
            },
            result => Ok(result?),
        }
    })
}

/// Renames `from` to `to`. Returns false if a rename is impossible and the caller must copy
/// instead.
pub fn try_rename(from: &Utf8Path, to: &Utf8Path) -> Result<bool> {
    if fault::is_cross_device() && from.parent() != to.parent() {
        return Ok(false);
    }
    let Err(error) = rename_exclusive(from, to) else { return Ok(true) };
    match error.get_io_kind() {
        Some(ErrorKind::CrossesDevices) => Ok(false),
        // A read-only directory cannot be moved to another parent, because that rewrites its `..`
        // entry.
        Some(ErrorKind::PermissionDenied) if from.is_dir() && !is_writable(from) => Ok(false),
        _ => Err(error),
    }
}

/// Atomically replaces `to` with the file `from`.
pub fn replace_file(from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    perform_write("replace", to, || fs::rename(from, to))
}

pub fn set_mode(path: impl AsRef<Path>, mode: u32) -> Result<()> {
    perform_write("set the mode of", &path, || {
        fs::set_permissions(&path, Permissions::from_mode(mode))
    })
}

/// Sets the mode of `path` from `source_metadata`, and the owner if permitted.
pub fn copy_mode_and_owner(path: &Path, source_metadata: &Metadata) -> Result<()> {
    perform_write("set the mode of", path, || {
        // Only root may change a file's owner; for other users the copy correctly stays their own.
        let _ = std::os::unix::fs::lchown(
            path,
            Some(source_metadata.uid()),
            Some(source_metadata.gid()),
        );
        if source_metadata.is_symlink() {
            Ok(())
        } else {
            fs::set_permissions(path, source_metadata.permissions())
        }
    })
}

/// Copies the extended attributes of `source` to `target`, following no link. Attributes that the
/// file system or the user's privileges do not allow are skipped, except for an access ACL: without
/// it, the group bits of the mode would grant what was only the ACL's mask.
pub fn copy_extended_attributes(source: &Path, target: &Path) -> Result<()> {
    const ACCESS_ACL: &[u8] = b"system.posix_acl_access";
    let is_unavailable =
        |errno| [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::PERM, Errno::ACCESS].contains(&errno);
    let list = match read_sized(rustix::fs::llistxattr_query(source), |buffer| {
        rustix::fs::llistxattr(source, buffer)
    }) {
        Err(errno) if is_unavailable(errno) => return Ok(()),
        result => result.with_context("read the extended attributes of", source)?,
    };
    let mut names: Vec<_> = list.split(|byte| *byte == 0).filter(|name| !name.is_empty()).collect();
    // The ACL goes last, since it may remove the write permission that the others require.
    names.sort_by_key(|name| *name == ACCESS_ACL);
    for name in names {
        perform_write("copy the extended attributes of", source, || {
            let flags = rustix::fs::XattrFlags::empty();
            let value = read_sized(rustix::fs::lgetxattr_query(source, name), |buffer| {
                rustix::fs::lgetxattr(source, name, buffer)
            });
            match value.and_then(|value| rustix::fs::lsetxattr(target, name, &value, flags)) {
                Err(errno) if is_unavailable(errno) && name != ACCESS_ACL => Ok(()),
                result => Ok(result?),
            }
        })?;
    }
    Ok(())
}

/// Runs `system_call` with a buffer of `size` bytes, unless that is zero.
fn read_sized(
    size: rustix::io::Result<usize>,
    system_call: impl Fn(&mut [u8]) -> rustix::io::Result<usize>,
) -> rustix::io::Result<Vec<u8>> {
    let mut buffer = vec![0; size?];
    if !buffer.is_empty() {
        let length = system_call(&mut buffer)?;
        buffer.truncate(length);
    }
    Ok(buffer)
}

pub fn copy_times(path: &Path, source_metadata: &Metadata) -> Result<()> {
    let times = Timestamps {
        last_access: Timespec {
            tv_sec: source_metadata.atime(),
            tv_nsec: source_metadata.atime_nsec() as _,
        },
        last_modification: Timespec {
            tv_sec: source_metadata.mtime(),
            tv_nsec: source_metadata.mtime_nsec() as _,
        },
    };
    perform_write("set the time of", path, || {
        Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
    })
}

/// A file opened for appending.
pub struct FileWriter {
    file: File,
    path: PathBuf,
}

impl FileWriter {
    /// Creates a file that must not exist yet.
    pub fn create_new(path: impl AsRef<Path>, mode: u32) -> Result<Self> {
        Self::open_with_options(
            "create",
            path.as_ref(),
            OpenOptions::new().write(true).create_new(true).mode(mode),
        )
    }

    /// Creates or truncates a file, following symlinks.
    pub fn open_truncated(path: impl AsRef<Path>, mode: u32) -> Result<Self> {
        Self::open_with_options(
            "write",
            path.as_ref(),
            OpenOptions::new().write(true).create(true).truncate(true).mode(mode),
        )
    }

    pub fn open_for_append(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_options("open", path.as_ref(), OpenOptions::new().append(true))
    }

    pub fn append_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        perform_write("write", &self.path, || self.file.write_all(bytes))
    }

    /// Appends what `write_content` writes, through a buffer.
    pub fn append_with(
        &mut self,
        write_content: impl Fn(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<()> {
        perform_write("write", &self.path, || {
            let mut writer = BufWriter::with_capacity(64 << 10, &self.file);
            write_content(&mut writer).and_then(|()| writer.flush())
        })
    }

    pub fn append_from(&mut self, mut content: impl Read) -> Result<()> {
        perform_write("write", &self.path, || io::copy(&mut content, &mut self.file).map(drop))
    }

    pub fn truncate_file(&mut self, length: u64) -> Result<()> {
        perform_write("shorten", &self.path, || self.file.set_len(length))
    }

    pub fn sync_file(&self) -> Result<()> {
        perform_write("sync", &self.path, || flush_file(&self.file))
    }

    fn open_with_options(action: &'static str, path: &Path, options: &OpenOptions) -> Result<Self> {
        Ok(Self {
            file: perform_write(action, path, || options.open(path))?,
            path: path.to_owned(),
        })
    }
}

/// Makes `paths` durable. Skips those that are absent or cannot be opened.
pub fn sync_paths(mut paths: Vec<PathBuf>) -> Result<()> {
    // `syncfs` also waits for other processes' writes, so it is used only for batches where one
    // `fsync` per file would be slower.
    const MAX_INDIVIDUAL_SYNCS: usize = 64;
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
    let use_syncfs = HAS_SYNCFS && paths.len() > MAX_INDIVIDUAL_SYNCS;
    let mut devices = BTreeMap::new();
    let mut staged_directory = None;
    for path in &paths {
        // A staged tree has no mount point, so `syncfs` on its top covers it.
        if staged_directory.is_some_and(|directory| path.starts_with(directory)) {
            continue;
        }
        let Ok(file) = open_to_read(path) else { continue };
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        staged_directory = (use_syncfs && name.starts_with(TEMP_PREFIX.as_bytes())).then_some(path);
        if !use_syncfs {
            perform_write("sync", path, || ignore_unsupported(rustix::fs::fsync(&file)))?;
        }
        devices.entry(file.metadata().with_context("read", path)?.dev()).or_insert((path, file));
    }
    if use_syncfs || !HAS_SYNCFS {
        for (path, file) in devices.values() {
            perform_write("sync", path, || flush_device(file))?;
        }
    }
    Ok(())
}

/// Opens `path` without following a symlink, and without blocking if it has become a FIFO.
pub fn open_to_read(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

/// Whether writes must run on one thread, so that fault injection numbers them deterministically.
pub fn requires_serial_writes() -> bool {
    fault::is_enabled()
}

fn perform_write<T>(
    action: &'static str,
    path: impl AsRef<Path>,
    system_call: impl FnOnce() -> io::Result<T>,
) -> Result<T> {
    fault::inject_write_fault().and_then(|()| system_call()).with_context(action, path)
}

/// Some network file systems cannot sync a directory, or flush a drive.
fn ignore_unsupported(result: rustix::io::Result<()>) -> io::Result<()> {
    match result {
        Err(Errno::INVAL | Errno::NOTSUP | Errno::NOSYS | Errno::NOTTY) => Ok(()),
        result => Ok(result?),
    }
}

fn flush_file(file: &File) -> io::Result<()> {
    ignore_unsupported(rustix::fs::fsync(file))?;
    if HAS_SYNCFS { Ok(()) } else { flush_device(file) }
}

/// Linux has `syncfs`, and its `fsync` flushes to the storage medium. On macOS `fsync` flushes only
/// to the drive's cache, which one `F_FULLFSYNC` then flushes for all files.
const HAS_SYNCFS: bool = cfg!(not(target_vendor = "apple"));

#[cfg(not(target_vendor = "apple"))]
fn flush_device(file: &File) -> io::Result<()> {
    ignore_unsupported(rustix::fs::syncfs(file))
}

#[cfg(target_vendor = "apple")]
fn flush_device(file: &File) -> io::Result<()> {
    ignore_unsupported(rustix::fs::fcntl_fullfsync(file))
}

#[cfg(not(debug_assertions))]
mod fault {
    pub fn inject_write_fault() -> std::io::Result<()> {
        Ok(())
    }

    pub fn is_enabled() -> bool {
        false
    }

    pub fn is_cross_device() -> bool {
        false
    }
}
