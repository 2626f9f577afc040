//! Claude Code's installed plugins as the planner sees them.

use std::collections::{BTreeSet, HashSet};

use camino::Utf8PathBuf;

use super::agents::read_plugin_agent_name;
use super::config::Config;
use super::plugin::{self, PluginPackage};
use crate::kind::ItemKind;
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;
use crate::plugin::{Plugin, PluginItem};

const ROOT_VARIABLE: &str = "CLAUDE_PLUGIN_ROOT";

pub(super) fn list_plugins(context: &ListingContext) -> Vec<Plugin> {
    let registry = context.get_config_directory().join("plugins/installed_plugins.json");
    if context.open_path(registry).is_none() {
        return Vec::new();
    }
    let packages = plugin::list_installed(context, &Config::load_config(context));
    let describe_plugin = |package: &PluginPackage| Plugin {
        id: package.id.clone(),
        name: package.get_name().to_owned(),
        directory: package.directory.path.clone(),
        enabled: package.enabled,
        items: list_items(package),
        instruction_files: list_hook_files(package),
        grant_directory: None,
    };
    packages.iter().map(describe_plugin).collect()
}

/// Commands and skills share one namespace, in which a command takes precedence.
fn list_items(package: &PluginPackage) -> Vec<PluginItem> {
    let mut names = HashSet::new();
    let kinds = [ItemKind::Command, ItemKind::Skill, ItemKind::Agent];
    let items = kinds.into_iter().flat_map(|kind| package.list_items(kind));
    items
        .map(|item| PluginItem {
            kind: item.kind,
            name: match item.kind {
                ItemKind::Agent => read_plugin_agent_name(&item),
                ItemKind::Skill | ItemKind::Command => item.name,
            },
            document: item.file.path,
            stable_path: None,
        })
        .filter(|item| names.insert((item.kind == ItemKind::Agent, item.name.clone())))
        .collect()
}

/// Returns the hook definitions, the files beside `hooks/hooks.json`, and the files that a
/// definition names below the plugin's root.
fn list_hook_files(package: &PluginPackage) -> Vec<Utf8PathBuf> {
    let mut files = package.list_hook_definitions();
    for text in files.iter().filter_map(VisitedPath::read_text).collect::<Vec<_>>() {
        let paths = text.split(ROOT_VARIABLE).skip(1).filter_map(|rest| {
            let path = rest.trim_start_matches(['}', '"', '\\']).strip_prefix('/')?;
            path.split([' ', '"', '\'', '\\']).next().filter(|path| !path.contains(".."))
        });
        files.extend(paths.filter_map(|path| package.directory.open_relative(path)));
    }
    let hooks_directory = package.directory.open_relative("hooks");
    files.extend(hooks_directory.iter().flat_map(VisitedPath::list_children));
    files.retain(|file| file.is_file() && !file.get_name().eq_ignore_ascii_case("README.md"));
    Vec::from_iter(files.into_iter().map(|file| file.path).collect::<BTreeSet<_>>())
}
