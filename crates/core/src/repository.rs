//! Locates the git work tree that contains a path, and the other work trees of its repository.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FileType, Snapshot, compute_absolute_target};

pub(crate) const GITDIR_PREFIX: &str = "gitdir: ";

/// A git work tree.
#[derive(Debug, Clone)]
pub struct Repository {
    pub root: Utf8PathBuf,
    pub exclude_file: Utf8PathBuf,
    /// The git directory that all work trees of the repository share.
    common_directory: Utf8PathBuf,
    pub is_linked_worktree: bool,
}

/// The two paths of a linked worktree, each of which stores the other.
pub(crate) struct Worktree {
    /// The `.git` file in the working tree.
    pub git_file: Utf8PathBuf,
    /// `worktrees/NAME` in the repository.
    pub admin_directory: Utf8PathBuf,
}

impl Repository {
    /// The nearest directory at or above `path` with a `.git` entry, even one that git cannot use.
    pub fn find_root<'p>(path: &'p Utf8Path, disk: &Snapshot) -> Option<&'p Utf8Path> {
        path.ancestors().find(|repository_root| disk.has_entry(&repository_root.join(".git")))
    }

    pub fn find_containing(path: &Utf8Path, snapshot: &Snapshot) -> Option<Self> {
        path.ancestors().find_map(|root_directory| {
            let dot_git = snapshot.resolve_entry(&root_directory.join(".git"))?;
            let mut git_dir = dot_git.get_path().to_owned();
            if dot_git.get_file_type() == FileType::File {
                git_dir =
                    root_directory.join(dot_git.read_text().ok()?.strip_prefix("gitdir:")?.trim());
            }
            snapshot.resolve_entry(&git_dir)?;
            // Linked work trees share the exclude file of the main work tree.
            let common_pointer = snapshot.read_text(&git_dir.join("commondir"));
            git_dir.extend(common_pointer.as_deref().map(str::trim));
            let exclude_file = snapshot.resolve_path(&git_dir.join("info/exclude"));
            let common_directory = snapshot.resolve_path(&git_dir);
            Some(Self {
                root: root_directory.to_owned(),
                exclude_file,
                common_directory,
                is_linked_worktree: common_pointer.is_some(),
            })
        })
    }

    /// `None` for a bare repository or a submodule.
    pub(crate) fn get_main_checkout(&self) -> Option<&Utf8Path> {
        self.common_directory.parent().filter(|_| self.common_directory.ends_with(".git"))
    }

    /// The root of the main checkout, then those of the linked worktrees. Empty unless this is one
    /// of them, as a copied or forged `.git` file may point at any repository.
    pub(crate) fn list_worktree_roots(&self, snapshot: &Snapshot) -> Vec<Utf8PathBuf> {
        let linked = Worktree::list_linked(&self.common_directory, snapshot);
        let linked_roots = linked.iter().filter_map(|worktree| worktree.git_file.parent());
        let roots = Vec::from_iter(
            self.get_main_checkout().into_iter().chain(linked_roots).map(Utf8Path::to_owned),
        );
        let is_member = roots.contains(&self.root) || self.get_main_checkout().is_none();
        if is_member { roots } else { Vec::new() }
    }
}

impl Worktree {
    /// The connected worktrees of the repository in `git_directory`.
    pub fn list_linked(git_directory: &Utf8Path, snapshot: &Snapshot) -> Vec<Self> {
        let directory = snapshot.get_entry(&git_directory.join("worktrees"));
        let children = directory.into_iter().flat_map(|entry| entry.list_children());
        children
            .filter_map(|child| Self::read_connected(child.get_path().to_owned(), snapshot))
            .collect()
    }

    /// The connected worktree whose `.git` file is `git_file`.
    pub fn read_from_git_file(git_file: &Utf8Path, snapshot: &Snapshot) -> Option<Self> {
        let admin_directory = read_pointer(git_file, GITDIR_PREFIX, snapshot)?;
        Self::read_connected(admin_directory, snapshot).filter(|found| found.git_file == git_file)
    }

    /// `None` unless the worktree points back at `admin_directory`: a copy of a clone has pointers
    /// too.
    pub fn read_connected(admin_directory: Utf8PathBuf, snapshot: &Snapshot) -> Option<Self> {
        let git_file = read_pointer(&admin_directory.join("gitdir"), "", snapshot)?;
        (read_pointer(&git_file, GITDIR_PREFIX, snapshot)? == admin_directory)
            .then_some(Self { git_file, admin_directory })
    }
}

/// Resolves the path that follows `prefix` in `file`.
pub(crate) fn read_pointer(
    file: &Utf8Path,
    prefix: &str,
    snapshot: &Snapshot,
) -> Option<Utf8PathBuf> {
    let text = snapshot.read_text(file)?;
    let target = compute_absolute_target(file, text.strip_prefix(prefix)?.trim_end().into());
    Some(snapshot.resolve_path(&target))
}
