//! The edits to pi's settings that fulfil each request.

use camino::Utf8Path;

use super::config::SETTINGS_FILE;
use super::package_edits;
use crate::client::settings::{Layer, Setting, SettingRequest, SettingsContext};
use crate::json_edit::edit::Edit;
use crate::kind::ItemKind;

pub(super) fn build_settings(
    request: SettingRequest,
    context: &SettingsContext,
) -> Option<Vec<Setting>> {
    let entry = match (request, context.layer) {
        // The entry is a glob that cannot be escaped, because pi converts backslashes to slashes.
        (SettingRequest::Hidden(name), Layer::User)
            if !name.contains(['*', '?', '[', '{', '(', '!', '#', '\\']) =>
        {
            format!("!{name}")
        }
        // An exact path, since `!name` would exclude the skill's forwarder too.
        (SettingRequest::Unlisted { directory, .. }, Layer::User) => {
            format!("-skills/{}", find_path_in_root(directory, context)?)
        }
        (SettingRequest::Plugin { id, enabled }, _) => {
            return package_edits::build_package_settings(id, enabled, context);
        }
        (SettingRequest::PluginItem { plugin, item, state }, _) => {
            return package_edits::build_item_settings(plugin, item, state, context);
        }
        _ => return request.is_read().then(Vec::new),
    };
    let edit = Edit::add_item(&["skills"], entry);
    Some(vec![Setting { file: context.get_settings_directory().join(SETTINGS_FILE), edit }])
}

/// The path of `directory` relative to the global root that holds it. pi matches an entry against
/// paths relative to each root's parent, so the setting is the same on every machine.
fn find_path_in_root<'a>(
    directory: &'a Utf8Path,
    context: &SettingsContext,
) -> Option<&'a Utf8Path> {
    let roots = context.harness.list_global_roots(ItemKind::Skill, context.env);
    let mut spellings =
        roots.into_iter().flat_map(|root| [context.snapshot.resolve_path(&root), root]);
    let relative = spellings.find_map(|root| directory.strip_prefix(root).ok());
    relative.or_else(|| directory.file_name().map(Utf8Path::new))
}
