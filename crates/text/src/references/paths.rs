//! Finds paths that break when a skill is moved.

use std::ops::Range;

use super::{deduplicate_names, find_occurrences, is_name_char};

/// A relative path from one skill to a sibling in the same directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiblingPath<'a> {
    /// The range from the start of the path to the end of `name`, which can be replaced with the
    /// sibling's path.
    pub range: Range<usize>,
    pub name: &'a str,
}

/// Returns the relative paths in `text` that go exactly one level above the skill's directory.
/// `depth` is the number of directories between the skill's root and the file.
pub fn find_sibling_paths(text: &str, depth: usize) -> Vec<SiblingPath<'_>> {
    let mut found = Vec::new();
    let mut end = 0;
    for offset in find_occurrences!("../", text) {
        if offset < end {
            continue;
        }
        let rest = text[offset..].trim_start_matches("../");
        end = text.len() - rest.len();
        let (before, levels) = match text[..offset].strip_suffix("${CLAUDE_SKILL_DIR}/") {
            Some(before) => (before, 1),
            None => (text[..offset].strip_suffix("./").unwrap_or(&text[..offset]), depth + 1),
        };
        let is_path_continuation =
            before.ends_with(|c: char| c.is_ascii_alphanumeric() || matches!(c, '/' | '.'));
        let name = parse_directory_name(rest);
        if (end - offset) / "../".len() == levels && !is_path_continuation && !name.is_empty() {
            found.push(SiblingPath { range: before.len()..end + name.len(), name });
        }
    }
    found
}

/// Returns the skill names in hard-coded install paths: a hidden directory or its child, followed
/// by `skills/NAME`.
pub fn find_install_paths(text: &str) -> Vec<&str> {
    const SKILLS_SEGMENT: &str = "/skills/";
    let is_hidden = |directory: &str| {
        directory.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    };
    deduplicate_names(find_occurrences!(SKILLS_SEGMENT, text).filter_map(|offset| {
        let mut path = &text[..offset];
        let mut in_hidden_directory = false;
        for _ in 0..2 {
            // `${SOME_CONFIG_DIR:-~/.tool}/skills` has a brace after the directory.
            let parent_prefix =
                path.trim_end_matches('}').trim_end_matches(|c| is_name_char(c) || c == '.');
            in_hidden_directory |= is_hidden(&path[parent_prefix.len()..])
                || path[parent_prefix.len()..].contains("CONFIG_DIR");
            let Some(parent) = parent_prefix.strip_suffix('/') else { break };
            path = parent;
        }
        Some(parse_directory_name(&text[offset + SKILLS_SEGMENT.len()..]))
            .filter(|name| in_hidden_directory && !name.is_empty())
    }))
}

/// Returns the first component of `path`, or an empty string if it is a pattern or a placeholder.
fn parse_directory_name(path: &str) -> &str {
    let rest = path.trim_start_matches(|c| is_name_char(c) || c == '.');
    let name = path[..path.len() - rest.len()].trim_end_matches('.');
    if name.ends_with('-') || rest.starts_with(['$', '{']) { "" } else { name }
}
