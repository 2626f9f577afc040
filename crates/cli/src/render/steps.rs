//! Renders a plan's steps grouped by reason, collapsed unless `verbose` is set.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Write;
use std::sync::Arc;

use camino::Utf8Path;
use skillc_core::directories::Directories;
use skillc_core::plan::{Plan, Step};
use skillc_core::reason::Reason;
use skillc_disk::Op;
use skillc_text::format::{format_count, format_number, format_truncated_list};

use super::settings_edits::merge_edits;
use crate::terminal::{BOLD, DIM, SUCCESS, WARNING, apply_style, escape_control_chars};

/// With more reasons than this, the routine ones are collapsed, so that the plan fits on a screen.
const MAX_EXPANDED_REASONS: usize = 10;
const MAX_NAMES_SHOWN: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum StepAction {
    BackUp,
    Delete,
    Unlink,
    Move,
    Copy,
    /// Moves or copies an entry out of the trash or the backups.
    Restore,
    /// Copies a new version over an entry that the plan moves to the trash.
    Replace,
    Generate,
    Rebuild,
    Link,
    Create,
    Edit,
}

/// A reason and its steps.
type Section<'p> = (&'p Reason, Vec<&'p Step>);

struct StepWriter<'a> {
    directories: &'a Directories,
    library: &'a Utf8Path,
    file_details: &'a [(&'a Utf8Path, Vec<String>)],
    verbose: bool,
    /// Directories that the plan moves to the trash, and then generates, copies or restores.
    rebuilt_paths: HashSet<&'a Utf8Path>,
    output: String,
}

/// `file_details` has lines to show below the step that writes each file.
pub fn render_steps(
    plan: &Plan,
    directories: &Directories,
    library: &Utf8Path,
    file_details: &[(&Utf8Path, Vec<String>)],
    verbose: bool,
) -> String {
    let mut by_reason: BTreeMap<(u32, usize), Section> = BTreeMap::new();
    let mut order: BTreeMap<&Reason, usize> = BTreeMap::new();
    let get_reason = |step: &Step| step.reason.as_ref().map(Arc::as_ptr);
    for chunk in plan.steps.chunk_by(|a, b| get_reason(a) == get_reason(b)) {
        let Some(reason) = chunk[0].reason.as_deref() else { continue };
        let next_index = order.len();
        let key = (reason.line.unwrap_or(u32::MAX), *order.entry(reason).or_insert(next_index));
        by_reason.entry(key).or_insert((reason, Vec::new())).1.extend(chunk);
    }
    let should_collapse = !verbose && by_reason.len() > MAX_EXPANDED_REASONS;
    let rebuilt_paths =
        if verbose { HashSet::new() } else { find_rebuilt_paths(plan, directories) };
    let mut writer = StepWriter {
        directories,
        library,
        file_details,
        verbose,
        rebuilt_paths,
        output: String::new(),
    };
    let (rules, others): (Vec<_>, Vec<_>) = by_reason.into_values().partition(|(reason, steps)| {
        should_collapse && reason.line.is_some() && writer.is_routine(steps)
    });
    match &rules[..] {
        [(first, _), _, _, ..] => {
            let title =
                format!("{}, and {}", first.text, format_count(rules.len() - 1, "more rule"));
            let steps: Vec<_> = rules.iter().flat_map(|(_, steps)| steps).copied().collect();
            writer.write_expanded(
                &(apply_style(BOLD, title) + &apply_style(DIM, " (-v shows each)")),
                &steps,
            );
        }
        few => few
            .iter()
            .for_each(|(reason, steps)| writer.write_expanded(&format_heading(reason), steps)),
    }
    let (rebuilds, others) = writer.split_off_rebuilds(others);
    for (reason, steps) in others {
        match should_collapse && writer.is_routine(&steps) {
            true => writer.write_collapsed(&format_heading(reason), &steps),
            false => writer.write_expanded(&format_heading(reason), &steps),
        }
    }
    writer.write_expanded(&apply_style(BOLD, "generated files that depend on this"), &rebuilds);
    if !writer.output.is_empty() {
        writer.output.push('\n');
    }
    writer.output
}

fn format_heading(reason: &Reason) -> String {
    let line = reason.line.map(|line| apply_style(DIM, format!(" (line {line})")));
    apply_style(BOLD, &reason.text) + &line.unwrap_or_default()
}

fn find_rebuilt_paths<'a>(plan: &'a Plan, directories: &Directories) -> HashSet<&'a Utf8Path> {
    let (trash, ops) =
        (directories.get_trash_directory(), plan.iter_changes().map(|step| &step.op));
    let (mut removed, mut rebuilt_paths) = (HashSet::new(), HashSet::new());
    let mut duplicates = HashSet::new();
    for op in ops {
        match op {
            Op::Move { from, to } if to.starts_with(&trash) => _ = removed.insert(&**from),
            Op::RemoveDuplicate { path, duplicate } if duplicate.starts_with(&trash) => {
                removed.insert(&**path);
            }
            Op::RemoveDuplicate { path, .. } => _ = duplicates.insert(&**path),
            Op::Move { from, to } | Op::Copy { from, to } if from.starts_with(&trash) => {
                let path: &Utf8Path = to;
                rebuilt_paths.extend(removed.get(path).or(duplicates.get(path)).copied());
            }
            Op::Generate { .. } | Op::Copy { .. } => {
                rebuilt_paths.extend(removed.get(op.get_path()).copied())
            }
            _ => {}
        }
    }
    rebuilt_paths
}

