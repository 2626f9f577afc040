//! The model of `extension/register.js`, which rewrites the listings after the client's budget.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use serde_json::Value as Json;

use super::config::{Config, Override};
use super::description_format::TOOLS_PREFIX;
use super::extension;
use super::extension::table::{self, Action, FilterTable, Rule, Target};
use crate::kind::ItemKind;
use crate::listing::context::ListingContext;
use crate::listing::entry::ListingEntry;
use crate::listing::filter::ListingFilter;
use crate::listing::model::Listing;
use crate::listing::status::EntryStatus;

/// The length of the sentence that the mod appends to a listing that it changes.
pub(super) const NOTE_CHARS: usize = 72;

pub(super) const MANAGED_SETTINGS_FILES: [&str; 2] = [
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
];
/// JSON pointers to the managed settings that block a user's mods.
const MANAGED_BLOCKS: [&str; 3] = [
    "/disableAllHooks",
    "/allowManagedHooksOnly",
    "/pluginConfigs/cc-plugin-sec-default@builtin/options/allowManagedModsOnly",
];

/// The table as it applies in one working directory. The default changes nothing.
#[derive(Default)]
pub(super) struct Filter {
    stubs: BTreeSet<String>,
    /// The rules for skills and commands, by name, except `Action::List`.
    skill_rules: HashMap<String, Rule>,
    agent_rules: HashMap<String, Rule>,
}

/// One entry of the skill listing.
pub(super) struct Line<'a> {
    pub name: &'a str,
    /// The entry without its description.
    pub label: Cow<'a, str>,
    pub sent: Cow<'a, str>,
    /// The entry with each description that the client reports to a mod under its name.
    pub reported: Vec<String>,
}

/// What a [`Line`] has beyond its `ListingEntry`.
pub(super) struct LineDetails {
    /// In bytes, at the start of the entry's text.
    pub label_length: usize,
    pub reported: Vec<String>,
}

impl<'a> Line<'a> {
    pub fn new(
        entry: &'a ListingEntry,
        LineDetails { label_length, reported }: LineDetails,
    ) -> Self {
        let (label, sent) = (entry.text[..label_length].into(), entry.text.as_str().into());
        Self { name: &entry.name, label, sent, reported }
    }
}

impl Filter {
    /// Reads the installed table, and records its state in `listing.filter`.
    pub fn load_table(scan: &ListingContext, config: &Config, listing: &mut Listing) -> Self {
        let path = scan.get_config_directory().join(extension::DIRECTORY).join(table::FILE);
        let Some(file) = scan.open_path(path).filter(|_| scan.candidate.is_none()) else {
            return Self::default();
        };
        let Some(table) = file.read_text().and_then(|text| FilterTable::from_module(&text)) else {
            return Self::default();
        };
        if let Some(setting) = find_blocking_setting(scan, config) {
            listing.filter = Some(ListingFilter::Blocked { setting });
            return Self::default();
        }
        let FilterTable { stubs, rules, scopes } = table;
        let checkout = scan.find_main_checkout();
        let directories: Vec<_> = scan.get_cwd().into_iter().chain(checkout.as_deref()).collect();
        let scopes = scopes.into_iter().filter(|scope| {
            directories.iter().any(|directory| directory.starts_with(&scope.directory))
        });
        let mut filter = Self { stubs, ..Self::default() };
        for rule in rules.into_iter().chain(scopes.flat_map(|scope| scope.rules)) {
            let rules = match rule.target {
                Target::Agent => &mut filter.agent_rules,
                Target::Skill | Target::Command => &mut filter.skill_rules,
            };
            rules.insert(rule.name.clone(), rule);
        }
        filter.skill_rules.retain(|name, rule| match rule.action {
            Action::Unlist => config.find_override(name) != Some(Override::On),
            action => action != Action::List,
        });
        let written_at = file.get_modification_time();
        listing.filter = Some(ListingFilter::Active { removed: Vec::new(), written_at });
        filter
    }

