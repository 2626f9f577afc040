//! The results of the questions that `doctor` asks a client.

use camino::Utf8PathBuf;

/// A managed setting that makes a client prompt for, or refuse, a read that skillc granted.
#[derive(Debug, PartialEq, Eq)]
pub struct GrantBlocker {
    pub settings_file: Utf8PathBuf,
    /// The key or the rule, formatted for a message.
    pub setting: String,
}
