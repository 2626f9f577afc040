//! Proposes the manifest line that would make a miss less likely.

use skillc_harness::EntryStatus;
use skillc_manifest::{Mode, quote_if_needed, quote_string};
use skillc_text::truncate_description;

use super::cases::Case;
use super::report::{Outcome, RunResult, StopReason, Suggestion};
use super::scoring::{IndexedSkill, SkillIndex};

/// How much of a request is quoted in a description.
const MAX_EXAMPLE_CHARS: usize = 100;

enum ExceptionChange {
    Mode(Mode),
    Description(String),
}

/// Returns `None` if `run` is no miss.
pub fn suggest_change(index: &SkillIndex, case: &Case, run: &RunResult) -> Option<Suggestion> {
    if run.outcome == Outcome::Right {
        return None;
    }
    if run.outcome == Outcome::None && run.stop_reason == StopReason::Timeout {
        return Some(create_note("the run timed out; raise `--timeout`".into()));
    }
    let name = case.expected_skill.as_deref().or_else(|| index.find_first_skill(&run.opened))?;
    let Some(skill) = index.find_skill(name).filter(|skill| skill.row.is_managed) else {
        return Some(create_note(format!("the manifest cannot change `{name}`")));
    };
    if skill.has_pending_modes {
        return Some(create_note("the manifest is not applied yet; run `skillc apply`".into()));
    }
    let (reason, change) = match case.expected_skill {
        Some(_) => select_change(skill, &case.request),
        None => (
            "was opened for a request that needs no skill".into(),
            ExceptionChange::Mode(Mode::Manual),
        ),
    };
    Some(build_suggestion(skill, &reason, change))
}

/// Returns the predicate of the reason, and the change that exposes more of `skill` to the model.
fn select_change(skill: &IndexedSkill, request: &str) -> (String, ExceptionChange) {
    let row = skill.row;
    if row.mode != Mode::Resident {
        return (format!("is {}", row.mode), ExceptionChange::Mode(Mode::Resident));
    }
    let pointer = ExceptionChange::Mode(Mode::Pointer);
    match row.listing_costs.first().map(|cost| cost.status) {
        None | Some(EntryStatus::Dropped) => ("is not in the client's listing".into(), pointer),
        Some(EntryStatus::NameOnly | EntryStatus::DescriptionDropped) => {
            ("is listed without its description".into(), pointer)
        }
        Some(EntryStatus::Truncated) => ("is listed with part of its description".into(), pointer),
        Some(EntryStatus::Full) => {
            let request = request.split_whitespace().collect::<Vec<_>>().join(" ");
            let example = truncate_description(&request, MAX_EXAMPLE_CHARS);
            let change = ExceptionChange::Description(format!("For example: {example}"));
            ("was not chosen by its description".into(), change)
        }
    }
}

/// Keeps the other properties of an existing exception, since a name can have only one.
fn build_suggestion(skill: &IndexedSkill, reason: &str, change: ExceptionChange) -> Suggestion {
    let name = &skill.row.name;
    let existing = skill.manifest.exceptions.iter().find(|rule| rule.name.value == *name);
    let mut mode = existing.and_then(|rule| rule.mode);
    let mut description = existing.and_then(|rule| rule.description.clone());
    match change {
        ExceptionChange::Mode(new_mode) => mode = Some(new_mode),
        ExceptionChange::Description(suffix) => {
            let current = description.unwrap_or_else(|| skill.row.read_description());
            description = Some(format!("{}. {suffix}", current.trim().trim_end_matches('.')));
        }
    }
    let quote_property = |key: &str, value: &str| format!(" {key}={}", quote_string(value));
    let properties = [
        mode.map(|mode| format!(" mode={mode}")),
        description.map(|text| quote_property("description", &text)),
        existing.and_then(|rule| Some(quote_property("from", &rule.from.as_ref()?.value))),
        existing.and_then(|rule| Some(quote_property("reason", rule.reason.as_ref()?))),
        existing.filter(|rule| rule.optional).map(|_| " optional=#true".into()),
    ];
    let properties: String = properties.into_iter().flatten().collect();
    Suggestion {
        reason: format!("`{name}` {reason}"),
        manifest_line: Some(format!("exception {}{properties}", quote_if_needed(name))),
        replaces_line: existing.map(|rule| rule.name.span.line),
    }
}

fn create_note(reason: String) -> Suggestion {
    Suggestion { reason, manifest_line: None, replaces_line: None }
}
