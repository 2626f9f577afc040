//! Identity, ownership and permissions of files.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;

use camino::Utf8Path;
use rustix::fs::Access;

const PERMISSION_BITS: u32 = 0o7777;

/// Equal for two paths if they name the same file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId {
    pub device: u64,
    inode: u64,
}

pub fn get_file_id(metadata: &Metadata) -> FileId {
    FileId { device: metadata.dev(), inode: metadata.ino() }
}

/// The permission bits, with the setuid, setgid and sticky bits.
pub fn get_permissions(metadata: &Metadata) -> u32 {
    metadata.mode() & PERMISSION_BITS
}

/// The file type and the permissions, less those of a symlink, which differ between systems.
pub fn get_portable_mode(metadata: &Metadata) -> u32 {
    if metadata.is_symlink() { metadata.mode() & !PERMISSION_BITS } else { metadata.mode() }
}

pub fn get_owner_id(metadata: &Metadata) -> u32 {
    metadata.uid()
}

pub fn has_other_hard_links(metadata: &Metadata) -> bool {
    !metadata.is_dir() && metadata.nlink() > 1
}

pub fn is_writable(path: &Utf8Path) -> bool {
    rustix::fs::access(path.as_str(), Access::WRITE_OK).is_ok()
}

/// Fails unless the user may change the entries of `directory`.
pub fn check_writable(directory: &Utf8Path) -> io::Result<()> {
    Ok(rustix::fs::access(directory.as_str(), Access::WRITE_OK)?)
}

/// Equal for two directories if a rename can go from one to the other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MountId {
    device: u64,
    /// Distinguishes bind mounts of one device, where the kernel reports it.
    mount: Option<u64>,
}

/// `None` if `directory` does not exist.
pub fn get_mount_id(directory: &Utf8Path) -> Option<MountId> {
    #[cfg(target_os = "linux")]
    let mount = {
        let field = rustix::fs::StatxFlags::MNT_ID;
        let status = rustix::fs::statx(
            rustix::fs::CWD,
            directory.as_str(),
            rustix::fs::AtFlags::empty(),
            field,
        )
        .ok();
        status.filter(|status| status.stx_mask & field.bits() != 0).map(|status| status.stx_mnt_id)
    };
    #[cfg(not(target_os = "linux"))]
    let mount = None;
    Some(MountId { device: directory.metadata().ok()?.dev(), mount })
}

pub fn is_owned_by_current_user(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw()
}
