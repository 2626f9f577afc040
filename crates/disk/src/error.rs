//! Errors from writing to disk. Every message names the path and a corrective action.

use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The preconditions of the ops do not hold on disk.
    #[error("the disk has changed since the plan was made:{}\nrun the command again to compute a new plan", format_indented_list(.0))]
    Stale(Vec<Mismatch>),

    #[error("cannot {action} {}: {cause}\n{}", path.display(), get_hint(cause))]
    Io { action: &'static str, path: PathBuf, cause: io::Error },

    /// The transaction was rolled back, except at `conflicts`, which another process modified.
    #[error(
        "{cause}\nthe changes were rolled back, except where another program wrote:{}",
        format_indented_list(conflicts)
    )]
    ConcurrentModification { cause: Box<Error>, conflicts: Vec<RollbackConflict> },

    /// Both the transaction and its rollback failed; the journal remains for recovery.
    #[error(
        "{cause}\nthe rollback also failed: {rollback}\n\
         nothing is lost: the next skillc command that writes will recover first"
    )]
    Interrupted { cause: Box<Error>, rollback: Box<Error> },

    #[error("{journal} records an interrupted change\nrun the command again to recover it")]
    NeedsRecovery { journal: Utf8PathBuf },

    #[error(
        "{journal} records an interrupted change for {state_directory}, which has moved since\n\
         move it back and run the command again, or delete the journal to keep things as they are"
    )]
    Relocated { journal: Utf8PathBuf, state_directory: Utf8PathBuf },

    #[error(
        "{path} has format version {found}, which this skillc cannot read\nuse the skillc that wrote it"
    )]
    UnsupportedVersion { path: Utf8PathBuf, found: u64 },

    #[error(
        "{path} is damaged: {cause}\nmove it elsewhere to continue without the change that it records"
    )]
    Corrupt { path: Utf8PathBuf, cause: serde_json::Error },

    #[error("there is nothing to undo: {history} records no apply")]
    NothingToUndo { history: Utf8PathBuf },
}

/// One precondition that does not hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mismatch {
    pub path: Utf8PathBuf,
    /// The predicate of a sentence whose subject is `path`.
    pub problem: String,
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.path, self.problem)
    }
}

/// A path that a rollback did not revert, because another process modified it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RollbackConflict {
    pub path: Utf8PathBuf,
    /// The current path of the entry that would have been restored to `path`.
    pub original: Option<Utf8PathBuf>,
}

impl Display for RollbackConflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was modified concurrently and is left unchanged", self.path)?;
        match &self.original {
            Some(original) => write!(f, "; the other version is at {original}"),
            None => Ok(()),
        }
    }
}

impl From<Mismatch> for Error {
    fn from(mismatch: Mismatch) -> Self {
        Self::Stale(vec![mismatch])
    }
}

impl Error {
    pub(crate) fn get_io_kind(&self) -> Option<ErrorKind> {
        match self {
            Self::Io { cause, .. } => Some(cause.kind()),
            _ => None,
        }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Adds `action` and `path` to the error of a failed system call.
pub(crate) trait IoContext<T> {
    fn with_context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn with_context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::Io {
            action,
            path: path.as_ref().to_owned(),
            cause: cause.into(),
        })
    }
}

pub(crate) fn get_hint(cause: &io::Error) -> &'static str {
    match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            "free some disk space, then run the command again"
        }
        ErrorKind::PermissionDenied => {
            "check the permissions of the path and its parent directory, then run the command again"
        }
        ErrorKind::ReadOnlyFilesystem => {
            "make that file system writable, then run the command again"
        }
        ErrorKind::AlreadyExists => {
            "the path already exists: move it elsewhere, then run the command again"
        }
        ErrorKind::CrossesDevices => {
            "it is a mount point or in a container image: replace it with a copy"
        }
        ErrorKind::NotFound => {
            "check that the path and its parent directory exist, then run the command again"
        }
        _ => "fix this error, then run the command again",
    }
}

fn format_indented_list(items: &[impl Display]) -> String {
    items.iter().map(|item| format!("\n  {item}")).collect()
}
