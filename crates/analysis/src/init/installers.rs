//! Reads the lockfiles of `npx skills`, which record each skill's source. They are never written.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use skillc_core::workspace::Workspace;
use skillc_disk::Snapshot;
use skillc_disk::git::strip_credentials;

const USER_LOCK: &str = ".skill-lock.json";
const PROJECT_LOCK: &str = "skills-lock.json";

#[derive(Default)]
pub(super) struct InstallerLock {
    skills: BTreeMap<String, InstallerRecord>,
    /// The path of a lockfile that exists but cannot be parsed.
    pub invalid_lock_path: Option<Utf8PathBuf>,
}

/// A directory in a git repository.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Upstream {
    pub git: String,
    pub rev: Option<String>,
    pub path: Option<String>,
}

#[derive(Deserialize)]
struct InstallerLockfile {
    skills: BTreeMap<String, serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InstallerRecord {
    source: String,
    source_type: Option<String>,
    source_url: Option<String>,
    r#ref: Option<String>,
    skill_path: Option<Utf8PathBuf>,
}

impl InstallerLock {
    pub fn read_locks(workspace: &Workspace, snapshot: &Snapshot) -> Self {
        let env = &workspace.env;
        let files = if workspace.is_project() {
            vec![workspace.directories.base_directory.join(PROJECT_LOCK)]
        } else {
            let state_directory =
                env.get_directory("XDG_STATE_HOME", ".local/state").join("skills");
            vec![env.home.join(".agents").join(USER_LOCK), state_directory.join(USER_LOCK)]
        };
        let mut installer_lock = Self::default();
        for file in files {
            let Some(text) = snapshot.read_text(&file) else { continue };
            match serde_json::from_str::<InstallerLockfile>(text.trim_start_matches('\u{feff}')) {
                Ok(lock) => installer_lock.skills.extend(lock.skills.into_iter().filter_map(
                    |(name, record)| Some((name, serde_json::from_value(record).ok()?)),
                )),
                Err(_) => installer_lock.invalid_lock_path = Some(snapshot.resolve_path(&file)),
            }
        }
        installer_lock
    }

    pub fn get_origin(&self, skill: &str) -> Option<String> {
        Some(strip_credentials(&self.skills.get(skill)?.source))
    }

    /// Groups `skills` by upstream, omitting those that have none.
    pub fn group_by_upstream<'a>(
        &self,
        skills: impl Iterator<Item = &'a str>,
    ) -> BTreeMap<Upstream, BTreeSet<&'a str>> {
        let mut upstreams = BTreeMap::<_, BTreeSet<_>>::new();
        for skill in skills {
            if let Some(upstream) = self.skills.get(skill).and_then(InstallerRecord::to_upstream) {
                upstreams.entry(upstream).or_default().insert(skill);
            }
        }
        upstreams
    }
}

impl InstallerRecord {
    fn to_upstream(&self) -> Option<Upstream> {
        let git = match self.source_type.as_deref()? {
            "github" => &self.source,
            "git" | "gitlab" => self.source_url.as_ref().unwrap_or(&self.source),
            _ => return None,
        };
        let directory = self.skill_path.as_deref().and_then(|path| match path.file_name() {
            Some(skillc_core::item::SKILL_FILE) => path.parent(),
            _ => Some(path),
        });
        let parent_directory =
            directory.and_then(Utf8Path::parent).filter(|parent_directory| *parent_directory != "");
        Some(Upstream {
            git: strip_credentials(git),
            rev: self.r#ref.clone(),
            path: parent_directory.map(Utf8Path::to_string),
        })
    }
}
