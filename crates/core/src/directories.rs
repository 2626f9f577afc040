//! The directories in which skillc keeps its own files.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;
use skillc_harness::Env;
use skillc_manifest::{ManagementTarget, Manifest};

/// The directories that skillc uses for a user or a project. All paths are canonical.
#[derive(Debug, Clone)]
pub struct Directories {
    pub manage: ManagementTarget,
    pub home: Utf8PathBuf,
    /// The managed directory: the home directory or the project directory.
    pub base_directory: Utf8PathBuf,
    /// The per-user data directory, which only its owner may enter.
    pub data: Utf8PathBuf,
    pub default_library: Utf8PathBuf,
    pub build_directory: Utf8PathBuf,
    pub state_directory: Utf8PathBuf,
    pub state_file: Utf8PathBuf,
    pub cache_directory: Utf8PathBuf,
}

impl Directories {
    pub fn from_user_env(env: &Env, snapshot: &Snapshot) -> Self {
        let home = snapshot.resolve_path(&env.home);
        let data_directory = env.get_directory("XDG_DATA_HOME", ".local/share").join("skillc");
        let state_directory = snapshot.resolve_path(&data_directory.join("records"));
        Self {
            manage: ManagementTarget::User,
            base_directory: home.clone(),
            home,
            data: snapshot.resolve_path(&data_directory),
            default_library: snapshot.resolve_path(&data_directory.join("library")),
            build_directory: snapshot.resolve_path(&data_directory.join("build")),
            state_file: state_directory.join("state.json"),
            state_directory,
            cache_directory: snapshot
                .resolve_path(&env.get_directory("XDG_CACHE_HOME", ".cache").join("skillc")),
        }
    }

    /// Returns the directories for `project`. Its state file is committed, so that every clone
    /// computes the same plan.
    pub fn from_project(env: &Env, snapshot: &Snapshot, project: &Utf8Path) -> Self {
        let user_directories = Self::from_user_env(env, snapshot);
        let base_directory = snapshot.resolve_path(project);
        let skillc_directory = snapshot.resolve_path(&base_directory.join(".skillc"));
        let key = blake3::hash(base_directory.as_str().as_bytes()).to_hex();
        Self {
            manage: ManagementTarget::Project,
            default_library: snapshot.resolve_path(&skillc_directory.join("library")),
            build_directory: snapshot.resolve_path(&skillc_directory.join("build")),
            state_file: skillc_directory.join("state.json"),
            state_directory: user_directories
                .state_directory
                .with_file_name("projects")
                .join(&key[..16]),
            base_directory,
            ..user_directories
        }
    }

    /// Returns the directories for `manifest`, whose canonical path is `file`.
    pub fn from_manifest(
        manifest: &Manifest,
        file: &Utf8Path,
        env: &Env,
        snapshot: &Snapshot,
    ) -> Self {
        match manifest.management_target {
            ManagementTarget::User => Self::from_user_env(env, snapshot),
            ManagementTarget::Project => {
                Self::from_project(env, snapshot, file.parent().unwrap_or(file))
            }
        }
    }

    /// Returns the target to write in a symlink at `path` that points to `target`. It is relative
    /// if both are in `base_directory`, so that it stays valid in a renamed home directory or a
    /// clone.
    pub fn compute_symlink_target<'p>(
        &self,
        path: &'p Utf8Path,
        target: &'p Utf8Path,
    ) -> Utf8PathBuf {
        // Uses string operations for speed: this runs for thousands of symlinks, and the paths are
        // already normalized.
        let strip_base = |path: &'p Utf8Path| {
            path.as_str().strip_prefix(self.base_directory.as_str())?.strip_prefix('/')
        };
        let Some((mut from, mut to)) = strip_base(path).zip(strip_base(target)) else {
            return target.to_owned();
        };
        while let Some(((directory, from_rest), (other, to_rest))) =
            from.split_once('/').zip(to.split_once('/'))
            && directory == other
        {
            (from, to) = (from_rest, to_rest);
        }
        ("../".repeat(from.matches('/').count()) + to).into()
    }

    pub fn get_backups_directory(&self) -> Utf8PathBuf {
        self.state_directory.join("backups")
    }

    pub fn get_trash_directory(&self) -> Utf8PathBuf {
        self.state_directory.join("trash")
    }

    /// Formats `path` for display, relative to the project or to `~`.
    pub fn format_path(&self, path: &Utf8Path) -> String {
        match (path.strip_prefix(&self.base_directory), path.strip_prefix(&self.home)) {
            (Ok(relative_path), _)
                if self.manage == ManagementTarget::Project && relative_path != "" =>
            {
                relative_path.to_string()
            }
            (_, Ok(relative_path)) if relative_path == "" => "~".to_owned(),
            (_, Ok(relative_path)) => format!("~/{relative_path}"),
            _ => path.to_string(),
        }
    }
}
