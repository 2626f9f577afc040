//! What a repository's own files say about its skills: its plugins, and what it installed.

use std::collections::BTreeSet;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use serde_json::Value;
use skillc_disk::{FsEntry, Snapshot};

use crate::lock::{self, Lockfile};

const MARKETPLACE_FILES: [&str; 4] = [
    ".claude-plugin/marketplace.json",
    ".agents/plugins/marketplace.json",
    ".cursor-plugin/marketplace.json",
    ".github/plugin/marketplace.json",
];
const PLUGIN_FILES: [&str; 4] = [
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
    "plugin.json",
];
/// The locks of the `skills` installer.
const INSTALLER_LOCKS: [&str; 2] = ["skills-lock.json", ".agents/.skill-lock.json"];

/// Paths are relative to the search root.
#[derive(Default)]
pub(super) struct Declarations {
    pub plugin_roots: BTreeSet<Utf8PathBuf>,
    /// Each is a skill, or a directory of skills.
    pub skill_paths: BTreeSet<Utf8PathBuf>,
    /// The names of the marketplace's plugins that are in other repositories.
    pub remote_plugins: Vec<String>,
    /// The names of the skills that the repository installed from elsewhere.
    pub installed_names: BTreeSet<String>,
}

impl Declarations {
    /// Reads a plugin's manifest only if `may_enter` accepts the plugin's directory.
    pub fn read_files(
        root: &Utf8Path,
        snapshot: &Snapshot,
        may_enter: impl Fn(&FsEntry) -> bool,
    ) -> Self {
        let read_text = |path: &Utf8Path| {
            let file = snapshot.resolve_entry(&root.join(path))?;
            String::from_utf8(file.read_at_most(lock::MAX_BYTES as u64).ok()?.into_owned()).ok()
        };
        let read_json = |path: &Utf8Path| {
            serde_json::from_str::<Value>(read_text(path)?.trim_start_matches('\u{feff}')).ok()
        };
        let mut declarations = Self::default();
        declarations.plugin_roots.insert(Utf8PathBuf::new());
        for marketplace in MARKETPLACE_FILES.iter().filter_map(|file| read_json(file.as_ref())) {
            declarations.add_marketplace(&marketplace);
        }
        for plugin_root in declarations.plugin_roots.clone() {
            declarations.skill_paths.insert(plugin_root.join("skills"));
            if snapshot.resolve_entry(&root.join(&plugin_root)).is_some_and(|it| may_enter(&it)) {
                for plugin in
                    PLUGIN_FILES.iter().filter_map(|file| read_json(&plugin_root.join(file)))
                {
                    declarations.add_skill_paths(&plugin_root, &plugin);
                }
            }
        }
        for lock in INSTALLER_LOCKS.iter().filter_map(|file| read_json(file.as_ref())) {
            let skills = lock["skills"].as_object().into_iter().flatten();
            let installed = skills.filter(|(_, skill)| skill["sourceType"] != "local");
            declarations.installed_names.extend(installed.map(|(name, _)| name.clone()));
        }
        let own_lock =
            read_text("skills.lock".into()).and_then(|it| Lockfile::parse_toml(&it).ok());
        if let Some(lock) = own_lock {
            let fetched =
                lock.skills.iter().filter(|(_, it)| lock.get_pinning_source(it).is_some());
            declarations.installed_names.extend(fetched.map(|(name, _)| name.to_string()));
        }
        declarations
    }

    fn add_marketplace(&mut self, marketplace: &Value) {
        let base = marketplace["metadata"]["pluginRoot"].as_str().unwrap_or_default();
        for plugin in marketplace["plugins"].as_array().into_iter().flatten() {
            let source = &plugin["source"];
            let local_path = source["path"].as_str().filter(|_| source["source"] == "local");
            let Some(path) = source.as_str().or(local_path) else {
                self.remote_plugins.extend(plugin["name"].as_str().map(str::to_owned));
                continue;
            };
            let roots = [path.to_owned(), format!("./{base}/{path}")];
            for plugin_root in roots.iter().filter_map(|path| normalize_relative_path(path)) {
                self.add_skill_paths(&plugin_root, plugin);
                self.plugin_roots.insert(plugin_root);
            }
        }
    }

    /// `skills` is one path or a list of paths, relative to `plugin_root`.
    fn add_skill_paths(&mut self, plugin_root: &Utf8Path, plugin: &Value) {
        let skills = &plugin["skills"];
        let paths =
            skills.as_array().into_iter().flatten().chain([skills]).filter_map(Value::as_str);
        let paths = paths.map(|path| path.strip_suffix(crate::item::SKILL_FILE).unwrap_or(path));
        let paths = paths.filter_map(normalize_relative_path).map(|path| plugin_root.join(path));
        // The top directory would declare every skill, test data included.
        self.skill_paths.extend(paths.filter(|path| !path.as_str().is_empty()));
    }
}

/// `None` if `path` is absolute or has a `..`.
pub(super) fn normalize_relative_path(path: &str) -> Option<Utf8PathBuf> {
    let components = Utf8Path::new(path).components().filter(|it| *it != Utf8Component::CurDir);
    components.map(|it| matches!(it, Utf8Component::Normal(_)).then_some(it)).collect()
}
