//! Instruction files, and the files that they import.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::context::ListingContext;
use super::model::InstructionFile;
use super::walk::VisitedPath;

pub(crate) const AGENTS_FILE: &str = "AGENTS.md";
pub(crate) const AGENTS_OVERRIDE_FILE: &str = "AGENTS.override.md";
pub(crate) const CLAUDE_FILE: &str = "CLAUDE.md";

/// Measures `files`, which are sent verbatim, skipping duplicate paths.
pub(crate) fn measure_files<'a>(
    files: impl IntoIterator<Item = VisitedPath<'a>>,
) -> Vec<InstructionFile> {
    let mut paths = HashSet::new();
    let unique_files = files.into_iter().filter(|file| paths.insert(file.path.clone()));
    unique_files.filter_map(|file| measure_file(&file, &file.read_text()?)).collect()
}

/// Returns the first of `names` that is a file in `directory`.
pub(crate) fn find_first_file<'a>(
    context: &ListingContext<'a>,
    directory: &Utf8Path,
    names: &[&str],
) -> Option<VisitedPath<'a>> {
    names
        .iter()
        .find_map(|name| context.open_path(directory.join(name)).filter(VisitedPath::is_file))
}

/// Collects instruction files and the files that they import with `@path`.
pub(crate) struct ImportCollector<'s, 'a> {
    pub instructions: Vec<InstructionFile>,
    context: &'s ListingContext<'a>,
    /// Returns the part of a file's text that the client sends.
    preprocess: fn(&str) -> String,
    max_depth: usize,
    visited: HashSet<Utf8PathBuf>,
}

impl<'s, 'a> ImportCollector<'s, 'a> {
    pub fn new(
        context: &'s ListingContext<'a>,
        max_depth: usize,
        preprocess: fn(&str) -> String,
    ) -> Self {
        Self { instructions: Vec::new(), context, preprocess, max_depth, visited: HashSet::new() }
    }

    /// Adds `file`, and those of its imports that are under `import_root`.
    pub fn add_file(&mut self, file: &VisitedPath, import_root: &Utf8Path) {
        self.add_file_at_depth(file, import_root, 0);
    }

    fn add_file_at_depth(&mut self, file: &VisitedPath, import_root: &Utf8Path, depth: usize) {
        if !self.visited.insert(file.get_canonical_path().into()) {
            return;
        }
        let Some(text) = file.read_text().map(|text| (self.preprocess)(&text)) else { return };
        self.instructions.extend(measure_file(file, &text));
        if depth == self.max_depth {
            return;
        }
        for target in parse_imports(&text) {
            let path = file
                .get_canonical_path()
                .with_file_name("")
                .join(self.context.env.expand_tilde(target));
            let Some(mut imported) = self.context.open_path(path) else { continue };
            imported.path = imported.get_canonical_path().into();
            if imported.path.starts_with(import_root) {
                self.add_file_at_depth(&imported, import_root, depth + 1);
            }
        }
    }
}

pub(crate) fn measure_file(file: &VisitedPath, text: &str) -> Option<InstructionFile> {
    let chars = text.trim().chars().count();
    (chars > 0).then(|| InstructionFile { path: file.path.clone(), chars, plugin: None })
}

/// Yields the path of each `@path` token in `text` outside code, without any `#fragment`.
pub(crate) fn parse_imports(text: &str) -> impl Iterator<Item = &str> {
    let prose = text
        .split("```")
        .step_by(2)
        .flat_map(str::lines)
        .flat_map(|line| line.split('`').step_by(2));
    let words = prose.flat_map(str::split_whitespace);
    words
        .filter_map(|word| word.strip_prefix('@')?.split('#').next())
        .filter(|path| !path.is_empty())
}
