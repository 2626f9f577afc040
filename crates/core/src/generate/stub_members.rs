//! The members of a text group as generated text shows them, and the description of its stub.

use crate::scan::ItemCopy;
use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use oxc_index::IndexVec;
use serde::Serialize;
use skillc_harness::{Harness, ItemKind};
use skillc_text::{Member, Summary, escape_inline, truncate_description};

use crate::context::CompileContext;
use crate::item::{ItemIndex, SKILL_FILE};
use crate::layout::ItemLayout;
use crate::placement::find_substitute;
use crate::resolve::{Resolution, TextGroup};
use crate::workspace::{RootIndex, RootRole, Workspace};

/// Maximum length of a stub's complete entry in a listing.
const MAX_ENTRY_CHARS: usize = 400;

/// A group member as it appears in generated text.
#[derive(Clone)]
pub(crate) struct StubMember {
    /// `None` for a plugin's item or a nested skill.
    pub item: Option<ItemIndex>,
    pub kind: ItemKind,
    /// Whether it stays in its root, where a harness may still invoke it by `name`.
    pub is_installed: bool,
    pub name: String,
    pub description: String,
    pub document: Utf8PathBuf,
    /// Indexes of the roots that provide the member; for a plugin's, the root that gets its stub.
    pub root_indexes: Vec<RootIndex>,
    pub plugin_access: Option<PluginAccess>,
}

/// How the model reaches a plugin's item.
#[derive(Clone)]
pub(crate) struct PluginAccess {
    /// The only harness that has the item.
    pub harness: &'static Harness,
    /// `None` if the item is invoked by name.
    pub stable_path: Option<Utf8PathBuf>,
}

#[derive(Serialize)]
pub(crate) struct MemberContext {
    name: String,
    description: String,
    /// Empty for a plugin's item that is invoked by name.
    pub path: String,
    kind: ItemKind,
    #[serde(rename = "installed")]
    pub is_installed: bool,
    /// Whether `path` equals `<library>/<name>/SKILL.md`.
    #[serde(rename = "in_library")]
    pub is_in_library: bool,
}

/// Returns everything that the stub of `text_group` lists: its members, and their nested skills.
pub(crate) fn list_stub_members(
    context: &CompileContext,
    resolution: &Resolution,
    text_group: &TextGroup,
    layout: &IndexVec<ItemIndex, ItemLayout>,
) -> Vec<StubMember> {
    let mut members = list_members(context, resolution, text_group, Some(layout));
    members.extend(list_nested_skills(resolution, text_group, layout));
    members
}

/// Returns the skills nested inside the members, which a recursively scanning harness listed before
/// the members became lazy.
fn list_nested_skills<'a>(
    resolution: &'a Resolution,
    text_group: &'a TextGroup,
    layout: &'a IndexVec<ItemIndex, ItemLayout>,
) -> impl Iterator<Item = StubMember> + 'a {
    let copies = text_group.members.iter().filter_map(|&index| {
        let item = &resolution.inventory.items[index];
        let copy = resolution.get_selected_copy(index)?;
        let directory = layout[index].path.as_deref().unwrap_or(&item.library_path);
        Some((&item.id, copy, directory, &layout[index].root_indexes))
    });
    copies.flat_map(move |(id, copy, directory, root_indexes)| {
        // A nested skill that is also symlinked into a root is a separate item with its own mode.
        let uninstalled_skills = copy.content.nested_skills.iter().filter(|(path, _)| {
            path.file_name().and_then(|name| resolution.inventory.find_skill_index(name)).is_none()
        });
        uninstalled_skills.map(move |(path, description)| StubMember {
            item: None,
            kind: ItemKind::Skill,
            is_installed: false,
            name: format!("{}/{path}", id.name),
            description: description.clone(),
            document: directory.join(path).join(SKILL_FILE),
            root_indexes: root_indexes.clone(),
            plugin_access: None,
        })
    })
}

/// Returns the group's explicit description, or else a summary of its members of at most `limit`
/// characters.
pub(crate) fn build_description(
    context: &CompileContext,
    resolution: &Resolution,
    text_group: &TextGroup,
    limit: Option<usize>,
) -> String {
    if let Some(explicit_description) = text_group.written_description.as_deref() {
        return explicit_description.to_owned();
    }
    let is_catch_all = text_group.group.is_none();
    let summary = text_group.summary.get_or_init(|| {
        let mut members = list_members(context, resolution, text_group, None);
        // Several harnesses may have the same plugin.
        members
            .dedup_by(|a, b| a.plugin_access.is_some() && (a.kind, &a.name) == (b.kind, &b.name));
        let text_members: Vec<_> = members.iter().map(StubMember::as_text_member).collect();
        let summary = match is_catch_all && members.len() > 1 {
            true => Summary::for_catch_all(&text_members),
            false => Summary::new(&text_group.name, &text_members),
        };
        let kinds: BTreeSet<_> = members.iter().map(|member| member.kind).collect();
        summary.with_kinds(
            kinds.iter().map(ItemKind::to_string).collect::<Vec<_>>().iter().map(String::as_str),
        )
    });
    // The summary of several unrelated members limits its own length.
    let max_chars = match is_catch_all && text_group.members.len() > 1 {
        true => usize::MAX,
        false => MAX_ENTRY_CHARS - "- : \n".len() - text_group.name.len(),
    };
    summary.render_description(limit.map_or(max_chars, |limit| limit.min(max_chars)))
}

