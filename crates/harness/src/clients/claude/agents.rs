//! Claude Code's subagent listing, which has no description limit and no budget.

use indexmap::IndexMap;

use super::builtins;
use super::config::Config;
use super::description_format::{AGENT_FORMAT, PLUGIN_AGENT_FORMAT, TOOLS_PREFIX};
use super::dialect::DIALECT;
use super::item::DiscoveredItem;
use crate::frontmatter::{ClientFrontmatter, Value};
use crate::listing::collation::sort_by_collation;
use crate::listing::description_format::trim_js_whitespace;
use crate::listing::entry::ListingEntry;
use crate::listing::model::Listing;

/// Adds the agents in `items`, which is in ascending order of precedence, to `listing`.
pub(super) fn add_agents(items: Vec<DiscoveredItem>, config: &Config, listing: &mut Listing) {
    let mut entries_by_name = IndexMap::<String, ListingEntry>::new();
    for item in items {
        let file = item.file.clone();
        let frontmatter = file.read_frontmatter();
        let result = build_agent_entry(item, &frontmatter);
        // An agent directory may contain unrelated Markdown files; those are not reported as
        // rejected.
        let looks_like_agent =
            frontmatter.may_have_key("name") || frontmatter.has_key("description");
        let Some(mut entry) =
            (if looks_like_agent { listing.accept_or_reject(&file, result) } else { result.ok() })
        else {
            continue;
        };
        let find_root = |entry: &ListingEntry| {
            entry
                .path
                .ancestors()
                .find(|directory| directory.ends_with("agents"))
                .map(ToOwned::to_owned)
        };
        if let Some(previous) = entries_by_name
            .swap_remove(&entry.name)
            .filter(|previous| find_root(previous) == find_root(&entry))
        {
            entry.add_alternative(previous);
        }
        entries_by_name.insert(entry.name.clone(), entry);
    }
    let is_allowed = |name: &str| {
        let name = name.replace('\\', "\\\\").replace('(', "\\(").replace(')', "\\)");
        ["Agent", "Task"].iter().all(|tool| {
            !config.has_deny_rule(tool) && !config.has_deny_rule(&format!("{tool}({name})"))
        })
    };
    let builtin_agents = builtins::AGENTS
        .iter()
        .filter(|(name, _)| is_allowed(name) && !entries_by_name.contains_key(*name));
    listing.overhead_chars += builtin_agents.map(|(_, chars)| chars + 1).sum::<usize>();
    listing.agents =
        entries_by_name.into_values().filter(|agent| is_allowed(&agent.name)).collect();
    sort_by_collation(&mut listing.agents, |agent| &agent.name);
    // Non-ASCII names sort last, in byte order.
    listing.agents.sort_by_cached_key(|agent| (!agent.name.is_ascii()).then(|| agent.name.clone()));
}

/// The frontmatter's `name` replaces the last part of a plugin agent's name.
pub(super) fn read_plugin_agent_name(item: &DiscoveredItem) -> String {
    let frontmatter = item.file.read_frontmatter();
    let fields = frontmatter.get_client_fields(&DIALECT).ok();
    match (fields.and_then(|fields| fields.get_value("name")), item.name.rsplit_once(':')) {
        (Some(name), Some((prefix, _))) => format!("{prefix}:{}", name.to_js_string()),
        _ => item.name.clone(),
    }
}

fn build_agent_entry<'h>(
    mut item: DiscoveredItem,
    frontmatter: &'h ClientFrontmatter,
) -> Result<ListingEntry, &'h str> {
    let parse_result = frontmatter.get_client_fields(&DIALECT);
    let get_field = |key| parse_result.ok()?.get_value(key);
    let get_string =
        |key| get_field(key).and_then(Value::as_string).filter(|text| !text.is_empty());
    let description = if let Some((_, plugin)) = &item.plugin {
        item.name = read_plugin_agent_name(&item);
        let declared_description =
            ["description", "when_to_use", "when-to-use"].into_iter().find_map(|key| {
                let text =
                    get_field(key).filter(|value| value.as_scalar_text().is_some())?.to_js_string();
                Some(trim_js_whitespace(&text).to_owned()).filter(|text| !text.is_empty())
            });
        declared_description.unwrap_or_else(|| format!("Agent from {plugin} plugin"))
    } else {
        parse_result?;
        item.name = get_string("name").ok_or("no name")?.into();
        if item.name.contains(':') {
            return Err("colon in the name");
        }
        get_string("description").ok_or("no description")?.into()
    };
    let [allowed, denied] =
        ["tools", "disallowedTools"].map(|key| parse_tool_names(get_field(key)));
    let tools = match (allowed.is_empty(), denied.is_empty()) {
        (true, true) => "All tools".into(),
        (true, false) => format!("All tools except {}", denied.join(", ")),
        (false, _) => {
            let remaining_tools: Vec<&str> =
                allowed.iter().filter(|tool| !denied.contains(tool)).map(String::as_str).collect();
            if remaining_tools.is_empty() { "None".into() } else { remaining_tools.join(", ") }
        }
    };
    let (prefix, suffix) = (format!("- {}: ", item.name), format!("{TOOLS_PREFIX}{tools})"));
    let description_format = if item.plugin.is_some() { PLUGIN_AGENT_FORMAT } else { AGENT_FORMAT };
    Ok(item.to_entry([&prefix, &description, &suffix], description_format))
}

/// Splits `value` at commas and spaces outside parentheses. Returns an empty list, meaning all
/// tools, if a name is `*`.
fn parse_tool_names(value: Option<&Value>) -> Vec<String> {
    let mut names = Vec::new();
    for item in value.map(Value::list_items).unwrap_or_default() {
        let mut is_bracketed = false;
        let tokens = item.split(|c| {
            is_bracketed = c == '(' || is_bracketed && c != ')';
            matches!(c, ' ' | ',') && !is_bracketed
        });
        names.extend(tokens.filter(|token| !token.is_empty()).map(String::from));
    }
    if names.iter().any(|name| name == "*") { Vec::new() } else { names }
}
