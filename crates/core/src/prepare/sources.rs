//! Synchronizes the lock and the library with the manifest's sources.

use std::collections::BTreeMap;

use skillc_manifest as manifest;
use skillc_manifest::name::Name;
use skillc_manifest::{Diagnostic, Manifest, Mode, Source, edit, quote_string};

use super::source_install::SourceInstaller;
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::hash::ContentHash;
use crate::lock::{LockedItem, Lockfile};
use crate::options::ApplyRequest;
use crate::plan::PlanBuilder;
use crate::sources::{InstallMethod, SourceContents, SourceResolver, build_locked_source, is_git};

/// Returns the new manifest text if an `exclude` must be added to a source.
pub(super) fn sync_sources(
    context: &CompileContext,
    request: &ApplyRequest,
    lock: &mut Lockfile,
    builder: &mut PlanBuilder,
) -> Result<Option<String>, Vec<Diagnostic>> {
    let CompileContext { manifest, workspace, conflict_policy, cache, .. } = *context;
    let resolver = SourceResolver {
        workspace,
        state: &builder.state,
        lock,
        conflict_policy,
        request,
        snapshot: &builder.projected,
        cache,
    };
    let all_contents = manifest.sources.iter().map(|source| resolver.resolve_contents(source));
    let mut all_contents: Vec<SourceContents> = all_contents.collect::<Result<_, Diagnostic>>()?;
    let text = exclude_requested_skills(manifest, &mut all_contents, &resolver, builder)?;
    let edited = text.as_deref().map(manifest::parse_manifest).transpose()?;
    let sources = &edited.as_ref().unwrap_or(manifest).sources;
    for (source, contents) in sources.iter().zip(&mut all_contents) {
        resolver.remove_unused_shared_entries(source, contents);
    }
    let mut owners = map_skills_to_sources(&manifest.sources, &all_contents)?;

    let locked_source_skills: Vec<_> = lock
        .skills
        .iter()
        .filter(|(_, locked)| locked.source.is_some())
        .map(|(name, locked)| (name.clone(), locked.hash))
        .collect();
    lock.sources.retain(|name, _| sources.iter().any(|s| is_git(s) && s.name.value == *name));
    lock.skills.retain(|name, locked| {
        locked.source.is_none() || owners.contains_key(name) || request.removals.contains(&**name)
    });
    builder.state.source_commits.retain(|name, _| lock.sources.contains_key(name));
    let mut installer = SourceInstaller {
        workspace,
        conflict_policy,
        is_update: !request.updates.is_empty(),
        cache,
        builder,
    };
    for (source, contents) in sources.iter().zip(&all_contents) {
        let pinned_commit =
            lock.sources.get(&source.name.value).map(|locked_source| &locked_source.commit);
        let commits = &mut installer.builder.state.source_commits;
        let is_new_commit =
            commits.get(&source.name.value).or(pinned_commit) != contents.commit.as_ref();
        commits.extend(contents.commit.clone().map(|commit| (source.name.value.clone(), commit)));
        lock_source_contents(source, contents, lock);
        installer.builder.findings.extend(contents.findings.iter().cloned());
        for (name, source_entry) in &contents.skills {
            installer.sync_entry(
                source,
                name,
                source_entry,
                is_new_commit && !source_entry.is_unchanged,
            );
        }
        let shared = contents
            .shared
            .iter()
            .filter(|(name, _)| !conflict_policy.keep_edits.contains(&***name));
        for (name, source_entry) in shared {
            let is_taken = owners.contains_key(name);
            if installer.has_different_entry(name, source_entry)
                && (is_taken || !installer.is_from_source(name))
            {
                installer.builder.findings.push(build_shared_name_warning(source, name));
            } else if !is_taken {
                owners.insert(name, source);
                installer.sync_entry(
                    source,
                    name,
                    source_entry,
                    is_new_commit && !source_entry.is_unchanged,
                );
            }
        }
    }
    for (name, installed_hash) in
        list_installed_source_entries(locked_source_skills, installer.builder)
    {
        if !owners.contains_key(&name) && !request.removals.contains(&*name) {
            installer.uninstall_entry(&name, installed_hash);
        }
    }
    Ok(text)
}

