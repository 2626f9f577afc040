//! Claude Code's plugins: the directory each is loaded from, and its components.

use std::collections::{BTreeMap, HashSet};

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::Value as Json;

use super::config::Config;
use super::item::DiscoveredItem;
use super::paths::{find_commands, find_markdown_files};
use crate::json::as_value_slice;
use crate::kind::ItemKind;
use crate::listing::collation::sort_by_collation;
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;
use crate::shallow_json::ShallowObject;

const MANIFEST: &str = ".claude-plugin/plugin.json";

pub(super) struct PluginPackage<'a> {
    pub id: String,
    pub enabled: bool,
    pub directory: VisitedPath<'a>,
    manifest: Json,
    /// The plugin's marketplace entry, which may declare the same keys as a manifest.
    marketplace_entry: Json,
}

/// Returns the installed plugins: first those in `enabledPlugins`, in that order, then the others.
pub(super) fn list_installed<'a>(
    context: &ListingContext<'a>,
    config: &Config,
) -> Vec<PluginPackage<'a>> {
    let Some(plugins_directory) = context.open_path(context.get_config_directory().join("plugins"))
    else {
        return Vec::new();
    };
    let InstalledPlugins { plugins: installs } = plugins_directory
        .open_relative("installed_plugins.json")
        .and_then(|file| file.read_json())
        .unwrap_or_default();
    let known_marketplaces: Json = plugins_directory
        .open_relative("known_marketplaces.json")
        .and_then(|file| file.read_json())
        .unwrap_or_default();

    let mut marketplaces = BTreeMap::new();
    let unconfigured_ids = installs.keys().filter(|id| !config.enabled_plugins.contains_key(*id));
    let load_package = |id: &String| {
        let (name, marketplace) = id.split_once('@')?;
        let (location, marketplace_index): &(Option<VisitedPath>, Json) =
            marketplaces.entry(marketplace.to_owned()).or_insert_with(|| {
                let location = known_marketplaces[marketplace]["installLocation"]
                    .as_str()
                    .and_then(|path| context.open_path(path));
                let marketplace_index = location.as_ref().and_then(|directory| {
                    directory.open_relative(".claude-plugin/marketplace.json")?.read_json()
                });
                (location, marketplace_index.unwrap_or_default())
            });
        let marketplace_entry = marketplace_index["plugins"].as_array().and_then(|entries| {
            entries.iter().find(|marketplace_entry| marketplace_entry["name"] == name)
        });
        let marketplace_entry = marketplace_entry.cloned().unwrap_or_default();
        // A plugin of a local marketplace is loaded from its source directory; any other from its
        // cached copy.
        let is_local = known_marketplaces[marketplace]["source"]["source"] == "directory";
        let source_directory = marketplace_entry["source"]
            .as_str()
            .filter(|_| is_local)
            .and_then(|source| location.as_ref()?.open_relative(source));
        let directory = source_directory.or_else(|| {
            let copies = installs.get(id)?;
            let is_current_project = |copy: &&PluginInstallation| {
                context
                    .get_cwd()
                    .zip(copy.project_path.as_ref())
                    .is_some_and(|(cwd, project)| cwd.starts_with(project))
            };
            let copy = copies
                .iter()
                .find(is_current_project)
                .or(copies.iter().find(|copy| copy.project_path.is_none()))
                .or(copies.first())?;
            context.open_path(&copy.install_path)
        })?;
        let enabled =
            config.enabled_plugins.get(id).is_some_and(|value| value == true || value.is_array());
        let manifest = read_manifest(&directory).unwrap_or_default();
        Some(PluginPackage { id: id.clone(), enabled, directory, manifest, marketplace_entry })
    };
    config.enabled_plugins.keys().chain(unconfigured_ids).filter_map(load_package).collect()
}

impl<'a> PluginPackage<'a> {
    /// Loads a plugin from `directory`, outside any marketplace. Returns `None` if it has no
    /// manifest with a name.
    pub fn load_standalone(directory: &VisitedPath<'a>, origin: &str) -> Option<Self> {
        let manifest = read_manifest(directory)?;
        let id = format!("{}@{origin}", manifest["name"].as_str()?);
        Some(Self {
            id,
            enabled: true,
            directory: directory.clone(),
            manifest,
            marketplace_entry: Json::Null,
        })
    }

