//! Finds the skills in a repository or a directory.

mod declarations;
mod header;
pub(super) mod legacy;
mod model;
mod naming;
mod search;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use rustc_hash::FxHashSet;
use skillc_disk::{FsEntry, Snapshot};

use self::declarations::{Declarations, normalize_relative_path};
pub(super) use self::header::{is_skill, parse_library_name};
use self::model::Omission;
pub(super) use self::model::{DiscoveredSkill, Discovery, DiscoveryQuery};
use self::search::{SearchResult, SkillSearch, is_submodule};
use super::resolver::is_skill_selected;

/// Returns the name and the canonical directory of each skill that `add` installs from `directory`.
pub fn list_default_skills(directory: &FsEntry, snapshot: &Snapshot) -> Vec<(String, Utf8PathBuf)> {
    let discovery = discover_skills(&DiscoveryQuery {
        snapshot,
        tree_cache: None,
        base_directory: directory.get_path(),
        search_root: directory,
        fallback_name: directory.get_name(),
        source: None,
        locked_paths: BTreeMap::new(),
        is_pinned: false,
    });
    let skills = discovery.skills.into_iter().filter(|(_, skill)| skill.omission.is_none());
    skills.map(|(name, skill)| (name.to_string(), skill.directory.get_path().to_owned())).collect()
}

/// A submodule is searched if it is where skills are published and its name is selected. The others
/// are searched only if that finds no skill, or not one that the source names.
pub(super) fn discover_skills(query: &DiscoveryQuery) -> Discovery {
    let is_selected =
        |name: &str| query.source.is_none_or(|source| is_skill_selected(source, name));
    let (discovery, is_final) =
        discover_with_submodules(query, &|name, is_published| is_published && is_selected(name));
    let patterns = query.source.into_iter().flat_map(|source| &source.skills);
    let mut names =
        patterns.filter(|pattern| pattern.is_literal()).map(|it| it.text.value.as_str());
    let lacks_skills = discovery.skills.is_empty()
        || names.any(|name| is_selected(name) && !discovery.skills.contains_key(name));
    if is_final || !lacks_skills {
        return discovery;
    }
    let exclusions = query.source.map_or(&[][..], |source| &source.exclude);
    discover_with_submodules(query, &|name, _| !exclusions.iter().any(|it| it.matches_name(name))).0
}

/// Also returns false if searching more submodules could change the result.
fn discover_with_submodules(
    query: &DiscoveryQuery,
    should_enter_submodule: &(dyn Fn(&str, bool) -> bool + Sync),
) -> (Discovery, bool) {
    let DiscoveryQuery { snapshot, tree_cache, search_root, .. } = *query;
    let declarations = &Declarations::read_files(search_root.get_path(), snapshot, |directory| {
        !is_submodule(directory) || should_enter_submodule(directory.get_name(), true)
    });
    let search = SkillSearch { snapshot, tree_cache, declarations, should_enter_submodule };
    let top_skill = search.read_candidate("".into(), search_root);
    let mut result = match top_skill.is_some() && search_root.get_path() != query.base_directory {
        true => SearchResult::default(),
        false => search.search_below(search_root),
    };
    result.candidates.splice(..0, top_skill);
    add_required_candidates(query, &search, &mut result);

    let is_final = result.is_incomplete || result.skipped_submodules.is_empty();
    let mut discovery = naming::assign_names(query, declarations, result.candidates);
    let submodules = result.skipped_submodules.iter().filter(|_| !discovery.skills.is_empty());
    let unnamed: Vec<_> = (submodules.map(|path| (path.to_string(), Omission::Submodule)))
        .chain(
            (declarations.remote_plugins.iter())
                .map(|name| (format!("plugin {name}"), Omission::RemotePlugin)),
        )
        .collect();
    discovery.unnamed.extend(unnamed);
    (discovery, is_final)
}

/// Adds the locked and the declared skills that the search missed, as it does one inside another.
fn add_required_candidates(
    query: &DiscoveryQuery,
    search: &SkillSearch,
    result: &mut SearchResult,
) {
    let root = query.search_root.get_path();
    let mut found_paths: FxHashSet<_> =
        result.candidates.iter().map(|it| it.directory.get_path().to_string()).collect();
    let locked_paths = query.locked_paths.values().filter_map(|path| normalize_relative_path(path));
    let is_searched =
        |path: &&Utf8PathBuf| !result.skipped_submodules.iter().any(|it| path.starts_with(it));
    let declared_paths = search.declarations.skill_paths.iter().filter(is_searched);
    let paths: Vec<_> = (locked_paths.map(|path| query.base_directory.join(path)))
        .chain(declared_paths.map(|path| root.join(path)))
        .filter(|path| !found_paths.contains(path.as_str()))
        .collect();
    for path in paths {
        let Ok(visited_path) = path.strip_prefix(root) else { continue };
        let directory = query.snapshot.resolve_entry(&path);
        let directory = directory.filter(|it| found_paths.insert(it.get_path().to_string()));
        result.candidates.extend(directory.and_then(|it| search.read_candidate(visited_path, &it)));
    }
}
