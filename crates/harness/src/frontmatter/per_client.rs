//! A file's frontmatter as each client parses it.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::ops::Deref;
use std::sync::Arc;

use bstr::ByteSlice;
use skillc_disk::FsEntry;

use super::dialect::{Dialect, FrontmatterError, NonUtf8Policy, ParseCache, ParseResult};
use super::encoding::decode_text;
use super::lenient::Frontmatter;
use super::yaml::Value;
use crate::lines::split_lines_with_offsets;

/// Files larger than this are never read.
pub const MAX_DOCUMENT_BYTES: u64 = 8_000_000;

/// The lenient parse of a file's frontmatter, and each client's parse result.
#[derive(Debug)]
pub(crate) struct ClientFrontmatter {
    lenient: Frontmatter,
    pub(crate) file_bytes: u64,
    is_utf8: bool,
    dialects: &'static [&'static Dialect],
    /// Parallel to `dialects`.
    results: Vec<ParseResult>,
    /// Parallel to `dialects`, or empty if every client parses a description.
    derived_descriptions: Vec<Option<String>>,
}

impl ClientFrontmatter {
    /// Parses `file` and memoizes the result. An unreadable file has no keys.
    pub fn from_file(file: &FsEntry, dialects: &'static [&'static Dialect]) -> Arc<Self> {
        // The cache key omits `dialects`: every caller passes the complete list from the registry.
        file.get_or_compute(|| {
            let bytes = match file.read_at_most(MAX_DOCUMENT_BYTES) {
                Ok(bytes) => bytes,
                Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                    return Self::from_read_error(file, FrontmatterError::TooLarge, dialects);
                }
                Err(_) => {
                    return Self::from_read_error(file, FrontmatterError::Unreadable, dialects);
                }
            };
            let text = bytes.to_str_lossy();
            let mut frontmatter =
                Self { file_bytes: bytes.len() as u64, ..Self::parse_text(&text, dialects) };
            if matches!(text, Cow::Owned(_)) {
                let saved = Self::parse_text(&decode_text(&bytes), dialects);
                frontmatter.derived_descriptions.resize(dialects.len(), None);
                for (index, dialect) in dialects.iter().enumerate() {
                    match dialect.non_utf8_policy {
                        NonUtf8Policy::Lossy => {}
                        NonUtf8Policy::Decode => {
                            frontmatter.results[index] = saved.results[index].clone();
                            frontmatter.derived_descriptions[index] =
                                saved.get_derived_description(dialect).map(String::from);
                        }
                        NonUtf8Policy::Reject => {
                            frontmatter.results[index] = Err(FrontmatterError::NotUtf8)
                        }
                    }
                }
                (frontmatter.lenient, frontmatter.is_utf8) = (saved.lenient, false);
                frontmatter.replace_no_frontmatter_errors(FrontmatterError::NotUtf8);
            }
            frontmatter
        })
    }

    pub(super) fn parse_text(text: &str, dialects: &'static [&'static Dialect]) -> Self {
        let mut cache = ParseCache::default();
        let lenient = Frontmatter::parse_with_cache(text, &mut cache);
        let results =
            Vec::from_iter(dialects.iter().map(|dialect| (dialect.parse)(text, &mut cache)));
        let derived_descriptions = match results.iter().all(has_description) {
            true => Vec::new(),
            false => dialects.iter().map(|dialect| dialect.derive_description?(text)).collect(),
        };
        let file_bytes = text.len() as u64;
        let mut frontmatter =
            Self { lenient, file_bytes, is_utf8: true, dialects, results, derived_descriptions };
        let mut lines = split_lines_with_offsets(&text[..frontmatter.get_body_start()]);
        if lines.any(|(_, line)| line.ends_with('\r')) {
            frontmatter.replace_no_frontmatter_errors(FrontmatterError::BareCarriageReturn);
        }
        frontmatter
    }

    /// Returns the fields that the client of `dialect` parses, or the reason why it gets none.
    pub(crate) fn get_client_fields(&self, dialect: &Dialect) -> Result<&Value, &str> {
        self.results[self.find_index(dialect)].as_ref().map(|parsed| &parsed.root).map_err(
            |error| match error {
                FrontmatterError::Unreadable => "unreadable file",
                FrontmatterError::TooLarge => "file over 8 MB",
                FrontmatterError::NotUtf8 => "not UTF-8",
                FrontmatterError::ByteOrderMark => "byte order mark",
                FrontmatterError::NoFrontmatter => "no frontmatter",
                FrontmatterError::BareCarriageReturn => "lines end in a bare CR, not LF",
                FrontmatterError::ControlCharacter => "control character in the frontmatter",
                FrontmatterError::DuplicateKey => "repeated key",
                FrontmatterError::InvalidYaml => {
                    self.lenient.syntax_error.as_deref().unwrap_or("invalid YAML")
                }
            },
        )
    }

    /// Returns the reason why the frontmatter is not valid YAML, if it is not.
    pub(crate) fn get_syntax_error(&self) -> Option<&str> {
        self.lenient.syntax_error.as_deref()
    }

    /// Whether `key` has a value, or may have one in a non-UTF-8 file from which no key could be
    /// parsed.
    pub(crate) fn may_have_key(&self, key: &str) -> bool {
        self.get_text(key).is_some() || !self.is_utf8 && self.get_fields().get_pairs().is_empty()
    }

    /// Returns the result of `Dialect::derive_description` for this file. It may be `None` if the client
    /// parses a description.
    pub(crate) fn get_derived_description(&self, dialect: &Dialect) -> Option<&str> {
        self.derived_descriptions.get(self.find_index(dialect))?.as_deref()
    }

    fn find_index(&self, dialect: &Dialect) -> usize {
        let index = self.dialects.iter().position(|&other| std::ptr::eq(other, dialect));
        index.expect("`dialect` is returned by `Client::get_dialect` of a registered client")
    }

    fn replace_no_frontmatter_errors(&mut self, cause: FrontmatterError) {
        for reading in &mut self.results {
            if matches!(reading, Err(FrontmatterError::NoFrontmatter)) {
                *reading = Err(cause);
            }
        }
    }

    fn from_read_error(
        file: &FsEntry,
        error: FrontmatterError,
        dialects: &'static [&'static Dialect],
    ) -> Self {
        Self {
            lenient: Frontmatter::parse_text(""),
            file_bytes: file.get_size(),
            is_utf8: true,
            dialects,
            results: vec![Err(error); dialects.len()],
            derived_descriptions: Vec::new(),
        }
    }
}

impl Deref for ClientFrontmatter {
    type Target = Frontmatter;

    fn deref(&self) -> &Frontmatter {
        &self.lenient
    }
}

/// Whether `result` has a description that no client would replace with a derived one.
fn has_description(result: &ParseResult) -> bool {
    let description =
        result.as_ref().ok().and_then(|it| it.root.get_value("description")?.as_string());
    description.is_some_and(|text| text.contains(char::is_alphanumeric))
}
