//! Codex's `config.toml` files: the user's, then those of a trusted project.

use camino::Utf8Path;
use skillc_disk::Snapshot;
use toml::{Table, Value};

use crate::listing::context::ListingContext;
use crate::listing::walk::{VisitedPath, read_text};

pub(super) const CONFIG_FILE: &str = "config.toml";

/// Parses `config.toml` in `directory`. The result is empty if it is missing or invalid.
pub(super) fn read_table(snapshot: &Snapshot, directory: &Utf8Path) -> Table {
    let text =
        snapshot.resolve_entry(&directory.join(CONFIG_FILE)).and_then(|file| read_text(&file));
    text.and_then(|text| toml::from_str(&text).ok()).unwrap_or_default()
}

/// Returns the `.codex` directories whose settings apply, in ascending order of precedence.
pub(super) fn list_project_layers<'a>(
    context: &ListingContext<'a>,
    user_table: &Table,
) -> Vec<VisitedPath<'a>> {
    let get_trust = |directory: &Utf8Path| {
        user_table.get("projects")?.get(directory.as_str())?.get("trust_level")?.as_str()
    };
    let is_trusted = |directory: &&Utf8Path| {
        let level = get_trust(directory)
            .or_else(|| get_trust(context.find_git_root()?))
            .or_else(|| get_trust(&context.find_main_checkout()?));
        level == Some("trusted")
    };
    let user_directory = context.snapshot.resolve_path(&context.get_config_directory());
    let directories = context.list_ancestors_in_repository().into_iter().rev().filter(is_trusted);
    directories
        .filter_map(|directory| context.open_path(directory.join(".codex")))
        .filter(|layer| layer.get_canonical_path() != user_directory)
        .collect()
}

/// Merges all layers. The client reads `skills.config` only from the user's.
pub(super) fn merge_layers(context: &ListingContext) -> Table {
    let mut merged = read_table(context.snapshot, &context.get_config_directory());
    for layer in list_project_layers(context, &merged) {
        let mut table = read_table(context.snapshot, &layer.path);
        if let Some(Value::Table(skills)) = table.get_mut("skills") {
            skills.remove("config");
        }
        merge_tables(&mut merged, table);
    }
    merged
}

fn merge_tables(base: &mut Table, overrides: Table) {
    for (key, value) in overrides {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(overrides)) => merge_tables(base, overrides),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
