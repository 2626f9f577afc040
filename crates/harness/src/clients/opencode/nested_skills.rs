//! The skills inside another skill's directory, which OpenCode lists like any other.

use camino::Utf8Path;
use skillc_disk::{FileType, FsEntry};

use crate::client::settings::SettingsContext;
use crate::frontmatter::Frontmatter;
use crate::kind::{ItemKind, SKILL_FILE};
use crate::listing::walk::read_text;

/// The names of the skills below `directory`, excluding any that is also the name of an entry of a
/// global root: a rule for that name would apply to both. Symlinks to directories are followed only
/// at the first level, where an overlay has them.
pub(super) fn list_nested_names(directory: &Utf8Path, context: &SettingsContext) -> Vec<String> {
    let snapshot = context.snapshot;
    let is_directory = |entry: &FsEntry| entry.get_file_type() == FileType::Directory;
    let skill = directory.is_absolute().then(|| snapshot.resolve_entry(directory)).flatten();
    let children = skill.map(|entry| entry.list_children());
    let children = children.iter().flatten().filter_map(|child| snapshot.follow_symlink(child));
    let mut pending: Vec<_> = children.filter(is_directory).collect();
    let mut names = Vec::new();
    while let Some(subdirectory) = pending.pop() {
        let children = subdirectory.list_children();
        let document = children.iter().find(|child| child.get_name() == SKILL_FILE);
        if let Some(text) = document.and_then(|file| read_text(&snapshot.follow_symlink(file)?)) {
            names.extend(Frontmatter::parse_text(&text).get_name().map(str::to_owned));
        }
        pending.extend(children.into_iter().filter(is_directory));
    }
    if !names.is_empty() {
        let roots = context.harness.list_global_roots(ItemKind::Skill, context.env);
        names
            .retain(|name| roots.iter().all(|root| snapshot.get_entry(&root.join(name)).is_none()));
    }
    names
}
