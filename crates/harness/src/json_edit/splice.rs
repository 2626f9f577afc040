//! Adds and removes a container's entries by text edits that preserve every other byte.
//!
//! `remove_entries` is the exact inverse of `append_entries`, except for the whitespace inserted
//! before the closing bracket of an empty container, which `restore_padding` reverts.

use std::collections::BTreeSet;
use std::ops::Range;

use super::document::{Container, Document};
use crate::lines::detect_line_ending;

/// Non-overlapping text edits to one document.
pub(crate) struct TextEdits<'a> {
    document: &'a Document<'a>,
    changes: Vec<(Range<usize>, String)>,
}

impl<'a> TextEdits<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        Self { document, changes: Vec::new() }
    }

    pub fn replace_span(&mut self, span: Range<usize>, text: impl Into<String>) {
        self.changes.push((span, text.into()));
    }

    /// Appends `entries` to `container`, formatted like the existing entries. Returns the original
    /// whitespace before the closing bracket if it was replaced.
    pub fn append_entries(&mut self, container: &Container, entries: &[String]) -> Option<String> {
        let text = self.document.text;
        let padding = self.find_whitespace_before(container.close_offset);
        let offset = padding.start;
        let eol = detect_line_ending(text);
        let outer_indent = self.get_indent(container.open_offset);
        let new_line_prefix = format!("{eol}{outer_indent}{}", self.detect_indent_unit());

        let Some(last) = container.entries.last() else {
            let has_newline = text[padding.clone()].contains('\n');
            if !has_newline && !self.is_first_on_line(container) {
                self.replace_span(offset..offset, entries.join(", "));
                return None;
            }
            self.replace_span(
                offset..offset,
                format!("{new_line_prefix}{}", entries.join(&format!(",{new_line_prefix}"))),
            );
            return (!has_newline).then(|| {
                self.replace_span(padding.clone(), format!("{eol}{outer_indent}"));
                text[padding].to_owned()
            });
        };

        let separator = if text[self.find_whitespace_before(last.span.start)].contains('\n') {
            format!("{eol}{}", self.get_indent(last.span.start))
        } else if self.document.is_in_line_comment(offset) {
            new_line_prefix
        } else {
            " ".to_owned()
        };
        let mut inserted_text = format!("{separator}{}", entries.join(&format!(",{separator}")));
        match self.document.find_comma_after(container, container.entries.len() - 1) {
            Some(_) => inserted_text.push(','),
            None => self.replace_span(last.span.end..last.span.end, ","),
        }
        self.replace_span(offset..offset, inserted_text);
        None
    }

    /// Removes the entries at `indices`, each with its comma and preceding whitespace. Comments are
    /// preserved.
    pub fn remove_entries(&mut self, container: &Container, indices: &BTreeSet<usize>) {
        let text = self.document.text;
        let find_comma = |index| self.document.find_comma_after(container, index);
        for &index in indices {
            let span = container.entries[index].span.clone();
            let whitespace_range = self.find_whitespace_before(span.start);
            let comma = find_comma(index);
            let end = span.end + usize::from(comma == Some(span.end));
            let ends_line = text[end..].trim_start_matches([' ', '\t']).starts_with(['\r', '\n']);
            // Removing the line break would make the rest of this line part of the preceding
            // comment.
            let keeps_space =
                !ends_line && self.document.is_in_line_comment(whitespace_range.start);
            self.replace_span(
                if keeps_space { span } else { whitespace_range.start..span.end },
                "",
            );
            if let Some(comma) = comma {
                self.replace_span(comma..comma + 1, "");
            }
        }
        let entry_count = container.entries.len();
        if let Some(last_kept) = (0..entry_count).rfind(|index| !indices.contains(index))
            && find_comma(entry_count - 1).is_none()
            && let Some(comma) = find_comma(last_kept)
        {
            self.replace_span(comma..comma + 1, "");
        }
    }

    /// Restores `padding`, as returned by `append_entries`, in a container that is empty again.
    pub fn restore_padding(&mut self, container: &Container, padding: &str) {
        let whitespace_range = self.find_whitespace_before(container.close_offset);
        if !self.document.is_in_line_comment(whitespace_range.start) {
            self.replace_span(whitespace_range, padding);
        }
    }

    pub fn apply_edits(mut self) -> String {
        let text = self.document.text;
        // The sort is stable, so insertions at the same offset keep their order.
        self.changes.sort_by_key(|(span, _)| span.start);
        let mut result = String::with_capacity(text.len());
        let mut copied_end_offset = 0;
        for (span, replacement) in &self.changes {
            result.push_str(&text[copied_end_offset..span.start]);
            result.push_str(replacement);
            copied_end_offset = span.end;
        }
        result + &text[copied_end_offset..]
    }

    fn find_whitespace_before(&self, offset: usize) -> Range<usize> {
        self.document.text[..offset].trim_ascii_end().len()..offset
    }

    fn get_line_prefix(&self, offset: usize) -> &'a str {
        self.document.text[..offset].rsplit('\n').next().unwrap_or_default()
    }

    fn get_indent(&self, offset: usize) -> &'a str {
        let line = self.get_line_prefix(offset);
        &line[..line.len() - line.trim_ascii_start().len()]
    }

    /// Whether only its own key precedes `container` on its line.
    fn is_first_on_line(&self, container: &Container) -> bool {
        !self.get_line_prefix(container.open_offset).contains(['{', '[', ','])
    }

    fn detect_indent_unit(&self) -> &'a str {
        let root = self.document.get_container(&[""; 0]);
        let first = root.as_ref().and_then(|root| root.entries.first());
        let indent = first.map(|entry| self.get_indent(entry.span.start));
        indent.filter(|indent| !indent.is_empty()).unwrap_or("  ")
    }
}