/// Removes the skills named by `remove` or `keep_edits` from `all_contents`. Returns the manifest
/// text with the corresponding `exclude` entries, if any.
fn exclude_requested_skills(
    manifest: &Manifest,
    all_contents: &mut [SourceContents],
    resolver: &SourceResolver,
    builder: &PlanBuilder,
) -> Result<Option<String>, Vec<Diagnostic>> {
    let SourceResolver { workspace, conflict_policy, request, .. } = resolver;
    let mut text = None;
    for (source, contents) in manifest.sources.iter().zip(all_contents) {
        for name in request.removals.union(&conflict_policy.keep_edits) {
            let Some(source_entry) = contents.skills.get(name.as_str()) else { continue };
            let library_entry = resolver.snapshot.resolve_entry(&workspace.library.join(name));
            // A skill from a directory source is symlinked, so an edit is already in the source.
            let is_linked = matches!((&source_entry.install_method, library_entry),
                (InstallMethod::Symlink(canonical_entry), Some(library_entry)) if canonical_entry.get_path() == library_entry.get_path());
            if is_linked && !request.removals.contains(name) {
                continue;
            }
            contents.skills.remove(name.as_str());
            let current_text = match text.or_else(|| Some(request.manifest_edit.clone()?.1)) {
                Some(text) => text,
                None => builder.read_text(&workspace.manifest_file)?.unwrap_or_default(),
            };
            text = Some(edit::exclude_from_source(&current_text, &source.name.value, name)?);
        }
    }
    Ok(text)
}

fn map_skills_to_sources<'a>(
    sources: &'a [Source],
    all_contents: &'a [SourceContents],
) -> Result<BTreeMap<&'a Name, &'a Source>, Vec<Diagnostic>> {
    let (mut owners, mut conflicts) = (BTreeMap::new(), BTreeMap::<_, Vec<&str>>::new());
    for (index, contents) in all_contents.iter().enumerate() {
        for name in contents.skills.keys() {
            let first = *owners.entry(name).or_insert(index);
            if first != index {
                conflicts.entry((first, index)).or_default().push(name);
            }
        }
    }
    let build_error = |((a, b), names): ((usize, usize), Vec<&str>)| {
        let (a, b) = (&sources[a].name, &sources[b].name);
        let formatted_names = skillc_text::format::format_truncated_list(&names, 5);
        let quoted: Vec<_> = names.into_iter().map(quote_string).collect();
        Diagnostic::from_title(format!(
            "sources `{}` and `{}` both provide {formatted_names}",
            a.value, b.value
        ))
        .with_label(&a.span, "")
        .with_label(&b.span, "")
        .with_fix(format!("give one of them `exclude {}`", quoted.join(" ")))
    };
    match conflicts.is_empty() {
        true => Ok(owners.into_iter().map(|(name, index)| (name, &sources[index])).collect()),
        false => Err(conflicts.into_iter().map(build_error).collect()),
    }
}

fn lock_source_contents(source: &Source, contents: &SourceContents, lock: &mut Lockfile) {
    let owner = Some(source.name.value.clone());
    if let Some(mut locked_source) =
        contents.commit.as_ref().and_then(|commit| build_locked_source(source, commit))
    {
        locked_source.shared.extend(
            contents.shared.iter().map(|(name, source_entry)| (name.clone(), source_entry.hash)),
        );
        lock.sources.insert(source.name.value.clone(), locked_source);
    }
    for (name, source_entry) in &contents.skills {
        let old = lock.skills.get(name);
        // Keep the locked hash for a directory source, so that a content change is detected as
        // drift.
        let drift_baseline = old.filter(|old| !is_git(source) && old.source == owner);
        let hash = drift_baseline.map_or(source_entry.hash, |old| old.hash);
        let mode = old.map_or(Mode::Resident, |old| old.mode);
        let old_path = || old.filter(|old| old.source == owner)?.path.clone();
        let path = source_entry.path.clone().or_else(old_path);
        let locked =
            LockedItem { hash, mode, source: owner.clone(), path, roots: Default::default() };
        lock.skills.insert(name.clone(), locked);
    }
}

/// Returns the library entries installed from sources, each with its hash at installation. Uses
/// `locked` for entries that have no state record.
fn list_installed_source_entries(
    locked: Vec<(Name, ContentHash)>,
    builder: &PlanBuilder,
) -> BTreeMap<Name, Option<ContentHash>> {
    let provenances = &builder.state.provenances;
    let recorded = provenances.iter().filter(|(_, provenance)| provenance.get_source().is_some());
    locked
        .into_iter()
        .filter(|(name, _)| !provenances.contains_key(name.as_str()))
        .map(|(name, hash)| (name, Some(hash)))
        .chain(
            recorded
                .filter_map(|(name, provenance)| Some((Name::new(name)?, provenance.get_hash()))),
        )
        .collect()
}

fn build_shared_name_warning(source: &Source, name: &Name) -> Finding {
    let title = format!(
        "skills of source `{}` refer to `../{name}`, and the library has another `{name}`",
        source.name.value
    );
    Finding::new(Level::Warning, FindingCode::SharedName, title)
        .with_fix("if they need their own, remove the other or `exclude` them")
}
