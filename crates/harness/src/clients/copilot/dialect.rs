//! How Copilot CLI finds, parses and validates frontmatter.

use std::sync::Arc;

use crate::frontmatter::dialect::{
    Dialect, FrontmatterError, NonUtf8Policy, ParseCache, ParseResult, extract_fenced_yaml,
    reject_if,
};
use crate::frontmatter::{Document, Value};
use crate::lines::BOM;

pub(super) static DIALECT: Dialect = Dialect {
    parse: parse_as_copilot,
    non_utf8_policy: NonUtf8Policy::Lossy,
    derive_description: Some(derive_description),
};

const MAX_NAME_CHARS: usize = 64;
/// In UTF-16 code units.
const MAX_DESCRIPTION_LENGTH: usize = 1024;
const DERIVED_LINE_COUNT: usize = 3;

/// The validated fields of a skill or command.
pub(super) struct Fields<'a> {
    pub name: Option<&'a str>,
    pub description: Option<&'a str>,
    pub is_user_only: bool,
}

fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

fn parse_as_copilot<'a>(text: &'a str, cache: &mut ParseCache<'a>) -> ParseResult {
    let text = text.strip_prefix(BOM).unwrap_or(text);
    if !text.starts_with("---") {
        // A command needs no frontmatter. `Value::Text` marks its absence for `validate_fields`.
        return Ok(Arc::new(Document::from_root(Value::Text(String::new()))));
    }
    let yaml = extract_fenced_yaml(text, is_fence)?;
    let result =
        reject_if(cache.parse_printable_yaml(yaml), FrontmatterError::DuplicateKey, |parsed| {
            parsed.has_duplicate_key
        });
    let document =
        reject_if(result, FrontmatterError::InvalidYaml, |parsed| parsed.has_escaped_surrogates)?;
    Ok(trim_final_block(&document, yaml).map_or(document, Arc::new))
}

/// The client's parser adds no line break to a block scalar that ends `yaml`. `None` if `document`
/// does not end with one.
fn trim_final_block(document: &Document, yaml: &str) -> Option<Document> {
    let last_line =
        yaml.rsplit('\n').next().map(str::trim_start).filter(|line| !line.is_empty())?;
    let ((key, Value::Text(text)), other_pairs) = document.root.get_pairs().split_last()? else {
        return None;
    };
    let trimmed_text = text.strip_suffix('\n').filter(|text| text.ends_with(last_line))?;
    let last_pair = (key.clone(), Value::Text(trimmed_text.into()));
    Some(Document::from_root(Value::Map([other_pairs, &[last_pair]].concat())))
}

/// Joins the first lines of the body that are neither blank nor headings.
fn derive_description(text: &str) -> Option<String> {
    let mut lines = text.strip_prefix(BOM).unwrap_or(text).lines().peekable();
    if lines.next_if(|line| is_fence(line)).is_some() {
        lines.find(|line| is_fence(line))?;
    }
    let prose = lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut description = prose.take(DERIVED_LINE_COUNT).collect::<Vec<_>>().join(" ");
    let mut length = 0;
    let overflow = description.char_indices().find(|(_, c)| {
        length += c.len_utf16();
        length > MAX_DESCRIPTION_LENGTH
    });
    if let Some((offset, _)) = overflow {
        description.truncate(offset);
    }
    Some(description)
}

/// Checks the type of each key that the client knows. A key that is present must not be null.
pub(super) fn validate_fields(root: &Value, is_skill: bool) -> Result<Fields<'_>, &'static str> {
    if is_skill && matches!(root, Value::Text(_)) {
        return Err("no frontmatter");
    }
    let find_value =
        |key| root.get_pairs().iter().find(|(name, _)| name == key).map(|(_, value)| value);
    let get_string =
        |key, error| find_value(key).map(|value| value.as_string().ok_or(error)).transpose();
    let get_boolean =
        |key, error| find_value(key).map(|value| value.as_boolean().ok_or(error)).transpose();
    let description = get_string("description", "`description` is not a string")?;
    if description.is_some_and(|text| text.encode_utf16().count() > MAX_DESCRIPTION_LENGTH) {
        return Err("description over 1,024 characters");
    }
    if root.get_value("argument-hint").is_some_and(|hint| hint.as_string().is_none()) {
        return Err("`argument-hint` is not a string");
    }
    let is_string_list = |value: &Value| match value {
        Value::List(items) => items.iter().all(|item| item.as_string().is_some()),
        _ => value.as_string().is_some(),
    };
    if !find_value("allowed-tools").is_none_or(is_string_list) {
        return Err("`allowed-tools` is not a string or a list of strings");
    }
    if is_skill {
        get_boolean("user-invocable", "`user-invocable` is not a boolean")?;
    }
    let user_only_error = "`disable-model-invocation` is not a boolean";
    Ok(Fields {
        name: get_string("name", "`name` is not a string")?,
        description,
        is_user_only: get_boolean("disable-model-invocation", user_only_error)? == Some(true),
    })
}

/// Returns the name under which the client lists a skill called `name`.
pub(super) fn normalize_name(name: &str) -> Result<String, &'static str> {
    let name = name.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
        || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
    {
        return Err("name does not start with an ASCII letter or digit, or has a symbol");
    }
    if name.len() > MAX_NAME_CHARS { Err("name over 64 characters") } else { Ok(name) }
}
