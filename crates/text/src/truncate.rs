//! Truncates a description at a boundary where the remaining text is still well formed.

use std::borrow::Cow;
use std::ops::Range;

use unicode_segmentation::GraphemeCursor;

use crate::tokenizer::{is_connective, is_stop_word, is_unspaced, split_words};

/// The number of characters of the first sentence that take priority over a "do not use for"
/// clause.
const MIN_FIRST_SENTENCE_CHARS: usize = 60;

/// Returns at most `max_chars` characters: a prefix of `description`, and its "do not use for"
/// clause if both fit. Returns a description that fits unchanged.
pub fn truncate_description(description: &str, max_chars: usize) -> Cow<'_, str> {
    if find_char_offset(description, max_chars).is_none() {
        return description.into();
    }
    let text = description.trim();
    truncate_with_exclusion(text, max_chars)
        .map_or_else(|| truncate_text(text, max_chars), Cow::Owned)
}

/// Yields the range of each sentence in `text`, including its terminator and excluding surrounding
/// whitespace.
pub(crate) fn split_sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let start = text.len() - text[offset..].trim_start().len();
        let mut terminator_ends = text[start..]
            .match_indices(is_sentence_terminator)
            .map(|(n, terminator)| start + n + terminator.len());
        offset = terminator_ends.find(|&end| ends_sentence(text, end)).unwrap_or(text.len());
        (start < offset).then_some(start..offset)
    })
}

fn is_sentence_terminator(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '。' | '！' | '？')
}

fn ends_sentence(text: &str, end: usize) -> bool {
    let (before, after) = text.split_at(end);
    let is_abbreviated = || {
        ["e.g.", "i.e.", " vs.", " cf.", " incl."]
            .iter()
            .any(|abbreviation| before.ends_with(abbreviation))
    };
    before.ends_with(is_unspaced) || (after.starts_with(char::is_whitespace) && !is_abbreviated())
}

/// Returns the byte offset of the character at index `char_count`, if it exists.
fn find_char_offset(text: &str, char_count: usize) -> Option<usize> {
    text.char_indices().nth(char_count).map(|(offset, _)| offset)
}

fn truncate_with_exclusion(text: &str, max_chars: usize) -> Option<String> {
    let mut sentences = split_sentences(text);
    let min_prefix_chars = text[sentences.next()?].chars().count().min(MIN_FIRST_SENTENCE_CHARS);
    let sentence_range =
        sentences.find(|sentence_range| is_exclusion(&text[sentence_range.clone()]))?;
    let clause = &text[sentence_range.clone()];
    // If the clause ends within `max_chars`, ordinary truncation already keeps it.
    find_char_offset(&text[..sentence_range.end], max_chars)?;
    let remaining_chars = max_chars
        .checked_sub(clause.chars().count() + 1)
        .filter(|&remaining_chars| remaining_chars >= min_prefix_chars)?;
    let before = text[..sentence_range.start].trim_end();
    let head = truncate_text(before, remaining_chars);
    if head.ends_with(is_sentence_terminator) {
        return Some(format!("{head} {clause}"));
    }
    let head = truncate_text(before, remaining_chars - 1);
    Some(format!("{}. {clause}", head.trim_end_matches('.')))
}

fn is_exclusion(sentence: &str) -> bool {
    const EXCLUSION_PREFIXES: [&str; 11] = [
        "do not ",
        "don't ",
        "don’t ",
        "does not ",
        "not for ",
        "not when ",
        "not intended ",
        "never use ",
        "avoid using ",
        "skip when ",
        "skip for ",
    ];
    EXCLUSION_PREFIXES.iter().any(|prefix| {
        sentence.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    })
}

fn truncate_text(text: &str, max_chars: usize) -> Cow<'_, str> {
    let Some(limit) = find_char_offset(text, max_chars) else { return text.into() };
    // Give up at most 5% of `max_chars` to end at a sentence boundary.
    let min_sentence_end = find_char_offset(text, max_chars - max_chars / 20).unwrap_or(limit);
    let last_sentence_end = split_sentences(text)
        .map(|sentence_range| sentence_range.end)
        .take_while(|&end| end <= limit)
        .last()
        .unwrap_or(0);
    let mut end = if last_sentence_end >= min_sentence_end {
        last_sentence_end
    } else {
        find_last_break(text, limit)
    };
    loop {
        let kept = if end > last_sentence_end {
            trim_incomplete_suffix(&text[..end], last_sentence_end)
        } else {
            &text[..end]
        };
        let open_delimiters = find_unclosed_delimiters(kept);
        let Some(&(innermost, _)) = open_delimiters.last() else { return strip_quoted_comma(kept) };
        // Close an open parenthetical instead of dropping it. A partial quotation is misleading, so
        // keep it only if it starts in the first half.
        let is_parenthetical = matches!(open_delimiters[..], [(_, ')' | ']')])
            && kept[innermost..].contains(char::is_whitespace);
        if !is_parenthetical && innermost >= limit / 2 {
            end = text[..innermost].trim_end().len();
        } else if kept.chars().count() + open_delimiters.len() <= max_chars {
            return kept
                .chars()
                .chain(open_delimiters.iter().rev().map(|&(_, closing_char)| closing_char))
                .collect();
        } else {
            end = find_last_break(text, text.floor_char_boundary(kept.len() - 1));
        }
    }
}

