//! Computes the directories that each harness needs a read grant for, so that hidden skills open
//! without a permission prompt.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::FileType;
use skillc_harness::settings::SettingRequest;
use skillc_harness::{Harness, ItemKind};
use skillc_manifest::Mode;

use crate::context::CompileContext;
use crate::file_tree::is_ignored_name;
use crate::item::{ItemIndex, SKILL_FILE};
use crate::layout::Layout;
use crate::marker::MARKER_FILE;
use crate::placement::{
    LinkedDocument, find_linked_document, find_substitute, is_manual_by_unlisting,
};
use crate::plan::PlanBuilder;
use crate::resolve::Resolution;
use crate::workspace::{RootIndex, RootRole};

#[derive(Default)]
pub(super) struct Grants {
    /// Canonical paths of the directories to grant.
    pub directories: BTreeSet<Utf8PathBuf>,
    /// Real files, in directories that hold more than skills.
    pub files: BTreeSet<Utf8PathBuf>,
    /// Directories of generated files that are read only after their skill is loaded.
    pub generated_directories: BTreeSet<Utf8PathBuf>,
    /// Roots that contain symlinks into the granted directories, under the paths that the harness
    /// uses.
    pub roots: BTreeSet<Utf8PathBuf>,
}

pub(super) fn compute_grants(
    context: &CompileContext,
    resolution: &Resolution,
    layout: &Layout,
    builder: &PlanBuilder,
    harness: &'static Harness,
) -> Grants {
    let mut collector = GrantCollector {
        context,
        resolution,
        layout,
        builder,
        harness,
        grants: Grants::default(),
        reads_library: false,
        visited_items: BTreeSet::new(),
    };
    let checks_symlink_path = |root: &Utf8Path| {
        let settings = harness.build_settings(
            SettingRequest::ReadSymlinkRoot(root),
            context.workspace.get_settings_layer(),
            &builder.projected,
            &context.workspace.env,
        );
        settings.is_some_and(|settings| !settings.is_empty())
    };
    collector.collect_text_group_grants();
    collector.grants.directories.extend(layout.search_indexes.get(harness).cloned());
    if context.workspace.is_project() {
        // A project's settings are committed, so they grant nothing outside it. Most harnesses need
        // no setting for the rest.
        let mut directories = collector.grants.directories;
        directories.extend(collector.reads_library.then(|| context.workspace.library.clone()));
        directories.retain(|path| path.starts_with(&context.workspace.directories.base_directory));
        return Grants { directories: remove_nested(&directories), ..Grants::default() };
    }
    let checks_symlink_path = checks_symlink_path(&context.workspace.library);
    for (index, item_layout) in layout.items.iter_enumerated() {
        let is_scoped = !resolution.decisions[index].mode.is_installed();
        // Such a harness gets no access to a skill's directory by loading the skill.
        let needs_anchor = harness.needs_grant_anchor() && item_layout.is_in_library();
        if resolution.inventory.items[index].id.kind == ItemKind::Skill
            && (item_layout.overlay_spec.is_some()
                || needs_anchor
                || (is_scoped && checks_symlink_path))
        {
            collector.collect_installed_grants(index);
        }
        if is_manual_by_unlisting(context.workspace, resolution, harness, index) {
            collector.collect_unlisted_grants(index);
        }
    }
    collector
        .grants
        .directories
        .extend(collector.reads_library.then(|| context.workspace.library.clone()));
    collector.grants.directories = remove_nested(&collector.grants.directories);
    collector.grants
}

struct GrantCollector<'n> {
    context: &'n CompileContext<'n>,
    resolution: &'n Resolution,
    layout: &'n Layout,
    builder: &'n PlanBuilder<'n>,
    harness: &'static Harness,
    grants: Grants,
    reads_library: bool,
    visited_items: BTreeSet<ItemIndex>,
}

