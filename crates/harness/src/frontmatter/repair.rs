//! Helpers for the line-based rewrites that a client's dialect tries on invalid YAML.

use super::yaml::{Document, Value};

pub(crate) fn rewrite_lines(yaml: &str, mut rewrite: impl FnMut(&str) -> Option<String>) -> String {
    let lines: Vec<String> =
        yaml.lines().map(|line| rewrite(line).unwrap_or_else(|| line.into())).collect();
    lines.join("\n") + if yaml.ends_with('\n') { "\n" } else { "" }
}

pub(crate) fn parse_value(value: &str) -> Option<Value> {
    Document::parse_yaml(value).map(|parsed| parsed.root)
}

pub(crate) fn add_single_quotes(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
