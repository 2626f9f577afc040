//! Splits the manifest text into scalars and punctuation, with a specific message for each syntax
//! error.

use kdl::KdlValue;

use crate::literal::{self, is_invisible, is_newline, quote_string, suggest_string_fix};
use crate::{Diagnostic, MAX_ERRORS, Span};

#[derive(Debug)]
pub(crate) enum Token {
    Scalar(Scalar),
    Punctuation(Punctuation, Span),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Punctuation {
    Equals,
    OpenBrace,
    CloseBrace,
    Newline,
    Semicolon,
    /// `/-`, which comments out the node, value or block after it.
    Slashdash,
}

#[derive(Debug, Clone)]
pub(crate) struct Scalar {
    /// The decoded value if quoted; otherwise the source text.
    pub text: String,
    pub is_quoted: bool,
    pub span: Span,
}

impl Scalar {
    /// Returns the numeric value of an unquoted scalar, if KDL parses it as a number.
    pub fn parse_number(&self) -> Option<KdlValue> {
        (!self.is_quoted)
            .then(|| literal::decode_literal(&self.text))
            .flatten()
            .filter(|value| value.is_integer() || value.is_float())
    }
}

/// Returns the tokens of `text` and appends syntax errors to `errors`. Returns `None` after an
/// unrecoverable error.
pub(crate) fn tokenize_text(text: &str, errors: &mut Vec<Diagnostic>) -> Option<Vec<Token>> {
    let mut lexer = Lexer { text, offset: 0, line: 1, tokens: Vec::new(), errors };
    while lexer.offset < text.len() {
        if lexer.errors.len() > MAX_ERRORS {
            return None;
        }
        lexer.scan_token()?;
    }
    Some(lexer.tokens)
}

/// Quotation marks that word processors, other locales and other languages use instead of KDL's
/// `"`.
const INVALID_QUOTES: [char; 9] = ['“', '”', '„', '‘', '’', '«', '»', '\'', '`'];

struct Lexer<'a> {
    text: &'a str,
    offset: usize,
    line: u32,
    tokens: Vec<Token>,
    errors: &'a mut Vec<Diagnostic>,
}

impl<'a> Lexer<'a> {
    fn scan_token(&mut self) -> Option<()> {
        let rest = self.get_remaining_text();
        let first = rest.chars().next()?;
        match first {
            '=' => self.push_punctuation(Punctuation::Equals, 1),
            '{' => self.push_punctuation(Punctuation::OpenBrace, 1),
            '}' => self.push_punctuation(Punctuation::CloseBrace, 1),
            ';' => self.push_punctuation(Punctuation::Semicolon, 1),
            '/' if rest.starts_with("/-") => self.push_punctuation(Punctuation::Slashdash, 2),
            '/' if rest.starts_with("/*") => self.skip_block_comment()?,
            '/' if rest.starts_with("//") => self.skip_bytes(measure_line(rest)),
            '#' | '"' if rest.trim_start_matches('#').starts_with('"') => self.scan_string()?,
            '#' if self.is_at_hash_comment() => self.skip_bytes(measure_line(rest)),
            '\\' => self.skip_line_continuation()?,
            '[' | '(' => self.report_syntax_error(
                1,
                "a list takes no brackets",
                "write the values one after another: `skills \"a\" \"b\"`",
            ),
            ']' | ')' if !self.errors.is_empty() => self.skip_bytes(1),
            c if is_newline(c) => {
                self.push_punctuation(Punctuation::Newline, measure_newline(rest))
            }
            c if is_separator(c) => self.skip_bytes(c.len_utf8()),
            c if INVALID_QUOTES.contains(&c) => self.scan_misquoted_string(c),
            _ => self.scan_bare_scalar(),
        }
        Some(())
    }

