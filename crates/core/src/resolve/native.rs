//! Finds the items that would behave differently as plain text and therefore stay installed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use skillc_harness::settings::block::{self, MarkerStyle};
use skillc_harness::settings::{self, SettingRequest};
use skillc_harness::{Harness, ItemKind};
use skillc_manifest::Mode;
use skillc_text::references;

use super::model::{Decision, Resolution};
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::ItemIndex;
use crate::scan::{CopyLocation, Inventory, ItemCopy};

/// What contains the install path of a skill.
enum Referrer {
    SameSkill,
    /// The name of an item, or the path of a file or symlink.
    Other(String),
}

pub(super) struct NativeRequirements<'a> {
    inventory: &'a Inventory,
    /// Maps the index of each skill whose install path is hard-coded to the item or file that
    /// contains the path.
    hard_coded_by: HashMap<ItemIndex, Referrer>,
    /// The harnesses whose extension forwards a moved skill's name.
    forwarding_harnesses: Vec<&'static Harness>,
}

impl<'a> NativeRequirements<'a> {
    pub fn new(
        context: &CompileContext,
        inventory: &'a Inventory,
        resolution: &Resolution,
    ) -> Self {
        let mut hard_coded_by = HashMap::new();
        for ((index, item), decision) in
            inventory.items.iter_enumerated().zip(&resolution.decisions)
        {
            let paths = decision
                .get_selected_copy(item)
                .into_iter()
                .flat_map(|item_copy| &item_copy.content.install_paths);
            for target in paths.filter_map(|name| inventory.find_skill_index(name)) {
                if target == index {
                    hard_coded_by.insert(target, Referrer::SameSkill);
                } else if decision.mode != Mode::Off {
                    hard_coded_by
                        .entry(target)
                        .or_insert_with(|| Referrer::Other(item.id.to_string()));
                }
            }
            let checkout = decision.get_selected_copy(item).filter(|copy| {
                copy.location != CopyLocation::Root
                    && !copy.canonical.get_path().starts_with(&context.workspace.library)
                    && decision.mode != Mode::Off
            });
            for symlink in checkout.into_iter().flat_map(ItemCopy::iter_external_symlinks) {
                if let Some(target) = find_symlinked_skill(context, inventory, &symlink) {
                    let referrer = Referrer::Other(context.workspace.format_path(&symlink));
                    hard_coded_by.entry(target).or_insert(referrer);
                }
            }
        }
        for (file, text) in read_user_configuration(context, inventory) {
            for target in references::find_install_paths(&text)
                .into_iter()
                .filter_map(|name| inventory.find_skill_index(name))
            {
                hard_coded_by
                    .entry(target)
                    .or_insert_with(|| Referrer::Other(context.workspace.format_path(&file)));
            }
        }
        let harnesses = context.workspace.extension_paths.iter().map(|(harness, _)| *harness);
        let forwarding_harnesses =
            harnesses.filter(|harness| context.workspace.harnesses.contains(harness)).collect();
        Self { inventory, hard_coded_by, forwarding_harnesses }
    }

    /// Reports the skills that are not installed although an enabled item or a configuration file
    /// references their install path.
    pub fn report_broken_paths(&self, resolution: &Resolution) -> Option<Finding> {
        let lines: BTreeSet<_> = self
            .hard_coded_by
            .iter()
            .filter(|&(&skill, _)| !resolution.decisions[skill].mode.is_installed())
            .filter_map(|(&skill, referrer)| {
                let Referrer::Other(referrer) = referrer else { return None };
                Some(format!(
                    "{referrer} has the install path of {}",
                    self.inventory.items[skill].id
                ))
            })
            .collect();
        let finding = Finding::new(
            Level::Warning,
            FindingCode::InstallPath,
            "paths to hidden skills will no longer exist",
        );
        finding
            .with_details(lines)
            .with_fix("keep such a skill in place with `skillc mode NAME manual`")
            .filter_has_details()
    }

    pub fn apply_fallback_modes(&self, resolution: &mut Resolution) {
        resolution.decisions.par_iter_mut().enumerate().for_each(|(index, decision)| {
            let index = ItemIndex::new(index);
            let item = &self.inventory.items[index];
            let fallback = match decision.mode {
                mode if mode.is_plain_text() => self.find_fallback_mode(index, decision),
                // No setting shortens an agent's entry, and no overlay can replace this one.
                Mode::NameOnly | Mode::Manual
                    if item.is_in_linked_directory && item.id.kind == ItemKind::Agent =>
                {
                    Some((Mode::Resident, "it is in a symlinked directory".to_owned()))
                }
                _ => None,
            };
            let Some((mode, cause)) = fallback else {
                if self.overrides_builtin_command(index, decision) {
                    decision.mode = Mode::NameOnly;
                    (decision.is_lazy_in_place, decision.overrides_builtin) = (true, true);
                }
                return;
            };
            let is_model_invocable = decision
                .get_selected_copy(item)
                .is_some_and(|copy| !copy.content.frontmatter.is_user_only);
            decision.is_lazy_in_place = decision.mode == Mode::Lazy && is_model_invocable;
            decision.rejected_mode = Some((decision.mode, cause));
            decision.mode = mode;
        });
    }

