//! A directory whose listing cost is computed before it is installed.

use camino::Utf8Path;

use super::walk::VisitedPath;
use crate::kind::SKILL_FILE;

#[derive(Default)]
pub(crate) struct CandidateDirectory<'a> {
    pub directory: Option<VisitedPath<'a>>,
    /// Each has the path that it would have in the harness's first global root.
    pub skills: Vec<VisitedPath<'a>>,
    pub agent_directories: Vec<VisitedPath<'a>>,
    pub command_directories: Vec<VisitedPath<'a>>,
}

impl<'a> CandidateDirectory<'a> {
    /// Takes each skill's name and directory from `skills`, and searches `candidate_root` for agents and commands.
    pub fn scan_directory(
        candidate_root: VisitedPath<'a>,
        root: &Utf8Path,
        skills: impl Iterator<Item = (&'a str, VisitedPath<'a>)>,
    ) -> Self {
        let open_skill = |(name, directory): (&str, VisitedPath<'a>)| {
            let mut file = directory.find_skill_file()?;
            file.path = root.join(name).join(SKILL_FILE);
            Some(file)
        };
        let skills = skills.filter_map(open_skill).collect();
        let mut candidate = Self { skills, ..Self::default() };
        candidate_root.walk_directories(|directory, depth| {
            if (depth > 0 && matches!(directory.get_name(), ".git" | "node_modules"))
                || directory.find_skill_file().is_some()
            {
                return false;
            }
            match directory.get_name() {
                "agents" => candidate.agent_directories.push(directory.clone()),
                "commands" => candidate.command_directories.push(directory.clone()),
                _ => {}
            }
            true
        });
        Self { directory: Some(candidate_root), ..candidate }
    }
}
