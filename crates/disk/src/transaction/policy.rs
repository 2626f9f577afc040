//! The access rules that a caller gives a transaction.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;

/// What a transaction must know about directories, beyond its ops.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// Created with mode 0700. Those that exist are restricted before the first op, and a rollback
    /// does not widen them again.
    pub private_directories: BTreeSet<Utf8PathBuf>,
    /// Created with mode 0700, but left as they are if they exist.
    pub private_outputs: BTreeSet<Utf8PathBuf>,
    /// A backup directory is created at or below these only if its mount has no other directory.
    pub scanned_directories: Vec<Utf8PathBuf>,
    /// The name of the files that a scan looks for. In such a backup directory they are renamed.
    pub entry_point_name: &'static str,
}
