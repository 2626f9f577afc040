//! Codex's MCP servers and start-up hooks.

use serde_json::Value as Json;

use super::config::Config;
use super::{layers, plugin};
use crate::listing::context::ListingContext;
use crate::listing::uncounted::{SourceOrigin, UncountedCollector, UncountedSource};

pub(super) fn list_sources(context: &ListingContext) -> Vec<UncountedSource> {
    let mut collector = UncountedCollector::default();
    let user_directory = context.get_config_directory();
    let project_layers = layers::list_project_layers(
        context,
        &layers::read_table(context.snapshot, &user_directory),
    );
    let project_layers =
        project_layers.into_iter().map(|layer| (layer.path, SourceOrigin::Project));
    for (directory, origin) in
        std::iter::once((user_directory, SourceOrigin::User)).chain(project_layers)
    {
        let config: Json =
            layers::read_table(context.snapshot, &directory).try_into().unwrap_or_default();
        collector.add_servers(&config["mcp_servers"], &origin);
        collector.add_hooks(&config["hooks"], &origin);
        collector.add_hooks(&context.read_json(directory.join("hooks.json"))["hooks"], &origin);
    }
    let plugins = plugin::list_installed(context, &Config::load_config(context));
    for plugin in plugins.iter().filter(|plugin| plugin.enabled) {
        collector.add_plugin(&plugin.id, &plugin.directory, &plugin.manifest);
    }
    collector.into_sources()
}
