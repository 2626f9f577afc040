//! How Claude Code formats the descriptions of skills and agents.

use super::sanitize::{sanitize_agent_description, sanitize_skill_description};
use crate::listing::description_format::DescriptionFormat;
use crate::listing::status::EntryStatus;

/// The end of an agent's entry, which follows its description.
pub(super) const TOOLS_PREFIX: &str = " (Tools: ";

/// In a user's subagent, a backslash followed by `n` becomes a line break.
pub(super) const AGENT_FORMAT: DescriptionFormat =
    DescriptionFormat::Rewritten(|text| text.replace("\\n", "\n"));
pub(super) const PLUGIN_AGENT_FORMAT: DescriptionFormat =
    DescriptionFormat::Rewritten(sanitize_agent_description);

/// Formats `text` as one line with no angle brackets, of at most `max_length` UTF-16 code units.
pub(super) fn format_skill_description(text: &str, max_length: usize) -> (String, EntryStatus) {
    let text = sanitize_skill_description(text);
    if text.len() <= max_length || text.encode_utf16().count() <= max_length {
        return (text, EntryStatus::Full);
    }
    let prefix: Vec<u16> = text.encode_utf16().take(max_length - 1).collect();
    (String::from_utf16_lossy(&prefix) + "…", EntryStatus::Truncated)
}
