//! The edits to Claude Code's settings for each `SettingRequest`.

use crate::kind::ItemKind;
use crate::plugin::PluginItemState;
use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use crate::client::settings::{
    Layer, Setting, SettingRequest, SettingsContext, abbreviate_home, find_dotfiles_suffix,
};
use crate::json_edit::edit::Edit;

const PROJECT_DIRECTORIES: [&str; 2] = [".skillc/library", ".skillc/build/index"];

pub(super) fn build_settings(request: SettingRequest, context: &SettingsContext) -> Vec<Setting> {
    let set_override = |name, value| Edit::set_key(&["skillOverrides"], name, value);
    let edit = match request {
        // An override would also apply to a project's skill that takes precedence over the command.
        SettingRequest::Unlisted { directory, .. }
            if directory.extension() == Some("md")
                && context.snapshot.resolve_entry(&directory.join("SKILL.md")).is_none() =>
        {
            return Vec::new();
        }
        // The generated plugin removes the name too, unless it is blocked.
        SettingRequest::NameOnly(name) | SettingRequest::Unlisted { name, .. } => {
            set_override(name, "name-only")
        }
        SettingRequest::Manual(name) => set_override(name, "user-invocable-only"),
        SettingRequest::Shown(name) => set_override(name, "on"),
        SettingRequest::Hidden(name) => set_override(name, "off"),
        SettingRequest::AgentHidden(name) => {
            Edit::add_item(&["permissions", "deny"], format_rule("Agent", name))
        }
        SettingRequest::Plugin { id, enabled } => Edit::set_key(&["enabledPlugins"], id, enabled),
        // The generated plugin implements every state. These rules also hold if it is blocked.
        SettingRequest::PluginItem { item, state, .. } => {
            let tool = match (item.kind, state) {
                (ItemKind::Agent, PluginItemState::Off) => "Agent",
                (ItemKind::Agent, _) => return Vec::new(),
                (_, PluginItemState::Manual | PluginItemState::Off) => "Skill",
                _ => return Vec::new(),
            };
            Edit::add_item(&["permissions", "deny"], format_rule(tool, &item.name))
        }
        // A committed symlink and its target are both inside the project, so neither needs a grant.
        SettingRequest::ReadSymlinkRoot(root)
            if matches!(context.layer, Layer::Project(_)) && context.is_in_project(root) =>
        {
            return Vec::new();
        }
        SettingRequest::Read(directory)
        | SettingRequest::ReadLoaded(directory)
        | SettingRequest::ReadSymlinkRoot(directory) => {
            return build_read_grants(directory, "/**", context);
        }
        SettingRequest::ReadFile(file) => return build_read_grants(file, "", context),
    };
    vec![Setting { file: select_settings_file(context), edit }]
}

/// The client resolves a relative rule against its working directory, so these rules match at any
/// prefix, which also covers worktrees and a moved clone. Any other `directory` gets its own path,
/// because its name may occur elsewhere.
pub(super) fn build_local_grants(directory: &Utf8Path, context: &SettingsContext) -> Vec<Setting> {
    let build_grant = |pattern: &str| Setting {
        file: select_grant_file(context),
        edit: Edit::add_item(&["permissions", "allow"], format!("Read(//**/{pattern}/**)")),
    };
    let mut grants = vec![build_grant(".claude/skills/*/index")];
    match PROJECT_DIRECTORIES.iter().find(|suffix| directory.ends_with(suffix)) {
        Some(suffix) => grants.push(build_grant(suffix)),
        None => grants.extend(build_read_grants(directory, "/**", context)),
    }
    grants
}

fn select_grant_file(context: &SettingsContext) -> Utf8PathBuf {
    match context.layer {
        // Only the file at the git root is read regardless of the client's working directory.
        Layer::Scope { git_root: Some(root), .. } => root.join(".claude/settings.local.json"),
        _ => select_settings_file(context),
    }
}

fn select_settings_file(context: &SettingsContext) -> Utf8PathBuf {
    let is_private = matches!(context.layer, Layer::Scope { .. });
    context.get_settings_directory().join(if is_private {
        "settings.local.json"
    } else {
        "settings.json"
    })
}

/// Returns read grants for `directory` and its canonical path, because the client checks both.
fn build_read_grants(
    directory: &Utf8Path,
    suffix: &str,
    context: &SettingsContext,
) -> Vec<Setting> {
    let file = select_grant_file(context);
    let build_grant = |directory: Utf8PathBuf| {
        // `?` cannot be escaped; as a wildcard it still matches a literal `?`.
        let portable_suffix = find_dotfiles_suffix(&directory, &context.env.home)
            .or_else(|| find_stowed_root_suffix(&directory, &file, context));
        let pattern = match portable_suffix {
            Some(path) => format!("/**/{}", escape_chars(path, "\\*[]")),
            None => escape_chars(&abbreviate_home(&directory, &context.env.home), "\\*[]"),
        };
        // A single leading slash is relative to the settings file's directory; an absolute path
        // needs two.
        let anchor = if pattern.starts_with('/') { "/" } else { "" };
        let rule = format_rule("Read", &format!("{anchor}{pattern}{suffix}"));
        Setting { file: file.clone(), edit: Edit::add_item(&["permissions", "allow"], rule) }
    };
    BTreeSet::from([directory.to_owned(), context.snapshot.resolve_path(directory)])
        .into_iter()
        .map(build_grant)
        .collect()
}

/// If `directory` is the target of the user's symlinked root, and shares a git work tree with
/// `settings_file`, returns its path in that work tree, which is the same in every clone.
fn find_stowed_root_suffix<'a>(
    directory: &'a Utf8Path,
    settings_file: &Utf8Path,
    context: &SettingsContext,
) -> Option<&'a str> {
    let disk = context.snapshot;
    let root = context.harness.get_config_directory(context.env).join("skills");
    if directory == root || directory != disk.resolve_path(&root) {
        return None;
    }
    let work_tree = directory.ancestors().find(|path| disk.has_entry(&path.join(".git")))?;
    let suffix = directory.strip_prefix(work_tree).ok()?;
    // A single component, such as `skills`, would match too many other directories.
    (suffix.components().count() > 1 && disk.resolve_path(settings_file).starts_with(work_tree))
        .then_some(suffix.as_str())
}

fn format_rule(tool: &str, content: &str) -> String {
    format!("{tool}({})", escape_chars(content, "\\()"))
}

fn escape_chars(text: &str, special_chars: &str) -> String {
    text.chars()
        .flat_map(|c| special_chars.contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}
