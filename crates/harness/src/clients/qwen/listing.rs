//! Qwen Code's skill listing.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::config::Config;
use super::dialect::{DIALECT, is_user_only, is_valid_name};
use super::invocable::Invocable;
use super::{commands, instructions};
use crate::frontmatter::{ClientFrontmatter, Value};
use crate::kind::ItemKind;
use crate::listing::collation::sort_by_collation;
use crate::listing::context::ListingContext;
use crate::listing::description_format::{DescriptionFormat, escape_xml, trim_js_whitespace};
use crate::listing::entry::ListingEntry;
use crate::listing::model::Listing;
use crate::listing::status::EntryStatus;
use crate::listing::walk::VisitedPath;

/// The built-in skills, with the lengths of their entries.
pub(super) const BUILTINS: [(&str, usize); 12] = [
    ("agent-delegation", 236),
    ("batch", 243),
    ("dataviz", 374),
    ("extension-creator", 198),
    ("goal-draft", 203),
    ("loop", 346),
    ("qc-helper", 197),
    ("review", 310),
    ("simplify", 181),
    ("stuck", 173),
    ("workflow-authoring", 217),
    ("workflow-creator", 201),
];
/// The heading and the tags around the entries.
const FIXED_CHARS: usize = 249;
/// Above this many UTF-16 code units, the client sends only the first line of each description.
const MAX_UNTRIMMED_LENGTH: usize = 8_000;

/// Whether the model sees a valid skill in the first request.
#[derive(PartialEq)]
enum Visibility {
    Listed,
    /// Listed once the agent opens a file that matches its `paths`.
    Conditional,
    UserOnly,
}

pub(super) fn build_listing(context: &ListingContext) -> Listing {
    let mut listing = context.create_empty_listing(1_000_000);
    let config =
        Config::load_config(context.snapshot, &context.get_config_directory(), context.get_cwd());
    listing.instructions = instructions::collect_files(context, &config);
    listing.overhead_chars = FIXED_CHARS;
    let disabled_names = config.collect_disabled_names();
    let is_enabled = |name: &str| !disabled_names.contains(&name.to_lowercase());
    let is_level_enabled =
        |level| config.list_strings("/skills/disabledLevels").all(|l| l != level);

    let (mut names, mut model_names, mut invocables) = (HashSet::new(), HashSet::new(), Vec::new());
    for (level, file) in discover_skill_files(context, &config) {
        if !is_level_enabled(level) {
            continue;
        }
        let frontmatter = file.read_frontmatter();
        let result = parse_skill(&file, &frontmatter, level);
        let Some((skill, visibility)) = listing.accept_or_reject(&file, result) else { continue };
        if names.insert(skill.name.clone())
            && is_enabled(&skill.name)
            && visibility != Visibility::UserOnly
        {
            model_names.insert(skill.name.clone());
            invocables.extend((visibility == Visibility::Listed).then_some(skill));
        }
    }
    let mut builtins = BUILTINS.to_vec();
    builtins.retain(|(name, _)| {
        is_level_enabled("bundled") && is_enabled(name) && !names.contains(*name)
    });
    model_names.extend(builtins.iter().map(|(name, _)| name.to_string()));
    sort_by_collation(&mut invocables, |skill| &skill.name);
    let skill_count = invocables.len();
    let commands = commands::discover_commands(context).into_iter();
    invocables.extend(commands.filter(|command| !model_names.contains(&command.name)));

    if config.get_last_value("/skills/listing").and_then(Json::as_str) == Some("names") {
        listing.entries = invocables.iter().map(build_name_entry).collect();
        listing.builtin_chars = builtins.iter().map(|(name, _)| format_name(name).len() + 1).sum();
        return listing;
    }
    listing.entries = invocables.iter().map(|item| build_entry(item, false)).collect();
    listing.builtin_chars = builtins.iter().map(|(_, chars)| chars).sum();
    // The commands follow in a block of their own.
    let (skill_entries, command_entries) = listing.entries.split_at_mut(skill_count);
    trim_long_block(skill_entries, &invocables[..skill_count], listing.builtin_chars);
    trim_long_block(command_entries, &invocables[skill_count..], 0);
    listing
}

/// Reduces each description to its first line if `entries` and `builtin_chars` exceed the limit.
fn trim_long_block(entries: &mut [ListingEntry], items: &[Invocable], builtin_chars: usize) {
    let lengths = entries.iter().map(|entry| entry.text.encode_utf16().count() + 1);
    // The last entry has no newline.
    if lengths.sum::<usize>() + builtin_chars <= MAX_UNTRIMMED_LENGTH + 1 {
        return;
    }
    for (entry, item) in entries.iter_mut().zip(items) {
        let is_lossless =
            item.when_to_use.is_none() && !trim_js_whitespace(&item.description).contains('\n');
        let status = if is_lossless { EntryStatus::Full } else { EntryStatus::Truncated };
        entry.set_reduced_text(status, build_entry(item, true).text);
    }
}

