//! Checks on the body of each `SKILL.md`.

use camino::Utf8Path;
use percent_encoding::percent_decode_str;
use rayon::prelude::*;
use skillc_core::Compilation;
use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;
use skillc_text::format::{format_count, format_number, format_truncated_list};

use super::ranking::build_ranked_finding;
use super::skills::{BodySummary, MAX_BODY_LINES, MAX_BODY_TOKENS, Skill};

pub(super) fn check_body_length(skills: &[Skill]) -> Option<Finding> {
    let check_skill = |skill: &Skill| {
        let BodySummary { tokens, line_count, ref largest_sections, .. } = skill.body;
        let format_section = |(heading, tokens): &(String, usize)| {
            format!("; \"{heading}\" {}", format_number(*tokens))
        };
        let sections: String = largest_sections.as_ref()?.iter().map(format_section).collect();
        let size =
            format!("{}, {}", format_count(tokens, "token"), format_count(line_count, "line"));
        Some((tokens, format!("{}: {size}{sections}", skill.name)))
    };
    build_ranked_finding(
        (Level::Note, FindingCode::LongBody),
        skills.iter().filter_map(check_skill),
        |n| {
            format!(
                "{} over about {} tokens or {MAX_BODY_LINES} lines",
                format_count(n, "skill"),
                format_number(MAX_BODY_TOKENS)
            )
        },
        "move the largest sections to `references/`; compaction keeps only the beginning of a skill",
    )
}

pub(super) fn check_broken_links(skills: &[Skill], compilation: &Compilation) -> Option<Finding> {
    let snapshot = &compilation.before;
    let check_skill = |skill: &Skill| {
        let directory = skill.copy.canonical.get_path();
        // A checkout's skill that is read through the library resolves `../` links in the library.
        let library_path = compilation.inventory.items[skill.item_index]
            .library_entry
            .as_ref()
            .map(|entry| entry.get_path());
        let is_broken = |link: &&str| {
            let decoded = percent_decode_str(link).decode_utf8_lossy();
            let library_sibling = library_path.and_then(|library_path| {
                Some(library_path.parent()?.join(decoded.strip_prefix("../")?))
            });
            let candidate_paths = [directory.join(link), directory.join(&*decoded)]
                .into_iter()
                .chain(library_sibling);
            candidate_paths.into_iter().all(|path| snapshot.resolve_entry(&path).is_none())
        };
        // Ignore placeholder targets in examples, such as `wiki/page`.
        let is_file_link =
            |link: &&str| link.ends_with('/') || Utf8Path::new(link).extension().is_some();
        let broken_links: Vec<_> = skill
            .body
            .links
            .iter()
            .map(String::as_str)
            .filter(is_file_link)
            .filter(is_broken)
            .collect();
        (!broken_links.is_empty()).then(|| {
            (
                broken_links.len(),
                format!("{}: {}", skill.name, format_truncated_list(&broken_links, 2)),
            )
        })
    };
    build_ranked_finding(
        (Level::Warning, FindingCode::DeadLink),
        skills.par_iter().filter_map(check_skill).collect::<Vec<_>>(),
        |n| format!("references to missing files, in {}", format_count(n, "skill")),
        "install the missing files, often the rest of the skill's repository, or remove the reference",
    )
}
