//! Reads a JSON object without the content of the objects inside it.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

/// An object whose nested objects are all empty. A generated plugin's manifest has thousands of
/// inline commands, which would take 2 KB each as values.
#[derive(Deserialize)]
pub(crate) struct ShallowObject(BTreeMap<String, ShallowValue>);

struct ShallowValue(Json);

struct ShallowVisitor;

impl From<ShallowObject> for Json {
    fn from(object: ShallowObject) -> Self {
        object.0.into_iter().map(|(key, value)| (key, value.0)).collect()
    }
}

impl<'de> Deserialize<'de> for ShallowValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShallowVisitor).map(Self)
    }
}

impl<'de> Visitor<'de> for ShallowVisitor {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Json, A::Error> {
        IgnoredAny.visit_map(entries).map(|_| Json::Object(Default::default()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Json, A::Error> {
        let elements = std::iter::from_fn(|| elements.next_element::<ShallowValue>().transpose());
        elements.map(|element| Ok(element?.0)).collect()
    }

    fn visit_str<E>(self, value: &str) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_content_of_nested_objects_is_dropped() {
        let text = r#"{"a": "x", "b": ["./y", {"c": 1}, -1, 2, 0.5], "d": {"e": {}}, "f": null, "g": true}"#;
        let actual = Json::from(serde_json::from_str::<ShallowObject>(text).unwrap());
        let expected =
            json!({"a": "x", "b": ["./y", {}, -1, 2, 0.5], "d": {}, "f": null, "g": true});
        assert_eq!(actual, expected);
    }
}
