//! Writes the managed block of a shared file: skills in an instruction file, and symlinks in git's
//! exclude file.

use skillc_harness::ItemKind;
use skillc_text::references;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use skillc_disk::{FileType, FsEntry};
use skillc_harness::settings::block;
use skillc_manifest::{Diagnostic, Mode};
use skillc_text::format::quote_shell_word;
use skillc_text::{escape_body, escape_inline};

use super::repository_entries::{is_shared_file, list_local_entries};
use super::settings::{check_tracking, get_scope_layer};
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::generate::{MemberContext, StubMember, list_members};
use crate::item::split_document;
use crate::layout::Layout;
use crate::placement::{DescriptionLimits, DescriptionOwner};
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::resolve::{Resolution, TextGroup};
use crate::state::BlockFile;
use crate::templates::Templates;

/// Approximate maximum description length that any harness lists.
const MAX_POINTER_CHARS: usize = 1024;

#[derive(Default, Serialize)]
struct InstructionBlock {
    pointers: Vec<MemberContext>,
    inlined: Vec<InlinedSkill>,
    /// Set for a harness that may list a stub without its description.
    search_index: Option<String>,
    #[serde(skip)]
    documents: BTreeSet<Utf8PathBuf>,
}

#[derive(Serialize)]
struct InlinedSkill {
    name: String,
    description: String,
    #[serde(rename = "folder")]
    directory: String,
    body: String,
}

/// Writes the pointer and inline skills to each harness's instruction file. Returns the managed
/// instruction files inside scopes.
pub(super) fn sync_instruction_blocks(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    builder: &mut PlanBuilder,
) -> Result<Vec<Utf8PathBuf>, Diagnostic> {
    let workspace = context.workspace;
    let mut blocks: BTreeMap<Utf8PathBuf, InstructionBlock> = BTreeMap::new();
    let mut scope_files = Vec::new();
    let scopes = workspace
        .scopes
        .iter()
        .zip(&resolution.scopes)
        .map(|(directory, scope)| (Some(directory), &scope.text_groups));
    for (scope, text_groups) in [(None, &resolution.text_groups)].into_iter().chain(scopes) {
        let text_groups: Vec<&TextGroup> =
            text_groups.iter().filter(|text_group| text_group.mode != Mode::Lazy).collect();
        for &harness in workspace.harnesses.iter().filter(|_| !text_groups.is_empty()) {
            let layer = scope.map_or(workspace.get_settings_layer(), |directory| {
                get_scope_layer(workspace, directory)
            });
            let file = harness
                .select_instruction_file(layer, &builder.projected, &workspace.env)
                .map(|file| builder.projected.resolve_path(&file));
            let Some(file) = file.filter(|file| {
                scope.is_none() || check_tracking(workspace, builder, file).is_none()
            }) else {
                let scope_suffix = scope.map_or(String::new(), |directory| {
                    format!(" in {}", workspace.format_path(&directory.path))
                });
                let title = format!(
                    "{} gets no pointer or inline skills{scope_suffix}: it has no instruction file that skillc may edit",
                    harness.title
                );
                builder.findings.push(
                    Finding::new(Level::Warning, FindingCode::NoInstructionFile, title)
                        .with_fix("use `mode=lazy`, which every harness reads"),
                );
                continue;
            };
            scope_files.extend(scope.map(|_| file.clone()));
            let is_reader = |member: &StubMember| {
                (scope.is_some() && member.plugin_access.is_none())
                    || member.is_visible_to(workspace, harness)
            };
            let block = blocks.entry(file).or_default();
            text_groups.iter().for_each(|text_group| {
                block.add_text_group(context, resolution, layout, builder, text_group, &is_reader)
            });
        }
    }
    for (harness, index) in
        layout.search_indexes.iter().filter(|(harness, _)| harness.needs_search_instruction())
    {
        let file = harness.select_instruction_file(
            workspace.get_settings_layer(),
            &builder.projected,
            &workspace.env,
        );
        if let Some(file) = file.filter(|_| !context.manifest.grants_disabled) {
            let block = blocks.entry(builder.projected.resolve_path(&file)).or_default();
            block.search_index = Some(escape_inline(&workspace.format_path_for_agent(index)));
        }
    }
    let mut bodies = BTreeMap::new();
    blocks.retain(|_, block| !block.documents.is_empty() || block.search_index.is_some());
    for (file, mut block) in blocks {
        if is_shared_file(workspace, &file, context.initial) {
            block.abbreviate_home(&workspace.directories.home);
        }
        bodies.insert(file, context.templates.render_template(Templates::BLOCK, &block)?);
    }
    // A user's template may have no text for a block that holds only the search instruction.
    bodies.retain(|_, body| !body.trim().is_empty());
    sync_blocks(
        context,
        resolution,
        builder,
        BlockFile::Instructions,
        bodies,
        &Reason::new("pointer and inline skills, and the search instruction", None),
    )?;
    Ok(scope_files)
}

