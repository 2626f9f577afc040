//! The output of the resolve stage.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use oxc_index::IndexVec;
use skillc_manifest::{Exception, GroupIndex, Mode};
use skillc_text::Summary;

use crate::finding::Finding;
use crate::item::{ItemIndex, PluginIndex};
use crate::reason::Reason;
use crate::scan::{Inventory, Item, ItemCopy};

pub struct Resolution {
    pub inventory: Arc<Inventory>,
    /// Indexed like `Inventory::items`.
    pub decisions: IndexVec<ItemIndex, Decision>,
    /// Indexed like `Manifest::groups`.
    pub groups: IndexVec<GroupIndex, Members>,
    /// The plugins that the manifest disables as a whole.
    pub disabled_plugins: BTreeMap<PluginIndex, Arc<Reason>>,
    /// The manifest's names for plugins and their items, including those that only the lock knows.
    pub plugin_names: BTreeSet<String>,
    pub text_groups: Vec<TextGroup>,
    /// Indexed like `Workspace::scopes`.
    pub scopes: Vec<ScopeDecision>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone)]
pub struct Decision {
    pub mode: Mode,
    pub reason: Arc<Reason>,
    /// The requested mode and the reason that it cannot be applied.
    pub rejected_mode: Option<(Mode, String)>,
    pub groups: Vec<GroupIndex>,
    pub exception: Option<Box<Exception>>,
    /// Whether it is lazy but stays installed, since only a harness can invoke it. It is then
    /// indexed and removed from the listings, and `mode` is the fallback where that is impossible.
    pub is_lazy_in_place: bool,
    /// Whether it is unlisted only because it overrides a built-in command of a managed harness.
    pub overrides_builtin: bool,
    /// The lowest `description` budget that applies to the item.
    pub description_limit: Option<DescriptionLimit>,
    /// Index of the selected copy in `Item::copies`; `None` if there is none.
    pub selected_copy: Option<usize>,
    /// Whether the item was adopted from roots that are no longer managed, so that it is only
    /// restored.
    pub is_unmanaged: bool,
    /// The conflict that prevents selecting a copy. It is reported only if the item must move.
    pub conflict: Option<Box<Finding>>,
}

/// The maximum length of one description.
#[derive(Debug, Clone, PartialEq)]
pub struct DescriptionLimit {
    pub max_chars: usize,
    pub reason: Arc<Reason>,
}

/// Skills exposed to the agent as generated text: a stub, or part of a managed block.
#[derive(Debug)]
pub struct TextGroup {
    pub name: String,
    /// `Lazy`, `Pointer` or `Inline`.
    pub mode: Mode,
    pub group: Option<GroupIndex>,
    /// The group's `description`, which is never shortened.
    pub written_description: Option<String>,
    pub members: Vec<ItemIndex>,
    /// Cached, since budget enforcement tries many lengths.
    pub(crate) summary: OnceLock<Summary>,
    pub reason: Arc<Reason>,
}

#[derive(Debug, Default)]
pub struct ScopeDecision {
    /// Maps each item index to the item's installed mode in this scope.
    pub items: BTreeMap<ItemIndex, (Mode, Arc<Reason>)>,
    pub text_groups: Vec<TextGroup>,
    pub plugins: BTreeMap<PluginIndex, (bool, Arc<Reason>)>,
    pub hidden_items: BTreeMap<ItemIndex, Arc<Reason>>,
    pub hidden_stubs: BTreeMap<String, Arc<Reason>>,
}

impl Resolution {
    pub fn get_item(&self, index: ItemIndex) -> (&Item, &Decision) {
        (&self.inventory.items[index], &self.decisions[index])
    }

    /// `None` if the item is missing or not managed.
    pub fn get_selected_copy(&self, index: ItemIndex) -> Option<&ItemCopy> {
        self.decisions[index].get_selected_copy(&self.inventory.items[index])
    }

    pub fn list_items(&self) -> impl Iterator<Item = (&Item, &Decision)> + Clone {
        self.inventory.items.iter().zip(&self.decisions)
    }

    /// The description that an exception gives the item, which is never shortened, and its line.
    pub fn get_written_description(&self, index: ItemIndex) -> Option<(&str, u32)> {
        let exception = self.decisions[index].exception.as_ref()?;
        Some((exception.description.as_deref()?, exception.name.span.line))
    }

    /// The global text groups and then those of each scope, with the index of that scope.
    pub fn list_text_groups(&self) -> impl Iterator<Item = (&TextGroup, Option<usize>)> {
        let scopes = self.scopes.iter().enumerate();
        let scoped = scopes.flat_map(|(index, scope)| {
            scope.text_groups.iter().map(move |group| (group, Some(index)))
        });
        self.text_groups.iter().map(|group| (group, None)).chain(scoped)
    }

    /// Whether some member of `group` reaches a project that does not `use` it.
    pub fn is_group_listed(&self, group: GroupIndex) -> bool {
        let Members { items, plugins } = &self.groups[group];
        items.iter().any(|&item| self.decisions[item].mode != Mode::Off)
            || plugins.iter().any(|plugin| !self.disabled_plugins.contains_key(plugin))
    }

    /// Whether its client loads `plugin` outside the scopes.
    pub fn is_plugin_loaded(&self, plugin: PluginIndex) -> bool {
        self.inventory.plugins[plugin].plugin.enabled
            && !self.disabled_plugins.contains_key(&plugin)
    }

    /// False if only plugins that are not loaded provide item `index`.
    pub fn is_item_loaded(&self, index: ItemIndex) -> bool {
        let origins = &self.inventory.items[index].plugin_origins;
        origins.is_empty()
            || origins.iter().any(|origin| self.is_plugin_loaded(origin.plugin_index))
    }

    /// Whether the lock records another mode for some installed item.
    pub(crate) fn has_pending_modes(&self) -> bool {
        self.list_items()
            .filter(|(item, decision)| decision.selected_copy.is_some() && !item.is_from_plugin())
            .any(|(item, decision)| {
                item.locked.as_ref().map_or(Mode::Resident, |locked| locked.mode)
                    != decision.get_locked_mode()
            })
    }
}

impl Decision {
    /// The mode that reports show.
    pub fn get_reported_mode(&self) -> Mode {
        if self.is_lazy_in_place { Mode::Lazy } else { self.mode }
    }

    /// The mode that the lock records, which must not depend on this machine's harnesses.
    pub fn get_locked_mode(&self) -> Mode {
        if self.overrides_builtin { Mode::Lazy } else { self.mode }
    }

    pub fn get_selected_copy<'a>(&self, item: &'a Item) -> Option<&'a ItemCopy> {
        item.copies.get(self.selected_copy?)
    }
}

impl DescriptionLimit {
    /// Sets `current` to `max_chars` if it is `None` or higher.
    pub(crate) fn lower_limit(
        current: &mut Option<Self>,
        max_chars: usize,
        reason: impl FnOnce() -> Arc<Reason>,
    ) {
        if current.as_ref().is_none_or(|limit| max_chars < limit.max_chars) {
            *current = Some(Self { max_chars, reason: reason() });
        }
    }

    pub(crate) fn from_budget(budget: &skillc_manifest::Budget) -> Option<Self> {
        let max_chars = budget.description_chars.as_ref()?;
        let text = format!("descriptions are at most {} characters", max_chars.value);
        Some(Self {
            max_chars: max_chars.value,
            reason: Reason::new(text, Some(max_chars.span.line)),
        })
    }
}

#[derive(Debug, Clone, Default)]
pub struct Members {
    pub items: BTreeSet<ItemIndex>,
    pub plugins: BTreeSet<PluginIndex>,
}
