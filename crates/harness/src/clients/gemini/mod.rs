//! Gemini CLI.

mod config;
mod dialect;
mod extension;
mod headless;
mod installed_extension;
mod instructions;
mod listing;
mod log;
mod omission;
mod settings_edits;
mod uncounted;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;

use super::forwarder::EXTENSION_NAME;
use crate::client::Client;
use crate::client::headless::HeadlessSpec;
use crate::client::settings::{Setting, SettingRequest, SettingsContext};
use crate::env::Env;
use crate::extension::{ExtensionFiles, ExtensionRequest};
use crate::frontmatter::Dialect;
use crate::json_edit::Syntax;
use crate::json_edit::edit::Edit;
use crate::listing::context::ListingContext;
use crate::listing::model::Listing;
use crate::listing::uncounted::UncountedSource;
use crate::listing::walk::VisitedPath;
use crate::logs::files::LogSource;
use crate::plugin::Plugin;
use crate::spec::{HarnessSpec, SHARED_PROJECT_ROOT, define_variable_directory};

static SPEC: HarnessSpec = HarnessSpec {
    id: "gemini",
    title: "Gemini CLI",
    config_directory: define_variable_directory("GEMINI_CLI_HOME", "", ".gemini"),
    project_directory: Some(".gemini"),
    other_roots: &[define_variable_directory("GEMINI_CLI_HOME", "", SHARED_PROJECT_ROOT)],
    project_roots: &[".gemini/skills", SHARED_PROJECT_ROOT],
    roots_by_kind: &[],
};

pub(crate) struct Gemini;

impl Client for Gemini {
    fn get_spec(&self) -> &HarnessSpec {
        &SPEC
    }

    fn get_dialect(&self) -> Option<&'static Dialect> {
        Some(&dialect::DIALECT)
    }

    fn build_listing(&self, context: &ListingContext) -> Listing {
        listing::build_listing(context)
    }

    fn list_uncounted_sources(&self, context: &ListingContext) -> Vec<UncountedSource> {
        uncounted::list_sources(context)
    }

    fn select_instruction_file(&self, context: &SettingsContext) -> Option<Utf8PathBuf> {
        instructions::select_block_file(context)
    }

    fn list_plugins(&self, context: &ListingContext) -> Vec<Plugin> {
        listing::list_plugins(context)
    }

    fn build_settings(
        &self,
        request: SettingRequest,
        context: &SettingsContext,
    ) -> Option<Vec<Setting>> {
        settings_edits::build_settings(request, context)
    }

    fn get_edit_syntax(&self, edit: &Edit) -> Option<Syntax> {
        settings_edits::is_gemini_list(edit.get_container_keys()).then_some(Syntax::Comments)
    }

    fn get_rule_specificity(&self, edit: &Edit) -> Option<usize> {
        settings_edits::get_enablement_specificity(edit)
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

    fn rejects_symlinked_files(&self) -> bool {
        true
    }

    fn locate_logs(&self, config_directory: &Utf8Path, _: &Env) -> Option<LogSource> {
        Some(log::locate_logs(config_directory))
    }

    fn get_headless_spec(&self) -> Option<&'static HeadlessSpec> {
        Some(&headless::SPEC)
    }

    fn find_switch(
        &self,
        context: &ListingContext,
        _: &VisitedPath,
        name: &str,
    ) -> Option<&'static str> {
        omission::find_switch(context, name)
    }
}
