//! Lenient parsing of a Markdown file's frontmatter.

use std::sync::Arc;

use super::block::FrontmatterBlock;
use super::dialect::ParseCache;
use super::yaml::{Document, Value};
use crate::lines::{BOM, strip_last_break};

/// A file's frontmatter. The accessors are lenient: they return the intended values even if some
/// clients reject the file.
#[derive(Debug)]
pub struct Frontmatter {
    document: Arc<Document>,
    /// A message that names the first key with invalid YAML and the cause.
    pub(super) syntax_error: Option<String>,
    body_start: usize,

    /// The description derived from the body, used if there is no `description` key.
    fallback_description: Option<String>,
}

impl Frontmatter {
    pub fn parse_text(text: &str) -> Self {
        Self::parse_with_cache(text, &mut ParseCache::default())
    }

    pub(super) fn parse_with_cache<'a>(text: &'a str, cache: &mut ParseCache<'a>) -> Self {
        let block = FrontmatterBlock::find_block(text);
        let (document, syntax_error) = match &block {
            None => (create_empty_document(), None),
            Some(block) => match cache.parse_yaml(strip_last_break(&text[block.yaml_span.clone()]))
            {
                Ok(parsed) if matches!(parsed.root, Value::Map(_)) => (parsed, None),
                _ => parse_fields_separately(text, block),
            },
        };
        let text_without_bom = text.strip_prefix(BOM).unwrap_or(text);
        let body_start =
            block.map_or(text.len() - text_without_bom.len(), |block| block.body_start);
        let mut frontmatter =
            Self { document, syntax_error, body_start, fallback_description: None };
        if frontmatter.get_text("description").is_none() {
            frontmatter.fallback_description =
                derive_description(text[body_start..].split(['\r', '\n']));
        }
        frontmatter
    }

    pub fn get_name(&self) -> Option<&str> {
        self.get_text("name")
    }

    /// Returns the `description` value, or else the body's first line.
    pub fn get_description(&self) -> &str {
        self.get_text("description").or(self.fallback_description.as_deref()).unwrap_or_default()
    }

    pub fn get_when_to_use(&self) -> Option<&str> {
        self.get_text("when_to_use")
    }

    /// Whether `key` is present with a non-null value.
    pub fn has_key(&self, key: &str) -> bool {
        self.document.root.get_value(key).is_some()
    }

    /// Whether the value of `key` is `true`, `yes`, `on` or `1`.
    pub fn is_flag_set(&self, key: &str) -> bool {
        self.document.root.get_value(key).is_some_and(Value::is_truthy)
    }

    /// Returns the trimmed scalar value of `key`, or `None` if it is missing or blank.
    pub fn get_text(&self, key: &str) -> Option<&str> {
        self.document
            .root
            .get_value(key)?
            .as_scalar_text()
            .map(str::trim)
            .filter(|text| !text.is_empty())
    }

    /// Returns the list value of `key`, or its scalar value split at commas.
    pub fn get_list(&self, key: &str) -> Vec<String> {
        self.document.root.get_value(key).map(Value::list_items).unwrap_or_default()
    }

    /// Returns the declared skill dependencies: an agent's `skills`, and `requires` at any depth.
    pub fn list_required_skills(&self) -> Vec<String> {
        let mut names = self.get_list("skills");
        collect_requirements(&self.document.root, &mut names);
        names.sort();
        names.dedup();
        names
    }

    /// Returns the byte offset, in the decoded text, after the line of the closing fence.
    pub fn get_body_start(&self) -> usize {
        self.body_start
    }

    /// Whether `metadata.internal` is set, which tells installers to skip the skill.
    pub fn is_internal(&self) -> bool {
        let metadata = self.document.root.get_value("metadata");
        metadata.and_then(|metadata| metadata.get_value("internal")).is_some_and(Value::is_truthy)
    }

    pub fn is_user_only(&self) -> bool {
        self.is_flag_set("disable-model-invocation")
    }

    /// Returns the keys that take effect only when the harness itself invokes the skill.
    pub fn list_native_keys(&self) -> Vec<&'static str> {
        let is_forked = self.get_text("context") == Some("fork");
        let is_overridden =
            |key| self.get_text(key).is_some_and(|value| !value.eq_ignore_ascii_case("inherit"));
        let has_hooks = self.document.root.get_value("hooks").is_some_and(|hooks| match hooks {
            Value::Map(events) => !events.is_empty(),
            Value::List(items) => !items.is_empty(),
            _ => true,
        });
        [
            ("hooks", has_hooks),
            ("context: fork", is_forked),
            ("model", is_overridden("model")),
            ("effort", is_overridden("effort")),
        ]
        .into_iter()
        .filter_map(|(key, is_set)| is_set.then_some(key))
        .collect()
    }

    pub(super) fn get_fields(&self) -> &Value {
        &self.document.root
    }
}

