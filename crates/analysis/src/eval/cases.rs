//! Parses the JSON Lines file of cases.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// The 1-based line in the file of cases.
    pub line: usize,
    pub request: String,
    /// `None` if the request must open no skill.
    #[serde(rename = "skill")]
    pub expected_skill: Option<String>,
}

#[derive(Debug)]
pub struct CaseError {
    pub line: usize,
    pub message: String,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `request` and `skill`")]
struct CaseRecord {
    request: String,
    // The attribute makes the key required, so that a misspelled one is not read as `null`.
    #[serde(deserialize_with = "Option::deserialize")]
    skill: Option<String>,
}

/// Skips blank lines and ignores unknown keys.
pub fn parse_cases(text: &str) -> Result<Vec<Case>, CaseError> {
    let parse_line = |(text, line): (&str, usize)| {
        let CaseRecord { request, skill } = serde_json::from_str(text).map_err(|error| {
            // The error's own position always names line 1.
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            CaseError { line, message: cause.into() }
        })?;
        if request.trim().is_empty() {
            return Err(CaseError { line, message: "`request` is empty".into() });
        }
        Ok(Case { line, request, expected_skill: skill })
    };
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    lines.filter(|(text, _)| !text.trim().is_empty()).map(parse_line).collect()
}