    fn get_remaining_text(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn consume_bytes(&mut self, length: usize) -> Span {
        let span = Span { bytes: self.offset..self.offset + length, line: self.line };
        let consumed = &self.text[span.bytes.clone()];
        self.line +=
            (consumed.matches(['\n', '\r']).count() - consumed.matches("\r\n").count()) as u32;
        self.offset += length;
        span
    }

    fn skip_bytes(&mut self, length: usize) {
        self.consume_bytes(length);
    }

    fn push_punctuation(&mut self, punctuation: Punctuation, length: usize) {
        let span = self.consume_bytes(length);
        self.tokens.push(Token::Punctuation(punctuation, span));
    }

    fn push_scalar(&mut self, text: &str, is_quoted: bool, span: Span) {
        self.tokens.push(Token::Scalar(Scalar { text: text.to_owned(), is_quoted, span }));
    }

    fn report_syntax_error(&mut self, length: usize, title: &str, fix: &str) {
        let span = self.consume_bytes(length);
        self.errors.push(Diagnostic::from_title(title).with_label(&span, "").with_fix(fix));
    }

    /// Reports and skips an invalid scalar, pushing `placeholder` so that the node keeps its
    /// argument count.
    fn report_invalid_scalar(&mut self, length: usize, placeholder: &str, title: &str, fix: &str) {
        self.push_scalar(
            placeholder,
            true,
            Span { bytes: self.offset..self.offset + length, line: self.line },
        );
        self.report_syntax_error(length, title, fix);
    }

    /// Returns whether the current `#` starts a comment. At the start of a line or before
    /// whitespace it cannot be a keyword such as `#true`.
    fn is_at_hash_comment(&self) -> bool {
        matches!(self.tokens.last(), None | Some(Token::Punctuation(Punctuation::Newline, _)))
            || self
                .get_remaining_text()
                .trim_start_matches('#')
                .chars()
                .next()
                .is_none_or(char::is_whitespace)
    }

    fn skip_block_comment(&mut self) -> Option<()> {
        let rest = self.get_remaining_text().as_bytes();
        let (mut depth, mut length) = (1, 2);
        while depth > 0 {
            match rest.get(length..length + 2) {
                Some(b"/*") => (depth, length) = (depth + 1, length + 2),
                Some(b"*/") => (depth, length) = (depth - 1, length + 2),
                Some(_) => length += 1,
                None => {
                    self.report_syntax_error(
                        2,
                        "this comment is never closed",
                        "end it with `*/`; comments nest, so each `/*` inside needs one too",
                    );
                    return None;
                }
            }
        }
        self.skip_bytes(length);
        Some(())
    }

    fn skip_line_continuation(&mut self) -> Option<()> {
        let span = self.consume_bytes(1);
        loop {
            let rest = self.get_remaining_text();
            match rest.chars().next() {
                Some(c) if is_separator(c) => self.skip_bytes(c.len_utf8()),
                Some('/') if rest.starts_with("/*") => self.skip_block_comment()?,
                Some('/' | '#') if rest.starts_with("//") || rest.starts_with("# ") => {
                    self.skip_bytes(measure_line(rest))
                }
                Some(c) if !is_newline(c) => {
                    let error = Diagnostic::from_title("`\\` continues a line, so it must end one")
                        .with_label(&span, "");
                    self.errors.push(
                        error.with_fix("remove it, or put the value in quotes; paths use `/`"),
                    );
                    return Some(());
                }
                _ => {
                    self.skip_bytes(measure_newline(rest));
                    return Some(());
                }
            }
        }
    }

    fn scan_string(&mut self) -> Option<()> {
        let rest = self.get_remaining_text();
        let hashes = &rest[..rest.find('"')?];
        let multiline = rest[hashes.len()..].starts_with("\"\"\"");
        let close = format!("{}{hashes}", if multiline { "\"\"\"" } else { "\"" });
        let mut length = close.len();
        while !rest[length..].starts_with(&close) {
            let tail = &rest[length..];
            length += match tail.chars().next() {
                Some('\\') if hashes.is_empty() => measure_escape(tail),
                Some(c) if multiline || !is_newline(c) => c.len_utf8(),
                _ => {
                    let has_curly_quote = rest[..length].contains(['“', '”']);
                    let fix = if has_curly_quote {
                        "close it with a straight `\"`, not a curly one".into()
                    } else {
                        format!("end it with `{close}`")
                    };
                    self.report_syntax_error(length, "this string is never closed", &fix);
                    return None;
                }
            };
        }
        let literal = &rest[..length + close.len()];
        match literal::decode_literal(literal) {
            Some(KdlValue::String(text)) => {
                let span = self.consume_bytes(literal.len());
                self.push_scalar(&text, true, span);
            }
            _ => self.report_invalid_scalar(
                literal.len(),
                "",
                "KDL cannot read this string",
                suggest_string_fix(literal, multiline),
            ),
        }
        Some(())
    }

    fn scan_misquoted_string(&mut self, open: char) {
        let content =
            &self.get_remaining_text()[open.len_utf8()..measure_line(self.get_remaining_text())];
        let is_token_end = |offset: usize| {
            content[offset..]
                .chars()
                .next()
                .is_none_or(|c| is_separator(c) || matches!(c, ';' | '}'))
        };
        let (end, close) = content
            .match_indices(|c| c == '"' || INVALID_QUOTES.contains(&c))
            .find(|(offset, close)| is_token_end(offset + close.len()))
            .unwrap_or((content.find(is_separator).unwrap_or(content.len()), ""));
        let fix = format!("write `{}`", quote_string(&content[..end]));
        self.report_invalid_scalar(
            open.len_utf8() + end + close.len(),
            &content[..end],
            "strings take straight double quotes",
            &fix,
        );
    }

    fn scan_bare_scalar(&mut self) {
        let (literal, after) =
            self.get_remaining_text().split_at(measure_bare_scalar(self.get_remaining_text()));
        let is_followed_by_quote = after.starts_with('"');
        let (title, fix) = if is_followed_by_quote && literal.trim_end_matches('#') == "r" {
            return self.report_syntax_error(
                1,
                "a raw string starts with `#` in KDL 2",
                "write `#\"text\"#`",
            );
        } else if is_followed_by_quote && !literal.ends_with(':') {
            (
                "a quote follows this word with nothing between",
                "add a space, an `=` or the opening quote".to_owned(),
            )
        } else if literal.contains("//") || literal.contains("/*") {
            (
                "without quotes, `//` and `/*` start a comment",
                format!("write `{}`", quote_string(literal)),
            )
        } else if literal.contains(is_invisible) {
            (
                "this word contains an invisible character",
                format!("retype it; it now reads {}", quote_string(literal)),
            )
        } else {
            let span = self.consume_bytes(literal.len());
            return self.push_scalar(literal, false, span);
        };
        self.report_invalid_scalar(literal.len(), literal, title, &fix);
    }
}

/// Commas count as whitespace, because users often separate list values with them.
fn is_separator(c: char) -> bool {
    c.is_whitespace() && !is_newline(c) || matches!(c, ',' | '\u{feff}')
}

fn measure_bare_scalar(text: &str) -> usize {
    let mut is_path = text.starts_with(['/', '~']);
    let is_token_end = |&(offset, c): &(usize, char)| {
        let (before, tail) = text.split_at(offset);
        match c {
            // Keep `1,500` as one token, so that it is rejected as an invalid limit.
            ',' => {
                !(before.ends_with(|c: char| c.is_ascii_digit())
                    && tail[1..].starts_with(|c: char| c.is_ascii_digit()))
            }
            '/' => !std::mem::replace(&mut is_path, true) && is_comment_after(before, tail),
            c => {
                is_separator(c) || is_newline(c) || matches!(c, '=' | '{' | '}' | ';' | '"' | '\\')
            }
        }
    };
    text.char_indices().skip(1).find(is_token_end).map_or(text.len(), |(offset, _)| offset)
}

/// Distinguishes `lazy// why` from `https://host`, and `lazy/* why */` from `work/*` and
/// `work/**/api`.
fn is_comment_after(word: &str, tail: &str) -> bool {
    let Some(content) = tail.strip_prefix("/*") else {
        return tail.starts_with("//") && !word.ends_with(':');
    };
    content.split_once("*/").is_some_and(|(comment, _)| {
        !comment.is_empty() && !comment.contains('/') && !comment.contains(is_newline)
    })
}

/// Returns the byte length of an escape: a backslash and either one character or a run of
/// whitespace.
fn measure_escape(text: &str) -> usize {
    let escaped = &text[1..];
    let spaces = escaped.len() - escaped.trim_start().len();
    1 + spaces.max(escaped.chars().next().map_or(0, char::len_utf8))
}

fn measure_line(text: &str) -> usize {
    text.find(is_newline).unwrap_or(text.len())
}

fn measure_newline(text: &str) -> usize {
    if text.starts_with("\r\n") { 2 } else { text.chars().next().map_or(0, char::len_utf8) }
}
