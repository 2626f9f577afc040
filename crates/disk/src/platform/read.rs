//! Reads directories, symlinks and file status relative to an open directory.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use camino::Utf8Path;
use rustix::fs::{
    AtFlags, CWD, Dev, FileType as RawFileType, Mode, OFlags, Stat, fstat, openat, readlinkat_raw,
    statat,
};

/// No supported system allows a longer symlink target.
const MAX_SYMLINK_TARGET_BYTES: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileType {
    Directory,
    File,
    Symlink,
    /// A pipe, socket or device, which could block indefinitely if opened.
    Special,
}

/// The metadata that changes whenever a file's content changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileStat {
    pub size: u64,
    pub inode: u64,
    pub is_executable: bool,
    /// Neither the group nor other users may read it.
    pub is_owner_only: bool,
    /// Nanoseconds since the epoch.
    pub mtime_nanos: i64,
    /// Like `mtime_nanos`, but no program can reset it.
    pub ctime_nanos: i64,
}

/// An open directory, which spares the kernel from resolving its path for each entry.
pub struct ReadHandle(OwnedFd);

/// The directory that relative paths start from.
#[derive(Clone, Copy)]
pub struct BaseDirectory<'a>(BorrowedFd<'a>);

impl ReadHandle {
    pub fn as_base(&self) -> BaseDirectory<'_> {
        BaseDirectory(self.0.as_fd())
    }
}

impl BaseDirectory<'_> {
    /// The base for absolute paths.
    pub const CURRENT: Self = Self(CWD);

    pub fn open_directory(self, path: &str) -> io::Result<ReadHandle> {
        self.open_path(path, OFlags::DIRECTORY).map(ReadHandle)
    }

    pub fn open_file(self, path: &str) -> io::Result<File> {
        self.open_path(path, OFlags::empty()).map(File::from)
    }

    /// Does not follow a symlink at `path`.
    pub fn read_stat(self, path: &str) -> io::Result<FileStat> {
        Ok(FileStat::new(&if path == "." { fstat(self.0)? } else { self.read_raw_stat(path)? }))
    }

    pub fn has_entry(self, path: &str) -> bool {
        self.read_raw_stat(path).is_ok()
    }

    /// `None` if there is no entry at `path`.
    pub fn read_file_type(self, path: &str) -> Option<FileType> {
        let mode = self.read_raw_stat(path).ok()?.st_mode;
        Some(convert_file_type(RawFileType::from_raw_mode(mode)))
    }

    /// The type of the entry at `path`, and whether the disk may spell its name differently.
    pub fn probe_entry(self, path: &str) -> Option<(FileType, bool)> {
        let stat = self.read_raw_stat(path).ok()?;
        let file_type = convert_file_type(RawFileType::from_raw_mode(stat.st_mode));
        Some((file_type, may_ignore_case(self.0, path, &stat)))
    }

    /// `None` if the target cannot be read or is not UTF-8.
    pub fn read_symlink(self, path: &str) -> Option<Arc<Utf8Path>> {
        let mut buffer = [MaybeUninit::uninit(); MAX_SYMLINK_TARGET_BYTES];
        let (target, _) = readlinkat_raw(self.0, path, &mut buffer).ok()?;
        Some(Utf8Path::new(str::from_utf8(target).ok()?).into())
    }

    /// Calls `visit` with the name and type of each entry that has not been read yet, and returns
    /// whether it skipped a name that is not UTF-8.
    pub fn visit_entries(self, mut visit: impl FnMut(&str, FileType)) -> io::Result<bool> {
        let mut has_non_utf8_names = false;
        visit_entries(self.0, |name, file_type| {
            match (name.to_str(), file_type) {
                (Err(_), _) => has_non_utf8_names = true,
                (Ok("." | ".."), _) => {}
                (Ok(name), RawFileType::Unknown) => {
                    let mode = self.read_raw_stat(name)?.st_mode;
                    visit(name, convert_file_type(RawFileType::from_raw_mode(mode)))
                }
                (Ok(name), _) => visit(name, convert_file_type(file_type)),
            }
            Ok(())
        })?;
        Ok(has_non_utf8_names)
    }

    fn open_path(self, path: &str, flags: OFlags) -> io::Result<OwnedFd> {
        Ok(openat(self.0, path, OFlags::RDONLY | OFlags::CLOEXEC | flags, Mode::empty())?)
    }

    fn read_raw_stat(self, path: &str) -> io::Result<Stat> {
        Ok(statat(self.0, path, AtFlags::SYMLINK_NOFOLLOW)?)
    }
}

impl FileStat {
    /// Whether the last change precedes `now_nanos` by more than the file system's timestamp
    /// resolution. A second write within that interval would not change the stat.
    pub fn is_reliable(&self, now_nanos: i64) -> bool {
        self.get_reliable_nanos() < now_nanos
    }

