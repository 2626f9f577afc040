//! Detects the git repository in which the user keeps the contents of a root.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_core::chezmoi::ChezmoiSource;
use skillc_core::repository::Repository;
use skillc_core::workspace::{Root, RootRole, Workspace};
use skillc_disk::{Snapshot, git};
use skillc_manifest::quote_string;
use skillc_text::format::quote_shell_path;

/// Relative to the repository. It is hidden, so that neither `stow */` nor chezmoi installs it, and
/// `stow .` links it to the manifest's default path.
const MANIFEST_DIRECTORY: &str = ".config/skillc";
const LIBRARY_NAME: &str = "library";

pub(super) struct Dotfiles {
    /// The top of the work tree.
    repository: Utf8PathBuf,
    /// The root's path as its harnesses spell it.
    root: Utf8PathBuf,
    tracking: Tracking,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tracking {
    /// The root's canonical path is inside the work tree.
    InWorkTree,
    /// chezmoi copies the root from the work tree.
    Chezmoi,
    /// The root is the work tree, which therefore cannot hold the library.
    RootIsRepository,
    /// The root holds symlinks to its mirror in the work tree, which stow would create again.
    Unfolded,
}

impl Dotfiles {
    /// Returns the repository of the first managed root that has one, preferring a repository that
    /// can hold the library.
    pub fn find_repository(workspace: &Workspace, disk: &Snapshot) -> Option<Self> {
        let is_candidate = |root: &&Root| {
            root.role == RootRole::Managed && root.parent.is_none() && !workspace.is_project()
        };
        let found = workspace.roots.iter().filter(is_candidate).filter_map(|root| {
            let alias = root.aliases.first()?;
            let relative_path = alias.strip_prefix(&workspace.env.home).ok();
            let (repository, tracking) = find_work_tree(root, disk)
                .or_else(|| find_chezmoi_source(relative_path?, workspace, disk))
                .or_else(|| find_stow_package(root, relative_path?, disk))?;
            Some(Self { repository, root: alias.clone(), tracking })
        });
        found.min_by_key(|dotfiles| !dotfiles.can_hold_library())
    }

    fn can_hold_library(&self) -> bool {
        matches!(self.tracking, Tracking::InWorkTree | Tracking::Chezmoi)
    }

    /// Returns the path in the repository for a manifest whose canonical path would be
    /// `default_path`; `None` if it should stay there.
    pub fn select_manifest_path(&self, default_path: &Utf8Path) -> Option<Utf8PathBuf> {
        let path = self.repository.join(MANIFEST_DIRECTORY).join(default_path.file_name()?);
        (self.can_hold_library() && !default_path.starts_with(&self.repository)).then_some(path)
    }

    /// Returns the value of the `library` node. It is relative if the manifest is in the
    /// repository, so that it is valid in every clone.
    fn select_library(&self, workspace: &Workspace) -> String {
        match workspace.manifest_file.starts_with(&self.repository) {
            true => LIBRARY_NAME.to_owned(),
            false => {
                workspace.format_path(&self.repository.join(MANIFEST_DIRECTORY).join(LIBRARY_NAME))
            }
        }
    }

    pub fn render_nodes(&self, workspace: &Workspace) -> String {
        if !self.can_hold_library() {
            return String::new();
        }
        format!(
            "\n// Your dotfiles track a root. Every skill moves to this directory in them, and each machine\n\
             // generates its own symlinks in the roots.\n\
             library {}\nadopt all\n",
            quote_string(&self.select_library(workspace))
        )
    }

    /// Returns what the user must know or do before the first apply.
    pub fn list_notes(&self, workspace: &Workspace, disk: &Snapshot) -> Vec<String> {
        let library = disk.resolve_path(&workspace.expand_path(&self.select_library(workspace)));
        let [root, repository, library_path] =
            [&self.root, &self.repository, &library].map(|path| workspace.format_path(path));
        vec![match self.tracking {
            Tracking::InWorkTree => format!(
                "{repository} tracks {root}, so every skill moves to {library_path}: commit that after the apply."
            ),
            Tracking::Chezmoi => format!(
                "chezmoi manages {root}, so every skill moves to {library_path}: run `chezmoi forget {}` \
                 before the apply, or chezmoi restores the hidden skills.",
                quote_shell_path(&root)
            ),
            Tracking::RootIsRepository => format!(
                "{root} is itself a git repository, and hidden skills would leave it: move the skills \
                 into a subdirectory, keep the repository elsewhere, and make {root} a symlink to that subdirectory."
            ),
            Tracking::Unfolded => format!(
                "{root} holds symlinks into {repository}, and stow would restore those of hidden skills: \
                 make {root} itself the symlink, and run `skillc init` again."
            ),
        }]
    }
}

fn find_work_tree(root: &Root, disk: &Snapshot) -> Option<(Utf8PathBuf, Tracking)> {
    disk.resolve_entry(&root.path)?;
    let repository = Repository::find_root(&root.path, disk)?;
    // If git gives no answer, the root may be tracked.
    let is_tracked = || {
        git::filter_tracked_paths(repository, &[&root.path]).map_or(true, |paths| !paths.is_empty())
    };
    match repository == root.path {
        true => Some((repository.to_owned(), Tracking::RootIsRepository)),
        false => is_tracked().then(|| (repository.to_owned(), Tracking::InWorkTree)),
    }
}

/// Looks for `relative_path`, a root's path below the home, in chezmoi's default source directory.
fn find_chezmoi_source(
    relative_path: &Utf8Path,
    workspace: &Workspace,
    disk: &Snapshot,
) -> Option<(Utf8PathBuf, Tracking)> {
    let source = ChezmoiSource::find_source(&workspace.env, disk)?;
    source.find_entry(relative_path)?;
    Some((source.repository, Tracking::Chezmoi))
}

/// Looks for a skill in `root` whose `SKILL.md` resolves into `PACKAGE/relative_path`.
fn find_stow_package(
    root: &Root,
    relative_path: &Utf8Path,
    disk: &Snapshot,
) -> Option<(Utf8PathBuf, Tracking)> {
    let dotfiles_path = relative_path.as_str().replacen('.', "dot-", 1);
    disk.resolve_entry(&root.path)?.list_children().iter().find_map(|entry| {
        let document = disk.resolve_entry(&entry.get_path().join("SKILL.md"))?;
        let mirror = document.get_path().ancestors().nth(2).filter(|mirror| {
            *mirror != root.path
                && (mirror.ends_with(relative_path) || mirror.ends_with(&dotfiles_path))
        })?;
        Some((Repository::find_root(mirror, disk)?.to_owned(), Tracking::Unfolded))
    })
}
