//! The settings that keep a skill out of Gemini CLI's listing.

use serde_json::Value as Json;

use super::config::Config;
use super::listing::sanitize_name;
use crate::listing::context::ListingContext;

pub(super) fn find_switch(context: &ListingContext, name: &str) -> Option<&'static str> {
    let (config, name) = (Config::load_config(context), sanitize_name(name).to_lowercase());
    if config.get_last_value("/skills/enabled") == Some(&Json::Bool(false)) {
        return Some("`skills.enabled` is false in its settings");
    }
    let is_disabled = config.list_strings("/skills/disabled").any(|n| n.to_lowercase() == name);
    is_disabled.then_some("`skills.disabled` in its settings names it")
}
