//! Claude Code's listing of skills and commands.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::config::{Config, Override};
use super::dialect::DIALECT;
use super::filter::{Filter, LineDetails};
use super::item::DiscoveredItem;
use super::{agents, budget, builtins, discover, instructions};
use crate::frontmatter::{Frontmatter, Value};
use crate::kind::ItemKind;
use crate::listing::context::ListingContext;
use crate::listing::description_format::{DescriptionFormat, trim_js_whitespace};
use crate::listing::entry::ListingEntry;
use crate::listing::model::{Listing, RejectedFile};

pub(super) fn build_listing(context: &ListingContext) -> Listing {
    let config = Config::load_config(context);
    let mut listing = context.create_empty_listing(config.get_context_tokens());
    listing.ratio = config.get_token_ratio();
    if context.candidate.is_none() {
        listing.rejected.clone_from(&config.rejected_files);
    }
    listing.instructions = instructions::collect_files(context);
    let (items, agents) = discover::discover_items(context, &config);
    agents::add_agents(agents, &config, &mut listing);
    let mut filter = Filter::load_table(context, &config, &mut listing);
    filter.filter_agents(context, &mut listing);
    if config.has_deny_rule("Skill") {
        return listing;
    }

    let mut used_names: HashSet<Cow<str>> =
        items.iter().map(|item| item.name.as_str().into()).collect();
    used_names.extend(builtins::list_command_names(&config).map(Cow::from));
    let mut listed_names = HashSet::with_capacity(items.len());
    let summaries = listing.filter.as_ref().map(|_| collect_summaries(&items)).unwrap_or_default();
    let mut details = Vec::with_capacity(items.len());
    listing.entries.reserve_exact(items.len());
    for item in &items {
        let alias = parse_alias(item).filter(|alias| used_names.insert(alias.clone().into()));
        let is_name_shared = summaries.get(&item.name).is_some_and(|texts| texts.len() > 1);
        let is_shadowing = alias.is_some() || is_name_shared;
        if !listed_names.contains(&item.name)
            && let Some((entry, line_details)) =
                build_entry(item, alias, &summaries, &config, &mut listing)
        {
            if is_shadowing {
                filter.exempt_shadowed_command(&item.name);
            }
            listed_names.insert(&item.name);
            listing.entries.push(entry);
            details.push(line_details);
        }
    }
    let builtin_skills = builtins::list_skills(&config)
        .filter(|skill| !listed_names.contains(&skill.name.to_owned()));
    let builtin_skills = builtin_skills.collect();
    drop((used_names, listed_names, summaries));
    drop(items);
    budget::apply_budget(context, &config, &filter, details, builtin_skills, &mut listing);
    listing
}

/// An item's entry before the budget, unless it is hidden or refused.
fn build_entry(
    item: &DiscoveredItem,
    alias: Option<String>,
    summaries: &HashMap<String, Vec<String>>,
    config: &Config,
    listing: &mut Listing,
) -> Option<(ListingEntry, LineDetails)> {
    let DiscoveredItem { name, file, .. } = item;
    let frontmatter = file.read_frontmatter();
    let parse_result = frontmatter.get_client_fields(&DIALECT);
    let get_field = |key| parse_result.ok()?.get_value(key);
    // Overrides do not apply to plugin items, and `paths` defers only non-plugin skills.
    let setting = if item.plugin.is_some() { Override::On } else { config.get_override(name) };
    let is_deferred = item.plugin.is_none()
        && item.kind == ItemKind::Skill
        && get_field("paths").is_some_and(instructions::is_conditional);
    if is_deferred
        || !setting.is_listed()
        || get_field("disable-model-invocation").is_some_and(Value::is_truthy)
        || (parse_result.is_err() && is_user_only_after_blank_lines(item))
    {
        return None;
    }
    if name.contains(['<', '>']) {
        listing.reject_file(file, "angle bracket in the name");
        return None;
    }
    if item.kind == ItemKind::Skill && frontmatter.file_bytes > 1_000_000 {
        listing.reject_file(file, "file over 1 MB");
        return None;
    }

    let declared_description = read_description(item);
    let when_to_use =
        get_field("when_to_use").map(Value::to_js_string).filter(|text| !text.is_empty());
    if item.plugin.is_some() && declared_description.is_none() && when_to_use.is_none() {
        listing.reject_file(file, parse_result.err().unwrap_or("no description"));
        return None;
    }
    if declared_description.is_none() && frontmatter.may_have_key("description") {
        let misparsed = RejectedFile::new(file, parse_result.err().unwrap_or("`---` in a value"));
        listing.rejected.push(RejectedFile { is_listed: true, ..misparsed });
    }
    let mut description = read_summary(item);
    description.extend(when_to_use.iter().flat_map(|when_to_use| [" - ", when_to_use]));

    let summaries = summaries.get(alias.as_ref().unwrap_or(name));
    let summaries = summaries.filter(|_| setting != Override::NameOnly).into_iter().flatten();
    let (name_only_line, separator, description_format) = match (setting, alias) {
        (Override::NameOnly, _) => (format!("- {name}"), "", DescriptionFormat::Omitted),
        (_, Some(alias)) => (format!("- {name} ({alias})"), ": ", config.get_description_format()),
        (_, None) => (format!("- {name}"), ": ", config.get_description_format()),
    };
    let entry = item
        .to_entry([&format!("{name_only_line}{separator}"), &description, ""], description_format);
    let reported: BTreeSet<_> = summaries
        .map(|text| {
            format!("{name_only_line}{separator}{}", description_format.format_description(text).0)
        })
        .collect();
    let reported = reported.into_iter().collect();
    Some((entry, LineDetails { label_length: name_only_line.len(), reported }))
}

