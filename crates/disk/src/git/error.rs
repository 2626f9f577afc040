//! Errors from fetching a source. No URL or message in them contains credentials.

use std::io;

use camino::Utf8PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("{subject} {value:?} {problem}")]
    Invalid { subject: &'static str, value: String, problem: &'static str },

    #[error("cannot run git: {0}")]
    GitMissing(io::Error),

    #[error("cannot fetch {url}: {detail}")]
    Unreachable { url: String, detail: String },

    #[error("{url} has no branch, tag or commit `{rev}`")]
    UnknownRev { url: String, rev: String },

    #[error("{url} no longer has the pinned commit {commit}")]
    MissingCommit { url: String, commit: String },

    #[error("{revision} of {url} is not in the cache")]
    NotCached { url: String, revision: String },

    #[error("the source contains more than {limit} {unit}")]
    TooLarge { limit: u64, unit: &'static str },

    #[error("the fetched commit in {directory} is damaged or incomplete")]
    Damaged { directory: Utf8PathBuf },

    #[error("{path} is stored in Git LFS, and git-lfs is not installed")]
    LfsMissing { path: String },

    #[error("git-lfs did not download {path}: {detail}")]
    LfsUnavailable { path: String, detail: String },

    #[error("submodule {path}: {cause}")]
    Submodule { path: String, cause: Box<Self> },

    #[error("{problem}")]
    SubmoduleUrl { problem: &'static str },

    #[error("`git {subcommand}` failed: {detail}")]
    Git { subcommand: &'static str, detail: String },

    #[error("{}", describe_disk_error(.0))]
    Disk(#[from] crate::Error),
}

impl FetchError {
    /// The next step for the user.
    pub fn get_hint(&self) -> &'static str {
        match self {
            Self::Invalid { .. } => "correct it in the source's declaration",
            Self::GitMissing(_) => "install git 2.29 or later, and put it on PATH",
            Self::Unreachable { .. } => "check the URL, your connection and your access to it",
            Self::UnknownRev { .. } => "set `rev` to an existing branch, tag or commit",
            Self::MissingCommit { .. } => "run `skillc update` to pin an existing commit",
            Self::NotCached { .. } => "run the command once without `--offline`",
            Self::TooLarge { .. } => {
                "use a smaller repository, or clone it and use the local directory as the source"
            }
            Self::Damaged { .. } => "delete that directory, then run the command again",
            Self::LfsMissing { .. } => {
                "install git-lfs, or `exclude` the skill that needs this file"
            }
            Self::LfsUnavailable { .. } => {
                "check your access to its LFS server, or `exclude` the skill that needs this file"
            }
            Self::Submodule { cause, .. } => match **cause {
                Self::Invalid { .. } | Self::MissingCommit { .. } | Self::Unreachable { .. } => {
                    "check your access to the submodule, or `exclude` the skill that needs it"
                }
                _ => cause.get_hint(),
            },
            Self::SubmoduleUrl { .. } => "`exclude` the skill that needs the submodule",
            Self::Git { .. } => "fix this error, then run the command again",
            Self::Disk(crate::Error::Io { cause, .. }) => crate::error::get_hint(cause),
            Self::Disk(_) => "run the command again",
        }
    }
}

/// The message of `error` without the hint that [`FetchError::get_hint`] returns.
fn describe_disk_error(error: &crate::Error) -> String {
    match error {
        crate::Error::Io { action, path, cause } => {
            format!("cannot {action} {}: {cause}", path.display())
        }
        other => other.to_string(),
    }
}
