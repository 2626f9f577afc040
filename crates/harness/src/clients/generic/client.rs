//! The `Client` implementation that a `Behavior` parameterizes.

use std::collections::HashSet;

use camino::Utf8PathBuf;

use super::behavior::{Behavior, EntryFormat, ProjectSearch, ScanDepth};
use crate::client::Client;
use crate::client::settings::{Layer, ManualModeOverrides, SettingsContext};
use crate::clients::agents_file::select_shared_file;
use crate::frontmatter::ClientFrontmatter;
use crate::kind::ItemKind;
use crate::listing::context::ListingContext;
use crate::listing::description_format::{DescriptionFormat, collapse_whitespace};
use crate::listing::entry::ListingEntry;
use crate::listing::instructions::{AGENTS_FILE, measure_files};
use crate::listing::model::Listing;
use crate::listing::walk::VisitedPath;
use crate::spec::HarnessSpec;

pub(crate) struct GenericClient {
    pub(super) spec: HarnessSpec,
    pub(super) behavior: Behavior,
}

impl Client for GenericClient {
    fn get_spec(&self) -> &HarnessSpec {
        &self.spec
    }

    fn scans_subdirectories(&self) -> bool {
        self.behavior.scan_depth != ScanDepth::OneLevel
    }

    fn build_listing(&self, context: &ListingContext) -> Listing {
        let mut listing = Listing { is_exact: false, ..context.create_empty_listing(200_000) };
        let mut names = HashSet::new();
        for file in context.list_skill_files(|| self.discover_skill_files(context)) {
            let frontmatter = file.read_frontmatter();
            if let Some(reason) = self.find_rejection_reason(&frontmatter) {
                listing.reject_file(&file, &reason);
                continue;
            }
            let name = frontmatter.get_name().unwrap_or(file.get_item_name());
            if names.insert(name.to_owned())
                && !(self.behavior.supports_user_only && frontmatter.is_user_only())
            {
                let description = frontmatter.get_text("description").unwrap_or_default();
                listing.entries.push(self.build_entry(name, &file, description));
            }
        }
        let user_file = self.behavior.user_instruction_file.map(|path| context.env.home.join(path));
        let paths = user_file.into_iter().chain(context.get_cwd().map(|cwd| cwd.join(AGENTS_FILE)));
        listing.instructions = measure_files(paths.filter_map(|path| context.open_path(path)));
        listing
    }

    /// Only a client that needs the search instruction gets a block.
    fn select_instruction_file(&self, context: &SettingsContext) -> Option<Utf8PathBuf> {
        let user_file =
            self.behavior.user_instruction_file.filter(|_| self.needs_search_instruction())?;
        match context.layer {
            Layer::User => Some(context.env.home.join(user_file)),
            _ => select_shared_file(context),
        }
    }

    fn needs_search_instruction(&self) -> bool {
        self.behavior.entry_format == EntryFormat::Name
    }

    fn is_modelled(&self) -> bool {
        false
    }

    fn get_manual_mode_overrides(&self) -> ManualModeOverrides {
        if self.behavior.supports_user_only {
            ManualModeOverrides::USER_ONLY
        } else {
            ManualModeOverrides::default()
        }
    }
}

impl GenericClient {
    fn find_rejection_reason(&self, frontmatter: &ClientFrontmatter) -> Option<String> {
        let syntax_error =
            frontmatter.get_syntax_error().filter(|_| self.behavior.requires_valid_yaml);
        let mut required_keys = self.behavior.required_keys.iter();
        let missing_key = required_keys.find(|key| frontmatter.get_text(key).is_none());
        syntax_error.map(String::from).or(missing_key.map(|key| format!("no {key}")))
    }

    fn build_entry(&self, name: &str, file: &VisitedPath, description: &str) -> ListingEntry {
        match self.behavior.entry_format {
            EntryFormat::Xml => {
                let (location, format) = (file.path.as_str(), DescriptionFormat::Verbatim);
                ListingEntry::from_xml_parts(name, file, description, location, format)
            }
            EntryFormat::Line => {
                let format = DescriptionFormat::Rewritten(collapse_whitespace);
                ListingEntry::new(name, file, [&format!("- {name}: "), description, ""], format)
            }
            EntryFormat::Name => {
                ListingEntry::new(name, file, [name, "", ","], DescriptionFormat::Omitted)
            }
        }
    }

    /// Returns the skill files in descending order of precedence.
    fn discover_skill_files<'a>(&self, context: &ListingContext<'a>) -> Vec<VisitedPath<'a>> {
        let mut root_lists =
            [self.list_project_roots(context), context.list_global_roots(ItemKind::Skill)];
        if self.behavior.prefers_global_skills {
            root_lists.reverse();
        }
        let scan_depth = self.behavior.scan_depth;
        let mut files = Vec::new();
        for root in root_lists.into_iter().flatten().filter_map(|root| context.open_path(root)) {
            root.walk_directories(|directory, depth| {
                let is_skipped = match scan_depth {
                    ScanDepth::Unlimited => matches!(directory.get_name(), ".git" | "node_modules"),
                    _ => directory.has_ignored_name(),
                };
                if depth == 0 || is_skipped {
                    return depth == 0;
                }
                let file = directory.find_skill_file();
                let should_descend = match scan_depth {
                    ScanDepth::OneLevel => false,
                    ScanDepth::UntilSkill => file.is_none(),
                    ScanDepth::Unlimited => true,
                };
                files.extend(file);
                should_descend
            });
        }
        files
    }

    fn list_project_roots(&self, context: &ListingContext) -> Vec<Utf8PathBuf> {
        let directories = match self.behavior.project_search {
            ProjectSearch::Ancestors => context.list_ancestors_in_repository(),
            ProjectSearch::WorkingDirectory => Vec::from_iter(context.get_cwd()),
            ProjectSearch::RepositoryRoot => {
                Vec::from_iter(context.find_git_root().or(context.get_cwd()))
            }
        };
        let mut paths = Vec::new();
        for directory in directories {
            let is_cwd = context.get_cwd() == Some(directory);
            let roots = self.spec.project_roots.iter();
            let roots = roots.filter(|root| is_cwd || !self.behavior.cwd_only_roots.contains(root));
            paths.extend(roots.map(|root| directory.join(root)));
        }
        paths
    }
}
