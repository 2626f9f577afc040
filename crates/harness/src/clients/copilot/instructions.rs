//! The instruction files that Copilot CLI reads.

use camino::{Utf8Path, Utf8PathBuf};

use crate::client::settings::SettingsContext;
use crate::clients::agents_file::select_shared_file;
use crate::listing::context::ListingContext;
use crate::listing::instructions::{AGENTS_FILE, CLAUDE_FILE, ImportCollector, measure_files};
use crate::listing::model::InstructionFile;
use crate::listing::walk::VisitedPath;

const USER_FILE: &str = "copilot-instructions.md";
const PROJECT_FILE: &str = ".github/copilot-instructions.md";
const MAX_IMPORT_DEPTH: usize = 5;

pub(super) fn collect_files(context: &ListingContext) -> Vec<InstructionFile> {
    let mut importer = ImportCollector::new(context, MAX_IMPORT_DEPTH, str::to_owned);
    let config_directory = context.snapshot.resolve_path(&context.get_config_directory());
    if let Some(file) = context.open_path(config_directory.join(USER_FILE)) {
        importer.add_file(&file, &config_directory);
    }
    let list_path_instructions =
        |directory: Utf8PathBuf| list_rules(context, &directory, ".instructions.md", "applyTo");
    let mut verbatim_files = list_path_instructions(config_directory.join("instructions"));
    let directories = context.list_ancestors_in_repository();
    for (index, directory) in directories.iter().enumerate().rev() {
        let open_file = |name: &str| context.open_path(directory.join(name));
        let mut files: Vec<_> =
            [PROJECT_FILE, AGENTS_FILE, CLAUDE_FILE].into_iter().filter_map(open_file).collect();
        // The working directory and the repository's root have a different set of files than the
        // directories between them.
        if index == 0 || index + 1 == directories.len() {
            verbatim_files.extend(list_path_instructions(directory.join(".github/instructions")));
            files.extend(list_rules(context, &directory.join(".claude/rules"), ".md", "paths"));
        } else {
            files.extend(open_file(".claude/CLAUDE.md"));
        }
        verbatim_files.extend(open_file("GEMINI.md"));
        for file in files {
            importer.add_file(&file, directories[directories.len() - 1]);
        }
    }
    let mut instructions = importer.instructions;
    instructions.extend(measure_files(verbatim_files));
    instructions
}

/// Returns the files under `directory` that end with `suffix`, except those that the frontmatter
/// key `glob_key` restricts to some paths.
fn list_rules<'a>(
    context: &ListingContext<'a>,
    directory: &Utf8Path,
    suffix: &str,
    glob_key: &str,
) -> Vec<VisitedPath<'a>> {
    let is_unconditional = |file: &VisitedPath| {
        let globs = file.read_frontmatter().get_list(glob_key);
        globs.is_empty() || globs.iter().any(|glob| matches!(&**glob, "**" | "**/*"))
    };
    let mut files = Vec::new();
    if let Some(root) = context.open_path(directory) {
        root.walk_directories(|directory, _| {
            files.extend(directory.list_children().into_iter().filter(|file| {
                file.is_file() && file.get_name().ends_with(suffix) && is_unconditional(file)
            }));
            true
        });
    }
    files
}

pub(super) fn select_block_file(context: &SettingsContext) -> Option<Utf8PathBuf> {
    let is_project = context.layer.get_project_directory().is_some();
    let own_file = if is_project { PROJECT_FILE } else { USER_FILE };
    select_shared_file(context).or_else(|| Some(context.get_instruction_directory().join(own_file)))
}