pub(crate) fn list_members(
    context: &CompileContext,
    resolution: &Resolution,
    text_group: &TextGroup,
    layout: Option<&IndexVec<ItemIndex, ItemLayout>>,
) -> Vec<StubMember> {
    let mut members = Vec::with_capacity(text_group.members.len());
    for &index in &text_group.members {
        match resolution.inventory.items[index].is_from_plugin() {
            true => members.extend(list_plugin_members(context.workspace, resolution, index)),
            false => members.extend(StubMember::from_item(context, resolution, index, layout)),
        }
    }
    members
}

/// Returns one member for each plugin that provides item `index`. If any of them is loaded outside
/// the scopes, the others are omitted.
fn list_plugin_members(
    workspace: &Workspace,
    resolution: &Resolution,
    index: ItemIndex,
) -> Vec<StubMember> {
    let item = &resolution.inventory.items[index];
    let origins = item.plugin_origins.iter().zip(&item.copies).filter(|(origin, _)| {
        resolution.is_plugin_loaded(origin.plugin_index) || !resolution.is_item_loaded(index)
    });
    let build_member = |(&origin, copy): (_, &ItemCopy)| {
        let (installed, plugin_item) = resolution.inventory.get_plugin_item(origin);
        let description = resolution.get_written_description(index).map(|(text, _)| text);
        StubMember {
            item: None,
            kind: item.id.kind,
            is_installed: plugin_item.stable_path.is_none(),
            name: item.id.name.to_string(),
            description: description.unwrap_or(&copy.content.frontmatter.description).to_owned(),
            document: copy.document.get_path().to_owned(),
            root_indexes: Vec::from_iter(find_least_shared_root(workspace, installed.harness)),
            plugin_access: Some(PluginAccess {
                harness: installed.harness,
                stable_path: plugin_item.stable_path.clone(),
            }),
        }
    };
    origins.map(build_member).collect()
}

/// Returns the managed skill root of `harness` that the fewest other harnesses read.
fn find_least_shared_root(workspace: &Workspace, harness: &'static Harness) -> Option<RootIndex> {
    let roots = workspace.roots.iter_enumerated().filter(|&(index, root)| {
        root.kind == ItemKind::Skill
            && root.role == RootRole::Managed
            && workspace.is_any_root_read_by(&[index], harness)
    });
    roots.map(|(index, _)| index).min_by_key(|&index| workspace.iter_managed_readers(index).count())
}

impl StubMember {
    /// `None` if item `index` is missing.
    pub fn from_item(
        context: &CompileContext,
        resolution: &Resolution,
        index: ItemIndex,
        layout: Option<&IndexVec<ItemIndex, ItemLayout>>,
    ) -> Option<Self> {
        let item = &resolution.inventory.items[index];
        let explicit_description =
            resolution.get_written_description(index).map(|(text, _)| text.to_owned());
        let copy = resolution.get_selected_copy(index)?;
        let is_installed = resolution.decisions[index].is_lazy_in_place;
        // A harness knows an agent only by the name in its frontmatter.
        let agent_name =
            copy.content.frontmatter.name.clone().filter(|_| item.id.kind == ItemKind::Agent);
        let path =
            layout.and_then(|layout| layout[index].path.as_deref()).unwrap_or(&item.library_path);
        let get_document = || {
            if item.id.kind == ItemKind::Skill { path.join(SKILL_FILE) } else { path.to_owned() }
        };
        Some(Self {
            item: Some(index),
            kind: item.id.kind,
            is_installed,
            name: agent_name.unwrap_or_else(|| item.id.name.to_string()),
            description: explicit_description
                .unwrap_or_else(|| copy.content.frontmatter.description.clone()),
            document: find_substitute(context, resolution, index).unwrap_or_else(get_document),
            root_indexes: layout
                .map(|layout| layout[index].root_indexes.clone())
                .unwrap_or_default(),
            plugin_access: None,
        })
    }

    /// Whether `harness` listed it before it was hidden.
    pub fn is_visible_to(&self, workspace: &Workspace, harness: &'static Harness) -> bool {
        match &self.plugin_access {
            Some(access) => access.harness == harness,
            None => workspace.is_any_root_read_by(&self.root_indexes, harness),
        }
    }

    /// The path of its document in generated text; `None` if it can only be invoked by name.
    pub fn get_public_path(&self) -> Option<&Utf8Path> {
        self.plugin_access
            .as_ref()
            .map_or(Some(&self.document), |access| access.stable_path.as_deref())
    }

    pub fn as_text_member(&self) -> Member<'_> {
        // A plugin's prefix adds nothing to a name that repeats one of its words.
        let unqualified = self.name.split_once(':').filter(|(prefix, name)| {
            self.plugin_access.is_some()
                && prefix.split('-').any(|word| name.split('-').any(|other| other == word))
        });
        let name = unqualified.map_or(&*self.name, |(_, name)| name);
        Member { name, description: &self.description }
    }

    pub fn to_context(&self, context: &CompileContext, max_chars: usize) -> MemberContext {
        let name = escape_inline(&self.name);
        MemberContext {
            kind: self.kind,
            is_installed: self.is_installed,
            is_in_library: self.document == context.workspace.library.join(&name).join(SKILL_FILE),
            description: escape_inline(&truncate_description(&self.description, max_chars)),
            path: self.get_public_path().map_or_else(String::new, |path| {
                escape_inline(&context.workspace.format_path_for_agent(path))
            }),
            name,
        }
    }
}
