//! Qwen Code's custom commands, which it lists after the skills.

use std::collections::BTreeMap;

use super::dialect::{DIALECT, is_user_only};
use super::invocable::Invocable;
use crate::frontmatter::Value;
use crate::listing::collation::sort_by_collation;
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;

/// Returns the commands that the model can invoke, sorted by name.
pub(super) fn discover_commands<'a>(context: &ListingContext<'a>) -> Vec<Invocable<'a>> {
    if context.candidate.is_some() {
        return Vec::new();
    }
    let directories = std::iter::once(context.get_config_directory())
        .chain(context.get_cwd().map(|cwd| cwd.join(".qwen")));
    // A project's command replaces the user's.
    let mut files_by_name = BTreeMap::new();
    for root in directories.filter_map(|directory| context.open_path(directory.join("commands"))) {
        root.walk_directories(|directory, _| {
            for file in directory.list_children().into_iter().filter(VisitedPath::is_file) {
                if let (Some("md" | "toml"), Ok(relative_path)) =
                    (file.path.extension(), file.path.strip_prefix(&root.path))
                {
                    let stem = relative_path.with_extension("");
                    let parts: Vec<_> = stem.iter().map(|part| part.replace(':', "_")).collect();
                    files_by_name.insert(parts.join(":"), file);
                }
            }
            true
        });
    }
    let mut commands: Vec<_> =
        files_by_name.into_iter().filter_map(|(name, file)| parse_command(name, file)).collect();
    sort_by_collation(&mut commands, |command| &command.name);
    commands
}

/// `None` if `file` is invalid, or only the user can invoke it.
fn parse_command(name: String, file: VisitedPath) -> Option<Invocable> {
    let description = if file.is_markdown() {
        let frontmatter = file.read_frontmatter();
        let fields = frontmatter.get_client_fields(&DIALECT).ok();
        if fields.is_some_and(is_user_only) {
            return None;
        }
        let description = fields.and_then(|fields| fields.get_value("description"));
        description.and_then(Value::as_string).map(String::from)
    } else {
        let table: toml::Table = toml::from_str(&file.read_text()?).ok()?;
        table.get("prompt")?.as_str()?;
        table.get("description").and_then(toml::Value::as_str).map(String::from)
    };
    let description = description
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| format!("Custom command from {}", file.get_name()));
    Some(Invocable { name, file, description, when_to_use: None, level: None })
}
