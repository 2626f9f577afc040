//! Finds the skills that a text invokes by name.

use memchr::memchr_iter;

use super::{deduplicate_names, find_occurrences, is_name_char};
use crate::tokenizer::is_stop_word;

/// Returns the distinct candidate names in `text`, in order of appearance; the caller filters for
/// installed ones. `/plugin:name` yields both `plugin:name` and `name`.
pub fn find_invocations(text: &str) -> Vec<&str> {
    let slashes = memchr_iter(b'/', text.as_bytes())
        .filter_map(|offset| Some((offset, parse_slash_command(text, offset)?)));
    let mentions = find_occurrences!("kill", text).filter_map(|offset| {
        let before = text[..offset]
            .strip_suffix(['s', 'S'])
            .filter(|before| !before.ends_with(is_name_char))?;
        let after = &text[offset + "kill".len()..];
        Some((offset, parse_tool_call(after).or_else(|| parse_prose_reference(before, after))?))
    });
    let mut found: Vec<_> = slashes.chain(mentions).collect();
    found.sort_unstable();
    deduplicate_names(
        found.into_iter().flat_map(|(_, name)| [name, name.rsplit(':').next().unwrap_or(name)]),
    )
}

const MARKUP_CHARS: [char; 4] = ['`', '*', '"', '\''];

fn parse_slash_command(text: &str, offset: usize) -> Option<&str> {
    let (before, after) = (&text[..offset], &text[offset + 1..]);
    let prefix = before.trim_end_matches(MARKUP_CHARS);
    if prefix.ends_with(|c: char| !c.is_whitespace() && !matches!(c, '(' | '[' | '|'))
        || prefix.ends_with("](")
    {
        return None;
    }
    let name = parse_leading_name(after)?;
    let rest = &after[name.len()..];
    let is_path = rest.starts_with(['/', '=', '{'])
        || rest.strip_prefix(['.', '?']).is_some_and(|rest| rest.starts_with(is_name_char));
    let previous = get_last_word(prefix);
    if is_path || matches!(previous, "GET" | "POST" | "PUT" | "PATCH" | "DELETE" | "cd" | "ls") {
        return None;
    }
    // `/pricing` may be a URL path or a directory, so require a compound name or an adjacent
    // keyword.
    let next = rest.trim_start_matches(MARKUP_CHARS).trim_start_matches(' ');
    let is_invoked = is_invocation_verb(previous)
        || ["skill", "command", "slash", "--"].iter().any(|keyword| next.starts_with(keyword));
    (is_compound(name) || is_invoked).then_some(name)
}

/// Parses the name in `Skill(name)`, `Skill("name")` or `skill: "name"`.
fn parse_tool_call(after: &str) -> Option<&str> {
    let argument = match after.strip_prefix('(') {
        Some(argument) => argument.trim_start_matches(MARKUP_CHARS),
        None => {
            after.strip_prefix([':', '='])?.trim_start_matches(' ').strip_prefix(MARKUP_CHARS)?
        }
    };
    parse_leading_name(argument.trim_start_matches('/'))
        .filter(|&name| !matches!(name, "s" | "skill"))
}

/// Parses the name in "the `name` skill", "the two-words skill" or "use the name skill".
fn parse_prose_reference<'a>(before: &'a str, after: &str) -> Option<&'a str> {
    if after.starts_with(is_name_char) || after.starts_with('/') {
        return None;
    }
    let with_markup = before.strip_suffix("\r\n").or(before.strip_suffix([' ', '\n', '\r']))?;
    let without_markup = with_markup.trim_end_matches(MARKUP_CHARS);
    let prefix = without_markup.trim_end_matches(|c| is_name_char(c) || c == ':');
    let name =
        parse_leading_name(&without_markup[prefix.len()..]).filter(|name| !is_stop_word(name))?;
    let verb = get_last_word(prefix.trim_end().trim_end_matches(" the"));
    (without_markup.len() < with_markup.len()
        || is_compound(name)
        || is_invocation_verb(verb)
        || verb.eq_ignore_ascii_case("see"))
    .then_some(name)
}

fn parse_leading_name(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c| is_name_char(c) || c == ':');
    let name = text[..text.len() - rest.len()].trim_end_matches(':');
    (name.starts_with(char::is_alphanumeric)
        && name.contains(char::is_lowercase)
        && !name.ends_with('-'))
    .then_some(name)
}

fn get_last_word(text: &str) -> &str {
    let text = text.trim_end_matches([' ', ':']);
    &text[text.trim_end_matches(char::is_alphabetic).len()..]
}

fn is_compound(name: &str) -> bool {
    name.contains(['-', ':'])
}

fn is_invocation_verb(word: &str) -> bool {
    const VERBS: [&str; 17] = [
        "activate", "call", "calls", "execute", "invoke", "invokes", "invoking", "load", "run",
        "running", "runs", "suggest", "try", "type", "use", "using", "via",
    ];
    VERBS.iter().any(|verb| verb.eq_ignore_ascii_case(word))
}
