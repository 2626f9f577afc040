//! Escapes skill text so that harnesses and terminals do not interpret it.

use std::borrow::Cow;

use crate::markdown::{CodeSpans, normalize_line_endings};

/// Returns `text` as one line that a harness will not execute (`` !`cmd` ``), import (`@path`),
/// expand (`$1`) or parse as an HTML comment delimiter. Ordinary prose is unchanged.
pub fn escape_inline(text: &str) -> String {
    if is_plain_line(text) {
        return text.to_owned();
    }
    let visible: String =
        text.chars().filter(|&c| c.is_whitespace() || !is_unprintable(c)).collect();
    let line = visible.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut output = String::with_capacity(line.len());
    for (offset, c) in line.char_indices() {
        let after = &line[offset + c.len_utf8()..];
        match c {
            // Drop a third backtick, which would open a code fence.
            '`' if output.ends_with("``") => {}
            '!' if after.starts_with('`') => output.push_str("! "),
            // A backslash does not prevent every expansion, so use the full-width dollar sign.
            '$' if after.starts_with(|c: char| c.is_ascii_digit() || c == '{')
                || after.starts_with("ARGUMENTS") =>
            {
                output.push('＄');
            }
            _ => output.push(c),
        }
    }
    escape_markup(&output, &CodeSpans::default())
}

/// Whether `text` has only single spaces between words, and no character that may need an escape.
fn is_plain_line(text: &str) -> bool {
    let mut follows_space = true;
    let is_plain = |c: char| match (c, std::mem::replace(&mut follows_space, c == ' ')) {
        (' ', follows_space) => !follows_space,
        ('`' | '!' | '$' | '@' | '>', _) => false,
        _ => c.is_ascii_graphic() || !(c.is_whitespace() || is_unprintable(c)),
    };
    text.chars().all(is_plain) && !follows_space
}

/// Escapes a Markdown body for a managed block of an instructions file: the result has no imports,
/// marker comments or unclosed fence. Other code is unchanged.
pub fn escape_body(text: &str) -> String {
    let mut body: String = normalize_line_endings(text)
        .chars()
        .filter(|&c| matches!(c, '\n' | '\t') || !is_unprintable(c))
        .collect();
    close_fence(&mut body);
    let escaped = escape_markup(&body, &CodeSpans::from_markdown(&body));
    // Escaping a comment can change which ranges parse as code. In that case, escape all text as
    // prose.
    let is_stable = escape_markup(&escaped, &CodeSpans::from_markdown(&escaped)) == escaped;
    let mut body = if is_stable { escaped } else { escape_markup(&escaped, &CodeSpans::default()) };
    close_fence(&mut body);
    body
}

/// Escapes terminal control and bidirectional formatting characters in `text`, except newlines and
/// tabs.
pub fn escape_unprintable(text: &str) -> Cow<'_, str> {
    let needs_escape = |c: char| is_unprintable(c) && !matches!(c, '\n' | '\t');
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut output = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) { output.extend(c.escape_default()) } else { output.push(c) }
    }
    output.into()
}

/// Returns whether `c` is a control character, a bidirectional formatting character or the byte
/// order mark.
fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{061C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
}

/// Inserts a Markdown backslash into each import and each HTML comment delimiter.
fn escape_markup(text: &str, code: &CodeSpans) -> String {
    let mut output = String::with_capacity(text.len());
    let mut copied_offset = 0;
    for (offset, delimiter) in text.match_indices(['@', '!', '>']) {
        let (before, after) = (&text[..offset], &text[offset + 1..]);
        let is_in_prose = || code.find_span_at(offset).is_none();
        let needs_escape = match delimiter {
            "@" => is_import(before, after) && is_in_prose(),
            // Markers are found by substring search, so they must be escaped inside code too.
            "!" => {
                before.ends_with('<')
                    && after.strip_prefix("--").is_some_and(|rest| is_in_prose() || is_marker(rest))
            }
            _ => (before.ends_with("--") || before.ends_with("--!")) && is_in_prose(),
        };
        if needs_escape {
            output.push_str(&text[copied_offset..offset]);
            output.push('\\');
            copied_offset = offset;
        }
    }
    output + &text[copied_offset..]
}

fn is_marker(comment: &str) -> bool {
    crate::tokenizer::split_words(comment).take(2).any(|word| word.eq_ignore_ascii_case("skillc"))
}

/// An import may follow any markup, so only the `@` inside an email address, a `package@version`
/// or a path such as `node_modules/@scope` is safe.
fn is_import(before: &str, after: &str) -> bool {
    let escaped = (before.len() - before.trim_end_matches('\\').len()) % 2 == 1;
    let is_in_address =
        before.strip_suffix('/').unwrap_or(before).ends_with(|c: char| c.is_ascii_alphanumeric())
            && !before.trim_end_matches(|c: char| !c.is_whitespace() && c != '@').ends_with('@');
    !escaped && !is_in_address && after.starts_with(|c: char| !c.is_whitespace())
}

/// Closes an unclosed fence in `body`, which would otherwise include the following text and invert
/// the next body's fences.
fn close_fence(body: &mut String) {
    let probe_text = format!("{body}\n\n.");
    let code = CodeSpans::from_markdown(&probe_text);
    let Some(open) = code.find_span_at(probe_text.len() - 1) else { return };
    let fence = probe_text[open.range.clone()].trim_start();
    if !body.ends_with('\n') {
        body.push('\n');
    }
    body.extend(fence.chars().take_while(|&c| fence.starts_with(c)));
    body.push('\n');
}
