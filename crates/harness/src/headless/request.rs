//! Keeps a client from interpreting the text of a request.

/// U+2060 is invisible, and unlike a space no client trims it.
const WORD_JOINER: char = '\u{2060}';

/// Inserts `WORD_JOINER` before a leading `/` or `!`, which would run a command, and between each
/// `mention_prefix` and the word that follows it.
pub(super) fn escape_request(request: &str, mention_prefix: Option<char>) -> String {
    let mut escaped = String::new();
    // JavaScript's `trim` removes a byte order mark too.
    let trimmed = request.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    if trimmed.starts_with(['/', '!']) {
        escaped.push(WORD_JOINER);
    }
    let mut chars = request.chars().peekable();
    while let Some(current) = chars.next() {
        escaped.push(current);
        if Some(current) == mention_prefix && chars.peek().is_some_and(|c| !c.is_whitespace()) {
            escaped.push(WORD_JOINER);
        }
    }
    escaped
}
