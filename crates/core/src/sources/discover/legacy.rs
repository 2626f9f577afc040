//! The discovery of version 0.1.0. Its lock has no paths, so only this says which directory a
//! locked name stood for.

use std::collections::{BTreeMap, BTreeSet};

use skillc_disk::{FileType, FsEntry, Snapshot};
use skillc_harness::{Harness, SHARED_PROJECT_ROOT};
use skillc_manifest::name::Name;

use super::header::{SkillHeader, is_skill, parse_library_name};
use crate::file_tree;
use crate::marker::Marker;

const MAX_DEPTH: usize = 5;

/// Returns every skill at or below `directory`. If `directory` is itself a skill without a valid
/// name, it is named `fallback_name`.
pub(in crate::sources) fn find_skills_in_directory(
    directory: &FsEntry,
    fallback_name: &str,
    snapshot: &Snapshot,
) -> BTreeMap<Name, FsEntry> {
    match is_skill(directory, snapshot) {
        true => {
            let name = read_declared_name(directory, snapshot)
                .or_else(|| parse_library_name(fallback_name));
            name.map(|name| (name, directory.clone())).into_iter().collect()
        }
        false => assign_skill_names(search_skills(directory, MAX_DEPTH, snapshot), snapshot),
    }
}

/// Returns the skills in the repository's conventional directories or, if there are none, anywhere
/// in it. This excludes examples and test data.
pub(in crate::sources) fn find_skills_in_repository(
    root_directory: &FsEntry,
    fallback_name: &str,
    snapshot: &Snapshot,
) -> BTreeMap<Name, FsEntry> {
    let harness_directories =
        Harness::list_all().iter().filter_map(|harness| harness.get_project_directory());
    let roots = [SHARED_PROJECT_ROOT.to_owned()]
        .into_iter()
        .chain(harness_directories.map(|harness_directory| format!("{harness_directory}/skills")));
    let search_paths = ["skills".to_owned(), ".skillc/library".to_owned()].into_iter().chain(roots);
    let mut conventional_skills: Vec<FsEntry> = search_paths
        .filter_map(|search_directory| {
            snapshot.resolve_entry(&root_directory.get_path().join(search_directory))
        })
        .flat_map(|search_directory| search_skills(&search_directory, MAX_DEPTH - 1, snapshot))
        .collect();
    conventional_skills.extend(search_skills(root_directory, 1, snapshot));
    if conventional_skills.is_empty() || is_skill(root_directory, snapshot) {
        return find_skills_in_directory(root_directory, fallback_name, snapshot);
    }
    assign_skill_names(conventional_skills, snapshot)
}

/// Searches breadth-first to `depth`. A symlink is followed only if it resolves directly to a
/// skill, so the search cannot cycle.
fn search_skills(root_directory: &FsEntry, depth: usize, snapshot: &Snapshot) -> Vec<FsEntry> {
    let (mut current_level, mut found_skills) = (vec![root_directory.clone()], Vec::new());
    for _ in 0..depth {
        for child in std::mem::take(&mut current_level).iter().flat_map(FsEntry::list_children) {
            if file_tree::is_ignored_name(child.get_name()) || child.get_name() == "node_modules" {
                continue;
            }
            match snapshot.follow_symlink(&child).filter(|canonical| is_skill(canonical, snapshot))
            {
                Some(generated) if Marker::read_from_directory(&generated).is_some() => {}
                Some(skill) => found_skills.push(skill),
                None => current_level
                    .extend((child.get_file_type() == FileType::Directory).then_some(child)),
            }
        }
    }
    found_skills
}

/// Keys each skill by its declared name, as harnesses expect and other installers do. Falls back to
/// the directory name if that name is taken, and skips a later skill with the same two names.
fn assign_skill_names(skills: Vec<FsEntry>, snapshot: &Snapshot) -> BTreeMap<Name, FsEntry> {
    let mut seen_paths = BTreeSet::new();
    let distinct =
        skills.into_iter().filter(|skill| seen_paths.insert(skill.get_path().to_owned()));
    let mut skills: Vec<_> =
        distinct.map(|skill| (read_declared_name(&skill, snapshot), skill)).collect();
    skills.sort_by_key(|(frontmatter_name, skill)| {
        frontmatter_name.as_ref().is_some_and(|n| **n != *skill.get_name())
    });
    let mut found_skills = BTreeMap::new();
    let mut directories = BTreeSet::new();
    for (frontmatter_name, skill) in skills {
        if !directories.insert((frontmatter_name.clone(), skill.get_name().to_owned())) {
            continue;
        }
        let mut names = frontmatter_name.into_iter().chain(parse_library_name(skill.get_name()));
        if let Some(name) = names.find(|name| !found_skills.contains_key(name)) {
            found_skills.insert(name, skill);
        }
    }
    found_skills
}

fn read_declared_name(skill: &FsEntry, snapshot: &Snapshot) -> Option<Name> {
    parse_library_name(&SkillHeader::read_directory(skill, snapshot, None)?.name?)
}
