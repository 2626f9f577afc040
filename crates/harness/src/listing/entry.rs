//! One item of a listing.

use camino::Utf8PathBuf;

use super::description_format::DescriptionFormat;
use super::status::EntryStatus;
use super::walk::VisitedPath;
use crate::kind::ItemKind;

#[derive(Debug, Clone)]
pub struct ListingEntry {
    pub name: String,
    pub kind: ItemKind,
    /// The id, `PLUGIN@MARKETPLACE`, of the plugin that provides the item.
    pub plugin: Option<String>,
    /// The path by which the client opens the Markdown file.
    pub path: Utf8PathBuf,
    /// The canonical form of `path`.
    pub canonical_path: Utf8PathBuf,
    pub status: EntryStatus,
    /// The character count as sent, including the separator.
    pub chars: usize,
    /// The value of `chars` before the client's total budget is applied.
    pub full_chars: usize,
    pub(crate) text: String,
    /// Texts that the client may send instead, if it resolves a name conflict nondeterministically.
    pub(crate) alternative_texts: Vec<String>,
    /// Whether a file that is never listed may win that conflict.
    pub(crate) may_be_absent: bool,
    /// Adjacent entries with the same value are sent in nondeterministic order.
    pub(crate) unordered_group: Option<usize>,
    is_reduced: bool,
    description_format: DescriptionFormat,
    /// `full_chars` minus the description's length.
    overhead_chars: usize,
}

impl ListingEntry {
    /// Creates a skill entry whose text is `prefix`, `description` in `description_format`, and
    /// `suffix`.
    pub(crate) fn new(
        name: &str,
        file: &VisitedPath,
        [prefix, description, suffix]: [&str; 3],
        description_format: DescriptionFormat,
    ) -> Self {
        let (description, status) = description_format.format_description(description);
        let overhead_chars = prefix.chars().count() + suffix.chars().count() + 1;
        let chars = overhead_chars + description.chars().count();
        Self {
            name: name.into(),
            kind: ItemKind::Skill,
            plugin: None,
            path: file.path.clone(),
            canonical_path: file.get_canonical_path().into(),
            status,
            chars,
            full_chars: chars,
            text: [prefix, &description, suffix].concat(),
            alternative_texts: Vec::new(),
            may_be_absent: false,
            unordered_group: None,
            is_reduced: false,
            description_format,
            overhead_chars,
        }
    }

    /// Creates an entry formatted as the XML element that Gemini CLI, OpenCode and pi send.
    pub(crate) fn from_xml_parts(
        name: &str,
        file: &VisitedPath,
        description: &str,
        location: &str,
        description_format: DescriptionFormat,
    ) -> Self {
        let prefix = format!(
            "  <skill>\n    <name>{}</name>\n    <description>",
            description_format.format_description(name).0
        );
        let suffix = format!("</description>\n    <location>{location}</location>\n  </skill>");
        Self::new(name, file, [&prefix, description, &suffix], description_format)
    }

    /// Sets the `status` and `text` that result from the client's budget.
    pub(crate) fn set_reduced_text(&mut self, status: EntryStatus, text: String) {
        self.chars = if status == EntryStatus::Dropped { 0 } else { text.chars().count() + 1 };
        self.is_reduced |= status != self.status || text != self.text;
        (self.status, self.text) = (status, text);
    }

    /// Sets the `status` and `text` that a generated extension gives it, whatever the budget.
    pub(crate) fn set_rewritten_text(&mut self, status: EntryStatus, text: String) {
        self.chars = text.chars().count() + 1;
        (self.full_chars, self.status, self.text) = (self.chars, status, text);
    }

    /// Records the texts of `replaced`, an entry with the same name that the client may send on
    /// another run.
    pub(crate) fn add_alternative(&mut self, replaced: Self) {
        self.alternative_texts = replaced.alternative_texts;
        self.alternative_texts.push(replaced.text);
    }

    /// Whether the client's total budget removed or truncated any of it.
    pub fn is_reduced(&self) -> bool {
        self.is_reduced
    }

    /// Returns what `full_chars` would be with `description` and no `when_to_use`.
    pub fn count_chars_with(&self, description: &str) -> usize {
        self.overhead_chars
            + self.description_format.format_description(description).0.chars().count()
    }
}
