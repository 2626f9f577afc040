//! An installed plugin, extension or package, and its items.

use camino::Utf8PathBuf;

use crate::kind::ItemKind;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plugin {
    /// The key by which the client enables it, such as `PLUGIN@MARKETPLACE`.
    pub id: String,
    /// The prefix before the colon in the names that a manifest gives its items.
    pub name: String,
    pub directory: Utf8PathBuf,
    /// Whether the client loads it outside any project.
    pub enabled: bool,
    /// Every item that the client would load, whether or not a setting hides it.
    pub items: Vec<PluginItem>,
    /// Its hook definitions, hook scripts and instruction files, which may name its items.
    pub instruction_files: Vec<Utf8PathBuf>,
    /// The directory to grant so that its unlisted items can be read; never that of one version.
    /// `None` if the client invokes them by name, or reads them without a grant.
    pub grant_directory: Option<Utf8PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PluginItem {
    pub kind: ItemKind,
    /// Its name in the client's listing. A manifest adds the plugin's prefix if it has none.
    pub name: String,
    /// The path by which the client opens its Markdown file.
    pub document: Utf8PathBuf,
    /// `document` as generated text may name it, with `*` for a component that an update changes.
    /// `None` if the client invokes the item by name while it is unlisted.
    pub stable_path: Option<Utf8PathBuf>,
}

/// How one item of an enabled plugin appears to its client.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PluginItemState {
    /// Listed in full. It is requested only in a scope, to override another state.
    Listed,
    NameOnly,
    /// Absent from the listing, and reached through an index.
    Unlisted,
    /// Absent from the listing; only the user may invoke it.
    Manual,
    /// Absent from the listing; nobody may invoke it.
    Off,
}
