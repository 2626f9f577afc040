//! Renders the catalogue before and after a plan.

use skillc_analysis::catalogue::CatalogueChange;
use skillc_core::workspace::Workspace;
use skillc_harness::Harness;
use skillc_text::format::{format_count, format_number};

use super::{format_generic_footnote, format_harness_title};
use crate::terminal::{BOLD, apply_style, escape_control_chars};

pub fn render_catalogue(workspace: &Workspace, changes: &[CatalogueChange]) -> String {
    if changes.is_empty() {
        let example = Harness::list_all()[0].id;
        return format!(
            "No agent client is set up here. To manage one, name it in the manifest: `harnesses {example}`.\n"
        );
    }
    let sections = select_sections(workspace, changes);
    if sections.is_empty() {
        return "The size of the catalogue does not change.\n".to_owned();
    }
    let format_label =
        |change: &CatalogueChange| format_harness_title(change.title, change.is_exact);
    let width = changes.iter().map(|change| format_label(change).len()).max().unwrap_or_default();
    let mut output = String::new();
    for scope_changes in sections {
        let scope = scope_changes[0]
            .scope
            .as_ref()
            .map(|scope| format!(" in {}", workspace.format_path(scope)));
        output +=
            &format!("{}\n", apply_style(BOLD, format!("Catalogue{}", scope.unwrap_or_default())));
        for change in scope_changes {
            output += &escape_control_chars(format!(
                "  {:width$}  {}\n",
                format_label(change),
                format_sizes(change)
            ));
            output.extend(
                describe_effects(change)
                    .iter()
                    .map(|effect| format!("  {:width$}  {effect}\n", "")),
            );
        }
    }
    if changes.iter().any(|change| !change.is_exact) {
        output += &format_generic_footnote();
    }
    output
}

/// Returns the sections, global or of a scope, in which a size changes. A linked worktree
/// would repeat its main checkout, so worktrees are shown only if no other scope is.
fn select_sections<'c>(
    workspace: &Workspace,
    changes: &'c [CatalogueChange],
) -> Vec<&'c [CatalogueChange]> {
    let is_changed = |change: &CatalogueChange| change.before != change.after;
    let is_worktree = |section: &&[CatalogueChange]| {
        let mut scopes = workspace.scopes.iter();
        scopes.any(|scope| {
            scope.is_in_linked_worktree() && Some(&scope.path) == section[0].scope.as_ref()
        })
    };
    let sections = changes.chunk_by(|a, b| a.scope == b.scope);
    let (worktrees, mut sections): (Vec<_>, Vec<_>) =
        sections.filter(|section| section.iter().any(is_changed)).partition(is_worktree);
    if sections.iter().all(|section| section[0].scope.is_none()) {
        sections.extend(worktrees);
    }
    sections
}

/// Formats the totals for skills, commands and agents.
fn format_sizes(CatalogueChange { before, after, .. }: &CatalogueChange) -> String {
    let saved_chars = before.total_chars.saturating_sub(after.total_chars);
    let reduction = match saved_chars * 100 / before.total_chars.max(1) {
        0 => String::new(),
        percent => format!(" (-{percent}%)"),
    };
    let [entries_before, entries_after] =
        [before, after].map(|size| size.entry_count + size.agent_count);
    format!(
        "{}, {}{reduction}, about {}",
        format_change(entries_before, entries_after, "entry"),
        format_change(before.total_chars, after.total_chars, "char"),
        format_change(before.total_tokens, after.total_tokens, "token"),
    )
}

fn format_change(from: usize, to: usize, noun: &str) -> String {
    if from == to {
        format_count(to, noun)
    } else {
        format!("{} -> {}", format_number(from), format_count(to, noun))
    }
}

fn describe_effects(CatalogueChange { before, after, .. }: &CatalogueChange) -> Vec<String> {
    let mut effects = Vec::new();
    if before.agent_chars + after.agent_chars > 0 {
        effects.push(format!(
            "of which agents: {}",
            format_change(before.agent_chars, after.agent_chars, "char")
        ));
    }
    match (before.client_truncated_count, after.client_truncated_count) {
        (0, 0) => {}
        (before_count, 0) => effects.push(format!(
            "the client will truncate no description; currently it truncates {}",
            format_number(before_count)
        )),
        (before_count, after_count) => effects.push(format!(
            "the client will truncate {}; currently it truncates {}",
            format_count(after_count, "description"),
            format_number(before_count)
        )),
    }
    // Omit small differences, such as the line for one added or removed root.
    if before.other_chars.abs_diff(after.other_chars) > 200 {
        let change = format_change(before.other_chars, after.other_chars, "char");
        effects.push(format!("other text always sent: {change}"));
    }
    effects
}