/// Of a frontmatter that follows blank lines, the client applies `disable-model-invocation` alone.
fn is_user_only_after_blank_lines(item: &DiscoveredItem) -> bool {
    let text = item.file.read_text().filter(|text| text.starts_with(char::is_whitespace));
    text.is_some_and(|text| Frontmatter::parse_text(text.trim_start()).is_user_only())
}

/// The frontmatter's `description`, unless it is empty.
fn read_description(item: &DiscoveredItem) -> Option<String> {
    let frontmatter = item.file.read_frontmatter();
    let value = frontmatter.get_client_fields(&DIALECT).ok()?.get_value("description")?;
    value.as_scalar_text()?;
    Some(trim_js_whitespace(&value.to_js_string()).to_owned()).filter(|text| !text.is_empty())
}

/// The description or its fallback, without `when_to_use`.
fn read_summary(item: &DiscoveredItem) -> String {
    let unnamed = match (item.kind, &item.plugin) {
        (ItemKind::Skill, None) => "Skill",
        (ItemKind::Skill, Some(_)) => "Plugin skill",
        (_, None) => "Custom command",
        (_, Some(_)) => "Plugin command",
    };
    read_description(item).unwrap_or_else(|| {
        item.file.read_frontmatter().get_derived_description(&DIALECT).unwrap_or(unnamed).to_owned()
    })
}

/// The summaries that the client reports to a mod, by declared name even if that is no valid alias.
fn collect_summaries(items: &[DiscoveredItem]) -> HashMap<String, Vec<String>> {
    let mut summaries = HashMap::<_, Vec<_>>::new();
    for item in items {
        let name = read_declared_name(item).map(|declared| qualify_name(item, declared));
        let name = name.flatten().unwrap_or_else(|| item.name.clone());
        summaries.entry(name).or_default().push(read_summary(item));
    }
    summaries
}

fn read_declared_name(item: &DiscoveredItem) -> Option<String> {
    let name = item
        .file
        .read_frontmatter()
        .get_client_fields(&DIALECT)
        .ok()?
        .get_value("name")?
        .to_js_string();
    Some(name).filter(|name| !name.is_empty())
}

/// Returns the alias in the frontmatter's `name` key, if it is well-formed.
fn parse_alias(item: &DiscoveredItem) -> Option<String> {
    let is_well_formed =
        |name: &String| name.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c));
    qualify_name(item, read_declared_name(item).filter(is_well_formed)?)
}

/// `declared` with the prefix of the item's plugin. A user's command has no declared name.
fn qualify_name(item: &DiscoveredItem, declared: String) -> Option<String> {
    match &item.plugin {
        Some((_, prefix)) if !declared.starts_with(&format!("{prefix}:")) => {
            Some(format!("{}:{declared}", item.name.rsplit_once(':')?.0))
        }
        None if item.kind == ItemKind::Command => None,
        _ => Some(declared),
    }
}