    /// The time after which [`Self::is_reliable`] holds.
    pub fn get_reliable_nanos(&self) -> i64 {
        let is_coarse = self.ctime_nanos % 10_000_000 == 0;
        self.ctime_nanos.saturating_add(if is_coarse { 2_000_000_000 } else { 20_000_000 })
    }

    /// Appends the fields that identify one version of a file.
    pub fn append_identity(&self, bytes: &mut Vec<u8>) {
        for number in [self.size, self.inode, self.mtime_nanos as u64, self.ctime_nanos as u64] {
            bytes.extend_from_slice(&number.to_le_bytes());
        }
    }

    pub(crate) fn from_handle(file: &File) -> io::Result<Self> {
        Ok(Self::new(&fstat(file)?))
    }

    fn new(stat: &Stat) -> Self {
        let to_nanos =
            |seconds: i128, nanoseconds: i128| (seconds * 1_000_000_000 + nanoseconds) as i64;
        Self {
            size: stat.st_size as u64,
            inode: stat.st_ino,
            is_executable: stat.st_mode & 0o100 != 0,
            is_owner_only: stat.st_mode & 0o044 == 0,
            mtime_nanos: to_nanos(stat.st_mtime.into(), stat.st_mtime_nsec.into()),
            ctime_nanos: to_nanos(stat.st_ctime.into(), stat.st_ctime_nsec.into()),
        }
    }
}

/// Fills the spare capacity of `buffer` with one system call, and returns whether it reached the end
/// of the regular `file`. POSIX allows a shorter read only there, unless a signal handler runs.
pub fn read_once(file: &File, buffer: &mut Vec<u8>) -> io::Result<bool> {
    rustix::io::read(file, rustix::buffer::spare_capacity(buffer))?;
    Ok(buffer.len() < buffer.capacity())
}

/// A path as git stores it, which may not be UTF-8.
pub fn decode_path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

fn convert_file_type(file_type: RawFileType) -> FileType {
    match file_type {
        RawFileType::Directory => FileType::Directory,
        RawFileType::RegularFile => FileType::File,
        RawFileType::Symlink => FileType::Symlink,
        _ => FileType::Special,
    }
}

/// Whether the file system of the entry at `path`, which has `stat`, may resolve other spellings of
/// a name. It is asked once for each device, with the case of one name inverted.
fn may_ignore_case(directory: BorrowedFd, path: &str, stat: &Stat) -> bool {
    static BY_DEVICE: RwLock<Vec<(Dev, bool)>> = RwLock::new(Vec::new());
    let devices = BY_DEVICE.read().unwrap_or_else(PoisonError::into_inner);
    if let Some(&(_, ignores_case)) = devices.iter().find(|(device, _)| *device == stat.st_dev) {
        return ignores_case;
    }
    drop(devices);
    let (parent, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let variants = [name.to_ascii_lowercase(), name.to_ascii_uppercase()];
    let Some(variant) = variants.iter().find(|variant| *variant != name) else {
        return !name.is_ascii();
    };
    let found = statat(directory, format!("{parent}{variant}"), AtFlags::SYMLINK_NOFOLLOW);
    let ignores_case =
        found.is_ok_and(|other| (other.st_dev, other.st_ino) == (stat.st_dev, stat.st_ino));
    // A mount point's name is resolved by the file system above it.
    let above = statat(directory, format!("{parent}."), AtFlags::empty());
    if above.is_ok_and(|above| above.st_dev == stat.st_dev) {
        BY_DEVICE.write().unwrap_or_else(PoisonError::into_inner).push((stat.st_dev, ignores_case));
    }
    ignores_case
}

/// Calls `visit` on each entry of an open directory that has not been read yet, `.` and `..` too.
#[cfg(target_os = "linux")]
fn visit_entries(
    directory: BorrowedFd,
    mut visit: impl FnMut(&CStr, RawFileType) -> io::Result<()>,
) -> io::Result<()> {
    // Unlike `Dir`, `RawDir` needs no duplicate handle and does not allocate.
    let mut buffer = [MaybeUninit::uninit(); 16 << 10];
    let mut entries = rustix::fs::RawDir::new(directory, &mut buffer);
    while let Some(entry) = entries.next() {
        let entry = entry?;
        visit(entry.file_name(), entry.file_type())?;
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn visit_entries(
    directory: BorrowedFd,
    mut visit: impl FnMut(&CStr, RawFileType) -> io::Result<()>,
) -> io::Result<()> {
    for entry in rustix::fs::Dir::new(directory.try_clone_to_owned()?)? {
        let entry = entry?;
        visit(entry.file_name(), entry.file_type())?;
    }
    Ok(())
}
