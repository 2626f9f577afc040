//! Chooses the smallest manifest edit that gives groups and items a mode.

use std::collections::BTreeSet;

use skillc_core::item::ItemIndex;
use skillc_core::resolve::{Decision, Resolution};
use skillc_harness::ItemKind;
use skillc_manifest::edit::EditResult;
use skillc_manifest::name::to_slug;
use skillc_manifest::{DEFAULT_STUB, Group, Manifest, Mode, mode_edit};

pub struct ModeEditor<'a> {
    /// The manifest before the edit; `resolution` is its result.
    pub manifest: &'a Manifest,
    pub resolution: &'a Resolution,
    pub mode: Mode,
    /// Resolves a candidate text; `None` if it has errors.
    pub resolve_text: &'a dyn Fn(&str) -> Option<Resolution>,
}

impl ModeEditor<'_> {
    /// Returns `text` with the mode set for `groups` and `items`. `DEFAULT_STUB` in `groups` stands
    /// for the `default` node.
    pub fn set_modes(&self, text: &str, groups: &[&str], items: &[ItemIndex]) -> EditResult {
        let (mut text, mut items) = (text.to_owned(), BTreeSet::from_iter(items.iter().copied()));
        for &name in groups {
            text = match name {
                DEFAULT_STUB => mode_edit::set_default_mode(&text, self.mode)?,
                _ => mode_edit::set_group_mode(&text, name, self.mode)?,
            };
            if name == DEFAULT_STUB {
                items.extend(self.list_default_plugin_items());
            }
            if let Some(index) = self.manifest.groups.position(|group| group.name.value == name) {
                let previous_mode = get_group_mode(&self.manifest.groups[index]);
                let members = self.resolution.groups[index].items.iter();
                items.extend(members.filter(|&&item| self.is_shared(item, groups, previous_mode)));
            }
        }
        self.set_item_modes(text, items)
    }

    /// Returns `text` with the mode set in a group of all skills of `source`, which is added if it
    /// is absent.
    pub fn set_source_mode(&self, text: &str, source: &str) -> EditResult {
        let has_only_source = |group: &&Group| {
            matches!(&group.sources[..], [only] if only.value == source)
                && [&group.skills, &group.agents, &group.commands, &group.plugins, &group.exclude]
                    .iter()
                    .all(|patterns| patterns.is_empty())
        };
        if let Some(group) = self.manifest.groups.iter().find(has_only_source) {
            return self.set_modes(text, &[&group.name.value], &[]);
        }
        let name = self.choose_group_name(source);
        let text = mode_edit::add_source_group(text, &name, source)?;
        let mut shared_items = list_source_items(self.resolution, source);
        shared_items.retain(|&item| self.is_shared(item, &[], None));
        self.set_modes(&text, &[&name], &shared_items)
    }

    /// Returns the plugins' items in the default stub. They need exceptions, since no `default` but
    /// `lazy` covers them.
    fn list_default_plugin_items(&self) -> impl Iterator<Item = ItemIndex> {
        let stubs = self.resolution.text_groups.iter().filter(|stub| stub.group.is_none());
        stubs.flat_map(|stub| stub.members.iter().copied()).filter(|&item| {
            let (item, decision) = self.resolution.get_item(item);
            item.is_from_plugin() && get_exception_mode(decision).is_none()
        })
    }

    /// Whether `item` needs its exception updated when `edited_groups` change from `previous_mode`,
    /// because another group gives it a mode too.
    fn is_shared(
        &self,
        item: ItemIndex,
        edited_groups: &[&str],
        previous_mode: Option<Mode>,
    ) -> bool {
        let decision = &self.resolution.decisions[item];
        let groups = decision.groups.iter().map(|&group| &self.manifest.groups[group]);
        let mut other_modes = groups
            .filter(|group| !edited_groups.contains(&group.name.value.as_str()))
            .filter_map(get_group_mode);
        // An exception cannot name an agent or command that has the name of a skill.
        self.resolution.inventory.find_index_of_any_kind(self.get_name(item)).unwrap_or(item)
            == item
            && match get_exception_mode(decision) {
                None => other_modes.any(|mode| mode != self.mode),
                mode => mode == previous_mode && other_modes.next().is_some(),
            }
    }

    /// Removes the exceptions of the `items` that inherit the mode, and writes those of the others.
    fn set_item_modes(&self, mut text: String, mut items: BTreeSet<ItemIndex>) -> EditResult {
        items.retain(|&item| {
            get_exception_mode(&self.resolution.decisions[item]) != Some(self.mode)
        });
        let inheriting_items =
            self.select_by_trial(&text, &items, mode_edit::clear_exception_mode, |decision| {
                get_requested_mode(decision) == self.mode
            });
        for &item in &inheriting_items {
            text = mode_edit::clear_exception_mode(&text, self.get_name(item))?;
        }
        let other_items = &items - &inheriting_items;
        let mut skills = other_items.clone();
        skills.retain(|&item| {
            self.mode.is_plain_text()
                && self.resolution.inventory.items[item].id.kind == ItemKind::Skill
        });
        let native_skills = self.select_by_trial(
            &text,
            &skills,
            |text, name| mode_edit::set_exception_mode(text, name, self.mode, true),
            |decision| decision.rejected_mode.is_some() || decision.overrides_builtin,
        );
        other_items.iter().try_fold(text, |text, item| {
            let fallback = native_skills.contains(item);
            mode_edit::set_exception_mode(&text, self.get_name(*item), self.mode, fallback)
        })
    }

    /// Returns the `items` whose decision satisfies `predicate` once `edit_item` has been applied to
    /// `text` for all of them; none if the result has errors.
    fn select_by_trial(
        &self,
        text: &str,
        items: &BTreeSet<ItemIndex>,
        edit_item: impl Fn(&str, &str) -> EditResult,
        predicate: impl Fn(&Decision) -> bool,
    ) -> BTreeSet<ItemIndex> {
        if items.is_empty() {
            return BTreeSet::new();
        }
        let edited = items
            .iter()
            .try_fold(text.to_owned(), |text, &item| edit_item(&text, self.get_name(item)));
        let Some(trial) = edited.ok().and_then(|text| (self.resolve_text)(&text)) else {
            return BTreeSet::new();
        };
        let is_selected = |&item: &ItemIndex| {
            let id = &self.resolution.inventory.items[item].id;
            let index = trial.inventory.find_index(id.kind, &id.name);
            index.is_some_and(|index| predicate(&trial.decisions[index]))
        };
        items.iter().copied().filter(is_selected).collect()
    }

    /// The name of `item` as its exception spells it, if it has one.
    fn get_name(&self, item: ItemIndex) -> &str {
        let (item, decision) = self.resolution.get_item(item);
        decision.exception.as_ref().map_or(item.id.name.as_str(), |found| &found.name.value)
    }

    /// Derives a name from `source` that no group or item has, since it may become a stub's name.
    fn choose_group_name(&self, source: &str) -> String {
        const MAX_STEM_CHARS: usize = 48;
        let stem: String = to_slug(source).chars().take(MAX_STEM_CHARS).collect();
        let suffixes = [String::new(), "skills".to_owned()].into_iter();
        let suffixes = suffixes.chain((2..).map(|number: u32| format!("skills-{number}")));
        let is_free = |name: &String| {
            let items = &self.resolution.inventory.items;
            !["", DEFAULT_STUB].contains(&name.as_str())
                && self.manifest.groups.iter().all(|group| group.name.value != *name)
                && items.iter().all(|item| !item.id.name.eq_ignore_ascii_case(name))
        };
        let mut names = suffixes.map(|suffix| to_slug(&format!("{stem}-{suffix}")));
        names.find(is_free).expect("the suffixes are unbounded")
    }
}

pub fn list_source_items(resolution: &Resolution, source: &str) -> Vec<ItemIndex> {
    let items = &resolution.inventory.items;
    let get_source = |item: ItemIndex| items[item].provenance.as_ref()?.get_source();
    items.indices().filter(|&item| get_source(item) == Some(source)).collect()
}

/// The mode that the manifest assigns, before any fallback.
pub fn get_requested_mode(decision: &Decision) -> Mode {
    decision.rejected_mode.as_ref().map_or(decision.get_reported_mode(), |(mode, _)| *mode)
}

fn get_exception_mode(decision: &Decision) -> Option<Mode> {
    decision.exception.as_ref()?.mode
}

fn get_group_mode(group: &Group) -> Option<Mode> {
    group.mode.as_ref().map(|mode| mode.value)
}
