//! How Claude Code fits its list to a display width: descriptions are truncated to a common
//! width, or dropped if no width fits. Names stay.

use std::collections::HashMap;

use serde::Deserialize;
use unicode_width::UnicodeWidthStr;

use super::builtins::BuiltinSkill;
use super::config::Config;
use super::extension::table::Action;
use super::filter::{Filter, Line, LineDetails, NOTE_CHARS};
use super::truncate::{find_width_limit, truncate_description};
use crate::listing::context::ListingContext;
use crate::listing::filter::ListingFilter;
use crate::listing::model::Listing;
use crate::listing::status::EntryStatus;

const FIXED_CHARS: usize = 65;
/// The blank line and the notice that follow a truncated list, outside the budget.
const NOTICE_CHARS: usize = 204;
const SEPARATOR: &str = ": ";

/// How much of one line's description is sent.
#[derive(Clone, Copy)]
enum Allocation {
    Whole,
    Truncated { limit: usize },
    Dropped,
}

/// Applies the budget and then `filter` to `listing`. `details` is parallel to its entries.
pub(super) fn apply_budget(
    context: &ListingContext,
    config: &Config,
    filter: &Filter,
    details: Vec<LineDetails>,
    builtins: Vec<BuiltinSkill>,
    listing: &mut Listing,
) {
    let budget = config.compute_budget(listing.context_tokens);
    let mut lines = Vec::with_capacity(details.len() + builtins.len());
    lines.extend(
        listing.entries.iter().zip(details).map(|(entry, details)| Line::new(entry, details)),
    );
    let user_lines = lines.iter().map(|line| (line.name, line.label.width(), line.sent.width()));
    let widths: Vec<_> = user_lines
        .chain(builtins.iter().map(|skill| (skill.name, skill.min_width, skill.width)))
        .collect();
    let allocations = allocate_budget(&widths, budget, || UsageStats::load_stats(context));
    lines.extend(builtins.iter().map(|skill| skill.build_line()));
    for (line, allocation) in lines.iter_mut().zip(&allocations) {
        match *allocation {
            Allocation::Whole => {}
            Allocation::Truncated { limit } => {
                let (start, description) = line.sent.split_at(line.label.len() + SEPARATOR.len());
                line.sent = (start.to_owned() + &truncate_description(description, limit)).into();
            }
            Allocation::Dropped => line.sent.clone_from(&line.label),
        }
    }
    let mut has_notice =
        allocations.iter().any(|line| matches!(line, Allocation::Truncated { .. }));

    let names = lines.iter().map(|line| line.name);
    let removed_names: Vec<_> =
        names.filter(|name| filter.removes_skill(name)).map(String::from).collect();
    let actions: Vec<_> = lines.iter().map(|line| filter.get_skill_action(line.name)).collect();
    if actions.iter().any(|&action| action != Action::List) {
        has_notice &= filter.rewrite_lines(&mut lines);
    }
    if actions.contains(&Action::Unlist) {
        listing.overhead_chars += "\n\n".len() + NOTE_CHARS;
    }
    if let Some(ListingFilter::Active { removed, .. }) = &mut listing.filter {
        *removed = removed_names;
    }

    let bundled = lines.split_off(listing.entries.len());
    let bundled = bundled.iter().filter(|line| !filter.removes_skill(line.name));
    listing.builtin_chars = bundled.map(|line| line.sent.chars().count() + 1).sum();
    let changes = listing.entries.iter().zip(lines).zip(&actions).map(|((entry, line), action)| {
        let status = match action {
            Action::NameOnly => EntryStatus::NameOnly,
            Action::Describe => EntryStatus::Full,
            _ if line.sent == entry.text => return None,
            _ if line.sent == line.label => EntryStatus::DescriptionDropped,
            _ => EntryStatus::Truncated,
        };
        Some((status, line.sent.into_owned()))
    });
    let changes: Vec<_> = changes.collect();
    for (entry, change) in listing.entries.iter_mut().zip(changes) {
        match change {
            Some((status @ (EntryStatus::NameOnly | EntryStatus::Full), text)) => {
                entry.set_rewritten_text(status, text)
            }
            Some((status, text)) => entry.set_reduced_text(status, text),
            None => {}
        }
    }
    listing.entries.retain(|entry| !filter.removes_skill(&entry.name));
    listing.overhead_chars += FIXED_CHARS + if has_notice { NOTICE_CHARS } else { 0 };
    listing.budget = Some(budget);
}

