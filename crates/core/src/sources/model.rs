//! What one source provides.

use std::collections::BTreeMap;

use skillc_disk::{FsEntry, Op};
use skillc_manifest::name::Name;
use skillc_manifest::{Diagnostic, Source};

use crate::finding::Finding;
use crate::hash::ContentHash;

#[derive(Default)]
pub(crate) struct SourceContents {
    /// `None` for a directory source, and for a git source that is not yet pinned.
    pub commit: Option<String>,
    pub skills: BTreeMap<Name, SourceEntry>,
    /// Files and directories that are not skills and that the skills reference as `../name`.
    pub shared: BTreeMap<Name, SourceEntry>,
    pub findings: Vec<Finding>,
}

pub(crate) struct SourceEntry {
    pub hash: ContentHash,
    pub install_method: InstallMethod,
    /// A skill's directory in the source, if known.
    pub path: Option<String>,
    /// Its git tree equals that in the commit that the library was verified against.
    pub is_unchanged: bool,
}

pub(crate) enum InstallMethod {
    /// Not fetched; only its hash in the lock is known.
    Unfetched,
    /// The op that writes the entry to the library, and what it writes.
    Copy(Op, FsEntry),
    /// The entry is in a user directory, and the library contains a symlink to it.
    Symlink(FsEntry),
}

impl SourceEntry {
    pub(super) fn new(hash: ContentHash, install_method: InstallMethod) -> Self {
        Self { hash, install_method, path: None, is_unchanged: false }
    }
}

pub(super) fn build_read_error(source: &Source, name: &str, cause: &str) -> Diagnostic {
    build_source_error(source, format!("`{name}` cannot be read: {cause}"), "`exclude` the skill")
}

pub(super) fn build_source_error(source: &Source, message: String, fix: &str) -> Diagnostic {
    Diagnostic::from_title(format!("source `{}`: {message}", source.name.value))
        .with_label(&source.name.span, "")
        .with_fix(fix)
}
