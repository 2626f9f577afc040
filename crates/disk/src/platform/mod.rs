//! Every system call that writes, and all platform-specific code. Contains no policy.

mod heap;
mod metadata;
mod process;
mod read;
mod write;

pub use self::heap::grow_thread_heap;
pub use self::metadata::{
    check_writable, get_file_id, get_mount_id, get_owner_id, get_permissions, get_portable_mode,
    has_other_hard_links, is_owned_by_current_user, is_writable,
};
pub use self::process::{ProcessTree, register_interrupt_flag};
pub use self::read::{BaseDirectory, FileStat, FileType, ReadHandle, decode_path, read_once};
pub use self::write::{
    DEFAULT_DIRECTORY_MODE, DEFAULT_FILE_MODE, DirectoryHandle, FileWriter, PRIVATE_DIRECTORY_MODE,
    PRIVATE_FILE_MODE, copy_extended_attributes, copy_mode_and_owner, copy_times, create_dir,
    create_dir_all, create_hard_link, create_symlink, open_to_read, remove_empty_dir, remove_file,
    rename_exclusive, replace_file, requires_serial_writes, set_mode, sync_paths, try_rename,
};
