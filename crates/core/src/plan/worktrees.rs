//! Keeps a git worktree and its repository connected when either moves, like `git worktree repair`.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FileType, Snapshot};

use crate::repository::{GITDIR_PREFIX, Worktree};

/// The linked worktree that `directory` is, or those of the clone that it is.
pub(super) fn find_worktrees(disk: &Snapshot, directory: &Utf8Path) -> Vec<Worktree> {
    let Some(git) = disk.get_entry(directory).and_then(|entry| entry.get_child(".git")) else {
        return Vec::new();
    };
    if git.get_file_type() != FileType::File {
        return Worktree::list_linked(git.get_path(), disk);
    }
    Vec::from_iter(Worktree::read_from_git_file(git.get_path(), disk))
}

/// The pointer files of `worktrees`, with their new text, after `from` has moved to `to`.
pub(super) fn list_pointer_files(
    worktrees: &[Worktree],
    from: &Utf8Path,
    to: &Utf8Path,
) -> Vec<(Utf8PathBuf, String)> {
    let relocate_path = |path: &Utf8Path| match path.strip_prefix(from) {
        Ok(relative_path) => to.join(relative_path),
        Err(_) => path.to_owned(),
    };
    let list_pointers = |worktree: &Worktree| {
        let git_file = relocate_path(&worktree.git_file);
        let admin_directory = relocate_path(&worktree.admin_directory);
        [
            (admin_directory.join("gitdir"), format!("{git_file}\n")),
            (git_file, format!("{GITDIR_PREFIX}{admin_directory}\n")),
        ]
    };
    worktrees.iter().flat_map(list_pointers).collect()
}
