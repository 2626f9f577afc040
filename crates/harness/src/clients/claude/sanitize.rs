//! How Claude Code removes invisible characters and markup from descriptions.

use icu_properties::props::{
    DefaultIgnorableCodePoint, Emoji, EmojiModifier, EmojiPresentation, ExtendedPictographic,
    GeneralCategory,
};
use icu_properties::{CodePointMapData, CodePointSetData};

const ZERO_WIDTH_JOINER: char = '\u{200d}';
const EMOJI_VARIATION_SELECTOR: char = '\u{fe0f}';

/// Replaces each run of invisible characters in `text` with one space, and escapes angle brackets.
pub(crate) fn sanitize_skill_description(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b';' | b'=' | b'?'..=b'~')) {
        return text.to_owned();
    }
    let mut sanitized = String::with_capacity(text.len());
    let mut was_hidden = false;
    for (before, c, after) in skip_ansi_sequences(text) {
        let is_hidden =
            is_invisible(c) && !affects_rendering(before, c, after, false) || c == '\u{2800}';
        match c {
            _ if is_hidden && was_hidden => {}
            _ if is_hidden => sanitized.push(' '),
            '<' => sanitized.push_str("&lt;"),
            '>' => sanitized.push_str("&gt;"),
            c => sanitized.push(c),
        }
        was_hidden = is_hidden;
    }
    sanitized
}

/// Sanitizes a plugin agent's description: keeps line breaks, removes invisible characters, and
/// escapes all but two tags.
pub(crate) fn sanitize_agent_description(text: &str) -> String {
    let mut sanitized = String::with_capacity(text.len());
    for (before, c, after) in skip_ansi_sequences(text) {
        match c {
            '\n' | '\t' => sanitized.push(c),
            '\u{85}' | '\u{2028}' | '\u{2029}' => sanitized.push('\n'),
            '<' if !is_allowed_angle_bracket(after) => sanitized.push_str("&lt;"),
            c if is_invisible(c) && !affects_rendering(before, c, after, true) => {}
            c => sanitized.push(c),
        }
    }
    sanitized
}

/// Yields each character of `text` outside ANSI escape sequences, with the text before and after
/// it.
fn skip_ansi_sequences(text: &str) -> impl Iterator<Item = (&str, char, &str)> {
    let mut chars = text.char_indices();
    std::iter::from_fn(move || {
        while chars.as_str().starts_with("\u{1b}[") {
            chars.by_ref().skip(2).find(|(_, c)| ('@'..='~').contains(c));
        }
        let (offset, c) = chars.next()?;
        Some((&text[..offset], c, chars.as_str()))
    })
}

fn is_invisible(c: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator, PrivateUse};
    if c.is_ascii() {
        return c.is_ascii_control();
    }
    let category = CodePointMapData::<GeneralCategory>::new().get(c);
    matches!(category, Control | Format | LineSeparator | ParagraphSeparator | PrivateUse)
        || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

/// Whether the invisible character `c` is part of an emoji, a flag or a joining script.
fn affects_rendering(before: &str, c: char, after: &str, allows_redundant_selector: bool) -> bool {
    let is_pictographic = |c| CodePointSetData::new::<ExtendedPictographic>().contains(c);
    let is_tag = |c| ('\u{e0020}'..='\u{e007f}').contains(&c);
    // The Unicode blocks from Arabic to Sinhala.
    let is_joining_script = |c| ('\u{620}'..='\u{dff}').contains(&c);
    let (Some(previous), next) = (before.chars().next_back(), after.chars().next()) else {
        return false;
    };
    match c {
        EMOJI_VARIATION_SELECTOR if previous.is_ascii() => next == Some('\u{20e3}'),
        EMOJI_VARIATION_SELECTOR | '\u{fe0e}' if allows_redundant_selector => {
            is_pictographic(previous)
        }
        EMOJI_VARIATION_SELECTOR => {
            CodePointSetData::new::<Emoji>().contains(previous)
                && !CodePointSetData::new::<EmojiPresentation>().contains(previous)
        }
        ZERO_WIDTH_JOINER | '\u{200c}' if is_joining_script(previous) => {
            next.is_some_and(is_joining_script)
        }
        ZERO_WIDTH_JOINER => {
            let is_skin_tone = CodePointSetData::new::<EmojiModifier>().contains(previous);
            (is_pictographic(previous) || is_skin_tone || previous == EMOJI_VARIATION_SELECTOR)
                && next.is_some_and(is_pictographic)
        }
        // A subdivision flag has at most seven tag characters.
        c if is_tag(c) => before.chars().rev().take(8).find(|&c| !is_tag(c)) == Some('🏴'),
        _ => false,
    }
}

/// Whether `after`, the text following a `<`, makes it a numeric comparison or an `example` or
/// `commentary` tag.
fn is_allowed_angle_bracket(after: &str) -> bool {
    let tag = after.strip_prefix('/').unwrap_or(after);
    let operand = ['=', ' ', '$']
        .iter()
        .fold(after, |rest, &prefix| rest.strip_prefix(prefix).unwrap_or(rest));
    tag.starts_with("example>")
        || tag.starts_with("commentary>")
        || operand.starts_with(|c: char| c.is_ascii_digit())
}
