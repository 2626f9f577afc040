//! Computes the required edits to harness settings and reconciles them with previously applied
//! edits.

use super::plugin_settings::list_plugin_settings;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::git;
use skillc_harness::settings::{self, AppliedEdits, Edit, Layer, SettingRequest};
use skillc_harness::{Harness, ItemKind};
use skillc_manifest::{Diagnostic, Mode};
use skillc_text::format::format_truncated_list;

use super::grants;
use super::repository_entries::is_shared_file;
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::ItemIndex;
use crate::layout::Layout;
use crate::placement::is_manual_by_unlisting;
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::repository::Repository;
use crate::resolve::{Resolution, ScopeDecision};
use crate::workspace::{ScopeDirectory, Workspace};

const SCOPE_ONLY_HINT: &str = "make the group `mode=off`, and `use` it in the scopes that need it";

#[derive(Default)]
struct DesiredSettings {
    edits: BTreeSet<Edit>,
    reasons: BTreeSet<Arc<Reason>>,
    is_in_scope: bool,
}

struct SettingsCollector<'w> {
    context: &'w CompileContext<'w>,
    resolution: &'w Resolution,
    layout: &'w Layout,
    builder: &'w PlanBuilder<'w>,
    /// Keyed by the settings file path that the harness uses, with symlinks unresolved.
    files: BTreeMap<Utf8PathBuf, DesiredSettings>,
    /// Titles of the harnesses in which a scope cannot hide an item.
    harnesses_without_hiding: BTreeSet<&'static str>,
    /// Names of the items whose requested scope mode cannot be applied, keyed by harness title.
    unsupported_mode_changes: BTreeMap<&'static str, BTreeSet<String>>,
    /// Likewise, the plugins and their items whose mode cannot be applied.
    unsupported_plugin_modes: BTreeMap<&'static str, BTreeSet<String>>,
}

/// Appends the steps that edit the settings files. Returns the managed settings files inside
/// scopes.
pub(super) fn reconcile_settings(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    builder: &mut PlanBuilder,
) -> Result<Vec<Utf8PathBuf>, Diagnostic> {
    let mut collector = collect_settings(context, resolution, layout, builder);
    // A scope's edits can depend on the user-level settings that this plan edits too. Computing
    // them from the edited files gives the result that the next plan will expect.
    let mut trial_builder;
    if !context.workspace.scopes.is_empty() {
        trial_builder = PlanBuilder::new(
            &context.workspace.directories,
            builder.projected.clone(),
            builder.state.clone(),
        );
        write_settings(context, collector.files, &mut trial_builder)?;
        collector = collect_settings(context, resolution, layout, &trial_builder);
    }
    let SettingsCollector {
        files,
        harnesses_without_hiding,
        unsupported_mode_changes,
        unsupported_plugin_modes,
        ..
    } = collector;
    let format_line = |(harness, names)| format!("{harness}: {}", format_truncated_list(names, 5));
    let title = "some harnesses have no setting for the mode of these plugins or plugin items";
    builder.findings.extend(
        Finding::new(Level::Warning, FindingCode::CannotChange, title)
            .with_details(unsupported_plugin_modes.into_iter().map(format_line))
            .with_fix("give them `mode=lazy` or `mode=off` outside any scope")
            .filter_has_details(),
    );
    if !unsupported_mode_changes.is_empty() {
        let title =
            "some skills cannot be changed for a scope alone, because it shares their global copy";
        let finding = Finding::new(Level::Note, FindingCode::CannotChange, title);
        builder.findings.push(
            finding
                .with_details(unsupported_mode_changes.into_iter().map(format_line))
                .with_fix(SCOPE_ONLY_HINT),
        );
    }
    if !harnesses_without_hiding.is_empty() {
        let title = format!(
            "a project cannot hide a global skill from {}",
            format_truncated_list(harnesses_without_hiding, 5)
        );
        builder.findings.push(
            Finding::new(Level::Note, FindingCode::CannotHide, title).with_fix(SCOPE_ONLY_HINT),
        );
    }
    write_settings(context, files, builder)
}

fn collect_settings<'a>(
    context: &'a CompileContext,
    resolution: &'a Resolution,
    layout: &'a Layout,
    builder: &'a PlanBuilder,
) -> SettingsCollector<'a> {
    let mut collector = SettingsCollector {
        context,
        resolution,
        layout,
        builder,
        files: BTreeMap::new(),
        harnesses_without_hiding: BTreeSet::new(),
        unsupported_mode_changes: BTreeMap::new(),
        unsupported_plugin_modes: BTreeMap::new(),
    };
    for &harness in &context.workspace.harnesses {
        collector.collect_global_settings(harness);
        collector.collect_plugin_settings(harness);
        for (directory, scope) in context.workspace.scopes.iter().zip(&resolution.scopes) {
            collector.collect_scope_settings(harness, directory, scope);
        }
    }
    collector
}