    pub fn list_items(&self, kind: ItemKind) -> Vec<DiscoveredItem<'a>> {
        let named_files = match kind {
            ItemKind::Skill => self.list_skills(),
            ItemKind::Command => self.list_files("commands", find_commands),
            ItemKind::Agent => {
                self.list_files("agents", |directory| find_markdown_files(directory, false))
            }
        };
        let prefix = self.get_name();
        let plugin = Some((self.id.clone(), prefix.to_owned()));
        let build_item = |(name, file)| DiscoveredItem {
            name: format!("{prefix}:{name}"),
            kind,
            file,
            plugin: plugin.clone(),
        };
        named_files.into_iter().map(build_item).collect()
    }

    pub fn list_hook_definitions(&self) -> Vec<VisitedPath<'a>> {
        let mut files = self.list_declared_paths("hooks");
        files.extend(self.directory.open_relative("hooks/hooks.json"));
        let is_inline = self.manifest["hooks"].is_object();
        files.extend(is_inline.then(|| self.directory.open_relative(MANIFEST)).flatten());
        files
    }

    pub fn get_name(&self) -> &str {
        self.manifest["name"].as_str().or(self.id.split('@').next()).unwrap_or_default()
    }

    fn list_skills(&self) -> Vec<(String, VisitedPath<'a>)> {
        let mut search_paths = self.list_declared_paths("skills");
        // A plugin whose source is the marketplace root gets only the skills that it declares.
        let is_shared = self.marketplace_entry["source"]
            .as_str()
            .is_some_and(|source| matches!(source, "." | "./"));
        if !is_shared || self.marketplace_entry["skills"].is_null() {
            let fallback = search_paths
                .is_empty()
                .then(|| self.directory.clone())
                .filter(|plugin_root| plugin_root.find_skill_file().is_some());
            search_paths.splice(..0, self.directory.open_relative("skills").or(fallback));
        }
        let mut skills = Vec::new();
        for search_path in search_paths {
            if let Some(file) = search_path.find_skill_file() {
                skills.push((
                    slugify_name(
                        file.read_frontmatter().get_name().unwrap_or(search_path.get_name()),
                    ),
                    file,
                ));
            } else {
                let files = search_path
                    .list_root_subdirectories()
                    .into_iter()
                    .filter_map(|directory| directory.find_skill_file());
                let mut named_files: Vec<_> =
                    files.map(|file| (slugify_name(file.get_item_name()), file)).collect();
                sort_by_collation(&mut named_files, |(name, _)| name);
                skills.extend(named_files);
            }
        }
        let mut canonical_paths = HashSet::new();
        skills.retain(|(_, file)| canonical_paths.insert(file.get_canonical_path().to_owned()));
        skills
    }

    /// Lists the files for manifest key `key`. Declared paths replace the default directory.
    fn list_files(
        &self,
        key: &str,
        find_files: fn(&VisitedPath<'a>) -> Vec<(String, VisitedPath<'a>)>,
    ) -> Vec<(String, VisitedPath<'a>)> {
        let mut search_paths = self.list_declared_paths(key);
        if self.manifest[key].is_null() && search_paths.is_empty() {
            search_paths.extend(self.directory.open_relative(key));
        }
        let expand_path = |search_path: VisitedPath<'a>| {
            if search_path.is_markdown() {
                vec![(search_path.get_item_name().into(), search_path)]
            } else {
                find_files(&search_path)
            }
        };
        search_paths.into_iter().flat_map(expand_path).collect()
    }

    fn list_declared_paths(&self, key: &str) -> Vec<VisitedPath<'a>> {
        let values = [&self.manifest[key], &self.marketplace_entry[key]].into_iter();
        let paths = values.flat_map(as_value_slice);
        paths.filter_map(|path| self.directory.open_relative(path.as_str()?)).collect()
    }
}

/// Inline commands and hooks are not listed, so their definitions are skipped.
fn read_manifest(directory: &VisitedPath) -> Option<Json> {
    directory.open_relative(MANIFEST)?.read_json::<ShallowObject>().map(Json::from)
}

/// Replaces each UTF-16 code unit of `name` other than an ASCII letter, digit or `_` with `-`.
fn slugify_name(name: &str) -> String {
    let to_word_byte =
        |unit| u8::try_from(unit).ok().filter(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    name.encode_utf16().map(|unit| to_word_byte(unit).map_or('-', char::from)).collect()
}

#[derive(Default, Deserialize)]
struct InstalledPlugins {
    plugins: BTreeMap<String, Vec<PluginInstallation>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PluginInstallation {
    install_path: Utf8PathBuf,
    project_path: Option<Utf8PathBuf>,
}
