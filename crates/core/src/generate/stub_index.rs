//! Renders a stub: either one file that lists all members, or one index file per section.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde::Serialize;
use skillc_disk::GeneratedEntry;
use skillc_harness::{Frontmatter, TokenRatio};
use skillc_manifest::Diagnostic;
use skillc_text::{Member, Summary, escape_inline, split_into_sections};

use super::search_index::IndexContext;
use super::stub_members::{MemberContext, StubMember};
use crate::context::CompileContext;
use crate::item::SKILL_FILE;
use crate::templates::Templates;

/// Number of tokens of a skill's body that a client retains when it compacts a conversation.
const MAX_BODY_TOKENS: usize = 5_000;
/// Candidate limits for a member's description in an index. The first with which the body fits is
/// used.
const LINE_CHAR_LIMITS: [usize; 3] = [240, 160, 100];
/// Candidate limits for a section's summary, used when the members are listed in index files.
const SUMMARY_CHAR_LIMITS: [usize; 3] = [320, 160, 80];
const MAX_SECTIONS: usize = 60;

#[derive(Serialize)]
struct StubContext<'a> {
    name: &'a str,
    description: &'a str,
    #[serde(rename = "count")]
    member_count: usize,
    library: String,
    /// Under `manage project`, the path from the stub's directory to where other paths start.
    project_root: Option<&'a str>,
    /// Whether the path of any member of `sections` is derivable from its name and `library`.
    #[serde(rename = "in_library")]
    has_library_members: bool,
    /// Whether each section is a separate index file.
    #[serde(rename = "indexed")]
    is_indexed: bool,
    sections: &'a [SectionContext],
    /// Whether any member of `sections` stays installed.
    has_installed: bool,
    search_indexes: &'a [IndexContext],
}

#[derive(Serialize)]
struct SectionContext {
    title: String,
    summary: String,
    path: String,
    members: Vec<MemberContext>,
    #[serde(skip)]
    source_section: skillc_text::Section,
}

/// Returns the stub's `SKILL.md` and, if `members` exceed `MAX_BODY_TOKENS` in one file, an index
/// file for each section.
pub(crate) fn render_stub_files(
    context: &CompileContext,
    name: &str,
    description: &str,
    members: &[StubMember],
    search_indexes: &[IndexContext],
    stub_directory: &Utf8Path,
) -> Result<BTreeMap<Utf8PathBuf, GeneratedEntry>, Diagnostic> {
    let max_bytes = TokenRatio::CONSERVATIVE.compute_max_chars(MAX_BODY_TOKENS);
    let text_members: Vec<Member> = members.iter().map(StubMember::as_text_member).collect();
    let get_index_path =
        |section_index: usize| Utf8PathBuf::from(format!("index/{}.md", section_index + 1));
    let build_sections =
        |source_sections: Vec<skillc_text::Section>, line_chars: usize| -> Vec<SectionContext> {
            let section =
                |(section_index, source_section): (usize, skillc_text::Section)| SectionContext {
                    title: escape_inline(&source_section.title),
                    summary: String::new(),
                    path: escape_inline(&context.workspace.format_path_for_agent(
                        &stub_directory.join(get_index_path(section_index)),
                    )),
                    members: source_section
                        .members
                        .iter()
                        .map(|&member| members[member].to_context(context, line_chars))
                        .collect(),
                    source_section,
                };
            source_sections.into_par_iter().enumerate().map(section).collect()
        };
    let below_project =
        stub_directory.strip_prefix(&context.workspace.directories.base_directory).ok();
    let project_root = below_project
        .filter(|_| context.workspace.is_project())
        .map(|path| vec![".."; path.components().count()].join("/"));
    let render_template = |template, is_indexed, sections: &[SectionContext]| {
        let library =
            escape_inline(&context.workspace.format_path_for_agent(&context.workspace.library));
        let has_library_members =
            sections.iter().flat_map(|s| &s.members).any(|line| line.is_in_library);
        context.templates.render_template(
            template,
            &StubContext {
                name,
                description,
                member_count: members.len(),
                library,
                project_root: project_root.as_deref(),
                has_library_members,
                is_indexed,
                sections,
                has_installed: sections
                    .iter()
                    .flat_map(|section| &section.members)
                    .any(|member| member.is_installed),
                search_indexes,
            },
        )
    };
    let render_stub = |is_indexed, sections: &[SectionContext]| {
        let text = render_template(Templates::STUB, is_indexed, sections)?;
        let frontmatter = Frontmatter::parse_text(&text);
        if frontmatter.get_name() != Some(name) || !frontmatter.has_key("description") {
            return Err(Templates::build_error(
                Templates::STUB,
                "its frontmatter must give the stub's `name` and a `description`",
            ));
        }
        Ok(text)
    };

    let could_fit = members
        .iter()
        .map(|member| member.name.len() + member.description.len().min(50))
        .sum::<usize>()
        < max_bytes;
    if could_fit {
        let source_sections = split_into_sections(&text_members, 12);
        for line_chars in LINE_CHAR_LIMITS {
            let text = render_stub(false, &build_sections(source_sections.clone(), line_chars))?;
            if text.len() <= max_bytes {
                return Ok(BTreeMap::from([(
                    SKILL_FILE.into(),
                    GeneratedEntry::Text(text.into()),
                )]));
            }
        }
    }
    let mut max_sections = members.len().div_ceil(25).clamp(2, MAX_SECTIONS);
    let summarize_section = |SectionContext { source_section, .. }: &SectionContext| {
        Summary::new(
            &source_section.title,
            &Vec::from_iter(source_section.members.iter().map(|&member| text_members[member])),
        )
    };
    // Shorten the summaries first, then reduce the number of sections.
    let mut summary_limits = &SUMMARY_CHAR_LIMITS[..];
    loop {
        let source_sections = split_into_sections(&text_members, max_sections);
        let mut sections = build_sections(source_sections, LINE_CHAR_LIMITS[1]);
        let summaries: Vec<_> = sections.par_iter().map(summarize_section).collect();
        for &max_chars in summary_limits {
            for (section, summary) in sections.iter_mut().zip(&summaries) {
                section.summary = escape_inline(&summary.render_topics(max_chars));
            }
            let text = render_stub(true, &sections)?;
            if text.len() <= max_bytes || max_sections == 2 {
                let render_index = |(section_index, section)| {
                    Ok((
                        get_index_path(section_index),
                        GeneratedEntry::Text(
                            render_template(Templates::INDEX, true, section)?.into(),
                        ),
                    ))
                };
                let index_files = sections.chunks(1).enumerate().map(render_index);
                return index_files
                    .chain([Ok((SKILL_FILE.into(), GeneratedEntry::Text(text.into())))])
                    .collect();
            }
        }
        (summary_limits, max_sections) =
            (&summary_limits[summary_limits.len() - 1..], (max_sections * 3 / 4).max(2));
    }
}
