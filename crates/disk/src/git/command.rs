//! Builds the `git` command.

use std::process::{Command, Stdio};

/// Environment variables that bind git to one repository. They are set when skillc runs from a git
/// hook.
const REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Creates a `git` command with hooks and the file-system monitor disabled.
pub fn create_git_command() -> Command {
    let mut command = Command::new("git");
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    command.args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"]).stdin(Stdio::null());
    command
}
