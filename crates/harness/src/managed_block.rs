//! One managed block in a text file whose other content belongs to the user.

use std::ops::Range;

use crate::lines::{
    BOM, detect_line_ending, split_last_break, split_lines_with_offsets, strip_last_break,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MarkerStyle {
    /// Markers are HTML comments.
    Markdown,
    /// Markers are `#` comments, as in `.git/info/exclude`.
    Hash,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BlockContent {
    /// The lines between the markers, each ending in `\n`.
    pub body: String,
    /// Whether the body differs from what skillc wrote.
    pub is_edited: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BlockError {
    #[error("line {0}: `{BEGIN}` has no `{END}`; restore that line, or delete the block")]
    Unclosed(usize),
    #[error("line {0}: `{END}` has no `{BEGIN}`; restore that line, or delete the block")]
    Unopened(usize),
    #[error("line {0}: a second `{BEGIN}`; delete one of the blocks")]
    Duplicate(usize),
}

pub fn find_block(text: &str, style: MarkerStyle) -> Result<Option<BlockContent>, BlockError> {
    Ok(locate_block(text, style)?.map(|block| block.content))
}

/// Adds or replaces the block in `current`, or removes it if `body` is `None`. For `current` and
/// the result, `None` means that the file does not exist.
pub fn set_block(
    current: Option<&str>,
    style: MarkerStyle,
    body: Option<&str>,
) -> Result<Option<String>, BlockError> {
    let text = current.unwrap_or_default();
    let body = body.map(|body| normalize_body(body, style));
    Ok(match (locate_block(text, style)?, body) {
        (None, None) => current.map(str::to_owned),
        (None, Some(body)) => Some(append_block(current, style, &body)),
        (Some(block), None) => remove_block(text, &block),
        (Some(block), Some(body)) => {
            let mut text = text.to_owned();
            if block.content.is_edited || hash_body(&block.content.body) != hash_body(&body) {
                text.replace_range(
                    block.span,
                    &render_block(style, &body, block.annotation, block.eol),
                );
            }
            Some(text)
        }
    })
}

/// Returns `text` without its marker lines, whose hash depends on paths in the body.
pub fn strip_markers(text: &str) -> String {
    let is_kept = |line: &&str| {
        [MarkerStyle::Markdown, MarkerStyle::Hash].iter().all(|s| s.parse_marker(line).is_none())
    };
    text.split_inclusive('\n').filter(is_kept).collect()
}

const BEGIN: &str = "skillc:begin";
const END: &str = "skillc:end";
// Annotations in the begin marker that record the file's original state, so that removal needs no
// other state.
const NEW_FILE: &str = "new-file";
const NO_NEWLINE: &str = "no-newline";

struct BlockLocation<'a> {
    /// The byte range of the block's lines, including both markers.
    span: Range<usize>,
    annotation: Option<&'a str>,
    /// The line ending of the begin marker.
    eol: &'a str,
    content: BlockContent,
}

impl MarkerStyle {
    fn get_delimiters(self) -> (&'static str, &'static str) {
        match self {
            Self::Markdown => ("<!-- ", " -->"),
            Self::Hash => ("# ", ""),
        }
    }

    /// Returns the tokens of `line` if it is a marker. An indented line is not a marker.
    fn parse_marker(self, line: &str) -> Option<Vec<&str>> {
        let (open, close) = self.get_delimiters();
        let tokens: Vec<_> =
            line.trim_end().strip_prefix(open)?.strip_suffix(close)?.split(' ').collect();
        matches!(tokens[..], [BEGIN, ..] | [END]).then_some(tokens)
    }
}

fn locate_block(text: &str, style: MarkerStyle) -> Result<Option<BlockLocation<'_>>, BlockError> {
    let mut begin: Option<(usize, Range<usize>, Vec<&str>)> = None;
    let mut block = None;
    let content = text.trim_start_matches(BOM);
    let bom_length = text.len() - content.len();
    for ((offset, line), line_number) in split_lines_with_offsets(content).zip(1..) {
        let span = bom_length + offset..bom_length + offset + line.len();
        let Some(tokens) = style.parse_marker(line) else { continue };
        match (tokens[0], begin.take()) {
            (BEGIN, None) if block.is_some() => return Err(BlockError::Duplicate(line_number)),
            (BEGIN, None) => begin = Some((line_number, span, tokens)),
            (BEGIN, Some((line_number, ..))) => return Err(BlockError::Unclosed(line_number)),
            (_, None) => return Err(BlockError::Unopened(line_number)),
            (_, Some((_, begin_span, tokens))) => {
                let body = normalize_body(&text[begin_span.end..span.start], style);
                let (_, eol) = split_last_break(&text[begin_span.clone()]);
                let is_edited = tokens.get(1) != Some(&hash_body(&body).as_str());
                let (annotation, block_content) =
                    (tokens.get(2).copied(), BlockContent { body, is_edited });
                block = Some(BlockLocation {
                    span: begin_span.start..span.end,
                    annotation,
                    eol,
                    content: block_content,
                });
            }
        }
    }
    begin.map_or(Ok(block), |(line_number, ..)| Err(BlockError::Unclosed(line_number)))
}

fn append_block(current: Option<&str>, style: MarkerStyle, body: &str) -> String {
    let text = current.unwrap_or_default();
    let eol = detect_line_ending(text);
    let (line_break_count, annotation) = match current.map(|text| text.trim_start_matches(BOM)) {
        None => (0, Some(NEW_FILE)),
        Some("") => (0, None),
        Some(text) if text.ends_with('\n') => (1, None),
        Some(_) => (2, Some(NO_NEWLINE)),
    };
    format!("{text}{}{}", eol.repeat(line_break_count), render_block(style, body, annotation, eol))
}

fn remove_block(text: &str, block: &BlockLocation) -> Option<String> {
    let (mut before, after) = (&text[..block.span.start], &text[block.span.end..]);
    let eol = block.eol;
    let ends_with_line_break = |rest: &&str| rest.bytes().last() == eol.bytes().last();
    before = before.strip_suffix(eol).filter(ends_with_line_break).unwrap_or(before);
    if block.annotation == Some(NO_NEWLINE) && after.is_empty() {
        before = before.strip_suffix(eol).unwrap_or(before);
    }
    let rest = format!("{before}{after}");
    (block.annotation != Some(NEW_FILE) || !rest.is_empty()).then_some(rest)
}

fn render_block(style: MarkerStyle, body: &str, annotation: Option<&str>, eol: &str) -> String {
    let (open, close) = style.get_delimiters();
    let annotation = annotation.map(|annotation| format!(" {annotation}")).unwrap_or_default();
    let hash = hash_body(body);
    format!("{open}{BEGIN} {hash}{annotation}{close}\n{body}{open}{END}{close}\n")
        .replace('\n', eol)
}

/// Terminates every line of `body` with a line feed, and indents lines that would parse as markers.
fn normalize_body(body: &str, style: MarkerStyle) -> String {
    let get_indent = |line| if style.parse_marker(line).is_some() { " " } else { "" };
    let lines = split_lines_with_offsets(body).map(|(_, line)| strip_last_break(line));
    lines.map(|line| format!("{}{line}\n", get_indent(line))).collect()
}

/// Hashes `body` without leading and trailing blank lines, which formatters add.
fn hash_body(body: &str) -> String {
    blake3::hash(body.trim_matches('\n').as_bytes()).to_hex()[..12].to_owned()
}
