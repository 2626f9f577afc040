//! Reports the skills and stubs on disk that a managed client does not list.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use skillc_core::Compilation;
use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;
use skillc_core::item::{ItemIndex, SKILL_FILE};
use skillc_core::workspace::{RootRole, Workspace};
use skillc_harness::diagnostics::{Omission, OmissionCause};
use skillc_harness::{Harness, ItemKind, Listing, ListingQuery};
use skillc_manifest::Mode;

/// A stub's name and path in one root.
type StubEntry<'a> = (&'a str, &'a Utf8Path);

/// Checks the disk as the plan leaves it, so that it reports only what `apply` cannot repair.
/// Computes no listing if there is no stub.
pub(crate) fn check_stubs(compilation: &Compilation) -> Option<Finding> {
    let (workspace, snapshot) = (&compilation.workspace, &compilation.after);
    let check_listing = |((harness, scope), entries): ((_, Option<&Utf8Path>), Vec<StubEntry>)| {
        let listing = workspace.compute_listing(harness, snapshot, scope);
        let query = ListingQuery { cwd: scope, ..ListingQuery::from_env(&workspace.env) };
        let explain_entry = |&(_, entry): &StubEntry| {
            let path = entry.join(SKILL_FILE);
            let cause = listing.explain_omission(entry.parent()?, &path, snapshot, &query)?;
            Some((harness, Omission { path, cause }))
        };
        // One listed entry is enough for a client that reads several roots.
        let explain_stub = |same_name: &[StubEntry]| {
            same_name.iter().map(explain_entry).collect::<Option<Vec<_>>>()?.into_iter().next()
        };
        entries.chunk_by(|a, b| a.0 == b.0).filter_map(explain_stub).collect::<Vec<_>>()
    };
    let groups = group_stub_entries(compilation);
    if groups.is_empty() {
        return None;
    }
    let omissions: Vec<_> = groups.into_par_iter().flat_map_iter(check_listing).collect();
    let title = "a client does not list a stub, so the agent is not told of its skills";
    Finding::new(Level::Problem, FindingCode::UnlistedStub, title)
        .with_details(format_details(omissions, workspace))
        .with_fix("remove that cause, rename the group, or leave the client out of `harnesses`")
        .filter_has_details()
}

/// Returns a finding for the skills that a client cannot find, and one for those that are turned
/// off. `listings` are those of `cwd`. Rejected files and stubs have findings of their own.
pub(crate) fn check_skills(
    compilation: &Compilation,
    listings: &[Listing],
    cwd: &Utf8Path,
) -> [Option<Finding>; 2] {
    let workspace = &compilation.workspace;
    let cwd = if workspace.is_project() { &workspace.directories.base_directory } else { cwd };
    let query = ListingQuery { cwd: Some(cwd), ..ListingQuery::from_env(&workspace.env) };
    let find_omissions = |listing: &Listing| {
        let roots = list_roots(listing.harness, workspace, cwd);
        let harness = listing.harness;
        let omissions = listing.find_omissions(&roots, &compilation.before, &query, |name| {
            is_exempt(compilation, name)
        });
        omissions.into_iter().map(move |omission| (harness, omission))
    };
    let exact_listings = listings.par_iter().filter(|listing| listing.is_exact);
    let (switched_off, misplaced): (Vec<_>, Vec<_>) = exact_listings
        .flat_map_iter(find_omissions)
        .filter(|(_, omission)| !matches!(omission.cause, OmissionCause::Rejected(_)))
        .partition(|(_, omission)| matches!(omission.cause, OmissionCause::SwitchedOff(_)));
    [
        Finding::new(Level::Warning, FindingCode::Unlisted, "a client does not list these skills")
            .with_details(format_details(misplaced, workspace))
            .with_fix("put each at NAME/SKILL.md directly in the root, with a name of its own"),
        Finding::new(
            Level::Note,
            FindingCode::SwitchedOff,
            "these skills are turned off in a client",
        )
        .with_details(format_details(switched_off, workspace))
        .with_fix(
            "remove the setting, or give the skill `mode=manual` or `mode=off` in the manifest",
        ),
    ]
    .map(Finding::filter_has_details)
}

