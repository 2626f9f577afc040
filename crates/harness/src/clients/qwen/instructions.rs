//! The instruction files that Qwen Code reads.

use camino::{Utf8Path, Utf8PathBuf};

use super::config::Config;
use crate::client::settings::SettingsContext;
use crate::clients::agents_file::select_shared_file;
use crate::json::as_value_slice;
use crate::listing::context::ListingContext;
use crate::listing::instructions::{AGENTS_FILE, ImportCollector, measure_files};
use crate::listing::model::InstructionFile;
use crate::listing::walk::VisitedPath;

const DEFAULT_FILE_NAMES: [&str; 2] = ["QWEN.md", AGENTS_FILE];
const MAX_IMPORT_DEPTH: usize = 5;

pub(super) fn collect_files(context: &ListingContext, config: &Config) -> Vec<InstructionFile> {
    let config_directory = context.get_config_directory();
    let home = context.snapshot.resolve_path(&context.env.home);
    let git_root = context.find_git_root();
    // Outside a repository, the search ends at the home's parent.
    let boundary = git_root.or(home.parent()).unwrap_or(&home);
    let mut directories: Vec<&Utf8Path> = Vec::new();
    for directory in context.list_ancestors() {
        directories.push(directory);
        if directory == boundary || context.get_cwd() == Some(&home) {
            break;
        }
    }
    directories.push(&config_directory);
    let names = list_file_names(config);
    let paths = directories.iter().rev().flat_map(|d| names.iter().map(|name| d.join(name)));
    let local_file = git_root.map(|root| root.join(".qwen/QWEN.local.md"));
    let mut importer = ImportCollector::new(context, MAX_IMPORT_DEPTH, str::to_owned);
    for file in paths.chain(local_file).filter_map(|path| context.open_path(path)) {
        let directory = context.snapshot.resolve_path(file.get_parent());
        let import_root = git_root.filter(|root| directory.starts_with(root));
        importer.add_file(&file, import_root.unwrap_or(&directory));
    }
    let project_rules = git_root.or(context.get_cwd()).map(|root| root.join(".qwen/rules"));
    let rules = std::iter::once(config_directory.join("rules"))
        .chain(project_rules)
        .filter_map(|directory| context.open_path(directory))
        .flat_map(list_unconditional_rules);
    let mut instructions = importer.instructions;
    instructions.extend(measure_files(rules));
    instructions
}

fn list_unconditional_rules(root: VisitedPath) -> Vec<VisitedPath> {
    let mut rules = Vec::new();
    root.walk_directories(|directory, _| {
        rules.extend(directory.list_children().into_iter().filter(|file| {
            file.is_markdown()
                && !file.is_symlink
                && file.read_frontmatter().get_list("paths").is_empty()
        }));
        true
    });
    rules
}

/// Returns the names of the instruction files that the client reads. Never empty.
fn list_file_names(config: &Config) -> Vec<&str> {
    let values = config.get_last_value("/context/fileName").into_iter().flat_map(as_value_slice);
    let names: Vec<&str> = values.filter_map(|name| name.as_str()).collect();
    if names.is_empty() { DEFAULT_FILE_NAMES.into() } else { names }
}

pub(super) fn select_block_file(context: &SettingsContext) -> Option<Utf8PathBuf> {
    let config = Config::load_config(
        context.snapshot,
        &context.harness.get_config_directory(context.env),
        context.layer.get_project_directory(),
    );
    let (directory, names) = (context.get_instruction_directory(), list_file_names(&config));
    select_shared_file(context)
        .filter(|_| names.contains(&AGENTS_FILE))
        .or_else(|| context.find_first_existing(&directory, &names))
        .or_else(|| Some(directory.join(names.first()?)))
}
