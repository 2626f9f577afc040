//! Extracts the links and sections of a Markdown text.

use std::borrow::Cow;
use std::cmp::Reverse;

use memchr::memmem;
use pulldown_cmark::{CowStr, Event, HeadingLevel, LinkType, Options, Parser, Tag};

use super::deduplicate_names;
use crate::markdown::normalize_line_endings;

/// Returns the distinct relative targets of links and images outside code, without `#fragment` or
/// `?query`. Percent-encoding is not decoded.
pub fn find_relative_links(text: &str) -> Vec<&str> {
    // Fast path: most files have no relative link and need no parsing.
    let may_contain_link = |delimiter: &str| {
        memmem::find_iter(text.as_bytes(), delimiter).any(|offset| {
            !["http://", "https://", "#"].iter().any(|start| text[offset + 2..].starts_with(start))
        })
    };
    if !may_contain_link("](") && !may_contain_link("]:") {
        return Vec::new();
    }
    match normalize_line_endings(text) {
        Cow::Borrowed(text) => parse_link_targets(text),
        Cow::Owned(copy) => {
            let find_in_original = |target: &str| Some(&text[text.find(target)?..][..target.len()]);
            parse_link_targets(&copy).into_iter().filter_map(find_in_original).collect()
        }
    }
}

fn parse_link_targets(text: &str) -> Vec<&str> {
    deduplicate_names(Parser::new_ext(text, Options::ENABLE_FOOTNOTES).filter_map(|event| {
        match event {
            Event::Start(Tag::Link { link_type: LinkType::Email, .. }) => None,
            Event::Start(
                Tag::Link { dest_url: CowStr::Borrowed(target), .. }
                | Tag::Image { dest_url: CowStr::Borrowed(target), .. },
            ) => target.split(['#', '?']).next().filter(|path| is_relative_file(path)),
            _ => None,
        }
    }))
}

/// Returns each section's heading and length in characters, largest first. Sections are split at
/// the highest heading level that occurs more than once, so a single title does not span the body.
pub fn list_sections_by_size(body: &str) -> Vec<(&str, usize)> {
    let parsed = normalize_line_endings(body);
    let headings: Vec<(HeadingLevel, _)> = Parser::new(&parsed)
        .into_offset_iter()
        .filter_map(|(event, range)| match event {
            Event::Start(Tag::Heading { level, .. }) => Some((level, range)),
            _ => None,
        })
        .collect();
    let mut levels: Vec<_> = headings.iter().map(|&(level, _)| level).collect();
    levels.sort_unstable();
    let section_level =
        levels.windows(2).find(|pair| pair[0] == pair[1]).map_or(HeadingLevel::H6, |pair| pair[0]);
    let mut end = body.len();
    let mut sections = Vec::new();
    for (_, range) in headings.into_iter().rev().filter(|&(level, _)| level <= section_level) {
        let heading = body[range.clone()]
            .split(['\r', '\n'])
            .next()
            .unwrap_or("")
            .trim_start_matches('#')
            .trim();
        sections.push((heading, parsed[range.start..end].chars().filter(|&c| c != '\r').count()));
        end = range.start;
    }
    sections.reverse();
    sections.sort_by_key(|&(_, chars)| Reverse(chars));
    sections
}

/// Rejects template placeholders: `(url)` has neither a directory nor an extension, and `({link})`
/// has braces.
fn is_relative_file(path: &str) -> bool {
    !path.starts_with(['/', '~'])
        && !path.contains([':', '{', '$', '<', '*', '[', '…'])
        && !path.contains("...")
        && path.contains(['/', '.'])
}
