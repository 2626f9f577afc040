//! OpenCode's MCP servers. It has no declared hooks.

use super::config::list_settings_files;
use crate::listing::context::ListingContext;
use crate::listing::uncounted::{SourceOrigin, UncountedCollector, UncountedSource};

pub(super) fn list_sources(context: &ListingContext) -> Vec<UncountedSource> {
    let mut collector = UncountedCollector::default();
    let user_directories = [context.get_config_directory(), context.env.home.join(".opencode")];
    for file in list_settings_files(context) {
        let is_user_file = user_directories.iter().any(|directory| file.starts_with(directory));
        let origin = if is_user_file { SourceOrigin::User } else { SourceOrigin::Project };
        collector.add_servers(&context.read_json(file)["mcp"], &origin);
    }
    collector.into_sources()
}
