//! OpenCode's skill listing.

use camino::Utf8PathBuf;
use indexmap::IndexMap;

use super::config::{Config, is_variable_enabled, list_config_directories, reads_claude_files};
use super::dialect::DIALECT;
use super::instructions;
use crate::frontmatter::{ClientFrontmatter, Value};
use crate::listing::collation::sort_by_collation;
use crate::listing::context::ListingContext;
use crate::listing::description_format::{DescriptionFormat, escape_xml};
use crate::listing::entry::ListingEntry;
use crate::listing::model::Listing;
use crate::listing::walk::VisitedPath;
use crate::spec::SHARED_PROJECT_ROOT;

const BUILTIN: (&str, usize) = ("customize-opencode", 517);
const FIXED_CHARS: usize = 184;

pub(super) fn build_listing(context: &ListingContext) -> Listing {
    let mut listing = context.create_empty_listing(200_000);
    let config = Config::load_config(context);
    listing.instructions = instructions::collect_files(context, &config);

    // Files load concurrently and the last to finish takes precedence, which is usually the last
    // one discovered.
    let mut entries_by_name = IndexMap::<String, ListingEntry>::new();
    let mut undescribed_names = Vec::new();
    for file in context.list_skill_files(|| discover_skill_files(context, &config)) {
        undescribed_names.extend(get_undescribed_name(&file.read_frontmatter()));
        let Some(mut entry) =
            listing.accept_or_reject(&file, build_entry(&file, &file.read_frontmatter()))
        else {
            continue;
        };
        if let Some(previous) = entries_by_name.swap_remove(&entry.name) {
            entry.add_alternative(previous);
        }
        entries_by_name.insert(entry.name.clone(), entry);
    }
    for name in undescribed_names {
        entries_by_name.entry(name).and_modify(|entry| entry.may_be_absent = true);
    }
    if !entries_by_name.contains_key(BUILTIN.0) && config.is_skill_allowed(BUILTIN.0) {
        listing.builtin_chars = BUILTIN.1;
    }
    listing.overhead_chars = FIXED_CHARS;
    listing.entries = entries_by_name
        .into_values()
        .filter(|entry| config.is_skill_allowed(&entry.name))
        .collect();
    sort_by_collation(&mut listing.entries, |entry| &entry.name);
    listing
}

fn discover_skill_files<'a>(context: &ListingContext<'a>, config: &Config) -> Vec<VisitedPath<'a>> {
    let mut shared_roots = Vec::new();
    if !is_variable_enabled(context.env, "OPENCODE_DISABLE_EXTERNAL_SKILLS") {
        shared_roots.extend(reads_claude_files(context.env, "SKILLS").then_some(".claude/skills"));
        shared_roots.push(SHARED_PROJECT_ROOT);
    }
    let base_directories =
        std::iter::once(&*context.env.home).chain(context.list_ancestors_to_git_root());
    let shared_roots = base_directories
        .flat_map(|base| shared_roots.iter().map(move |root| (base.join(root), true)));
    let config_roots = list_config_directories(context)
        .into_iter()
        .flat_map(|directory| [directory.join("skill"), directory.join("skills")]);
    let cwd = context.get_cwd().unwrap_or(&context.env.home);
    let configured_roots =
        config.skills.paths.iter().flatten().map(|path| cwd.join(context.env.expand_tilde(path)));
    let roots: IndexMap<Utf8PathBuf, bool> = shared_roots
        .chain(config_roots.chain(configured_roots).map(|root| (root, false)))
        .collect();

    let mut files = Vec::new();
    for (root, includes_hidden) in roots {
        let Some(root) = context.open_path(root) else { continue };
        root.walk_directories(|directory, depth| {
            let is_scanned = includes_hidden || depth == 0 || !directory.is_hidden();
            files.extend(is_scanned.then(|| directory.find_skill_file()).flatten());
            is_scanned
        });
    }
    files
}

fn build_entry<'h>(
    file: &VisitedPath,
    frontmatter: &'h ClientFrontmatter,
) -> Result<ListingEntry, &'h str> {
    let fields = frontmatter.get_client_fields(&DIALECT)?;
    let description =
        fields.get_value("description").and_then(Value::as_string).ok_or("no description")?;
    let name = fields.get_value("name").and_then(Value::as_string).ok_or("no name")?;
    let location = escape_xml(file.path.as_str(), "&#39;");
    Ok(ListingEntry::from_xml_parts(
        name,
        file,
        description,
        &location,
        DescriptionFormat::Verbatim,
    ))
}

/// Returns the skill's name if it has no `description` key. Such a skill is loaded, so it can win a
/// name conflict, but is never listed.
fn get_undescribed_name(frontmatter: &ClientFrontmatter) -> Option<String> {
    let fields = frontmatter.get_client_fields(&DIALECT).ok()?;
    let is_described = fields.get_pairs().iter().any(|(key, _)| key == "description");
    fields.get_value("name")?.as_string().filter(|_| !is_described).map(String::from)
}
