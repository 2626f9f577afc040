//! A logged invocation of a skill or command.

use serde::{Deserialize, Serialize};

/// Seconds since the Unix epoch.
pub type UnixTime = u64;

/// One successful use of a skill or command.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsageEvent {
    pub skill: String,
    #[serde(rename = "how")]
    pub kind: InvocationKind,
    #[serde(rename = "at")]
    pub timestamp: UnixTime,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InvocationKind {
    /// The model called the client's skill tool.
    #[serde(rename = "called")]
    ToolCall,
    /// The user invoked the skill by name.
    #[serde(rename = "typed")]
    UserCommand,
    /// The model read the skill's `SKILL.md`, which is how Codex and pi load every skill.
    #[serde(rename = "read")]
    FileRead,
}
