//! Gemini CLI's MCP servers and start-up hooks.

use super::config::Config;
use super::installed_extension::list_installed;
use crate::listing::context::ListingContext;
use crate::listing::uncounted::{SourceOrigin, UncountedCollector, UncountedKind, UncountedSource};

pub(super) fn list_sources(context: &ListingContext) -> Vec<UncountedSource> {
    let mut collector = UncountedCollector::default();
    let config = Config::load_config(context);
    let user_file =
        context.snapshot.resolve_path(&context.get_config_directory().join("settings.json"));
    let project_file = context
        .get_cwd()
        .map(|cwd| context.snapshot.resolve_path(&cwd.join(".gemini/settings.json")));
    let project_layer =
        project_file.filter(|file| *file != user_file).map(|file| (file, SourceOrigin::Project));
    for (file, origin) in std::iter::once((user_file, SourceOrigin::User)).chain(project_layer) {
        let settings = context.read_json(file);
        collector.add_servers(&settings["mcpServers"], &origin);
        collector.add_hooks(&settings["hooks"], &origin);
    }
    for extension in
        list_installed(context, &config).into_iter().filter(|extension| extension.enabled)
    {
        let origin = SourceOrigin::Plugin(extension.name);
        collector.add_servers(&extension.manifest["mcpServers"], &origin);
        collector.add_hooks(
            &context.read_json(extension.directory.path.join("hooks/hooks.json"))["hooks"],
            &origin,
        );
    }

    let enablement =
        context.read_json(context.get_config_directory().join("mcp-server-enablement.json"));
    let allows_all = config.list_strings("/mcp/allowed").next().is_none();
    let mut sources = collector.into_sources();
    sources.retain(|source| {
        let is_in_list = |pointer| config.list_strings(pointer).any(|name| name == source.name);
        match source.kind {
            UncountedKind::McpServer => {
                (allows_all || is_in_list("/mcp/allowed"))
                    && !is_in_list("/mcp/excluded")
                    && enablement[source.name.to_lowercase()]["enabled"] != false
            }
            UncountedKind::StartupHook => {
                config.get_last_value("/hooksConfig/enabled").is_none_or(|value| value != false)
                    && !is_in_list("/hooksConfig/disabled")
            }
        }
    });
    sources
}
