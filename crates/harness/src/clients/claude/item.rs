//! An item that Claude Code discovered.

use crate::kind::ItemKind;
use crate::listing::description_format::DescriptionFormat;
use crate::listing::entry::ListingEntry;
use crate::listing::walk::VisitedPath;

/// A skill, command or agent that the client discovers.
pub(super) struct DiscoveredItem<'a> {
    pub name: String,
    pub kind: ItemKind,
    pub file: VisitedPath<'a>,
    /// The id of the item's plugin, and the plugin name that prefixes its items.
    pub plugin: Option<(String, String)>,
}

impl DiscoveredItem<'_> {
    pub fn to_entry(
        &self,
        parts: [&str; 3],
        description_format: DescriptionFormat,
    ) -> ListingEntry {
        let mut entry = ListingEntry::new(&self.name, &self.file, parts, description_format);
        entry.kind = self.kind;
        entry.plugin = self.plugin.as_ref().map(|(id, _)| id.clone());
        entry
    }
}
