//! Resolves the desired state in the manifest's terms: the mode of every item, and the items that
//! each scope uses.

mod copy_selection;
mod findings;
mod matching;
mod model;
mod modes;
mod native;
mod plugin_names;
mod plugins;
mod text_groups;

use std::collections::BTreeMap;
use std::sync::Arc;

use oxc_index::IndexVec;
use skillc_manifest::Diagnostic;

use crate::context::CompileContext;
use crate::scan::Inventory;

pub use self::matching::find_item_by_name;
pub use self::model::{Decision, DescriptionLimit, Resolution, ScopeDecision, TextGroup};

pub(crate) fn resolve_manifest(
    context: &CompileContext,
    inventory: &Arc<Inventory>,
) -> Result<Resolution, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let name_uses = plugin_names::list_name_uses(context, inventory);
    let mut resolution = Resolution {
        inventory: Arc::clone(inventory),
        disabled_plugins: BTreeMap::new(),
        plugin_names: plugin_names::list_recorded_names(&name_uses),
        decisions: IndexVec::new(),
        groups: IndexVec::new(),
        text_groups: Vec::new(),
        scopes: Vec::new(),
        findings: Vec::new(),
    };
    matching::match_groups(context, inventory, &mut resolution, &mut errors);
    modes::resolve_item_modes(context, inventory, &mut resolution, &mut errors);
    plugins::resolve_disabled_plugins(context, &mut resolution, &mut errors);
    let requirements = native::NativeRequirements::new(context, inventory, &resolution);
    requirements.apply_fallback_modes(&mut resolution);
    plugins::apply_fallback_modes(&mut resolution);
    text_groups::resolve_text_groups_and_scopes(
        context,
        inventory,
        &requirements,
        &mut resolution,
        &mut errors,
    );
    if !errors.is_empty() {
        errors.sort_by_key(|error| error.labels.first().map(|(span, _)| span.line));
        errors.dedup_by(|a, b| a.title == b.title);
        return Err(skillc_manifest::sort_and_limit_errors(errors));
    }
    let findings = findings::collect_findings(context, inventory, &resolution);
    resolution.findings.extend(findings);
    resolution.findings.extend(requirements.report_broken_paths(&resolution));
    resolution.findings.extend(plugins::report_unloaded_plugins(context, &resolution));
    resolution.findings.extend(plugin_names::report_missing_names(&name_uses));
    Ok(resolution)
}
