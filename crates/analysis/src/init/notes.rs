//! Notes for the user about the initial manifest, one sentence each.

use skillc_text::format::{format_count, format_number};

use super::budget::{ListingSize, MIN_SAVED_TOKENS, Measurement};
use super::draft::ManifestDraft;
use super::inputs::InitInputs;

pub(super) fn build_notes(
    inputs: &InitInputs,
    draft: &ManifestDraft,
    measurement: &Measurement,
) -> Vec<String> {
    let workspace = inputs.get_workspace();
    let history_note = match inputs.usage_patterns.conversation_count {
        0 => "There is no usage history, so no skill is kept resident for being used often.".into(),
        total_count => {
            format!("Usage was read from {}.", format_count(total_count, "conversation"))
        }
    };
    let mut notes = vec![match inputs.skills.len()
        + inputs.plugins.iter().map(|suite| suite.items.len()).sum::<usize>()
    {
        _ if draft.hides_items => history_note,
        0 => "No skills are installed yet; the manifest shows how to add some.".to_owned(),
        skill_count => format!(
            "It hides nothing: with {}, that would save under {} tokens, and no client truncates its listing.",
            format_count(skill_count, "skill"),
            format_number(MIN_SAVED_TOKENS),
        ),
    }];
    if draft.omitted_group_count > 0 {
        notes.push(format!(
            "{} tokens fit {} of the {} found, largest first; the other skills are found by searching.",
            format_number(measurement.target.get_tokens()),
            format_number(draft.groups.len()),
            format_count(draft.groups.len() + draft.omitted_group_count, "group"),
        ));
    }
    let sizes = measurement.iter_global_sizes().filter(|_| draft.hides_items);
    notes.extend(sizes.flat_map(|size| describe_excess(size, measurement)));
    notes.extend(draft.read_only_settings.iter().map(|file| {
        format!(
            "{} is read-only, so the manifest has `grant-reads #false`: add the entries that `skillc plan` prints \
             where the settings are generated.",
            workspace.format_path(file)
        )
    }));
    notes.extend(Some(inputs.count_unmanaged_skills()).filter(|&skills| skills > 0).map(
        |skills| {
            format!(
                "Left alone, as no managed harness reads their folder: {}.",
                format_count(skills, "skill")
            )
        },
    ));
    notes.extend(
        inputs
            .dotfiles
            .iter()
            .flat_map(|dotfiles| dotfiles.list_notes(workspace, &inputs.all_lazy.disk)),
    );
    notes.extend(inputs.installer_lock.invalid_lock_path.iter().map(|lock| {
        format!(
            "{} is not a lock that skillc can read, so it offers no source.",
            workspace.format_path(lock)
        )
    }));
    notes
}

/// Returns a note for each part of `size` that stays above the target.
fn describe_excess(size: &ListingSize, measurement: &Measurement) -> Vec<String> {
    let (title, target_tokens) = (size.harness.title, measurement.target.get_tokens());
    let mut notes = Vec::new();
    if measurement.exceeds_default_target(size) {
        let cause = match size.plugin_tokens {
            0 => "it cannot unlist some of the skills that stay installed".to_owned(),
            tokens => format!("plugins list {} of their own", format_count(tokens, "token")),
        };
        notes.push(format!(
            "{title} stays above the target of {} tokens, as {cause}; `skillc cost` has the details.",
            format_number(target_tokens)
        ));
    }
    if !measurement.counts_agents(size) {
        notes.push(format!(
            "{title} still lists {} of agents, which the target does not count.",
            format_count(size.agent_tokens, "token")
        ));
    }
    notes
}
