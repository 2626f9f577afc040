//! How pi finds and parses frontmatter.

use crate::frontmatter::FrontmatterBlock;
use crate::frontmatter::dialect::{
    Dialect, FrontmatterError, NonUtf8Policy, ParseCache, ParseResult, reject_if,
};
use crate::lines::strip_last_break;

pub(super) static DIALECT: Dialect =
    Dialect { parse: parse_as_pi, non_utf8_policy: NonUtf8Policy::Lossy, derive_description: None };

/// pi is the only client that treats a bare CR next to a fence as a line break.
fn parse_as_pi<'a>(text: &'a str, cache: &mut ParseCache<'a>) -> ParseResult {
    let yaml = strip_last_break(
        &text[FrontmatterBlock::find_block(text).ok_or(FrontmatterError::NoFrontmatter)?.yaml_span],
    );
    let result = reject_if(cache.parse_yaml(yaml), FrontmatterError::DuplicateKey, |parsed| {
        parsed.has_duplicate_key
    });
    reject_if(result, FrontmatterError::InvalidYaml, |parsed| parsed.is_underindented)
}
