//! Gives each skill of a source a distinct name, and decides which are left out by default.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use rustc_hash::FxHashSet;
use skillc_disk::FsEntry;
use skillc_harness::ItemKind;
use skillc_manifest::name::{Name, to_slug};

use super::declarations::Declarations;
use super::header::parse_library_name;
use super::model::{DiscoveredSkill, Discovery, DiscoveryQuery, Omission};
use super::search::{Candidate, LocationKind};
use crate::item::find_document;

struct RankedSkill {
    candidate: Candidate,
    path: String,
    declared_name: Option<Name>,
    directory_name: Option<Name>,
    omission: Option<Omission>,
}

pub(super) fn assign_names(
    query: &DiscoveryQuery,
    declarations: &Declarations,
    candidates: Vec<Candidate>,
) -> Discovery {
    let mut skills = rank_skills(query, declarations, candidates);
    let mut locked_names: BTreeMap<&str, &Name> =
        query.locked_paths.iter().map(|(name, path)| (path.as_str(), name)).collect();
    let mirrors = extract_mirrors(query, &mut skills, &locked_names);
    for (mirror, original_path) in &mirrors {
        if let Some(name) = locked_names.remove(mirror.path.as_str()) {
            locked_names.entry(original_path).or_insert(name);
        }
    }

    let (mut discovery, mut unlocked_skills) = (Discovery::default(), Vec::new());
    for mut skill in skills {
        let locked_name = locked_names.get(skill.path.as_str()).copied();
        skill.omission.take_if(|_| locked_name.is_some());
        // A skill that upstream renamed gets its new name.
        let is_own_name = |name: &&Name| {
            query.is_pinned
                || skill.declared_name.as_ref() == Some(*name)
                || skill.directory_name.as_ref() == Some(*name)
                || skill.list_qualified_names(query).any(|other| other == **name)
        };
        match locked_name.filter(is_own_name) {
            Some(name) => skill.insert_into(&mut discovery, name.clone()),
            None => unlocked_skills.push(skill),
        }
    }
    unlocked_skills.into_iter().for_each(|skill| assign_free_name(query, skill, &mut discovery));

    for (mirror, original_path) in mirrors.iter() {
        let original = discovery.skills.iter().find(|(_, skill)| skill.path == *original_path);
        let alias = original.map(|(name, _)| (mirror.get_canonical_path(), name.clone()));
        discovery.aliases.extend(alias);
        discovery.unnamed.push((mirror.path.clone(), Omission::CopyOf(original_path.clone())));
    }
    discovery
}

/// Returns each directory once, in the order in which they may claim a name.
fn rank_skills(
    query: &DiscoveryQuery,
    declarations: &Declarations,
    mut candidates: Vec<Candidate>,
) -> Vec<RankedSkill> {
    candidates.sort_by_key(|candidate| candidate.location_kind);
    let mut seen_paths = FxHashSet::default();
    candidates.retain(|candidate| seen_paths.insert(candidate.directory.get_shared_path()));
    let has_top_skill = candidates.iter().any(|it| it.visited_path.as_str().is_empty());
    let rank_skill = |candidate: Candidate| {
        let is_top = candidate.visited_path.as_str().is_empty();
        let directory_name =
            if is_top { query.fallback_name } else { candidate.directory.get_name() };
        let declared_name = candidate.header.name.as_deref();
        let is_installed = || {
            let mut names = declared_name.into_iter().chain([directory_name]);
            names.any(|name| declarations.installed_names.contains(name))
        };
        let omission = match candidate.location_kind {
            _ if candidate.header.is_internal && !(is_top && seen_paths.len() == 1) => {
                Some(Omission::Internal)
            }
            LocationKind::Hidden if is_installed() => Some(Omission::InstalledBySource),
            LocationKind::Sample => Some(Omission::Sample),
            LocationKind::Other | LocationKind::Hidden if has_top_skill => {
                Some(Omission::InsideTopSkill)
            }
            _ => None,
        };
        let visited_path = || query.search_root.get_path().join(&candidate.visited_path);
        let path = query.to_lock_path(candidate.directory.get_path());
        RankedSkill {
            path: path.or_else(|| query.to_lock_path(&visited_path())).unwrap_or_default(),
            declared_name: declared_name.and_then(parse_library_name),
            directory_name: parse_library_name(directory_name),
            omission,
            candidate,
        }
    };
    let mut skills: Vec<_> = candidates.into_iter().map(rank_skill).collect();
    if skills.iter().all(|skill| skill.omission.is_some()) {
        for skill in &mut skills {
            skill.omission.take_if(|omission| matches!(omission, Omission::Sample));
        }
    }
    skills.sort_by_key(|skill| {
        let is_renamed =
            skill.declared_name.is_some() && skill.declared_name != skill.directory_name;
        (skill.omission.is_some(), skill.candidate.location_kind, is_renamed)
    });
    skills
}

