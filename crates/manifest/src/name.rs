//! Names that are safe to join to a directory path.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// One path component: never empty, `.` or `..`, and free of `/` and NUL.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(Arc<str>);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a valid name: it must be a single file or directory name")]
pub struct InvalidName(String);

impl Name {
    pub fn new(text: &str) -> Option<Self> {
        let is_valid = !matches!(text, "" | "." | "..") && !text.contains(['/', '\0']);
        is_valid.then(|| Self(text.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Maximum length of a skill name that every harness accepts.
pub const MAX_SLUG_BYTES: usize = 64;

/// Returns whether every harness accepts `text` as a skill name: lowercase words joined by single
/// hyphens.
pub fn is_slug(text: &str) -> bool {
    !text.is_empty() && to_slug(text) == text
}

/// Converts `text` to a slug. Returns an empty string if `text` has no ASCII letter or digit.
pub fn to_slug(text: &str) -> String {
    let lowercase = text.to_lowercase();
    let words =
        lowercase.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-");
    slug.truncate(MAX_SLUG_BYTES);
    slug.trim_end_matches('-').to_owned()
}

impl TryFrom<String> for Name {
    type Error = InvalidName;

    fn try_from(text: String) -> Result<Self, InvalidName> {
        Self::new(&text).ok_or(InvalidName(text))
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_accepts_only_a_single_path_component() {
        for valid_name in ["pdf", "a b", "..a", ".system", "git:commit", "日本語"] {
            assert_eq!(Name::new(valid_name).as_deref(), Some(valid_name));
            let json = serde_json::to_string(&Name::new(valid_name)).unwrap();
            assert_eq!(serde_json::from_str::<Name>(&json).unwrap().as_str(), valid_name);
        }
        for invalid_name in ["", ".", "..", "../../x", "/x", "a/", "a\0b"] {
            assert_eq!(Name::new(invalid_name), None);
            assert!(serde_json::from_value::<Name>(invalid_name.into()).is_err());
        }
    }
}
