//! How Codex finds, parses and repairs frontmatter.

use crate::frontmatter::Value;
use crate::frontmatter::dialect::{
    Dialect, FrontmatterError, NonUtf8Policy, ParseCache, ParseResult, extract_fenced_yaml,
    reject_if,
};
use crate::frontmatter::repair::{add_single_quotes, parse_value, rewrite_lines};
use crate::lines::BOM;

pub(super) static DIALECT: Dialect = Dialect {
    parse: |text, cache| {
        if text.starts_with(BOM) {
            Err(FrontmatterError::ByteOrderMark)
        } else {
            parse_as_codex(text, cache)
        }
    },
    non_utf8_policy: NonUtf8Policy::Reject,
    derive_description: None,
};

fn parse_as_codex<'a>(text: &'a str, cache: &mut ParseCache<'a>) -> ParseResult {
    let yaml =
        extract_fenced_yaml(text.trim_start_matches([' ', '\t']), |line| line.trim() == "---")?;
    let result = match cache.parse_printable_yaml(yaml) {
        Err(FrontmatterError::InvalidYaml) => cache.parse_yaml(repair_as_codex(yaml)),
        result => result,
    };
    // Codex deserializes three keys into a struct and ignores the others.
    let result = reject_if(result, FrontmatterError::DuplicateKey, |parsed| {
        let count_key =
            |key| parsed.root.get_pairs().iter().filter(|(name, _)| name == key).count();
        parsed.has_duplicate_key
            && ["name", "description", "metadata"].into_iter().any(|key| count_key(key) > 1)
    });
    reject_if(result, FrontmatterError::InvalidYaml, |parsed| {
        parsed.has_escaped_surrogates
            || parsed.root.get_value("name").is_some_and(|name| name.as_scalar_text().is_none())
            || parsed
                .root
                .get_value("metadata")
                .is_some_and(|value| !matches!(value, Value::Map(_)))
    })
}

/// Quotes values at any depth that contain `: ` or start like a collection but do not parse, and
/// drops their comments.
fn repair_as_codex(yaml: &str) -> String {
    let mut block_indent = None;
    rewrite_lines(yaml, |line| {
        let indent = line.len() - line.trim_start_matches(' ').len();
        if block_indent
            .is_some_and(|parent_indent| indent > parent_indent || line.trim().is_empty())
        {
            return None;
        }
        block_indent = None;
        let (key, value) = line.split_once(':')?;
        if key.trim().is_empty() || !value.starts_with(char::is_whitespace) {
            return None;
        }
        let value = value.split(" #").next()?.trim();
        match value.chars().next()? {
            '|' | '>' => block_indent = Some(indent),
            '"' | '\'' => {}
            first
                if value.contains(": ")
                    || "[{@`".contains(first) && parse_value(value).is_none() =>
            {
                return Some(format!("{key}: {}", add_single_quotes(value)));
            }
            _ => {}
        }
        None
    })
}
