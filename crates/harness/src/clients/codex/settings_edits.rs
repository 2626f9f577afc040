//! The edits to Codex's `config.toml` for each `SettingRequest`.

use super::config_editor::{build_plugin_edit, build_skill_edit};
use super::layers::CONFIG_FILE;
use crate::client::settings::{Layer, Setting, SettingRequest, SettingsContext};
use crate::plugin::PluginItemState;

pub(super) fn build_settings(
    request: SettingRequest,
    context: &SettingsContext,
) -> Option<Vec<Setting>> {
    let edit = match (request, context.layer) {
        (SettingRequest::Plugin { id, enabled }, _) => build_plugin_edit(id, enabled),
        // A rule by name outlives an update, unlike one by path. A project's rules are ignored.
        (
            SettingRequest::PluginItem {
                item,
                state: PluginItemState::Unlisted | PluginItemState::Off,
                ..
            },
            Layer::User,
        ) => build_skill_edit(&item.name, false),
        // Codex lists only names by default, and needs no read grants.
        (
            SettingRequest::NameOnly(_)
            | SettingRequest::PluginItem { state: PluginItemState::NameOnly, .. },
            _,
        ) => {
            return Some(Vec::new());
        }
        _ => return request.is_read().then(Vec::new),
    };
    Some(vec![Setting { file: context.get_settings_directory().join(CONFIG_FILE), edit }])
}
