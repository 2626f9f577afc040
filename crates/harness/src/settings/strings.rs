//! The strings of a settings file that can depend on a skill's install path.

use serde_json::Value;

use crate::lines::BOM;

/// Every key and string value of a JSON settings file, apart from grants to read or edit files,
/// which keep working when their files move. A file that is not JSON is one string.
pub fn list_non_grant_strings(text: &str) -> Vec<String> {
    let parsed = jsonc_parser::parse_to_serde_value::<Value>(
        text.trim_start_matches(BOM),
        &Default::default(),
    );
    let Ok(root) = parsed else { return vec![text.to_owned()] };
    let (mut strings, mut pending) = (Vec::new(), vec![root]);
    while let Some(value) = pending.pop() {
        match value {
            Value::String(rule) if FILE_RULES.iter().any(|tool| rule.starts_with(tool)) => {}
            Value::String(string) => strings.push(string),
            Value::Array(items) => pending.extend(items),
            Value::Object(object) => {
                for (key, value) in
                    object.into_iter().filter(|(key, _)| !GRANT_KEYS.contains(&&**key))
                {
                    strings.push(key);
                    pending.push(value);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
    strings
}

/// Claude Code's permission rules for files.
const FILE_RULES: [&str; 2] = ["Read(", "Edit("];
/// The keys below which Gemini CLI and OpenCode hold grants for files.
const GRANT_KEYS: [&str; 4] = ["includeDirectories", "external_directory", "read", "edit"];
