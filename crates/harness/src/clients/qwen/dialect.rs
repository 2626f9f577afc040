//! How Qwen Code finds and parses frontmatter, and its fallback for invalid YAML.

use std::borrow::Cow;
use std::sync::Arc;

use crate::frontmatter::dialect::{
    Dialect, FrontmatterError, NonUtf8Policy, ParseCache, ParseResult,
};
use crate::frontmatter::{Document, Value};
use crate::lines::BOM;

pub(super) static DIALECT: Dialect = Dialect {
    parse: parse_as_qwen,
    non_utf8_policy: NonUtf8Policy::Lossy,
    derive_description: None,
};

fn parse_as_qwen<'a>(text: &'a str, cache: &mut ParseCache<'a>) -> ParseResult {
    let text = text.strip_prefix(BOM).unwrap_or(text);
    let yaml: Option<Cow<str>> = if text.contains('\r') {
        extract_yaml(&text.replace("\r\n", "\n").replace('\r', "\n"))
            .map(|yaml| yaml.to_owned().into())
    } else {
        extract_yaml(text).map(Cow::from)
    };
    let yaml = yaml.ok_or(FrontmatterError::NoFrontmatter)?;
    let document = cache
        .parse_yaml(yaml.clone())
        .ok()
        .filter(|parsed| is_accepted(parsed) && matches!(parsed.root, Value::Map(_)));
    Ok(document.unwrap_or_else(|| Arc::new(Document::from_root(parse_lines(&yaml)))))
}

fn is_accepted(document: &Document) -> bool {
    !document.has_duplicate_key && !document.is_underindented
}

/// A fence is a line of exactly three hyphens.
fn extract_yaml(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("---\n")?;
    let (end, _) = rest.match_indices("\n---").find(|(offset, fence)| {
        matches!(rest.as_bytes().get(offset + fence.len()), None | Some(b'\n'))
    })?;
    Some(&rest[..end])
}

/// Reads each `key: value` line alone. A key with no value takes the indented lines after it as a
/// list or a map; any other indented line counts as a top-level line.
fn parse_lines(yaml: &str) -> Value {
    let is_content = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with('#');
    let mut lines = yaml.split('\n').filter(is_content).peekable();
    let mut fields = Vec::new();
    while let Some(line) = lines.next() {
        let Some((key, text)) = line.split_once(':').filter(|_| !line.starts_with("  - ")) else {
            continue;
        };
        let value = match (text.trim(), lines.peek()) {
            ("", Some(next)) if next.starts_with("  - ") => {
                let items = std::iter::from_fn(|| lines.next_if(|line| line.starts_with("  - ")));
                Value::List(items.map(|item| parse_scalar(item["  - ".len()..].trim())).collect())
            }
            ("", Some(next)) if next.starts_with("  ") => {
                while lines.next_if(|line| line.starts_with("  ")).is_some() {}
                Value::Map(Vec::new())
            }
            ("", _) => continue,
            (text, _) => parse_scalar(text),
        };
        fields.push((key.trim().to_owned(), value));
    }
    Value::Map(fields)
}

/// Parses `text` as a YAML scalar. If that fails, or for a collection or a block, keeps it literally.
fn parse_scalar(text: &str) -> Value {
    if text.starts_with('#') {
        return Value::Text(String::new());
    }
    if text.starts_with(['[', '{']) {
        return Value::Text(text.into());
    }
    let document = Document::parse_yaml(&format!("v: {text}\n"))
        .filter(|document| is_accepted(document) && !text.starts_with(['|', '>']));
    let parsed = document.and_then(|document| Some(document.root.get_pairs().first()?.1.clone()));
    parsed.unwrap_or_else(|| {
        let comment_offset = text.match_indices('#').find_map(|(offset, _)| {
            text[..offset].ends_with(char::is_whitespace).then_some(offset)
        });
        Value::Text(text[..comment_offset.unwrap_or(text.len())].trim_end().into())
    })
}

/// Whether the client accepts `name` as a skill's name.
pub(super) fn is_valid_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_:.-".contains(c))
}

pub(super) fn is_user_only(fields: &Value) -> bool {
    let flag = fields.get_value("disable-model-invocation");
    flag.is_some_and(|flag| flag.as_boolean() == Some(true) || flag.as_string() == Some("true"))
}
