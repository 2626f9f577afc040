//! Codex.

mod budget;
mod config;
pub(crate) mod config_editor;
mod dialect;
mod discover;
mod extension;
mod headless;
mod instructions;
mod layers;
mod listing;
mod log;
mod omission;
mod plugin;
mod settings_edits;
mod uncounted;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;

use super::forwarder::EXTENSION_NAME;
use crate::client::Client;
use crate::client::headless::HeadlessSpec;
use crate::client::settings::{ManualModeOverrides, Setting, SettingRequest, SettingsContext};
use crate::env::Env;
use crate::extension::{ExtensionFiles, ExtensionRequest};
use crate::frontmatter::Dialect;
use crate::listing::context::ListingContext;
use crate::listing::model::Listing;
use crate::listing::uncounted::UncountedSource;
use crate::listing::walk::VisitedPath;
use crate::logs::files::LogSource;
use crate::plugin::Plugin;
use crate::spec::{HarnessSpec, SHARED_PROJECT_ROOT, SHARED_ROOT, define_variable_directory};

static SPEC: HarnessSpec = HarnessSpec {
    id: "codex",
    title: "Codex",
    config_directory: define_variable_directory("CODEX_HOME", ".codex", ""),
    project_directory: Some(".codex"),
    other_roots: &[SHARED_ROOT],
    project_roots: &[".codex/skills", SHARED_PROJECT_ROOT],
    roots_by_kind: &[],
};

pub(crate) struct Codex;

impl Client for Codex {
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

    fn get_extension_path(&self, env: &Env) -> Option<Utf8PathBuf> {
        Some(SPEC.get_config_directory(env).join("skills").join(EXTENSION_NAME))
    }

    fn build_extension(
        &self,
        request: &ExtensionRequest,
        disk: &Snapshot,
        env: &Env,
    ) -> ExtensionFiles {
        extension::build_files(request, &SPEC.get_config_directory(env).join("skills"), disk)
    }

    fn needs_search_instruction(&self) -> bool {
        true
    }

    fn get_manual_mode_overrides(&self) -> ManualModeOverrides {
        let file = (listing::POLICY_FILE, listing::MANUAL_POLICY);
        ManualModeOverrides { frontmatter_flag: None, file: Some(file) }
    }

    fn locate_logs(&self, config_directory: &Utf8Path, _: &Env) -> Option<LogSource> {
        Some(log::locate_logs(config_directory))
    }

    fn get_modelled_version(&self) -> Option<&'static str> {
        Some("0.177.4")
    }

    fn get_headless_spec(&self) -> Option<&'static HeadlessSpec> {
        Some(&headless::SPEC)
    }

    fn find_switch(
        &self,
        context: &ListingContext,
        file: &VisitedPath,
        name: &str,
    ) -> Option<&'static str> {
        omission::find_switch(context, file, name)
    }
}
