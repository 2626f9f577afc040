//! The settings and frontmatter keys that keep a skill out of Claude Code's listing.

use super::config::Config;
use super::dialect::DIALECT;
use super::instructions::is_conditional;
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;

pub(super) fn find_switch(context: &ListingContext, file: &VisitedPath) -> Option<&'static str> {
    let (config, frontmatter) = (Config::load_config(context), file.read_frontmatter());
    let fields = frontmatter.get_client_fields(&DIALECT).ok();
    if config.has_deny_rule("Skill") {
        Some("`permissions.deny` in its settings has `Skill`")
    } else if !config.get_override(file.get_item_name()).is_listed() {
        Some("`skillOverrides` in its settings hides it")
    } else {
        let paths = fields?.get_value("paths")?;
        is_conditional(paths).then_some("`paths` defers it until a matching file is read")
    }
}
