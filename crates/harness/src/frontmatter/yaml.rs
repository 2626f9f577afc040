//! A YAML tree that records the properties on which the clients' parsers differ.

use std::collections::{BTreeSet, HashMap};

use granit_parser::{Event, Options, Parser, ScalarStyle};

use super::plain_lines::split_plain_lines;

/// The maximum total bytes that aliases may expand to, so that a small file cannot produce a large
/// tree.
const MAX_ALIASED_BYTES: usize = 64 * 1024;

/// The start of the private-use range to which control characters are mapped during parsing.
const CONTROL_ESCAPE_BASE: u32 = 0x10_fe00;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value {
    /// An unquoted scalar, which may denote a number, a boolean or null.
    Plain(String),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Document {
    pub root: Value,
    pub has_duplicate_key: bool,
    pub has_unknown_tag: bool,
    /// Whether the text has a character for which [`is_unprintable`] holds.
    pub has_unprintable: bool,
    /// Whether a string contains a JSON-style surrogate pair of two `\u` escapes.
    pub has_escaped_surrogates: bool,
    /// Whether a quoted or bracketed value continues on an unindented line.
    pub is_underindented: bool,
    /// The byte offset at which the last scalar ends.
    pub last_scalar_end: usize,
}

impl Document {
    /// Returns `None` unless `text` is a single valid YAML document.
    pub fn parse_yaml(text: &str) -> Option<Self> {
        Self::parse_plain_lines(text).or_else(|| Self::parse_any_syntax(text))
    }

    fn parse_plain_lines(text: &str) -> Option<Self> {
        let lines = split_plain_lines(text)?.into_iter();
        let pairs =
            Vec::from_iter(lines.map(|(key, value)| (key.into(), Value::Plain(value.into()))));
        Some(Self {
            has_duplicate_key: has_duplicate_key(&pairs),
            last_scalar_end: text.len(),
            ..Self::from_root(Value::Map(pairs))
        })
    }

    fn parse_any_syntax(text: &str) -> Option<Self> {
        let try_parse = |text| {
            Self::parse_with_options(text, true).or_else(|| Self::parse_with_options(text, false))
        };
        if !text.contains(is_unprintable) {
            return try_parse(text);
        }
        // Some clients accept control characters, so they are escaped for the parser and restored
        // afterwards.
        let escaped: String = text.chars().map(escape_control_char).collect();
        let mut document = try_parse(&escaped)?;
        document.root.unescape_control_chars();
        document.has_unprintable = true;
        Some(document)
    }

    pub fn from_root(root: Value) -> Self {
        Self {
            root,
            has_duplicate_key: false,
            has_unknown_tag: false,
            has_unprintable: false,
            has_escaped_surrogates: false,
            is_underindented: false,
            last_scalar_end: 0,
        }
    }

    fn parse_with_options(text: &str, strict_indentation: bool) -> Option<Self> {
        let mut options = Options::default();
        options.strict_indentation = strict_indentation;
        options.bom_inside_document_as_content = true;
        options.set_emit_comments(false);

        let mut document = Self::from_root(Value::Map(Vec::new()));
        document.is_underindented = !strict_indentation;
        let mut anchors = HashMap::new();
        let mut aliased_bytes = 0;
        // The children parsed so far for each open collection. The first element holds the
        // documents.
        let mut stack = vec![Vec::new()];
        for event in Parser::new_from_str_with_options(text, options) {
            let (event, span) = event.ok()?;
            let value = match event {
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    document.has_unknown_tag |=
                        tag.as_ref().is_some_and(|tag| !tag.is_yaml_core_schema());
                    document.has_escaped_surrogates |=
                        matches!(style, ScalarStyle::DoubleQuoted { .. })
                            && span
                                .slice(text)
                                .is_some_and(|raw| raw.contains("\\ud8") || raw.contains("\\uD8"));
                    document.last_scalar_end = span.end.byte_offset()?;
                    let value = match (style, tag) {
                        (ScalarStyle::Plain { .. }, None) => Value::Plain(value.into_owned()),
                        _ => Value::Text(value.into_owned()),
                    };
                    if anchor_id != 0 {
                        anchors.insert(anchor_id, value.clone());
                    }
                    value
                }
                // No listed field is a collection, so only aliases of scalars are expanded.
                Event::Alias { anchor_id, .. } => {
                    let value = anchors.get(&anchor_id).cloned().unwrap_or(Value::Map(Vec::new()));
                    aliased_bytes += value.as_scalar_text().map_or(0, str::len);
                    (aliased_bytes <= MAX_ALIASED_BYTES).then_some(value)?
                }
                Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                    stack.push(Vec::new());
                    continue;
                }
                Event::SequenceEnd { .. } => Value::List(stack.pop()?),
                Event::MappingEnd { .. } => {
                    let pairs = into_pairs(stack.pop()?);
                    document.has_duplicate_key |= has_duplicate_key(&pairs);
                    Value::Map(pairs)
                }
                _ => continue,
            };
            stack.last_mut()?.push(value);
        }
        let mut roots = stack.pop()?;
        if let Some(root) = roots.pop() {
            document.root = root;
        }
        roots.is_empty().then_some(document)
    }
}

impl Value {
    pub fn get_pairs(&self) -> &[(String, Value)] {
        match self {
            Self::Map(pairs) => pairs,
            _ => &[],
        }
    }

    /// Returns the last value of `key`, unless it is null.
    pub fn get_value(&self, key: &str) -> Option<&Value> {
        let (_, value) = self.get_pairs().iter().rfind(|(name, _)| name == key)?;
        let is_null = matches!(value, Self::Plain(text) if is_null(text));
        (!is_null).then_some(value)
    }

