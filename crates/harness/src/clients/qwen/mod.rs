//! Qwen Code.

mod commands;
mod config;
mod dialect;
mod extension;
mod instructions;
mod invocable;
mod listing;
mod settings_edits;
mod uncounted;

use camino::Utf8PathBuf;
use skillc_disk::Snapshot;

use super::forwarder::EXTENSION_NAME;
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
use crate::spec::{HarnessSpec, SHARED_PROJECT_ROOT, SHARED_ROOT, define_variable_directory};

static SPEC: HarnessSpec = HarnessSpec {
    id: "qwen",
    title: "Qwen Code",
    config_directory: define_variable_directory("QWEN_HOME", ".qwen", ""),
    project_directory: Some(".qwen"),
    other_roots: &[SHARED_ROOT],
    project_roots: &[".qwen/skills", SHARED_PROJECT_ROOT],
    roots_by_kind: &[],
};

pub(crate) struct Qwen;

impl Client for Qwen {
    fn get_spec(&self) -> &HarnessSpec {
        &SPEC
    }

    fn get_dialect(&self) -> Option<&'static Dialect> {
        Some(&dialect::DIALECT)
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
        settings_edits::is_read_rule(edit).then_some(Syntax::Comments)
    }

    fn requires_skill_name(&self) -> bool {
        true
    }

    fn get_extension_path(&self, env: &Env) -> Option<Utf8PathBuf> {
        Some(SPEC.get_config_directory(env).join("extensions").join(EXTENSION_NAME))
    }

    fn build_extension(&self, request: &ExtensionRequest, _: &Snapshot, _: &Env) -> ExtensionFiles {
        extension::build_files(request)
    }

    fn checks_symlink_targets(&self) -> bool {
        true
    }

    fn get_manual_mode_overrides(&self) -> ManualModeOverrides {
        ManualModeOverrides::USER_ONLY
    }
}
