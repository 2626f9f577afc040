//! The edits to Copilot CLI's settings for each `SettingRequest`.

use crate::clients::known_projects;
use camino::Utf8Path;

use super::anchor::find_anchored_directory;
use super::dialect::normalize_name;
use crate::client::settings::{Layer, Setting, SettingRequest, SettingsContext};
use crate::json_edit::edit::Edit;
use crate::kind::ItemKind;

const DISABLED_SKILLS_KEYS: [&str; 1] = ["disabledSkills"];
const SKILL_DIRECTORIES_KEYS: [&str; 1] = ["skillDirectories"];

pub(super) fn build_settings(
    request: SettingRequest,
    context: &SettingsContext,
) -> Option<Vec<Setting>> {
    // The client takes neither key from a repository's settings.
    if !matches!(context.layer, Layer::User) {
        return None;
    }
    let roots = context.harness.list_global_roots(ItemKind::Skill, context.env);
    let is_in_root = |path: &Utf8Path, root: &Utf8Path| {
        path.starts_with(root) || path.starts_with(context.snapshot.resolve_path(root))
    };
    let edit = match request {
        // The forwarder shadows a skill in any root but its own.
        SettingRequest::Unlisted { directory, .. } if !is_in_root(directory, &roots[0]) => {
            return Some(Vec::new());
        }
        SettingRequest::Unlisted { name, .. } if is_project_skill(name, context) => {
            return Some(Vec::new());
        }
        SettingRequest::Hidden(name) | SettingRequest::Unlisted { name, .. } => {
            // The client ignores a skill with an invalid name.
            let Ok(name) = normalize_name(name) else { return Some(Vec::new()) };
            Edit::add_item(&DISABLED_SKILLS_KEYS, name)
        }
        // The client checks only canonical paths.
        SettingRequest::ReadSymlinkRoot(_) => return Some(Vec::new()),
        SettingRequest::Read(path)
        | SettingRequest::ReadFile(path)
        | SettingRequest::ReadLoaded(path) => {
            if roots.iter().any(|root| is_in_root(path, root)) {
                return Some(Vec::new());
            }
            // The path is absolute, because the client does not expand `~`.
            let directory = find_anchored_directory(path, context.snapshot)?;
            Edit::add_item(&SKILL_DIRECTORIES_KEYS, directory.as_str())
        }
        _ => return None,
    };
    Some(vec![Setting { file: context.get_settings_directory().join("settings.json"), edit }])
}

/// Whether a project that the user trusts has a skill `name`, which `disabledSkills` would hide too.
fn is_project_skill(name: &str, context: &SettingsContext) -> bool {
    let files = ["config.json", "settings.json"];
    let projects = files.map(|file| known_projects::read_projects(file, "trustedFolders", context));
    known_projects::has_skill(
        &known_projects::list_project_roots(&projects.concat(), context),
        name,
        context,
    )
}

pub(super) fn is_copilot_list(keys: &[String]) -> bool {
    keys == DISABLED_SKILLS_KEYS || keys == SKILL_DIRECTORIES_KEYS
}