    /// Returns a scalar's text without type conversion.
    pub fn as_scalar_text(&self) -> Option<&str> {
        match self {
            Self::Plain(text) | Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Returns the text of a scalar that YAML resolves to a string.
    pub fn as_string(&self) -> Option<&str> {
        match self {
            Self::Plain(text) if !is_plain_string(text) => None,
            _ => self.as_scalar_text(),
        }
    }

    pub fn as_boolean(&self) -> Option<bool> {
        match self {
            Self::Plain(text) => parse_boolean(text),
            _ => None,
        }
    }

    /// Whether Claude Code treats the value as true.
    pub fn is_truthy(&self) -> bool {
        self.as_scalar_text().is_some_and(is_truthy_text)
    }

    /// Converts the value to a string as JavaScript does.
    pub fn to_js_string(&self) -> String {
        match self {
            Self::Plain(text) => parse_boolean(text)
                .map(|value| value.to_string())
                .or_else(|| parse_number(text).map(|value| value.to_string()))
                .unwrap_or_else(|| text.clone()),
            Self::Text(text) => text.clone(),
            Self::List(items) => items.iter().map(Self::to_js_string).collect::<Vec<_>>().join(","),
            Self::Map(_) => "[object Object]".into(),
        }
    }

    fn unescape_control_chars(&mut self) {
        match self {
            Self::Plain(text) | Self::Text(text) => {
                let unescape_char = |c: char| {
                    u8::try_from(u32::from(c).wrapping_sub(CONTROL_ESCAPE_BASE))
                        .map_or(c, char::from)
                };
                *text = text.chars().map(unescape_char).collect();
            }
            Self::List(items) => items.iter_mut().for_each(Self::unescape_control_chars),
            Self::Map(pairs) => {
                pairs.iter_mut().for_each(|(_, value)| value.unescape_control_chars())
            }
        }
    }

    /// Returns the items of a list, or of a comma-separated scalar.
    pub fn list_items(&self) -> Vec<String> {
        let items: Vec<&str> = match self {
            Self::List(items) => items.iter().filter_map(Self::as_scalar_text).collect(),
            _ => self.as_scalar_text().map_or(Vec::new(), split_outside_brackets),
        };
        items.into_iter().map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()
    }
}

/// Whether `text` is `true`, `yes`, `on` or `1`, ignoring case.
pub(crate) fn is_truthy_text(text: &str) -> bool {
    ["true", "yes", "on", "1"].iter().any(|truthy| text.trim().eq_ignore_ascii_case(truthy))
}

/// Whether the unquoted scalar `text` resolves to a string.
pub(super) fn is_plain_string(text: &str) -> bool {
    !is_null(text) && parse_boolean(text).is_none() && parse_number(text).is_none()
}

/// Whether YAML forbids `c` unless it is escaped.
pub(super) fn is_unprintable(c: char) -> bool {
    c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}')
}

fn has_duplicate_key(pairs: &[(String, Value)]) -> bool {
    let mut keys = BTreeSet::new();
    !pairs.iter().all(|(key, _)| keys.insert(key))
}

fn escape_control_char(c: char) -> char {
    char::from_u32(CONTROL_ESCAPE_BASE + u32::from(c)).filter(|_| is_unprintable(c)).unwrap_or(c)
}

fn into_pairs(children: Vec<Value>) -> Vec<(String, Value)> {
    let mut pairs = Vec::with_capacity(children.len() / 2);
    let mut children = children.into_iter();
    pairs.extend(std::iter::from_fn(|| match children.next()? {
        Value::Plain(key) | Value::Text(key) => Some((key, children.next()?)),
        key => Some((key.to_js_string(), children.next()?)),
    }));
    pairs
}

/// Splits at commas, except those in `Bash(a, b)` or `*.{a,b}`.
fn split_outside_brackets(text: &str) -> Vec<&str> {
    let mut depth = 0usize;
    text.split(|c| {
        match c {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    })
    .collect()
}

fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

fn parse_boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "TRUE" => Some(true),
        "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

fn parse_number(text: &str) -> Option<f64> {
    let parse_radix = |prefix, radix| u32::from_str_radix(text.strip_prefix(prefix)?, radix).ok();
    // Rust, unlike YAML, parses `inf` and `nan` as numbers.
    let parse_decimal = || text.parse().ok().filter(|value: &f64| value.is_finite());
    parse_radix("0x", 16).or_else(|| parse_radix("0o", 8)).map(f64::from).or_else(parse_decimal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_lines_parse_as_the_yaml_parser_parses_them() {
        let symbols = [
            " ", " ", ":", "#", "-", "?", ",", "[", "}", "'", "\"", "&", "*", "!", "|", ">", "%",
            "@", "`", "\\", "é", "—", "中", "\t", "\r", "\n", "\n ", "\u{85}", "\u{a0}",
            "\u{2028}", "\u{feff}", "\u{7f}", " #", ": ", "---", "...", "1",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let mut plain_count = 0;
        for _ in 0..20_000 {
            let mut parts =
                vec!["a", ": ", "b", " c", "\n", ["a", "d"][random.usize(..2)], ": ", "e"];
            for _ in 0..random.usize(..4) {
                parts.insert(random.usize(..=parts.len()), symbols[random.usize(..symbols.len())]);
            }
            let text = parts.concat();
            if let Some(document) = Document::parse_plain_lines(&text) {
                assert_eq!(Some(document), Document::parse_any_syntax(&text), "{text:?}");
                plain_count += 1;
            }
        }
        assert!(plain_count > 5_000, "only {plain_count} texts were plain");
    }
}
