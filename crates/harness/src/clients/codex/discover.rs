//! Discovery of Codex's skills and of the plugin names that prefix some of them.

use std::collections::{HashMap, HashSet, VecDeque};

use camino::{Utf8Path, Utf8PathBuf};

use super::plugin::{CachedPlugin, MANIFESTS, get_namespace};
use crate::kind::ItemKind;
use crate::listing::context::ListingContext;
use crate::listing::model::Listing;
use crate::listing::walk::VisitedPath;
use crate::spec::SHARED_PROJECT_ROOT;

const MAX_DEPTH: usize = 6;
pub(super) const MAX_DIRECTORIES: usize = 2000;

/// Variants are in listing order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    System,
    Admin,
    Project,
    User,
}

pub(super) struct SkillRoot<'a, 'p> {
    pub plugin: Option<&'p CachedPlugin<'a>>,
    pub scope: Scope,
    pub path: Utf8PathBuf,
    pub files: Vec<VisitedPath<'a>>,
}

/// Returns the roots in the order in which Codex numbers them. A file belongs to the first root
/// that contains it.
pub(super) fn discover_roots<'a, 'p>(
    context: &ListingContext<'a>,
    plugins: &'p [CachedPlugin<'a>],
    listing: &mut Listing,
) -> Vec<SkillRoot<'a, 'p>> {
    let user_root = context.get_config_directory().join("skills");
    let system_root = context
        .open_path(&user_root)
        .map_or(user_root.clone(), |root| root.get_canonical_path().into())
        .join(".system");
    if let Some(candidate) = &context.candidate {
        let candidate_root = SkillRoot {
            plugin: None,
            scope: Scope::User,
            path: user_root,
            files: candidate.skills.clone(),
        };
        return vec![
            candidate_root,
            SkillRoot { plugin: None, scope: Scope::System, path: system_root, files: Vec::new() },
        ];
    }
    let directories = context.list_ancestors_in_repository();
    let project_roots = directories
        .iter()
        .map(|directory| directory.join(".codex/skills"))
        .filter(|root| *root != user_root);
    let mut paths: Vec<_> = project_roots.map(|root| (Scope::Project, root)).collect();
    paths.extend(
        context.list_global_roots(ItemKind::Skill).into_iter().map(|root| (Scope::User, root)),
    );
    paths.extend([(Scope::System, system_root), (Scope::Admin, "/etc/codex/skills".into())]);
    let mut paths: Vec<_> = paths.into_iter().map(|(scope, path)| (scope, path, None)).collect();
    for plugin in plugins {
        let roots = plugin.list_skill_roots().into_iter();
        paths.extend(roots.map(|root| (Scope::User, root.path, Some(plugin))));
    }
    paths.extend(
        directories
            .iter()
            .rev()
            .map(|directory| (Scope::Project, directory.join(SHARED_PROJECT_ROOT), None)),
    );

    let mut canonical_paths = HashSet::new();
    let mut roots = Vec::new();
    for (scope, path, plugin) in paths {
        if scope == Scope::System {
            roots.push(SkillRoot { plugin, scope, path, files: Vec::new() });
        } else if let Some(root) =
            context.open_path(&path).and_then(|root| context.open_path(root.get_canonical_path()))
            && roots.iter().all(|existing: &SkillRoot| existing.path != root.path)
        {
            let mut files = find_skill_files(&root, plugin, listing);
            files.retain(|file| {
                canonical_paths.insert(file.get_canonical_path().as_str().to_owned())
            });
            roots.push(SkillRoot { plugin, scope, path: root.path, files });
        }
    }
    roots
}

/// Searches `root` breadth first, visiting each canonical directory once.
pub(super) fn find_skill_files<'a>(
    root: &VisitedPath<'a>,
    plugin: Option<&CachedPlugin>,
    listing: &mut Listing,
) -> Vec<VisitedPath<'a>> {
    let max_depth = if plugin.is_some_and(|plugin| plugin.is_portable) { 1 } else { MAX_DEPTH };
    let mut files = Vec::new();
    let mut visited = HashSet::from([root.get_canonical_path().as_str().to_owned()]);
    let mut pending = VecDeque::from([(root.clone(), 0)]);
    while let Some((directory, depth)) = pending.pop_front() {
        match directory.find_skill_file() {
            Some(file) if file.is_symlink => listing.reject_file(&file, "SKILL.md is a symlink"),
            file => files.extend(file),
        }
        let children =
            if depth < max_depth { directory.list_subdirectories(depth) } else { Vec::new() };
        for child in children.into_iter().filter(|child| !child.is_hidden()) {
            if !visited.insert(child.get_canonical_path().as_str().to_owned()) {
                continue;
            }
            if visited.len() <= MAX_DIRECTORIES {
                pending.push_back((child, depth + 1));
            } else if let Some(file) = child.find_skill_file() {
                listing
                    .reject_file(&file, "beyond the 2,000 directories that are scanned in a root");
            }
        }
    }
    files
}

/// Caches the name of the plugin, if any, whose manifest is in each canonical directory.
#[derive(Default)]
pub(super) struct NamespaceCache(HashMap<String, Option<String>>);

impl NamespaceCache {
    pub fn qualify_name(
        &mut self,
        context: &ListingContext,
        file: &VisitedPath,
        name: String,
    ) -> String {
        let plugin = file.get_canonical_path().ancestors().skip(1).find_map(|directory| {
            self.0
                .entry(directory.to_string())
                .or_insert_with(|| read_plugin_name(context, directory))
                .clone()
        });
        plugin.map(|plugin| format!("{plugin}:{name}")).unwrap_or(name)
    }
}

fn read_plugin_name(context: &ListingContext, directory: &Utf8Path) -> Option<String> {
    let directory = context.open_path(directory)?;
    let manifest = MANIFESTS.iter().find_map(|path| directory.open_relative(path))?.read_json()?;
    Some(get_namespace(&manifest, &directory))
}
