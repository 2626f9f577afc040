//! Classifies a client's error output.

const RATE_LIMIT_PHRASES: [&str; 8] = [
    "429",
    "rate limit",
    "rate limited",
    "usage limit",
    "hit your limit",
    "too many requests",
    "quota",
    "resource exhausted",
];
const SIGN_IN_PHRASES: [&str; 9] = [
    "401",
    "login",
    "log in",
    "sign in",
    "unauthorized",
    "unauthenticated",
    "authentication",
    "auth method",
    "api key",
];
/// How many lines of an unrecognized error are reported.
const MAX_MESSAGE_LINES: usize = 3;

#[derive(Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    /// The client's own words; empty if it printed none.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    SignedOut,
    RateLimited,
    Other,
}

impl Failure {
    pub(super) fn from_output(output: &str) -> Self {
        let is_stack_frame = |line: &str| line.starts_with("at ");
        let lines = output.lines().map(str::trim);
        let lines: Vec<_> =
            lines.filter(|line| !line.is_empty() && !is_stack_frame(line)).collect();
        let find_kind = |kind, phrases: &[&str]| {
            let line = lines.iter().find(|line| contains_any_phrase(line, phrases))?;
            Some(Self { kind, message: (*line).into() })
        };
        // A rate limit's message may suggest another account or key, so it is tried first.
        find_kind(FailureKind::RateLimited, &RATE_LIMIT_PHRASES)
            .or_else(|| find_kind(FailureKind::SignedOut, &SIGN_IN_PHRASES))
            .unwrap_or_else(|| Self {
                kind: FailureKind::Other,
                message: lines[lines.len().saturating_sub(MAX_MESSAGE_LINES)..].join(" "),
            })
    }
}

/// Matches whole words, ignoring case and punctuation.
fn contains_any_phrase(line: &str, phrases: &[&str]) -> bool {
    let words = format!(" {} ", line.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "));
    phrases.iter().any(|phrase| words.contains(&format!(" {phrase} ")))
}
