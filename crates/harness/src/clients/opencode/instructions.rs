//! The instruction files that OpenCode reads.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;

use super::config::{Config, EXTRA_DIRECTORY_VARIABLE, reads_claude_files};
use crate::client::settings::{Layer, SettingsContext};
use crate::env::Env;
use crate::listing::context::ListingContext;
use crate::listing::instructions::{AGENTS_FILE, CLAUDE_FILE, measure_files};
use crate::listing::model::InstructionFile;
use crate::listing::walk::VisitedPath;

pub(super) fn collect_files(context: &ListingContext, config: &Config) -> Vec<InstructionFile> {
    let global = context.open_path(select_global_file(
        &context.get_config_directory(),
        context.snapshot,
        context.env,
    ));
    let directories = context.list_ancestors_to_git_root();
    let open_in_ancestors = |name: &str| -> Vec<VisitedPath> {
        directories
            .iter()
            .filter_map(|directory| {
                context.open_path(directory.join(context.env.expand_tilde(name)))
            })
            .collect()
    };
    let project_files =
        list_project_file_names(context.env).map(open_in_ancestors).find(|files| !files.is_empty());
    let configured_files = config.instructions.iter().flat_map(|name| open_in_ancestors(name));
    measure_files(
        global.into_iter().chain(project_files.unwrap_or_default()).chain(configured_files),
    )
}

pub(super) fn select_block_file(context: &SettingsContext) -> Utf8PathBuf {
    let directory = context.get_instruction_directory();
    let search_root = match context.layer {
        Layer::User => return select_global_file(&directory, context.snapshot, context.env),
        Layer::Scope { git_root, .. } => git_root.unwrap_or("/".into()),
        Layer::Project(project) => project,
    };
    let name = list_project_file_names(context.env).find(|name| {
        let mut directories =
            directory.ancestors().take_while(|ancestor| ancestor.starts_with(search_root));
        directories.any(|ancestor| context.snapshot.resolve_entry(&ancestor.join(name)).is_some())
    });
    directory.join(name.unwrap_or(AGENTS_FILE))
}

/// Returns the user-level instruction file that the client reads, or would read if it existed.
fn select_global_file(config_directory: &Utf8Path, snapshot: &Snapshot, env: &Env) -> Utf8PathBuf {
    let primary =
        env.get_directory(EXTRA_DIRECTORY_VARIABLE, config_directory.as_str()).join(AGENTS_FILE);
    let fallback = env.home.join(".claude").join(CLAUDE_FILE);
    let uses_fallback = snapshot.resolve_entry(&primary).is_none()
        && reads_claude_files(env, "PROMPT")
        && snapshot.resolve_entry(&fallback).is_some();
    if uses_fallback { fallback } else { primary }
}

/// Returns the candidate names in order. The client selects the first that exists in the working
/// directory or an ancestor, and reads every file of that name.
fn list_project_file_names(env: &Env) -> impl Iterator<Item = &'static str> {
    let claude = reads_claude_files(env, "PROMPT").then_some(CLAUDE_FILE);
    [Some(AGENTS_FILE), claude, Some("CONTEXT.md")].into_iter().flatten()
}
