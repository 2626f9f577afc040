//! The data that `register.js` reads. Names are values, so none can act as code or as a key.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::json::format_json;
use crate::clients::claude::sanitize::sanitize_skill_description;
use crate::extension::{ExtensionRequest, LazyItem, PluginItemRule};
use crate::kind::ItemKind;
use crate::plugin::PluginItemState;

/// Relative to the plugin's directory. The client imports modules only, not JSON files.
pub(in crate::clients::claude) const FILE: &str = "hooks/table.js";
const MODULE_PREFIX: &str = "export default ";

#[derive(Default, Serialize, Deserialize)]
pub(in crate::clients::claude) struct FilterTable {
    pub stubs: BTreeSet<String>,
    pub rules: Vec<Rule>,
    /// A scope follows those that contain it.
    pub scopes: Vec<Scope>,
}

/// Its `rules` replace the earlier ones for the same items, in a session in `directory` or below.
#[derive(Serialize, Deserialize)]
pub(in crate::clients::claude) struct Scope {
    pub directory: Utf8PathBuf,
    pub rules: Vec<Rule>,
}

#[derive(Serialize, Deserialize)]
pub(in crate::clients::claude) struct Rule {
    pub target: Target,
    /// As the client lists it: `plugin:item` for a plugin's.
    pub name: String,
    pub action: Action,
    /// The other name to which a denied skill answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
    /// The text for `Action::Describe`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::clients::claude) enum Target {
    /// A skill, or a plugin's command.
    Skill,
    /// A user's command, over which a project's skill of the same name takes precedence.
    Command,
    Agent,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::clients::claude) enum Action {
    List,
    Describe,
    NameOnly,
    Unlist,
    /// Unlists it, and denies the model's calls.
    Manual,
    /// Unlists it, and denies all calls.
    Off,
}

impl Action {
    pub fn removes_entry(self) -> bool {
        matches!(self, Self::Unlist | Self::Manual | Self::Off)
    }
}

impl FilterTable {
    /// `None` if the filter is turned off or has nothing to change.
    pub fn from_request(request: &ExtensionRequest) -> Option<Self> {
        let mut rules = Vec::new();
        let mut scopes = BTreeMap::<&Utf8Path, Vec<Rule>>::new();
        // A skill's rule must replace that of a command with the same name.
        let mut items: Vec<_> = request.items.iter().filter(|item| item.is_installed).collect();
        items.sort_by_key(|item| item.kind != ItemKind::Command);
        for item in items {
            rules.push(Rule::from_lazy_item(item, Action::Unlist));
            for &directory in item.listed_in {
                scopes.entry(directory).or_default().push(Rule::from_lazy_item(item, Action::List));
            }
        }
        for plugin_rule in request.plugin_rules {
            rules.push(Rule::from_plugin_rule(plugin_rule, plugin_rule.state));
            for &(directory, state) in &plugin_rule.scope_states {
                scopes
                    .entry(directory)
                    .or_default()
                    .push(Rule::from_plugin_rule(plugin_rule, state));
            }
        }
        let scopes = scopes
            .into_iter()
            .map(|(directory, rules)| Scope { directory: directory.into(), rules });
        let stubs = request.stubs.iter().map(|&name| name.into()).collect();
        (request.filters_listing && !rules.is_empty()).then(|| Self {
            stubs,
            rules,
            scopes: scopes.collect(),
        })
    }

    pub fn from_module(text: &str) -> Option<Self> {
        serde_json::from_str(text.strip_prefix(MODULE_PREFIX)?).ok()
    }

    pub fn to_module(&self) -> String {
        format!("{MODULE_PREFIX}{}\n", format_json(self))
    }
}

impl Rule {
    fn from_lazy_item(item: &LazyItem, action: Action) -> Self {
        let (target, name) = match item.kind {
            ItemKind::Skill => (Target::Skill, item.name),
            ItemKind::Command => (Target::Command, item.name),
            ItemKind::Agent => (Target::Agent, item.declared_name.unwrap_or(item.name)),
        };
        Self { target, name: name.into(), action, alias: None, description: None }
    }

    fn from_plugin_rule(rule: &PluginItemRule, state: PluginItemState) -> Self {
        let name = &rule.item.name;
        let target = if rule.item.kind == ItemKind::Agent { Target::Agent } else { Target::Skill };
        let (action, description) = match state {
            PluginItemState::Listed if rule.description.is_none() => (Action::List, None),
            PluginItemState::Listed => (Action::Describe, rule.description),
            // An agent's entry needs a description, and only the model can start one.
            PluginItemState::NameOnly | PluginItemState::Manual if target == Target::Agent => {
                (Action::Describe, name.rsplit(':').next())
            }
            PluginItemState::NameOnly => (Action::NameOnly, None),
            PluginItemState::Unlisted => (Action::Unlist, None),
            PluginItemState::Manual => (Action::Manual, None),
            PluginItemState::Off => (Action::Off, None),
        };
        let is_denied = target == Target::Skill && matches!(action, Action::Manual | Action::Off);
        let qualify_name = |declared: &str| match name.rsplit_once(':') {
            Some((prefix, _)) if !declared.contains(':') => format!("{prefix}:{declared}"),
            _ => declared.to_owned(),
        };
        Self {
            target,
            name: name.clone(),
            action,
            alias: rule.declared_name.filter(|_| is_denied).map(qualify_name),
            description: description.map(sanitize_skill_description),
        }
    }
}
