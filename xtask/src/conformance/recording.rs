//! A serialized home with the clients' captured requests, which can be checked without running a
//! client.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::capture::Capture;
use super::client::Client;
use super::home_spec::{HOME, HomeSpec};
use super::runner::ClientRunner;

#[derive(Serialize, Deserialize)]
pub struct Recording {
    pub home: HomeSpec,
    /// Keyed by client id.
    #[serde(rename = "sent")]
    captures: BTreeMap<String, Capture>,
}

impl Recording {
    /// Loads the recording in `file` if it matches `home`, and otherwise creates an empty one.
    pub fn load_or_create(home: HomeSpec, file: Option<&Utf8Path>) -> Self {
        let saved = file
            .and_then(|file| Self::load_recording(file).ok())
            .filter(|saved| saved.home == home);
        saved.unwrap_or(Self { home, captures: BTreeMap::new() })
    }

    pub fn save_recording(&self, file: &Utf8Path) -> Result<()> {
        fs::create_dir_all(file.with_file_name(""))?;
        Ok(fs::write(file, serde_json::to_string_pretty(self)? + "\n")?)
    }

    /// Returns what `client` sends for a home at `home_path`. Runs the client only if it has no
    /// recorded capture.
    pub fn get_or_record_capture(
        &mut self,
        home_path: &Utf8Path,
        runner: &ClientRunner,
        client: Client,
    ) -> Result<Capture> {
        if !self.captures.contains_key(client.get_id()) {
            let (_directory, environment) = self.home.write_home()?;
            let capture =
                Capture::from_session(client, &runner.run_client(client, &environment, &[])?)?;
            self.captures.insert(
                client.get_id().into(),
                capture.replace_text(environment.home.as_str(), HOME),
            );
        }
        Ok(self.captures[client.get_id()].clone().replace_text(HOME, home_path.as_str()))
    }

    fn load_recording(file: &Utf8Path) -> Result<Self> {
        Ok(serde_json::from_slice(&fs::read(file)?)?)
    }
}

#[cfg(test)]
mod tests {
    use camino::Utf8PathBuf;
    use clap::ValueEnum;
    use skillc_disk::{GeneratedEntry, Op, Snapshot};

    use super::*;

    impl Recording {
        fn find_differences(&self, client: Client) -> Vec<String> {
            let mut snapshot = Snapshot::new();
            snapshot
                .apply_op(&Op::Generate { path: HOME.into(), entries: self.home.files.clone() });
            self.captures[client.get_id()].find_differences(
                client,
                &snapshot,
                &self.home.to_environment(HOME.into()),
            )
        }
    }

    /// Returns the recordings that have a capture of `client`. Never empty.
    fn load_recordings(client: Client) -> Vec<(Utf8PathBuf, Recording)> {
        let directory = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings");
        let files = directory.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
        let recordings: Vec<_> = files
            .map(|file| (file.clone(), Recording::load_recording(&file).unwrap()))
            .filter(|(_, recording)| recording.captures.contains_key(client.get_id()))
            .collect();
        assert!(!recordings.is_empty(), "no recording has {}", client.get_id());
        recordings
    }

    #[test]
    fn predictions_match_what_the_clients_sent() {
        for &client in Client::value_variants() {
            for (file, recording) in load_recordings(client) {
                let differences = recording.find_differences(client);
                assert!(
                    differences.is_empty(),
                    "{file}, {}: {}",
                    client.get_id(),
                    differences.join("\n")
                );
            }
        }
    }

    #[test]
    fn one_more_skill_is_a_difference_for_every_client() {
        for &client in Client::value_variants() {
            let (_, mut recording) =
                load_recordings(client).into_iter().min_by_key(|(file, _)| file.clone()).unwrap();
            for root in [".agents/skills", ".claude/skills", ".opencode/skills"] {
                let text = "---\nname: more\ndescription: More\n---\n";
                let file = recording.home.cwd.join(root).join("more/SKILL.md");
                recording.home.files.insert(file, GeneratedEntry::Text(text.into()));
            }
            assert!(!recording.find_differences(client).is_empty(), "{}", client.get_id());
        }
    }
}