/// Returns the last word boundary at or before `limit` or, if none is near, the last grapheme
/// boundary.
fn find_last_break(text: &str, limit: usize) -> usize {
    const MAX_WORD_BYTES: usize = 40;
    let is_grapheme_boundary = |&offset: &usize| {
        GraphemeCursor::new(offset, text.len(), true).is_boundary(text, 0) == Ok(true)
    };
    let is_word_boundary = |&offset: &usize| {
        text[offset..].starts_with(|c: char| {
            c.is_whitespace() || is_unspaced(c) || matches!(c, '—' | ',' | ';')
        }) && !text[offset..]
            .strip_prefix(',')
            .is_some_and(|rest| rest.starts_with(char::is_numeric))
            || text[..offset].ends_with(is_unspaced)
    };
    let mut offsets = (1..=limit).rev().filter(|&offset| text.is_char_boundary(offset));
    let word_end = offsets.clone().filter(is_word_boundary).find(is_grapheme_boundary);
    word_end
        .filter(|&offset| limit - offset <= MAX_WORD_BYTES.max(limit / 2))
        .or_else(|| offsets.find(is_grapheme_boundary))
        .unwrap_or(0)
}

/// Removes trailing punctuation, connectives and boilerplate from `text`, whose last complete
/// sentence ends at `last_sentence_end`.
fn trim_incomplete_suffix(text: &str, last_sentence_end: usize) -> &str {
    let is_boilerplate = |word: &str| {
        is_stop_word(word) || matches!(word, "skill" | "agent" | "trigger" | "triggers")
    };
    if last_sentence_end > 0
        && split_words(&text[last_sentence_end..]).all(|word| is_boilerplate(&word.to_lowercase()))
    {
        return &text[..last_sentence_end];
    }
    let mut kept = text;
    loop {
        kept = kept
            .trim_end_matches(|c: char| c.is_whitespace() || ",;:-–—/&|=→、，；：・".contains(c));
        let Some((before, last)) = kept.rsplit_once(char::is_whitespace) else {
            return if kept.is_empty() { text } else { kept };
        };
        let word = last.trim_start_matches(['(', '[']).trim_end_matches('.');
        let is_subject = word == "user"
            && ["the", "or", "when", "if"]
                .iter()
                .any(|preceding_word| before.ends_with(preceding_word));
        if !is_connective(word)
            && !is_subject
            && !matches!(word, "+" | "mentions" | "says" | "want" | "wants" | "you")
        {
            return kept;
        }
        kept = before;
    }
}

/// Returns the offset and the closing character of each unclosed bracket or quotation in `text`.
fn find_unclosed_delimiters(text: &str) -> Vec<(usize, char)> {
    let mut open_delimiters = Vec::new();
    let mut previous = ' ';
    for (offset, c) in text.char_indices() {
        let is_apostrophe = c == '\''
            && previous.is_alphanumeric()
            && text[offset + 1..].starts_with(char::is_alphanumeric);
        if open_delimiters.last().is_some_and(|&(_, closing_char)| closing_char == c)
            && !is_apostrophe
        {
            open_delimiters.pop();
        } else {
            let closing_char = match c {
                '(' => Some(')'),
                '[' => Some(']'),
                '{' => Some('}'),
                '（' => Some('）'),
                '「' => Some('」'),
                '“' => Some('”'),
                '`' => Some(c),
                '"' | '\'' if previous.is_whitespace() || previous == '(' => Some(c),
                _ => None,
            };
            open_delimiters.extend(closing_char.map(|closing_char| (offset, closing_char)));
        }
        previous = c;
    }
    open_delimiters
}

/// Removes the comma from a trailing `,"`, which results from truncating an American-style list of
/// quotations.
fn strip_quoted_comma(text: &str) -> Cow<'_, str> {
    match text.strip_suffix(['"', '\'', '”']).and_then(|rest| rest.strip_suffix(',')) {
        Some(rest) => format!("{rest}{}", &text[rest.len() + 1..]).into(),
        None => text.into(),
    }
}
