//! The identity of a skill, agent or command, and access to its Markdown document.

use std::borrow::Cow;
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FileType, FsEntry, Snapshot};
use skillc_harness::frontmatter::decode_text;
use skillc_harness::{Frontmatter, ItemKind, MAX_DOCUMENT_BYTES, TokenRatio};
use skillc_manifest::name::Name;

pub const SKILL_FILE: &str = "SKILL.md";

pub(crate) const ITEM_KINDS: [ItemKind; 3] = [ItemKind::Skill, ItemKind::Agent, ItemKind::Command];

oxc_index::define_index_type! {
    /// An index into the items of an inventory, and into each table that parallels them.
    pub struct ItemIndex = u32;
}

oxc_index::define_index_type! {
    /// An index into the plugins of an inventory.
    pub struct PluginIndex = u32;
}

/// A skill is identified by its directory name; an agent or command by its relative path, with `/`
/// replaced by `:`. A plugin's item has the prefix `PLUGIN:`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId {
    pub kind: ItemKind,
    pub name: Name,
}

impl ItemId {
    /// The name of its Markdown file in a generated directory.
    pub(crate) fn get_document_name(&self) -> String {
        match self.kind {
            ItemKind::Skill => SKILL_FILE.to_owned(),
            _ => format!("{}.md", self.name),
        }
    }

    pub fn from_skill_name(name: &str) -> Option<Self> {
        Some(Self { kind: ItemKind::Skill, name: Name::new(name)? })
    }

    /// Returns the path relative to the library. Skills are at the top level, so that `../sibling`
    /// stays valid.
    pub fn to_library_path(&self) -> Cow<'_, str> {
        match get_library_subdirectory(self.kind) {
            None => self.name.as_str().into(),
            Some(directory) => format!("{directory}/{}.md", self.name).into(),
        }
    }

    /// Returns the relative path to use in a root that did not previously contain the item.
    pub fn to_root_path(&self) -> Cow<'_, str> {
        if self.kind == ItemKind::Skill {
            return self.name.as_str().into();
        }
        let path = self.name.replace("..:", "").replace(':', "/");
        format!("{}.md", path.trim_start_matches('/')).into()
    }

    /// Returns the ID of the item at `relative_path` in a root of `kind`.
    pub(crate) fn from_root_path(kind: ItemKind, relative_path: &Utf8Path) -> Option<Self> {
        match kind {
            ItemKind::Skill => Self::from_skill_name(relative_path.as_str()),
            _ => {
                let name = relative_path.as_str().strip_suffix(".md")?.replace('/', ":");
                Some(Self { kind, name: Name::new(&name)? })
            }
        }
    }
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            ItemKind::Skill => write!(f, "`{}`", self.name),
            kind => write!(f, "{kind} `{}`", self.name),
        }
    }
}

/// Returns the frontmatter and the body of `document`. Both are empty if it is unreadable.
pub fn split_document(document: &FsEntry) -> (Frontmatter, String) {
    let bytes = document.read_at_most(MAX_DOCUMENT_BYTES).unwrap_or_default();
    let text = decode_text(&bytes);
    let frontmatter = Frontmatter::parse_text(&text);
    let body = text[frontmatter.get_body_start()..].to_owned();
    (frontmatter, body)
}

pub fn read_body(document: &FsEntry) -> String {
    split_document(document).1
}

/// Returns the library subdirectory for `kind`; `None` for skills.
pub(crate) fn get_library_subdirectory(kind: ItemKind) -> Option<&'static str> {
    match kind {
        ItemKind::Skill => None,
        ItemKind::Agent => Some(".agents"),
        ItemKind::Command => Some(".commands"),
    }
}

/// Returns the document of `canonical` if it is an item of `kind`: its `SKILL.md`, or the file
/// itself.
pub fn find_document(canonical: &FsEntry, kind: ItemKind, snapshot: &Snapshot) -> Option<FsEntry> {
    let document = match kind {
        ItemKind::Skill => snapshot.follow_symlink(&canonical.get_child(SKILL_FILE)?)?,
        _ => canonical.clone(),
    };
    (document.get_file_type() == FileType::File).then_some(document)
}

pub(crate) fn get_library_directory(library: &Utf8Path, kind: ItemKind) -> Utf8PathBuf {
    get_library_subdirectory(kind)
        .map_or_else(|| library.to_owned(), |directory| library.join(directory))
}

/// The size of a document's body, independent of its line endings.
pub fn measure_body(body: &str) -> BodySize {
    let char_count = body.chars().count() - body.matches('\r').count();
    BodySize {
        token_count: TokenRatio::CONSERVATIVE.estimate_tokens(char_count),
        line_count: body.trim().lines().count(),
    }
}

pub struct BodySize {
    pub token_count: usize,
    pub line_count: usize,
}
