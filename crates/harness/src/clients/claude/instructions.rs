//! `CLAUDE.md`, rules and their imports.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;

use super::dialect::DIALECT;
use super::dialect::get_claude_body;
use super::paths::find_markdown_files;
use crate::client::settings::{Layer, SettingsContext, read_unmanaged_text};
use crate::frontmatter::Value;
use crate::listing::context::ListingContext;
use crate::listing::instructions::{AGENTS_FILE, CLAUDE_FILE, ImportCollector, parse_imports};
use crate::listing::model::InstructionFile;
use crate::listing::walk::VisitedPath;

const NESTED_FILE: &str = ".claude/CLAUDE.md";
const LOCAL_FILE: &str = "CLAUDE.local.md";
/// Claude Code reads `AGENTS.md` only if the project has none of these files.
const CLAUDE_FILES: [&str; 3] = [CLAUDE_FILE, NESTED_FILE, LOCAL_FILE];
const MAX_IMPORT_DEPTH: usize = 4;

pub(super) fn collect_files(context: &ListingContext) -> Vec<InstructionFile> {
    let mut importer =
        ImportCollector::new(context, MAX_IMPORT_DEPTH, strip_frontmatter_and_comments);
    let config_directory = context.get_config_directory();
    let user_files = context
        .open_path(config_directory.join(CLAUDE_FILE))
        .into_iter()
        .chain(list_rule_files(context, &config_directory));
    user_files.for_each(|file| importer.add_file(&file, Utf8Path::new("/")));

    let Some(cwd) = context.get_cwd() else { return importer.instructions };
    let user_file = context.open_path(config_directory.join(CLAUDE_FILE));
    let mut directories: Vec<&Utf8Path> = context.list_ancestors().collect();
    directories.reverse();
    let open_files = |names: &[&str]| -> Vec<VisitedPath> {
        let paths =
            directories.iter().flat_map(|directory| names.iter().map(|name| directory.join(name)));
        let is_user_file = |file: &VisitedPath| {
            user_file.as_ref().is_some_and(|user_instructions| {
                user_instructions.get_canonical_path() == file.get_canonical_path()
            })
        };
        paths
            .filter_map(|path| context.open_path(path))
            .filter(|file| !is_user_file(file))
            .collect()
    };
    let mut files = open_files(&CLAUDE_FILES);
    if files.is_empty() {
        files = open_files(&[AGENTS_FILE, ".claude/AGENTS.md"]);
    }
    files.extend(
        directories
            .iter()
            .flat_map(|directory| list_rule_files(context, &directory.join(".claude"))),
    );
    files.iter().for_each(|file| importer.add_file(file, cwd));
    importer.instructions
}

pub(super) fn select_block_file(context: &SettingsContext) -> Utf8PathBuf {
    let directory = &context.get_instruction_directory();
    let agents_file = directory.join(AGENTS_FILE);
    match context.layer {
        Layer::User => directory.join(CLAUDE_FILE),
        Layer::Scope { .. } => {
            let has_agents = directory
                .ancestors()
                .any(|ancestor| context.find_first_existing(ancestor, &[AGENTS_FILE]).is_some());
            let claude_file = context.find_first_existing(directory, &CLAUDE_FILES);
            // A rule file is also always sent, and does not disable the fallback to `AGENTS.md`.
            let hides_agents = has_agents && claude_file.is_none();
            directory.join(if hides_agents { ".claude/rules/skillc.md" } else { LOCAL_FILE })
        }
        Layer::Project(_) => match context
            .find_first_existing(directory, &[CLAUDE_FILE, NESTED_FILE])
        {
            // Other harnesses write their block to `AGENTS.md`; sharing that file sends the block
            // only once.
            Some(file) if imports_file(context.snapshot, &file, &agents_file, MAX_IMPORT_DEPTH) => {
                agents_file
            }
            Some(file) => file,
            None => context
                .find_first_existing(directory, &[AGENTS_FILE])
                .unwrap_or_else(|| directory.join(CLAUDE_FILE)),
        },
    }
}

/// Returns a warning if `directory` has an `AGENTS.md` that Claude Code will not read.
pub fn check_unread_instructions(snapshot: &Snapshot, directory: &Utf8Path) -> Option<String> {
    let agents_file = directory.join(AGENTS_FILE);
    let text = read_unmanaged_text(snapshot, &agents_file)?;
    let existing_names: Vec<_> = CLAUDE_FILES
        .into_iter()
        .filter(|file_name| snapshot.resolve_entry(&directory.join(file_name)).is_some())
        .collect();
    let is_read = existing_names.iter().map(|name| directory.join(name)).any(|file| {
        let is_copy =
            read_unmanaged_text(snapshot, &file).is_some_and(|file_text| file_text.contains(&text));
        is_copy || imports_file(snapshot, &file, &agents_file, MAX_IMPORT_DEPTH)
    });
    let name = existing_names.first().filter(|_| !is_read)?;
    let import = if name.contains('/') { "@../AGENTS.md" } else { "@AGENTS.md" };
    Some(format!(
        "Claude Code reads {name} here, and so skips {AGENTS_FILE}; add the line `{import}` to {name}"
    ))
}

/// Whether `paths` defers loading a skill or rule until a matching file is read.
pub(super) fn is_conditional(paths: &Value) -> bool {
    paths.list_items().iter().any(|glob| !matches!(glob.as_str(), "**" | "/**" | "**/**"))
}

fn list_rule_files<'a>(context: &ListingContext<'a>, directory: &Utf8Path) -> Vec<VisitedPath<'a>> {
    let files = context
        .open_path(directory.join("rules"))
        .map(|rules| find_markdown_files(&rules, false))
        .unwrap_or_default();
    let is_conditional_rule = |file: &VisitedPath| {
        file.read_frontmatter()
            .get_client_fields(&DIALECT)
            .is_ok_and(|fields| fields.get_value("paths").is_some_and(is_conditional))
    };
    files.into_iter().map(|(_, file)| file).filter(|file| !is_conditional_rule(file)).collect()
}

/// Returns `text` without its frontmatter and HTML comments.
fn strip_frontmatter_and_comments(text: &str) -> String {
    let mut rest = get_claude_body(text);
    let mut stripped = String::new();
    while let Some((before, comment)) = rest.split_once("<!--")
        && let Some((_, after)) = comment.split_once("-->")
    {
        stripped.push_str(before);
        rest = after;
    }
    stripped + rest
}

/// Whether `file` imports `target` through at most `max_depth` levels of `@path` imports outside
/// code.
fn imports_file(snapshot: &Snapshot, file: &Utf8Path, target: &Utf8Path, max_depth: usize) -> bool {
    let Some(text) = read_unmanaged_text(snapshot, file).filter(|_| max_depth > 0) else {
        return false;
    };
    let directory = file.parent().unwrap_or(file);
    parse_imports(&text).map(|path| snapshot.resolve_path(&directory.join(path))).any(|path| {
        path == snapshot.resolve_path(target)
            || (path != file && imports_file(snapshot, &path, target, max_depth - 1))
    })
}
