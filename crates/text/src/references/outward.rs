//! Finds the paths that lead out of a skill's directory, at any depth.

use std::ops::Range;

use super::{find_occurrences, is_name_char};

const PLUGIN_ROOT: &str = "CLAUDE_PLUGIN_ROOT";

/// What an [`OutwardPath`] is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathBase {
    /// The directory of the file that contains the path.
    File,
    /// A variable or a command substitution, which is probably the file's directory.
    Expression,
    /// `${CLAUDE_SKILL_DIR}`.
    SkillDirectory,
    /// `${CLAUDE_PLUGIN_ROOT}`.
    PluginRoot,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutwardPath<'a> {
    /// From the first `../`, or the `$` of the plugin's variable, to the end of `path`.
    pub range: Range<usize>,
    pub base: PathBase,
    /// How many directories above the skill's own `path` starts; 0 for [`PathBase::PluginRoot`].
    pub levels_above: usize,
    /// What follows the `../` components or the variable, up to any placeholder. It is empty only
    /// for a plugin's variable that no path follows.
    pub path: &'a str,
}

/// Returns the paths in the order of `text`. `depth` is the number of directories between the
/// skill's root and the file.
pub fn find_outward_paths(text: &str, depth: usize) -> Vec<OutwardPath<'_>> {
    let mut found: Vec<OutwardPath> = Vec::new();
    let mut end = 0;
    for offset in find_occurrences!("../", text) {
        if offset < end {
            continue;
        }
        let rest = text[offset..].trim_start_matches("../");
        let (path_start, path) = (text.len() - rest.len(), parse_path(rest));
        end = path_start + path.len();
        let Some(base) = classify_base(&text[..offset]) else { continue };
        let own_levels = if base == PathBase::SkillDirectory { 0 } else { depth };
        let levels_above = ((path_start - offset) / "../".len()).saturating_sub(own_levels);
        if levels_above > 0 && !path.is_empty() {
            found.push(OutwardPath { range: offset..end, base, levels_above, path });
        }
    }
    found.extend(find_occurrences!(PLUGIN_ROOT, text).map(|offset| {
        let (before, after) = (&text[..offset], &text[offset + PLUGIN_ROOT.len()..]);
        let braced = before.strip_suffix("${").zip(after.strip_prefix("}/"));
        let (range, path) = match braced.or(before.strip_suffix('$').zip(after.strip_prefix('/'))) {
            Some((before, rest)) => {
                let path = parse_path(rest);
                (before.len()..text.len() - rest.len() + path.len(), path)
            }
            None => (offset..offset + PLUGIN_ROOT.len(), ""),
        };
        OutwardPath { range, base: PathBase::PluginRoot, levels_above: 0, path }
    }));
    found.sort_by_key(|outward_path| outward_path.range.start);
    found.dedup_by(|next, previous| next.range.start < previous.range.end);
    found
}

/// `None` if `../` continues a literal path after `before`.
fn classify_base(before: &str) -> Option<PathBase> {
    let is_literal_end = |c: char| c.is_ascii_alphanumeric() || matches!(c, '/' | '.');
    let Some(prefix) = before.strip_suffix('/') else {
        return (!before.ends_with(is_literal_end)).then_some(PathBase::File);
    };
    if prefix.ends_with("${CLAUDE_SKILL_DIR}") {
        return Some(PathBase::SkillDirectory);
    }
    if prefix.strip_suffix('.').is_some_and(|rest| !rest.ends_with(is_literal_end)) {
        return Some(PathBase::File);
    }
    let is_expression = prefix.ends_with([')', '}', '"', '\''])
        || prefix.trim_end_matches(is_name_char).ends_with('$');
    is_expression.then_some(PathBase::Expression)
}

/// Returns the path at the start of `text`, without a final component that a placeholder or a
/// wildcard continues, and without a final slash or full stop.
fn parse_path(text: &str) -> &str {
    let rest = text.trim_start_matches(|c| is_name_char(c) || matches!(c, '.' | '/' | '@' | '+'));
    let path = &text[..text.len() - rest.len()];
    let is_continued = path.ends_with('-') || rest.starts_with(['$', '{']);
    let path = if is_continued { &path[..path.rfind('/').unwrap_or(0)] } else { path };
    path.trim_end_matches(['.', '/'])
}

#[cfg(test)]
mod tests {
    use super::PathBase::*;
    use super::*;

    #[test]
    fn each_form_has_its_base_and_replaceable_range() {
        for (text, depth, expected) in [
            ("See ../a/b.md.", 0, Some(("../a/b.md", File, 1, "a/b.md"))),
            ("[x](./../../../a/)", 1, Some(("../../../a", File, 2, "a"))),
            ("../a/b.md", 1, None),
            ("src/../../a", 0, None),
            ("../a/${name}.md", 0, Some(("../a", File, 1, "a"))),
            ("\"$HERE/../../lib/x\"", 1, Some(("../../lib/x", Expression, 1, "lib/x"))),
            ("${CLAUDE_SKILL_DIR}/../a", 3, Some(("../a", SkillDirectory, 1, "a"))),
            ("sh $CLAUDE_PLUGIN_ROOT/a b", 0, Some(("$CLAUDE_PLUGIN_ROOT/a", PluginRoot, 0, "a"))),
            ("cd ${CLAUDE_PLUGIN_ROOT}", 0, Some(("CLAUDE_PLUGIN_ROOT", PluginRoot, 0, ""))),
        ] {
            let found = find_outward_paths(text, depth).into_iter();
            let actual = found.map(|it| (&text[it.range], it.base, it.levels_above, it.path));
            assert_eq!(Vec::from_iter(actual), Vec::from_iter(expected), "{text}");
        }
    }
}
