//! JSON parsing that is as lenient as the clients' JavaScript.

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// JSON that preserves key order. The last of duplicate keys takes precedence, whereas
/// deserializing a struct would fail.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum OrderedJson {
    Object(IndexMap<String, OrderedJson>),
    Other(Value),
}

impl OrderedJson {
    pub fn deserialize_into<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(&serde_json::to_string(self)?)
    }
}

/// Returns `value` if it is a string, and otherwise the empty string.
pub(crate) fn get_string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Returns the items of `value` if it is an array, and otherwise an empty slice.
pub(crate) fn get_items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the items of `value` if it is an array, and otherwise a slice of just `value`.
pub(crate) fn as_value_slice(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
