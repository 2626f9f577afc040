//! Shortens a long list of settings edits without hiding one that disables or grants anything.

use skillc_manifest::Mode;
use skillc_text::format::format_truncated_list;

const MAX_UNMERGED_EDITS: usize = 4;
const MAX_NAME_ONLY_NAMES: usize = 3;

/// A line of `Step::edits`, split around the array item or object key that it changes.
struct EditParts<'a> {
    prefix: &'a str,
    name: &'a str,
    /// ` = VALUE` for an object key; empty for an array item.
    suffix: &'a str,
}

/// Merges the `edits` that differ only in a name into one line. Only the names that become
/// `name-only`, which stay listed and callable, may be replaced by a count.
pub fn merge_edits(edits: &[String]) -> Vec<String> {
    if edits.len() <= MAX_UNMERGED_EDITS {
        return edits.to_vec();
    }
    let mut groups: Vec<((&str, &str), Vec<&str>)> = Vec::new();
    for EditParts { prefix, name, suffix } in edits.iter().map(|edit| split_edit(edit)) {
        match groups.iter_mut().find(|(key, _)| *key == (prefix, suffix)) {
            Some((_, names)) => names.push(name),
            None => groups.push(((prefix, suffix), vec![name])),
        }
    }
    let name_only_suffix = format!(" = \"{}\"", Mode::NameOnly);
    let format_group = |((prefix, suffix), names): ((&str, &str), Vec<&str>)| {
        let max_names = if suffix == name_only_suffix { MAX_NAME_ONLY_NAMES } else { usize::MAX };
        let list = format_truncated_list(&names, max_names);
        match names.len() > 1 && !suffix.is_empty() {
            true => format!("{prefix}{{{list}}}{suffix}"),
            false => format!("{prefix}{list}{suffix}"),
        }
    };
    groups.into_iter().map(format_group).collect()
}

fn split_edit(edit: &str) -> EditParts<'_> {
    let split_at = |start: usize, end: usize| EditParts {
        prefix: &edit[..start],
        name: &edit[start..end],
        suffix: &edit[end..],
    };
    if let Some(index) = [" += ", " -= "].iter().filter_map(|operator| edit.find(operator)).min() {
        return split_at(index + " += ".len(), edit.len());
    }
    let end = edit.rfind(" = ").unwrap_or(edit.len());
    let separator = if edit[..end].ends_with('"') { ".\"" } else { "." };
    match edit[..end].rfind(separator) {
        Some(index) => split_at(index + 1, end),
        None => split_at(edit.len(), edit.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_edits_omit_only_name_only_overrides() {
        let templates = [
            "+ permissions.deny += \"Agent(#)\"",
            "- skills.disabled -= \"#\"",
            "+ enabledPlugins.\"#@x.y\" = false",
            "+ skillOverrides.#1 = \"off\"",
            "+ skillOverrides.#2 = \"name-only\"",
        ];
        let edits = ["a", "b", "c", "d", "e"]
            .map(|name| templates.map(|template| template.replace('#', name)));
        insta::assert_snapshot!(merge_edits(&edits.concat()).join("\n"), @r#"
        + permissions.deny += "Agent(a)", "Agent(b)", "Agent(c)", "Agent(d)", "Agent(e)"
        - skills.disabled -= "a", "b", "c", "d", "e"
        + enabledPlugins.{"a@x.y", "b@x.y", "c@x.y", "d@x.y", "e@x.y"} = false
        + skillOverrides.{a1, b1, c1, d1, e1} = "off"
        + skillOverrides.{a2, b2, c2 and 2 more} = "name-only"
        "#);
    }
}
