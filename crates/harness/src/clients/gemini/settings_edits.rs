//! The edits to Gemini CLI's settings for each `SettingRequest`.

use camino::Utf8Path;

use super::installed_extension::ENABLEMENT_FILE;
use super::listing::sanitize_name;
use crate::client::settings::{Layer, Setting, SettingRequest, SettingsContext, abbreviate_home};
use crate::clients::known_projects;
use crate::frontmatter::Frontmatter;
use crate::json_edit::edit::Edit;
use crate::kind::{ItemKind, SKILL_FILE};
use crate::plugin::PluginItemState;

const DISABLED_SKILLS_KEYS: [&str; 2] = ["skills", "disabled"];
const INCLUDE_DIRECTORIES_KEYS: [&str; 2] = ["context", "includeDirectories"];
const ENABLEMENT_RULES_KEY: &str = "overrides";

pub(super) fn build_settings(
    request: SettingRequest,
    context: &SettingsContext,
) -> Option<Vec<Setting>> {
    let edit = match request {
        SettingRequest::Hidden(name) => {
            Edit::add_item(&DISABLED_SKILLS_KEYS, escape_variables(name))
        }
        SettingRequest::Unlisted { name, .. } => {
            Edit::add_item(&DISABLED_SKILLS_KEYS, escape_variables(&sanitize_name(name)))
        }
        SettingRequest::Plugin { id, enabled } => return build_enablement(id, enabled, context),
        // The lists of all layers are joined, so a scope cannot list a disabled skill again.
        SettingRequest::PluginItem {
            item,
            state: PluginItemState::Unlisted | PluginItemState::Off,
            ..
        } => {
            if is_shadowed(&item.name, context) {
                return Some(Vec::new());
            }
            Edit::add_item(&DISABLED_SKILLS_KEYS, escape_variables(&item.name))
        }
        SettingRequest::Read(directory) => {
            // The client expands `~` to `GEMINI_CLI_HOME`, the parent of its config directory.
            let config_directory = context.harness.get_config_directory(context.env);
            Edit::add_item(
                &INCLUDE_DIRECTORIES_KEYS,
                escape_variables(&abbreviate_home(
                    select_grant_directory(directory, context),
                    config_directory.parent()?,
                )),
            )
        }
        // The client checks only canonical paths, and activating a skill grants access to that
        // skill's directory.
        SettingRequest::ReadLoaded(_) | SettingRequest::ReadSymlinkRoot(_) => {
            return Some(Vec::new());
        }
        // It has no grant for one file, and is given a copy instead.
        SettingRequest::ReadFile(_) => return Some(Vec::new()),
        _ => return None,
    };
    Some(vec![Setting { file: context.get_settings_directory().join("settings.json"), edit }])
}

/// The rules for all directories are in one file of the user's, so a project cannot commit one.
fn build_enablement(name: &str, enabled: bool, context: &SettingsContext) -> Option<Vec<Setting>> {
    let directory = match context.layer {
        Layer::User => "",
        Layer::Scope { directory, .. } => directory.as_str().trim_end_matches('/'),
        Layer::Project(_) => return None,
    };
    let rule = format!("{}{directory}/*", if enabled { "" } else { "!" });
    let file = context.harness.get_config_directory(context.env).join(ENABLEMENT_FILE);
    Some(vec![Setting { file, edit: Edit::add_item(&[name, ENABLEMENT_RULES_KEY], rule) }])
}

/// A directory's rule is longer than that of any directory above it.
pub(super) fn get_enablement_specificity(edit: &Edit) -> Option<usize> {
    match edit {
        Edit::Add { keys, item } if keys.get(1..) == Some(&[ENABLEMENT_RULES_KEY.to_owned()]) => {
            Some(item.trim_start_matches('!').len())
        }
        _ => None,
    }
}

/// Whether a skill of the user's, or of a project that the client has opened, replaces the
/// extension's skill `name`. `skills.disabled` would then hide that skill too.
fn is_shadowed(name: &str, context: &SettingsContext) -> bool {
    let projects = match context.layer.get_project_directory() {
        Some(project) => vec![project.to_owned()],
        None => known_projects::read_projects("projects.json", "projects", context),
    };
    let mut roots = context.harness.list_global_roots(ItemKind::Skill, context.env);
    // The client ignores a skill without a `name`, such as the overlay of an unlisted one.
    roots.retain(|root| {
        let text = context.snapshot.read_text(&root.join(name).join(SKILL_FILE));
        text.is_some_and(|text| Frontmatter::parse_text(&text).get_name().is_some())
    });
    roots.extend(known_projects::list_project_roots(&projects, context));
    known_projects::has_skill(&roots, name, context)
}

pub(super) fn is_gemini_list(keys: &[String]) -> bool {
    keys == DISABLED_SKILLS_KEYS || keys == INCLUDE_DIRECTORIES_KEYS
}

/// Returns the directory to grant for `directory`. Every request includes a granted directory's
/// tree, which does not descend into `dist`, so a `dist` without siblings is granted through its
/// parent at almost no cost.
fn select_grant_directory<'a>(directory: &'a Utf8Path, context: &SettingsContext) -> &'a Utf8Path {
    let contains_only_dist = |parent: &&Utf8Path| {
        let entries = context
            .snapshot
            .resolve_entry(parent)
            .map(|directory_entry| directory_entry.list_children())
            .unwrap_or_default();
        entries.iter().all(|entry| matches!(entry.get_name(), "dist" | ".DS_Store"))
    };
    directory
        .parent()
        .filter(|_| directory.ends_with("dist"))
        .filter(contains_only_dist)
        .unwrap_or(directory)
}

/// Escapes each `$` in `text` as the default value of an unset variable. The client expands
/// variables in every string and has no escape syntax.
fn escape_variables(text: &str) -> String {
    text.replace('$', "${-:-$}")
}
