//! pi's search of one directory for skills, which honours ignore files.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::listing::walk::VisitedPath;

/// Returns the skill files under `root`. Standalone Markdown files count only at depth 0 if
/// `is_native_root`, and only below depth 0 otherwise.
pub(super) fn find_skill_files(root: VisitedPath, is_native_root: bool) -> Vec<VisitedPath> {
    if root.is_markdown() {
        return vec![root];
    }
    let mut files = Vec::new();
    let mut ignore_stack: Vec<Option<Gitignore>> = Vec::new();
    root.walk_directories(|directory, depth| {
        ignore_stack.truncate(depth);
        let is_ignored = |rules: &[Option<Gitignore>], entry: &VisitedPath| {
            let nearest_first = rules.iter().flatten().rev();
            nearest_first
                .map(|rules| rules.matched(&entry.path, entry.is_dir()))
                .find(|rule_match| !rule_match.is_none())
                .is_some_and(|rule_match| rule_match.is_ignore())
        };
        if depth > 0 && (directory.has_ignored_name() || is_ignored(&ignore_stack, directory)) {
            return false;
        }
        ignore_stack.push(load_ignore_rules(directory, depth));
        if let Some(file) =
            directory.find_skill_file().filter(|file| !is_ignored(&ignore_stack, file))
        {
            files.push(file);
            return false;
        }
        if is_native_root == (depth == 0) {
            let standalone_files = directory
                .list_children()
                .into_iter()
                .filter(|file| file.is_markdown() && !file.is_hidden());
            files.extend(standalone_files.filter(|file| !is_ignored(&ignore_stack, file)));
        }
        true
    });
    // The client visits standalone files and directories in one sorted sequence.
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

/// Parses the ignore files in `directory`. Patterns are unanchored at `depth` 0 and anchored at any
/// other.
fn load_ignore_rules(directory: &VisitedPath, depth: usize) -> Option<Gitignore> {
    let texts = [".gitignore", ".ignore", ".fdignore"]
        .map(|name| directory.open_relative(name).and_then(|file| file.read_text()));
    texts.iter().any(Option::is_some).then_some(())?;
    let mut builder = GitignoreBuilder::new(&directory.path);
    builder.case_insensitive(true).ok()?;
    for line in texts.iter().flatten().flat_map(|text| text.lines()) {
        let (negation, pattern) =
            line.strip_prefix('!').map_or(("", line), |pattern| ("!", pattern));
        let pattern = pattern.strip_prefix('/').unwrap_or(pattern);
        if !pattern.trim().is_empty() && !line.trim_start().starts_with('#') {
            let anchor = if depth == 0 { "" } else { "/" };
            // An invalid glob matches nothing.
            builder.add_line(None, &format!("{negation}{anchor}{pattern}")).ok();
        }
    }
    builder.build().ok()
}
