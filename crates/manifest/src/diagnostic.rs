//! Manifest errors, each with its location and a suggested fix.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use skillc_disk::git::mask_credentials;

use crate::literal::is_newline;
use crate::{MAX_ERRORS, Span};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    pub title: String,
    /// The first label is the location of the error; the others give context.
    pub labels: Vec<(Span, String)>,
    pub fix: Option<String>,
}

impl Diagnostic {
    pub fn from_title(title: impl Into<String>) -> Self {
        Self { title: title.into(), labels: Vec::new(), fix: None }
    }

    #[must_use]
    pub fn with_label(mut self, span: &Span, label: impl Into<String>) -> Self {
        self.labels.push((span.clone(), label.into()));
        self
    }

    #[must_use]
    pub fn with_fix(mut self, text: impl Into<String>) -> Self {
        self.fix = Some(text.into());
        self
    }

    #[must_use]
    /// Renders the title, each labelled line of `text` with a caret, and a `fix:` line, without a
    /// trailing newline.
    pub fn render_report(&self, path: &str, text: &str, colour: bool) -> String {
        let text = &mask_credentials(text);
        let mut snippets: Vec<(Range<usize>, Snippet<'_, _>)> = Vec::new();
        for (index, (span, label)) in self.labels.iter().enumerate() {
            let start = text.floor_char_boundary(span.bytes.start);
            let excerpt_range = find_excerpt_range(text, start);
            let start = start.max(excerpt_range.start);
            let end = text.floor_char_boundary(span.bytes.end).clamp(start, excerpt_range.end);
            let compute_escaped_offset =
                |byte_offset: usize| escape_line(&text[excerpt_range.start..byte_offset]).len();
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let caret = kind
                .span(compute_escaped_offset(start)..compute_escaped_offset(end))
                .label((!label.is_empty()).then(|| sanitize_and_truncate(label)));
            match snippets.iter_mut().find(|(range, _)| *range == excerpt_range) {
                Some((_, snippet)) => *snippet = snippet.clone().annotation(caret),
                None => {
                    let line = Snippet::source(escape_line(&text[excerpt_range.clone()]))
                        .line_start(span.line as usize);
                    snippets.push((
                        excerpt_range,
                        line.path(sanitize_and_truncate(path)).annotation(caret),
                    ));
                }
            }
        }
        let report =
            Group::with_title(Level::ERROR.primary_title(sanitize_and_truncate(&self.title)))
                .elements(snippets.into_iter().map(|(_, snippet)| snippet));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut output = renderer.render(&[report]);
        if let Some(fix) = &self.fix {
            output.push_str(if colour { "\n\x1b[1mfix:\x1b[0m " } else { "\nfix: " });
            output.push_str(
                &fix.lines().map(sanitize_and_truncate).collect::<Vec<_>>().join("\n     "),
            );
        }
        output
    }

    pub(crate) fn get_line_number(&self) -> Option<u32> {
        self.labels.first().map(|(span, _)| span.line)
    }

    /// Creates the error for a `subject` that must be unique but occurs at both `first` and
    /// `duplicate`.
    pub(crate) fn from_duplicate(subject: &str, duplicate: &Span, first: &Span) -> Self {
        Self::from_title(format!("{subject} appears twice"))
            .with_label(duplicate, "again here")
            .with_label(first, "first here")
            .with_fix("merge the two, or remove one")
    }
}

/// Returns the candidate with the smallest edit distance to `word`, if it is close enough to be a
/// typo.
pub fn find_closest_match<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word = word.to_lowercase();
    let max_distance = (word.chars().count() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= 4 * max_distance)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= max_distance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Formats the fix for an unknown `word`: the closest candidate, or `fallback` if none is close.
pub fn format_suggestion<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    fallback: impl Into<String>,
) -> String {
    find_closest_match(word, candidates)
        .map_or_else(|| fallback.into(), |closest| format!("did you mean `{closest}`?"))
}

/// Returns `text` as one line of bounded length, with control characters escaped and credentials
/// masked. Truncates the middle, because a message has fixed text at both ends and user input
/// between them.
pub fn sanitize_and_truncate(text: &str) -> String {
    const KEPT_BYTES_PER_END: usize = 300;
    let text = &mask_credentials(text);
    if text.len() <= 2 * KEPT_BYTES_PER_END {
        return escape_line(text);
    }
    let (head, tail) = (
        text.floor_char_boundary(KEPT_BYTES_PER_END),
        text.ceil_char_boundary(text.len() - KEPT_BYTES_PER_END),
    );
    format!("{}…{}", escape_line(&text[..head]), escape_line(&text[tail..]))
}

pub(crate) fn format_choices(word: &str, choices: &[&str]) -> String {
    format_suggestion(word, choices.iter().copied(), format!("choose from {}", choices.join(", ")))
}

pub fn sort_and_limit_errors(mut errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
    errors.sort_by_key(|error| error.labels.first().map(|(span, _)| span.bytes.start));
    let is_truncated = errors.len() > MAX_ERRORS;
    errors.dedup_by(|next, kept| {
        next.title == kept.title
            && next.fix == kept.fix
            && next.get_line_number() == kept.get_line_number()
    });
    if is_truncated {
        errors.truncate(MAX_ERRORS);
        errors.push(
            Diagnostic::from_title(format!("the manifest has more than {MAX_ERRORS} errors"))
                .with_fix("check that this is the right file, or fix these to see the rest"),
        );
    }
    errors
}

/// Returns the range of the line that contains `offset`, limited to `CONTEXT_BYTES` on each side.
fn find_excerpt_range(text: &str, offset: usize) -> Range<usize> {
    const CONTEXT_BYTES: usize = 200;
    let from = text.floor_char_boundary(offset.saturating_sub(CONTEXT_BYTES));
    let before = text[from..offset]
        .rsplit(is_newline)
        .next()
        .unwrap_or_default()
        .trim_start_matches('\u{feff}');
    let after = text[offset..text.floor_char_boundary(offset + CONTEXT_BYTES)]
        .split(is_newline)
        .next()
        .unwrap_or_default();
    offset - before.len()..offset + after.len()
}

fn escape_line(text: &str) -> String {
    skillc_text::escape_unprintable(text).replace(['\t', '\n'], " ")
}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}
