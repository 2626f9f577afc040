//! The generated directory through which a client invokes and unlists lazy items.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use crate::kind::ItemKind;
use crate::plugin::{PluginItem, PluginItemState};

/// The text of each file of an extension, by path relative to its directory.
pub type ExtensionFiles = BTreeMap<Utf8PathBuf, String>;

#[derive(Debug, Clone, Copy)]
pub struct LazyItem<'a> {
    pub kind: ItemKind,
    /// The directory name of a skill, `a:b` of a command, or the file stem of an agent.
    pub name: &'a str,
    /// The frontmatter's `name`, if it differs from `name`.
    pub declared_name: Option<&'a str>,
    pub description: &'a str,
    /// The frontmatter's `allowed-tools`.
    pub allowed_tools: &'a [String],
    /// The absolute path of its Markdown file once the plan is applied.
    pub document: &'a Utf8Path,
    /// Whether it stays in its root, unlisted. Otherwise it is in the library.
    pub is_installed: bool,
    /// Whether its overlay has no `name`, so that a client that needs one does not load it.
    pub is_unnamed: bool,
    /// The canonical directories of the scopes in which it is listed all the same.
    pub listed_in: &'a [&'a Utf8Path],
}

/// How an item of one of the client's plugins must appear, if that differs from the default.
#[derive(Debug, Clone)]
pub struct PluginItemRule<'a> {
    pub item: &'a PluginItem,
    /// The frontmatter's `name`.
    pub declared_name: Option<&'a str>,
    pub state: PluginItemState,
    /// The text that replaces its description wherever it is `Listed`.
    pub description: Option<&'a str>,
    /// The canonical directory of each scope in which it has another state.
    pub scope_states: Vec<(&'a Utf8Path, PluginItemState)>,
}

#[derive(Debug, Clone, Copy)]
pub struct ExtensionRequest<'a> {
    /// The lazy items that this client had, sorted, except those of plugins.
    pub items: &'a [LazyItem<'a>],
    pub plugin_rules: &'a [PluginItemRule<'a>],
    /// The names of the stubs, whose descriptions are the only route to `items`.
    pub stubs: &'a [&'a str],
    /// False under `listing-filter #false`.
    pub filters_listing: bool,
}
