//! The `DescriptionFormat` type through which a client transforms a description before sending it,
//! and the text transformations that several clients share.

use std::borrow::Cow;

use super::status::EntryStatus;

#[derive(Debug, Clone, Copy)]
pub(crate) enum DescriptionFormat {
    Omitted,
    Verbatim,
    Xml,
    /// A client-specific rewrite with no length limit.
    Rewritten(fn(&str) -> String),
    /// A client-specific function that receives the text and `max_length`, and may truncate.
    Limited {
        format: fn(&str, usize) -> (String, EntryStatus),
        max_length: usize,
    },
}

impl DescriptionFormat {
    pub fn format_description(self, text: &str) -> (Cow<'_, str>, EntryStatus) {
        match self {
            Self::Omitted => ("".into(), EntryStatus::NameOnly),
            Self::Verbatim => (text.into(), EntryStatus::Full),
            Self::Xml => (escape_xml(text, "&apos;").into(), EntryStatus::Full),
            Self::Rewritten(rewrite) => (rewrite(text).into(), EntryStatus::Full),
            Self::Limited { format, max_length } => {
                let (formatted, status) = format(text, max_length);
                (formatted.into(), status)
            }
        }
    }
}

pub(crate) fn escape_xml(text: &str, apostrophe: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\'' => escaped.push_str(apostrophe),
            c => escaped.push(c),
        }
    }
    escaped
}

pub(crate) fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Trims `text` as JavaScript's `String.prototype.trim` does.
pub(crate) fn trim_js_whitespace(text: &str) -> &str {
    text.trim_matches(|c: char| c == '\u{feff}' || c.is_whitespace() && c != '\u{85}')
}