/// The path to show for `op`. A restored entry is shown by its destination, since its name in the
/// trash means nothing to the user.
fn get_shown_path(action: StepAction, op: &Op) -> &Utf8Path {
    match op {
        Op::Move { to, .. } | Op::Copy { to, .. } if action == StepAction::Restore => to,
        _ => op.get_path(),
    }
}

impl StepWriter<'_> {
    /// Whether `steps` may be shown as counts only: none is a backup, writes a text file or is
    /// tracked by git.
    fn is_routine(&self, steps: &[&Step]) -> bool {
        steps.iter().all(|step| {
            !step.is_tracked
                && !matches!(step.op, Op::Write { .. })
                && self.classify_op(&step.op) != StepAction::BackUp
        })
    }

    /// Removes from `sections` those that only rebuild a generated directory and have no manifest
    /// line, if there are several, and returns their steps first.
    fn split_off_rebuilds<'p>(
        &self,
        mut sections: Vec<Section<'p>>,
    ) -> (Vec<&'p Step>, Vec<Section<'p>>) {
        let is_rebuild = |(reason, steps): &Section| {
            reason.line.is_none()
                && self.is_routine(steps)
                && self.group_by_action(steps).into_keys().eq([StepAction::Rebuild])
        };
        if sections.iter().filter(|section| is_rebuild(section)).count() < 2 {
            return (Vec::new(), sections);
        }
        let rebuilds = sections.extract_if(.., |section| is_rebuild(section));
        (rebuilds.flat_map(|(_, steps)| steps).collect(), sections)
    }

    fn write_collapsed(&mut self, heading: &str, steps: &[&Step]) {
        let counts: Vec<_> = self
            .group_by_action(steps)
            .iter()
            .map(|(action, steps)| format!("{} {}", action.as_str(), format_number(steps.len())))
            .collect();
        if !counts.is_empty() {
            let _ = writeln!(self.output, "{heading}: {}", counts.join(", "));
        }
    }

    fn write_expanded(&mut self, heading: &str, steps: &[&Step]) {
        let by_action = self.group_by_action(steps);
        if !by_action.is_empty() {
            let _ = writeln!(self.output, "{heading}");
        }
        for (action, steps) in by_action {
            // Group by destination, because a line with several sources and destinations would be
            // ambiguous.
            let mut by_destination: BTreeMap<_, Vec<&Step>> = BTreeMap::new();
            for step in steps {
                if self.verbose
                    || action == StepAction::Create
                    || matches!(step.op, Op::Write { .. })
                {
                    self.write_step(action, step);
                } else {
                    by_destination
                        .entry(self.format_destination(action, step))
                        .or_default()
                        .push(step);
                }
            }
            for (destination, steps) in by_destination {
                match steps[..] {
                    [step] => self.write_step(action, step),
                    _ => self.write_step_group(action, &steps, destination),
                }
            }
        }
    }

    fn group_by_action<'s>(&self, steps: &[&'s Step]) -> BTreeMap<StepAction, Vec<&'s Step>> {
        let mut by_action: BTreeMap<StepAction, Vec<&Step>> = BTreeMap::new();
        for step in steps {
            let action = self.classify_op(&step.op);
            if action != StepAction::Delete || !self.rebuilt_paths.contains(step.op.get_path()) {
                by_action.entry(action).or_default().push(step);
            }
        }
        by_action
    }

    fn format_destination(&self, action: StepAction, step: &Step) -> Option<String> {
        match &step.op {
            Op::Move { to, .. } if !action.hides_other_path() => Some(self.format_parent(to)),
            _ => None,
        }
    }

    fn format_parent(&self, path: &Utf8Path) -> String {
        match path.parent().unwrap_or(path) {
            directory if directory.starts_with(self.library) => "the library".to_owned(),
            directory => self.directories.format_path(directory),
        }
    }

    fn write_step(&mut self, action: StepAction, step: &Step) {
        let format_path = |path| self.directories.format_path(path);
        let description = match &step.op {
            Op::Move { from, to } | Op::Copy { from, to } if !action.hides_other_path() => {
                format!("{} to {}", format_path(from), format_path(to))
            }
            Op::Extract { from, to } => format!("{} to {}", from.label, format_path(to)),
            Op::Link { path, target } if self.verbose => {
                format!("{} -> {target}", format_path(path))
            }
            Op::RemoveDuplicate { path, duplicate }
                if !duplicate.starts_with(self.directories.get_trash_directory()) =>
            {
                format!("{}, an exact copy of {}", format_path(path), format_path(duplicate))
            }
            op => format_path(get_shown_path(action, op)),
        };
        self.write_line(
            action,
            &description,
            if step.is_tracked { " (tracked by git)" } else { "" },
        );
        let edits = step.edits.as_deref().unwrap_or_default();
        let edits = if self.verbose { edits.to_vec() } else { merge_edits(edits) };
        let details = self.file_details.iter().filter(|(path, _)| *path == step.op.get_path());
        for edit in edits.iter().chain(details.flat_map(|(_, lines)| lines)) {
            let _ = writeln!(self.output, "{:13}{}", "", escape_control_chars(edit));
        }
    }

    fn write_step_group(
        &mut self,
        action: StepAction,
        steps: &[&Step],
        destination: Option<String>,
    ) {
        let mut directories = HashSet::new();
        let paths = steps.iter().map(|step| get_shown_path(action, &step.op));
        let one_per_directory = paths.clone().filter(|path| {
            directories.insert(path.as_str().rsplit_once('/').map(|(directory, _)| directory))
        });
        let sources = format_truncated_list(
            one_per_directory.map(|path| self.format_parent(path)).collect::<BTreeSet<_>>(),
            2,
        );
        let mut description = match destination {
            Some(destination) => {
                format!("{} from {sources} to {destination}", format_number(steps.len()))
            }
            None => format!("{} in {sources}", format_number(steps.len())),
        };
        let names = paths.filter_map(|path| path.as_str().rsplit('/').next());
        let mut seen = BTreeSet::new();
        let has_few_names =
            names.clone().filter(|name| seen.insert(*name)).nth(MAX_NAMES_SHOWN).is_none();
        if has_few_names || !matches!(action, StepAction::Unlink | StepAction::Link) {
            description += &format!(
                "\n{:13}{}",
                "",
                format_truncated_list(BTreeSet::from_iter(names), MAX_NAMES_SHOWN)
            );
        }
        let tracked = steps.iter().filter(|step| step.is_tracked).count();
        self.write_line(
            action,
            &description,
            &if tracked > 0 {
                format!(" ({} tracked by git)", format_count(tracked, "path"))
            } else {
                String::new()
            },
        );
    }

    fn write_line(&mut self, action: StepAction, description: &str, tracked: &str) {
        let (sign, style) = match action {
            StepAction::BackUp | StepAction::Delete | StepAction::Unlink => ('-', WARNING),
            StepAction::Move
            | StepAction::Rebuild
            | StepAction::Restore
            | StepAction::Replace
            | StepAction::Edit => ('~', WARNING),
            StepAction::Copy | StepAction::Generate | StepAction::Link | StepAction::Create => {
                ('+', SUCCESS)
            }
        };
        let action = apply_style(style, format!("{sign} {:8}", action.as_str()));
        let _ = writeln!(
            self.output,
            "  {action} {}{}",
            escape_control_chars(description),
            apply_style(WARNING, tracked)
        );
    }

    fn classify_op(&self, op: &Op) -> StepAction {
        match op {
            Op::Move { to, .. } | Op::Copy { to, .. }
                if to.starts_with(self.directories.get_backups_directory()) =>
            {
                StepAction::BackUp
            }
            Op::Move { to, .. } if to.starts_with(self.directories.get_trash_directory()) => {
                StepAction::Delete
            }
            Op::RemoveDuplicate { .. } | Op::RemoveDir { .. } | Op::Write { after: None, .. } => {
                StepAction::Delete
            }
            Op::Move { from, .. } | Op::Copy { from, .. }
                if from.starts_with(&self.directories.state_directory) =>
            {
                StepAction::Restore
            }
            Op::Unlink { .. } => StepAction::Unlink,
            Op::Move { .. } => StepAction::Move,
            Op::Copy { to, .. } if self.rebuilt_paths.contains(&**to) => StepAction::Replace,
            Op::Copy { .. } | Op::Extract { .. } => StepAction::Copy,
            Op::Generate { path, .. } if self.rebuilt_paths.contains(path.as_path()) => {
                StepAction::Rebuild
            }
            Op::Generate { .. } => StepAction::Generate,
            Op::Link { .. } => StepAction::Link,
            Op::MakeDir { .. } | Op::Write { before: None, .. } => StepAction::Create,
            Op::Write { .. } => StepAction::Edit,
        }
    }
}

impl StepAction {
    /// Whether the other end of the move or copy is internal to skillc, and not shown.
    fn hides_other_path(self) -> bool {
        matches!(self, Self::Delete | Self::Restore | Self::Replace)
    }

    fn as_str(self) -> &'static str {
        match self {
            Self::BackUp => "back up",
            Self::Delete => "delete",
            Self::Unlink => "unlink",
            Self::Move => "move",
            Self::Copy => "copy",
            Self::Restore => "restore",
            Self::Replace => "replace",
            Self::Generate => "generate",
            Self::Rebuild => "rebuild",
            Self::Link => "link",
            Self::Create => "create",
            Self::Edit => "edit",
        }
    }
}
