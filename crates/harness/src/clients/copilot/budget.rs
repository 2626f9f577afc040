//! Copilot CLI's budget: whole entries, then one line of names, then only a count.

use crate::env::Env;
use crate::listing::model::Listing;
use crate::listing::status::EntryStatus;

/// In UTF-16 code units, with a newline after each entry.
const DEFAULT_BUDGET: usize = 15_000;
/// The limit for `NAMES_PREFIX` and the names; the count is outside it.
const MAX_NAMES_LENGTH: usize = 5_000;
const NAMES_PREFIX: &str = "Additional skills available (invoke by name): ";
const SEPARATOR: &str = ", ";

/// One entry in the client's order.
struct Slot {
    /// The index in `Listing::entries`; `None` for a built-in skill.
    entry_index: Option<usize>,
    name: String,
    length: usize,
}

/// The client lists `builtins` after the first `skill_count` entries of `listing`.
pub(super) fn apply_budget(
    listing: &mut Listing,
    skill_count: usize,
    builtins: &[(&str, usize)],
    env: &Env,
) {
    let budget = env.get_var("SKILL_CHAR_BUDGET").and_then(|value| value.parse().ok());
    let budget = budget.unwrap_or(DEFAULT_BUDGET);
    listing.budget = Some(budget);
    let entry_slots = listing.entries.iter().enumerate().map(|(index, entry)| Slot {
        entry_index: Some(index),
        name: entry.name.clone(),
        length: entry.text.encode_utf16().count() + 1,
    });
    let mut slots: Vec<Slot> = entry_slots.collect();
    let builtin_slots = builtins.iter().map(|&(name, length)| Slot {
        entry_index: None,
        name: name.into(),
        length,
    });
    slots.splice(skill_count..skill_count, builtin_slots);

    let (whole, overflow) =
        slots.split_at(count_fitting(slots.iter().map(|slot| slot.length), budget));
    listing.builtin_chars =
        whole.iter().filter(|slot| slot.entry_index.is_none()).map(|slot| slot.length).sum();
    if !overflow.is_empty() {
        reduce_to_names(listing, overflow);
    }
}

/// Replaces the entries in `overflow` with the line of names. The first of them holds the line's
/// text, and each is charged for its own name.
fn reduce_to_names(listing: &mut Listing, overflow: &[Slot]) {
    let name_lengths = overflow.iter().map(|slot| slot.name.len() + SEPARATOR.len());
    let name_count =
        count_fitting(name_lengths, MAX_NAMES_LENGTH - NAMES_PREFIX.len() + SEPARATOR.len());
    let (named, dropped) = overflow.split_at(name_count);
    let names: Vec<&str> = named.iter().map(|slot| &*slot.name).collect();
    let mut line = format!("{NAMES_PREFIX}{}", names.join(SEPARATOR));
    if !dropped.is_empty() {
        line += &format!("... and {} more", dropped.len());
    }
    for index in dropped.iter().filter_map(|slot| slot.entry_index) {
        listing.entries[index].set_reduced_text(EntryStatus::Dropped, String::new());
    }
    let mut named_indexes = named.iter().filter_map(|slot| slot.entry_index);
    let Some(first_index) = named_indexes.next() else {
        listing.builtin_chars += line.len() + 1;
        return;
    };
    let mut charged_chars = 0;
    for index in named_indexes {
        let entry = &mut listing.entries[index];
        entry.set_reduced_text(EntryStatus::DescriptionDropped, String::new());
        entry.chars = entry.name.len() + SEPARATOR.len();
        charged_chars += entry.chars;
    }
    let first_entry = &mut listing.entries[first_index];
    first_entry.set_reduced_text(EntryStatus::DescriptionDropped, line);
    first_entry.chars -= charged_chars;
}

/// Returns the length of the longest prefix of `lengths` whose sum is at most `limit`.
fn count_fitting(lengths: impl Iterator<Item = usize>, limit: usize) -> usize {
    lengths
        .scan(limit, |remaining, length| {
            remaining.checked_sub(length).map(|rest| *remaining = rest)
        })
        .count()
}
