//! Edits one frontmatter key and preserves every other byte.

use std::fmt::Write;

use super::block::{Field, FrontmatterBlock};
use super::lenient::Frontmatter;
use super::yaml::{Document, Value, is_plain_string};
use crate::lines::{BOM, detect_line_ending, split_last_break, split_lines_with_offsets};

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot change `{key}` alone: write the frontmatter with each key at the start of its own line"
)]
pub struct SpliceError {
    key: String,
}

/// Returns `text` with `description` set, adding the key or the frontmatter if it is missing.
pub fn set_description(text: &str, description: &str) -> Result<String, SpliceError> {
    let text = &normalize_line_breaks(text);
    let edited = set_scalar(text, "description", &quote_scalar(description));
    verify_edit(text, edited, "description", Some(description))
}

/// The text with LF for each bare CR that ends a frontmatter line, since most clients find no
/// frontmatter otherwise.
fn normalize_line_breaks(text: &str) -> String {
    let (frontmatter, body) =
        text.split_at(FrontmatterBlock::find_block(text).map_or(0, |block| block.body_start));
    let lines = split_lines_with_offsets(frontmatter)
        .flat_map(|(_, line)| line.strip_suffix('\r').map_or([line, ""], |line| [line, "\n"]));
    lines.chain([body]).collect()
}

/// Returns `text` with `key` set to `true`.
pub fn set_flag(text: &str, key: &str) -> Result<String, SpliceError> {
    let text = &normalize_line_breaks(text);
    verify_edit(text, set_scalar(text, key, "true"), key, Some("true"))
}

/// Returns `text` without the lines of the top-level key `key`.
pub fn remove_key(text: &str, key: &str) -> Result<String, SpliceError> {
    let fields =
        FrontmatterBlock::find_block(text).map(|block| block.list_fields(text)).unwrap_or_default();
    let mut edited = text.to_owned();
    for field in fields.iter().rev().filter(|field| field.key == key) {
        let rest = &text[field.span.end..];
        let end = field.span.end
            + split_lines_with_offsets(rest).next().map_or(0, |(_, line)| line.len());
        edited.replace_range(field.span.start..end, "");
    }
    verify_edit(text, edited, key, None)
}

/// Returns `text` without its `name`. Returns `None` if it has none, or if a client would still find
/// one: Gemini CLI accepts a `name` at any depth and in any case.
pub fn remove_name(text: &str) -> Option<String> {
    let edited = remove_key(text, "name").ok().filter(|edited| edited != text)?;
    let yaml = &edited[FrontmatterBlock::find_block(&edited)?.yaml_span];
    let is_name = |line: &str| {
        line.split_once(':').is_some_and(|(key, _)| key.trim().eq_ignore_ascii_case("name"))
    };
    (!yaml.lines().any(is_name)).then_some(edited)
}

/// Formats `text` as a single-line YAML scalar that every modelled client parses back to `text`.
pub fn quote_scalar(text: &str) -> String {
    // Prefer the simplest style: if another key is invalid, Gemini CLI does not decode escapes.
    let needs_escapes = text.contains(needs_escape) || text.contains("---");
    if !needs_escapes && is_safe_unquoted(text) {
        return text.into();
    }
    if !needs_escapes && text.contains(['"', '\\']) && !text.contains('\'') {
        return format!("'{text}'");
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            // Claude Code ends the frontmatter at `---`, even inside quotes.
            '-' if quoted.ends_with("--") => quoted.push_str("\\x2d"),
            c if needs_escape(c) => {
                write!(quoted, "\\u{:04x}", u32::from(c)).expect("writing to a string cannot fail")
            }
            c => quoted.push(c),
        }
    }
    quoted + "\""
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | BOM | '\u{fffe}' | '\u{ffff}')
}

fn is_safe_unquoted(text: &str) -> bool {
    let is_yaml_1_1_boolean =
        ["y", "n", "yes", "no", "on", "off"].iter().any(|word| text.eq_ignore_ascii_case(word));
    text.starts_with(char::is_alphabetic)
        && !text.ends_with(char::is_whitespace)
        && !text.contains([':', '#'])
        && !is_yaml_1_1_boolean
        && is_plain_string(text)
}

fn set_scalar(text: &str, key: &str, scalar: &str) -> String {
    let (span, replacement) = match FrontmatterBlock::find_block(text) {
        None => {
            let start = if text.starts_with(BOM) { BOM.len_utf8() } else { 0 };
            let eol = detect_line_ending(text);
            (start..start, format!("---{eol}{key}: {scalar}{eol}---{eol}"))
        }
        Some(block) => match block.list_fields(text).iter().rfind(|field| field.key == key) {
            Some(field) => {
                (field.value_start..find_value_end(text, &block, field), format!(" {scalar}"))
            }
            None => {
                let (_, eol) = split_last_break(&text[..block.yaml_span.end]);
                (block.yaml_span.end..block.yaml_span.end, format!("{key}: {scalar}{eol}"))
            }
        },
    };
    [&text[..span.start], &replacement, &text[span.end..]].concat()
}

/// Returns the byte offset at which the value of `field` ends, before any comment. In invalid YAML,
/// clients treat a comment as part of the value.
fn find_value_end(text: &str, block: &FrontmatterBlock, field: &Field) -> usize {
    let is_scalar = |document: &Document| {
        document.root.get_value(field.key).and_then(Value::as_scalar_text).is_some()
    };
    let document = Document::parse_yaml(&text[block.yaml_span.clone()])
        .and(field.parse_field(text))
        .filter(is_scalar);
    let end =
        document.map_or(field.span.end, |document| field.span.start + document.last_scalar_end);
    text.get(field.value_start..end.min(field.span.end))
        .map_or(field.span.end, |value| field.value_start + value.trim_end().len())
}

/// Returns `edited` if `key` now parses as `expected` and every other key parses as in `original`.
fn verify_edit(
    original: &str,
    edited: String,
    key: &str,
    expected: Option<&str>,
) -> Result<String, SpliceError> {
    let (before, after) = (Frontmatter::parse_text(original), Frontmatter::parse_text(&edited));
    // Fixing one key can change the trailing line break of another key's block scalar, so values
    // are compared trimmed.
    let list_other_fields = |frontmatter: &Frontmatter| -> Vec<(String, String)> {
        let pairs = frontmatter.get_fields().get_pairs().iter().filter(|(name, _)| name != key);
        pairs.map(|(name, value)| (name.clone(), value.to_js_string().trim_end().into())).collect()
    };
    let is_expected = match (after.get_fields().get_value(key), expected) {
        (Some(value), Some(_)) => value.as_scalar_text() == expected,
        (value, expected) => value.is_none() && expected.is_none(),
    };
    let is_valid = is_expected && list_other_fields(&before) == list_other_fields(&after);
    is_valid.then_some(edited).ok_or_else(|| SpliceError { key: key.into() })
}
