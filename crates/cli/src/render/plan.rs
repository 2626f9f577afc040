//! Renders a complete plan: its manifest, steps, findings and effect on the catalogue.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::forget;
use std::sync::Arc;

use camino::Utf8Path;
use serde::Serialize;
use skillc_analysis::catalogue::{CatalogueChange, compare_catalogues};
use skillc_analysis::plan_summary::describe_lock_changes;
use skillc_core::Compilation;
use skillc_core::finding::{Finding, Level};
use skillc_core::item::ItemIndex;
use skillc_core::placement::list_effective_modes;
use skillc_core::plan::{Plan, Step};
use skillc_core::reason::Reason;
use skillc_core::workspace::{RootRole, Workspace};
use skillc_harness::ItemKind;
use skillc_manifest::Mode;
use skillc_text::format::{format_count, format_truncated_list};

use super::note_filter::{NoteDigests, NoteFilter};
use super::{catalogue, diffs, findings, redact, steps};
use crate::manifest_file::ManifestFile;
use crate::terminal::{self, DIM, ERROR, apply_style, escape_control_chars};

const MAX_LOCK_NAMES_SHOWN: usize = 5;

#[derive(clap::Args, Clone, Copy, Default)]
pub struct OutputArgs {
    /// Show every step, and the notes that an earlier apply has shown
    #[arg(short, long)]
    pub verbose: bool,
    /// Show unified diffs of the text that is written
    #[arg(long)]
    pub diff: bool,
    /// Print the plan as JSON
    #[arg(long)]
    pub json: bool,
}

/// What a command needs of a compilation once its plan is printed.
pub struct PrintedPlan {
    pub plan: &'static Plan,
    pub workspace: Arc<Workspace>,
    /// The digests of the notes that the user has now seen, for the plan's history entry.
    pub shown_notes: NoteDigests,
    pub has_remaining_problem: bool,
    has_conflict: bool,
    changes_lock: bool,
}

impl PrintedPlan {
    /// Whether the plan cannot be applied. Prints an error if that is because of `--locked`.
    pub fn report_rejection(&self, is_locked: bool) -> bool {
        let violates_lock = !self.has_conflict && is_locked && self.changes_lock;
        if violates_lock {
            terminal::print_stderr(&format!(
                "{} the lock would change, and `--locked` forbids that",
                apply_style(ERROR, "error:")
            ));
            terminal::print_stderr(
                "fix: run `skillc apply` without `--locked`, and commit the lock",
            );
        }
        self.has_conflict || violates_lock
    }
}

pub fn print_plan(
    file: &ManifestFile,
    compilation: Compilation,
    output_args: OutputArgs,
) -> PrintedPlan {
    let has_changes = compilation.plan.has_changes();
    let mut notes = match has_changes {
        true => NoteFilter::from_history(&file.directories.state_directory, output_args.verbose),
        false => NoteFilter::default(),
    };
    let has_conflict = compilation.has_finding(Level::Conflict);
    let (has_remaining_problem, changes_lock) =
        (compilation.has_remaining_problem(), compilation.changes_lock());
    if output_args.json {
        terminal::print_json(&build_json(&compilation));
    } else if has_conflict {
        terminal::print_stdout(&format!(
            "{}\n\n",
            apply_style(DIM, format!("Manifest: {}", file.display_path))
        ));
        print_conflicts(&compilation, output_args.verbose);
    } else {
        terminal::print_stdout(&render_plan(file, &compilation, output_args, &mut notes));
    }
    let Compilation {
        plan,
        workspace,
        before,
        after,
        inventory,
        resolution,
        layout,
        lock_before,
        changed_lock,
        ..
    } = compilation;
    let items = (inventory, resolution, layout, lock_before, changed_lock);
    // The listings take as much memory as the items, so they reuse it. Leaking the rest is faster
    // than dropping it.
    if has_changes && !has_conflict && !output_args.json {
        drop(items);
        let changes = compare_catalogues(&workspace, &before, &after);
        terminal::print_stdout(&catalogue::render_catalogue(&workspace, &changes));
    } else {
        forget(items);
    }
    forget((before, after));
    let (plan, shown_notes) = (Box::leak(Box::new(plan)), notes.shown_digests);
    PrintedPlan { plan, workspace, shown_notes, has_remaining_problem, has_conflict, changes_lock }
}

pub fn print_conflicts(compilation: &Compilation, verbose: bool) {
    let conflicts: Vec<_> =
        compilation.findings.iter().filter(|finding| finding.level == Level::Conflict).collect();
    let summary = format!(
        "Nothing is changed while there {} {}.",
        if conflicts.len() == 1 { "is" } else { "are" },
        format_count(conflicts.len(), "conflict")
    );
    terminal::print_stderr(&(findings::render_findings(conflicts, verbose) + &summary));
}

