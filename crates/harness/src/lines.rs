//! Line endings and the byte order mark.

pub(crate) const BOM: char = '\u{feff}';

/// Returns CRLF if the first line of `text` ends in it, and otherwise LF.
pub(crate) fn detect_line_ending(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((line, _)) if line.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

/// Yields the byte offset and text of each line, including its LF, CRLF or bare CR.
pub(crate) fn split_lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = &text[start..];
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).map_or(rest.len(), |index| {
            index + if rest[index..].starts_with("\r\n") { 2 } else { 1 }
        });
        start += length;
        (length > 0).then(|| (start - length, &rest[..length]))
    })
}

/// Splits `text` before its trailing line break. The second part is empty if there is none.
pub(crate) fn split_last_break(text: &str) -> (&str, &str) {
    let rest = text.strip_suffix('\n').unwrap_or(text);
    text.split_at(rest.strip_suffix('\r').unwrap_or(rest).len())
}

pub(crate) fn strip_last_break(text: &str) -> &str {
    split_last_break(text).0
}
