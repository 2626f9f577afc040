//! OpenCode's settings and environment variables, parsed as the client parses them.

use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use skillc_disk::Snapshot;
use wildmatch::WildMatch;

use crate::env::Env;
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;

/// The global settings files, in descending order of precedence.
pub(super) const GLOBAL_FILES: [&str; 3] = ["opencode.jsonc", "opencode.json", "config.json"];
/// The environment variable that names an additional directory of settings and skills.
pub(super) const EXTRA_DIRECTORY_VARIABLE: &str = "OPENCODE_CONFIG_DIR";

pub(super) fn is_variable_enabled(env: &Env, variable: &str) -> bool {
    matches!(env.get_var(variable), Some("true" | "yes" | "on" | "1" | "y"))
}

/// Whether OpenCode reads Claude Code's files of `category`, which is `SKILLS` or `PROMPT`.
pub(super) fn reads_claude_files(env: &Env, category: &str) -> bool {
    let variable = "OPENCODE_DISABLE_CLAUDE_CODE";
    !is_variable_enabled(env, variable)
        && !is_variable_enabled(env, &format!("{variable}_{category}"))
}

/// Returns the config directory, then every other directory that may contain settings and skills.
pub(super) fn list_config_directories(context: &ListingContext) -> Vec<Utf8PathBuf> {
    let base_directories =
        context.list_ancestors_to_git_root().into_iter().chain([&*context.env.home]);
    let extra_directory = context.env.get_var(EXTRA_DIRECTORY_VARIABLE).map(Utf8PathBuf::from);
    std::iter::once(context.get_config_directory())
        .chain(base_directories.map(|base| base.join(".opencode")))
        .chain(extra_directory)
        .collect()
}

/// Returns the paths of the settings files, in ascending order of precedence.
pub(super) fn list_settings_files(context: &ListingContext) -> Vec<Utf8PathBuf> {
    let list_config_files =
        |directory: &Utf8Path| [directory.join("opencode.json"), directory.join("opencode.jsonc")];
    let config_directory = context.get_config_directory();
    let mut files =
        Vec::from_iter(GLOBAL_FILES.iter().rev().map(|name| config_directory.join(name)));
    files.extend(context.env.get_var("OPENCODE_CONFIG").map(Utf8PathBuf::from));
    files
        .extend(context.list_ancestors_to_git_root().into_iter().rev().flat_map(list_config_files));
    files.extend(
        list_config_directories(context)
            .iter()
            .skip(1)
            .flat_map(|directory| list_config_files(directory)),
    );
    files
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    permission: Option<PermissionRules>,
    tools: IndexMap<String, bool>,
    pub skills: SkillsConfig,
    pub instructions: Vec<String>,
    pub command: IndexMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
pub(super) struct SkillsConfig {
    pub paths: Option<Vec<String>>,
}

/// An action, or an ordered map from pattern to rules. The first level matches tools, the second
/// their arguments.
#[derive(Deserialize)]
#[serde(untagged)]
enum PermissionRules {
    Action(String),
    ByPattern(IndexMap<WildcardPattern, PermissionRules>),
}

/// A string in which `*` and `?` are wildcards.
#[derive(PartialEq, Eq, Hash, Deserialize)]
struct WildcardPattern(String);

impl WildcardPattern {
    fn is_match(&self, subject: &str) -> bool {
        self.0 == subject || self.0.contains(['*', '?']) && WildMatch::new(&self.0).matches(subject)
    }
}

impl Config {
    pub fn load_config(context: &ListingContext) -> Self {
        Self::merge_files(list_settings_files(context), context.snapshot)
    }

    /// Reads only the files in `config_directory`, which apply in every project.
    pub fn read_global(config_directory: &Utf8Path, disk: &Snapshot) -> Self {
        Self::merge_files(GLOBAL_FILES.iter().rev().map(|name| config_directory.join(name)), disk)
    }

    /// Later `paths` take precedence.
    fn merge_files(paths: impl IntoIterator<Item = Utf8PathBuf>, disk: &Snapshot) -> Self {
        let read_file = |path: Utf8PathBuf| {
            VisitedPath::open_path(disk, &[], &path)?.read_jsonc_settings::<Self>()
        };
        let mut merged = Self::default();
        for file in paths.into_iter().filter_map(read_file) {
            merged.permission = match (merged.permission, file.permission) {
                (Some(earlier), Some(later)) => Some(earlier.merge_rules(later)),
                (earlier, later) => later.or(earlier),
            };
            merged.tools.extend(file.tools);
            merged.skills.paths = file.skills.paths.or(merged.skills.paths);
            merged.command.extend(file.command);
            merged.instructions.extend(file.instructions);
        }
        merged
    }

    pub fn is_skill_allowed(&self, skill: &str) -> bool {
        let action = self.find_action("skill", skill, &[]);
        action.map_or(self.tools.get("skill") != Some(&false), |action| action != "deny")
    }

    /// Whether a grant of the directory that holds `path` would remove the only prompt for editing
    /// it. The rules with `own_patterns` are skillc's, and do not count.
    pub fn needs_edit_prompt(&self, path: &str, own_patterns: &[String]) -> bool {
        let has_tool =
            ["edit", "write", "patch"].iter().all(|tool| self.tools.get(*tool) != Some(&false));
        let allows_edit = match self.find_action("edit", path, own_patterns) {
            Some("allow") => true,
            // A rule for another granted directory can match too, so only a catch-all counts.
            Some("ask") => self.find_action("edit", "*", &[]) != Some("ask"),
            Some(_) => false,
            None => has_tool,
        };
        allows_edit && self.find_action("external_directory", "*", &[]) != Some("allow")
    }

    fn find_action(&self, tool: &str, subject: &str, ignored_patterns: &[String]) -> Option<&str> {
        self.permission.as_ref()?.find_action(&[tool, subject], ignored_patterns)
    }
}

impl PermissionRules {
    fn merge_rules(self, later: Self) -> Self {
        match (self, later) {
            (Self::ByPattern(mut rules), Self::ByPattern(later)) => {
                for (pattern, rule) in later {
                    let slot = rules.entry(pattern).or_insert(Self::Action(String::new()));
                    *slot = std::mem::replace(slot, Self::Action(String::new())).merge_rules(rule);
                }
                Self::ByPattern(rules)
            }
            (_, later) => later,
        }
    }

    /// The action of the last rule that matches, apart from those with `ignored_patterns`.
    fn find_action(&self, subjects: &[&str], ignored_patterns: &[String]) -> Option<&str> {
        match self {
            Self::Action(action) => Some(action),
            Self::ByPattern(rules) => {
                let (subject, rest) = subjects.split_first()?;
                let mut matching = rules.iter().rev().filter(|(pattern, _)| {
                    pattern.is_match(subject) && !ignored_patterns.contains(&pattern.0)
                });
                matching.find_map(|(_, rule)| rule.find_action(rest, ignored_patterns))
            }
        }
    }
}
