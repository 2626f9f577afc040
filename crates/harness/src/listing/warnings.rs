//! Warnings about content that a listing omits or truncates.

use std::fmt;

use serde::{Serialize, Serializer};

/// One kind of loss in a listing. It is serialized as its message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ListingWarning {
    Dropped {
        count: usize,
    },
    DescriptionDropped {
        count: usize,
    },
    Shortened {
        count: usize,
    },
    /// `setting` keeps the client from running the generated listing filter.
    FilterBlocked {
        setting: &'static str,
    },
    /// The files with these `names` are misread if `is_listed`, and otherwise ignored.
    Rejected {
        names: Vec<String>,
        reason: String,
        is_listed: bool,
    },
}

impl fmt::Display for ListingWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_subject = |count: usize, noun: &str| match count {
            1 => format!("1 {noun} is"),
            _ => format!("{count} {noun}s are"),
        };
        match self {
            Self::Dropped { count } => {
                write!(f, "{} not listed at all: over budget", format_subject(*count, "skill"))
            }
            Self::DescriptionDropped { count } => {
                write!(f, "{} listed with no description", format_subject(*count, "skill"))
            }
            Self::Shortened { count } => {
                write!(f, "{} truncated", format_subject(*count, "description"))
            }
            Self::FilterBlocked { setting } => {
                write!(
                    f,
                    "Installed lazy items stay listed: `{setting}` blocks skillc's listing filter"
                )
            }
            Self::Rejected { names, reason, is_listed } => {
                let outcome = if *is_listed { "misread" } else { "ignored" };
                write!(f, "{} {outcome}: {reason}", format_subject(names.len(), "file"))
            }
        }
    }
}

impl Serialize for ListingWarning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