/// Divides `budget` among `lines`, each a name with its least and full widths.
fn allocate_budget(
    lines: &[(&str, usize, usize)],
    budget: usize,
    usage: impl FnOnce() -> UsageStats,
) -> Vec<Allocation> {
    let budget = budget.saturating_sub(lines.len().saturating_sub(1));
    if lines.iter().map(|(_, _, full)| full).sum::<usize>() <= budget {
        return vec![Allocation::Whole; lines.len()];
    }
    let scores = usage().compute_scores(lines.iter().map(|(name, ..)| *name));
    allocate_evenly(lines, budget, &scores)
        .unwrap_or_else(|| allocate_by_score(lines, budget, &scores))
}

/// Truncates the descriptions of unused skills to a common width, if one fits.
fn allocate_evenly(
    lines: &[(&str, usize, usize)],
    budget: usize,
    scores: &[f64],
) -> Option<Vec<Allocation>> {
    let get_truncatable_width = |(&(_, min_chars, full), &score): (&(&str, usize, usize), &f64)| {
        if score > 0.0 { 0 } else { full.saturating_sub(min_chars + SEPARATOR.len()) }
    };
    let widths: Vec<usize> = lines.iter().zip(scores).map(get_truncatable_width).collect();
    let fixed_width = lines.iter().zip(&widths).map(|((_, _, full), width)| full - width).sum();
    let limit = find_width_limit(&widths, budget.checked_sub(fixed_width)?)?;
    let allocate_line =
        |&width| if width > limit { Allocation::Truncated { limit } } else { Allocation::Whole };
    Some(widths.iter().map(allocate_line).collect())
}

/// Keeps whole descriptions in order of descending score, and drops those that do not fit.
fn allocate_by_score(
    lines: &[(&str, usize, usize)],
    budget: usize,
    scores: &[f64],
) -> Vec<Allocation> {
    let mut left = budget.saturating_sub(lines.iter().map(|(_, min_chars, _)| min_chars).sum());
    let mut order: Vec<usize> = (0..lines.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let mut allocations = vec![Allocation::Dropped; lines.len()];
    for index in order {
        let (_, min_chars, full) = lines[index];
        if let Some(rest) = left.checked_sub(full.saturating_sub(min_chars)) {
            (left, allocations[index]) = (rest, Allocation::Whole);
        }
    }
    allocations
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct UsageStats {
    skill_usage: HashMap<String, SkillUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SkillUsage {
    usage_count: f64,
    /// Milliseconds since the Unix epoch.
    last_used_at: f64,
}

impl UsageStats {
    fn load_stats(context: &ListingContext) -> Self {
        let directory = context.env.get_directory("CLAUDE_CONFIG_DIR", "");
        context
            .open_path(directory.join(".claude.json"))
            .and_then(|file| file.read_json())
            .unwrap_or_default()
    }

    /// Returns each name's usage count, weighted by a factor with a half-life of one week and a
    /// minimum of 0.1.
    fn compute_scores<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<f64> {
        const WEEK_MILLIS: f64 = 7.0 * 86_400_000.0;
        let now_millis = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * 1000.0;
        let compute_score = |usage: &SkillUsage| {
            usage.usage_count
                * 0.5f64.powf((now_millis - usage.last_used_at) / WEEK_MILLIS).max(0.1)
        };
        names.map(|name| self.skill_usage.get(name).map_or(0.0, compute_score)).collect()
    }
}
