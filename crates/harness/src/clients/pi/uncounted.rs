//! pi's MCP servers. It has no declared hooks.

use crate::listing::context::ListingContext;
use crate::listing::uncounted::{SourceOrigin, UncountedCollector, UncountedSource};

pub(super) fn list_sources(context: &ListingContext) -> Vec<UncountedSource> {
    let mut collector = UncountedCollector::default();
    let user_layer = (context.get_config_directory(), SourceOrigin::User);
    let project_layer = context.get_cwd().map(|cwd| (cwd.join(".pi"), SourceOrigin::Project));
    for (directory, origin) in std::iter::once(user_layer).chain(project_layer) {
        collector
            .add_servers(&context.read_json(directory.join("mcp.json"))["mcpServers"], &origin);
    }
    collector.into_sources()
}
