//! The edits to OpenCode's settings for each `SettingRequest`.
//!
//! In a `permission` map, the last matching rule takes precedence.

use camino::Utf8PathBuf;

use super::config::{Config, GLOBAL_FILES};
use super::nested_skills::list_nested_names;
use crate::client::settings::{
    Layer, Setting, SettingRequest, SettingsContext, abbreviate_home, find_dotfiles_suffix,
};
use crate::json_edit::edit::Edit;
use crate::json_edit::{Document, inspect_file};

const PERMISSION: &str = "permission";
/// Patterns have no escape syntax, and `{env:...}` and `{file:...}` are expanded throughout the
/// file.
const UNESCAPABLE_CHARS: [char; 3] = ['*', '?', '{'];

pub(super) fn build_settings(
    request: SettingRequest,
    context: &SettingsContext,
) -> Option<Vec<Setting>> {
    match request {
        SettingRequest::Hidden(name) => build_deny_settings(name, context),
        SettingRequest::Unlisted { name, directory } => {
            let mut settings = build_deny_settings(name, context)?;
            for nested_name in list_nested_names(directory, context) {
                settings.extend(build_deny_settings(&nested_name, context).unwrap_or_default());
            }
            Some(settings)
        }
        SettingRequest::Read(directory) | SettingRequest::ReadLoaded(directory) => {
            let pattern = match find_dotfiles_suffix(directory, &context.env.home) {
                Some(library_suffix) => format!("*/{library_suffix}"),
                None => {
                    abbreviate_home(directory, &context.env.home).replace(UNESCAPABLE_CHARS, "?")
                }
            };
            let mut settings = build_rule_settings(
                "external_directory",
                &format!("{pattern}/*"),
                "allow",
                context,
            )?;
            if !context.is_in_project(directory) {
                settings.extend(build_edit_rules(&pattern, context));
            }
            Some(settings)
        }
        // The client allows the directory of every listed skill, by its symlink path.
        SettingRequest::ReadSymlinkRoot(_) | SettingRequest::ReadFile(_) => Some(Vec::new()),
        _ => None,
    }
}

/// Removes the skill `name` from the listing; `/name` still invokes it.
fn build_deny_settings(name: &str, context: &SettingsContext) -> Option<Vec<Setting>> {
    if name.contains(UNESCAPABLE_CHARS) {
        return None;
    }
    build_rule_settings("skill", name, "deny", context)
}

/// Whether `keys` is the path of a rule map, which may be abbreviated as a string.
pub(super) fn is_rule_map(keys: &[String]) -> bool {
    keys.first().is_some_and(|key| key == PERMISSION)
}

/// The rules that make an edit below the granted `directory` ask, since the grant covers writes too.
///
/// An `edit` pattern is matched against the path relative to the git worktree, which starts with
/// `..`, or outside a repository against the absolute path without its leading slash.
fn build_edit_rules(directory: &str, context: &SettingsContext) -> Vec<Setting> {
    let name = directory.rsplit('/').next().unwrap_or(directory);
    // `*` stands for the home, so that the file can go between machines. Before a single
    // component, it would also match a project's own directory of that name.
    let absolute = match directory.strip_prefix("~/") {
        Some(below_home) if below_home.contains('/') => format!("*/{below_home}"),
        Some(_) => context.env.home.join(name).as_str().replace(UNESCAPABLE_CHARS, "?"),
        None => directory.to_owned(),
    };
    let patterns = [format!("..*/{name}/*"), format!("{}/*", absolute.trim_start_matches('/'))];
    let config =
        Config::read_global(&context.harness.get_config_directory(context.env), context.snapshot);
    let sample_path = format!("../{}/SKILL.md", directory.trim_start_matches(['~', '/']));
    if !config.needs_edit_prompt(&sample_path, &patterns) {
        return Vec::new();
    }
    patterns
        .iter()
        .filter_map(|pattern| build_rule_settings("edit", pattern, "ask", context))
        .flatten()
        .collect()
}

fn build_rule_settings(
    tool: &str,
    pattern: &str,
    action: &str,
    context: &SettingsContext,
) -> Option<Vec<Setting>> {
    let keys = [PERMISSION, tool];
    let (file, overridden_files) = select_settings_files(context);
    let is_overridden = |document: &Document| {
        let has_later_override = |keys: &[&str], key| {
            find_later_wildcard_action(document, keys, key)
                .is_some_and(|later_action| later_action != action)
        };
        Some(has_later_override(&[PERMISSION], tool) || has_later_override(&keys, pattern))
    };
    if inspect_file(context.snapshot, &file, is_overridden) == Some(true) {
        return None;
    }

    // Files are merged by key, so a new map would replace a string in a file of lower precedence.
    let mut edits = Vec::new();
    let inherited = overridden_files.iter().find_map(|file| {
        inspect_file(context.snapshot, file, |document| {
            document.get_value(&keys).map(|_| document.get_string(&keys).map(str::to_owned))
        })
    });
    if let Some(Some(inherited)) = inherited {
        let replaced_by_user = inspect_file(context.snapshot, &file, |document| {
            document.get_value(&keys)?;
            Some(document.get_string(&[PERMISSION, tool, "*"]) != Some(&inherited))
        });
        if replaced_by_user != Some(true) {
            edits.push(Edit::set_key(&keys, "*", inherited.as_str()));
        }
    }
    edits.push(Edit::set_key(&keys, pattern, action));
    Some(edits.into_iter().map(|edit| Setting { file: file.clone(), edit }).collect())
}

/// Returns the action of a `*` rule that follows `key` in the map at `keys`, and so overrides it.
fn find_later_wildcard_action<'a>(
    document: &'a Document,
    keys: &[&str],
    key: &str,
) -> Option<&'a str> {
    let indexes = document.get_container(keys)?.index_by_label();
    (indexes.get("*")? > indexes.get(key)?)
        .then(|| document.get_string(&[keys, &["*"]].concat()))?
}

/// Returns the file to edit, and the files that it overrides in descending order of precedence.
fn select_settings_files(context: &SettingsContext) -> (Utf8PathBuf, Vec<Utf8PathBuf>) {
    let config_directory = context.harness.get_config_directory(context.env);
    let directory = context.layer.get_project_directory().unwrap_or(&config_directory);
    let project_files = &GLOBAL_FILES[..2];
    let existing = match context.layer {
        Layer::User => context.find_first_existing(directory, &GLOBAL_FILES),
        Layer::Project(_) => context.find_first_existing(directory, project_files),
        // OpenCode has no local settings file, but reads both extensions, and projects usually
        // commit `opencode.json`.
        Layer::Scope { .. } => Some(directory.join("opencode.jsonc")),
    };
    let file = existing.unwrap_or_else(|| directory.join("opencode.json"));
    let project_paths = context.layer.get_project_directory().into_iter();
    let project_paths =
        project_paths.flat_map(|directory| project_files.iter().map(|name| directory.join(name)));
    let all_files = project_paths.chain(GLOBAL_FILES.map(|name| config_directory.join(name)));
    let overridden_files = all_files.skip_while(|other| *other != file).skip(1).collect();
    (file, overridden_files)
}
