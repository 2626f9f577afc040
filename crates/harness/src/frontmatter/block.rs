//! Locates the frontmatter and its keys line by line, so that it also works on invalid YAML.

use std::ops::Range;

use super::yaml::{Document, Value};
use crate::lines::{BOM, split_lines_with_offsets, strip_last_break};

/// The fenced frontmatter of a file.
pub(crate) struct FrontmatterBlock {
    /// The byte range between the fences, including the last line break.
    pub yaml_span: Range<usize>,
    pub body_start: usize,
}

/// A top-level key with the lines of its value.
pub(crate) struct Field<'a> {
    pub key: &'a str,
    /// From the key to the value's last character, excluding trailing blank and comment lines.
    pub span: Range<usize>,
    /// The byte offset after the key's colon.
    pub value_start: usize,
}

impl FrontmatterBlock {
    pub fn find_block(text: &str) -> Option<Self> {
        let mut lines = split_lines_with_offsets(text);
        let (_, first_line) = lines.next()?;
        if first_line.strip_prefix(BOM).unwrap_or(first_line).trim_end() != "---" {
            return None;
        }
        let (end, closing_line) = lines.find(|(_, line)| line.starts_with("---"))?;
        Some(Self { yaml_span: first_line.len()..end, body_start: end + closing_line.len() })
    }

    pub fn list_fields<'a>(&self, text: &'a str) -> Vec<Field<'a>> {
        let mut fields: Vec<Field> = Vec::new();
        for (offset, line) in split_lines_with_offsets(&text[self.yaml_span.clone()]) {
            let start = self.yaml_span.start + offset;
            let end = start + strip_last_break(line).len();
            if let Some((key, colon_offset)) = parse_top_level_key(line) {
                fields.push(Field { key, span: start..end, value_start: start + colon_offset + 1 });
            } else if let Some(field) = fields.last_mut()
                && !line.trim().is_empty()
                && !line.starts_with('#')
            {
                field.span.end = end;
            }
        }
        fields
    }
}

impl Field<'_> {
    /// Parses the field as a standalone document. Returns `None` unless it is a valid map with one
    /// key.
    pub fn parse_field(&self, text: &str) -> Option<Document> {
        Document::parse_yaml(&text[self.span.clone()])
            .filter(|document| document.root.get_pairs().len() == 1)
    }

    /// Returns the value of an invalid field as one string: its lines trimmed and joined with
    /// spaces.
    pub fn to_literal_value(&self, text: &str) -> Value {
        let lines = split_lines_with_offsets(&text[self.value_start..self.span.end]);
        let lines: Vec<&str> = lines.map(|(_, line)| line.trim()).collect();
        Value::Text(strip_quotes(lines.join(" ").trim()).into())
    }
}

/// Removes one pair of quotes that encloses all of `text`.
pub(crate) fn strip_quotes(text: &str) -> &str {
    ['"', '\'']
        .iter()
        .find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(text)
}

/// Returns the key at the start of `line` and the byte offset of its colon.
fn parse_top_level_key(line: &str) -> Option<(&str, usize)> {
    let colon_offset = line.find(':')?;
    let key = strip_quotes(line[..colon_offset].trim_end());
    let is_key = key.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
        && !line[colon_offset..].starts_with("://");
    is_key.then_some((key, colon_offset))
}