/// Returns each skill file with its level, in descending order of precedence.
fn discover_skill_files<'a>(
    context: &ListingContext<'a>,
    config: &Config,
) -> Vec<(&'static str, VisitedPath<'a>)> {
    if let Some(candidate) = &context.candidate {
        return candidate.skills.iter().map(|file| ("user", file.clone())).collect();
    }
    let home = context.snapshot.resolve_path(&context.env.home);
    let project = context.get_cwd().filter(|cwd| *cwd != home);
    let project_roots = context.harness.list_project_roots(ItemKind::Skill).iter();
    let project_roots = project_roots.filter_map(|root| Some(("project", project?.join(root))));
    let custom_roots = config
        .list_strings("/skills/directories")
        .filter(|root| !root.trim().is_empty())
        .map(|root| project.unwrap_or(&home).join(context.env.expand_tilde(root.trim())));
    let user_roots = context.list_global_roots(ItemKind::Skill).into_iter().chain(custom_roots);
    let mut files = Vec::new();
    for (level, root) in project_roots.chain(user_roots.map(|root| ("user", root))) {
        let directories = context.open_path(root).map(|root| root.list_root_subdirectories());
        let skill_files = directories.iter().flatten().filter_map(VisitedPath::find_skill_file);
        files.extend(skill_files.map(|file| (level, file)));
    }
    files
}

fn parse_skill<'a, 'h>(
    file: &VisitedPath<'a>,
    frontmatter: &'h ClientFrontmatter,
    level: &'static str,
) -> Result<(Invocable<'a>, Visibility), &'h str> {
    let fields = frontmatter.get_client_fields(&DIALECT)?;
    let get_text = |key| {
        // The client converts any value but a map to a string.
        let value = fields.get_value(key).filter(|value| !matches!(value, Value::Map(_)));
        let text = value.map(Value::to_js_string);
        text.filter(|text| !trim_js_whitespace(text).is_empty())
    };
    let name = get_text("name").ok_or("no name")?;
    let description = get_text("description").ok_or("no description")?;
    if !is_valid_name(&name) {
        return Err("name has a space or a symbol");
    }
    if fields.get_value("allowedTools").is_some_and(|tools| !matches!(tools, Value::List(_))) {
        return Err("`allowedTools` is not a list");
    }
    if fields.get_value("model").is_some_and(|model| model.as_string().is_none()) {
        return Err("`model` is not a string");
    }
    let globs = match fields.get_value("paths") {
        Some(list @ Value::List(_)) => list.list_items(),
        Some(_) => return Err("`paths` is not a list"),
        None => Vec::new(),
    };
    if globs.iter().any(|glob| glob.starts_with('/') || glob.split('/').any(|part| part == "..")) {
        return Err("`paths` has a glob outside the project");
    }
    let visibility = match globs.is_empty() {
        _ if is_user_only(fields) => Visibility::UserOnly,
        true => Visibility::Listed,
        false => Visibility::Conditional,
    };
    let when_to_use = fields.get_value("when_to_use").and_then(Value::as_string);
    let when_to_use = when_to_use.filter(|text| !text.is_empty()).map(String::from);
    let skill =
        Invocable { name, file: file.clone(), description, when_to_use, level: Some(level) };
    Ok((skill, visibility))
}

/// With `is_trimmed`, the entry has only the first line of the description.
fn build_entry(item: &Invocable, is_trimmed: bool) -> ListingEntry {
    let description = match &item.when_to_use {
        _ if is_trimmed => {
            trim_js_whitespace(item.description.split('\n').next().unwrap_or_default()).into()
        }
        Some(when_to_use) => format!("{} — {when_to_use}", item.description),
        None => item.description.clone(),
    };
    let name = escape_xml(&item.name, "&apos;");
    let prefix = format!("<skill>\n<name>\n{name}\n</name>\n<description>\n");
    let suffix = match item.level {
        Some(level) => {
            format!(" ({level})\n</description>\n<location>\n{level}\n</location>\n</skill>")
        }
        None => "\n</description>\n</skill>".into(),
    };
    let parts = [&*prefix, &description, &suffix];
    let mut entry = ListingEntry::new(&item.name, &item.file, parts, DescriptionFormat::Xml);
    entry.kind = if item.level.is_some() { ItemKind::Skill } else { ItemKind::Command };
    entry
}

fn build_name_entry(item: &Invocable) -> ListingEntry {
    let text = format_name(&item.name);
    ListingEntry::new(&item.name, &item.file, [&text, "", ""], DescriptionFormat::Omitted)
}

fn format_name(name: &str) -> String {
    format!("<skill>\n<name>\n{}\n</name>\n</skill>", escape_xml(name, "&apos;"))
}
