//! Qwen Code's MCP servers and start-up hooks.

use crate::listing::context::ListingContext;
use crate::listing::uncounted::{SourceOrigin, UncountedCollector, UncountedSource};

pub(super) fn list_sources(context: &ListingContext) -> Vec<UncountedSource> {
    let mut collector = UncountedCollector::default();
    let user_directory = context.snapshot.resolve_path(&context.get_config_directory());
    let project_directory =
        context.get_cwd().map(|cwd| context.snapshot.resolve_path(&cwd.join(".qwen")));
    let project_layer = project_directory
        .filter(|directory| *directory != user_directory)
        .map(|directory| (directory, SourceOrigin::Project));
    for (directory, origin) in
        std::iter::once((user_directory, SourceOrigin::User)).chain(project_layer)
    {
        let settings = context.read_json(directory.join("settings.json"));
        collector.add_servers(&settings["mcpServers"], &origin);
        collector.add_hooks(&settings["hooks"], &origin);
    }
    collector.into_sources()
}
