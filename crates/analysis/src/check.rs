//! Checks that the manifest, the lock and the file system are consistent.

use std::collections::{BTreeMap, BTreeSet};

use skillc_core::Compilation;
use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;
use skillc_core::item::find_document;
use skillc_core::scan::{Cache, ContentSummary};
use skillc_disk::{FileType, FsEntry};
use skillc_harness::{Harness, ItemKind};
use skillc_manifest::{Manifest, Spanned, quote_if_needed};
use skillc_text::format::{format_count, format_truncated_list};

use crate::omissions;

/// Maximum depth at which an installer finds skills below its source directory.
const MAX_INSTALLER_DEPTH: usize = 3;

/// Returns all findings that `check` reports, most severe first.
pub fn collect_findings(manifest: &Manifest, compilation: &Compilation) -> Vec<Finding> {
    // Notes are advice about the manifest; `plan` reports them.
    let is_reported = |finding: &&Finding| finding.level != Level::Note;
    let mut findings: Vec<Finding> =
        compilation.findings.iter().filter(is_reported).cloned().collect();
    findings.extend(check_pending_changes(compilation));
    findings.extend(omissions::check_stubs(compilation));
    findings.extend(
        manifest.parity.iter().filter_map(|harnesses| check_parity(compilation, harnesses)),
    );
    findings.extend(
        manifest
            .installer_sources
            .iter()
            .filter_map(|directory| check_installer_source(compilation, directory)),
    );
    findings.extend(report_exceptions(manifest));
    findings.sort_by_key(|finding| finding.level);
    findings
}

fn check_pending_changes(compilation: &Compilation) -> Option<Finding> {
    let paths: BTreeSet<_> = compilation
        .plan
        .iter_shared_changes()
        .map(|step| compilation.workspace.format_path(step.op.get_path()))
        .collect();
    let title = match (compilation.changes_lock(), paths.len()) {
        (_, 0) => return None,
        (true, 1) if compilation.before.get_entry(&compilation.workspace.lock_file).is_none() => {
            "there is no lock yet".to_owned()
        }
        (true, 1) => "the lock is out of date".to_owned(),
        (_, paths) => {
            format!("the disk differs from the manifest at {}", format_count(paths, "path"))
        }
    };
    Some(
        Finding::new(Level::Drift, FindingCode::Pending, title)
            .with_details(paths)
            .with_fix("`skillc apply`"),
    )
}

fn check_parity(compilation: &Compilation, harness_ids: &Spanned<Vec<String>>) -> Option<Finding> {
    let (workspace, snapshot) = (&compilation.workspace, &compilation.before);
    let skills = |id: &String| {
        let listing = workspace.compute_listing(Harness::find_by_id(id)?, snapshot, None);
        let skills = listing.entries.into_iter().filter(|entry| entry.kind == ItemKind::Skill);
        let key_by_directory = |entry: skillc_harness::ListingEntry| {
            let directory = entry.path.parent()?;
            Some((directory.file_name()?.to_owned(), snapshot.resolve_entry(directory)?))
        };
        Some((
            id.clone(),
            skills.filter_map(key_by_directory).collect::<BTreeMap<String, FsEntry>>(),
        ))
    };
    let skills_by_harness: Vec<_> = harness_ids.value.iter().filter_map(skills).collect();
    let compute_hash = |directory: &FsEntry| {
        ContentSummary::summarize_content(directory, workspace, snapshot, &Cache::create_disabled())
            .hash
    };
    let describe_difference = |name: &String| {
        let missing_harnesses: Vec<_> = skills_by_harness
            .iter()
            .filter(|(_, skills)| !skills.contains_key(name))
            .map(|(id, _)| id)
            .collect();
        if !missing_harnesses.is_empty() {
            return Some(format!(
                "{name}: not seen by {}",
                format_truncated_list(missing_harnesses, usize::MAX)
            ));
        }
        let mut copies = skills_by_harness.iter().map(|(_, skills)| &skills[name]);
        let first = copies.next()?;
        let other = copies.find(|other| {
            other.get_path() != first.get_path() && compute_hash(other) != compute_hash(first)
        })?;
        Some(format!(
            "{name}: {} differs from {}",
            workspace.format_path(first.get_path()),
            workspace.format_path(other.get_path())
        ))
    };
    let names: BTreeSet<&String> =
        skills_by_harness.iter().flat_map(|(_, skills)| skills.keys()).collect();
    let differences: Vec<String> = names.into_iter().filter_map(describe_difference).collect();
    let title = format!(
        "{} do not see the same skills (line {})",
        harness_ids.value.join(", "),
        harness_ids.span.line
    );
    let fix = "keep one copy of each in a root that all of them read, such as ~/.agents/skills";
    (!differences.is_empty()).then(|| {
        Finding::new(Level::Problem, FindingCode::Parity, title)
            .with_details(differences)
            .with_fix(fix)
    })
}

fn check_installer_source(
    compilation: &Compilation,
    source_path: &Spanned<String>,
) -> Option<Finding> {
    let snapshot = &compilation.before;
    let Some(root_directory) =
        snapshot.resolve_entry(&compilation.workspace.expand_path(&source_path.value))
    else {
        let title = format!(
            "the installer source {} does not exist (line {})",
            source_path.value, source_path.span.line
        );
        return Some(
            Finding::new(Level::Warning, FindingCode::InstallerSource, title)
                .with_fix("correct the path"),
        );
    };
    let (mut directories, mut skill_entries) = (vec![root_directory], Vec::new());
    for _ in 0..MAX_INSTALLER_DEPTH {
        let children = directories
            .iter()
            .flat_map(FsEntry::list_children)
            .filter(|child| child.get_name() != ".git");
        let children = children.filter_map(|child| {
            Some((
                snapshot
                    .follow_symlink(&child)
                    .filter(|canonical| canonical.get_file_type() == FileType::Directory)?,
                child,
            ))
        });
        let (skills, others): (Vec<_>, Vec<_>) = children.partition(|(canonical, _)| {
            find_document(canonical, ItemKind::Skill, snapshot).is_some()
        });
        skill_entries.extend(skills.into_iter().map(|(_, entry)| entry));
        directories = others.into_iter().map(|(canonical, _)| canonical).collect();
    }
    let hidden = |entry: &FsEntry| {
        let mode = compilation.resolution.decisions
            [compilation.inventory.find_skill_index(entry.get_name())?]
        .mode;
        (!mode.is_installed())
            .then(|| format!("{} is {mode}", compilation.workspace.format_path(entry.get_path())))
    };
    let hidden: Vec<String> = skill_entries.iter().filter_map(hidden).collect();
    let title = format!(
        "an installer could reinstall {} from {}",
        format_count(hidden.len(), "hidden skill"),
        source_path.value
    );
    let fix = "move them out of that directory, or list each with `skillc mode NAME resident`";
    (!hidden.is_empty()).then(|| {
        Finding::new(Level::Problem, FindingCode::InstallerSource, title)
            .with_details(hidden)
            .with_fix(fix)
    })
}

fn report_exceptions(manifest: &Manifest) -> Option<Finding> {
    let format_line = |exception: &skillc_manifest::Exception| {
        let mode = exception.mode.map(|mode| format!(" is {mode}")).unwrap_or_default();
        let reason =
            exception.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!(
            "{}{mode} (line {}){reason}",
            quote_if_needed(&exception.name.value),
            exception.name.span.line
        )
    };
    let title = format_count(manifest.exceptions.len(), "deliberate exception");
    let finding = Finding::new(Level::Note, FindingCode::Exception, title)
        .with_details(manifest.exceptions.iter().map(format_line));
    finding.filter_has_details()
}