    /// Whether the lazy skill `index` overrides a built-in command, which a forwarder cannot do. An
    /// exception with `mode=lazy` moves it all the same.
    fn overrides_builtin_command(&self, index: ItemIndex, decision: &Decision) -> bool {
        let item = &self.inventory.items[index];
        decision.mode == Mode::Lazy
            && !item.is_from_plugin()
            && decision.selected_copy.is_some()
            && decision
                .exception
                .as_deref()
                .is_none_or(|found| found.mode.is_none() || found.fallback)
            && self
                .forwarding_harnesses
                .iter()
                .any(|harness| harness.has_builtin_command(&item.id.name))
    }

    /// Returns the mode that item `index` gets instead of `lazy`, `pointer` or `inline`, and the
    /// reason; `None` if it works as plain text.
    pub fn find_fallback_mode(
        &self,
        index: ItemIndex,
        decision: &Decision,
    ) -> Option<(Mode, String)> {
        let item = &self.inventory.items[index];
        let copy = decision.get_selected_copy(item).filter(|_| !item.is_from_plugin())?;
        match item.id.kind {
            ItemKind::Agent => {
                return Some((Mode::Resident, "only a harness can run an agent".into()));
            }
            ItemKind::Command => {
                return Some((Mode::NameOnly, "only a harness can run a command".into()));
            }
            ItemKind::Skill => {}
        }
        if copy.content.frontmatter.is_user_only {
            return Some((Mode::Manual, "only the user may invoke it".into()));
        }
        let exception = decision.exception.as_deref().filter(|exception| !exception.fallback);
        if exception.is_some_and(|exception| exception.mode.is_some_and(Mode::is_plain_text)) {
            return None;
        }
        let cause = match (copy.content.native_features.first(), self.hard_coded_by.get(&index)) {
            (_, Some(Referrer::SameSkill)) => "it hard-codes its install path".to_owned(),
            (Some(feature), _) => format!("it needs its harness for {feature}"),
            (None, Some(Referrer::Other(referrer))) => {
                format!("{referrer} hard-codes its install path")
            }
            (None, None) => return None,
        };
        Some((Mode::NameOnly, cause))
    }
}

/// Returns the skill whose install path is in the target of `symlink`.
fn find_symlinked_skill(
    context: &CompileContext,
    inventory: &Inventory,
    symlink: &Utf8Path,
) -> Option<ItemIndex> {
    let target = inventory.scanned.get_entry(symlink)?.get_absolute_target()?;
    target.ancestors().find_map(|path| {
        let index = inventory.find_skill_index(path.file_name()?)?;
        let root = inventory.scanned.resolve_path(path.parent()?);
        context.workspace.find_root_index(&root.join(path.file_name()?)).map(|_| index)
    })
}

/// Returns the text of the managed harnesses' settings and instruction files, without skillc's
/// edits. Hooks and imports reference skills by path.
fn read_user_configuration(
    context: &CompileContext,
    inventory: &Inventory,
) -> BTreeMap<Utf8PathBuf, String> {
    let (workspace, snapshot, state) = (context.workspace, &inventory.scanned, &inventory.state);
    let read_unmanaged_text = |file: Utf8PathBuf| {
        let (file, text) = (snapshot.resolve_path(&file), snapshot.read_text(&file)?);
        let text = match state.settings.contains_key(&file) {
            true => state.revert_settings_edits(&file, Some(&text))?,
            false => block::set_block(Some(&text), MarkerStyle::Markdown, None).ok()?,
        };
        Some((file, settings::list_non_grant_strings(&text?).join("\n")))
    };
    let files = workspace.harnesses.iter().flat_map(|harness| {
        let settings = harness.build_settings(
            SettingRequest::Hidden("any"),
            workspace.get_settings_layer(),
            snapshot,
            &workspace.env,
        );
        settings.into_iter().flatten().map(|setting| setting.file).chain(
            harness.select_instruction_file(
                workspace.get_settings_layer(),
                snapshot,
                &workspace.env,
            ),
        )
    });
    files.filter_map(read_unmanaged_text).collect()
}
