//! pi.

mod config;
mod dialect;
mod discover;
mod filter;
mod headless;
mod listing;
mod log;
mod package;
mod package_edits;
mod settings_edits;
mod source;
mod uncounted;
mod walk;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;

use super::forwarder::{EXTENSION_NAME, list_forwarders};
use crate::client::Client;
use crate::client::headless::HeadlessSpec;
use crate::client::settings::{ManualModeOverrides, Setting, SettingRequest, SettingsContext};
use crate::env::Env;
use crate::extension::{ExtensionFiles, ExtensionRequest};
use crate::frontmatter::Dialect;
use crate::listing::context::ListingContext;
use crate::listing::instructions::AGENTS_FILE;
use crate::listing::model::Listing;
use crate::listing::uncounted::UncountedSource;
use crate::logs::files::LogSource;
use crate::plugin::Plugin;
use crate::spec::{HarnessSpec, SHARED_PROJECT_ROOT, SHARED_ROOT, define_variable_directory};

static SPEC: HarnessSpec = HarnessSpec {
    id: "pi",
    title: "pi",
    config_directory: define_variable_directory("PI_CODING_AGENT_DIR", ".pi/agent", ""),
    project_directory: Some(".pi"),
    other_roots: &[SHARED_ROOT],
    project_roots: &[".pi/skills", SHARED_PROJECT_ROOT],
    roots_by_kind: &[],
};

pub(crate) struct Pi;

impl Client for Pi {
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
        let directory = context.get_instruction_directory();
        context
            .find_first_existing(&directory, &listing::INSTRUCTION_FILES)
            .or_else(|| Some(directory.join(AGENTS_FILE)))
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

    fn has_shorthand_at(&self, keys: &[String]) -> bool {
        matches!(keys, [list, _] if list == config::PACKAGES_KEY)
    }

    fn get_extension_path(&self, env: &Env) -> Option<Utf8PathBuf> {
        Some(SPEC.get_config_directory(env).join("skills").join(EXTENSION_NAME))
    }

    /// A skill that the `skills` setting excludes loses `/skill:name`, so it needs a forwarder too.
    fn build_extension(&self, request: &ExtensionRequest, _: &Snapshot, _: &Env) -> ExtensionFiles {
        list_forwarders(request).map(|forwarder| forwarder.build_skill_file()).collect()
    }

    fn get_manual_mode_overrides(&self) -> ManualModeOverrides {
        ManualModeOverrides::USER_ONLY
    }

    fn has_claude_md_fallback(&self) -> bool {
        true
    }

    fn locate_logs(&self, config_directory: &Utf8Path, env: &Env) -> Option<LogSource> {
        Some(log::locate_logs(config_directory, env))
    }

    fn get_headless_spec(&self) -> Option<&'static HeadlessSpec> {
        Some(&headless::SPEC)
    }
}
