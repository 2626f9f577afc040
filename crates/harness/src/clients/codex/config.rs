//! The keys of Codex's `config.toml` that affect its listing.

use std::collections::{BTreeMap, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use skillc_disk::Snapshot;

use super::budget::BYTES_PER_TOKEN;
use super::layers;
use crate::listing::context::ListingContext;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    pub project_doc_max_bytes: Option<usize>,
    pub project_doc_fallback_filenames: Vec<String>,
    model: String,
    model_context_window: Option<usize>,
    features: Features,
    skills: SkillsConfig,
    plugins: BTreeMap<String, PluginConfig>,
    /// The index in `skills.config` of the last rule for each name and for each canonical path.
    #[serde(skip)]
    last_rule_indexes: (HashMap<String, usize>, HashMap<Utf8PathBuf, usize>),
}

#[derive(Default, Deserialize)]
struct Features {
    omit_skill_descriptions: Option<bool>,
    plugins: Option<bool>,
}

#[derive(Deserialize)]
struct PluginConfig {
    enabled: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SkillsConfig {
    include_instructions: Option<bool>,
    max_context_tokens: Option<usize>,
    bundled: SkillRule,
    config: Vec<SkillRule>,
}

#[derive(Default, Deserialize)]
struct SkillRule {
    name: Option<String>,
    path: Option<String>,
    enabled: Option<bool>,
}

impl Config {
    /// Parses `config.toml` in `config_directory`. Returns the defaults if it is missing or
    /// invalid.
    pub fn parse_file(snapshot: &Snapshot, config_directory: &Utf8Path) -> Self {
        layers::read_table(snapshot, config_directory).try_into().unwrap_or_default()
    }

    pub fn load_config(context: &ListingContext) -> Self {
        let config_directory = context.get_config_directory();
        let mut config: Self = layers::merge_layers(context).try_into().unwrap_or_default();
        if let Some(model) = context.query.model {
            config.model = model.into();
        }
        let (by_name, by_file) = &mut config.last_rule_indexes;
        for (index, rule) in config.skills.config.iter().enumerate() {
            match (&rule.name, &rule.path) {
                (Some(name), None) => by_name.insert(name.trim().into(), index),
                (None, Some(path)) => {
                    let path = config_directory.join(context.env.expand_tilde(path));
                    by_file.insert(
                        context
                            .open_path(&path)
                            .map_or(path, |file| file.get_canonical_path().into()),
                        index,
                    )
                }
                _ => None,
            };
        }
        config
    }

    pub fn is_listing_enabled(&self) -> bool {
        self.skills.include_instructions != Some(false)
    }

    pub fn sends_descriptions(&self) -> bool {
        self.features.omit_skill_descriptions == Some(false)
    }

    /// Yields the id of each configured plugin, and whether it is enabled.
    pub fn list_plugins(&self) -> impl Iterator<Item = (&str, bool)> {
        let plugins = self.plugins.iter().filter(|_| self.features.plugins != Some(false));
        plugins.map(|(id, plugin)| (id.as_str(), plugin.enabled != Some(false)))
    }

    /// Returns the character count of the guidance that is sent if any plugin is enabled.
    pub fn get_plugin_guidance_chars(&self) -> usize {
        if self.model == "gpt-5.5" { 1014 } else { 0 }
    }

    pub fn has_builtins(&self) -> bool {
        self.skills.bundled.enabled != Some(false)
    }

    pub fn is_skill_enabled(&self, name: &str, canonical_path: &Utf8Path) -> bool {
        let (by_name, by_file) = &self.last_rule_indexes;
        let last_index = by_name.get(name).max(by_file.get(canonical_path));
        last_index.is_none_or(|&index| self.skills.config[index].enabled != Some(false))
    }

    pub fn get_context_tokens(&self) -> usize {
        let (default_tokens, max_tokens) = match self.model.as_str() {
            "gpt-6.2-sol" | "gpt-6.1-sol" | "gpt-6.1-terra" => (500_000, 872_000),
            "gpt-daybreak-red-latest" => (372_000, 372_000),
            "gpt-5.5" => (272_000, 272_000),
            _ => (272_000, 872_000),
        };
        self.model_context_window.map_or(default_tokens, |tokens| tokens.min(max_tokens))
    }

    pub fn compute_budget_tokens(&self, context_tokens: usize) -> usize {
        self.skills.max_context_tokens.map_or(context_tokens / 50, |tokens| tokens.min(10_000))
    }

    /// Returns the character count of the text around the listing, excluding the table of roots.
    pub fn get_fixed_chars(&self) -> usize {
        match (self.model == "gpt-5.5", self.sends_descriptions()) {
            (false, false) => 339,
            (false, true) => 353,
            (true, false) => 2872,
            (true, true) => 2907,
        }
    }

    /// Returns the budget tokens used by a table of roots of `table_bytes`: its cost above that of
    /// the preamble without a table.
    pub fn compute_table_tokens(&self, table_bytes: usize) -> usize {
        let (preamble_bytes, plain_tokens) =
            if self.sends_descriptions() { (310, 113) } else { (296, 110) };
        (preamble_bytes + table_bytes).div_ceil(BYTES_PER_TOKEN).saturating_sub(plain_tokens)
    }
}
