//! The state of the home generator, and its primitive operations.

use camino::Utf8Path;
use fastrand::Rng;
use serde_json::{Value as Json, json};
use skillc_disk::GeneratedEntry;

use crate::conformance::home_spec::{HOME, HomeSpec};

const NAMES: &str = "alpha Alpha beta a_b a-b a.b a10 a2 _under 2fast Zed zulu pdf pdf-forms db db-admin \
    review init loop skill-creator ünï éclair 日本語 かな カナ web webhooks q&a it's notes mail sheet \
    deploy audit lint trace chart index merge query .dotted node_modules synced";

pub struct HomeGenerator {
    pub rng: Rng,
    pub home: HomeSpec,
    /// Each client's config directory, indexed by `Client`.
    pub config_directories: Vec<&'static str>,
    /// The directories of the skills generated so far.
    pub generated_skills: Vec<String>,
    pub plugin_ids: Vec<String>,
}

impl HomeGenerator {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            home: HomeSpec::default(),
            config_directories: Vec::new(),
            generated_skills: Vec::new(),
            plugin_ids: Vec::new(),
        }
    }

    pub fn generate_list<T>(
        &mut self,
        max_count: usize,
        mut generate_item: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        (0..self.rng.usize(..=max_count)).map(|_| generate_item(self)).collect()
    }

    pub fn generate_name(&mut self) -> String {
        let names: Vec<&str> = NAMES.split(' ').collect();
        format!("{}{}", self.pick_random(&names), self.pick_random(&["", "", "", "-two", " x"]))
    }

    pub fn sample_one_in(&mut self, denominator: u32) -> bool {
        self.rng.u32(..denominator) == 0
    }

    pub fn pick_random<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn add_file(&mut self, path: &str, text: &str) {
        self.add_entry(path.into(), GeneratedEntry::Text(text.into()));
    }

    pub fn add_symlink(&mut self, path: &str, target: &str) {
        let parent_prefix = "../".repeat(path.matches('/').count());
        let base = self.pick_random(&[parent_prefix, format!("{HOME}/")]);
        self.add_entry(path.into(), GeneratedEntry::Symlink(format!("{base}{target}").into()));
    }

    /// Adds `entry` at `path`, unless an existing entry is at `path`, at an ancestor or at a
    /// descendant.
    pub fn add_entry(&mut self, path: &Utf8Path, entry: GeneratedEntry) {
        if !self
            .home
            .files
            .keys()
            .any(|existing| existing.starts_with(path) || path.starts_with(existing))
        {
            self.home.files.insert(path.into(), entry);
        }
    }
}

/// Formats `fields` as a JSON object, preserving their order.
pub fn format_ordered_object(fields: Vec<(String, Json)>) -> String {
    let fields: Vec<String> =
        fields.iter().map(|(key, value)| format!("{}: {value}", json!(key))).collect();
    format!("{{{}}}", fields.join(", "))
}
