//! One item of Qwen Code's listing, before it is formatted.

use crate::listing::walk::VisitedPath;

/// A skill or a command that the model can invoke.
pub(super) struct Invocable<'a> {
    pub name: String,
    pub file: VisitedPath<'a>,
    pub description: String,
    pub when_to_use: Option<String>,
    /// `project` or `user`; `None` for a command.
    pub level: Option<&'static str>,
}
