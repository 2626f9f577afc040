//! The keys of Copilot CLI's user settings that affect its listing.

use serde::Deserialize;

use crate::listing::context::ListingContext;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Config {
    #[serde(alias = "skill_directories")]
    pub skill_directories: Vec<String>,
    /// Roots to skip. An entry must equal the root's path.
    pub ignored_skills_locations: Vec<String>,
    /// Compared case-sensitively.
    #[serde(alias = "disabled_skills")]
    pub disabled_skills: Vec<String>,
}

impl Config {
    pub fn load_config(context: &ListingContext) -> Self {
        let file = context.open_path(context.get_config_directory().join("settings.json"));
        file.and_then(|file| file.read_jsonc_settings()).unwrap_or_default()
    }
}
