//! The machine-independent names by which the lock refers to roots.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use skillc_harness::{Env, Harness, ItemKind};

use super::model::{RootIndex, RootRole, Workspace};

/// Returns each global root of `harness` with its name: the path that it has when no environment
/// variable relocates it, such as `~/.claude/skills`.
pub(super) fn list_named_roots(
    harness: &Harness,
    kind: ItemKind,
    env: &Env,
) -> impl Iterator<Item = (Utf8PathBuf, Option<String>)> + use<> {
    let default_env = Env { home: "~".into(), vars: Default::default() };
    let mut names = harness.list_global_roots(kind, &default_env).into_iter();
    let paths = harness.list_global_roots(kind, env).into_iter();
    paths.map(move |path| (path, names.next().map(Utf8PathBuf::into_string)))
}

impl Workspace {
    /// Returns the index of the first managed root that has `name`.
    pub(crate) fn find_root_by_name(&self, name: &str) -> Option<RootIndex> {
        self.roots.position(|root| root.role == RootRole::Managed && root.has_name(name))
    }

    /// Returns the path of the subdirectory of a managed root that `name` denotes, unless a root
    /// already has that name.
    pub(crate) fn find_unknown_nested_root(&self, name: &str) -> Option<Utf8PathBuf> {
        if self.roots.iter().any(|root| root.has_name(name)) {
            return None;
        }
        let mut parents = self.roots.iter().filter(|root| {
            root.role == RootRole::Managed
                && root.kind == ItemKind::Skill
                && root.readers.iter().any(|reader| reader.scans_subdirectories())
        });
        parents.find_map(|parent| {
            let subdirectory = parent
                .names
                .iter()
                .find_map(|parent_name| Utf8Path::new(name).strip_prefix(parent_name).ok())?;
            let is_inside_parent =
                subdirectory.components().all(|part| matches!(part, Utf8Component::Normal(_)));
            is_inside_parent.then(|| parent.path.join(subdirectory))
        })
    }
}
