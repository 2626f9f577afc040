//! The static description of a harness: its names and the directories that it scans.

use camino::Utf8PathBuf;

use crate::env::Env;
use crate::kind::ItemKind;

/// The root, relative to a project, that most harnesses read.
pub const SHARED_PROJECT_ROOT: &str = ".agents/skills";

/// Returns the global root that most harnesses read.
pub fn get_shared_root(env: &Env) -> Utf8PathBuf {
    env.home.join(SHARED_PROJECT_ROOT)
}

/// Whether the root entry `entry_name` is managed by a client, so that skillc must not modify it.
pub fn is_reserved(entry_name: &str) -> bool {
    // Codex unpacks its built-in skills into `.system`; Claude Code syncs an account's skills into
    // `synced`.
    matches!(entry_name, ".system" | "synced")
}

/// The names and directories of one harness. `Harness` documents the methods.
pub(crate) struct HarnessSpec {
    pub id: &'static str,
    pub title: &'static str,
    pub config_directory: DirectorySpec,
    pub project_directory: Option<&'static str>,
    /// Global skill roots besides `skills` in `config_directory`.
    pub other_roots: &'static [DirectorySpec],
    pub project_roots: &'static [&'static str],
    /// The root for each supported item kind other than skills.
    pub roots_by_kind: &'static [(ItemKind, RootSpec)],
}

impl HarnessSpec {
    pub fn get_config_directory(&self, env: &Env) -> Utf8PathBuf {
        self.config_directory.resolve_path(env)
    }

    pub fn list_global_roots(&self, kind: ItemKind, env: &Env) -> Vec<Utf8PathBuf> {
        let config_directory = self.get_config_directory(env);
        if kind != ItemKind::Skill {
            return Vec::from_iter(
                self.find_root(kind).map(|root| config_directory.join(root.global_path)),
            );
        }
        let mut roots = vec![config_directory.join("skills")];
        for root in self.other_roots.iter().map(|directory| directory.resolve_path(env)) {
            if !roots.contains(&root) {
                roots.push(root);
            }
        }
        roots
    }

    pub fn list_project_roots(&self, kind: ItemKind) -> &'static [&'static str] {
        match kind {
            ItemKind::Skill => self.project_roots,
            _ => self.find_root(kind).map_or(&[], |root| root.project_paths),
        }
    }

    fn find_root(&self, kind: ItemKind) -> Option<&'static RootSpec> {
        self.roots_by_kind.iter().find(|(root_kind, _)| *root_kind == kind).map(|(_, root)| root)
    }
}

pub(crate) struct RootSpec {
    /// Relative to the client's config directory.
    pub global_path: &'static str,
    pub project_paths: &'static [&'static str],
}

/// The path `subpath` under the directory in `variable`, or else under `default` in the home
/// directory.
pub(crate) struct DirectorySpec {
    pub(crate) variable: Option<&'static str>,
    pub(crate) default: &'static str,
    pub(crate) subpath: &'static str,
}

impl DirectorySpec {
    fn resolve_path(&self, env: &Env) -> Utf8PathBuf {
        let base = match self.variable {
            Some(variable) => env.get_directory(variable, self.default),
            None => env.home.join(self.default),
        };
        // Collecting the components removes the trailing separator left by joining an empty
        // `subpath`.
        base.join(self.subpath).components().collect()
    }
}

pub(crate) const fn define_home_directory(path: &'static str) -> DirectorySpec {
    DirectorySpec { variable: None, default: path, subpath: "" }
}

pub(crate) const fn define_variable_directory(
    variable: &'static str,
    default: &'static str,
    subpath: &'static str,
) -> DirectorySpec {
    DirectorySpec { variable: Some(variable), default, subpath }
}

pub(crate) const fn define_xdg_directory(subpath: &'static str) -> DirectorySpec {
    define_variable_directory("XDG_CONFIG_HOME", ".config", subpath)
}

pub(crate) const SHARED_ROOT: DirectorySpec = define_home_directory(SHARED_PROJECT_ROOT);

pub(crate) const CLAUDE_ROOT: DirectorySpec = define_home_directory(".claude/skills");
