//! Resolves the manifest's paths and harnesses on this machine.

mod model;
mod nested_roots;
mod root_names;
mod roots;
mod scopes;
mod worktrees;

use camino::{Utf8Path, Utf8PathBuf};
use oxc_index::IndexVec;
use skillc_disk::Snapshot;
use skillc_harness::{Env, Harness};
use skillc_manifest::{Diagnostic, ManagementTarget, Manifest};

use crate::directories::Directories;
use crate::state::{State, StateHeader};

pub use self::model::{Root, RootIndex, RootRole, ScopeDirectory, Workspace};

impl Workspace {
    /// `manifest_file` must be canonical; it need not exist.
    pub fn new(
        manifest: &Manifest,
        manifest_file: &Utf8Path,
        env: &Env,
        state: &State,
        snapshot: &Snapshot,
    ) -> Result<Self, Vec<Diagnostic>> {
        let directories = Directories::from_manifest(manifest, manifest_file, env, snapshot);
        let mut workspace = Self {
            env: env.clone(),
            manifest_file: manifest_file.to_owned(),
            lock_file: crate::lock::resolve_lock_path(manifest_file, snapshot),
            library: directories.default_library.clone(),
            harnesses: select_managed_harnesses(manifest, &directories, env, state, snapshot),
            roots: IndexVec::new(),
            scopes: Vec::new(),
            installs_copies: manifest.copy_instead_of_symlink
                || manifest.management_target == ManagementTarget::Project,
            user_directories: Vec::new(),
            extension_paths: Vec::new(),
            manages_shared_root: manifest.harnesses.is_none(),
            directories,
        };
        if let Some(library) = &manifest.library {
            workspace.library = snapshot.resolve_path(&workspace.expand_path(&library.value));
        }
        if workspace.is_project() {
            let user_directories = Directories::from_user_env(env, snapshot);
            workspace.user_directories.extend(
                StateHeader::read_file(&user_directories, snapshot)
                    .ok()
                    .and_then(|state| state.library),
            );
            workspace
                .user_directories
                .extend([user_directories.default_library, user_directories.build_directory]);
        } else {
            let locate_extension = |harness: &'static Harness| {
                Some((harness, snapshot.resolve_parent(&harness.get_extension_path(env)?)))
            };
            workspace.extension_paths =
                Harness::list_all().iter().filter_map(locate_extension).collect();
        }
        workspace.discover_roots(manifest, state, snapshot);
        let mut errors = workspace.discover_scopes(manifest, state, snapshot);
        errors.extend(workspace.check_directory_overlap(manifest));
        if errors.is_empty() { Ok(workspace) } else { Err(errors) }
    }

    /// Returns an error if the library, build or state directory overlaps a root, where harnesses
    /// would list its contents and installers could delete them, or if the library overlaps one of
    /// the other two.
    fn check_directory_overlap(&self, manifest: &Manifest) -> Option<Diagnostic> {
        let Directories { build_directory: build, state_directory, .. } = &self.directories;
        let roots = self.roots.iter().map(|root| (root.path.as_path(), "the root"));
        let internal_directories = [
            (build.as_path(), "skillc's build directory"),
            (state_directory, "skillc's state directory"),
        ];
        let overlaps = |a: &Utf8Path, b: &Utf8Path| {
            // Compare case-insensitively, since the file system may be case-insensitive.
            let [a, b] = [a, b].map(|path| Utf8PathBuf::from(path.as_str().to_lowercase()));
            a.starts_with(&b) || b.starts_with(&a)
        };
        if let Some((path, label)) = roots
            .clone()
            .chain(internal_directories)
            .find(|(path, _)| overlaps(path, &self.library))
        {
            let (library, path) = (self.format_path(&self.library), self.format_path(path));
            let error =
                Diagnostic::from_title(format!("the library {library} overlaps {label} {path}"))
                    .with_fix("set `library` to a dedicated directory, outside every root");
            return Some(match &manifest.library {
                Some(manifest_path) => error.with_label(&manifest_path.span, "this directory"),
                None => error,
            });
        }
        let (root, _) = roots.clone().find(|(root, _)| {
            internal_directories.iter().any(|(directory, _)| overlaps(root, directory))
        })?;
        let title =
            format!("the root {} overlaps skillc's own directories", self.format_path(root));
        Some(
            Diagnostic::from_title(title)
                .with_fix("move the root, or point XDG_DATA_HOME outside it"),
        )
    }
}

fn select_managed_harnesses(
    manifest: &Manifest,
    directories: &Directories,
    env: &Env,
    state: &State,
    snapshot: &Snapshot,
) -> Vec<&'static Harness> {
    // A directory that contains only entries created by skillc does not indicate an installed
    // harness.
    let is_created_by_skillc = |path: &Utf8Path| {
        state.created_directories.contains(path) || state.created_files.contains(path)
    };
    let is_configured = |harness_directory: Utf8PathBuf| {
        snapshot.resolve_entry(&harness_directory).is_some_and(|harness_directory| {
            !is_created_by_skillc(harness_directory.get_path())
                || harness_directory
                    .list_children()
                    .iter()
                    .any(|child| !is_created_by_skillc(child.get_path()))
        })
    };
    let is_managed = |harness: &&Harness| match (&manifest.harnesses, manifest.management_target) {
        (Some(requested_harnesses), _) => {
            requested_harnesses.iter().any(|name| name.value == harness.id)
        }
        (None, ManagementTarget::User) => is_configured(harness.get_config_directory(env)),
        (None, ManagementTarget::Project) => {
            harness.get_project_directory().is_some_and(|harness_directory| {
                is_configured(directories.base_directory.join(harness_directory))
            })
        }
    };
    Harness::list_all().iter().filter(is_managed).collect()
}