fn create_empty_document() -> Arc<Document> {
    Arc::new(Document::from_root(Value::Map(Vec::new())))
}

/// Parses each top-level key of `block` separately, so that an invalid key does not affect the
/// others.
fn parse_fields_separately(
    text: &str,
    block: &FrontmatterBlock,
) -> (Arc<Document>, Option<String>) {
    let mut syntax_error = None;
    let mut pairs = Vec::new();
    for field in block.list_fields(text) {
        if let Some(field_document) = field.parse_field(text) {
            pairs.extend_from_slice(field_document.root.get_pairs());
            continue;
        }
        syntax_error.get_or_insert_with(|| {
            describe_syntax_error(field.key, &text[field.value_start..field.span.end])
        });
        pairs.push((field.key.into(), field.to_literal_value(text)));
    }
    (Arc::new(Document::from_root(Value::Map(pairs))), syntax_error)
}

/// Returns a message that explains why `value`, the text after the colon of `key`, is invalid YAML.
fn describe_syntax_error(key: &str, value: &str) -> String {
    let trimmed_value = value.trim();
    if value.starts_with('\u{a0}') {
        format!("no-break space after `{key}:`")
    } else if trimmed_value.starts_with(char::is_alphanumeric) && trimmed_value.contains(": ") {
        format!("unquoted colon in `{key}`")
    } else {
        format!("invalid YAML in `{key}`")
    }
}

/// Derives a description from the first non-blank line of `lines`, as Claude Code does.
pub(crate) fn derive_description<'a>(lines: impl Iterator<Item = &'a str>) -> Option<String> {
    const MAX_UTF16_UNITS: usize = 100;
    let line = lines.map(str::trim).find(|line| !line.is_empty())?;
    let title = line.trim_start_matches('#');
    // Claude Code's heading pattern does not match across any JavaScript line terminator.
    let is_heading = title.starts_with(char::is_whitespace)
        && !title.trim_start().contains(['\r', '\u{2028}', '\u{2029}']);
    let line = if is_heading { title.trim_start() } else { line };
    let units: Vec<u16> = line.encode_utf16().take(MAX_UTF16_UNITS + 1).collect();
    if units.len() <= MAX_UTF16_UNITS {
        return Some(line.into());
    }
    let truncated =
        char::decode_utf16(units.into_iter().take(MAX_UTF16_UNITS - 3)).map(|c| c.unwrap_or(' '));
    Some(truncated.collect::<String>() + "...")
}

fn collect_requirements(map: &Value, names: &mut Vec<String>) {
    for (key, value) in map.get_pairs() {
        match (key.as_str(), value) {
            // A `requires` map also lists programs and variables; only `skills` is relevant.
            ("requires", Value::Map(_)) => {
                names.extend(value.get_value("skills").into_iter().flat_map(Value::list_items))
            }
            ("requires", Value::List(_)) => names.extend(value.list_items()),
            _ => collect_requirements(value, names),
        }
    }
}
