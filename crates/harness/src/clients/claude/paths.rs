//! File lookups that Claude Code's settings, plugins and discovery share.

use camino::Utf8PathBuf;
use indexmap::IndexMap;

use crate::listing::collation::sort_by_collation;
use crate::listing::walk::VisitedPath;

pub(super) fn find_commands<'a>(root: &VisitedPath<'a>) -> Vec<(String, VisitedPath<'a>)> {
    let mut commands = find_markdown_files(root, true);
    sort_by_collation(&mut commands, |(_, file)| file.path.as_str());
    // Commands are grouped by directory, at the position of each directory's first command.
    let mut by_directory = IndexMap::<Utf8PathBuf, Vec<_>>::new();
    for (name, file) in commands {
        by_directory.entry(file.get_parent().into()).or_default().push((name, file));
    }
    by_directory.into_values().flatten().collect()
}

/// Returns the Markdown files under `root`, each named by its relative path with `:` for `/`. If
/// `are_commands`, a skill file is named after its directory and its sibling files are skipped.
pub(super) fn find_markdown_files<'a>(
    root: &VisitedPath<'a>,
    are_commands: bool,
) -> Vec<(String, VisitedPath<'a>)> {
    let mut named_files = Vec::new();
    root.walk_directories(|directory, _| {
        if directory.get_name() == "node_modules" {
            return false;
        }
        let relative_path = directory.path.strip_prefix(&root.path).unwrap_or(&directory.path);
        let format_name = |file_stem: Option<&str>| {
            relative_path.iter().chain(file_stem).collect::<Vec<_>>().join(":")
        };
        if let Some(file) = directory
            .find_skill_file()
            .filter(|_| are_commands && !relative_path.as_str().is_empty())
        {
            named_files.push((format_name(None), file));
        } else {
            let files = directory.list_children().into_iter().filter(VisitedPath::is_markdown);
            named_files.extend(files.map(|file| (format_name(file.path.file_stem()), file)));
        }
        true
    });
    named_files
}
