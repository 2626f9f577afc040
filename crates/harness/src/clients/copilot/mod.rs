//! Copilot CLI.

mod anchor;
mod budget;
mod config;
mod dialect;
mod discover;
mod instructions;
mod listing;
mod settings_edits;
mod uncounted;

use camino::Utf8PathBuf;
use skillc_disk::Snapshot;

use super::forwarder::{EXTENSION_NAME, list_forwarders};
use crate::client::Client;
use crate::client::settings::{ManualModeOverrides, Setting, SettingRequest, SettingsContext};
use crate::env::Env;
use crate::extension::{ExtensionFiles, ExtensionRequest};
use crate::frontmatter::Dialect;
use crate::json_edit::Syntax;
use crate::json_edit::edit::Edit;
use crate::listing::context::ListingContext;
use crate::listing::model::Listing;
use crate::listing::uncounted::UncountedSource;
use crate::spec::{HarnessSpec, SHARED_PROJECT_ROOT, define_variable_directory};

static SPEC: HarnessSpec = HarnessSpec {
    id: "copilot",
    title: "Copilot CLI",
    config_directory: define_variable_directory("COPILOT_HOME", ".copilot", ""),
    project_directory: Some(".github"),
    // With `COPILOT_HOME` set, the client does not read the shared root.
    other_roots: &[define_variable_directory("COPILOT_HOME", ".agents", "skills")],
    project_roots: &[".github/skills", SHARED_PROJECT_ROOT, ".claude/skills"],
    roots_by_kind: &[],
};

pub(crate) struct Copilot;

impl Client for Copilot {
    fn get_spec(&self) -> &HarnessSpec {
        &SPEC
    }

    fn get_dialect(&self) -> Option<&'static Dialect> {
        Some(&dialect::DIALECT)
    }

    fn scans_subdirectories(&self) -> bool {
        true
    }

    fn build_listing(&self, context: &ListingContext) -> Listing {
        listing::build_listing(context)
    }

    fn has_builtin_skill(&self, name: &str) -> bool {
        listing::BUILTINS.iter().any(|(builtin, _)| *builtin == name)
    }

    fn list_uncounted_sources(&self, context: &ListingContext) -> Vec<UncountedSource> {
        uncounted::list_sources(context)
    }

    fn select_instruction_file(&self, context: &SettingsContext) -> Option<Utf8PathBuf> {
        instructions::select_block_file(context)
    }

    fn build_settings(
        &self,
        request: SettingRequest,
        context: &SettingsContext,
    ) -> Option<Vec<Setting>> {
        settings_edits::build_settings(request, context)
    }

    fn get_edit_syntax(&self, edit: &Edit) -> Option<Syntax> {
        settings_edits::is_copilot_list(edit.get_container_keys())
            .then_some(Syntax::CommentsAndTrailingCommas)
    }

    fn get_extension_path(&self, env: &Env) -> Option<Utf8PathBuf> {
        Some(SPEC.get_config_directory(env).join("skills").join(EXTENSION_NAME))
    }

    /// The forwarder of a skill that stays in the shared root shadows it, which unlists the skill
    /// and keeps `/name`.
    fn build_extension(&self, request: &ExtensionRequest, _: &Snapshot, _: &Env) -> ExtensionFiles {
        list_forwarders(request)
            .filter(|forwarder| dialect::normalize_name(forwarder.name).is_ok())
            .map(|forwarder| forwarder.build_skill_file())
            .collect()
    }

    fn needs_grant_anchor(&self) -> bool {
        true
    }

    fn format_grant_anchor(&self, label: &str) -> Option<String> {
        Some(anchor::format_anchor(label))
    }

    fn checks_symlink_targets(&self) -> bool {
        true
    }

    fn get_manual_mode_overrides(&self) -> ManualModeOverrides {
        ManualModeOverrides::USER_ONLY
    }
}
