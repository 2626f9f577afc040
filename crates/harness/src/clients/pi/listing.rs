//! pi's skill listing.

use std::collections::HashSet;

use camino::Utf8Path;

use super::dialect::DIALECT;
use super::discover;
use super::package::{self, InstalledPackage};
use crate::frontmatter::{ClientFrontmatter, Value};
use crate::kind::ItemKind;
use crate::listing::context::ListingContext;
use crate::listing::description_format::{DescriptionFormat, escape_xml, trim_js_whitespace};
use crate::listing::entry::ListingEntry;
use crate::listing::instructions::{
    AGENTS_FILE, AGENTS_OVERRIDE_FILE, CLAUDE_FILE, find_first_file, measure_files,
};
use crate::listing::model::Listing;
use crate::listing::walk::VisitedPath;
use crate::plugin::{Plugin, PluginItem};

/// pi reads the first of these that exists in a directory.
pub(super) const INSTRUCTION_FILES: [&str; 5] =
    [AGENTS_OVERRIDE_FILE, AGENTS_FILE, "AGENTS.MD", CLAUDE_FILE, "CLAUDE.MD"];

const FIXED_CHARS: usize = 321;

pub(super) fn build_listing(context: &ListingContext) -> Listing {
    let mut listing = context.create_empty_listing(200_000);
    let mut names = HashSet::new();
    let files = match &context.candidate {
        Some(candidate) => candidate.skills.iter().map(|file| (file.clone(), None)).collect(),
        None => discover::discover_skill_files(context),
    };
    for (file, plugin) in files {
        let frontmatter = file.read_frontmatter();
        let result = build_entry(&file, &frontmatter);
        // A Markdown file other than `SKILL.md` is a skill only if it parses as one, and is not
        // reported otherwise.
        let accepted = if file.is_skill_file() {
            listing.accept_or_reject(&file, result)
        } else {
            result.ok()
        };
        if let Some((mut entry, is_hidden)) = accepted
            && names.insert(entry.name.clone())
            && !is_hidden
        {
            entry.plugin = plugin;
            listing.entries.push(entry);
        }
    }
    listing.overhead_chars = if listing.entries.is_empty() { 0 } else { FIXED_CHARS };

    let config_directory = context.get_config_directory();
    let mut directories: Vec<&Utf8Path> =
        context.list_ancestors().chain([&*config_directory]).collect();
    directories.reverse();
    listing.instructions = measure_files(
        directories
            .iter()
            .filter_map(|directory| find_first_file(context, directory, &INSTRUCTION_FILES)),
    );
    listing
}

pub(super) fn list_plugins(context: &ListingContext) -> Vec<Plugin> {
    let build_item = |file: VisitedPath| {
        let (entry, is_hidden) = build_entry(&file, &file.read_frontmatter()).ok()?;
        // A skill that only the user may invoke is never listed, and must not be indexed.
        (!is_hidden).then(|| PluginItem {
            kind: ItemKind::Skill,
            name: entry.name,
            stable_path: Some(file.path.clone()),
            document: file.path,
        })
    };
    let describe_package = |package: InstalledPackage| Plugin {
        id: package.configured.source.to_id(),
        name: package.directory.get_name().into(),
        enabled: package.is_enabled(),
        items: package.list_skill_files(context.env).into_iter().filter_map(build_item).collect(),
        instruction_files: package.directory.list_files_in("extensions"),
        directory: package.directory.path,
        grant_directory: None,
    };
    package::list_user_packages(context).into_iter().map(describe_package).collect()
}

fn build_entry<'h>(
    file: &VisitedPath,
    frontmatter: &'h ClientFrontmatter,
) -> Result<(ListingEntry, bool), &'h str> {
    let fields = frontmatter.get_client_fields(&DIALECT)?;
    let get_string = |key| fields.get_value(key).and_then(Value::as_string);
    let description = get_string("description")
        .filter(|text| !trim_js_whitespace(text).is_empty())
        .ok_or("no description")?;
    let name = get_string("name")
        .filter(|name| !name.is_empty())
        .or(file.get_parent().file_name())
        .ok_or("no name")?;
    let location = escape_xml(file.path.as_str(), "&apos;");
    let is_hidden =
        fields.get_value("disable-model-invocation").and_then(Value::as_boolean) == Some(true);
    Ok((
        ListingEntry::from_xml_parts(name, file, description, &location, DescriptionFormat::Xml),
        is_hidden,
    ))
}
