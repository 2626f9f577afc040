//! The settings that keep a skill out of Codex's listing.

use super::config::Config;
use super::listing::allows_implicit_use;
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;

pub(super) fn find_switch(
    context: &ListingContext,
    file: &VisitedPath,
    name: &str,
) -> Option<&'static str> {
    let config = Config::load_config(context);
    if !config.is_listing_enabled() {
        Some("`skills.include_instructions` is false in config.toml")
    } else if !config.is_skill_enabled(name, file.get_canonical_path()) {
        Some("`skills.config` in config.toml disables it")
    } else {
        (!allows_implicit_use(context, file))
            .then_some("`allow_implicit_invocation` is false in its agents/openai.yaml")
    }
}
