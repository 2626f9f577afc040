//! What the checks know about each skill.

use rayon::prelude::*;
use skillc_core::Compilation;
use skillc_core::item::{BodySize, ItemIndex, measure_body, read_body};
use skillc_core::resolve::Decision;
use skillc_core::scan::ItemCopy;
use skillc_harness::{ItemKind, TokenRatio};
use skillc_text::references::{find_relative_links, list_sections_by_size};
use skillc_text::truncate_description;

pub(super) struct Skill<'a> {
    /// Its index in the inventory.
    pub item_index: ItemIndex,
    pub name: &'a str,
    pub decision: &'a Decision,
    pub copy: &'a ItemCopy,
    pub body: BodySummary,
}

pub(super) fn collect_skills(compilation: &Compilation) -> Vec<Skill<'_>> {
    let build_skill = |index: ItemIndex| {
        let (item, decision) =
            (&compilation.inventory.items[index], &compilation.resolution.decisions[index]);
        let copy = decision
            .get_selected_copy(item)
            .filter(|_| item.id.kind == ItemKind::Skill && !item.is_from_plugin())?;
        Some(Skill {
            item_index: index,
            name: &item.id.name,
            decision,
            copy,
            body: BodySummary::from_text(&read_body(&copy.document)),
        })
    };
    compilation.inventory.list_indexes().filter_map(build_skill).collect()
}

/// Statistics of a body. The text is not stored, to bound memory use with thousands of skills.
pub(super) struct BodySummary {
    pub tokens: usize,
    pub line_count: usize,
    /// The largest sections with their token counts, if the body exceeds a limit.
    pub largest_sections: Option<Vec<(String, usize)>>,
    pub links: Vec<String>,
}

impl BodySummary {
    pub fn from_text(text: &str) -> Self {
        let estimate_tokens = |chars| TokenRatio::CONSERVATIVE.estimate_tokens(chars);
        let BodySize { token_count: tokens, line_count } = measure_body(text);
        let largest_sections =
            (tokens > MAX_BODY_TOKENS || line_count > MAX_BODY_LINES).then(|| {
                let sections = list_sections_by_size(text).into_iter().take(MAX_REPORTED_SECTIONS);
                sections
                    .map(|(heading, chars)| {
                        (
                            truncate_description(heading, MAX_HEADING_CHARS).into(),
                            estimate_tokens(chars),
                        )
                    })
                    .collect()
            });
        Self {
            tokens,
            line_count,
            largest_sections,
            links: find_relative_links(text).into_iter().map(Into::into).collect(),
        }
    }
}

/// The number of a skill's tokens that a client retains when it compacts a conversation.
pub(super) const MAX_BODY_TOKENS: usize = 5_000;

pub(super) const MAX_BODY_LINES: usize = 500;

pub(super) const MAX_REPORTED_SECTIONS: usize = 2;

pub(super) const MAX_HEADING_CHARS: usize = 30;
