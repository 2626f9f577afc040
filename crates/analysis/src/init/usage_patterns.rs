//! Classifies each skill's usage history, to choose its mode and scope.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_core::workspace::Workspace;
use skillc_disk::Snapshot;
use skillc_harness::usage::{SkillUsage, Usage};

use crate::sessions::select_sessions;

/// Use in fewer conversations is not significant.
const MIN_CONVERSATIONS: usize = 3;
/// A skill is frequent if it is used in at least one in this many conversations.
const FREQUENT_USE_DIVISOR: usize = 20;

pub(super) struct UsagePatterns {
    pub conversation_count: usize,
    pub by_skill: BTreeMap<String, UsagePattern>,
}

pub(super) enum UsagePattern {
    /// Used in this many conversations.
    Frequent(usize),
    /// Invoked by the user this many times, and never by the agent.
    ManualOnly(usize),
    SingleProject(Utf8PathBuf),
}

impl UsagePatterns {
    pub fn new(usage: &Usage, workspace: &Workspace, snapshot: &Snapshot) -> Self {
        let usage = Usage {
            sessions: select_sessions(workspace, usage, snapshot).into_iter().cloned().collect(),
        };
        let conversation_count = usage.sessions.len();
        // Use in a single project is significant only if the user also has conversations in other
        // projects.
        let find_single_project = |skill_use: &SkillUsage| {
            let (directory, _) =
                skill_use.projects.first_key_value().filter(|_| skill_use.projects.len() == 1)?;
            let other_sessions =
                usage.sessions.iter().filter(|s| s.project.as_ref() != Some(directory));
            let canonical_path = snapshot.resolve_entry(directory)?.get_path().to_owned();
            (other_sessions.count() >= MIN_CONVERSATIONS
                && can_be_scope(&canonical_path, workspace))
            .then_some(canonical_path)
        };
        let classify_usage = |skill_use: &SkillUsage| {
            if skill_use.session_count < MIN_CONVERSATIONS {
                None
            } else if skill_use.user_command_count == skill_use.count_uses() {
                Some(UsagePattern::ManualOnly(skill_use.user_command_count))
            } else if let Some(directory) = find_single_project(skill_use) {
                Some(UsagePattern::SingleProject(directory))
            } else {
                (skill_use.session_count * FREQUENT_USE_DIVISOR >= conversation_count)
                    .then_some(UsagePattern::Frequent(skill_use.session_count))
            }
        };
        let by_skill = usage.aggregate_by_skill().into_iter();
        let by_skill = by_skill
            .filter_map(|(name, skill_use)| Some((name, classify_usage(&skill_use)?)))
            .collect();
        Self { conversation_count, by_skill }
    }
}

/// Returns false in a project workspace, and if `directory` contains or is inside a global root or
/// the library, contains the home directory, or has glob characters.
fn can_be_scope(directory: &Utf8Path, workspace: &Workspace) -> bool {
    let reserved_paths = workspace.roots.iter().map(|root| &root.path);
    let mut reserved_paths =
        reserved_paths.chain([&workspace.directories.home, &workspace.library]);
    !workspace.is_project()
        && !reserved_paths.any(|path| path.starts_with(directory))
        && !directory.starts_with(&workspace.library)
        && workspace.roots.iter().all(|root| !directory.starts_with(&root.path))
        && !directory.as_str().contains(|c: char| "*?[]{}\\$".contains(c) || c.is_control())
}
