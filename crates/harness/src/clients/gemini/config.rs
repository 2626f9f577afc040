//! Gemini CLI's settings, parsed as the client parses them.

use serde_json::Value as Json;

use crate::json::as_value_slice;
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;

/// The user's settings, then the project's.
pub(super) struct Config(Vec<Json>);

impl Config {
    pub fn load_config(context: &ListingContext) -> Self {
        let directories = std::iter::once(context.get_config_directory())
            .chain(context.get_cwd().map(|cwd| cwd.join(".gemini")));
        let mut files: Vec<VisitedPath> = directories
            .filter_map(|directory| context.open_path(directory.join("settings.json")))
            .collect();
        files.dedup_by(|a, b| a.get_canonical_path() == b.get_canonical_path());
        Self(files.iter().filter_map(VisitedPath::read_jsonc_settings).collect())
    }

    pub fn get_last_value(&self, pointer: &str) -> Option<&Json> {
        self.0.iter().rev().find_map(|file| file.pointer(pointer))
    }

    /// Returns the string or strings at the JSON pointer `pointer` in all settings files.
    pub fn list_strings(&self, pointer: &str) -> impl Iterator<Item = &str> {
        let values = self.0.iter().filter_map(move |file| file.pointer(pointer));
        values.flat_map(as_value_slice).filter_map(Json::as_str)
    }
}
