//! Generates Claude Code plugins, in a local marketplace and in the cache.

use serde_json::json;

use super::generator::HomeGenerator;
use crate::conformance::home_spec::HOME;

impl HomeGenerator {
    pub fn generate_plugins(&mut self, claude: &str) {
        let plugins_directory = format!("{claude}/plugins");
        let (mut marketplace_entries, mut installs) =
            (json!({"local": [], "remote": []}), json!({}));
        for name in ["tools", "extras", "kit"] {
            if self.sample_one_in(2) {
                continue;
            }
            let marketplace = self.pick_random(&["local", "remote"]);
            let (id, cache_directory) = (
                format!("{name}@{marketplace}"),
                format!("{plugins_directory}/cache/{marketplace}/{name}/1"),
            );
            self.generate_plugin(name, &cache_directory);
            if marketplace == "local" {
                self.generate_plugin(name, &format!("market/{name}"));
            }
            marketplace_entries[marketplace]
                .as_array_mut()
                .expect("a list")
                .push(json!({"name": name, "source": format!("./{name}")}));
            installs[&id] = json!([{"scope": "user", "installPath": format!("{HOME}/{cache_directory}"), "version": "1"}]);
            self.plugin_ids.push(id);
        }

        let mut known_marketplaces = json!({});
        for (name, directory, source) in [
            (
                "local",
                "market".into(),
                json!({"source": "directory", "path": format!("{HOME}/market")}),
            ),
            (
                "remote",
                format!("{plugins_directory}/marketplaces/remote"),
                json!({"source": "github", "repo": "example/example"}),
            ),
        ] {
            let marketplace_index = json!({"name": name, "owner": {"name": "someone"}, "plugins": marketplace_entries[name]});
            self.add_file(
                &format!("{directory}/.claude-plugin/marketplace.json"),
                &marketplace_index.to_string(),
            );
            let location = format!("{HOME}/{directory}");
            known_marketplaces[name] = json!({"source": source, "installLocation": location, "lastUpdated": "2026-01-01T00:00:00.000Z"});
        }
        self.add_file(
            &format!("{plugins_directory}/known_marketplaces.json"),
            &known_marketplaces.to_string(),
        );
        self.add_file(
            &format!("{plugins_directory}/installed_plugins.json"),
            &json!({"version": 2, "plugins": installs}).to_string(),
        );
        if self.sample_one_in(4) {
            self.generate_plugin("suite", &format!("{claude}/skills/suite"));
        }
    }

    fn generate_plugin(&mut self, name: &str, directory: &str) {
        let mut manifest = json!({"name": name});
        if self.sample_one_in(3) {
            manifest["skills"] = json!(["./more"]);
            self.add_file(&format!("{directory}/more/.keep"), "");
        }
        self.add_file(&format!("{directory}/.claude-plugin/plugin.json"), &manifest.to_string());
        for _ in 0..self.rng.usize(1..10) {
            let (subdirectory, item) = (self.pick_random(&["", "", "sub/"]), self.generate_name());
            let (path, text) = match self.rng.u8(..8) {
                0 => (format!("more/{item}/SKILL.md"), self.generate_skill(&item)),
                1..4 => (format!("skills/{item}/SKILL.md"), self.generate_skill(&item)),
                4..6 => (format!("commands/{subdirectory}{item}.md"), self.generate_skill(&item)),
                _ => (format!("agents/{subdirectory}{item}.md"), self.generate_agent(&item)),
            };
            self.add_file(&format!("{directory}/{path}"), &text);
        }
    }
}
