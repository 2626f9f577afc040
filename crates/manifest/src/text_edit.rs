//! Adds and removes nodes and values in a manifest's text, preserving its indentation and line
//! endings. Each removal is the byte-exact inverse of an addition.

use std::ops::Range;

use crate::lexer::Scalar;
use crate::parser::{self, Node};
use crate::{Diagnostic, Span, parse_manifest, quote_string};

type TextEditResult = Result<EditableManifest, Vec<Diagnostic>>;

const INLINE_WHITESPACE: [char; 2] = [' ', '\t'];
const BOM: char = '\u{feff}';

/// A manifest's text and its parsed nodes. Every edit returns a new value, so spans are never
/// stale.
pub(crate) struct EditableManifest {
    text: String,
    pub nodes: Vec<Node>,
}

impl EditableManifest {
    pub fn from_text(text: &str) -> TextEditResult {
        parse_manifest(text)?;
        Ok(Self { nodes: parser::parse_document(text)?.0, text: text.to_owned() })
    }

    /// Returns the text, or its errors if it is no longer a valid manifest.
    pub fn into_validated_text(self) -> Result<String, Vec<Diagnostic>> {
        parse_manifest(&self.text).map_err(strip_labels)?;
        Ok(self.text)
    }

    pub fn iter_nodes<'t>(&'t self, kind: &str) -> impl Iterator<Item = &'t Node> {
        self.nodes.iter().filter(move |node| node.name.text == kind)
    }

    pub fn find_node(&self, kind: &str, name: &str) -> Option<&Node> {
        self.iter_nodes(kind).find(|node| node.args[0].text == name)
    }

    pub fn get_span_text(&self, span: &Span) -> &str {
        &self.text[span.bytes.clone()]
    }

    pub fn replace_range(&self, range: Range<usize>, replacement: &str) -> TextEditResult {
        let text = [&self.text[..range.start], replacement, &self.text[range.end..]].concat();
        Ok(Self { nodes: parser::parse_document(&text).map_err(strip_labels)?.0, text })
    }

    /// Formats ` { child }` on three lines, for a parent node indented by `indent`.
    pub fn format_block(&self, indent: &str, child: &str) -> String {
        let (newline, indent_unit) = (self.detect_newline(), self.detect_indent_unit());
        format!(" {{{newline}{indent}{indent_unit}{child}{newline}{indent}}}")
    }

    /// Appends `node` after a blank line. Adds no trailing newline if the text had none.
    pub fn append_node(&self, node: &str) -> TextEditResult {
        let newline = self.detect_newline();
        let added = match self.text.trim_start_matches(BOM) {
            "" => format!("{node}{newline}"),
            text if text.ends_with(newline) => format!("{newline}{node}{newline}"),
            _ => format!("{newline}{newline}{node}"),
        };
        self.insert_text(self.text.len(), &added)
    }

    /// Adds `node` on the line after the last node of `kind`, or else appends it.
    pub fn add_after_last(&self, kind: &str, node: &str) -> TextEditResult {
        let Some(Node { span, .. }) = self.iter_nodes(kind).last() else {
            return self.append_node(node);
        };
        let line_rest = self.text[span.bytes.end..].split(['\n', '\r']).next().unwrap_or_default();
        let trailing_text = line_rest.trim_start_matches(INLINE_WHITESPACE);
        match self.get_indent_at(span.bytes.start) {
            Some(indent) if trailing_text.is_empty() || trailing_text.starts_with("//") => self
                .insert_text(
                    span.bytes.end + line_rest.len(),
                    &format!("{}{indent}{node}", self.detect_newline()),
                ),
            _ => self.append_node(node),
        }
    }

    /// Sets `key` to the bare word `value`. A new property follows the node's last argument.
    pub fn set_property(&self, node: &Node, key: &str, value: &str) -> TextEditResult {
        match node.get_property(key) {
            Some(current) => self.replace_value(current, value),
            None => {
                let offset = node.args.last().unwrap_or(&node.name).span.bytes.end;
                self.insert_text(offset, &format!(" {key}={value}"))
            }
        }
    }

    /// Replaces `scalar` with the bare word `value`, in quotes if `scalar` has them.
    pub fn replace_value(&self, scalar: &Scalar, value: &str) -> TextEditResult {
        let replacement = match scalar.is_quoted {
            _ if scalar.text == value => self.get_span_text(&scalar.span).to_owned(),
            true => quote_string(value),
            false => value.to_owned(),
        };
        self.replace_range(scalar.span.bytes.clone(), &replacement)
    }

    /// Removes any property `key`, and the separator before it unless that contains a comment.
    pub fn remove_property(&self, node: &Node, key: &str) -> TextEditResult {
        let Some((name, value)) = node.props.iter().find(|(name, _)| name.text == key) else {
            return self.replace_range(0..0, "");
        };
        let start = name.span.bytes.start;
        let scalars = node.args.iter().chain(node.props.iter().map(|(_, value)| value));
        let previous_end =
            scalars.map(|scalar| scalar.span.bytes.end).filter(|&end| end <= start).max();
        let is_separator =
            |end: &usize| self.text[*end..start].chars().all(|c| " \t,\\\r\n".contains(c));
        self.replace_range(
            previous_end.filter(is_separator).unwrap_or(start)..value.span.bytes.end,
            "",
        )
    }

    pub fn add_child(&self, parent: &Node, child: &str) -> TextEditResult {
        let parent_indent = self.get_indent_at(parent.span.bytes.start).unwrap_or_default();
        let Some(block) = &parent.block else {
            return self
                .insert_text(parent.span.bytes.end, &self.format_block(parent_indent, child));
        };
        let close_offset = block.bytes.end - 1;
        let last = parent.children.last().map(|last| &last.span.bytes);
        let has_line_continuation = self.text[..close_offset].trim_end().ends_with('\\');
        match (self.get_indent_at(close_offset).filter(|_| !has_line_continuation), last) {
            (Some(close_indent), _) => {
                let sibling_indent = last.and_then(|last| self.get_indent_at(last.start));
                let indent = sibling_indent.map_or_else(
                    || format!("{parent_indent}{}", self.detect_indent_unit()),
                    str::to_owned,
                );
                self.insert_text(
                    close_offset - close_indent.len(),
                    &format!("{indent}{child}{}", self.detect_newline()),
                )
            }
            (None, Some(last)) => self.insert_text(last.end, &format!("; {child}")),
            (None, None) => self.insert_text(block.bytes.start + 1, &format!(" {child};")),
        }
    }

    /// Removes `arg` from `list`. Removes `list` if `arg` was its last value, and `parent` if it is
    /// a scope that contains nothing else.
    pub fn remove_from_list(&self, parent: &Node, list: &Node, arg: &Scalar) -> TextEditResult {
        if list.args.len() > 1 {
            self.remove_arg(list, arg)
        } else if parent.name.text == "scope" && self.is_blank_without(parent, Some(list)) {
            self.remove_node(parent)
        } else {
            self.remove_node(list)
        }
    }

    /// Returns whether the block of `parent` contains nothing but `child`, not even a comment.
    pub fn is_blank_without(&self, parent: &Node, child: Option<&Node>) -> bool {
        let Some(Span { bytes, .. }) = &parent.block else { return true };
        let skipped = child.map_or(bytes.end..bytes.end, |child| child.span.bytes.clone());
        let mut rest = self.text[bytes.start..skipped.start]
            .chars()
            .chain(self.text[skipped.end..bytes.end].chars());
        rest.all(|c| c.is_whitespace() || matches!(c, '{' | '}' | ';'))
    }

    /// Removes `arg` and the separator on one side of it, unless that separator contains a comment.
    pub fn remove_arg(&self, node: &Node, arg: &Scalar) -> TextEditResult {
        let Range { start, end } = arg.span.bytes;
        let is_gap_made_of = |gap: Range<usize>, separators: &str| {
            self.text[gap].chars().all(|c| separators.contains(c))
        };
        let next = node.args.iter().map(|other| other.span.bytes.start).find(|&next| next > start);
        let previous =
            node.args.iter().map(|other| other.span.bytes.end).rfind(|&previous| previous <= start);
        let range = match (previous, next) {
            (_, Some(next)) if is_gap_made_of(end..next, " \t,") => start..next,
            (Some(previous), _) if is_gap_made_of(previous..start, " \t,\\\r\n") => previous..end,
            (_, Some(next)) if is_gap_made_of(end..next, " \t,\\\r\n") => start..next,
            _ => start..end,
        };
        self.replace_range(range, "")
    }

    /// Removes `node`, and its lines if they contain nothing else. Preserves comments.
    pub fn remove_node(&self, node: &Node) -> TextEditResult {
        let Range { start, end } = node.span.bytes;
        let before = self.text[..start].trim_end_matches(INLINE_WHITESPACE);
        let after = self.text[end..].trim_start_matches(INLINE_WHITESPACE);
        let past_semicolon = after.strip_prefix(';').unwrap_or(&self.text[end..]);
        let compute_offset = |rest: &str| self.text.len() - rest.len();
        if self.get_indent_at(start).is_none() {
            let range = before
                .strip_suffix(';')
                .map_or(before.len()..compute_offset(past_semicolon), |kept| kept.len()..end);
            return self.replace_range(range, "");
        }
        let newline = self.detect_newline();
        let rest = past_semicolon.trim_start_matches(INLINE_WHITESPACE);
        let (mut before, after) =
            match rest.strip_prefix("\r\n").or_else(|| rest.strip_prefix(['\n', '\r'])) {
                Some(next_line) => (before, next_line),
                None if rest.is_empty() => (before.strip_suffix(newline).unwrap_or(before), rest),
                None => return self.replace_range(start..compute_offset(rest), ""),
            };
        // Also remove the preceding blank line if the node is followed by a blank line or the end
        // of the text.
        if (after.is_empty() || after.starts_with(newline))
            && let Some(trimmed) = before.strip_suffix(newline)
            && (rest.is_empty() || trimmed.ends_with(newline))
        {
            before = trimmed;
        }
        self.replace_range(before.len()..compute_offset(after), "")
    }

    fn insert_text(&self, offset: usize, text: &str) -> TextEditResult {
        self.replace_range(offset..offset, text)
    }

    /// Returns the last line ending in the text, so that text appended to a file with mixed endings
    /// matches the adjacent line.
    fn detect_newline(&self) -> &'static str {
        let lines = self.text.trim_end_matches(|c| !matches!(c, '\n' | '\r'));
        ["\r\n", "\r"].into_iter().find(|newline| lines.ends_with(newline)).unwrap_or("\n")
    }

    /// Returns the indentation before `offset`, or `None` if other text precedes it on its line.
    fn get_indent_at(&self, offset: usize) -> Option<&str> {
        let before = self.text[..offset].trim_end_matches(INLINE_WHITESPACE);
        (before.trim_start_matches(BOM).is_empty() || before.ends_with(['\n', '\r']))
            .then(|| &self.text[before.len()..offset])
    }

    fn detect_indent_unit(&self) -> &str {
        let compute_indent_unit = |parent: &Node| {
            let child_indent = self.get_indent_at(parent.children.first()?.span.bytes.start)?;
            child_indent.strip_prefix(self.get_indent_at(parent.span.bytes.start)?)
        };
        self.nodes.iter().find_map(compute_indent_unit).unwrap_or("    ")
    }
}

/// Removes the labels from `errors`: their spans index the edited text, which is never saved.
fn strip_labels(errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
    errors.into_iter().map(|error| Diagnostic { labels: Vec::new(), ..error }).collect()
}
