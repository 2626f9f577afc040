//! The commands that keep `/name` working for a skill that is moved or unnamed.

use camino::Utf8Path;
use skillc_disk::Snapshot;

use super::config::Config;
use crate::clients::forwarder::list_forwarders;
use crate::extension::{ExtensionFiles, ExtensionRequest};

/// These take precedence over a skill of the same name, but not over a command file.
const BUILTIN_COMMANDS: [&str; 2] = ["init", "review"];

/// A command's `name` key overrides its path, so the files can be in a subdirectory of `commands`.
/// The names of the user's own commands in `config_directory` are left to those commands.
pub(super) fn build_files(
    request: &ExtensionRequest,
    config_directory: &Utf8Path,
    disk: &Snapshot,
) -> ExtensionFiles {
    let config = Config::read_global(config_directory, disk);
    let directories =
        ["command", "commands"].map(|name| disk.resolve_entry(&config_directory.join(name)));
    let command_files: Vec<_> =
        directories.iter().flatten().flat_map(|d| d.list_children()).collect();
    let is_taken = |name: &str| {
        BUILTIN_COMMANDS.contains(&name)
            || config.command.contains_key(name)
            || command_files.iter().any(|file| file.get_name().strip_suffix(".md") == Some(name))
    };
    list_forwarders(request)
        .filter(|forwarder| {
            (forwarder.item.is_unnamed || !forwarder.item.is_installed) && !is_taken(forwarder.name)
        })
        .map(|forwarder| {
            let prompt = forwarder.format_prompt(Some(|path| format!("@{path}")));
            (
                format!("{}.md", forwarder.item.name).into(),
                forwarder.format_frontmatter("") + &prompt,
            )
        })
        .collect()
}
