//! How OpenCode finds, parses and repairs frontmatter.

use std::borrow::Cow;

use crate::frontmatter::dialect::{
    Dialect, FrontmatterError, NonUtf8Policy, ParseCache, ParseResult, extract_fenced_yaml,
    parse_js_yaml, strip_opening_fence,
};
use crate::frontmatter::repair::rewrite_lines;
use crate::lines::BOM;

pub(super) static DIALECT: Dialect = Dialect {
    parse: parse_as_opencode,
    non_utf8_policy: NonUtf8Policy::Lossy,
    derive_description: None,
};

fn parse_as_opencode<'a>(text: &'a str, cache: &mut ParseCache<'a>) -> ParseResult {
    let may_repair = text.starts_with("---\n") || text.starts_with("---\r\n");
    let text = text.strip_prefix(BOM).unwrap_or(text);
    let Ok(yaml) = extract_fenced_yaml(text, |line| line.starts_with("---")) else {
        // Without a closing fence, OpenCode parses the rest of the file as YAML.
        return parse_legacy_js_yaml(
            strip_opening_fence(text).ok_or(FrontmatterError::NoFrontmatter)?,
            cache,
        );
    };
    match parse_legacy_js_yaml(yaml, cache) {
        Err(_) if may_repair => parse_legacy_js_yaml(repair_as_opencode(yaml), cache),
        result => result,
    }
}

/// Models OpenCode's parser, which skips a leading tab without counting it as indentation.
fn parse_legacy_js_yaml<'a>(
    yaml: impl Into<Cow<'a, str>>,
    cache: &mut ParseCache<'a>,
) -> ParseResult {
    let yaml = yaml.into();
    parse_js_yaml(yaml.clone(), cache).or_else(|_| parse_js_yaml(yaml.replace("\n\t", "\n"), cache))
}

/// Converts each unquoted top-level value that contains a colon to a block scalar.
fn repair_as_opencode(yaml: &str) -> String {
    rewrite_lines(yaml, |line| {
        let (key, value) = line.split_once(':')?;
        let (key, value) = (key.trim_end(), value.trim());
        let is_key = key.starts_with(|c: char| !c.is_ascii_digit())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        (is_key && value.contains(':') && !value.starts_with(['"', '\'']))
            .then(|| format!("{key}: |-\n  {value}"))
    })
}