/// Appends the steps that make the recorded edits equal `files`. Returns the files inside scopes.
fn write_settings(
    context: &CompileContext,
    files: BTreeMap<Utf8PathBuf, DesiredSettings>,
    builder: &mut PlanBuilder,
) -> Result<Vec<Utf8PathBuf>, Diagnostic> {
    let mut applied_edits: BTreeMap<_, _> = take(&mut builder.state.settings)
        .into_iter()
        .map(|(file, applied_edits)| (builder.projected.resolve_path(&file), applied_edits))
        .collect();
    let mut desired: BTreeMap<Utf8PathBuf, DesiredSettings> =
        applied_edits.keys().map(|file| (file.clone(), DesiredSettings::default())).collect();
    for (file, mut additional) in files {
        let merged = desired.entry(builder.projected.resolve_path(&file)).or_default();
        merged.edits.append(&mut additional.edits);
        merged.reasons.append(&mut additional.reasons);
        merged.is_in_scope |= additional.is_in_scope;
    }
    let mut scope_files = Vec::new();
    for (file, DesiredSettings { edits, reasons, is_in_scope }) in desired {
        let mut edits: Vec<Edit> = edits.into_iter().collect();
        let current = builder.read_text(&file)?;
        let edit = |applied_edits: &AppliedEdits, edits: &[Edit]| {
            settings::reconcile_settings(current.as_deref(), applied_edits, edits).map_err(|error| {
                Diagnostic::from_title(format!("cannot edit {}: {error}", context.workspace.format_path(&file))).with_fix(
                    "repair the file, or set `grant-reads #false` so that skillc does not edit it",
                )
            })
        };
        let list_missing_edits = |edits: &[Edit]| {
            edit(&AppliedEdits::default(), edits)
                .map_or(edits.to_vec(), |(_, new)| new.list_edits())
        };
        let restriction = match context.manifest.grants_disabled {
            true => Some("`grant-reads` is off"),
            false if is_in_scope => check_tracking(context.workspace, builder, &file),
            false => None,
        };
        if let Some(cause) = restriction {
            builder.findings.extend(report_skipped_edits(
                context,
                &file,
                cause,
                &list_missing_edits(&edits),
            ));
            edits.clear();
        }
        let mut applied_edits = applied_edits.remove(&file).unwrap_or_default();
        let is_shared = !is_in_scope && is_shared_file(context.workspace, &file, context.initial);
        if is_shared {
            let mut obsolete_edits = applied_edits.list_edits();
            obsolete_edits.retain(|applied_edit| edits.binary_search(applied_edit).is_err());
            applied_edits.forget_edits(&list_missing_edits(&obsolete_edits));
        }
        if edits.is_empty() && applied_edits.is_empty() {
            continue;
        }
        let previous_edits: BTreeSet<Edit> = applied_edits.list_edits().into_iter().collect();
        let (text, mut applied_edits) = edit(&applied_edits, &edits)?;
        if is_shared {
            applied_edits.claim_edits(&edits);
        }
        let current_edits: BTreeSet<Edit> = applied_edits.list_edits().into_iter().collect();
        let reason = match reasons.first() {
            Some(only_reason) if reasons.len() == 1 && previous_edits.is_subset(&current_edits) => {
                Arc::clone(only_reason)
            }
            _ => Reason::new("the harnesses' settings", None),
        };
        if let Some(step) = builder.write_text(&file, current.clone(), text, &reason) {
            let removed = previous_edits
                .difference(&current_edits)
                .map(|edit| format!("- {}", edit.format_removal()));
            let added = BTreeSet::from_iter(list_missing_edits(&edits))
                .into_iter()
                .map(|edit| format!("+ {edit}"));
            step.edits = Some(removed.chain(added).collect());
        }
        scope_files.extend(is_in_scope.then(|| file.clone()));
        builder.state.settings.extend((!applied_edits.is_empty()).then_some((file, applied_edits)));
    }
    Ok(scope_files)
}

