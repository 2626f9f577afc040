//! Unified diffs of the text that a plan writes.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_core::Compilation;
use skillc_core::plan::{Plan, Step};
use skillc_disk::git::mask_credentials;
use skillc_disk::{GeneratedEntry, Op};
use skillc_text::format::count_shown_items;

use super::redact::{self, REDACTED};
use crate::terminal::{BOLD, DIM, ERROR, SUCCESS, apply_style, escape_control_chars};

pub fn render_diffs(compilation: &Compilation) -> String {
    let diffs: String = redact::list_redacted_changes(compilation)
        .map(|step| diff_step(compilation, &step))
        .collect();
    let styled: String = diffs.lines().map(|line| style_line(line) + "\n").collect();
    if styled.is_empty() { styled } else { styled + "\n" }
}

/// Returns the lines that `plan` removes from and adds to `manifest_file`, with credentials masked.
pub fn list_changed_lines(plan: &Plan, manifest_file: &Utf8Path, verbose: bool) -> Vec<String> {
    const MAX_LINES_SHOWN: usize = 8;
    let diff_write = |step: &Step| match &step.op {
        Op::Write { path, before, after } if path == manifest_file => {
            let [old, new] = [before.as_deref(), after.as_deref()]
                .map(|text| mask_credentials(text.unwrap_or_default()));
            // Line endings and a missing final newline are no change worth showing.
            let [old, new] =
                [old, new].map(|text| text.replace("\r\n", "\n").replace('\r', "\n") + "\n");
            Some(skillc_text::diff_texts("", &old, "", &new))
        }
        _ => None,
    };
    let diff = plan.iter_changes().find_map(diff_write).unwrap_or_default();
    let changed_lines = diff.lines().skip(2).filter(|line| line.starts_with(['+', '-']));
    let mut lines: Vec<_> = changed_lines
        .filter(|line| !line[1..].trim().is_empty())
        .map(|line| format!("{} {}", &line[..1], &line[1..]))
        .collect();
    let shown_count =
        count_shown_items(lines.len(), if verbose { usize::MAX } else { MAX_LINES_SHOWN });
    let omitted_count = lines.split_off(shown_count).len();
    lines.extend((omitted_count > 0).then(|| format!("... and {omitted_count} more lines")));
    lines
}

fn diff_step(compilation: &Compilation, step: &Step) -> String {
    let workspace = &compilation.workspace;
    let diff_file = |old: Option<(&Utf8Path, &str)>, path: &Utf8Path, new: &str| {
        let (name, old) = old
            .map_or(("/dev/null".to_owned(), ""), |(path, old)| (workspace.format_path(path), old));
        skillc_text::diff_texts(&name, old, &workspace.format_path(path), new)
    };
    match &step.op {
        Op::Write { path, before: Some(before), .. } if before == REDACTED => {
            let edits: String =
                step.edits.iter().flatten().map(|edit| format!("{edit}\n")).collect();
            format!("--- {0}\n+++ {0}\n{edits}", workspace.format_path(path))
        }
        Op::Write { path, before, after } => {
            let old = before.as_deref().map(|text| (path.as_path(), text));
            diff_file(old, path, after.as_deref().unwrap_or_default())
        }
        Op::Generate { path, entries } => {
            let original = compilation.find_overlay_source_path(path);
            let diff_entry = |(file, entry): (&Utf8PathBuf, &GeneratedEntry)| {
                let GeneratedEntry::Text(new) = entry else { return None };
                // A new overlay is diffed against its original skill.
                let generated_path = path.join(file);
                let sources = original
                    .iter()
                    .flat_map(|original| [original.join(file), original.to_path_buf()]);
                let mut sources = [generated_path.clone()].into_iter().chain(sources);
                let old = sources
                    .find_map(|source| Some((compilation.before.read_text(&source)?, source)));
                Some(diff_file(
                    old.as_ref().map(|(text, source)| (source.as_path(), &**text)),
                    &generated_path,
                    new,
                ))
            };
            entries
                .iter()
                .filter(|(file, _)| !file.as_str().starts_with('.'))
                .filter_map(diff_entry)
                .collect()
        }
        _ => String::new(),
    }
}

pub fn style_line(line: &str) -> String {
    match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', b' ', ..] => apply_style(BOLD, line),
        [b'+', ..] => apply_style(SUCCESS, line),
        [b'-', ..] => apply_style(ERROR.effects(anstyle::Effects::new()), line),
        [b'@', ..] => apply_style(DIM, line),
        _ => escape_control_chars(line),
    }
}
