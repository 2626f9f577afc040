//! Wraps and truncates text to a terminal's width.

use std::borrow::Cow;

use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

/// Wraps lines longer than `width` at spaces, aligned with their indent or second column. A path is
/// never split.
pub fn wrap_text(text: &str, width: usize) -> String {
    let lines: Vec<_> = text.split('\n').map(|line| wrap_line(line, width)).collect();
    lines.join("\n")
}

/// Truncates unstyled `text` to `width` columns, ending it with an ellipsis.
pub fn truncate_to_width(text: &str, width: usize) -> Cow<'_, str> {
    if display_width(text) <= width {
        return text.into();
    }
    let mut remaining_width = width.saturating_sub(1);
    let fits = |c: &char| {
        let remainder = remaining_width.checked_sub(display_width(c.encode_utf8(&mut [0; 4])));
        remainder.inspect(|&remainder| remaining_width = remainder).is_some()
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

fn wrap_line(line: &str, width: usize) -> Cow<'_, str> {
    if display_width(line) <= width {
        return line.into();
    }
    let unstyled = anstream::adapter::strip_str(line).to_string();
    // A quoted source line must stay aligned with the carets below it.
    if unstyled.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|') {
        return line.into();
    }
    let content = unstyled.trim_start();
    let get_column = |rest: &str| display_width(&unstyled[..unstyled.len() - rest.len()]);
    let second_column = content.split_once("  ").map(|(_, rest)| get_column(rest.trim_start()));
    let hanging_indent = second_column.filter(|&column| column <= width / 3);
    let is_prose = unstyled.starts_with(char::is_uppercase) && unstyled.ends_with('.');
    let hanging_indent =
        " ".repeat(hanging_indent.unwrap_or(if is_prose { 0 } else { get_column(content) + 2 }));
    let options = Options::new(width)
        .subsequent_indent(&hanging_indent)
        .break_words(false)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    let mut lines = textwrap::wrap(line, options);
    // Keep a label on the same line as its value, even if the value is a path longer than `width`.
    if let [label, value, ..] = &mut lines[..]
        && let Some(gap @ 1..) = hanging_indent.len().checked_sub(display_width(label))
    {
        *value = format!("{label}{}", &value[hanging_indent.len() - gap..]).into();
        lines.remove(0);
    }
    lines.join("\n").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn continuation_lines_align_with_their_column_and_paths_are_not_split() {
        let text = "short\n  mode  lazy, because the group that holds it is\nsee ~/a-very/long/path/that-does-not/fit/at/all now\n3 | a quoted line of the manifest is left alone\n";
        insta::assert_snapshot!(wrap_text(text, 30), @r"
        short
          mode  lazy, because the
                group that holds it is
        see
          ~/a-very/long/path/that-does-not/fit/at/all
          now
        3 | a quoted line of the manifest is left alone
        ");
    }

    #[test]
    fn a_sentence_wraps_as_a_paragraph() {
        assert_eq!(wrap_text("No skill has moved yet.", 15), "No skill has\nmoved yet.");
    }

    #[test]
    fn a_label_stays_on_the_line_of_its_value() {
        let line = "  file   ~/a-very/long/path/that-does-not/fit";
        assert_eq!(wrap_text(line, 30), line);
    }

    #[test]
    fn escape_codes_have_zero_width_and_wide_characters_have_two() {
        let styled = "\x1b[1mten chars!\x1b[0m";
        assert_eq!(wrap_text(styled, 10), styled);
        assert_eq!(truncate_to_width("日本語の名前", 8), "日本語…");
        assert_eq!(truncate_to_width("exact", 5), "exact");
    }
}
