//! The `AGENTS.md` files that Codex reads.

use camino::Utf8PathBuf;

use super::config::Config;
use crate::client::settings::{Layer, SettingsContext, read_unmanaged_text};
use crate::listing::context::ListingContext;
use crate::listing::instructions::{
    AGENTS_FILE, AGENTS_OVERRIDE_FILE, CLAUDE_FILE, find_first_file, measure_file, measure_files,
};
use crate::listing::model::InstructionFile;
use crate::spec::HarnessSpec;

/// Codex reads the first of these that exists in a directory.
const FILE_NAMES: [&str; 2] = [AGENTS_OVERRIDE_FILE, AGENTS_FILE];

pub(super) fn collect_files(context: &ListingContext, config: &Config) -> Vec<InstructionFile> {
    let mut names = FILE_NAMES.to_vec();
    let mut instructions =
        measure_files(find_first_file(context, &context.get_config_directory(), &names));
    names.extend(config.project_doc_fallback_filenames.iter().map(String::as_str));
    let mut remaining_bytes = config.project_doc_max_bytes.unwrap_or(32 * 1024);
    let directories = context.list_ancestors_in_repository();
    for file in
        directories.iter().rev().filter_map(|directory| find_first_file(context, directory, &names))
    {
        let text = file.read_text().unwrap_or_default();
        let Some(instruction) =
            measure_file(&file, &text[..text.floor_char_boundary(remaining_bytes)])
        else {
            continue;
        };
        remaining_bytes = remaining_bytes.saturating_sub(text.len());
        instructions.push(instruction);
    }
    instructions
}

pub(super) fn select_block_file(context: &SettingsContext) -> Option<Utf8PathBuf> {
    let directory = &context.get_instruction_directory();
    if matches!(context.layer, Layer::User) {
        let text = context.snapshot.read_text(&directory.join(AGENTS_OVERRIDE_FILE));
        let has_override = text.is_some_and(|text| !text.trim().is_empty());
        return Some(directory.join(if has_override { AGENTS_OVERRIDE_FILE } else { AGENTS_FILE }));
    }
    let existing = context.find_first_existing(directory, &FILE_NAMES).or_else(|| {
        let config = Config::parse_file(
            context.snapshot,
            &context.harness.get_config_directory(context.env),
        );
        context.find_first_existing(directory, &config.project_doc_fallback_filenames)
    });
    existing.or_else(|| {
        let is_installed = |other: &&HarnessSpec| {
            context.snapshot.resolve_entry(&other.get_config_directory(context.env)).is_some()
        };
        let hides_claude = read_unmanaged_text(context.snapshot, &directory.join(CLAUDE_FILE))
            .is_some()
            && context.claude_md_fallback_harnesses.iter().any(is_installed);
        (!hides_claude).then(|| directory.join(AGENTS_FILE))
    })
}
