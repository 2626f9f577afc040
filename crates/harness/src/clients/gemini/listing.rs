//! Gemini CLI's skill listing, and the directory tree that it sends for each granted directory.

use std::collections::{HashSet, VecDeque};

use camino::Utf8Path;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::config::Config;
use super::dialect::DIALECT;
use super::installed_extension::{InstalledExtension, list_installed};
use super::instructions;
use crate::frontmatter::{ClientFrontmatter, Value};
use crate::kind::ItemKind;
use crate::listing::context::ListingContext;
use crate::listing::description_format::DescriptionFormat;
use crate::listing::entry::ListingEntry;
use crate::listing::model::Listing;
use crate::listing::walk::VisitedPath;
use crate::plugin::{Plugin, PluginItem};

/// The built-in skills, with their entry lengths excluding the client's installation path.
const BUILTINS: [(&str, usize); 2] = [("skill-creator", 372), ("antigravity-support", 427)];
const FIXED_CHARS: usize = 239;

pub(super) fn build_listing(context: &ListingContext) -> Listing {
    let mut listing = context.create_empty_listing(1_048_576);
    let config = Config::load_config(context);
    let cwd = context.get_cwd().unwrap_or(&context.env.home);
    let granted_directories = config.list_strings("/context/includeDirectories");
    let granted_directories: Vec<VisitedPath> = granted_directories
        .filter_map(|directory| context.open_path(cwd.join(context.env.expand_tilde(directory))))
        .collect();
    let mut extensions = list_installed(context, &config);
    extensions.retain(|extension| extension.enabled);
    listing.instructions =
        instructions::collect_files(context, &config, &extensions, &granted_directories);
    listing.overhead_chars = granted_directories.into_iter().map(estimate_tree_chars).sum();
    if config.get_last_value("/skills/enabled") == Some(&Json::Bool(false)) {
        return listing;
    }

    // A later skill replaces an earlier one with the same name and keeps its position.
    let mut entries_by_name: IndexMap<String, Option<(ListingEntry, usize)>> =
        BUILTINS.iter().map(|(name, _)| (name.to_string(), None)).collect();
    for (root_index, (files, extension)) in
        discover_skill_files(context, &extensions).into_iter().enumerate()
    {
        for file in files {
            let Some(mut entry) = listing.accept_or_reject(
                &file,
                build_entry(context, &file, &file.read_frontmatter(), extension),
            ) else {
                continue;
            };
            entry.unordered_group =
                (!entries_by_name.contains_key(&entry.name)).then_some(root_index);
            let slot = entries_by_name.entry(entry.name.clone()).or_default();
            if let Some((previous, previous_root_index)) = slot.take() {
                entry.unordered_group = previous.unordered_group;
                if previous_root_index == root_index {
                    entry.add_alternative(previous);
                }
            }
            *slot = Some((entry, root_index));
        }
    }

    let disabled: HashSet<String> =
        config.list_strings("/skills/disabled").map(str::to_lowercase).collect();
    entries_by_name.retain(|name, _| !disabled.contains(&name.to_lowercase()));
    let is_builtin = |name: &str| entries_by_name.get(name).is_some_and(Option::is_none);
    listing.builtin_chars =
        BUILTINS.iter().filter(|(name, _)| is_builtin(name)).map(|(_, chars)| chars).sum();
    // The skill tool's schema repeats each name twice, quoted.
    listing.overhead_chars += FIXED_CHARS
        + entries_by_name.keys().map(|name| 2 * name.chars().count() + 7).sum::<usize>();
    listing.entries = entries_by_name.into_values().flatten().map(|(entry, _)| entry).collect();
    listing
}

pub(super) fn list_plugins(context: &ListingContext) -> Vec<Plugin> {
    let describe_extension = |extension: InstalledExtension| {
        let build_item = |file: VisitedPath| {
            let name = build_entry(context, &file, &file.read_frontmatter(), None).ok()?.name;
            Some(PluginItem {
                kind: ItemKind::Skill,
                name,
                stable_path: Some(file.path.clone()),
                document: file.path,
            })
        };
        let skills_directory = extension.get_skills_directory();
        let mut instruction_files = extension.directory.list_files_in("hooks");
        instruction_files.extend(extension.list_context_files().into_iter().map(|file| file.path));
        Plugin {
            id: extension.name.clone(),
            name: extension.name,
            directory: extension.directory.path,
            enabled: extension.enabled,
            items: list_skill_files(context, &skills_directory)
                .into_iter()
                .rev()
                .filter_map(build_item)
                .collect(),
            instruction_files,
            // The extension's own directory can hold a `.env` file.
            grant_directory: Some(skills_directory),
        }
    };
    list_installed(context, &Config::load_config(context))
        .into_iter()
        .map(describe_extension)
        .collect()
}

