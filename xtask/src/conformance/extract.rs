//! Parsers for request text that several clients share.

/// The prefix of the marker that identifies a generated instruction file in a request.
pub const MARKER_PREFIX: &str = "{note ";

/// The entries of a listing, each followed by a newline.
pub struct SkillEntries {
    pub user: String,
    pub builtin: String,
}

pub fn extract_markers(text: &str) -> impl Iterator<Item = String> {
    text.split(MARKER_PREFIX).skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.into()))
}

pub fn extract_between<'a>(text: &'a str, open: &str, close: &str) -> &'a str {
    text.split_once(open)
        .and_then(|(_, rest)| rest.split_once(close))
        .map_or("", |(inner, _)| inner)
}

pub fn extract_xml_entries(request: &str) -> SkillEntries {
    let is_builtin = |element: &&str| {
        let location = extract_between(element, "<location>", "</location>");
        location.contains("built-in") || location.contains("/bundle/builtin/")
    };
    let list = extract_between(request, "<available_skills>\n", "</available_skills>");
    let (builtin, user) = list.split_inclusive("  </skill>\n").partition(is_builtin);
    SkillEntries { user, builtin }
}
