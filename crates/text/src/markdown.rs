//! Locates code and normalizes line endings in a Markdown text.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// The code spans and fenced blocks of a text, in order.
#[derive(Default)]
pub struct CodeSpans(Vec<CodeSpan>);

pub struct CodeSpan {
    /// Includes the backticks or fences.
    pub range: Range<usize>,
    pub is_fenced: bool,
}

impl CodeSpans {
    pub fn from_markdown(text: &str) -> Self {
        let text = normalize_line_endings(text);
        let spans =
            Parser::new(&text).into_offset_iter().filter_map(|(event, range)| match event {
                Event::Code(_) => Some(CodeSpan { range, is_fenced: false }),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                    Some(CodeSpan { range, is_fenced: true })
                }
                _ => None,
            });
        Self(spans.collect())
    }

    pub fn find_span_at(&self, offset: usize) -> Option<&CodeSpan> {
        self.0
            .get(self.0.partition_point(|span| span.range.end <= offset))
            .filter(|span| span.range.start <= offset)
    }
}

/// Replaces each bare CR in `text` with LF, because the parser mishandles CR in code. Preserves all
/// offsets.
pub fn normalize_line_endings(text: &str) -> Cow<'_, str> {
    let is_bare = |offset: usize| !text[offset..].starts_with("\r\n");
    if !memchr::memchr_iter(b'\r', text.as_bytes()).any(is_bare) {
        return text.into();
    }
    text.char_indices()
        .map(|(offset, c)| if c == '\r' && is_bare(offset) { '\n' } else { c })
        .collect()
}