/// Adds the `entries` and the created `files` in scopes, and the generated entries of tracked roots, to git's exclude file, so that `git status`
/// omits them.
pub(super) fn sync_git_excludes(
    context: &CompileContext,
    resolution: &Resolution,
    entries: &[FsEntry],
    files: &[Utf8PathBuf],
    builder: &mut PlanBuilder,
) -> Result<(), Diagnostic> {
    let local_entries =
        list_local_entries(context.workspace, &resolution.inventory, &builder.projected);
    let created_files = files
        .iter()
        .filter(|file| builder.state.created_files.contains(*file))
        .map(|file| (file.as_path(), false));
    let mut patterns: BTreeMap<Utf8PathBuf, BTreeMap<String, bool>> = BTreeMap::new();
    let mut repositories = BTreeMap::new();
    for (path, is_symlink) in entries
        .iter()
        .chain(&local_entries)
        .map(|entry| (entry.get_path(), entry.get_file_type() == FileType::Symlink))
        .chain(created_files)
    {
        let directory = path.parent().unwrap_or(path);
        let containing_repository = repositories.entry(directory).or_insert_with(|| {
            crate::repository::Repository::find_containing(directory, &builder.projected)
        });
        if let Some((repository, relative_path)) = containing_repository
            .as_ref()
            .and_then(|found| Some((found, path.strip_prefix(&found.root).ok()?)))
        {
            patterns
                .entry(repository.exclude_file.clone())
                .or_default()
                .insert(format_ignore_pattern(relative_path), is_symlink);
        }
    }
    // Git does not treat a symlink as a directory, so the negated pattern has no effect on git.
    // Without it, Gemini CLI rejects reads below the symlink.
    let format_lines = |(pattern, is_symlink): (String, bool)| {
        if is_symlink { format!("{pattern}\n!{pattern}/\n") } else { format!("{pattern}\n") }
    };
    let bodies = patterns
        .into_iter()
        .map(|(file, patterns)| (file, patterns.into_iter().map(format_lines).collect()))
        .collect();
    sync_blocks(
        context,
        resolution,
        builder,
        BlockFile::GitExclude,
        bodies,
        &Reason::new("keep generated symlinks out of `git status`", None),
    )
}

/// `None` for a plugin's item that only its harness can run, which gets a pointer instead.
fn read_inlinable_body(builder: &PlanBuilder, member: &StubMember) -> Option<String> {
    let (frontmatter, body) = split_document(&builder.projected.resolve_entry(&member.document)?);
    let is_plain_text = || {
        member.kind == ItemKind::Skill
            && frontmatter.list_native_keys().is_empty()
            && references::find_native_features(&body).is_empty()
    };
    (member.plugin_access.is_none() || is_plain_text()).then_some(body)
}

impl InstructionBlock {
    /// Replaces the prefix `home` of each path with `~`, so that every machine writes the same text.
    fn abbreviate_home(&mut self, home: &Utf8Path) {
        let prefix = escape_inline(&format!("{home}/"));
        let pointer_paths = self.pointers.iter_mut().map(|member| &mut member.path);
        let directories = self.inlined.iter_mut().map(|skill| &mut skill.directory);
        for path in pointer_paths.chain(directories).chain(&mut self.search_index) {
            if path.starts_with(&prefix) {
                path.replace_range(..prefix.len(), "~/");
            }
        }
    }

    fn add_text_group(
        &mut self,
        context: &CompileContext,
        resolution: &Resolution,
        layout: &Layout,
        builder: &PlanBuilder,
        text_group: &TextGroup,
        is_reader: &dyn Fn(&StubMember) -> bool,
    ) {
        for member in list_members(context, resolution, text_group, Some(&layout.items)) {
            if !is_reader(&member) || !self.documents.insert(member.document.clone()) {
                continue;
            }
            let limit = resolution.inventory.find_skill_index(&member.name).and_then(|item| {
                DescriptionLimits::default().get_limit(
                    context,
                    resolution,
                    &DescriptionOwner::Item(item),
                )
            });
            let max_chars = limit.map_or(MAX_POINTER_CHARS, |limit| limit.max_chars);
            let body =
                (text_group.mode == Mode::Inline).then(|| read_inlinable_body(builder, &member));
            let Some(body) = body.flatten() else {
                self.pointers.push(member.to_context(context, max_chars));
                continue;
            };
            let directory = member.get_public_path().and_then(Utf8Path::parent);
            self.inlined.push(InlinedSkill {
                name: escape_inline(&member.name),
                description: escape_inline(&skillc_text::truncate_description(
                    &member.description,
                    max_chars,
                )),
                directory: directory.map_or_else(String::new, |path| {
                    escape_inline(&context.workspace.format_path_for_agent(path))
                }),
                body: escape_body(body.replace("\r\n", "\n").trim()),
            });
        }
    }
}

