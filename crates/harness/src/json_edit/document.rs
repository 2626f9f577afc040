//! A parsed settings file with the byte span of every node.

use std::collections::HashMap;
use std::ops::Range;

use camino::Utf8Path;
use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, parse_to_ast};
use skillc_disk::Snapshot;

use crate::lines::BOM;

/// The JSON extensions that a client accepts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Syntax {
    Strict,
    Comments,
    CommentsAndTrailingCommas,
}

/// An object with one property that a client also accepts as that property's string value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shorthand {
    /// A rule map with only the key `*`.
    Wildcard,
    /// An array item with only the key `source`. In a key path, its source selects it.
    Source,
}

impl Shorthand {
    pub fn get_key(self) -> &'static str {
        match self {
            Self::Wildcard => "*",
            Self::Source => "source",
        }
    }
}

pub(crate) struct Document<'a> {
    pub text: &'a str,
    pub root: Option<Value<'a>>,
    comma_offsets: Vec<usize>,
    line_comments: Vec<Range<usize>>,
}

/// An array or an object.
pub(crate) struct Container<'a> {
    /// The byte offsets of the opening and closing brackets.
    pub open_offset: usize,
    pub close_offset: usize,
    pub entries: Vec<ContainerEntry<'a>>,
}

/// An array item or an object property.
pub(crate) struct ContainerEntry<'a> {
    pub span: Range<usize>,
    /// A property's key, or an item's text if it is a string.
    pub label: Option<&'a str>,
    pub value: &'a Value<'a>,
}

impl<'a> Document<'a> {
    pub fn parse_json(text: &'a str, syntax: Syntax) -> Result<Self, ParseError> {
        let collect_options =
            CollectOptions { comments: CommentCollectionStrategy::Separate, tokens: true };
        let options = ParseOptions {
            allow_comments: syntax >= Syntax::Comments,
            allow_trailing_commas: syntax == Syntax::CommentsAndTrailingCommas,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let parsed = parse_to_ast(text, &collect_options, &options)?;
        let tokens = parsed.tokens.iter().flatten();
        let commas = tokens.filter(|t| t.token == Token::Comma).map(|t| t.range.start).collect();
        let comments = parsed.comments.iter().flat_map(|map| map.all_comments());
        let line_comments =
            comments.map(get_span).filter(|span| text[span.start..].starts_with("//")).collect();
        Ok(Self { text, root: parsed.value, comma_offsets: commas, line_comments })
    }

    /// Returns the value at the key path `keys`. The last of duplicate keys takes precedence, as in
    /// the clients. In an array, a key selects the item with that source.
    pub fn get_value(&self, keys: &[impl AsRef<str>]) -> Option<&Value<'a>> {
        keys.iter().try_fold(self.root.as_ref()?, |value, key| {
            if let Value::Array(array) = value {
                return Some(&array.elements[find_source_index(&array.elements, key.as_ref())?]);
            }
            let properties = &value.as_object()?.properties;
            Some(&properties.iter().rfind(|p| p.name.as_str() == key.as_ref())?.value)
        })
    }

    pub fn get_string(&self, keys: &[impl AsRef<str>]) -> Option<&str> {
        as_string(self.get_value(keys)?)
    }

    pub fn get_container(&self, keys: &[impl AsRef<str>]) -> Option<Container<'_>> {
        let value = self.get_value(keys)?;
        let entries = match value {
            Value::Object(object) => (object.properties.iter())
                .map(|p| ContainerEntry {
                    span: get_span(p),
                    label: Some(p.name.as_str()),
                    value: &p.value,
                })
                .collect(),
            Value::Array(array) => (array.elements.iter())
                .map(|value| ContainerEntry {
                    span: get_span(value),
                    label: as_string(value),
                    value,
                })
                .collect(),
            _ => return None,
        };
        Some(Container { open_offset: value.start(), close_offset: value.end() - 1, entries })
    }

    /// Returns the offset of the comma after entry `index` of `container`.
    pub fn find_comma_after(&self, container: &Container, index: usize) -> Option<usize> {
        let end = container.entries[index].span.end;
        let next = self.comma_offsets.get(self.comma_offsets.partition_point(|&comma| comma < end));
        next.copied().filter(|&comma| comma < container.close_offset)
    }

    /// Whether text inserted at `offset` would be inside a `//` comment.
    pub fn is_in_line_comment(&self, offset: usize) -> bool {
        let before = self.line_comments.partition_point(|comment| comment.start < offset);
        self.line_comments[..before].last().is_some_and(|comment| offset <= comment.end)
    }

    pub fn get_line_number(&self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }
}

impl<'a> Container<'a> {
    /// Maps each label to the index of the last entry that has it.
    pub fn index_by_label(&self) -> HashMap<&'a str, usize> {
        let entries = self.entries.iter().enumerate();
        entries.filter_map(|(index, entry)| Some((entry.label?, index))).collect()
    }
}

/// Returns the index of the item of `items` whose source is `source`, or else differs from it only
/// in its version, which a client replaces in place.
pub(super) fn find_source_index(items: &[Value], source: &str) -> Option<usize> {
    fn get_source<'v>(item: &'v Value) -> Option<&'v str> {
        let property = item.as_object().and_then(|object| object.get(Shorthand::Source.get_key()));
        as_string(property.map_or(item, |property| &property.value))
    }
    let sources = || items.iter().map(get_source);
    sources().position(|other| other == Some(source)).or_else(|| {
        sources().position(|other| other.map(strip_version) == Some(strip_version(source)))
    })
}

/// Returns `source` without a trailing `@VERSION`.
pub(crate) fn strip_version(source: &str) -> &str {
    let split = source.rsplit_once('@').filter(|(_, version)| !version.contains(['/', ':']));
    split.map_or(source, |(name, _)| name)
}

/// Parses `file` and passes it to `callback`. Returns `None` if the file is missing or invalid.
pub(crate) fn inspect_file<T>(
    snapshot: &Snapshot,
    file: &Utf8Path,
    callback: impl FnOnce(&Document) -> Option<T>,
) -> Option<T> {
    let text = snapshot.read_text(file)?;
    callback(
        &Document::parse_json(text.trim_start_matches(BOM), Syntax::CommentsAndTrailingCommas)
            .ok()?,
    )
}

pub(crate) fn get_span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

pub(crate) fn as_string<'a>(value: &'a Value) -> Option<&'a str> {
    Some(&value.as_string_lit()?.value)
}
