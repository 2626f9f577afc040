//! The sources of request text whose size is known only when they run: MCP servers and hooks.
//!
//! Only names are kept, because a definition can hold credentials.

use serde::Serialize;
use serde_json::Value as Json;

use super::walk::VisitedPath;
use crate::json::{as_value_slice, get_items, get_string};

const STARTUP_EVENT: &str = "SessionStart";

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct UncountedSource {
    pub kind: UncountedKind,
    pub name: String,
    #[serde(flatten)]
    pub origin: SourceOrigin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum UncountedKind {
    McpServer,
    StartupHook,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "origin", content = "plugin")]
pub enum SourceOrigin {
    User,
    Project,
    /// The plugin's id.
    Plugin(String),
}

/// Collects sources from configuration layers in ascending order of precedence.
#[derive(Default)]
pub(crate) struct UncountedCollector {
    /// Each server, and whether it is enabled.
    servers: Vec<(UncountedSource, bool)>,
    hooks: Vec<UncountedSource>,
}

impl UncountedCollector {
    /// Adds the keys of the object `servers`. Outside plugins, a server replaces an earlier one of
    /// the same name, and inherits its `enabled` value.
    pub fn add_servers(&mut self, servers: &Json, origin: &SourceOrigin) {
        let is_same_namespace = |other: &SourceOrigin| {
            other == origin
                || [other, origin].iter().all(|each| !matches!(each, SourceOrigin::Plugin(_)))
        };
        for (name, definition) in
            servers.as_object().into_iter().flatten().filter(|(_, value)| value.is_object())
        {
            let index = self
                .servers
                .iter()
                .position(|(other, _)| other.name == *name && is_same_namespace(&other.origin));
            let inherited = index.map(|index| self.servers.remove(index).1);
            let enabled = definition["enabled"].as_bool().or(inherited).unwrap_or(true);
            let kind = UncountedKind::McpServer;
            self.servers.push((
                UncountedSource { kind, name: name.clone(), origin: origin.clone() },
                enabled,
            ));
        }
    }

    /// Adds the start-up hooks in `hooks`, an object keyed by event. A hook with no `name` is named
    /// after its event, and numbered from the second one of its origin.
    pub fn add_hooks(&mut self, hooks: &Json, origin: &SourceOrigin) {
        let runs_at_startup = |group: &&Json| {
            let matcher = get_string(&group["matcher"]);
            matches!(matcher, "" | "*" | ".*") || matcher.contains("startup")
        };
        let groups = get_items(&hooks[STARTUP_EVENT]).iter().filter(runs_at_startup);
        for hook in groups.flat_map(|group| get_items(&group["hooks"])) {
            let previous_count = self.hooks.iter().filter(|other| other.origin == *origin).count();
            let name = match (hook["name"].as_str(), previous_count) {
                (Some(name), _) => name.to_owned(),
                (None, 0) => STARTUP_EVENT.to_owned(),
                (None, count) => format!("{STARTUP_EVENT} {}", count + 1),
            };
            self.hooks.push(UncountedSource {
                kind: UncountedKind::StartupHook,
                name,
                origin: origin.clone(),
            });
        }
    }

    /// Adds the servers and hooks of the plugin `id` in the layout that Claude Code and Codex share.
    /// `manifest` declares each inline or by path; the result includes the default files.
    pub fn add_plugin(&mut self, id: &str, directory: &VisitedPath, manifest: &Json) {
        let origin = SourceOrigin::Plugin(id.into());
        for servers in read_components(directory, manifest, "mcpServers", ".mcp.json") {
            self.add_servers(&servers, &origin);
        }
        for hooks in read_components(directory, manifest, "hooks", "hooks/hooks.json") {
            self.add_hooks(&hooks, &origin);
        }
    }

    /// Returns the enabled servers, then the hooks.
    pub fn into_sources(self) -> Vec<UncountedSource> {
        let servers =
            self.servers.into_iter().filter_map(|(server, enabled)| enabled.then_some(server));
        servers.chain(self.hooks).collect()
    }
}

/// Returns the distinct objects in `default_path` and under `key` of `manifest`, each without a
/// wrapper object that has `key`.
fn read_components(
    directory: &VisitedPath,
    manifest: &Json,
    key: &str,
    default_path: &str,
) -> Vec<Json> {
    let default_path = Json::from(default_path);
    let mut components = Vec::new();
    for value in std::iter::once(&default_path).chain(as_value_slice(&manifest[key])) {
        let value: Json = match value.as_str() {
            Some(path) => {
                directory.open_relative(path).and_then(|file| file.read_json()).unwrap_or_default()
            }
            None => value.clone(),
        };
        let component = value.get(key).unwrap_or(&value);
        if !components.contains(component) {
            components.push(component.clone());
        }
    }
    components
}