/// Groups the entries, in order of name, by the modelled harness that reads them and by their scope.
fn group_stub_entries(
    compilation: &Compilation,
) -> BTreeMap<(&'static Harness, Option<&Utf8Path>), Vec<StubEntry<'_>>> {
    let workspace = &compilation.workspace;
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (name, entries) in &compilation.layout.stubs {
        for entry in entries {
            let Some(root) = workspace.find_root_index(entry) else { continue };
            let scope = workspace.scopes.iter().find(|scope| scope.target_roots.contains(&root));
            let scope = scope.map(|scope| scope.path.as_path());
            if scope.is_none() && workspace.roots[root].role != RootRole::Managed {
                continue;
            }
            for harness in workspace.iter_managed_readers(root).filter(|h| h.is_modelled()) {
                groups.entry((harness, scope)).or_default().push((name.as_str(), entry.as_path()));
            }
        }
    }
    groups
}

fn list_roots(harness: &Harness, workspace: &Workspace, cwd: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut roots = Vec::new();
    if !workspace.is_project() {
        roots = harness.list_global_roots(ItemKind::Skill, &workspace.env);
    }
    if workspace.is_project() || cwd != workspace.env.home {
        roots.extend(harness.list_project_roots(ItemKind::Skill).iter().map(|root| cwd.join(root)));
    }
    roots
}

/// Whether `name` is a stub, or a skill that the manifest unlists, globally or in a scope.
fn is_exempt(compilation: &Compilation, name: &str) -> bool {
    let resolution = &compilation.resolution;
    let is_hidden_by_manifest = |index: ItemIndex| {
        !matches!(resolution.decisions[index].get_reported_mode(), Mode::Resident | Mode::NameOnly)
            || resolution.scopes.iter().any(|scope| {
                scope.hidden_items.contains_key(&index)
                    || scope.items.get(&index).is_some_and(|(mode, _)| *mode == Mode::Manual)
            })
    };
    compilation.layout.stubs.contains_key(name)
        || compilation.inventory.find_skill_index(name).is_some_and(is_hidden_by_manifest)
}

/// One line for each file and cause, with the clients to which it applies.
fn format_details(
    omissions: Vec<(&'static Harness, Omission)>,
    workspace: &Workspace,
) -> Vec<String> {
    let mut titles = BTreeMap::<_, Vec<_>>::new();
    for (harness, Omission { path, cause }) in omissions {
        titles.entry((path, cause)).or_default().push(harness.title);
    }
    let format_line = |((path, cause), titles): ((Utf8PathBuf, OmissionCause), Vec<&str>)| {
        let (path, cause) = (workspace.format_path(&path), format_cause(cause, workspace));
        format!("{path}: not listed by {}: {cause}", titles.join(", "))
    };
    titles.into_iter().map(format_line).collect()
}

fn format_cause(cause: OmissionCause, workspace: &Workspace) -> String {
    match cause {
        OmissionCause::Rejected(reason) => reason,
        OmissionCause::OverBudget => "the listing is over the client's budget".into(),
        OmissionCause::FileName => "the file must be NAME/SKILL.md, in upper case".into(),
        OmissionCause::TooDeep => "only the root's own subdirectories are read".into(),
        OmissionCause::InsideSkill(directory) => {
            format!("it is inside the skill {}", workspace.format_path(&directory))
        }
        OmissionCause::HiddenDirectory => "a directory in its path starts with `.`".into(),
        OmissionCause::Shadowed(file) => {
            format!("{} has the same name", workspace.format_path(&file))
        }
        OmissionCause::SwitchedOff(clause) => clause.into(),
    }
}
