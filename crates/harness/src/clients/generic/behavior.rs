//! The parameters of the approximate model.

pub(super) struct Behavior {
    pub project_search: ProjectSearch,
    /// Project roots that the client reads only in the working directory.
    pub cwd_only_roots: &'static [&'static str],
    pub scan_depth: ScanDepth,
    /// Whether a global skill shadows a project's skill with the same name.
    pub prefers_global_skills: bool,
    /// The frontmatter keys without which the client ignores a skill.
    pub required_keys: &'static [&'static str],
    pub requires_valid_yaml: bool,
    pub supports_user_only: bool,
    pub entry_format: EntryFormat,
    /// Relative to the home directory.
    pub user_instruction_file: Option<&'static str>,
}

impl Behavior {
    /// What is assumed where a client's behaviour is unknown.
    pub const DEFAULT: Self = Self {
        project_search: ProjectSearch::Ancestors,
        cwd_only_roots: &[],
        scan_depth: ScanDepth::OneLevel,
        prefers_global_skills: false,
        required_keys: &["description"],
        requires_valid_yaml: false,
        supports_user_only: false,
        entry_format: EntryFormat::Xml,
        user_instruction_file: None,
    };
}

/// The directories in which a client looks for its project roots.
#[derive(Clone, Copy)]
pub(super) enum ProjectSearch {
    /// The working directory and its ancestors in the repository.
    Ancestors,
    WorkingDirectory,
    RepositoryRoot,
}

/// How far below a root a client looks for skills.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ScanDepth {
    OneLevel,
    /// Any depth, but not inside a skill or a hidden directory.
    UntilSkill,
    /// Any depth, including inside skills and hidden directories.
    Unlimited,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum EntryFormat {
    /// An element with the name, the description and the path.
    Xml,
    /// `- NAME: DESCRIPTION`.
    Line,
    /// An item of a comma-separated list of names.
    Name,
}
