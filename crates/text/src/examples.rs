//! Removes the example conversations that agent descriptions often contain.

use std::borrow::Cow;

/// Removes each `<example>` block and the "Examples:" that introduces them. Line breaks may be
/// literal or escaped with a backslash. Returns `description` unchanged if it contains nothing
/// else.
pub fn strip_examples(description: &str) -> Cow<'_, str> {
    let mut kept = Vec::new();
    let mut rest = description;
    while let Some((before, block)) = rest.split_once("<example>") {
        kept.push(strip_example_intro(trim_separators(before)));
        rest = block.split_once("</example>").map_or("", |(_, after)| after);
    }
    if kept.is_empty() {
        return description.into();
    }
    kept.push(trim_separators(trim_separators(rest).trim_start_matches("</examples>")));
    // Between blocks there may be bullets, numbers or commas.
    kept.retain(|part| part.contains(char::is_alphabetic));
    if kept.is_empty() { description.into() } else { kept.join(" ").into() }
}

fn trim_separators(mut text: &str) -> &str {
    loop {
        let trimmed = text
            .trim()
            .trim_start_matches("\\n")
            .trim_end_matches("\\n")
            .trim_end_matches(['\\', '-']);
        if trimmed.len() == text.len() {
            return text;
        }
        text = trimmed;
    }
}

fn strip_example_intro(text: &str) -> &str {
    const MAX_INTRO_BYTES: usize = 60;
    let text = trim_separators(text.trim_end_matches("<examples>"));
    let body = text.trim_end_matches(['.', ':', '*']);
    let start = [". ", "! ", "? ", "\n", "\\n"]
        .iter()
        .filter_map(|delimiter| Some(body.rfind(delimiter)? + delimiter.len()))
        .max();
    let (before, last_sentence) = text.split_at(start.unwrap_or(0));
    let is_example_intro = last_sentence.to_lowercase().contains("example")
        && (!last_sentence.ends_with('.') || !last_sentence.contains(' '));
    if is_example_intro
        && last_sentence.len() <= MAX_INTRO_BYTES
        && (start.is_some() || last_sentence.split_whitespace().count() <= 2)
    {
        trim_separators(before)
    } else {
        trim_separators(text.trim_end_matches("Examples:")).trim_end_matches(':')
    }
}
