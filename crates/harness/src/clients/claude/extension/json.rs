//! Serializes the values that the plugin's files embed.

use serde::Serialize;

pub(super) fn format_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every map key is a string")
}