    /// Drops the rule for the user's command `name`, since another item takes precedence over it.
    pub fn exempt_shadowed_command(&mut self, name: &str) {
        if self.skill_rules.get(name).is_some_and(|rule| rule.target == Target::Command) {
            self.skill_rules.remove(name);
        }
    }

    pub fn get_skill_action(&self, name: &str) -> Action {
        self.skill_rules.get(name).map_or(Action::List, |rule| rule.action)
    }

    pub fn removes_skill(&self, name: &str) -> bool {
        self.get_skill_action(name).removes_entry()
    }

    /// Applies the rules to the user's and the plugins' agents. A project's agent stays.
    pub fn filter_agents(&self, scan: &ListingContext, listing: &mut Listing) {
        let user_roots = scan.list_global_roots(ItemKind::Agent);
        let mut needs_note = false;
        listing.agents.retain_mut(|agent| {
            let is_users = user_roots.iter().any(|root| agent.path.starts_with(root));
            let rule = self.agent_rules.get(&agent.name);
            let Some(rule) = rule.filter(|_| is_users || agent.plugin.is_some()) else {
                return true;
            };
            if let Some((description, start)) =
                rule.description.as_ref().zip(agent.text.rfind(TOOLS_PREFIX))
            {
                let text = format!("- {}: {description}{}", agent.name, &agent.text[start..]);
                agent.set_rewritten_text(EntryStatus::Full, text);
            }
            needs_note |= rule.action == Action::Unlist;
            !rule.action.removes_entry()
        });
        if needs_note {
            listing.overhead_chars += "\n".len() + NOTE_CHARS;
        }
    }

    /// Rewrites the `lines` that have a rule. Then restores the description of every stub, and of
    /// others in order while the freed length lasts. Returns whether one is still truncated.
    pub fn rewrite_lines(&self, lines: &mut [Line]) -> bool {
        let measure = |text: &str| text.encode_utf16().count();
        let (mut previous_length, mut new_length, mut kept) = (0, 0, Vec::new());
        for line in lines {
            let Some(rule) = self.skill_rules.get(line.name) else {
                kept.push(line);
                continue;
            };
            previous_length += measure(&line.sent) + 1;
            line.sent = match &rule.description {
                Some(description) => format!("{}: {description}", line.label).into(),
                None => format!("- {}", line.name).into(),
            };
            new_length += if rule.action.removes_entry() { 0 } else { measure(&line.sent) + 1 };
        }
        let mut freed_length = previous_length.saturating_sub(new_length);
        kept.sort_by_key(|line| !self.stubs.contains(line.name));
        let mut is_any_truncated = false;
        for line in kept {
            let is_bare = line.sent == line.label;
            let prefix = if is_bare { Some(&*line.sent) } else { line.sent.strip_suffix('…') };
            let Some(prefix) =
                prefix.filter(|_| line.reported.iter().all(|full| *full != line.sent))
            else {
                continue;
            };
            let matches: Vec<_> =
                line.reported.iter().filter(|full| full.starts_with(prefix)).collect();
            let get_added_length = |full: &str| measure(full).saturating_sub(measure(&line.sent));
            match matches[..] {
                [full]
                    if self.stubs.contains(line.name) || get_added_length(full) <= freed_length =>
                {
                    freed_length = freed_length.saturating_sub(get_added_length(full));
                    line.sent = full.clone().into();
                }
                _ => is_any_truncated |= !is_bare,
            }
        }
        is_any_truncated
    }
}

fn find_blocking_setting(scan: &ListingContext, config: &Config) -> Option<&'static str> {
    if config.disable_all_hooks == Some(true) {
        return Some("disableAllHooks");
    }
    if config.enabled_plugins.get(extension::ID) == Some(&false.into()) {
        return Some("enabledPlugins");
    }
    let mut files =
        MANAGED_SETTINGS_FILES.iter().filter_map(|path| scan.open_path(path)?.read_json::<Json>());
    let pointer = files.find_map(|settings| {
        MANAGED_BLOCKS.into_iter().find(|pointer| settings.pointer(pointer) == Some(&true.into()))
    })?;
    pointer.rsplit('/').next()
}
