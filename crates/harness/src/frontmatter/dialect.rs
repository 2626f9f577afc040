//! The `Dialect` type that describes a client's frontmatter parser, and the parsing steps that
//! several dialects share. Each client defines its dialect in its own `dialect.rs`.

use std::borrow::Cow;
use std::sync::Arc;

use super::yaml::{Document, is_unprintable};
use crate::lines::strip_last_break;

/// The frontmatter parser of one client. Each is a `static`, identified by its address.
#[derive(Debug)]
pub(crate) struct Dialect {
    /// Parses the frontmatter of a whole file, through the cache that all dialects share.
    pub parse: for<'a> fn(&'a str, &mut ParseCache<'a>) -> ParseResult,
    pub non_utf8_policy: NonUtf8Policy,
    /// Derives a description from a whole file, for a client that lists files without one.
    pub derive_description: Option<fn(&str) -> Option<String>>,
}

/// How a client reads a file that is not valid UTF-8.
#[derive(Debug, Clone, Copy)]
pub(crate) enum NonUtf8Policy {
    /// Replaces each invalid sequence with U+FFFD.
    Lossy,
    /// Detects the encoding and decodes the file.
    Decode,
    Reject,
}

/// The reason why a client gets no keys from a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FrontmatterError {
    Unreadable,
    TooLarge,
    NotUtf8,
    ByteOrderMark,
    NoFrontmatter,
    BareCarriageReturn,
    ControlCharacter,
    DuplicateKey,
    InvalidYaml,
}

pub(crate) type ParseResult = Result<Arc<Document>, FrontmatterError>;

/// Parses each distinct YAML string once. For a well-formed file, all clients parse the same
/// string.
#[derive(Default)]
pub(crate) struct ParseCache<'a>(Vec<(Cow<'a, str>, ParseResult)>);

impl<'a> ParseCache<'a> {
    pub fn parse_yaml(&mut self, yaml: impl Into<Cow<'a, str>>) -> ParseResult {
        let yaml = yaml.into();
        if let Some((_, cached)) = self.0.iter().find(|(text, _)| *text == yaml) {
            return cached.clone();
        }
        let result = Document::parse_yaml(&yaml).map(Arc::new).ok_or(FrontmatterError::InvalidYaml);
        self.0.push((yaml, result.clone()));
        result
    }

    /// Like [`Self::parse_yaml`], for a parser that rejects control characters.
    pub fn parse_printable_yaml(&mut self, yaml: impl Into<Cow<'a, str>>) -> ParseResult {
        let yaml = yaml.into();
        match self.parse_yaml(yaml.clone()) {
            Ok(document) if !document.has_unprintable => Ok(document),
            Err(error) if !yaml.contains(is_unprintable) => Err(error),
            _ => Err(FrontmatterError::ControlCharacter),
        }
    }
}

/// Models Gemini CLI's parser.
pub(crate) fn parse_js_yaml<'a>(
    yaml: impl Into<Cow<'a, str>>,
    cache: &mut ParseCache<'a>,
) -> ParseResult {
    let result =
        reject_if(cache.parse_printable_yaml(yaml), FrontmatterError::DuplicateKey, |parsed| {
            parsed.has_duplicate_key
        });
    reject_if(result, FrontmatterError::InvalidYaml, |parsed| parsed.has_unknown_tag)
}

pub(crate) fn reject_if(
    result: ParseResult,
    error: FrontmatterError,
    predicate: impl Fn(&Document) -> bool,
) -> ParseResult {
    result.and_then(|parsed| if predicate(&parsed) { Err(error) } else { Ok(parsed) })
}

pub(crate) fn strip_opening_fence(text: &str) -> Option<&str> {
    let (first, rest) = text.strip_prefix("---")?.split_once('\n')?;
    first.trim().is_empty().then_some(rest)
}

pub(crate) fn extract_fenced_yaml(
    text: &str,
    is_closing_fence: impl Fn(&str) -> bool,
) -> Result<&str, FrontmatterError> {
    let rest = strip_opening_fence(text).ok_or(FrontmatterError::NoFrontmatter)?;
    let lines = rest.split_inclusive('\n');
    let end: usize = lines.take_while(|line| !is_closing_fence(line)).map(str::len).sum();
    (end < rest.len())
        .then(|| strip_last_break(&rest[..end]))
        .ok_or(FrontmatterError::NoFrontmatter)
}
