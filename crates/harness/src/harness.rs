//! `Harness`, the public handle to one registered client. It forwards to the `HarnessSpec` and the
//! `Client` implementation, and passes the registry's data down to them.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;

use crate::client::Client;
use crate::client::settings::{
    Layer, ManualModeOverrides, Setting, SettingRequest, SettingsContext,
};
use crate::env::Env;
use crate::extension::{ExtensionFiles, ExtensionRequest};
use crate::kind::{ItemKind, MARKER_FILE};
use crate::listing::context::ListingContext;
use crate::listing::model;
use crate::listing::model::ListingQuery;
use crate::listing::uncounted::UncountedSource;
use crate::plugin::Plugin;
use crate::registry::{CLAUDE_MD_FALLBACK_HARNESSES, DIALECTS, list_clients};
use crate::spec::HarnessSpec;

/// A listing with a reference to the harness that sends it.
pub type Listing = model::Listing<&'static Harness>;

static HARNESSES: LazyLock<Vec<Harness>> = LazyLock::new(|| {
    let create_harness = |client: &'static dyn Client| {
        let spec = client.get_spec();
        Harness { id: spec.id, title: spec.title, spec, client }
    };
    list_clients().map(create_harness).collect()
});

/// An agent client.
pub struct Harness {
    /// The name in manifests and on the command line.
    pub id: &'static str,
    /// The display name.
    pub title: &'static str,
    spec: &'static HarnessSpec,
    client: &'static dyn Client,
}

impl Harness {
    pub fn list_all() -> &'static [Harness] {
        &HARNESSES
    }

    pub fn find_by_id(id: &str) -> Option<&'static Harness> {
        HARNESSES.iter().find(|harness| harness.id == id)
    }

    /// Returns the directory that contains the harness's global settings.
    pub fn get_config_directory(&self, env: &Env) -> Utf8PathBuf {
        self.spec.get_config_directory(env)
    }

    /// Returns the harness's directory in a project, such as `.claude`.
    pub fn get_project_directory(&self) -> Option<&'static str> {
        self.spec.project_directory
    }

    /// Whether it lists the skills in a plain subdirectory of a root.
    pub fn scans_subdirectories(&self) -> bool {
        self.client.scans_subdirectories()
    }

    /// Returns the default global roots for `kind`, starting with the one in the config directory.
    pub fn list_global_roots(&self, kind: ItemKind, env: &Env) -> Vec<Utf8PathBuf> {
        self.spec.list_global_roots(kind, env)
    }

    /// Returns the default project-relative roots for `kind`, starting with the harness-specific
    /// one.
    pub fn list_project_roots(&self, kind: ItemKind) -> &'static [&'static str] {
        self.spec.list_project_roots(kind)
    }

    pub fn build_listing(&'static self, snapshot: &Snapshot, query: &ListingQuery) -> Listing {
        run_listing_model(self, &ListingContext::new(self.spec, &DIALECTS, snapshot, query))
    }

    /// Builds the listing that would result if only the skill, collection or plugin in `directory`
    /// were installed.
    pub fn build_candidate_listing(
        &'static self,
        snapshot: &Snapshot,
        query: &ListingQuery,
        directory: &Utf8Path,
    ) -> Listing {
        let mut context = ListingContext::new(self.spec, &DIALECTS, snapshot, query);
        context.candidate = Some(context.find_candidate(directory));
        Listing { instructions: Vec::new(), ..run_listing_model(self, &context) }
    }

    /// Whether the listing is modelled on the real client, not only on its documentation.
    pub fn is_modelled(&self) -> bool {
        self.client.is_modelled()
    }

    /// Whether `name`, from a recorded listing, is one of the client's built-in skills.
    pub fn has_builtin_skill(&self, name: &str) -> bool {
        self.client.has_builtin_skill(name)
    }

    /// Whether `/name` runs one of the client's own commands or skills unless a root overrides it.
    pub fn has_builtin_command(&self, name: &str) -> bool {
        self.client.has_builtin_command(name)
    }

    /// Returns the installed plugins, with `enabled` taken from the user's global settings.
    pub fn list_plugins(&'static self, snapshot: &Snapshot, env: &Env) -> Vec<Plugin> {
        self.client.list_plugins(&ListingContext::new(
            self.spec,
            &DIALECTS,
            snapshot,
            &ListingQuery::from_env(env),
        ))
    }

    /// Returns the enabled MCP servers and start-up hooks, whose text no listing includes.
    pub fn list_uncounted_sources(
        &self,
        snapshot: &Snapshot,
        query: &ListingQuery,
    ) -> Vec<UncountedSource> {
        self.client
            .list_uncounted_sources(&ListingContext::new(self.spec, &DIALECTS, snapshot, query))
    }

    /// Returns the settings that implement `request` at `layer`: `None` if the harness does not
    /// support it, and an empty list if it needs no setting.
    pub fn build_settings(
        &self,
        request: SettingRequest,
        layer: Layer,
        snapshot: &Snapshot,
        env: &Env,
    ) -> Option<Vec<Setting>> {
        let context = self.create_settings_context(layer, snapshot, env);
        match request {
            SettingRequest::Read(path) | SettingRequest::ReadLoaded(path)
                if context.is_in_project(path)
                    && self.client.reads_project_without_grant(&context) =>
            {
                Some(Vec::new())
            }
            // Its setting goes by name, so it would also hide a project's skill of that name.
            SettingRequest::Unlisted { .. }
                if matches!(layer, Layer::User) && self.requires_skill_name() =>
            {
                None
            }
            _ => self.client.build_settings(request, &context),
        }
    }

    /// Returns the file for the managed block at `layer`. `None` if the harness's instruction files
    /// are unknown, or if the only candidate would shadow a `CLAUDE.md` for another installed
    /// harness.
    pub fn select_instruction_file(
        &self,
        layer: Layer,
        snapshot: &Snapshot,
        env: &Env,
    ) -> Option<Utf8PathBuf> {
        self.client.select_instruction_file(&self.create_settings_context(layer, snapshot, env))
    }

    /// Whether it accepts a read grant only for a directory that holds an anchor.
    pub fn needs_grant_anchor(&self) -> bool {
        self.client.needs_grant_anchor()
    }

    /// Returns the text of the anchor: a `SKILL.md` at the top of a granted directory. `label`
    /// tells one anchored directory from another. `None` unless [`Self::needs_grant_anchor`].
    pub fn format_grant_anchor(&self, label: &str) -> Option<String> {
        self.client.format_grant_anchor(label)
    }

    /// Whether a read needs a grant for a symlink's target, not only for the requested path.
    pub fn checks_symlink_targets(&self) -> bool {
        self.client.checks_symlink_targets()
    }

    /// Whether, in a linked git worktree that lacks a project root, the client reads that root in the
    /// main checkout.
    pub fn inherits_main_checkout_roots(&self) -> bool {
        self.client.inherits_main_checkout_roots()
    }

    /// Whether the client rejects a file that is itself a symlink to outside the project,
    /// regardless of grants.
    pub fn rejects_symlinked_files(&self) -> bool {
        self.client.rejects_symlinked_files()
    }

    pub fn get_manual_mode_overrides(&self) -> ManualModeOverrides {
        self.client.get_manual_mode_overrides()
    }

    /// Returns the grants that a client started in a subdirectory of the project at `layer` needs
    /// to read `directory` and the stubs' index files. They belong in a file that is not committed.
    pub fn build_local_grants(
        &self,
        directory: &Utf8Path,
        layer: Layer,
        snapshot: &Snapshot,
        env: &Env,
    ) -> Vec<Setting> {
        self.client
            .build_local_grants(directory, &self.create_settings_context(layer, snapshot, env))
    }

    /// The path, in the client's own directory, at which it loads the generated extension.
    pub fn get_extension_path(&self, env: &Env) -> Option<Utf8PathBuf> {
        self.client.get_extension_path(env)
    }

    /// The files of the extension for `request`; empty if it needs none.
    pub fn build_extension(
        &self,
        request: &ExtensionRequest,
        disk: &Snapshot,
        env: &Env,
    ) -> ExtensionFiles {
        self.client.build_extension(request, disk, env)
    }

    /// Whether it ignores a skill with no `name` in its frontmatter. Other clients use the directory's.
    pub fn requires_skill_name(&self) -> bool {
        self.client.requires_skill_name()
    }

    /// Whether the model can still invoke an item by name once it is unlisted.
    pub fn invokes_unlisted_items(&self) -> bool {
        self.client.invokes_unlisted_items()
    }

    /// Whether its extension can give a plugin's item any state and description, in any scope.
    pub fn rewrites_plugin_items(&self) -> bool {
        self.client.rewrites_plugin_items()
    }

    /// Whether it can list names only, so that its instruction file must name the search index.
    pub fn needs_search_instruction(&self) -> bool {
        self.client.needs_search_instruction()
    }

    fn create_settings_context<'a>(
        &self,
        layer: Layer<'a>,
        disk: &'a Snapshot,
        env: &'a Env,
    ) -> SettingsContext<'a> {
        SettingsContext {
            harness: self.spec,
            claude_md_fallback_harnesses: &CLAUDE_MD_FALLBACK_HARNESSES,
            layer,
            snapshot: disk,
            env,
        }
    }
}

