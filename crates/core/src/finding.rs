//! Non-fatal diagnostics about the managed directory.

use serde::Serialize;

use crate::finding_code::FindingCode;
use crate::item::ItemId;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub level: Level,
    pub code: FindingCode,
    pub title: String,
    pub details: Vec<String>,
    pub diff: Option<String>,
    pub fix: Option<String>,
    /// For a conflict, the item that would not cause it if it stayed in its current location.
    #[serde(skip)]
    pub causing_item: Option<ItemId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// Blocks `apply` until the user resolves it.
    Conflict,
    /// The plan is applied, but every command exits with status 1.
    Unmet,
    /// Fails `check`; `apply` repairs it.
    Drift,
    /// Fails `check`; only the user can repair it.
    Problem,
    Warning,
    Note,
}

impl Finding {
    pub fn new(level: Level, code: FindingCode, title: impl Into<String>) -> Self {
        let title = title.into();
        Self { level, code, title, details: Vec::new(), diff: None, fix: None, causing_item: None }
    }

    pub fn with_details(mut self, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.details.extend(lines.into_iter().map(Into::into));
        self
    }

    /// Returns `None` if `details` is empty. Use it when `title` is only a heading for `details`.
    pub fn filter_has_details(self) -> Option<Self> {
        (!self.details.is_empty()).then_some(self)
    }

    pub fn with_diff(self, diff: String) -> Self {
        Self { diff: Some(diff), ..self }
    }

    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub(crate) fn with_causing_item(self, item: &ItemId) -> Self {
        Self { causing_item: Some(item.clone()), ..self }
    }

    pub fn fails_check(&self) -> bool {
        self.level <= Level::Problem
    }
}
