//! Chooses the items that the initial manifest exempts from `mode=lazy`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use skillc_core::finding::Finding;
use skillc_core::item::ItemIndex;
use skillc_manifest::Mode;
use skillc_text::format::{format_count, format_number};

use super::inputs::InitInputs;
use super::usage_patterns::UsagePattern;
use crate::references::ReferenceKind;

const MAX_FREQUENT_EXCEPTIONS: usize = 15;

pub(super) type Exceptions = BTreeMap<ItemIndex, Exception>;

#[derive(Clone)]
pub(super) struct Exception {
    pub mode: Mode,
    pub reason: String,
}

impl Exception {
    pub fn with_resident_mode(reason: String) -> Self {
        Self { mode: Mode::Resident, reason }
    }
}

/// Keeps the most used items resident. A skill that is only ever typed becomes `manual`, unless it
/// stays installed anyway or another item calls it.
pub(super) fn compute_usage_exceptions(inputs: &InitInputs) -> Exceptions {
    let (mut exceptions, mut frequent_items) = (Exceptions::new(), Vec::new());
    for (name, pattern) in &inputs.usage_patterns.by_skill {
        let Some(item) = inputs.find_named_item(name) else { continue };
        let would_move = inputs
            .find_skill_index(item)
            .is_some_and(|skill| inputs.skills[skill].lazy_mode == Mode::Lazy);
        let is_referenced = || inputs.references.iter().any(|reference| reference.to == item);
        match *pattern {
            UsagePattern::Frequent(conversation_count) => {
                frequent_items.push((Reverse(conversation_count), item));
            }
            UsagePattern::ManualOnly(use_count) if would_move && !is_referenced() => {
                let reason = format!("Only ever typed, {}", format_count(use_count, "time"));
                exceptions.insert(item, Exception { mode: Mode::Manual, reason });
            }
            UsagePattern::ManualOnly(_) | UsagePattern::SingleProject(_) => {}
        }
    }
    frequent_items.sort_unstable();
    let total = format_count(inputs.usage_patterns.conversation_count, "conversation");
    for (Reverse(count), item) in frequent_items.into_iter().take(MAX_FREQUENT_EXCEPTIONS) {
        let reason = format!("Used in {} of {total}", format_number(count));
        exceptions.insert(item, Exception::with_resident_mode(reason));
    }
    exceptions
}

/// Keeps resident each item that causes a conflict in `findings`. The skills that it refers to by
/// path stay too, since no overlay can rewrite its paths.
pub(super) fn compute_conflict_exceptions(inputs: &InitInputs, findings: &[Finding]) -> Exceptions {
    let mut exceptions = Exceptions::new();
    for finding in findings {
        let Some(id) = &finding.causing_item else { continue };
        let Some(item) = inputs.find_named_item(&id.name) else { continue };
        let reason = format!("Left alone: {}", finding.title);
        exceptions.insert(item, Exception::with_resident_mode(reason));
        for reference in inputs.references.iter().filter(|reference| reference.from == item) {
            if reference.kind != ReferenceKind::Name
                && inputs.find_skill_index(reference.to).is_some()
            {
                let reason = format!("{} refers to it by path", id.name);
                exceptions.entry(reference.to).or_insert(Exception::with_resident_mode(reason));
            }
        }
    }
    exceptions
}
