//! The kinds of item that a harness lists.

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) const SKILL_FILE: &str = "SKILL.md";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemKind {
    Skill,
    Agent,
    Command,
}

impl fmt::Display for ItemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Skill => "skill",
            Self::Agent => "agent",
            Self::Command => "command",
        })
    }
}
