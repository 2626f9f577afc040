//! One declarative edit to a JSON settings file.

use std::fmt;

use jsonc_parser::ast::Value;
use serde::{Deserialize, Serialize};

use super::document::as_string;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(tag = "edit", rename_all = "kebab-case")]
pub enum Edit {
    /// The array at `keys` contains `item`.
    Add { keys: Vec<String>, item: String },
    /// The object at `keys` maps `key` to `value`.
    Set { keys: Vec<String>, key: String, value: Scalar },
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Scalar {
    Boolean(bool),
    Text(String),
}

impl Edit {
    pub fn add_item(keys: &[&str], item: impl Into<String>) -> Self {
        Self::Add { keys: to_owned_keys(keys), item: item.into() }
    }

    pub fn set_key(keys: &[&str], key: impl Into<String>, value: impl Into<Scalar>) -> Self {
        Self::Set { keys: to_owned_keys(keys), key: key.into(), value: value.into() }
    }

    /// The edit as a plan shows it when it is reverted.
    pub fn format_removal(&self) -> String {
        match self {
            Self::Add { keys, item } => {
                format!("{} -= {}", format_key_path(keys), quote_json(item))
            }
            Self::Set { .. } => self.to_string(),
        }
    }

    /// Returns the key path of the array or object that the edit applies to.
    pub(crate) fn get_container_keys(&self) -> &[String] {
        let (Self::Add { keys, .. } | Self::Set { keys, .. }) = self;
        keys
    }

    /// Returns the item or key that identifies the edit's entry in its container.
    pub(super) fn get_label(&self) -> &str {
        let (Self::Add { item: label, .. } | Self::Set { key: label, .. }) = self;
        label
    }

    /// Whether `actual`, the value of the entry with the edit's label, equals the edit's value.
    pub(super) fn is_satisfied_by(&self, actual: &Value) -> bool {
        match self {
            Self::Add { item: text, .. } | Self::Set { value: Scalar::Text(text), .. } => {
                as_string(actual) == Some(text)
            }
            Self::Set { value: Scalar::Boolean(flag), .. } => {
                actual.as_boolean_lit().is_some_and(|actual| actual.value == *flag)
            }
        }
    }

    /// Formats the entry as JSON text.
    pub(super) fn format_entry(&self) -> String {
        match self {
            Self::Add { item, .. } => quote_json(item),
            Self::Set { key, value, .. } => format!("{}: {value}", quote_json(key)),
        }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Add { keys, item } => {
                write!(f, "{} += {}", format_key_path(keys), quote_json(item))
            }
            Self::Set { keys, key, value } => {
                write!(f, "{} = {value}", format_key_path(keys.iter().chain([key])))
            }
        }
    }
}

/// Formats the value as JSON.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean(flag) => flag.fmt(f),
            Self::Text(text) => f.write_str(&quote_json(text)),
        }
    }
}

impl From<bool> for Scalar {
    fn from(flag: bool) -> Self {
        Self::Boolean(flag)
    }
}

impl From<&str> for Scalar {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

pub(super) fn quote_json(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Formats `keys` as a dot-separated path for display, quoting keys where necessary.
pub(crate) fn format_key_path<'a>(keys: impl IntoIterator<Item = &'a String>) -> String {
    let is_plain = |key: &str| key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    let keys =
        keys.into_iter().map(|key| if is_plain(key) { key.clone() } else { quote_json(key) });
    keys.collect::<Vec<_>>().join(".")
}

fn to_owned_keys(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|&key| key.to_owned()).collect()
}
