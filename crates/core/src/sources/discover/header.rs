//! What discovery reads from one directory.

use serde::{Deserialize, Serialize};
use skillc_disk::git::{TreeCache, TreeValue};
use skillc_disk::{FileType, FsEntry, Snapshot};
use skillc_harness::{DocumentFrontmatter, ItemKind, is_reserved};
use skillc_manifest::name::{Name, is_slug};

use crate::file_tree;
use crate::item::{SKILL_FILE, find_document};
use crate::marker::{MARKER_FILE, Marker};

#[derive(Serialize, Deserialize)]
pub(super) struct SkillHeader {
    /// The frontmatter's `name`, if it is lowercase words joined by hyphens.
    pub name: Option<String>,
    pub is_internal: bool,
    /// A stub or an overlay that skillc wrote.
    pub is_generated: bool,
    pub is_document_symlinked: bool,
}

impl TreeValue for SkillHeader {
    const KEY: u8 = 1;
}

impl SkillHeader {
    /// `None` if `directory` is not a skill.
    pub fn read_directory(
        directory: &FsEntry,
        snapshot: &Snapshot,
        tree_cache: Option<&TreeCache>,
    ) -> Option<Self> {
        if directory.get_file_type() != FileType::Directory {
            return None;
        }
        let cache = tree_cache.zip(directory.get_git_entry().and_then(|tree| tree.get_object_id()));
        if let Some(header) = cache.and_then(|(tree_cache, id)| tree_cache.get_value(id)) {
            return Some(header);
        }
        let document = find_document(directory, ItemKind::Skill, snapshot)?;
        let frontmatter = DocumentFrontmatter::read_file(&document);
        let has_marker = directory.get_child(MARKER_FILE).is_some();
        let header = Self {
            name: frontmatter.get_name().filter(|name| is_slug(name)).map(str::to_owned),
            is_internal: frontmatter.is_internal(),
            is_generated: has_marker && Marker::read_from_directory(directory).is_some(),
            is_document_symlinked: directory.get_child(SKILL_FILE)?.get_symlink_target().is_some(),
        };
        // In these two cases the header also depends on the tree's path.
        if let Some((tree_cache, id)) =
            cache.filter(|_| !has_marker && !header.is_document_symlinked)
        {
            tree_cache.insert_value(id, &header);
        }
        Some(header)
    }
}

pub(in crate::sources) fn is_skill(directory: &FsEntry, snapshot: &Snapshot) -> bool {
    directory.get_file_type() == FileType::Directory
        && find_document(directory, ItemKind::Skill, snapshot).is_some()
}

/// Returns `name` if it is valid for a library entry. Names that start with a dot are reserved for
/// the library.
pub(in crate::sources) fn parse_library_name(name: &str) -> Option<Name> {
    Name::new(name).filter(|_| {
        !name.starts_with('.') && !is_reserved(name) && !file_tree::is_ignored_name(name)
    })
}