/// Removes from `skills` those whose `SKILL.md` is a symlink to that of another, and returns each
/// with the path of that other skill.
fn extract_mirrors(
    query: &DiscoveryQuery,
    skills: &mut Vec<RankedSkill>,
    locked_names: &BTreeMap<&str, &Name>,
) -> Vec<(RankedSkill, String)> {
    let is_symlinked = |skill: &RankedSkill| skill.candidate.header.is_document_symlinked;
    if !skills.iter().any(is_symlinked) {
        return Vec::new();
    }
    let originals: BTreeMap<_, _> = (skills.iter().filter(|skill| !is_symlinked(skill)))
        .map(|skill| (skill.get_canonical_path(), skill.path.clone()))
        .collect();
    let find_original = |skill: &RankedSkill| {
        let is_kept = query.is_pinned && locked_names.contains_key(skill.path.as_str());
        let directory = (is_symlinked(skill) && !is_kept).then_some(&skill.candidate.directory)?;
        let document = find_document(directory, ItemKind::Skill, query.snapshot)?;
        originals.get(document.get_path().parent()?).cloned()
    };
    let mirrors = skills.extract_if(.., |skill| find_original(skill).is_some());
    mirrors.filter_map(|mirror| find_original(&mirror).map(|path| (mirror, path))).collect()
}

/// Prefers the declared name, as harnesses expect and other installers do.
fn assign_free_name(query: &DiscoveryQuery, mut skill: RankedSkill, discovery: &mut Discovery) {
    let Some(preferred_name) = skill.declared_name.clone().or(skill.directory_name.clone()) else {
        return discovery.unnamed.push((skill.path, Omission::InvalidName));
    };
    let Some(holder) = discovery.skills.get(&preferred_name) else {
        return skill.insert_into(discovery, preferred_name);
    };
    let read_document = |directory: &FsEntry| {
        find_document(directory, ItemKind::Skill, query.snapshot)?.read_bytes().ok()
    };
    if read_document(&holder.directory) == read_document(&skill.candidate.directory) {
        discovery.aliases.insert(skill.get_canonical_path(), preferred_name);
        return discovery.unnamed.push((skill.path, Omission::CopyOf(holder.path.clone())));
    }
    let is_free = |name: &Name| !discovery.skills.contains_key(name);
    let directory_name = skill.directory_name.clone().filter(is_free);
    // Elsewhere, a second skill with the name is usually a translation or a client's variant.
    let is_distinct = match skill.candidate.location_kind {
        LocationKind::Published => true,
        LocationKind::Other => directory_name.is_some(),
        LocationKind::Hidden | LocationKind::Sample => false,
    };
    let name_taken = Omission::NameTaken(holder.path.clone());
    match directory_name.or_else(|| skill.list_qualified_names(query).find(is_free)) {
        Some(name) => {
            skill.omission = skill.omission.or((!is_distinct).then_some(name_taken));
            skill.insert_into(discovery, name);
        }
        None => discovery.unnamed.push((skill.path, name_taken)),
    }
}

impl RankedSkill {
    fn get_canonical_path(&self) -> Utf8PathBuf {
        self.candidate.directory.get_path().to_owned()
    }

    /// The skill's name after that of each directory above it, nearest first, then of the source.
    fn list_qualified_names<'a>(&'a self, query: &'a DiscoveryQuery) -> impl Iterator<Item = Name> {
        let ancestors = self.path.rsplit('/').skip(1).filter(|name| *name != "skills");
        let own_name = self.declared_name.as_ref().or(self.directory_name.as_ref());
        ancestors.chain([query.fallback_name]).filter_map(move |qualifier| {
            parse_library_name(&to_slug(&format!("{qualifier}-{}", own_name?)))
        })
    }

    fn insert_into(self, discovery: &mut Discovery, name: Name) {
        let Self { candidate, path, omission, .. } = self;
        discovery
            .skills
            .insert(name, DiscoveredSkill { directory: candidate.directory, path, omission });
    }
}