fn run_listing_model(harness: &'static Harness, context: &ListingContext) -> Listing {
    let mut listing = harness.client.build_listing(context).attach_harness(harness);
    listing.rejected.retain(|file| !is_unnamed_by_overlay(file, context));
    // Several roots often resolve to the same file.
    let mut canonical_paths = HashSet::new();
    listing.rejected.retain(|file| canonical_paths.insert(file.canonical_path.to_string()));
    listing
}

/// Whether `file` has no name because it is in an overlay that unlists it, which is no fault.
fn is_unnamed_by_overlay(file: &model::RejectedFile, context: &ListingContext) -> bool {
    let has_marker = |directory: &Utf8Path| {
        context.open_path(directory.join(MARKER_FILE)).is_some_and(|marker| marker.is_file())
    };
    file.reason == "no name" && file.canonical_path.ancestors().skip(1).any(has_marker)
}

impl PartialEq for Harness {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Harness {}

impl PartialOrd for Harness {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Harness {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(other.id)
    }
}

impl Hash for Harness {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Debug for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_skill_roots(id: &str, vars: &[(&str, &str)]) -> Vec<Utf8PathBuf> {
        let vars = vars.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Harness::find_by_id(id)
            .unwrap()
            .list_global_roots(ItemKind::Skill, &Env { home: "/h".into(), vars })
    }

    #[test]
    fn variables_move_or_add_roots() {
        assert_eq!(list_skill_roots("claude", &[("CLAUDE_CONFIG_DIR", "/c/")]), ["/c/skills"]);
        assert_eq!(list_skill_roots("gemini", &[]), ["/h/.gemini/skills", "/h/.agents/skills"]);
        assert_eq!(
            list_skill_roots("gemini", &[("GEMINI_CLI_HOME", "/g")]),
            ["/g/.gemini/skills", "/g/.agents/skills"]
        );
        let mut expected = list_skill_roots("opencode", &[]);
        expected.push("/o/skills".into());
        assert_eq!(list_skill_roots("opencode", &[("OPENCODE_CONFIG_DIR", "/o")]), expected);
    }
}
