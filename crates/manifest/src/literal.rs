//! Encodes and decodes single KDL strings and numbers.
//!
//! The kdl crate is only given one value at a time. Its document parser recurses on every nested
//! block, unexpected character and `*` in a comment, and backtracks exponentially on `/-{`, so a
//! small malformed file can abort or hang the process. It also has one message for all the syntax
//! errors that `lexer` and `parser` distinguish.

use std::fmt::Write;

use kdl::{KdlEntry, KdlValue};

/// Formats `text` as a quoted KDL string.
pub fn quote_string(text: &str) -> String {
    let mut output = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => output.extend(c.escape_default()),
            c if is_invisible(c) => {
                write!(output, "{}", c.escape_unicode()).expect("writing to a string cannot fail")
            }
            c => output.push(c),
        }
    }
    output + "\""
}

/// Formats `text` as a KDL string, unquoted if it is a valid bare identifier.
pub fn quote_if_needed(text: &str) -> String {
    let is_identifier = text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
        && !matches!(text, "true" | "false" | "null" | "inf" | "nan");
    if is_identifier { text.to_owned() } else { quote_string(text) }
}

/// Decodes one string or number.
pub(crate) fn decode_literal(literal: &str) -> Option<KdlValue> {
    // Fast path: most strings contain no escapes, and the kdl crate takes microseconds per string.
    let content = literal.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    if let Some(unescaped) =
        content.filter(|text| !text.contains(|c| matches!(c, '"' | '\\') || is_invisible(c)))
    {
        return Some(unescaped.into());
    }
    // During error recovery the kdl crate would parse a `/*` in the string as a comment and
    // recurse, so validate a copy without slashes first.
    if literal.contains("/*") {
        KdlEntry::parse(&literal.replace('/', "_")).ok()?;
    }
    KdlEntry::parse(literal).ok().map(|entry| entry.value().clone())
}

pub(crate) fn suggest_string_fix(literal: &str, multiline: bool) -> &'static str {
    if literal.contains(|c: char| is_invisible(c) && !c.is_whitespace()) {
        "remove the invisible character in it"
    } else if multiline {
        "start the text on the line after `\"\"\"`, indent it at least as far as the closing `\"\"\"`, and double each `\\`"
    } else {
        "write a backslash as `\\\\`; paths use `/`"
    }
}

pub(crate) fn is_newline(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Returns whether `c` is a control, bidirectional formatting or zero-width character.
pub(crate) fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}