/// Why `file` in a scope must not be edited: git tracks it, or gives no answer, which is reported.
pub(super) fn check_tracking(
    workspace: &Workspace,
    builder: &mut PlanBuilder,
    file: &Utf8Path,
) -> Option<&'static str> {
    let root_directory = Repository::find_root(file.parent()?, &builder.projected)?;
    match git::filter_tracked_paths(root_directory, &[file]) {
        Ok(tracked) => (!tracked.is_empty()).then_some("git tracks it"),
        Err(error) => {
            let title = format!(
                "every file in {} is treated as tracked by git",
                workspace.format_path(root_directory)
            );
            if !builder.findings.iter().any(|finding| finding.title == title) {
                let finding = Finding::new(Level::Warning, FindingCode::GitUnavailable, title);
                builder
                    .findings
                    .push(finding.with_details([error.to_string()]).with_fix(error.get_hint()));
            }
            Some("git may track it")
        }
    }
}

pub(super) fn get_scope_layer<'a>(
    workspace: &Workspace,
    directory: &'a ScopeDirectory,
) -> Layer<'a> {
    // If the repository contains the home directory, its root holds the user's settings rather than
    // the project's.
    let root_directory = directory.repository.as_ref().map(|repository| repository.root.as_path());
    Layer::Scope {
        directory: &directory.path,
        git_root: root_directory
            .filter(|root_directory| !workspace.directories.home.starts_with(root_directory)),
    }
}

pub(super) fn report_skipped_edits(
    context: &CompileContext,
    file: &Utf8Path,
    cause: &str,
    missing_edits: &[Edit],
) -> Option<Finding> {
    let title = format!("{} is not edited, because {cause}", context.workspace.format_path(file));
    let finding = Finding::new(Level::Warning, FindingCode::SettingsWithheld, title)
        .with_details(missing_edits.iter().map(Edit::to_string));
    finding.with_fix("add these entries to the file manually").filter_has_details()
}

