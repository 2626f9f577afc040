//! What a transaction or a recovery reports to its caller.

use std::time::SystemTime;

use camino::Utf8PathBuf;

use super::retention::Retained;
use crate::error::RollbackConflict;

/// What a committed transaction did beyond its ops.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Receipt {
    /// The existing [`Policy::private_directories`] that lost their group and other permissions.
    pub restricted: Vec<Utf8PathBuf>,
    pub retained: Vec<Retained>,
    /// Scratch paths that the user has no permission to delete.
    pub undeletable: Vec<Utf8PathBuf>,
    /// Until this time, no output of an `Op::Extract` was at its path, where another program could
    /// change it. `None` if there is no such op.
    pub first_extraction_time: Option<SystemTime>,
}

/// The result of recovering an interrupted transaction.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Recovery {
    /// True if the transaction had committed and only cleanup remained; false if it was rolled
    /// back.
    pub is_committed: bool,
    pub conflicts: Vec<RollbackConflict>,
    /// Scratch paths that the user has no permission to delete.
    pub undeletable: Vec<Utf8PathBuf>,
}
