//! The keys of pi's `settings.json` that affect its listing.

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::Value as Json;
use skillc_disk::Snapshot;

use crate::listing::walk::VisitedPath;

pub(super) const SETTINGS_FILE: &str = "settings.json";
pub(super) const PACKAGES_KEY: &str = "packages";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    pub skills: Vec<String>,
    pub packages: Vec<PackageEntry>,
}

/// An item of `packages`: a source, or an object with `source` and a filter for each resource type.
#[derive(Clone, Deserialize)]
pub(super) struct PackageEntry(Json);

impl Settings {
    /// Returns the defaults if the file in `directory` is missing or invalid.
    pub fn read_file(snapshot: &Snapshot, directory: &Utf8Path) -> Self {
        let file = VisitedPath::open_path(snapshot, &[], &directory.join(SETTINGS_FILE));
        file.and_then(|file| file.read_settings().ok()).unwrap_or_default()
    }
}

impl PackageEntry {
    pub fn get_source(&self) -> Option<&str> {
        self.0.as_str().or(self.0["source"].as_str())
    }

    pub fn is_object(&self) -> bool {
        self.0.is_object()
    }

    /// Whether its filters only override the user's entry for the same package.
    pub fn is_delta(&self) -> bool {
        self.0["autoload"] == false
    }

    pub fn get_filter(&self, resource_type: &str) -> Option<Vec<String>> {
        read_patterns(&self.0[resource_type])
    }
}

/// Returns `value` if it is an array of strings.
pub(super) fn read_patterns(value: &Json) -> Option<Vec<String>> {
    Vec::deserialize(value).ok()
}
