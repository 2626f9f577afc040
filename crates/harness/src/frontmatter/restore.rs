//! Copies one key's lines from one frontmatter to another.

use super::block::FrontmatterBlock;
use crate::lines::split_last_break;

/// Returns `text` with the lines that `original` has for `key`, in place of its own or else after
/// the key that precedes them in `original`. Unchanged if either lacks a frontmatter, or if
/// `original` lacks `key`.
pub fn restore_key(text: &str, original: &str, key: &str) -> String {
    try_restore_key(text, original, key).unwrap_or_else(|| text.to_owned())
}

fn try_restore_key(text: &str, original: &str, key: &str) -> Option<String> {
    let original_fields = FrontmatterBlock::find_block(original)?.list_fields(original);
    let index = original_fields.iter().rposition(|field| field.key == key)?;
    let lines = &original[original_fields[index].span.clone()];
    let block = FrontmatterBlock::find_block(text)?;
    let fields = block.list_fields(text);
    let find_field = |key: &str| fields.iter().rfind(|field| field.key == key);
    if let Some(field) = find_field(key) {
        return Some([&text[..field.span.start], lines, &text[field.span.end..]].concat());
    }
    let (_, line_ending) = split_last_break(&text[..block.yaml_span.start]);
    let previous = original_fields[..index].iter().rev().find_map(|field| find_field(field.key));
    let offset = previous.map_or(block.yaml_span.start - line_ending.len(), |field| field.span.end);
    Some([&text[..offset], line_ending, lines, &text[offset..]].concat())
}
