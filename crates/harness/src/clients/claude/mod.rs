//! Claude Code.

mod agents;
mod budget;
mod builtins;
mod config;
mod description_format;
mod dialect;
mod discover;
mod extension;
mod filter;
mod headless;
mod instructions;
mod item;
mod listing;
mod log;
mod managed_settings;
mod omission;
mod paths;
mod plugin;
mod plugin_items;
mod sanitize;
mod settings_edits;
mod truncate;
mod uncounted;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;

pub use instructions::check_unread_instructions;

use crate::client::Client;
use crate::client::diagnostics::GrantBlocker;
use crate::client::headless::HeadlessSpec;
use crate::client::settings::{ManualModeOverrides, Setting, SettingRequest, SettingsContext};
use crate::env::Env;
use crate::extension::{ExtensionFiles, ExtensionRequest};
use crate::frontmatter::Dialect;
use crate::kind::ItemKind;
use crate::listing::context::ListingContext;
use crate::listing::model::Listing;
use crate::listing::uncounted::UncountedSource;
use crate::listing::walk::VisitedPath;
use crate::logs::files::LogSource;
use crate::plugin::Plugin;
use crate::spec::{HarnessSpec, RootSpec, define_variable_directory};

static SPEC: HarnessSpec = HarnessSpec {
    id: "claude",
    title: "Claude Code",
    config_directory: define_variable_directory("CLAUDE_CONFIG_DIR", ".claude", ""),
    project_directory: Some(".claude"),
    other_roots: &[],
    project_roots: &[".claude/skills"],
    roots_by_kind: &[
        (ItemKind::Agent, RootSpec { global_path: "agents", project_paths: &[".claude/agents"] }),
        (
            ItemKind::Command,
            RootSpec { global_path: "commands", project_paths: &[".claude/commands"] },
        ),
    ],
};

pub(crate) struct Claude;

impl Client for Claude {
    fn get_spec(&self) -> &HarnessSpec {
        &SPEC
    }

    fn get_dialect(&self) -> Option<&'static Dialect> {
        Some(&dialect::DIALECT)
    }

    fn build_listing(&self, context: &ListingContext) -> Listing {
        listing::build_listing(context)
    }

    fn inherits_main_checkout_roots(&self) -> bool {
        true
    }

    fn list_uncounted_sources(&self, context: &ListingContext) -> Vec<UncountedSource> {
        uncounted::list_sources(context)
    }

    fn select_instruction_file(&self, context: &SettingsContext) -> Option<Utf8PathBuf> {
        Some(instructions::select_block_file(context))
    }

    fn has_builtin_command(&self, name: &str) -> bool {
        builtins::is_builtin_command(name)
    }

    fn has_builtin_skill(&self, name: &str) -> bool {
        builtins::is_builtin_skill(name)
    }

    fn list_plugins(&self, context: &ListingContext) -> Vec<Plugin> {
        plugin_items::list_plugins(context)
    }

    fn build_settings(
        &self,
        request: SettingRequest,
        context: &SettingsContext,
    ) -> Option<Vec<Setting>> {
        Some(settings_edits::build_settings(request, context))
    }

    fn build_local_grants(&self, directory: &Utf8Path, context: &SettingsContext) -> Vec<Setting> {
        settings_edits::build_local_grants(directory, context)
    }

    fn invokes_unlisted_items(&self) -> bool {
        true
    }

    fn rewrites_plugin_items(&self) -> bool {
        true
    }

    fn get_extension_path(&self, env: &Env) -> Option<Utf8PathBuf> {
        Some(SPEC.get_config_directory(env).join(extension::DIRECTORY))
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

    fn locate_logs(&self, config_directory: &Utf8Path, _: &Env) -> Option<LogSource> {
        Some(log::locate_logs(config_directory))
    }

    fn get_modelled_version(&self) -> Option<&'static str> {
        Some("2.1.359")
    }

    fn get_headless_spec(&self) -> Option<&'static HeadlessSpec> {
        Some(&headless::SPEC)
    }

    fn find_switch(
        &self,
        context: &ListingContext,
        file: &VisitedPath,
        _: &str,
    ) -> Option<&'static str> {
        omission::find_switch(context, file)
    }

    fn find_grant_blocker(
        &self,
        context: &ListingContext,
        file: &Utf8Path,
    ) -> Option<GrantBlocker> {
        managed_settings::find_grant_blocker(context, file)
    }
}
