//! How Claude Code finds, parses and repairs frontmatter.

use std::borrow::Cow;

use crate::frontmatter::dialect::{
    Dialect, FrontmatterError, NonUtf8Policy, ParseCache, ParseResult, reject_if,
    strip_opening_fence,
};
use crate::frontmatter::repair::{add_single_quotes, parse_value, rewrite_lines};
use crate::frontmatter::{Value, derive_description, strip_quotes};
use crate::lines::{BOM, strip_last_break};

pub(super) static DIALECT: Dialect = Dialect {
    parse: |text, cache| parse_as_claude(text.strip_prefix(BOM).unwrap_or(text), cache),
    non_utf8_policy: NonUtf8Policy::Lossy,
    derive_description: Some(derive_fallback_description),
};

/// Derives a description from the body. Only LF ends a line for Claude Code.
fn derive_fallback_description(text: &str) -> Option<String> {
    derive_description(get_claude_body(text.strip_prefix(BOM).unwrap_or(text)).lines())
}

/// Splits `text` into frontmatter and body as Claude Code does: at the first `---`, even inside a
/// value.
fn split_claude_frontmatter(text: &str) -> Option<(&str, &str)> {
    let (yaml, body) = strip_opening_fence(text)?.split_once("---")?;
    // The last line break affects only `|+` and `>+` block scalars. Otherwise it is removed, so
    // that the cached parse is shared.
    let keeps_breaks = yaml.contains("|+") || yaml.contains(">+");
    Some((if keeps_breaks { yaml } else { strip_last_break(yaml) }, body))
}

/// Returns the body of `text` as Claude Code splits it, or all of `text` if it has no frontmatter.
pub(super) fn get_claude_body(text: &str) -> &str {
    split_claude_frontmatter(text).map_or(text, |(_, body)| body)
}

fn parse_as_claude<'a>(text: &'a str, cache: &mut ParseCache<'a>) -> ParseResult {
    let (yaml, _) = split_claude_frontmatter(text).ok_or(FrontmatterError::NoFrontmatter)?;
    let check_indentation =
        |result| reject_if(result, FrontmatterError::InvalidYaml, |parsed| parsed.is_underindented);
    check_indentation(cache.parse_yaml(convert_claude_line_breaks(yaml)))
        .or_else(|_| check_indentation(cache.parse_yaml(repair_as_claude(yaml))))
}

/// Quotes each top-level value that contains YAML punctuation, and converts leading tabs to spaces.
fn repair_as_claude(yaml: &str) -> String {
    let is_crlf = yaml.contains("\r\n");
    if is_crlf && (yaml.contains(" #") || yaml.contains(": &")) {
        return yaml.into();
    }
    rewrite_lines(yaml, |line| {
        let (key, value) = line.split_once(':')?;
        let is_key =
            !key.is_empty() && key.chars().all(|c| c.is_ascii_alphabetic() || "_-".contains(c));
        let value = value.strip_prefix([' ', '\t'])?.trim_start();
        let has_yaml_syntax = value.starts_with(',')
            || value.contains(": ")
            || value.contains(|c| "{}[]*&#!|>%@`".contains(c));
        let is_list =
            || value.starts_with('[') && matches!(parse_value(value), Some(Value::List(_)));
        // With CRLF line endings, the client leaves more values unquoted that could be YAML syntax.
        let is_ambiguous = is_crlf
            && (value.starts_with(['"', '\'']) || key == "description" && value.starts_with('['));
        (is_key && has_yaml_syntax && !is_ambiguous && strip_quotes(value) == value && !is_list())
            .then(|| format!("{key}: {}", add_single_quotes(value)))
    })
    .replace("\n\t", "\n  ")
}

/// Claude Code's parser treats a CRLF inside double quotes as two line breaks.
fn convert_claude_line_breaks(yaml: &str) -> Cow<'_, str> {
    if !yaml.contains("\r\n") {
        return yaml.into();
    }
    let mut is_in_quotes = false;
    let lines = yaml.split_inclusive('\n').map(|line| {
        let opens_quote =
            line.split_once(':').is_some_and(|(_, value)| value.trim_start().starts_with('"'));
        if is_in_quotes || opens_quote {
            is_in_quotes ^= line.replace("\\\"", "").matches('"').count() % 2 == 1;
        }
        if is_in_quotes { line.replace('\r', "\n") } else { line.into() }
    });
    lines.collect::<String>().into()
}
