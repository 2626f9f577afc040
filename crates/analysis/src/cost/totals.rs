//! The cost of one listing, by entry and by part.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use camino::Utf8PathBuf;
use serde::Serialize;
use skillc_harness::{EntryStatus, ItemKind, Listing, ListingEntry, ListingWarning, TokenRatio};

/// Token counts are estimates; character counts are exact.
#[derive(Debug, Serialize)]
pub struct Cost {
    pub harness: &'static str,
    pub title: &'static str,
    /// False if the harness's listing model is based only on its documentation.
    #[serde(rename = "exact")]
    pub is_exact: bool,
    pub chars: usize,
    pub tokens: usize,
    pub context_tokens: usize,
    pub chars_per_token: f64,
    pub budget: Option<ClientBudget>,
    #[serde(rename = "consequences")]
    pub warnings: Vec<ListingWarning>,
    /// Sorted by descending size. Their sizes sum to `chars`.
    pub lines: Vec<CostLine>,
    /// Sorted by descending size. Their sizes are part of `lines`.
    pub plugins: Vec<PluginCost>,
    pub rejected: Vec<RejectedFile>,
}

/// What one plugin adds to every request.
#[derive(Debug, Serialize)]
pub struct PluginCost {
    pub id: String,
    /// The count of its listed items and instruction files.
    #[serde(rename = "entries")]
    pub entry_count: usize,
    pub chars: usize,
    pub tokens: usize,
}

/// The client's built-in limit on its skill listing.
#[derive(Debug, Serialize)]
pub struct ClientBudget {
    pub chars: usize,
    /// The size of the listing before the client truncates it.
    #[serde(rename = "wanted_chars")]
    pub untruncated_chars: usize,
}

/// One component of the text sent with every request.
#[derive(Debug, Serialize)]
pub struct CostLine {
    pub name: String,
    #[serde(rename = "part")]
    pub category: CostCategory,
    pub plugin: Option<String>,
    pub path: Option<Utf8PathBuf>,
    #[serde(rename = "fate")]
    pub status: Option<EntryStatus>,
    pub chars: usize,
    pub tokens: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CostCategory {
    Skill,
    Command,
    Agent,
    Instructions,
    /// The client's built-in skills and agents, and its text around the entries.
    BuiltIn,
}

#[derive(Debug, Serialize)]
pub struct RejectedFile {
    pub name: String,
    pub path: Utf8PathBuf,
    pub reason: String,
}

/// A count of cost lines and their total size.
#[derive(Debug, Clone, Copy, Default)]
pub struct Subtotal {
    pub line_count: usize,
    pub chars: usize,
}

/// Returns the size of the entries of `listing` before the client truncates them.
fn count_untruncated_chars(listing: &Listing) -> usize {
    listing.entries.iter().map(|entry| entry.full_chars).sum()
}

impl fmt::Display for CostCategory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Skill => "skill",
            Self::Command => "command",
            Self::Agent => "agent",
            Self::Instructions => "instructions",
            Self::BuiltIn => "built-in",
        })
    }
}

impl Cost {
    /// Computes the cost of everything that the harness sends with every request.
    pub(super) fn from_listing(listing: &Listing) -> Self {
        let build_line = |name: &str, category, path, chars| CostLine {
            name: name.to_owned(),
            category,
            plugin: None,
            path,
            status: None,
            chars,
            tokens: listing.ratio.estimate_tokens(chars),
        };
        let files = listing.instructions.iter().map(|file| {
            let name = file.path.file_name().unwrap_or_default();
            let line =
                build_line(name, CostCategory::Instructions, Some(file.path.clone()), file.chars);
            CostLine { plugin: file.plugin.clone(), ..line }
        });
        let builtin_lines = [
            ("built-in skills", listing.builtin_chars),
            ("the client's own text", listing.overhead_chars),
        ];
        let builtin_lines =
            builtin_lines.map(|(name, chars)| build_line(name, CostCategory::BuiltIn, None, chars));
        Self::from_entries_and_lines(
            listing,
            files.chain(builtin_lines).filter(|line| line.chars > 0),
        )
    }

    /// Computes the cost of the entries only, which is what installing them adds.
    pub(super) fn from_entries(listing: &Listing) -> Self {
        Self::from_entries_and_lines(listing, [])
    }

    pub fn sum_by_category(&self) -> BTreeMap<CostCategory, Subtotal> {
        sum_by_key(&self.lines, |line| Some(line.category))
    }

    fn from_entries_and_lines(
        listing: &Listing,
        extra_lines: impl IntoIterator<Item = CostLine>,
    ) -> Self {
        let line = |entry: &ListingEntry| CostLine {
            name: entry.name.clone(),
            category: match entry.kind {
                ItemKind::Skill => CostCategory::Skill,
                ItemKind::Command => CostCategory::Command,
                ItemKind::Agent => CostCategory::Agent,
            },
            plugin: entry.plugin.clone(),
            path: Some(entry.canonical_path.clone()),
            status: Some(entry.status),
            chars: entry.chars,
            tokens: listing.ratio.estimate_tokens(entry.chars),
        };
        let entries = listing.entries.iter().chain(&listing.agents);
        let mut lines: Vec<_> = entries.map(line).chain(extra_lines).collect();
        lines.sort_by_key(|line| Reverse(line.chars));
        let chars = lines.iter().map(|line| line.chars).sum();
        let rejected = listing.rejected.iter().cloned();
        Self {
            harness: listing.harness.id,
            title: listing.harness.title,
            is_exact: listing.is_exact,
            chars,
            tokens: listing.ratio.estimate_tokens(chars),
            context_tokens: listing.context_tokens,
            chars_per_token: listing.ratio.get_chars_per_token(),
            budget: listing.budget.map(|chars| ClientBudget {
                chars,
                untruncated_chars: count_untruncated_chars(listing) + listing.builtin_chars,
            }),
            warnings: listing.collect_warnings(),
            plugins: rank_plugins(&lines, listing.ratio),
            lines,
            rejected: rejected
                .map(|file| RejectedFile { name: file.name, path: file.path, reason: file.reason })
                .collect(),
        }
    }
}

fn rank_plugins(lines: &[CostLine], ratio: TokenRatio) -> Vec<PluginCost> {
    let build_cost = |(id, sum): (&str, Subtotal)| PluginCost {
        id: id.into(),
        entry_count: sum.line_count,
        chars: sum.chars,
        tokens: ratio.estimate_tokens(sum.chars),
    };
    let mut plugins: Vec<_> =
        sum_by_key(lines, |line| line.plugin.as_deref()).into_iter().map(build_cost).collect();
    plugins.sort_by_key(|plugin| Reverse(plugin.chars));
    plugins
}

fn sum_by_key<'a, K: Ord>(
    lines: &'a [CostLine],
    get_key: impl Fn(&'a CostLine) -> Option<K>,
) -> BTreeMap<K, Subtotal> {
    let mut subtotals = BTreeMap::<K, Subtotal>::new();
    for line in lines.iter().filter(|line| line.chars > 0) {
        let Some(key) = get_key(line) else { continue };
        let subtotal = subtotals.entry(key).or_default();
        subtotal.line_count += 1;
        subtotal.chars += line.chars;
    }
    subtotals
}
