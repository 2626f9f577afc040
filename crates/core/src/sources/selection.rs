//! Applies a source's `skills` and `exclude`, and its lock entries, to what discovery found.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use skillc_disk::{FsEntry, Snapshot};
use skillc_manifest::name::Name;
use skillc_manifest::{Diagnostic, Source, format_suggestion};
use skillc_text::format::{format_truncated_list, quote_shell_word};

use super::discover::{self, DiscoveredSkill, Discovery};
use super::model::{SourceContents, build_source_error};
use super::resolver::{SourceResolver, is_skill_selected};
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::scan::ContentSummary;

/// What a `../name` path of a skill leads to.
pub(super) enum Sibling {
    Skill(Name),
    Shared(Name, FsEntry),
}

impl<'a> SourceResolver<'a> {
    /// Returns the directory of each locked skill of `source`. For a lock with no paths,
    /// `find_legacy_paths` says where version 0.1.0 found them.
    pub(super) fn list_locked_paths(
        &self,
        source: &'a Source,
        find_legacy_paths: impl FnOnce() -> BTreeMap<Name, String>,
    ) -> BTreeMap<Name, String> {
        let legacy_paths = std::cell::LazyCell::new(find_legacy_paths);
        let paths = self.iter_locked_skills(source).filter_map(|(name, locked)| {
            Some((name.clone(), locked.path.as_ref().or_else(|| legacy_paths.get(name))?.clone()))
        });
        paths.collect()
    }

    /// Warns of those `referenced_skills` that neither `contents` nor the library has.
    pub(super) fn report_unselected_skills(
        &self,
        source: &Source,
        contents: &SourceContents,
        mut referenced_skills: BTreeSet<Name>,
    ) -> Option<Finding> {
        referenced_skills.retain(|name| {
            !contents.skills.contains_key(name)
                && self.snapshot.resolve_entry(&self.get_current_library_path(name)).is_none()
        });
        (!referenced_skills.is_empty()).then(|| {
            let (name, skills) = (&source.name.value, format_truncated_list(referenced_skills, 5));
            let title =
                format!("skills of source `{name}` refer to {skills}, which it does not install");
            Finding::new(Level::Warning, FindingCode::UnpickedSibling, title)
                .with_fix("add them to the source's `skills`")
        })
    }
}

pub(super) fn select_skills<'d>(
    source: &Source,
    discovery: &'d Discovery,
) -> Vec<(&'d Name, &'d DiscoveredSkill)> {
    discovery.skills.iter().filter(|(name, skill)| is_included(source, name, skill)).collect()
}

fn is_included(source: &Source, name: &str, skill: &DiscoveredSkill) -> bool {
    let is_named = || source.skills.iter().any(|pattern| pattern.text.value == name);
    is_skill_selected(source, name) && (skill.omission.is_none() || is_named())
}

/// Lists what the source's patterns match and discovery leaves out, with the reasons.
pub(super) fn report_omissions(source: &Source, discovery: &Discovery) -> Option<Finding> {
    let omitted = discovery.skills.iter().filter(|(name, skill)| {
        is_skill_selected(source, name) && !is_included(source, name, skill)
    });
    let named = omitted.filter_map(|(name, skill)| {
        Some(format!("{} (`{name}`): {}", skill.path, skill.omission.as_ref()?))
    });
    let has_only_names =
        !source.skills.is_empty() && source.skills.iter().all(|it| it.is_literal());
    let unnamed = discovery.unnamed.iter().filter(|_| !has_only_names);
    let title = format!("these parts of source `{}` are left out", source.name.value);
    let mut details: Vec<_> = named.collect();
    let fix = (!details.is_empty()).then(|| {
        format!(
            "`skillc add URL --name {} --skill NAME` installs one",
            quote_shell_word(&source.name.value)
        )
    });
    details.extend(unnamed.map(|(path, omission)| format!("{path}: {omission}")));
    let finding = Finding::new(Level::Note, FindingCode::LeftOut, title).with_details(details);
    Finding { fix, ..finding }.filter_has_details()
}

/// Resolves the `../name` paths in `content`, the summary of `skill`, within `base_directory`.
pub(super) fn list_siblings(
    skill: &FsEntry,
    content: &ContentSummary,
    discovery: &Discovery,
    base_directory: &Utf8Path,
    snapshot: &Snapshot,
) -> Vec<Sibling> {
    let parent = skill.get_path().parent().filter(|parent| parent.starts_with(base_directory));
    let resolve_sibling = |name: Name| {
        let entry = snapshot.resolve_entry(&parent?.join(&*name))?;
        if discovery.skills.contains_key(&name) {
            return Some(Sibling::Skill(name));
        }
        if !discover::is_skill(&entry, snapshot) {
            return Some(Sibling::Shared(name, entry));
        }
        let renamed =
            discovery.skills.iter().find(|(_, it)| it.directory.get_path() == entry.get_path());
        Some(Sibling::Skill(renamed.map_or(name, |(name, _)| name.clone())))
    };
    let names = content.list_sibling_names().into_iter().filter_map(discover::parse_library_name);
    names.filter_map(resolve_sibling).collect()
}

pub(super) fn validate_skill_patterns(
    source: &Source,
    discovery: &Discovery,
) -> Result<Vec<Finding>, Diagnostic> {
    let found_skills = &discovery.skills;
    if found_skills.is_empty() {
        let fix = "set `path` to the directory that contains its skills";
        return Err(build_source_error(
            source,
            "no directory in it has a SKILL.md".to_owned(),
            fix,
        ));
    }
    let iter_names = || found_skills.keys().map(Name::as_str);
    let mut findings = Vec::new();
    for pattern in
        source.skills.iter().filter(|pattern| !iter_names().any(|name| pattern.matches_name(name)))
    {
        let (pattern_text, span) = (&pattern.text.value, &pattern.text.span);
        let title = format!("source `{}` has no skill `{pattern_text}`", source.name.value);
        let fix = format_suggestion(
            pattern_text,
            iter_names(),
            format!("choose from {}", format_truncated_list(iter_names(), 8)),
        );
        if !pattern.is_literal() {
            findings
                .push(Finding::new(Level::Warning, FindingCode::EmptyGlob, title).with_fix(fix));
        } else if is_skill_selected(source, pattern_text) {
            return Err(Diagnostic::from_title(title).with_label(span, "").with_fix(fix));
        }
    }
    Ok(findings)
}
