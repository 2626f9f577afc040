//! Protects a project's skill from a user-level switch that goes by name.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value as Json;

use crate::client::settings::SettingsContext;
use crate::frontmatter::Frontmatter;
use crate::kind::{ItemKind, SKILL_FILE};

/// Returns the directories under `key` in `file` of the client's configuration directory: the
/// strings of an array, or the keys of an object.
pub(super) fn read_projects(file: &str, key: &str, context: &SettingsContext) -> Vec<Utf8PathBuf> {
    let path = context.harness.get_config_directory(context.env).join(file);
    let Some(file) = context.snapshot.resolve_entry(&path) else { return Vec::new() };
    let document = file.get_or_compute::<Json>(|| {
        let text = file.read_text().unwrap_or_default();
        jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default()
    });
    let paths: Vec<&str> = match &document[key] {
        Json::Array(paths) => paths.iter().filter_map(Json::as_str).collect(),
        Json::Object(paths) => paths.keys().map(String::as_str).collect(),
        _ => Vec::new(),
    };
    paths.into_iter().map(Utf8PathBuf::from).filter(|path| path.is_absolute()).collect()
}

/// Returns the skill roots of `projects`, except those that are global roots, as in the home.
pub(super) fn list_project_roots(
    projects: &[Utf8PathBuf],
    context: &SettingsContext,
) -> Vec<Utf8PathBuf> {
    let relative_roots = context.harness.list_project_roots(ItemKind::Skill);
    let global_roots = context.harness.list_global_roots(ItemKind::Skill, context.env);
    let resolve_path = |path: &Utf8Path| context.snapshot.resolve_path(path);
    let home = resolve_path(&context.env.home);
    let projects = projects.iter().filter(|project| resolve_path(project) != home);
    projects
        .flat_map(|project| relative_roots.iter().map(|root| project.join(root)))
        .filter(|root| context.snapshot.resolve_entry(root).is_some())
        .filter(|root| global_roots.iter().all(|global| resolve_path(global) != resolve_path(root)))
        .collect()
}

/// Whether one of `roots` has the skill `name`, in a directory of that name.
pub(super) fn has_skill(roots: &[Utf8PathBuf], name: &str, context: &SettingsContext) -> bool {
    let mut texts = roots
        .iter()
        .filter_map(|root| context.snapshot.read_text(&root.join(name).join(SKILL_FILE)));
    texts.any(|text| {
        Frontmatter::parse_text(&text).get_name().is_none_or(|declared| declared == name)
    })
}
