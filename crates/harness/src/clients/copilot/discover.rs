//! The skill and command files that Copilot CLI finds.

use camino::{Utf8Path, Utf8PathBuf};

use super::config::Config;
use crate::kind::ItemKind;
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;

/// The kind of root that a file comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    WorkingDirectory,
    Ancestor,
    /// The index of the global root.
    User(usize),
    Custom,
}

impl Source {
    /// Returns the text of the `<location>` element.
    pub fn get_location(self) -> &'static str {
        match self {
            Self::WorkingDirectory | Self::Ancestor => "project",
            Self::User(_) => "user",
            Self::Custom => "custom",
        }
    }
}

pub(super) struct FileGroup<'a> {
    pub source: Source,
    /// In descending order of precedence.
    pub files: Vec<VisitedPath<'a>>,
}

/// Returns the groups of skills in listing order, which is also descending order of precedence.
pub(super) fn discover_skills<'a>(
    context: &ListingContext<'a>,
    config: &Config,
) -> Vec<FileGroup<'a>> {
    if let Some(candidate) = &context.candidate {
        return vec![FileGroup { source: Source::User(0), files: candidate.skills.clone() }];
    }
    let project_roots = context.harness.list_project_roots(ItemKind::Skill).iter();
    let project_groups = project_roots.flat_map(|root| list_project_paths(context, root));
    let user_roots = context.list_global_roots(ItemKind::Skill).into_iter().enumerate();
    let user_groups = user_roots.map(|(index, root)| (Source::User(index), vec![root]));
    let cwd = context.get_cwd().unwrap_or(&context.env.home);
    let variable = context.env.get_var("COPILOT_SKILLS_DIRS").into_iter();
    let custom_roots = variable
        .flat_map(|list| list.split(',').map(str::trim))
        .chain(config.skill_directories.iter().map(String::as_str))
        .filter(|root| !root.is_empty())
        .map(|root| cwd.join(root));
    let is_ignored = |root: &Utf8PathBuf| {
        config.ignored_skills_locations.iter().any(|ignored| cwd.join(ignored) == *root)
    };
    project_groups
        .chain(user_groups)
        .chain([(Source::Custom, custom_roots.collect())])
        .map(|(source, roots)| {
            let roots = roots.into_iter().filter(|root| !is_ignored(root));
            let roots = roots.filter_map(|root| context.open_path(root));
            FileGroup { source, files: roots.flat_map(list_skill_files).collect() }
        })
        .collect()
}

/// Returns the groups of a project's Claude Code commands, which the client lists as skills.
pub(super) fn discover_commands<'a>(context: &ListingContext<'a>) -> Vec<FileGroup<'a>> {
    if context.candidate.is_some() {
        return Vec::new();
    }
    let list_group = |(source, directories): (Source, Vec<Utf8PathBuf>)| {
        let directories = directories.into_iter().filter_map(|path| context.open_path(path));
        let files = directories.flat_map(|directory| directory.list_children());
        FileGroup { source, files: files.filter(VisitedPath::is_markdown).collect() }
    };
    list_project_paths(context, ".claude/commands").into_iter().map(list_group).collect()
}

/// Returns `relative_path` under the working directory, and then under its ancestors, nearest
/// first. Claude Code's user directory is excluded.
fn list_project_paths(
    context: &ListingContext,
    relative_path: &str,
) -> [(Source, Vec<Utf8PathBuf>); 2] {
    let home = context.snapshot.resolve_path(&context.env.home);
    let join_paths = |directories: &[&Utf8Path]| {
        let paths = directories.iter().map(|directory| directory.join(relative_path));
        paths.filter(|path| !path.starts_with(home.join(".claude"))).collect()
    };
    let directories = context.list_ancestors_to_git_root();
    let (cwd, ancestors) = directories.split_at(directories.len().min(1));
    [(Source::WorkingDirectory, join_paths(cwd)), (Source::Ancestor, join_paths(ancestors))]
}

/// Returns the skill files under `root`, the shallowest first. The scan does not enter a skill.
fn list_skill_files(root: VisitedPath) -> Vec<VisitedPath> {
    let mut files = Vec::new();
    root.walk_directories(|directory, depth| {
        if depth > 0 && directory.is_hidden() {
            return false;
        }
        let Some(file) = directory.find_skill_file() else { return true };
        files.push((depth, file));
        false
    });
    files.sort_by(|(a_depth, a), (b_depth, b)| {
        (a_depth, a.path.as_str()).cmp(&(b_depth, b.path.as_str()))
    });
    files.into_iter().map(|(_, file)| file).collect()
}