impl SettingsCollector<'_> {
    fn request_setting(
        &mut self,
        harness: &Harness,
        request: SettingRequest,
        layer: Layer,
        reason: &Arc<Reason>,
    ) -> bool {
        let is_in_scope = matches!(layer, Layer::Scope { .. });
        let Some(settings) = harness.build_settings(
            request,
            layer,
            &self.builder.projected,
            &self.context.workspace.env,
        ) else {
            return false;
        };
        for setting in settings {
            let desired = self.files.entry(setting.file).or_default();
            desired.edits.insert(setting.edit);
            desired.reasons.insert(Arc::clone(reason));
            desired.is_in_scope |= is_in_scope;
        }
        true
    }

    fn is_item_visible(&self, harness: &'static Harness, item_index: ItemIndex) -> bool {
        self.context
            .workspace
            .is_any_root_read_by(&self.layout.items[item_index].root_indexes, harness)
    }

    fn collect_global_settings(&mut self, harness: &'static Harness) {
        let (context, resolution, layer) =
            (self.context, self.resolution, self.context.workspace.get_settings_layer());
        let grant_reason =
            Reason::new("hidden skills and their files must open with no prompt", None);
        let grants =
            grants::compute_grants(context, resolution, self.layout, self.builder, harness);
        let read_requests =
            grants.directories.iter().map(|directory| SettingRequest::Read(directory));
        for request in read_requests
            .chain(grants.files.iter().map(|file| SettingRequest::ReadFile(file)))
            .chain(
                grants
                    .generated_directories
                    .iter()
                    .map(|directory| SettingRequest::ReadLoaded(directory)),
            )
            .chain(grants.roots.iter().map(|root| SettingRequest::ReadSymlinkRoot(root)))
        {
            self.request_setting(harness, request, layer, &grant_reason);
        }
        for (index, (item, decision)) in resolution.decisions.indices().zip(resolution.list_items())
        {
            let Some(copy) =
                decision.get_selected_copy(item).filter(|_| self.is_item_visible(harness, index))
            else {
                continue;
            };
            let declared_name = copy.content.frontmatter.name.as_deref();
            let is_lazy_in_place = decision.is_lazy_in_place
                || is_manual_by_unlisting(context.workspace, resolution, harness, index);
            if is_lazy_in_place && item.id.kind != ItemKind::Agent {
                // A harness that cannot invoke it any more identifies it by its frontmatter `name`.
                let name = declared_name
                    .filter(|_| !harness.invokes_unlisted_items())
                    .unwrap_or(&item.id.name);
                for directory in &self.layout.items[index].entries {
                    let root = context.workspace.find_root_index(directory);
                    if root
                        .is_none_or(|root| context.workspace.is_any_root_read_by(&[root], harness))
                    {
                        self.request_setting(
                            harness,
                            SettingRequest::Unlisted { name, directory },
                            layer,
                            &decision.reason,
                        );
                    }
                }
            } else if decision.mode == Mode::Off && item.is_in_linked_directory {
                let request = match item.id.kind {
                    ItemKind::Agent => {
                        SettingRequest::AgentHidden(declared_name.unwrap_or(&item.id.name))
                    }
                    _ => SettingRequest::Hidden(&item.id.name),
                };
                self.request_setting(harness, request, layer, &decision.reason);
            } else if let Some(request) = self.get_mode_request_constructor(index, decision.mode) {
                self.request_setting(harness, request(&item.id.name), layer, &decision.reason);
            }
        }
    }

    fn collect_plugin_settings(&mut self, harness: &'static Harness) {
        let workspace = self.context.workspace;
        for setting in list_plugin_settings(workspace, self.resolution, self.layout, harness) {
            let layer = setting.scope.map_or(workspace.get_settings_layer(), |scope| {
                get_scope_layer(workspace, &workspace.scopes[scope])
            });
            if !self.request_setting(harness, setting.request, layer, setting.reason)
                && let Some(name) = setting.subject
            {
                self.unsupported_plugin_modes
                    .entry(harness.title)
                    .or_default()
                    .insert(name.to_owned());
            }
        }
    }

    fn collect_scope_settings(
        &mut self,
        harness: &'static Harness,
        directory: &ScopeDirectory,
        scope: &ScopeDecision,
    ) {
        let (resolution, layer) =
            (self.resolution, get_scope_layer(self.context.workspace, directory));
        for (&index, (mode, reason)) in &scope.items {
            let (id, global_mode) =
                (&resolution.inventory.items[index].id, resolution.decisions[index].mode);
            let is_read = !harness.list_project_roots(id.kind).is_empty()
                && !resolution.inventory.items[index].is_from_plugin();
            let is_lazy_in_place = resolution.decisions[index].is_lazy_in_place;
            if (*mode == global_mode && !is_lazy_in_place) || !is_read {
                continue;
            }
            let overlay_spec = self.layout.items[index].overlay_spec.as_ref();
            let is_description_hidden = overlay_spec
                .is_some_and(|overlay_spec| overlay_spec.hides_description(harness, &id.name));
            let is_denied = match global_mode {
                Mode::Off => resolution.inventory.items[index].is_in_linked_directory,
                _ => {
                    is_lazy_in_place
                        && !harness.invokes_unlisted_items()
                        && self.is_item_visible(harness, index)
                }
            };
            let is_supported = match self.get_mode_request_constructor(index, *mode) {
                _ if is_denied => false,
                Some(request) => {
                    self.request_setting(harness, request(&id.name), layer, reason)
                        || is_description_hidden
                }
                None if self.get_mode_request_constructor(index, global_mode).is_none() => true,
                None if is_description_hidden => false,
                None => {
                    self.request_setting(harness, SettingRequest::Shown(&id.name), layer, reason);
                    true
                }
            };
            if !is_supported {
                self.unsupported_mode_changes
                    .entry(harness.title)
                    .or_default()
                    .insert(id.name.to_string());
            }
        }
        let mut hidden = Vec::new();
        for (&index, reason) in
            scope.hidden_items.iter().filter(|(index, _)| self.is_item_visible(harness, **index))
        {
            let item = &resolution.inventory.items[index];
            // Some harnesses identify an item by its directory name, others by its frontmatter
            // `name`.
            let declared_name = resolution
                .get_selected_copy(index)
                .and_then(|item_copy| item_copy.read_frontmatter().get_name().map(str::to_owned));
            let directory_name =
                (item.id.kind != ItemKind::Agent).then(|| item.id.name.to_string());
            hidden.extend(
                declared_name
                    .into_iter()
                    .chain(directory_name)
                    .map(|name| (item.id.kind, name, reason)),
            );
        }
        hidden.extend(
            scope.hidden_stubs.iter().map(|(name, reason)| (ItemKind::Skill, name.clone(), reason)),
        );
        for (kind, name, reason) in hidden {
            let request = if kind == ItemKind::Agent {
                SettingRequest::AgentHidden(&name)
            } else {
                SettingRequest::Hidden(&name)
            };
            if !self.request_setting(harness, request, layer, reason) {
                self.harnesses_without_hiding.insert(harness.title);
            }
        }
    }

    /// Returns the constructor of the request that sets item `index` to `name-only` or `manual`;
    /// `None` for other modes and for agents.
    fn get_mode_request_constructor(
        &self,
        index: ItemIndex,
        mode: Mode,
    ) -> Option<fn(&str) -> SettingRequest<'_>> {
        match mode {
            _ if self.resolution.inventory.items[index].id.kind == ItemKind::Agent => None,
            Mode::NameOnly => Some(|name| SettingRequest::NameOnly(name)),
            Mode::Manual => Some(|name| SettingRequest::Manual(name)),
            _ => None,
        }
    }
}
