//! Qwen Code's settings, merged as the client merges them.

use std::collections::HashSet;

use camino::Utf8Path;
use serde_json::Value as Json;
use skillc_disk::Snapshot;

use crate::json::as_value_slice;

/// The user's settings, then the project's.
pub(super) struct Config(Vec<Json>);

impl Config {
    pub fn load_config(
        snapshot: &Snapshot,
        config_directory: &Utf8Path,
        project: Option<&Utf8Path>,
    ) -> Self {
        let parse_file = |directory: &Utf8Path| {
            let text = snapshot.read_text(&directory.join("settings.json"))?;
            jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()
        };
        let project_settings = project.and_then(|project| parse_file(&project.join(".qwen")));
        Self(parse_file(config_directory).into_iter().chain(project_settings).collect())
    }

    pub fn get_last_value(&self, pointer: &str) -> Option<&Json> {
        self.0.iter().rev().find_map(|file| file.pointer(pointer))
    }

    /// Returns the string or strings at the JSON pointer `pointer` in all settings files.
    pub fn list_strings(&self, pointer: &str) -> impl Iterator<Item = &str> {
        let values = self.0.iter().filter_map(move |file| file.pointer(pointer));
        values.flat_map(as_value_slice).filter_map(Json::as_str)
    }

    /// Returns the names of the disabled skills, in lower case.
    pub fn collect_disabled_names(&self) -> HashSet<String> {
        let collect_names = |pointer| -> HashSet<String> {
            self.list_strings(pointer).map(|name| name.trim().to_lowercase()).collect()
        };
        let disabled_by_default =
            &collect_names("/skills/defaultDisabled") - &collect_names("/skills/enabled");
        &collect_names("/skills/disabled") | &disabled_by_default
    }
}
