//! Resolves the manifest's scopes to project directories on this machine.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use globset::Glob;
use skillc_disk::{FileType, Snapshot};
use skillc_manifest::{Diagnostic, Manifest, ScopeIndex};

use super::model::{RootRole, ScopeDirectory, Workspace};
use crate::item::ITEM_KINDS;
use crate::repository::Repository;
use crate::state::State;

impl Workspace {
    /// Returns the existing directories that match `pattern`, a scope's path or glob.
    pub fn find_matching_directories(
        &self,
        pattern: &str,
        snapshot: &Snapshot,
    ) -> Vec<Utf8PathBuf> {
        let mut paths = vec![Utf8PathBuf::new()];
        for component in &self.expand_path(pattern) {
            let glob = component.contains(['*', '?', '[', '{']).then(|| Glob::new(component).ok());
            let glob = glob.flatten().map(|glob| glob.compile_matcher());
            let expand_component = |parent: &Utf8PathBuf| match &glob {
                Some(glob) if snapshot.get_entry(&parent.join(component)).is_none() => {
                    let children = snapshot
                        .resolve_entry(parent)
                        .map(|directory| directory.list_children())
                        .unwrap_or_default();
                    let names = children.iter().map(|child| child.get_name());
                    names
                        .filter(|name| component.starts_with('.') || !name.starts_with('.'))
                        .filter(|name| glob.is_match(name))
                        .map(|name| parent.join(name))
                        .collect()
                }
                _ => vec![parent.join(component)],
            };
            paths = paths.iter().flat_map(expand_component).collect();
        }
        let entries = paths.iter().filter_map(|path| snapshot.resolve_entry(path));
        entries
            .filter(|entry| entry.get_file_type() == FileType::Directory)
            .map(|directory| directory.get_path().to_owned())
            .collect()
    }

    pub(super) fn discover_scopes(
        &mut self,
        manifest: &Manifest,
        state: &State,
        snapshot: &Snapshot,
    ) -> Vec<Diagnostic> {
        // Include previously recorded scopes, so that their managed entries are removed.
        let recorded_scopes = state
            .scopes
            .iter()
            .chain(&state.worktrees)
            .filter(|path| snapshot.resolve_entry(path).is_some());
        let mut rules_by_directory: BTreeMap<_, Vec<_>> =
            recorded_scopes.map(|path| (snapshot.resolve_path(path), vec![])).collect();
        for (rule_index, scope) in manifest.scopes.iter_enumerated() {
            for pattern in &scope.directories {
                for directory in self.find_matching_directories(&pattern.value, snapshot) {
                    let worktree_directories = self.list_worktree_directories(&directory, snapshot);
                    for path in worktree_directories.into_iter().chain([directory]) {
                        rules_by_directory
                            .entry(path)
                            .or_default()
                            .push((rule_index, &pattern.span));
                    }
                }
            }
        }
        let mut errors = Vec::new();
        for (path, rule_spans) in rules_by_directory {
            let roots = self.add_project_roots(&path, RootRole::Scope, snapshot);
            let global_root =
                roots.iter().map(|&root| &self.roots[root]).find(|r| r.role != RootRole::Scope);
            if let Some(global_root) = global_root {
                let (directory, root) =
                    (self.format_path(&path), self.format_path(&global_root.path));
                errors.extend(rule_spans.first().map(|(_, span)| {
                    Diagnostic::from_title(format!(
                        "the scope {directory} resolves to the global root {root}"
                    ))
                    .with_label(span, "skills used here would be enabled in every project")
                    .with_fix("use a project directory, or give the group `mode=resident`")
                }));
                continue;
            }
            let repository = Repository::find_containing(&path, snapshot);
            let is_inherited = |root| {
                repository
                    .as_ref()
                    .is_some_and(|found| self.must_inherit_root(root, found, state, snapshot))
            };
            let select_roots = |kind| {
                let mut candidates = roots.clone();
                candidates.retain(|&root| self.roots[root].kind == kind && !is_inherited(root));
                self.select_covering_roots_from(&candidates, &[])
            };
            let mut rule_indexes: Vec<ScopeIndex> =
                rule_spans.iter().map(|(rule_index, _)| *rule_index).collect();
            rule_indexes.dedup();
            let target_roots = ITEM_KINDS.into_iter().flat_map(select_roots).collect();
            self.scopes.push(ScopeDirectory { path, rule_indexes, target_roots, repository });
        }
        errors
    }
}
