//! Codex's skill listing.

use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexSet;

use super::budget::{self, ListingLine};
use super::config::Config;
use super::dialect::DIALECT;
use super::discover::{self, NamespaceCache, Scope};
use super::instructions;
use super::plugin::{self, CachedPlugin};
use crate::frontmatter::{ClientFrontmatter, Document, Value};
use crate::kind::{ItemKind, SKILL_FILE};
use crate::listing::context::ListingContext;
use crate::listing::description_format::{DescriptionFormat, collapse_whitespace};
use crate::listing::entry::ListingEntry;
use crate::listing::model::Listing;
use crate::listing::status::EntryStatus;
use crate::listing::walk::VisitedPath;
use crate::plugin::{Plugin, PluginItem};

/// The file in a skill directory that can exclude the skill from the listing.
pub(super) const POLICY_FILE: &str = "agents/openai.yaml";
/// The text of a `POLICY_FILE` that does so. `$name` still invokes the skill.
pub(super) const MANUAL_POLICY: &str = "policy:\n  allow_implicit_invocation: false\n";

const DESCRIPTION_FORMAT: DescriptionFormat =
    DescriptionFormat::Limited { format: format_description, max_length: 1024 };

/// The listed built-in skills, with the lengths of their descriptions.
const BUILTINS: [(&str, usize); 4] =
    [("imagegen", 570), ("openai-docs", 624), ("skill-creator", 106), ("skill-installer", 225)];
pub(super) const MAX_NAME_CHARS: usize = 64;

/// A listed skill. A built-in has no file, and a placeholder description of the measured length.
struct ListedSkill<'a> {
    scope: Scope,
    name: String,
    description: String,
    plugin: Option<&'a CachedPlugin<'a>>,
    root: Utf8PathBuf,
    /// Its path; after `abbreviate_locators`, `rN/PATH`, where `rN` is the alias of a root.
    locator: String,
    file: Option<VisitedPath<'a>>,
}

pub(super) fn build_listing(context: &ListingContext) -> Listing {
    let config = Config::load_config(context);
    let mut listing = context.create_empty_listing(config.get_context_tokens());
    listing.instructions = instructions::collect_files(context, &config);
    if !config.is_listing_enabled() {
        return listing;
    }

    let mut plugins = plugin::list_installed(context, &config);
    plugins.retain(|plugin| plugin.enabled && context.candidate.is_none());
    let mut namespaces = NamespaceCache::default();
    let mut skills = Vec::new();
    for root in discover::discover_roots(context, &plugins, &mut listing) {
        if root.scope == Scope::System {
            skills.extend(list_builtins(&config, &root.path));
        }
        for file in root.files {
            let Some((name, description)) = listing.accept_or_reject(
                &file,
                read_name_and_description(&file, &file.read_frontmatter()),
            ) else {
                continue;
            };
            let name = match root.plugin {
                Some(plugin) => format!("{}:{name}", plugin.name),
                None => namespaces.qualify_name(context, &file, name),
            };
            if config.is_skill_enabled(&name, file.get_canonical_path())
                && allows_implicit_use(context, &file)
            {
                skills.push(ListedSkill {
                    scope: root.scope,
                    name,
                    description,
                    plugin: root.plugin,
                    root: root.path.clone(),
                    locator: file.path.to_string(),
                    file: Some(file),
                });
            }
        }
    }
    let table = abbreviate_locators(&mut skills);
    let get_canonical_path =
        |skill: &ListedSkill| skill.file.as_ref().map(|file| file.get_canonical_path().to_string());
    skills.sort_by(|a, b| {
        (a.scope, &a.name)
            .cmp(&(b.scope, &b.name))
            .then_with(|| get_canonical_path(a).cmp(&get_canonical_path(b)))
    });

    let budget_tokens = config.compute_budget_tokens(listing.context_tokens);
    listing.budget = Some(budget_tokens.saturating_mul(budget::BYTES_PER_TOKEN));
    listing.overhead_chars = config.get_fixed_chars() + table.chars().count();
    if !plugins.is_empty() {
        listing.overhead_chars += config.get_plugin_guidance_chars();
    }
    let description_format =
        if config.sends_descriptions() { DESCRIPTION_FORMAT } else { DescriptionFormat::Omitted };
    add_entries(
        &skills,
        description_format,
        budget_tokens.saturating_sub(config.compute_table_tokens(table.len())),
        &mut listing,
    );
    listing
}

/// Replaces the root in each locator of `skills` with an alias, and returns the table of aliases.
/// The only listed skill of a plugin takes its marketplace's directory as the root.
fn abbreviate_locators(skills: &mut [ListedSkill]) -> String {
    let plugin_ids: Vec<_> = skills.iter().filter_map(|skill| Some(&skill.plugin?.id)).collect();
    let has_one_skill =
        |plugin: &&CachedPlugin| plugin_ids.iter().filter(|id| ***id == plugin.id).nth(1).is_none();
    let mut roots = IndexSet::new();
    for skill in skills {
        let root = skill
            .plugin
            .filter(has_one_skill)
            .map_or(&*skill.root, CachedPlugin::get_marketplace_directory);
        let index =
            roots.get_index_of(root).unwrap_or_else(|| roots.insert_full(root.to_owned()).0);
        let path = Utf8Path::new(&skill.locator);
        skill.locator = format!("r{index}/{}", path.strip_prefix(root).unwrap_or(path));
    }
    let format_line = |(index, root): (usize, &Utf8PathBuf)| format!("- `r{index}` = `{root}`\n");
    roots.iter().enumerate().map(format_line).collect()
}

