//! One entry of the topic list in a stub's description, and the limits of that list.

use crate::tokenizer::is_filler_word;

/// The longest description that the Agent Skills specification allows.
pub(super) const MAX_DESCRIPTION_CHARS: usize = 1024;
pub(super) const SEPARATOR: &str = ", ";

#[derive(Debug)]
pub(super) struct Topic {
    pub label: String,
    /// Longer replacements for `label`, each more specific than the previous one.
    pub expansions: Vec<String>,
}

/// Returns `parts` without trailing filler words, unless it has no other words.
pub(super) fn trim_filler_words(parts: &[String]) -> &[String] {
    parts.iter().rposition(|part| !is_filler_word(part)).map_or(parts, |last| &parts[..=last])
}
