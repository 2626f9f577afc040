//! Describes a symlink or generated directory that should exist.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::FsEntry;

use crate::generate::GeneratedDirectory;
use crate::marker::Marker;
use crate::reason::Reason;

/// If two entries have the same path, the first takes precedence.
pub(super) type DesiredEntries = Vec<DesiredEntry>;

pub(super) struct DesiredEntry {
    pub path: Arc<Utf8Path>,
    pub content: DesiredContent,
    pub collision_policy: CollisionPolicy,
    pub reason: Arc<Reason>,
}

pub(super) enum DesiredContent {
    /// `preferred_target` is written as the symlink target if it still resolves to `target`.
    Symlink {
        target: Arc<Utf8Path>,
        preferred_target: Option<Utf8PathBuf>,
    },
    Directory(Box<GeneratedDirectory>),
    /// A generated directory that is known to be up to date.
    UpToDate,
}

/// The action to take when a foreign entry occupies the path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CollisionPolicy {
    Conflict,
    Skip,
    /// Skip the entry and report a warning. Used for paths in a scope.
    Warn,
}

impl DesiredEntry {
    pub fn from_symlink_target(
        path: impl Into<Arc<Utf8Path>>,
        target: impl Into<Arc<Utf8Path>>,
        preferred_target: Option<Utf8PathBuf>,
        reason: &Arc<Reason>,
    ) -> Self {
        Self::new(
            path.into(),
            DesiredContent::Symlink { target: target.into(), preferred_target },
            reason,
        )
    }

    pub fn from_generated_directory(
        path: &Utf8Path,
        generated: GeneratedDirectory,
        reason: &Arc<Reason>,
    ) -> Self {
        Self::new(path.into(), DesiredContent::Directory(Box::new(generated)), reason)
    }

    pub fn from_up_to_date_path(path: &Utf8Path, reason: &Arc<Reason>) -> Self {
        Self::new(path.into(), DesiredContent::UpToDate, reason)
    }

    pub fn with_collision_policy(self, collision_policy: CollisionPolicy) -> Self {
        Self { collision_policy, ..self }
    }

    fn new(path: Arc<Utf8Path>, content: DesiredContent, reason: &Arc<Reason>) -> Self {
        Self {
            path,
            content,
            collision_policy: CollisionPolicy::Conflict,
            reason: Arc::clone(reason),
        }
    }

    pub fn is_satisfied_by(&self, entry: &FsEntry) -> bool {
        match &self.content {
            DesiredContent::Symlink { target, .. } => entry.is_symlink_to(target),
            DesiredContent::UpToDate => true,
            DesiredContent::Directory(expected) => {
                Marker::read_from_directory(entry).as_ref() == Some(&expected.marker)
                    && expected.marker.compare_files(entry).1
            }
        }
    }
}
