//! The edits to Qwen Code's settings for each `SettingRequest`.

use camino::Utf8Path;

use crate::client::settings::{Setting, SettingRequest, SettingsContext, abbreviate_home};
use crate::json_edit::edit::Edit;

const DISABLED_SKILLS_KEYS: [&str; 2] = ["skills", "disabled"];
const ALLOW_KEYS: [&str; 2] = ["permissions", "allow"];
/// The client takes `Read` too; this name tells its rules from Claude Code's under the same keys.
const READ_RULE_PREFIX: &str = "ReadFile(";

pub(super) fn build_settings(
    request: SettingRequest,
    context: &SettingsContext,
) -> Option<Vec<Setting>> {
    let edit = match request {
        SettingRequest::Hidden(name) | SettingRequest::Unlisted { name, .. } => {
            Edit::add_item(&DISABLED_SKILLS_KEYS, name)
        }
        // A rule matches the path as written, so a symlink needs one for its root.
        SettingRequest::Read(directory)
        | SettingRequest::ReadLoaded(directory)
        | SettingRequest::ReadSymlinkRoot(directory) => build_read_rule(directory, "/**", context),
        SettingRequest::ReadFile(file) => build_read_rule(file, "", context),
        _ => return None,
    };
    Some(vec![Setting { file: context.get_settings_directory().join("settings.json"), edit }])
}

fn build_read_rule(path: &Utf8Path, suffix: &str, context: &SettingsContext) -> Edit {
    let mut pattern = String::new();
    for c in abbreviate_home(path, &context.env.home).chars() {
        // The client converts backslashes to slashes, so a character class does the escaping.
        if "*?[{}()".contains(c) { pattern.extend(['[', c, ']']) } else { pattern.push(c) }
    }
    // A single leading slash is relative to the project; an absolute path needs two.
    let anchor = if pattern.starts_with('/') { "/" } else { "" };
    Edit::add_item(&ALLOW_KEYS, format!("{READ_RULE_PREFIX}{anchor}{pattern}{suffix})"))
}

pub(super) fn is_read_rule(edit: &Edit) -> bool {
    matches!(edit, Edit::Add { keys, item } if *keys == ALLOW_KEYS && item.starts_with(READ_RULE_PREFIX))
}
