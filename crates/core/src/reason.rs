//! Why a step is planned or a mode is assigned.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reason {
    pub text: String,
    /// The manifest line that causes the step.
    pub line: Option<u32>,
}

impl Reason {
    pub fn new(text: impl Into<String>, line: Option<u32>) -> Arc<Self> {
        Arc::new(Self { text: text.into(), line })
    }
}
