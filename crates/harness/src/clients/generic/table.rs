//! The clients that have no exact model.

use super::behavior::{Behavior, EntryFormat, ProjectSearch, ScanDepth};
use super::client::GenericClient;
use crate::spec::{
    CLAUDE_ROOT, HarnessSpec, SHARED_PROJECT_ROOT, SHARED_ROOT, define_home_directory,
    define_variable_directory, define_xdg_directory,
};

pub(crate) static GENERIC_CLIENTS: [GenericClient; 8] = [
    GenericClient {
        spec: HarnessSpec {
            id: "cursor",
            title: "Cursor",
            config_directory: define_home_directory(".cursor"),
            project_directory: Some(".cursor"),
            other_roots: &[SHARED_ROOT, CLAUDE_ROOT, define_home_directory(".codex/skills")],
            project_roots: &[
                ".cursor/skills",
                SHARED_PROJECT_ROOT,
                ".claude/skills",
                ".codex/skills",
            ],
            roots_by_kind: &[],
        },
        behavior: Behavior {
            scan_depth: ScanDepth::UntilSkill,
            supports_user_only: true,
            ..Behavior::DEFAULT
        },
    },
    GenericClient {
        spec: HarnessSpec {
            id: "cline",
            title: "Cline",
            config_directory: define_home_directory(".cline"),
            project_directory: Some(".cline"),
            other_roots: &[SHARED_ROOT],
            project_roots: &[
                ".cline/skills",
                SHARED_PROJECT_ROOT,
                ".clinerules/skills",
                ".claude/skills",
            ],
            roots_by_kind: &[],
        },
        behavior: Behavior {
            project_search: ProjectSearch::RepositoryRoot,
            entry_format: EntryFormat::Name,
            required_keys: &[],
            requires_valid_yaml: true,
            user_instruction_file: Some(".agents/AGENTS.md"),
            ..Behavior::DEFAULT
        },
    },
    GenericClient {
        spec: HarnessSpec {
            id: "omp",
            title: "omp",
            config_directory: define_home_directory(".omp/agent"),
            project_directory: Some(".omp"),
            other_roots: &[SHARED_ROOT, define_home_directory(".agent/skills")],
            project_roots: &[
                ".omp/skills",
                SHARED_PROJECT_ROOT,
                ".agent/skills",
                ".claude/skills",
                ".codex/skills",
                ".opencode/skills",
            ],
            roots_by_kind: &[],
        },
        behavior: Behavior {
            cwd_only_roots: &[".codex/skills", ".opencode/skills"],
            entry_format: EntryFormat::Line,
            required_keys: &[],
            supports_user_only: true,
            user_instruction_file: Some(".omp/agent/AGENTS.md"),
            ..Behavior::DEFAULT
        },
    },
    GenericClient {
        spec: HarnessSpec {
            id: "commandcode",
            title: "Command Code",
            config_directory: define_home_directory(".commandcode"),
            project_directory: Some(".commandcode"),
            other_roots: &[SHARED_ROOT],
            project_roots: &[".commandcode/skills", SHARED_PROJECT_ROOT],
            roots_by_kind: &[],
        },
        behavior: Behavior {
            project_search: ProjectSearch::RepositoryRoot,
            scan_depth: ScanDepth::UntilSkill,
            supports_user_only: true,
            ..Behavior::DEFAULT
        },
    },
    GenericClient {
        spec: HarnessSpec {
            id: "muse",
            title: "muse",
            config_directory: define_xdg_directory("muse"),
            project_directory: None,
            other_roots: &[
                SHARED_ROOT,
                CLAUDE_ROOT,
                define_variable_directory("CODEX_HOME", ".codex", "skills"),
            ],
            project_roots: &[SHARED_PROJECT_ROOT, ".claude/skills", ".codex/skills"],
            roots_by_kind: &[],
        },
        behavior: Behavior::DEFAULT,
    },
    GenericClient {
        spec: HarnessSpec {
            id: "amp",
            title: "Amp",
            config_directory: define_home_directory(".config/amp"),
            project_directory: None,
            other_roots: &[
                SHARED_ROOT,
                define_home_directory(".config/agents/skills"),
                CLAUDE_ROOT,
            ],
            project_roots: &[SHARED_PROJECT_ROOT, ".claude/skills"],
            roots_by_kind: &[],
        },
        behavior: Behavior {
            scan_depth: ScanDepth::Unlimited,
            prefers_global_skills: true,
            required_keys: &["name", "description"],
            requires_valid_yaml: true,
            ..Behavior::DEFAULT
        },
    },
    GenericClient {
        spec: HarnessSpec {
            id: "windsurf",
            title: "Windsurf",
            config_directory: define_home_directory(".codeium/windsurf"),
            project_directory: Some(".windsurf"),
            other_roots: &[SHARED_ROOT],
            project_roots: &[".windsurf/skills", SHARED_PROJECT_ROOT],
            roots_by_kind: &[],
        },
        behavior: Behavior::DEFAULT,
    },
    GenericClient {
        spec: HarnessSpec {
            id: "goose",
            title: "Goose",
            config_directory: define_home_directory(".config/goose"),
            project_directory: Some(".goose"),
            other_roots: &[
                SHARED_ROOT,
                CLAUDE_ROOT,
                define_home_directory(".config/agents/skills"),
            ],
            project_roots: &[".goose/skills", SHARED_PROJECT_ROOT, ".claude/skills"],
            roots_by_kind: &[],
        },
        behavior: Behavior {
            project_search: ProjectSearch::WorkingDirectory,
            scan_depth: ScanDepth::Unlimited,
            ..Behavior::DEFAULT
        },
    },
];
