//! How Gemini CLI finds, parses and repairs frontmatter.

use std::sync::Arc;

use crate::frontmatter::dialect::{
    Dialect, FrontmatterError, NonUtf8Policy, ParseCache, ParseResult, extract_fenced_yaml,
    parse_js_yaml, reject_if,
};
use crate::frontmatter::{Document, Value, strip_quotes};
use crate::lines::{BOM, strip_last_break};

pub(super) static DIALECT: Dialect = Dialect {
    parse: |text, cache| parse_as_gemini(text.strip_prefix(BOM).unwrap_or(text), cache),
    // Only Gemini CLI honours a UTF-16 byte order mark.
    non_utf8_policy: NonUtf8Policy::Decode,
    derive_description: None,
};

fn parse_as_gemini<'a>(text: &'a str, cache: &mut ParseCache<'a>) -> ParseResult {
    let is_fence = |line: &str| {
        !line.ends_with('\r') && strip_last_break(line).trim_end_matches([' ', '\t']) == "---"
    };
    if !text.split_inclusive('\n').next().is_some_and(is_fence) {
        return Err(FrontmatterError::NoFrontmatter);
    }
    let yaml = extract_fenced_yaml(text, is_fence)?;
    let has_required_keys = |parsed: &Document| {
        ["name", "description"]
            .iter()
            .all(|key| parsed.root.get_value(key).and_then(Value::as_string).is_some())
    };
    let result = reject_if(parse_js_yaml(yaml, cache), FrontmatterError::InvalidYaml, |parsed| {
        !has_required_keys(parsed)
    });
    result.or_else(|_| Ok(Arc::new(Document::from_root(extract_as_gemini(yaml)))))
}

/// Extracts `name` and `description`, case-insensitively and at any depth, without a YAML parser.
fn extract_as_gemini(yaml: &str) -> Value {
    let measure_indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let mut fields = Vec::new();
    let mut lines = yaml.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(name) = parse_key_value(line, "name") {
            fields.push(("name".into(), Value::Text(strip_quotes(name).into())));
        } else if let Some(first) = parse_key_value(line, "description") {
            let is_continuation = |next: &&str| {
                let starts_key = next.split_once(':').is_some_and(|(key, _)| {
                    let key = key.trim();
                    !key.is_empty()
                        && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
                });
                let ends_value = next.trim().is_empty()
                    || next.trim_start().starts_with('#')
                    || parse_key_value(next, "name")
                        .or(parse_key_value(next, "description"))
                        .is_some()
                    || starts_key && measure_indent(next) <= measure_indent(line);
                !ends_value
            };
            let opens_block = matches!(first, "" | ">" | ">-" | ">+" | "|" | "|-" | "|+");
            let mut parts = if opens_block { Vec::new() } else { vec![first] };
            parts.extend(std::iter::from_fn(|| lines.next_if(is_continuation)).map(str::trim));
            fields.push(("description".into(), Value::Text(strip_quotes(&parts.join(" ")).into())));
        }
    }
    Value::Map(fields)
}

fn parse_key_value<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (line_key, value) = line.split_once(':')?;
    line_key.trim().eq_ignore_ascii_case(key).then(|| value.trim())
}
