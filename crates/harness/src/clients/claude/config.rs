//! The settings and environment variables that affect Claude Code's listing.

use std::collections::{HashMap, HashSet};

use camino::Utf8PathBuf;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value as Json;

use super::description_format::format_skill_description;
use crate::frontmatter::is_truthy_text;
use crate::listing::context::ListingContext;
use crate::listing::description_format::DescriptionFormat;
use crate::listing::model::RejectedFile;
use crate::tokens::TokenRatio;

/// One settings file, or all of them merged. As in the client, one invalid value invalidates the
/// whole file.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Config {
    /// In listing order.
    pub enabled_plugins: IndexMap<String, Json>,
    pub disable_all_hooks: Option<bool>,
    skill_overrides: HashMap<String, Override>,
    skill_listing_max_desc_chars: Option<std::num::NonZeroUsize>,
    skill_listing_budget_fraction: Option<f64>,
    disable_bundled_skills: Option<bool>,
    permissions: Permissions,
    model: Option<String>,
    env: HashMap<String, Json>,
    /// Provides the variables that `env` does not set.
    #[serde(skip)]
    process_env: Option<crate::env::Env>,
    #[serde(skip)]
    pub rejected_files: Vec<RejectedFile>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Permissions {
    deny: HashSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Override {
    On,
    NameOnly,
    UserInvocableOnly,
    Off,
}

impl Override {
    pub fn is_listed(self) -> bool {
        matches!(self, Self::On | Self::NameOnly)
    }
}

/// Returns the user's settings file, then the project's, in ascending order of precedence.
pub(super) fn list_settings_paths(context: &ListingContext) -> Vec<Utf8PathBuf> {
    let mut paths = vec![context.get_config_directory().join("settings.json")];
    paths.extend(context.get_cwd().map(|cwd| cwd.join(".claude/settings.json")));
    let checkout = context.find_main_checkout().or(context.find_git_root().map(Into::into));
    let local_directories = context.get_cwd().into_iter().chain(checkout.as_deref());
    paths.extend(local_directories.map(|directory| directory.join(".claude/settings.local.json")));
    paths
}

impl Config {
    pub fn load_config(context: &ListingContext) -> Self {
        let mut merged = Self { process_env: Some(context.env.clone()), ..Self::default() };
        for file in list_settings_paths(context).iter().filter_map(|path| context.open_path(path)) {
            match file.read_settings().and_then(Self::validate_config) {
                Ok(config) => merged.merge_config(config),
                Err(reason) => merged.rejected_files.push(RejectedFile::new(&file, &reason)),
            }
        }
        let model =
            context.query.model.map(String::from).or(merged.get_variable("ANTHROPIC_MODEL"));
        Self { model: model.or(merged.model), ..merged }
    }

    pub fn get_override(&self, name: &str) -> Override {
        self.find_override(name).unwrap_or(Override::On)
    }

    /// The value that `skillOverrides` has for `name`, if any.
    pub fn find_override(&self, name: &str) -> Option<Override> {
        self.skill_overrides.get(name).copied()
    }

    pub fn has_deny_rule(&self, rule: &str) -> bool {
        self.permissions.deny.contains(rule)
    }

    pub fn has_builtins(&self) -> bool {
        self.disable_bundled_skills != Some(true)
            && !self.is_variable_enabled("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS")
    }

    pub fn get_description_limit(&self) -> usize {
        self.skill_listing_max_desc_chars.map_or(1536, Into::into)
    }

    pub fn get_description_format(&self) -> DescriptionFormat {
        DescriptionFormat::Limited {
            format: format_skill_description,
            max_length: self.get_description_limit(),
        }
    }

    pub fn get_token_ratio(&self) -> TokenRatio {
        // Claude Code treats an unknown model as a recent one.
        TokenRatio::from_model(&format!("claude-{}", self.model.as_deref().unwrap_or_default()))
    }

    pub fn get_context_tokens(&self) -> usize {
        let requests_1m_context = self.model.as_ref().is_some_and(|model| model.ends_with("[1m]"));
        let is_large = requests_1m_context || self.get_token_ratio() == TokenRatio::CONSERVATIVE;
        if is_large && !self.is_variable_enabled("CLAUDE_CODE_DISABLE_1M_CONTEXT") {
            1_000_000
        } else {
            200_000
        }
    }

    /// Returns the maximum display width of the whole listing for a context window of
    /// `context_tokens`.
    pub fn compute_budget(&self, context_tokens: usize) -> usize {
        let configured_width = self
            .get_variable("SLASH_COMMAND_TOOL_CHAR_BUDGET")
            .and_then(|width| width.parse().ok());
        let chars_per_token =
            if self.get_token_ratio() == TokenRatio::CONSERVATIVE { 3.0 } else { 4.0 };
        let default_width = context_tokens as f64
            * chars_per_token
            * self.skill_listing_budget_fraction.unwrap_or(0.01);
        configured_width.filter(|&width| width > 0).unwrap_or(default_width as usize)
    }

    fn validate_config(self) -> Result<Self, String> {
        let fraction = self.skill_listing_budget_fraction;
        let is_valid = fraction.is_none_or(|fraction| fraction > 0.0 && fraction <= 1.0);
        let reason = "`skillListingBudgetFraction` is not above 0 and at most 1";
        is_valid.then_some(self).ok_or_else(|| reason.into())
    }

    fn merge_config(&mut self, overrides: Self) {
        self.enabled_plugins.extend(overrides.enabled_plugins);
        self.skill_overrides.extend(overrides.skill_overrides);
        self.permissions.deny.extend(overrides.permissions.deny);
        self.env.extend(overrides.env);
        self.disable_all_hooks = overrides.disable_all_hooks.or(self.disable_all_hooks);
        self.model = overrides.model.or(self.model.take());
        self.disable_bundled_skills =
            overrides.disable_bundled_skills.or(self.disable_bundled_skills);
        self.skill_listing_max_desc_chars =
            overrides.skill_listing_max_desc_chars.or(self.skill_listing_max_desc_chars);
        self.skill_listing_budget_fraction =
            overrides.skill_listing_budget_fraction.or(self.skill_listing_budget_fraction);
    }

    fn get_variable(&self, name: &str) -> Option<String> {
        let Some(value) = self.env.get(name) else {
            return self.process_env.as_ref()?.get_var(name).map(String::from);
        };
        Some(value.as_str().map_or_else(|| value.to_string(), String::from))
            .filter(|text| !text.is_empty())
    }

    fn is_variable_enabled(&self, name: &str) -> bool {
        self.get_variable(name).is_some_and(|value| is_truthy_text(&value))
    }
}
