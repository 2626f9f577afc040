//! Queries for a harness's settings and instruction files, and reversible edits to them.
//!
//! This module performs no writes: it converts requests to edits, and edits to a file's new text.

mod strings;
#[cfg(test)]
mod tests;

pub use crate::client::settings::{Layer, ManualModeOverrides, Setting, SettingRequest};
pub use crate::clients::claude::check_unread_instructions;
pub use crate::json_edit::applied::AppliedEdits;
pub use crate::json_edit::edit::{Edit, Scalar};
pub use crate::json_edit::reconcile::SettingsError;
pub use strings::list_non_grant_strings;

use crate::clients::codex::config_editor;
use crate::json_edit;
use crate::registry::SYNTAX_RULES;

/// The managed block of an instruction or ignore file.
pub mod block {
    pub use crate::managed_block::{
        BlockContent, BlockError, MarkerStyle, find_block, set_block, strip_markers,
    };
}

/// Returns the text that satisfies `desired` (`None` for no file), and the record to pass as
/// `applied` next time.
///
/// Edits in `applied` that are no longer desired are reverted, unless the user has since changed
/// them. Entries that already existed are never recorded as applied. If `desired` sets a key twice,
/// the later value takes precedence.
pub fn reconcile_settings(
    current: Option<&str>,
    applied: &AppliedEdits,
    desired: &[Edit],
) -> Result<(Option<String>, AppliedEdits), SettingsError> {
    let mut edits = desired.iter().chain(applied.entries.iter().map(|entry| &entry.edit));
    if edits.next().is_some_and(config_editor::is_config_edit) {
        return config_editor::reconcile_config(current, applied, desired);
    }
    json_edit::reconcile::reconcile_settings(current, applied, desired, SYNTAX_RULES)
}
