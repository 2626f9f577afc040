//! The `GEMINI.md` files that Gemini CLI reads.

use camino::{Utf8Path, Utf8PathBuf};

use super::config::Config;
use super::installed_extension::InstalledExtension;
use crate::client::settings::SettingsContext;
use crate::json_edit::{as_string, inspect_file};
use crate::listing::context::ListingContext;
use crate::listing::instructions::ImportCollector;
use crate::listing::model::InstructionFile;
use crate::listing::walk::VisitedPath;

const DEFAULT_FILE_NAME: &str = "GEMINI.md";

/// Collects the instruction files. Each of `granted_directories` contributes the files in it and
/// its ancestors, as the working directory does.
pub(super) fn collect_files(
    context: &ListingContext,
    config: &Config,
    extensions: &[InstalledExtension],
    granted_directories: &[VisitedPath],
) -> Vec<InstructionFile> {
    let mut names: Vec<&str> = config.list_strings("/context/fileName").collect();
    names.push(DEFAULT_FILE_NAME);
    let config_directory = context.get_config_directory();
    let start_directories = context
        .get_cwd()
        .into_iter()
        .chain(granted_directories.iter().map(VisitedPath::get_canonical_path));
    let project_directories = start_directories.flat_map(|start| {
        let is_git_root =
            |directory: &&Utf8Path| context.open_path(directory.join(".git")).is_some();
        let git_root = start.ancestors().find(is_git_root).unwrap_or(start);
        let directories: Vec<_> =
            start.ancestors().take_while(|ancestor| ancestor.starts_with(git_root)).collect();
        directories.into_iter().rev().map(move |directory| (directory, git_root))
    });
    let mut importer = ImportCollector::new(context, 5, str::to_owned);
    for extension in extensions {
        let first_index = importer.instructions.len();
        for file in extension.list_context_files() {
            importer.add_file(&file, extension.directory.get_canonical_path());
        }
        for file in &mut importer.instructions[first_index..] {
            file.plugin = Some(extension.name.clone());
        }
    }
    for (directory, import_root) in
        std::iter::once((&*config_directory, &*config_directory)).chain(project_directories)
    {
        let import_root = context
            .open_path(import_root)
            .map_or(import_root.into(), |import_root| import_root.get_canonical_path().to_owned());
        for file in names.iter().filter_map(|name| context.open_path(directory.join(name))) {
            importer.add_file(&file, &import_root);
        }
    }
    importer.instructions
}

pub(super) fn select_block_file(context: &SettingsContext) -> Option<Utf8PathBuf> {
    let (directory, names) = (context.get_instruction_directory(), get_file_names(context));
    context.find_first_existing(&directory, &names).or_else(|| Some(directory.join(names.first()?)))
}

/// Returns the names of the instruction files that the client reads. Never empty.
fn get_file_names(context: &SettingsContext) -> Vec<String> {
    const KEYS: [&str; 2] = ["context", "fileName"];
    let configured =
        [context.get_settings_directory(), context.harness.get_config_directory(context.env)]
            .into_iter()
            .find_map(|directory| {
                inspect_file(context.snapshot, &directory.join("settings.json"), |document| {
                    let names: Vec<_> = match document.get_container(&KEYS) {
                        Some(list) => {
                            list.entries.iter().filter_map(|entry| as_string(entry.value)).collect()
                        }
                        None => vec![document.get_string(&KEYS)?],
                    };
                    (!names.is_empty()).then(|| names.into_iter().map(str::to_owned).collect())
                })
            });
    configured.unwrap_or_else(|| vec![DEFAULT_FILE_NAME.to_owned()])
}
