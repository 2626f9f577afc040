//! Codex's plugins: the cached version that it loads, and the skill roots in it.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value as Json;

use super::config::Config;
use crate::json::{as_value_slice, get_string};
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;

/// In descending order of precedence.
pub(super) const MANIFESTS: [&str; 3] =
    [".codex-plugin/plugin.json", ".claude-plugin/plugin.json", ".cursor-plugin/plugin.json"];
/// A `plugin.json` in the plugin's root is its manifest if its `$schema` has this prefix.
const PORTABLE_SCHEMA_PREFIX: &str = "https://agent-plugins.org/schemas/";
/// The skills that the client generates from a plugin's commands when it installs the plugin.
const MIGRATED_COMMANDS: &str = ".codex-plugin/migrated-command-skills";

pub(super) struct CachedPlugin<'a> {
    pub id: String,
    /// The prefix of its skills' names.
    pub name: String,
    pub enabled: bool,
    /// `plugins/cache/MARKETPLACE/PLUGIN/VERSION`.
    pub directory: VisitedPath<'a>,
    pub manifest: Json,
    /// Whether the manifest is in the portable format, whose skills are directly in `skills`.
    pub is_portable: bool,
}

/// Returns the configured plugins that are in the cache, sorted by directory.
pub(super) fn list_installed<'a>(
    context: &ListingContext<'a>,
    config: &Config,
) -> Vec<CachedPlugin<'a>> {
    let load_plugin = |(id, enabled): (&str, bool)| {
        let (name, marketplace) = id.rsplit_once('@')?;
        let cache = context.open_path(context.get_config_directory().join("plugins/cache"))?;
        let versions = cache.open_relative(marketplace)?.open_relative(name)?;
        let directory = context.open_path(select_version(&versions)?.get_canonical_path())?;
        let portable_manifest = directory
            .open_relative("plugin.json")
            .and_then(|file| file.read_json::<Json>())
            .filter(|manifest| {
                get_string(&manifest["$schema"]).starts_with(PORTABLE_SCHEMA_PREFIX)
            });
        let is_portable = portable_manifest.is_some();
        let manifest = portable_manifest.or_else(|| {
            MANIFESTS.iter().find_map(|path| directory.open_relative(path))?.read_json()
        })?;
        let name = get_namespace(&manifest, &directory);
        Some(CachedPlugin { id: id.into(), name, enabled, directory, manifest, is_portable })
    };
    let mut plugins: Vec<_> = config.list_plugins().filter_map(load_plugin).collect();
    plugins.sort_by(|a, b| a.directory.path.cmp(&b.directory.path));
    plugins
}

/// Returns the prefix of the skills of the plugin with `manifest` in `directory`.
pub(super) fn get_namespace(manifest: &Json, directory: &VisitedPath) -> String {
    let name = get_string(&manifest["name"]);
    if name.trim().is_empty() { directory.get_name() } else { name }.to_owned()
}

/// Returns the subdirectory `local` of `versions`, or else the highest version.
fn select_version<'a>(versions: &VisitedPath<'a>) -> Option<VisitedPath<'a>> {
    let is_version = |child: &VisitedPath| {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.+".contains(c);
        child.is_dir() && !child.is_symlink && child.get_name().chars().all(is_allowed)
    };
    versions.list_children().into_iter().filter(is_version).max_by(|a, b| {
        let (a, b) = (a.get_name(), b.get_name());
        let by_version = match (semver::Version::parse(a), semver::Version::parse(b)) {
            (Ok(a), Ok(b)) => a.cmp(&b),
            _ => a.cmp(b),
        };
        (a == "local").cmp(&(b == "local")).then(by_version)
    })
}

impl<'a> CachedPlugin<'a> {
    /// Returns the paths that the manifest declares under `key`, or else `default_path`.
    pub fn list_component_paths(&self, key: &str, default_path: &str) -> Vec<VisitedPath<'a>> {
        let values = as_value_slice(&self.manifest[key]).iter().filter(|_| !self.is_portable);
        let mut paths: Vec<_> = values
            .filter_map(|path| path.as_str()?.strip_prefix("./"))
            .filter(|path| !path.is_empty() && path.split('/').all(|name| name != ".."))
            .collect();
        if paths.is_empty() {
            paths.push(default_path);
        }
        paths.into_iter().filter_map(|path| self.directory.open_relative(path)).collect()
    }

    /// Returns its skill roots, sorted.
    pub fn list_skill_roots(&self) -> Vec<VisitedPath<'a>> {
        let mut roots = self.list_component_paths("skills", "skills");
        roots.extend(self.directory.open_relative(MIGRATED_COMMANDS).filter(|_| !self.is_portable));
        roots.sort_by(|a, b| a.path.cmp(&b.path));
        roots
    }

    /// Returns `plugins/cache/MARKETPLACE`.
    pub fn get_marketplace_directory(&self) -> &Utf8Path {
        self.directory.path.ancestors().nth(2).unwrap_or(&self.directory.path)
    }

    /// Returns `path`, which is in this plugin, with `*` for the version.
    pub fn to_stable_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        let relative_path = path.strip_prefix(&self.directory.path).unwrap_or(path);
        self.directory.path.with_file_name("*").join(relative_path)
    }
}
