//! The interface that each client implements.

pub(crate) mod diagnostics;
pub(crate) mod headless;
pub(crate) mod settings;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;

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
use crate::spec::HarnessSpec;
use diagnostics::GrantBlocker;
use headless::HeadlessSpec;
use settings::{ManualModeOverrides, Setting, SettingRequest, SettingsContext};

/// A client's behaviour. Undocumented methods are documented on the `Harness` method of the same
/// name. Each default implementation describes a client without the feature.
pub(crate) trait Client: Sync {
    fn get_spec(&self) -> &HarnessSpec;

    /// Returns its frontmatter parser, or `None` if its model uses only the lenient parse.
    fn get_dialect(&self) -> Option<&'static Dialect> {
        None
    }

    fn build_listing(&self, scan: &ListingContext) -> Listing;

    fn select_instruction_file(&self, context: &SettingsContext) -> Option<Utf8PathBuf>;

    fn is_modelled(&self) -> bool {
        true
    }

    fn has_builtin_command(&self, _name: &str) -> bool {
        false
    }

    fn has_builtin_skill(&self, _name: &str) -> bool {
        false
    }

    fn list_plugins(&self, _context: &ListingContext) -> Vec<Plugin> {
        Vec::new()
    }

    fn list_uncounted_sources(&self, _context: &ListingContext) -> Vec<UncountedSource> {
        Vec::new()
    }

    fn build_settings(
        &self,
        request: SettingRequest,
        _context: &SettingsContext,
    ) -> Option<Vec<Setting>> {
        request.is_read().then(Vec::new)
    }

    /// Returns the JSON extensions that the client accepts, if `edit` belongs to its settings.
    fn get_edit_syntax(&self, _edit: &Edit) -> Option<Syntax> {
        None
    }

    /// If `edit` adds to a list of the client's in which the last matching rule wins, returns a rank
    /// that is higher for a rule that must override another.
    fn get_rule_specificity(&self, _edit: &Edit) -> Option<usize> {
        None
    }

    /// Whether a string at the key path is shorthand for a map from `*` to that string.
    fn has_shorthand_at(&self, _keys: &[String]) -> bool {
        false
    }

    fn build_local_grants(
        &self,
        _directory: &Utf8Path,
        _context: &SettingsContext,
    ) -> Vec<Setting> {
        Vec::new()
    }

    fn get_extension_path(&self, _env: &Env) -> Option<Utf8PathBuf> {
        None
    }

    fn build_extension(
        &self,
        _request: &ExtensionRequest,
        _disk: &Snapshot,
        _env: &Env,
    ) -> ExtensionFiles {
        ExtensionFiles::new()
    }

    fn requires_skill_name(&self) -> bool {
        false
    }

    fn invokes_unlisted_items(&self) -> bool {
        false
    }

    fn rewrites_plugin_items(&self) -> bool {
        false
    }

    fn needs_search_instruction(&self) -> bool {
        false
    }

    /// Whether it reads the whole project of `context` with no prompt, wherever it loads its skills.
    fn reads_project_without_grant(&self, _context: &SettingsContext) -> bool {
        true
    }

    fn format_grant_anchor(&self, _label: &str) -> Option<String> {
        None
    }

    fn needs_grant_anchor(&self) -> bool {
        false
    }

    fn checks_symlink_targets(&self) -> bool {
        false
    }

    fn scans_subdirectories(&self) -> bool {
        false
    }

    fn inherits_main_checkout_roots(&self) -> bool {
        false
    }

    fn rejects_symlinked_files(&self) -> bool {
        false
    }

    fn get_manual_mode_overrides(&self) -> ManualModeOverrides {
        ManualModeOverrides::default()
    }

    /// Whether the client reads a project's `CLAUDE.md` only if there is no `AGENTS.md`.
    fn has_claude_md_fallback(&self) -> bool {
        false
    }

    fn locate_logs(&self, _config_directory: &Utf8Path, _env: &Env) -> Option<LogSource> {
        None
    }

    /// The version of the client that was modelled, in the form in which its logs record it.
    fn get_modelled_version(&self) -> Option<&'static str> {
        None
    }

    /// How `skillc eval` runs the client. It needs `locate_logs` too.
    fn get_headless_spec(&self) -> Option<&'static HeadlessSpec> {
        None
    }

    /// Returns a clause that names the setting that keeps the skill `file`, declared as `name`, out
    /// of the listing.
    fn find_switch(
        &self,
        _context: &ListingContext,
        _file: &VisitedPath,
        _name: &str,
    ) -> Option<&'static str> {
        None
    }

    fn find_grant_blocker(
        &self,
        _context: &ListingContext,
        _file: &Utf8Path,
    ) -> Option<GrantBlocker> {
        None
    }
}