impl GrantCollector<'_> {
    fn is_root_read(&self, root: RootIndex) -> bool {
        self.context.workspace.is_any_root_read_by(&[root], self.harness)
    }

    fn collect_text_group_grants(&mut self) {
        let (context, resolution, layout) = (self.context, self.resolution, self.layout);
        for (text_group, scope) in resolution.list_text_groups() {
            let is_scoped = scope.is_some();
            let entries =
                layout.stubs.get(&text_group.name).filter(|_| text_group.mode == Mode::Lazy);
            let stub = entries.into_iter().flatten().find(|entry| {
                context.workspace.find_root_index(entry).is_some_and(|root| self.is_root_read(root))
            });
            if let Some(index) =
                stub.and_then(|stub| self.builder.projected.resolve_entry(&stub.join("index")))
            {
                let directory = if context.workspace.installs_copies {
                    index.get_path().to_owned()
                } else {
                    context.workspace.get_stubs_directory()
                };
                self.grants.generated_directories.insert(directory);
            }
            let is_exposed = stub.is_some() || (is_scoped && text_group.mode != Mode::Lazy);
            for &item in &text_group.members {
                if resolution.inventory.items[item].is_from_plugin() {
                    self.collect_plugin_grants(item);
                } else if resolution.decisions[item].is_lazy_in_place {
                    self.collect_unlisted_grants(item);
                } else if (text_group.mode != Mode::Inline || self.has_supporting_files(item))
                    && (is_exposed
                        || layout.items[item]
                            .root_indexes
                            .iter()
                            .any(|&root| self.is_root_read(root)))
                {
                    self.collect_library_grants(item);
                    let external_document = find_substitute(context, resolution, item);
                    self.grants
                        .directories
                        .extend(external_document.and_then(|file| Some(file.parent()?.to_owned())));
                }
            }
        }
    }

    fn collect_plugin_grants(&mut self, index: ItemIndex) {
        let inventory = &self.resolution.inventory;
        for origin in &inventory.items[index].plugin_origins {
            let installed = &inventory.plugins[origin.plugin_index];
            let directory = installed
                .plugin
                .grant_directory
                .as_ref()
                .filter(|_| installed.harness == self.harness);
            self.grants
                .directories
                .extend(directory.map(|path| self.builder.projected.resolve_path(path)));
        }
    }

    /// Adds the grants for the unlisted item `index`, if the harness must read it as a file.
    fn collect_unlisted_grants(&mut self, index: ItemIndex) {
        let (workspace, item_layout) = (self.context.workspace, &self.layout.items[index]);
        let copy = self.resolution.get_selected_copy(index);
        let has_nested_skills = copy.is_some_and(|copy| !copy.content.nested_skills.is_empty());
        if (self.harness.invokes_unlisted_items() && !has_nested_skills)
            || !workspace.is_any_root_read_by(&item_layout.root_indexes, self.harness)
        {
            return;
        }
        let substitute = find_substitute(self.context, self.resolution, index);
        self.grants.directories.extend(substitute.and_then(|file| Some(file.parent()?.to_owned())));
        if item_layout.is_in_library() {
            self.collect_library_grants(index);
        } else if let Some(path) = &item_layout.path {
            // A root holds only skills, so one grant covers all that are unlisted there.
            let root = workspace.find_global_root(path).map(|root| root.path.as_path());
            self.grants.directories.insert(root.unwrap_or(path).to_owned());
        }
    }

    /// Adds the grants for item `index` installed as an overlay or a scope symlink. The harness
    /// loads its `SKILL.md`, but reads its other files through symlinks.
    fn collect_installed_grants(&mut self, index: ItemIndex) {
        let (workspace, item_layout) = (self.context.workspace, &self.layout.items[index]);
        let roots = item_layout.entries.iter().filter_map(|entry| workspace.find_root_index(entry));
        let roots: Vec<RootIndex> = roots
            .filter(|&root| {
                self.is_root_read(root) && workspace.roots[root].role != RootRole::Foreign
            })
            .collect();
        let has_rewrites = item_layout
            .overlay_spec
            .as_ref()
            .is_some_and(|overlay_spec| !overlay_spec.rewritten_siblings.is_empty());
        let follows_symlinks = !workspace.installs_copies && self.harness.checks_symlink_targets();
        if roots.is_empty()
            || !(has_rewrites || (follows_symlinks && self.has_supporting_files(index)))
        {
            return;
        }
        self.collect_library_grants(index);
        if follows_symlinks {
            let harness_roots = self.harness.list_global_roots(ItemKind::Skill, &workspace.env);
            for root in roots.into_iter().map(|root| &workspace.roots[root]) {
                let aliases = root
                    .aliases
                    .iter()
                    .filter(|alias| root.role == RootRole::Scope || harness_roots.contains(alias));
                self.grants.roots.extend(aliases.cloned());
            }
            let directory = self.builder.projected.resolve_entry(
                &workspace.get_overlay_directory(&self.resolution.inventory.items[index].id),
            );
            let is_generated = |part: &skillc_disk::FsEntry| {
                part.get_file_type() != FileType::Symlink
                    && ![SKILL_FILE, MARKER_FILE].contains(&part.get_name())
                    && !is_ignored_name(part.get_name())
            };
            if directory.is_some_and(|directory| directory.list_children().iter().any(is_generated))
            {
                self.grants
                    .generated_directories
                    .insert(workspace.get_overlays_directory(ItemKind::Skill));
            }
        }
    }

    fn has_supporting_files(&self, index: ItemIndex) -> bool {
        let copy = self.resolution.get_selected_copy(index);
        copy.is_some_and(|copy| {
            let children = copy.canonical.list_children();
            children.iter().filter(|child| !is_ignored_name(child.get_name())).count() > 1
                || !copy.content.siblings.is_empty()
        })
    }

    /// Adds the library, and every directory outside it that a read of item `index` or its siblings
    /// can resolve to.
    fn collect_library_grants(&mut self, index: ItemIndex) {
        let (context, resolution, snapshot) =
            (self.context, self.resolution, &self.builder.projected);
        self.reads_library = true;
        let mut pending = Vec::from_iter(self.harness.checks_symlink_targets().then_some(index));
        while let Some(index) = pending.pop() {
            let item = &resolution.inventory.items[index];
            let Some(copy) =
                resolution.get_selected_copy(index).filter(|_| self.visited_items.insert(index))
            else {
                continue;
            };
            let library_path = &item.library_path;
            let siblings = copy.content.list_sibling_names();
            pending.extend(
                siblings.iter().filter_map(|name| resolution.inventory.find_skill_index(name)),
            );
            match find_linked_document(context, resolution, index) {
                Some(LinkedDocument::InSkillDirectory(target)) => {
                    self.grants.directories.extend(target.parent().map(Utf8Path::to_owned));
                }
                Some(LinkedDocument::AmongOtherFiles(target)) => {
                    let links = copy.content.external_symlinks.iter();
                    let files =
                        links.filter_map(|link| snapshot.resolve_entry(&library_path.join(link)));
                    let files = files.filter(|file| {
                        file.get_file_type() == FileType::File
                            && target
                                .parent()
                                .is_some_and(|parent| file.get_path().starts_with(parent))
                    });
                    self.grants.files.extend(files.map(|file| file.get_path().to_owned()));
                }
                None => {}
            }
            let directories = siblings
                .iter()
                .map(|name| context.workspace.library.join(name))
                .chain([library_path.to_path_buf()]);
            let directories = directories.filter_map(|path| snapshot.resolve_entry(&path));
            let external_directories = directories.filter(|canonical| {
                canonical.get_file_type() == FileType::Directory
                    && !canonical.get_path().starts_with(&context.workspace.library)
            });
            self.grants
                .directories
                .extend(external_directories.map(|canonical| canonical.get_path().to_owned()));
        }
    }
}

/// The `directories` that are not inside another of them.
fn remove_nested(directories: &BTreeSet<Utf8PathBuf>) -> BTreeSet<Utf8PathBuf> {
    directories
        .iter()
        .filter(|path| !path.ancestors().skip(1).any(|ancestor| directories.contains(ancestor)))
        .cloned()
        .collect()
}
