//! OpenCode.

mod config;
mod dialect;
mod extension;
mod instructions;
mod listing;
mod nested_skills;
mod settings_edits;
mod uncounted;

use camino::Utf8PathBuf;
use skillc_disk::Snapshot;

use super::forwarder::EXTENSION_NAME;
use crate::client::Client;
use crate::client::settings::{Setting, SettingRequest, SettingsContext};
use crate::env::Env;
use crate::extension::{ExtensionFiles, ExtensionRequest};
use crate::frontmatter::Dialect;
use crate::json_edit::Syntax;
use crate::json_edit::edit::Edit;
use crate::listing::context::ListingContext;
use crate::listing::model::Listing;
use crate::listing::uncounted::UncountedSource;
use crate::spec::{
    CLAUDE_ROOT, HarnessSpec, SHARED_PROJECT_ROOT, SHARED_ROOT, define_home_directory,
    define_variable_directory, define_xdg_directory,
};

static SPEC: HarnessSpec = HarnessSpec {
    id: "opencode",
    title: "OpenCode",
    config_directory: define_xdg_directory("opencode"),
    project_directory: Some(".opencode"),
    other_roots: &[
        SHARED_ROOT,
        CLAUDE_ROOT,
        define_xdg_directory("opencode/skill"),
        define_home_directory(".opencode/skills"),
        // This variable adds a root. If it is unset, this entry duplicates the previous one.
        define_variable_directory("OPENCODE_CONFIG_DIR", ".opencode", "skills"),
    ],
    project_roots: &[".opencode/skills", SHARED_PROJECT_ROOT, ".claude/skills"],
    roots_by_kind: &[],
};

pub(crate) struct OpenCode;

impl Client for OpenCode {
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
        Some(instructions::select_block_file(context))
    }

    fn build_settings(
        &self,
        request: SettingRequest,
        context: &SettingsContext,
    ) -> Option<Vec<Setting>> {
        settings_edits::build_settings(request, context)
    }

    fn get_edit_syntax(&self, edit: &Edit) -> Option<Syntax> {
        settings_edits::is_rule_map(edit.get_container_keys())
            .then_some(Syntax::CommentsAndTrailingCommas)
    }

    fn has_shorthand_at(&self, keys: &[String]) -> bool {
        settings_edits::is_rule_map(keys)
    }

    fn requires_skill_name(&self) -> bool {
        true
    }

    fn get_extension_path(&self, env: &Env) -> Option<Utf8PathBuf> {
        Some(SPEC.get_config_directory(env).join("commands").join(EXTENSION_NAME))
    }

    fn build_extension(
        &self,
        request: &ExtensionRequest,
        disk: &Snapshot,
        env: &Env,
    ) -> ExtensionFiles {
        extension::build_files(request, &SPEC.get_config_directory(env), disk)
    }

    /// Outside a git repository, its workspace is only the directory in which it starts.
    fn reads_project_without_grant(&self, context: &SettingsContext) -> bool {
        context
            .get_instruction_directory()
            .ancestors()
            .any(|directory| context.snapshot.has_entry(&directory.join(".git")))
    }

    fn has_claude_md_fallback(&self) -> bool {
        true
    }
}
