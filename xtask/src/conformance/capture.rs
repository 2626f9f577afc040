//! Extracts the skill listing from a request, and compares it with the prediction.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use skillc_disk::Snapshot;

use super::client::Client;
use super::environment::ClientEnvironment;
use super::extract::extract_markers;
use super::session::Session;

/// The listing extracted from a request. It contains none of the client's own text.
#[derive(Clone, Serialize, Deserialize)]
pub struct Capture {
    entries: String,
    builtin_chars: Option<usize>,
    agents: String,
    #[serde(rename = "notes")]
    markers: BTreeSet<String>,
}

impl Capture {
    pub fn from_session(client: Client, session: &Session) -> Result<Self> {
        let request = session.get_turn_text(0);
        let (skills, agents) = (client.driver.extract_listing)(session, &request)?;
        let builtin_chars =
            client.driver.has_fixed_builtin_size.then(|| skills.builtin.chars().count());
        Ok(Self {
            entries: skills.user,
            builtin_chars,
            agents,
            markers: extract_markers(&request).collect(),
        })
    }

    pub fn find_differences(
        &self,
        client: Client,
        snapshot: &Snapshot,
        environment: &ClientEnvironment,
    ) -> Vec<String> {
        let listing = client.predict_listing(snapshot, environment);
        let texts: Vec<String> =
            listing.instructions.iter().filter_map(|file| snapshot.read_text(&file.path)).collect();
        let predicted: BTreeSet<String> =
            texts.iter().flat_map(|text| extract_markers(text)).collect();
        let missing = predicted
            .difference(&self.markers)
            .map(|file| format!("predicted but not sent: {file}"));
        let unexpected = self
            .markers
            .difference(&predicted)
            .map(|file| format!("sent but not predicted: {file}"));
        let listing_mismatches = listing
            .find_mismatch(&self.entries)
            .into_iter()
            .chain(listing.find_agents_mismatch(&self.agents));
        let builtin =
            self.builtin_chars.filter(|&sent| sent != listing.builtin_chars).map(|sent| {
                format!("its own skills take {sent} characters, not {}", listing.builtin_chars)
            });
        listing_mismatches.chain(builtin).chain(missing).chain(unexpected).collect()
    }

    pub fn replace_text(self, from: &str, to: &str) -> Self {
        Self { entries: self.entries.replace(from, to), ..self }
    }

    /// Returns the listed skills' names. Correct only for names without spaces.
    pub fn list_names(&self) -> Vec<&str> {
        if self.entries.trim_start().starts_with("<skill>") {
            let elements = self.entries.split("<name>").skip(1);
            return elements
                .filter_map(|rest| Some(rest.split_once("</name>")?.0.trim()))
                .collect();
        }
        let lines = self.entries.lines().filter_map(|line| line.strip_prefix("- "));
        lines.filter_map(|rest| Some(rest.split(' ').next()?.trim_end_matches(':'))).collect()
    }
}

impl fmt::Display for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [skills, agents] = [&self.entries, &self.agents].map(|text| text.chars().count());
        write!(f, "{} entries, {skills} characters", self.list_names().len())?;
        if agents > 0 { write!(f, "; agents {agents}") } else { Ok(()) }
    }
}
