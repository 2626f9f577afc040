//! Copilot CLI's MCP servers.

use crate::listing::context::ListingContext;
use crate::listing::uncounted::{SourceOrigin, UncountedCollector, UncountedSource};

pub(super) fn list_sources(context: &ListingContext) -> Vec<UncountedSource> {
    let mut collector = UncountedCollector::default();
    let user_file = context.get_config_directory().join("mcp-config.json");
    collector.add_servers(&context.read_json(user_file)["mcpServers"], &SourceOrigin::User);
    for directory in context.list_ancestors_in_repository() {
        collector.add_servers(
            &context.read_json(directory.join(".mcp.json"))["mcpServers"],
            &SourceOrigin::Project,
        );
    }
    collector.into_sources()
}
