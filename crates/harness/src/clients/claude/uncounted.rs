//! Claude Code's MCP servers and start-up hooks.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::config::{Config, list_settings_paths};
use super::plugin::list_installed;
use crate::json::get_items;
use crate::listing::context::ListingContext;
use crate::listing::uncounted::{SourceOrigin, UncountedCollector, UncountedKind, UncountedSource};

pub(super) fn list_sources(context: &ListingContext) -> Vec<UncountedSource> {
    let mut collector = UncountedCollector::default();
    let config = Config::load_config(context);
    let state_file =
        context.open_path(context.env.get_directory("CLAUDE_CONFIG_DIR", "").join(".claude.json"));
    let state: Json = state_file.and_then(|file| file.read_json()).unwrap_or_default();
    let checkout = context.find_main_checkout();
    let project_directory = checkout.as_deref().or(context.find_git_root()).or(context.get_cwd());
    let project_state = &state["projects"][project_directory.map_or("", |path| path.as_str())];

    collector.add_servers(&state["mcpServers"], &SourceOrigin::User);
    for directory in context.list_ancestors() {
        collector.add_servers(
            &context.read_json(directory.join(".mcp.json"))["mcpServers"],
            &SourceOrigin::Project,
        );
    }
    collector.add_servers(&project_state["mcpServers"], &SourceOrigin::Project);

    let mut disabled_names = get_items(&project_state["disabledMcpServers"]).to_vec();
    let mut canonical_paths = HashSet::new();
    for (index, path) in list_settings_paths(context).into_iter().enumerate() {
        if canonical_paths.insert(context.snapshot.resolve_path(&path)) {
            let settings = context.read_json(path);
            let origin = if index == 0 { SourceOrigin::User } else { SourceOrigin::Project };
            collector.add_hooks(&settings["hooks"], &origin);
            disabled_names.extend(
                get_items(&settings["deniedMcpServers"])
                    .iter()
                    .map(|rule| rule["serverName"].clone()),
            );
            disabled_names.extend_from_slice(get_items(&settings["disabledMcpjsonServers"]));
        }
    }
    let packages = list_installed(context, &config);
    for package in packages.iter().filter(|package| package.enabled) {
        let manifest = context.read_json(package.directory.path.join(".claude-plugin/plugin.json"));
        collector.add_plugin(&package.id, &package.directory, &manifest);
    }

    let mut sources = collector.into_sources();
    sources.retain(|source| match (source.kind, &source.origin) {
        (UncountedKind::StartupHook, _) => config.disable_all_hooks != Some(true),
        (_, SourceOrigin::Plugin(id)) => {
            let plugin_name = id.split('@').next().unwrap_or_default();
            !disabled_names.contains(&format!("plugin:{plugin_name}:{}", source.name).into())
        }
        _ => !disabled_names.contains(&source.name.as_str().into()),
    });
    sources
}