/// Renders everything that precedes the catalogue.
fn render_plan(
    file: &ManifestFile,
    compilation: &Compilation,
    output_args: OutputArgs,
    notes: &mut NoteFilter,
) -> String {
    let Compilation { plan, workspace, .. } = compilation;
    let mut output =
        format!("{}\n\n", apply_style(DIM, format!("Manifest: {}", file.display_path)));
    // Notes only explain changes, and the steps themselves repair drift.
    let shows_notes = plan.has_changes() || output_args.verbose;
    let is_shown = |finding: &&Finding| match finding.level {
        Level::Drift => false,
        Level::Note => notes.admit_note((&finding.title, &finding.details), shows_notes),
        _ => true,
    };
    let findings_text = findings::render_findings(
        compilation.findings.iter().filter(is_shown),
        output_args.verbose,
    );
    if !plan.has_changes() {
        return output + &findings_text + "No changes.\n";
    }
    output += &steps::render_steps(
        plan,
        &workspace.directories,
        &workspace.library,
        &list_file_details(compilation, output_args.verbose),
        output_args.verbose,
    );
    if output_args.diff {
        output += &diffs::render_diffs(compilation);
    }
    let remarks: String = describe_unmanaged_readers(compilation)
        .chain(describe_effective_modes(compilation).map(|line| (line, true)))
        .filter(|(line, is_relevant)| notes.admit_note(line, *is_relevant))
        .map(|(line, _)| escape_control_chars(line) + "\n")
        .collect();
    output + &findings_text + &remarks + if remarks.is_empty() { "" } else { "\n" }
}

/// Returns the lines to show below the steps that write the manifest and the lock.
fn list_file_details(compilation: &Compilation, verbose: bool) -> [(&Utf8Path, Vec<String>); 2] {
    let Compilation { plan, workspace, before, .. } = compilation;
    // The steps of a first apply name every item of its lock.
    let lock_lines =
        match before.has_entry(&workspace.lock_file) || plan.iter_changes().count() == 1 {
            true => describe_lock_changes(
                compilation,
                if verbose { usize::MAX } else { MAX_LOCK_NAMES_SHOWN },
            ),
            false => Vec::new(),
        };
    let manifest_lines = diffs::list_changed_lines(plan, &workspace.manifest_file, verbose);
    [(&workspace.manifest_file, manifest_lines), (&workspace.lock_file, lock_lines)]
}

#[derive(Serialize)]
struct PlanJson<'a> {
    manifest: &'a Utf8Path,
    hash: String,
    steps: Vec<Cow<'a, Step>>,
    skills: Vec<ChangedItem<'a>>,
    findings: &'a [Finding],
    catalogue: Vec<CatalogueChange>,
}

#[derive(Serialize)]
struct ChangedItem<'a> {
    name: &'a str,
    kind: ItemKind,
    mode: Mode,
    reason: &'a Reason,
    effective: BTreeMap<&'static str, Mode>,
}

fn build_json(compilation: &Compilation) -> PlanJson<'_> {
    let to_changed_item = |index: ItemIndex| {
        let (id, decision) =
            (&compilation.inventory.items[index].id, &compilation.resolution.decisions[index]);
        let effective =
            list_effective_modes(&compilation.workspace, &compilation.resolution, index)
                .into_iter()
                .map(|(harness, mode)| (harness.id, mode));
        (decision.get_reported_mode() != Mode::Resident
            || compilation.layout.items[index].is_in_library())
        .then(|| ChangedItem {
            name: &id.name,
            kind: id.kind,
            mode: decision.get_reported_mode(),
            reason: &decision.reason,
            effective: effective.collect(),
        })
    };
    let (hash, catalogue) = rayon::join(
        || compilation.compute_plan_hash(),
        || compare_catalogues(&compilation.workspace, &compilation.before, &compilation.after),
    );
    PlanJson {
        manifest: &compilation.workspace.manifest_file,
        hash,
        steps: redact::list_redacted_changes(compilation).collect(),
        skills: compilation.inventory.items.indices().filter_map(to_changed_item).collect(),
        findings: &compilation.findings,
        catalogue,
    }
}

/// Describes the unmanaged harnesses that read each root, and says whether the plan changes it.
fn describe_unmanaged_readers(compilation: &Compilation) -> impl Iterator<Item = (String, bool)> {
    let workspace = &compilation.workspace;
    workspace.roots.iter().filter(|root| root.role == RootRole::Managed).filter_map(|root| {
        let others = root.readers.iter().filter(|reader| !workspace.harnesses.contains(reader));
        let others: Vec<_> = others.map(|reader| reader.title).collect();
        let is_changed = || {
            compilation
                .plan
                .iter_changes()
                .any(|step| step.op.get_path().parent() == Some(&root.path))
        };
        (!others.is_empty()).then(|| {
            let line = format!(
                "{} is also read by {}.",
                workspace.format_path(&root.path),
                format_truncated_list(others, 4)
            );
            (line, is_changed())
        })
    })
}

/// Describes the fallback mode in each harness that does not support an assigned mode.
fn describe_effective_modes(compilation: &Compilation) -> impl Iterator<Item = String> {
    let mut by_mode: BTreeMap<Mode, BTreeMap<Mode, BTreeSet<&str>>> = BTreeMap::new();
    for (index, decision) in compilation.resolution.decisions.iter_enumerated() {
        let requested_mode = decision.get_reported_mode();
        if decision.is_lazy_in_place
            || matches!(
                requested_mode,
                Mode::NameOnly | Mode::Manual | Mode::Pointer | Mode::Inline
            )
        {
            let others =
                list_effective_modes(&compilation.workspace, &compilation.resolution, index)
                    .into_iter()
                    .filter(|(_, mode)| *mode != requested_mode);
            for (harness, effective) in others {
                by_mode
                    .entry(requested_mode)
                    .or_default()
                    .entry(effective)
                    .or_default()
                    .insert(harness.title);
            }
        }
    }
    by_mode.into_iter().map(|(mode, effective)| {
        let parts: Vec<_> = effective
            .iter()
            .map(|(mode, harnesses)| format!("{mode} in {}", format_truncated_list(harnesses, 6)))
            .collect();
        format!("Some {mode} skills will be {}.", parts.join("; "))
    })
}