/// Writes each block in `bodies` to its file, and removes the block from recorded files of `kind`
/// that are not in `bodies`.
fn sync_blocks(
    context: &CompileContext,
    resolution: &Resolution,
    builder: &mut PlanBuilder,
    kind: BlockFile,
    mut bodies: BTreeMap<Utf8PathBuf, String>,
    reason: &Arc<Reason>,
) -> Result<(), Diagnostic> {
    let recorded_files = builder
        .state
        .blocks
        .extract_if(.., |_, other| *other == kind)
        .map(|(file, _)| file)
        .collect::<Vec<_>>();
    let unrecorded = list_unrecorded_blocks(context, resolution, kind);
    let files: BTreeSet<_> = recorded_files
        .iter()
        .chain(&unrecorded)
        .map(|file| builder.projected.resolve_path(file))
        .chain(bodies.keys().cloned())
        .collect();
    for file in files {
        let (display_path, body) = (context.workspace.format_path(&file), bodies.remove(&file));
        let to_diagnostic = |error: block::BlockError| {
            Diagnostic::from_title(format!("cannot edit {display_path}: {error}"))
                .with_fix("delete the rest of skillc's block from that file")
        };
        let current = builder.read_text(&file)?;
        let existing_block =
            block::find_block(current.as_deref().unwrap_or_default(), kind.get_style())
                .map_err(to_diagnostic)?;
        if let Some(existing_block) =
            existing_block.filter(|existing_block| existing_block.is_edited)
        {
            let name = file.file_name().unwrap_or_default();
            if context.conflict_policy.overwrite.contains(name) {
                builder.back_up_text(&file, current.as_deref().unwrap_or_default(), reason);
            } else {
                let diff = skillc_text::diff_texts(
                    "as generated",
                    body.as_deref().unwrap_or_default(),
                    &display_path,
                    &existing_block.body,
                );
                let fix = format!(
                    "move your text out of the block; `skillc apply --overwrite {}` backs up the file and continues",
                    quote_shell_word(name)
                );
                let finding = Finding::new(
                    Level::Conflict,
                    FindingCode::HandEdit,
                    format!("skillc's block in {display_path} was edited by hand"),
                );
                builder.findings.push(finding.with_diff(diff).with_fix(fix));
            }
        }
        let text = block::set_block(current.as_deref(), kind.get_style(), body.as_deref())
            .map_err(to_diagnostic)?;
        builder.write_text(&file, current, text, reason);
        builder.state.blocks.extend(body.map(|_| (file, kind)));
    }
    Ok(())
}

/// The files that hold a managed block, if the state that recorded them is lost.
fn list_unrecorded_blocks(
    context: &CompileContext,
    resolution: &Resolution,
    kind: BlockFile,
) -> Vec<Utf8PathBuf> {
    let workspace = context.workspace;
    let scopes = workspace.scopes.iter();
    let mut files: Vec<_> = match kind {
        _ if resolution.inventory.state.manifest.is_some() => Vec::new(),
        BlockFile::GitExclude => scopes
            .filter_map(|scope| Some(scope.repository.as_ref()?.exclude_file.clone()))
            .collect(),
        BlockFile::Instructions => {
            let layers = scopes
                .map(|scope| get_scope_layer(workspace, scope))
                .chain([workspace.get_settings_layer()]);
            let list_files = |layer| {
                workspace.harnesses.iter().filter_map(move |harness| {
                    harness.select_instruction_file(
                        layer,
                        &resolution.inventory.scanned,
                        &workspace.env,
                    )
                })
            };
            layers.flat_map(list_files).collect()
        }
    };
    let has_block = |text: String| {
        block::find_block(&text, kind.get_style()).is_ok_and(|found| found.is_some())
    };
    files.retain(|file| resolution.inventory.scanned.read_text(file).is_some_and(has_block));
    files
}

pub(super) fn format_ignore_pattern(path: &Utf8Path) -> String {
    let escape_char = |c: char| match c {
        '*' | '?' | '[' | '\\' | ' ' => format!("\\{c}"),
        '\n' | '\r' => "?".to_owned(),
        _ => c.to_string(),
    };
    format!("/{}", path.as_str().chars().map(escape_char).collect::<String>())
}
