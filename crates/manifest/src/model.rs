//! The data model of a valid manifest. Paths are stored as written: `~`, relative paths and scope
//! globs are resolved later, by `Workspace`.

use std::ops::Range;

use oxc_index::IndexVec;
use serde::{Deserialize, Serialize};
use skillc_disk::normalization::{is_equal_after_nfc, normalize_name};
use wildmatch::WildMatch;

#[derive(Debug, Clone, Default)]
pub struct Manifest {
    pub management_target: ManagementTarget,
    /// `None` selects the installed harnesses.
    pub harnesses: Option<Vec<Spanned<String>>>,
    pub library: Option<Spanned<String>>,
    pub default_mode: Option<Spanned<Mode>>,
    pub groups: IndexVec<GroupIndex, Group>,
    pub scopes: IndexVec<ScopeIndex, Scope>,
    pub budget: Budget,
    pub exceptions: Vec<Exception>,
    pub sources: Vec<Source>,
    pub adopt_all: Option<Span>,
    pub copy_instead_of_symlink: bool,
    /// Set by `grant-reads #false`.
    pub grants_disabled: bool,
    /// Set by `listing-filter #false`.
    pub listing_filter_disabled: bool,
    pub roots: Vec<Spanned<String>>,
    pub parity: Vec<Spanned<Vec<String>>>,
    pub installer_sources: Vec<Spanned<String>>,
}

oxc_index::define_index_type! {
    /// An index into [`Manifest::groups`].
    pub struct GroupIndex = u32;
}

oxc_index::define_index_type! {
    /// An index into [`Manifest::scopes`].
    pub struct ScopeIndex = u32;
}

/// A location in the manifest text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Span {
    pub bytes: Range<usize>,
    /// 1-based.
    pub line: u32,
}

/// A value and its location in the manifest text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ManagementTarget {
    #[default]
    User,
    Project,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Resident,
    NameOnly,
    Manual,
    Lazy,
    Pointer,
    Inline,
    Off,
}

#[derive(Debug, Clone)]
pub struct Group {
    /// A valid skill name in every harness, because a lazy group's stub uses it.
    pub name: Spanned<String>,
    pub mode: Option<Spanned<Mode>>,
    pub optional: bool,
    pub description: Option<String>,
    pub skills: Vec<Pattern>,
    pub agents: Vec<Pattern>,
    pub commands: Vec<Pattern>,
    pub plugins: Vec<Pattern>,
    /// Sources whose skills are all members.
    pub sources: Vec<Spanned<String>>,
    /// Applies to members of every kind.
    pub exclude: Vec<Pattern>,
    pub budget: Budget,
}

/// A literal name or a glob.
#[derive(Clone)]
pub struct Pattern {
    pub text: Spanned<String>,
    pub(crate) matcher: Matcher,
}

#[derive(Debug, Clone)]
pub struct Scope {
    pub directories: Vec<Spanned<String>>,
    pub uses: Vec<ScopeUse>,
    /// Names of groups or individual skills.
    pub hides: Vec<Spanned<String>>,
    pub budget: Budget,
}

#[derive(Debug, Clone)]
pub struct ScopeUse {
    /// The name of a group or, if no group has this name, of a skill.
    pub name: Spanned<String>,
    /// Never `Off`.
    pub mode: Mode,
}

#[derive(Debug, Clone, Default)]
pub struct Budget {
    pub catalogue: Vec<ListingLimit>,
    pub agents: Vec<ListingLimit>,
    pub description_chars: Option<Spanned<usize>>,
    pub body: Option<BodyLimit>,
}

/// A limit on a whole listing. At least one of `tokens`, `chars` and `entries` is set.
#[derive(Debug, Clone)]
pub struct ListingLimit {
    pub tokens: Option<usize>,
    pub chars: Option<usize>,
    pub entries: Option<usize>,
    pub harness: Option<Spanned<String>>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct BodyLimit {
    pub tokens: Option<usize>,
    pub lines: Option<usize>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Exception {
    pub name: Spanned<String>,
    pub mode: Option<Mode>,
    pub description: Option<String>,
    pub from: Option<Spanned<String>>,
    pub reason: Option<String>,
    pub optional: bool,
    /// Whether a skill that needs its harness stays installed, as it would in a group.
    pub fallback: bool,
}

#[derive(Debug, Clone)]
pub struct Source {
    pub name: Spanned<String>,
    pub location: Location,
    /// An empty list selects every skill.
    pub skills: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    /// `url` has any `owner/repo` shorthand expanded; `path` does not escape the repository.
    Git {
        url: String,
        rev: Option<String>,
        path: Option<String>,
    },
    Directory(String),
}

#[derive(Clone)]
pub(crate) enum Matcher {
    Literal,
    /// A glob with only `*` and `?`, the common case, which needs no compiled regular expression.
    Wildcards(WildMatch),
    Glob(globset::GlobMatcher),
}

impl Pattern {
    pub fn is_literal(&self) -> bool {
        matches!(self.matcher, Matcher::Literal)
    }

    /// What every name that it matches starts with, in any Unicode normalization form.
    pub fn get_literal_prefix(&self) -> &str {
        let text = &self.text.value;
        let literal = &text[..text.find(['*', '?', '[', '{', '\\']).unwrap_or(text.len())];
        // The last ASCII letter may be the base of a composed character.
        let end = literal.find(|c: char| !c.is_ascii()).map(|index| index.saturating_sub(1));
        &literal[..end.unwrap_or(literal.len())]
    }

    pub fn matches_name(&self, name: &str) -> bool {
        is_equal_after_nfc(&self.text.value, name)
            || match &self.matcher {
                Matcher::Literal => false,
                Matcher::Wildcards(glob) => glob.matches(&normalize_name(name)),
                Matcher::Glob(glob) => glob.is_match(&*normalize_name(name)),
            }
    }
}

/// Prints only `text`; a derived implementation would print the compiled glob's automaton.
impl std::fmt::Debug for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.text.fmt(f)
    }
}

impl Mode {
    pub const ALL: [Self; 7] = [
        Self::Resident,
        Self::NameOnly,
        Self::Manual,
        Self::Lazy,
        Self::Pointer,
        Self::Inline,
        Self::Off,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Resident => "resident",
            Self::NameOnly => "name-only",
            Self::Manual => "manual",
            Self::Lazy => "lazy",
            Self::Pointer => "pointer",
            Self::Inline => "inline",
            Self::Off => "off",
        }
    }

    /// Whether the skill stays in the roots, where a harness can invoke it natively.
    pub fn is_installed(self) -> bool {
        matches!(self, Self::Resident | Self::NameOnly | Self::Manual)
    }

    /// Whether the agent gets the skill as plain text rather than through its harness.
    pub fn is_plain_text(self) -> bool {
        matches!(self, Self::Lazy | Self::Pointer | Self::Inline)
    }
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.as_str())
    }
}

/// The name of the stub that `default mode=lazy` generates for skills in no lazy group.
pub const DEFAULT_STUB: &str = "more-skills";
