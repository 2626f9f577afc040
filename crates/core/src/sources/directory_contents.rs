//! Computes the contents of a `path=` source, whose entries are symlinked.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use skillc_disk::{FileType, FsEntry};
use skillc_manifest::name::Name;
use skillc_manifest::{Diagnostic, Source};

use super::discover::{self, Discovery, DiscoveryQuery, legacy};
use super::model::{
    InstallMethod, SourceContents, SourceEntry, build_read_error, build_source_error,
};
use super::resolver::SourceResolver;
use super::selection::{self, Sibling};
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::scan::ContentSummary;

const PLUGIN_ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";

impl<'a> SourceResolver<'a> {
    pub(super) fn read_directory_contents(
        &self,
        source: &'a Source,
        manifest_path: &str,
    ) -> Result<SourceContents, Diagnostic> {
        let workspace = self.workspace;
        let path = self.snapshot.resolve_path(&workspace.expand_path(manifest_path));
        let build_error = |message: &str, fix| {
            build_source_error(source, format!("{} {message}", workspace.format_path(&path)), fix)
        };
        let Some(root_directory) = self
            .snapshot
            .resolve_entry(&path)
            .filter(|root_directory| root_directory.get_file_type() == FileType::Directory)
        else {
            return Err(build_error("is not a directory", "create or clone it, or correct `path`"));
        };
        if workspace.is_project() && !path.starts_with(&workspace.directories.base_directory) {
            let fix = "move it into the project, or use `git=`: other clones need it too";
            return Err(build_error("is outside the project", fix));
        }
        let mut query = DiscoveryQuery {
            snapshot: self.snapshot,
            tree_cache: None,
            base_directory: root_directory.get_path(),
            search_root: &root_directory,
            fallback_name: root_directory.get_name(),
            source: Some(source),
            locked_paths: BTreeMap::new(),
            is_pinned: false,
        };
        query.locked_paths = self.list_locked_paths(source, || {
            let skills = legacy::find_skills_in_repository(
                &root_directory,
                query.fallback_name,
                self.snapshot,
            );
            let to_lock_path = |(name, skill): (Name, FsEntry)| {
                Some((name, query.to_lock_path(skill.get_path())?))
            };
            skills.into_iter().filter_map(to_lock_path).collect()
        });
        let mut discovery = discover::discover_skills(&query);
        let found_count = discovery.skills.len();
        discovery.skills.retain(|_, skill| {
            let path = skill.directory.get_path();
            workspace.find_root_index(path).is_none() && !path.starts_with(&workspace.library)
        });
        if discovery.skills.is_empty() && found_count > 0 {
            let fix = "remove the source: skills in a root or the library need none";
            return Err(build_error("contains only installed skills", fix));
        }
        self.link_skills(source, &discovery, &root_directory)
    }

    fn link_skills(
        &self,
        source: &'a Source,
        discovery: &Discovery,
        root_directory: &FsEntry,
    ) -> Result<SourceContents, Diagnostic> {
        let findings = selection::validate_skill_patterns(source, discovery)?;
        let mut contents = SourceContents { findings, ..SourceContents::default() };
        let load_entry = |name: &Name, entry: &FsEntry| {
            let content =
                ContentSummary::summarize_content(entry, self.workspace, self.snapshot, self.cache);
            match &content.read_error {
                Some(cause) => Err(build_read_error(source, name, cause)),
                None => Ok((
                    SourceEntry::new(content.hash, InstallMethod::Symlink(entry.clone())),
                    content,
                )),
            }
        };
        let selected = selection::select_skills(source, discovery);
        let loaded: Vec<_> =
            selected.par_iter().map(|(name, skill)| load_entry(name, &skill.directory)).collect();
        let (mut referenced_skills, mut plugin_skills) = (BTreeSet::new(), Vec::new());
        for ((name, skill), loaded) in selected.into_iter().zip(loaded) {
            let (entry, content) = loaded?;
            let entry = SourceEntry { path: Some(skill.path.clone()), ..entry };
            contents.skills.insert(name.clone(), entry);
            if content.native_features.iter().any(|feature| feature == PLUGIN_ROOT) {
                plugin_skills.push(skill.path.clone());
            }
            let base_directory = root_directory.get_path();
            for sibling in selection::list_siblings(
                &skill.directory,
                &content,
                discovery,
                base_directory,
                self.snapshot,
            ) {
                match sibling {
                    Sibling::Skill(name) => drop(referenced_skills.insert(name)),
                    Sibling::Shared(name, _) if contents.shared.contains_key(&name) => {}
                    Sibling::Shared(name, entry) => {
                        contents.shared.insert(name.clone(), load_entry(&name, &entry)?.0);
                    }
                }
            }
        }
        let unselected = self.report_unselected_skills(source, &contents, referenced_skills);
        contents.findings.extend(unselected);
        // A directory is read for every plan, which must not repeat these findings.
        if !self.iter_locked_skills(source).map(|(name, _)| name).eq(contents.skills.keys()) {
            contents.findings.extend(selection::report_omissions(source, discovery));
            let title = format!(
                "skills of source `{}` use `{PLUGIN_ROOT}`, which is set only in a plugin",
                source.name.value
            );
            let finding = Finding::new(Level::Warning, FindingCode::IncompleteSource, title)
                .with_details(plugin_skills)
                .with_fix(
                    "add the repository with `--rev`, which installs copies with working paths",
                );
            contents.findings.extend(finding.filter_has_details());
        }
        Ok(contents)
    }
}
