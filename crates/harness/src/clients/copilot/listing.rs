//! Copilot CLI's skill listing.

use std::collections::HashSet;

use camino::Utf8PathBuf;

use super::config::Config;
use super::dialect::{DIALECT, normalize_name, validate_fields};
use super::discover::{FileGroup, discover_commands, discover_skills};
use super::{budget, instructions};
use crate::frontmatter::ClientFrontmatter;
use crate::listing::context::ListingContext;
use crate::listing::description_format::DescriptionFormat;
use crate::listing::entry::ListingEntry;
use crate::listing::model::Listing;
use crate::listing::walk::VisitedPath;

/// The built-in skills, with the lengths of their entries.
pub(super) const BUILTINS: [(&str, usize); 2] =
    [("customize-cloud-agent", 444), ("github-pr-media", 325)];
const FIXED_CHARS: usize = "<available_skills>\n</available_skills>\n".len();

pub(super) fn build_listing(context: &ListingContext) -> Listing {
    let config = Config::load_config(context);
    let mut collector = EntryCollector {
        listing: context.create_empty_listing(200_000),
        config: &config,
        names: HashSet::new(),
        canonical_paths: HashSet::new(),
    };
    collector.add_groups(discover_skills(context, &config));
    let skill_count = collector.listing.entries.len();
    let builtins: Vec<_> =
        BUILTINS.into_iter().filter(|(name, _)| collector.claim_name(name)).collect();
    collector.add_groups(discover_commands(context));

    let mut listing = collector.listing;
    listing.instructions = instructions::collect_files(context);
    listing.overhead_chars = FIXED_CHARS;
    budget::apply_budget(&mut listing, skill_count, &builtins, context.env);
    listing
}

struct EntryCollector<'a> {
    listing: Listing,
    config: &'a Config,
    names: HashSet<String>,
    canonical_paths: HashSet<Utf8PathBuf>,
}

impl EntryCollector<'_> {
    /// Whether a skill called `name` is the first with that name, and is not disabled.
    fn claim_name(&mut self, name: &str) -> bool {
        self.names.insert(name.into()) && !self.config.disabled_skills.iter().any(|n| n == name)
    }

    /// The client sorts each run of entries with the same source by name.
    fn add_groups(&mut self, groups: Vec<FileGroup>) {
        let mut entries = Vec::new();
        let files = groups.into_iter().flat_map(|FileGroup { source, files }| {
            files.into_iter().map(move |file| (source, file))
        });
        for (source, file) in files {
            if !self.canonical_paths.insert(file.get_canonical_path().into()) {
                continue;
            }
            let frontmatter = file.read_frontmatter();
            let result = build_entry(&file, &frontmatter, source.get_location());
            let Some((entry, is_user_only)) = self.listing.accept_or_reject(&file, result) else {
                continue;
            };
            // A user-only skill still shadows later skills with its name.
            if self.claim_name(&entry.name) && !is_user_only {
                entries.push((source, entry));
            }
        }
        for run in entries.chunk_by_mut(|(a, _), (b, _)| a == b) {
            run.sort_by(|(_, a), (_, b)| a.name.cmp(&b.name));
        }
        self.listing.entries.extend(entries.into_iter().map(|(_, entry)| entry));
    }
}

/// Returns the entry of `file`, and whether only the user can invoke it.
fn build_entry<'h>(
    file: &VisitedPath,
    frontmatter: &'h ClientFrontmatter,
    location: &str,
) -> Result<(ListingEntry, bool), &'h str> {
    let fields = validate_fields(frontmatter.get_client_fields(&DIALECT)?, file.is_skill_file())?;
    if !file.is_skill_file() {
        // A command needs a valid file name even if its frontmatter has a name.
        normalize_name(file.get_item_name())?;
    }
    let name = normalize_name(fields.name.unwrap_or(file.get_item_name()))?;
    let description =
        fields.description.or(frontmatter.get_derived_description(&DIALECT)).unwrap_or_default();
    let prefix = format!("<skill>\n  <name>{name}</name>\n  <description>");
    let suffix = format!("</description>\n  <location>{location}</location>\n</skill>");
    let entry =
        ListingEntry::new(&name, file, [&prefix, description, &suffix], DescriptionFormat::Xml);
    Ok((entry, fields.is_user_only))
}
