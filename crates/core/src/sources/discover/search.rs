//! Walks a source for the directories that have a `SKILL.md`.

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use skillc_disk::git::TreeCache;
use skillc_disk::{FileType, FsEntry, Snapshot};

use super::declarations::Declarations;
use super::header::SkillHeader;
use crate::file_tree;

const MAX_DEPTH: usize = 10;
const SAMPLE_DIRECTORIES: [&str; 17] = [
    "__fixtures__",
    "__tests__",
    "archive",
    "deprecated",
    "docs",
    "e2e",
    "evals",
    "example",
    "examples",
    "fixtures",
    "samples",
    "templates",
    "test",
    "testdata",
    "tests",
    "third_party",
    "vendor",
];
/// The files that mark a build directory and a Python environment.
const BUILD_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// Where a skill is in its source. Of two skills with one name, the earlier variant wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LocationKind {
    /// In the top directory, in `skills/`, or in a plugin.
    Published,
    Other,
    /// Below a hidden directory, such as a client's root.
    Hidden,
    Sample,
}

pub(super) struct Candidate {
    /// The path by which the search reached it, relative to the search root.
    pub visited_path: Utf8PathBuf,
    pub directory: FsEntry,
    pub header: SkillHeader,
    pub location_kind: LocationKind,
}

#[derive(Default)]
pub(super) struct SearchResult {
    pub candidates: Vec<Candidate>,
    pub skipped_submodules: Vec<Utf8PathBuf>,
    /// A submodule that must be searched is not fetched yet.
    pub is_incomplete: bool,
}

pub(super) struct SkillSearch<'a> {
    pub snapshot: &'a Snapshot,
    pub tree_cache: Option<&'a TreeCache>,
    pub declarations: &'a Declarations,
    /// Gets the directory's name, and whether it is where skills are published.
    pub should_enter_submodule: &'a (dyn Fn(&str, bool) -> bool + Sync),
}

enum Visit {
    Skill(Candidate),
    Directory(Utf8PathBuf, FsEntry),
    SkippedSubmodule(Utf8PathBuf),
    UnfetchedSubmodule,
}

impl SkillSearch<'_> {
    /// Searches below `root` breadth-first, and not inside a skill. A symlink is followed only to a
    /// skill or as a directory of skills, and only to `MAX_DEPTH`.
    pub fn search_below(&self, root: &FsEntry) -> SearchResult {
        let mut result = SearchResult::default();
        let mut directories = vec![(Utf8PathBuf::new(), root.clone())];
        for _ in 0..MAX_DEPTH {
            let visit_children = |(path, directory): &(Utf8PathBuf, FsEntry)| -> Vec<Visit> {
                let children = directory.list_children();
                if children.iter().any(|child| BUILD_MARKERS.contains(&child.get_name())) {
                    return Vec::new();
                }
                children.par_iter().filter_map(|child| self.visit_entry(path, child)).collect()
            };
            let visits: Vec<_> = directories.par_iter().map(visit_children).collect();
            directories.clear();
            for visit in visits.into_iter().flatten() {
                match visit {
                    Visit::Skill(candidate) => result.candidates.push(candidate),
                    Visit::Directory(path, directory) => directories.push((path, directory)),
                    Visit::SkippedSubmodule(path) => result.skipped_submodules.push(path),
                    Visit::UnfetchedSubmodule => result.is_incomplete = true,
                }
            }
        }
        result
    }

    pub fn read_candidate(
        &self,
        visited_path: &Utf8Path,
        directory: &FsEntry,
    ) -> Option<Candidate> {
        Some(Candidate {
            header: SkillHeader::read_directory(directory, self.snapshot, self.tree_cache)?,
            location_kind: self.classify_location(visited_path),
            visited_path: visited_path.to_owned(),
            directory: directory.clone(),
        })
    }

    fn visit_entry(&self, parent_path: &Utf8Path, entry: &FsEntry) -> Option<Visit> {
        let name = entry.get_name();
        if entry.get_file_type() == FileType::File
            || file_tree::is_ignored_name(name)
            || name == "node_modules"
        {
            return None;
        }
        let (path, directory) = (parent_path.join(name), self.snapshot.follow_symlink(entry)?);
        if is_submodule(&directory) {
            let is_published = self.is_declared(&path)
                || self.declarations.plugin_roots.contains(&path)
                || entry.get_symlink_target().is_some();
            if !(self.should_enter_submodule)(name, is_published) {
                return Some(Visit::SkippedSubmodule(path));
            }
            if directory.try_list_children().is_err() {
                return Some(Visit::UnfetchedSubmodule);
            }
        }
        if let Some(candidate) = self.read_candidate(&path, &directory) {
            return (!candidate.header.is_generated).then_some(Visit::Skill(candidate));
        }
        let is_skills_directory = || {
            (name == "skills" || self.declarations.skill_paths.contains(&path))
                && !entry.get_path().starts_with(directory.get_path())
        };
        (directory.get_file_type() == FileType::Directory
            && (entry.get_symlink_target().is_none() || is_skills_directory()))
        .then_some(Visit::Directory(path, directory))
    }

    fn is_declared(&self, path: &Utf8Path) -> bool {
        path.ancestors().any(|ancestor| self.declarations.skill_paths.contains(ancestor))
    }

    fn classify_location(&self, path: &Utf8Path) -> LocationKind {
        let ancestors: Vec<_> = path.parent().into_iter().flatten().collect();
        match ancestors[..] {
            _ if self.is_declared(path) => LocationKind::Published,
            [] if path == "template" => LocationKind::Sample,
            [] | ["plugins", _, "skills", ..] => LocationKind::Published,
            _ if ancestors.iter().any(|name| SAMPLE_DIRECTORIES.contains(name)) => {
                LocationKind::Sample
            }
            _ if ancestors.iter().any(|name| name.starts_with('.')) => LocationKind::Hidden,
            _ => LocationKind::Other,
        }
    }
}

pub(super) fn is_submodule(entry: &FsEntry) -> bool {
    entry.get_git_entry().is_some_and(|entry| entry.is_submodule())
}