pub(super) fn list_plugins(context: &ListingContext) -> Vec<Plugin> {
    // Receives the rejected files, which are not items.
    let mut listing = context.create_empty_listing(0);
    let describe_plugin = |plugin: CachedPlugin| {
        let roots = plugin.list_skill_roots();
        let files = roots
            .iter()
            .flat_map(|root| discover::find_skill_files(root, Some(&plugin), &mut listing));
        let build_item = |file: VisitedPath| {
            let (name, _) = read_name_and_description(&file, &file.read_frontmatter()).ok()?;
            // A skill that only the user may invoke is never listed, and must not be indexed.
            allows_implicit_use(context, &file).then(|| PluginItem {
                kind: ItemKind::Skill,
                name: format!("{}:{name}", plugin.name),
                stable_path: Some(plugin.to_stable_path(&file.path)),
                document: file.path,
            })
        };
        Plugin {
            items: files.filter_map(build_item).collect(),
            instruction_files: plugin.directory.list_files_in("hooks"),
            id: plugin.id,
            name: plugin.name,
            directory: plugin.directory.path,
            enabled: plugin.enabled,
            grant_directory: None,
        }
    };
    plugin::list_installed(context, &Config::load_config(context))
        .into_iter()
        .map(describe_plugin)
        .collect()
}

fn add_entries(
    skills: &[ListedSkill],
    description_format: DescriptionFormat,
    budget_tokens: usize,
    listing: &mut Listing,
) {
    let lines: Vec<ListingLine> = skills
        .iter()
        .map(|skill| ListingLine {
            prefix: format!("- {}: ", skill.name),
            description: description_format.format_description(&skill.description).0.into_owned(),
            suffix: format!("(file: {})", skill.locator),
        })
        .collect();
    for ((skill, line), kept_bytes) in
        skills.iter().zip(&lines).zip(budget::allocate_description_bytes(&lines, budget_tokens))
    {
        let text = kept_bytes.map(|bytes| line.format_truncated(bytes));
        let Some(file) = &skill.file else {
            listing.builtin_chars += text.map_or(0, |text| text.len() + 1);
            continue;
        };
        let suffix = if line.description.is_empty() {
            line.suffix.clone()
        } else {
            format!(" {}", line.suffix)
        };
        let mut entry = ListingEntry::new(
            &skill.name,
            file,
            [&line.prefix, &skill.description, &suffix],
            description_format,
        );
        entry.plugin = skill.plugin.map(|plugin| plugin.id.clone());
        match (kept_bytes, text) {
            (Some(bytes), _) if bytes == line.description.len() => {}
            (Some(0), Some(text)) => entry.set_reduced_text(EntryStatus::DescriptionDropped, text),
            (_, Some(text)) => entry.set_reduced_text(EntryStatus::Truncated, text),
            (_, None) => entry.set_reduced_text(EntryStatus::Dropped, String::new()),
        }
        listing.entries.push(entry);
    }
}

fn list_builtins<'a>(config: &Config, root: &Utf8Path) -> Vec<ListedSkill<'a>> {
    let is_enabled = |name: &str| {
        config.has_builtins() && config.is_skill_enabled(name, &root.join(name).join(SKILL_FILE))
    };
    let build_skill = |&(name, chars): &(&str, usize)| ListedSkill {
        scope: Scope::System,
        name: name.into(),
        description: "x".repeat(chars),
        plugin: None,
        root: root.into(),
        locator: format!("{root}/{name}/SKILL.md"),
        file: None,
    };
    BUILTINS.iter().filter(|(name, _)| is_enabled(name)).map(build_skill).collect()
}

fn read_name_and_description<'h>(
    file: &VisitedPath,
    frontmatter: &'h ClientFrontmatter,
) -> Result<(String, String), &'h str> {
    let fields = frontmatter.get_client_fields(&DIALECT)?;
    let get_text = |key| {
        fields.get_value(key).and_then(Value::as_scalar_text).filter(|text| !text.trim().is_empty())
    };
    let description = get_text("description").ok_or("no description")?;
    let directory = file.get_canonical_path().parent().and_then(|directory| directory.file_name());
    let name = collapse_whitespace(get_text("name").or(directory).ok_or("no name")?);
    if name.chars().count() > MAX_NAME_CHARS {
        return Err("name over 64 characters");
    }
    Ok((name, description.into()))
}

pub(super) fn allows_implicit_use(context: &ListingContext, file: &VisitedPath) -> bool {
    let read_policy = || {
        let text = context
            .open_path(file.get_canonical_path().parent()?)?
            .open_relative(POLICY_FILE)?
            .read_text()?;
        Document::parse_yaml(&text)?
            .root
            .get_value("policy")?
            .get_value("allow_implicit_invocation")?
            .as_boolean()
    };
    read_policy().unwrap_or(true)
}

/// Formats `text` as one line of at most `max_chars` characters.
fn format_description(text: &str, max_chars: usize) -> (String, EntryStatus) {
    let text = collapse_whitespace(text);
    if text.chars().count() <= max_chars {
        return (text, EntryStatus::Full);
    }
    (text.chars().take(max_chars - 3).collect::<String>() + "...", EntryStatus::Truncated)
}
