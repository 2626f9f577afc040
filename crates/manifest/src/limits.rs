//! Limits on the size of a manifest and of its error report.

pub const MAX_BYTES: usize = 1 << 20;

/// The maximum number of errors reported. A file with more is probably not a manifest.
pub const MAX_ERRORS: usize = 50;
