//! The extensions that the user installed in Gemini CLI, and where each is enabled.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::Value as Json;
use wildmatch::WildMatchPattern;

use super::config::Config;
use crate::clients::forwarder::EXTENSION_NAME;
use crate::json::{as_value_slice, get_string};
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;

/// Relative to the config directory.
pub(super) const ENABLEMENT_FILE: &str = "extensions/extension-enablement.json";

pub(super) struct InstalledExtension<'a> {
    pub name: String,
    /// For a linked extension, the directory that it was linked from.
    pub directory: VisitedPath<'a>,
    /// Whether it is enabled in the working directory, or else in the home directory.
    pub enabled: bool,
    pub manifest: Json,
}

#[derive(Deserialize)]
struct Enablement {
    /// Directory patterns, with `!` before those that disable. The last match takes precedence.
    overrides: Vec<String>,
}

/// Returns the valid extensions other than the generated one, sorted by directory name.
pub(super) fn list_installed<'a>(
    context: &ListingContext<'a>,
    config: &Config,
) -> Vec<InstalledExtension<'a>> {
    let config_directory = context.get_config_directory();
    let Some(root) = context.open_path(config_directory.join("extensions")) else {
        return Vec::new();
    };
    let enablement: HashMap<String, Enablement> = context
        .open_path(config_directory.join(ENABLEMENT_FILE))
        .and_then(|file| file.read_json())
        .unwrap_or_default();
    let cwd = context.get_cwd().unwrap_or(&context.env.home);
    let blocks_git =
        config.get_last_value("/security/blockGitExtensions") == Some(&Json::Bool(true));
    let load_extension = |directory: VisitedPath<'a>| {
        let install: Json = directory
            .open_relative(".gemini-extension-install.json")
            .and_then(|file| file.read_json())
            .unwrap_or_default();
        let directory = match get_string(&install["type"]) {
            "link" => context.open_path(install["source"].as_str()?)?,
            "git" | "github-release" if blocks_git => return None,
            _ => directory,
        };
        let manifest: Json = directory.open_relative("gemini-extension.json")?.read_json()?;
        let name = get_string(&manifest["name"]).to_owned();
        let is_valid = !name.is_empty()
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
            && !(manifest["version"].is_null() || manifest["version"] == "");
        let enabled = enablement.get(&name).is_none_or(|rules| rules.is_enabled_in(cwd));
        is_valid.then_some(InstalledExtension { name, directory, enabled, manifest })
    };
    let directories = root.list_children().into_iter().filter(VisitedPath::is_dir);
    directories
        .filter(|directory| directory.get_name() != EXTENSION_NAME)
        .filter_map(load_extension)
        .collect()
}

impl Enablement {
    fn is_enabled_in(&self, directory: &Utf8Path) -> bool {
        let directory = format!("{}/", directory.as_str().trim_end_matches('/'));
        let is_match = |rule: &&String| {
            WildMatchPattern::<'*', '\0'>::new(rule.strip_prefix('!').unwrap_or(rule))
                .matches(&directory)
        };
        self.overrides.iter().rfind(is_match).is_none_or(|rule| !rule.starts_with('!'))
    }
}

impl<'a> InstalledExtension<'a> {
    pub fn list_context_files(&self) -> Vec<VisitedPath<'a>> {
        let names = match &self.manifest["contextFileName"] {
            Json::Null => vec!["GEMINI.md"],
            names => as_value_slice(names).iter().filter_map(Json::as_str).collect(),
        };
        names.into_iter().filter_map(|name| self.directory.open_relative(name)).collect()
    }

    pub fn get_skills_directory(&self) -> Utf8PathBuf {
        self.directory.path.join("skills")
    }

    /// Replaces the variables that the client expands in the text of an extension's skill.
    pub fn expand_variables(&self, text: &str, workspace: &Utf8Path) -> String {
        let variables = [
            ("${extensionPath}", self.directory.path.as_str()),
            ("${workspacePath}", workspace.as_str()),
            ("${/}", "/"),
            ("${pathSeparator}", "/"),
        ];
        variables.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
    }
}