/// Returns the skill files of each root and its extension, in ascending order of precedence.
fn discover_skill_files<'a, 'e>(
    context: &ListingContext<'a>,
    extensions: &'e [InstalledExtension<'a>],
) -> Vec<(Vec<VisitedPath<'a>>, Option<&'e InstalledExtension<'a>>)> {
    if let Some(candidate) = &context.candidate {
        return vec![(candidate.skills.clone(), None)];
    }
    let project_roots = context.harness.list_project_roots(ItemKind::Skill).iter();
    let project_paths = project_roots.filter_map(|root| Some(context.get_cwd()?.join(root)));
    let roots = context.list_global_roots(ItemKind::Skill).into_iter().chain(project_paths);
    let extension_roots =
        extensions.iter().map(|extension| (extension.get_skills_directory(), Some(extension)));
    let roots = extension_roots.chain(roots.map(|root| (root, None)));
    roots.map(|(root, extension)| (list_skill_files(context, &root), extension)).collect()
}

fn list_skill_files<'a>(context: &ListingContext<'a>, root: &Utf8Path) -> Vec<VisitedPath<'a>> {
    let Some(root) = context.open_path(root) else { return Vec::new() };
    // The client scans concurrently; reverse byte order is the most common result.
    let directories = root
        .list_root_subdirectories()
        .into_iter()
        .rev()
        .filter(|directory| !directory.has_ignored_name());
    std::iter::once(root)
        .chain(directories)
        .filter_map(|directory| directory.find_skill_file())
        .collect()
}

fn build_entry<'h>(
    context: &ListingContext,
    file: &VisitedPath,
    frontmatter: &'h ClientFrontmatter,
    extension: Option<&InstalledExtension>,
) -> Result<ListingEntry, &'h str> {
    let fields = frontmatter.get_client_fields(&DIALECT)?;
    let description =
        fields.get_value("description").and_then(Value::as_string).ok_or("no description")?;
    let name = fields.get_value("name").and_then(Value::as_string).ok_or("no name")?;
    let workspace = context.get_cwd().unwrap_or(&context.env.home);
    let expanded = extension.map(|extension| extension.expand_variables(description, workspace));
    let mut entry = ListingEntry::from_xml_parts(
        &sanitize_name(name),
        file,
        expanded.as_deref().unwrap_or(description),
        file.path.as_str(),
        DescriptionFormat::Verbatim,
    );
    entry.plugin = extension.map(|extension| extension.name.clone());
    Ok(entry)
}

/// The name by which the client lists and disables a skill whose frontmatter has `name`.
pub(super) fn sanitize_name(name: &str) -> String {
    name.replace([':', '\\', '/', '<', '>', '*', '?', '"', '|'], "-")
}

/// The fixed text that comes with each granted directory, apart from its path.
const TREE_HEADING_CHARS: usize = 51;

/// Estimates the size of a granted directory's tree: 200 entries, breadth first, with no symlinks.
fn estimate_tree_chars(root: VisitedPath) -> usize {
    let mut line_lengths = Vec::new();
    let mut pending = VecDeque::from([(root.clone(), 1)]);
    while let Some((directory, depth)) = pending.pop_front() {
        for child in directory
            .list_children()
            .into_iter()
            .filter(|child| !child.is_symlink)
            .take(200 - line_lengths.len())
        {
            let is_directory = child.is_dir();
            line_lengths
                .push(4 * depth + child.get_name().chars().count() + usize::from(is_directory) + 1);
            if is_directory
                && !matches!(child.get_name(), ".git" | "dist" | "node_modules")
                && line_lengths.len() < 200
            {
                pending.push_back((child, depth + 1));
            }
        }
        if line_lengths.len() == 200 {
            break;
        }
    }
    TREE_HEADING_CHARS + 2 * root.path.as_str().chars().count() + line_lengths.iter().sum::<usize>()
}
