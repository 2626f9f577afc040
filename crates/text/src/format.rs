//! Formats counts, lists and shell arguments for messages.

use std::borrow::Cow;
use std::fmt::Display;

/// Formats `count` with `noun`, pluralized as needed: `1 skill`, `1,200 skills`.
pub fn format_count(count: usize, noun: impl Display) -> String {
    let noun = noun.to_string();
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{} {stem}ies", format_number(count)),
        None => format!("{} {noun}s", format_number(count)),
    }
}

pub fn format_number(value: usize) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", format_number(value / 1000), value % 1000),
    }
}

/// How many of `item_count` items to show: `max_items`, or all if only one would be omitted.
pub fn count_shown_items(item_count: usize, max_items: usize) -> usize {
    if item_count <= max_items.saturating_add(1) { item_count } else { max_items }
}

/// Formats as many `names` as [`count_shown_items`] allows: `a, b, c and 12 more`.
pub fn format_truncated_list(
    names: impl IntoIterator<Item = impl Display>,
    max_names: usize,
) -> String {
    let names = Vec::from_iter(names);
    let (listed, omitted) = names.split_at(count_shown_items(names.len(), max_names));
    let list = Vec::from_iter(listed.iter().map(ToString::to_string)).join(", ");
    match omitted.len() {
        0 => list,
        omitted_count => format!("{list} and {} more", format_number(omitted_count)),
    }
}

/// Quotes `word` as one argument of a shell command.
pub fn quote_shell_word(word: &str) -> Cow<'_, str> {
    shell_words::quote(word)
}

/// Like `quote_shell_word`, but leaves a leading `~/` unquoted so that the shell expands it.
pub fn quote_shell_path(path: &str) -> String {
    match path.strip_prefix("~/") {
        Some(relative_path) => format!("~/{}", quote_shell_word(relative_path)),
        None => quote_shell_word(path).into_owned(),
    }
}
