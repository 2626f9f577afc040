//! Read-only git commands that print paths of a work tree.

use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use camino::{Utf8Path, Utf8PathBuf};

use super::command::create_git_command;

/// Git gave no answer, so the caller must assume the unsafe case: a file is tracked, or exposed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum QueryError {
    #[error("cannot run git: {0}")]
    GitMissing(String),

    #[error("git cannot read the repository: {detail}")]
    Refused { repo_root: Utf8PathBuf, detail: String },
}

impl QueryError {
    /// The next step for the user.
    pub fn get_hint(&self) -> String {
        match self {
            Self::GitMissing(_) => "install git and put it on PATH".to_owned(),
            Self::Refused { repo_root, .. } => {
                format!("run `git status` in {repo_root} and fix the error that it reports")
            }
        }
    }
}

pub(super) fn build_query(repo_root: &Utf8Path) -> Command {
    let mut command = create_git_command();
    // If `repo_root/.git` is damaged, an enclosing repository must not answer instead.
    command.env("GIT_CEILING_DIRECTORIES", repo_root.parent().unwrap_or(repo_root));
    command.arg("-C").arg(repo_root);
    command
}

/// The standard output of `command`, which gets `input` and must exit with one of `success_codes`.
pub(super) fn run_query(
    repo_root: &Utf8Path,
    command: &mut Command,
    input: &[u8],
    success_codes: &[i32],
) -> Result<Vec<u8>, QueryError> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = command.spawn().and_then(|mut child| {
        let mut stdin = child.stdin.take().expect("stdin was piped");
        thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output()
        })
    });
    let output = output.map_err(|error| QueryError::GitMissing(error.to_string()))?;
    if output.status.code().is_some_and(|code| success_codes.contains(&code)) {
        return Ok(output.stdout);
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let detail = stderr.lines().next().map_or_else(|| output.status.to_string(), str::to_owned);
    Err(QueryError::Refused { repo_root: repo_root.to_owned(), detail })
}
