//! Discovery of Claude Code's skills, commands and agents.

use std::collections::HashSet;

use camino::Utf8Path;

use super::config::Config;
use super::item::DiscoveredItem;
use super::paths::{find_commands, find_markdown_files};
use super::plugin::{self, PluginPackage};
use crate::kind::ItemKind;
use crate::listing::collation::sort_by_collation;
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;

/// Returns the skills and commands in listing order, and the agents in ascending order of
/// precedence.
pub(super) fn discover_items<'a>(
    context: &ListingContext<'a>,
    config: &Config,
) -> (Vec<DiscoveredItem<'a>>, Vec<DiscoveredItem<'a>>) {
    let (mut skills, command_roots, mut agent_roots, packages);
    if let Some(candidate) = &context.candidate {
        packages = Vec::from_iter(
            candidate
                .directory
                .as_ref()
                .and_then(|directory| PluginPackage::load_standalone(directory, "offer")),
        );
        let clone_unless_plugin = |paths: &[VisitedPath<'a>]| {
            if packages.is_empty() { paths.to_vec() } else { Vec::new() }
        };
        let plugin_skills = packages.iter().flat_map(|package| package.list_items(ItemKind::Skill));
        let plugin_paths: HashSet<_> =
            plugin_skills.map(|item| item.file.get_canonical_path().to_owned()).collect();
        skills = candidate.skills.clone();
        skills.retain(|file| !plugin_paths.contains(file.get_canonical_path()));
        sort_by_collation(&mut skills, VisitedPath::get_item_name);
        (command_roots, agent_roots) = (
            clone_unless_plugin(&candidate.command_directories),
            clone_unless_plugin(&candidate.agent_directories),
        );
    } else {
        let directories: Vec<VisitedPath> =
            list_roots(context, ItemKind::Skill).iter().flat_map(list_skill_directories).collect();
        let installed =
            plugin::list_installed(context, config).into_iter().filter(|package| package.enabled);
        let standalone_plugins = directories
            .iter()
            .filter_map(|directory| PluginPackage::load_standalone(directory, "skills-dir"));
        let standalone_plugins = standalone_plugins
            .filter(|package| config.enabled_plugins.get(&package.id) != Some(&false.into()));
        packages = installed.chain(standalone_plugins).collect();
        skills = directories.iter().filter_map(VisitedPath::find_skill_file).collect();
        (command_roots, agent_roots) =
            (list_roots(context, ItemKind::Command), list_roots(context, ItemKind::Agent));
        // A project agent overrides a user agent, and one nearer to the working directory overrides
        // a farther one.
        let global_roots = context.list_global_roots(ItemKind::Agent);
        agent_roots.reverse();
        agent_roots.sort_by_key(|root| !global_roots.contains(&root.path));
    }

    let make_item_builder =
        |kind| move |(name, file)| DiscoveredItem { name, kind, file, plugin: None };
    let mut commands: Vec<_> = command_roots.iter().flat_map(find_commands).collect();
    sort_by_collation(&mut commands, |(name, _)| name);
    let skills = skills.into_iter().map(|file| (file.get_item_name().to_owned(), file));
    let mut items: Vec<DiscoveredItem> = skills
        .map(make_item_builder(ItemKind::Skill))
        .chain(commands.into_iter().map(make_item_builder(ItemKind::Command)))
        .collect();
    let mut canonical_paths = HashSet::new();
    items.retain(|item| canonical_paths.insert(item.file.get_canonical_path().as_str().to_owned()));
    let is_left_out = |item: &DiscoveredItem| {
        let is_same_file =
            |file: &VisitedPath| file.get_canonical_path() == item.file.get_canonical_path();
        let candidate = context.candidate.as_ref().filter(|_| item.kind == ItemKind::Skill);
        candidate.is_some_and(|candidate| !candidate.skills.iter().any(is_same_file))
    };
    for kind in [ItemKind::Command, ItemKind::Skill] {
        let plugin_items = packages.iter().flat_map(|package| package.list_items(kind));
        let plugin_items = plugin_items.filter(|item| !is_left_out(item));
        items.extend(
            plugin_items
                .filter(|item| !canonical_paths.contains(item.file.get_canonical_path().as_str())),
        );
    }

    let mut agents: Vec<DiscoveredItem> =
        packages.iter().flat_map(|package| package.list_items(ItemKind::Agent)).collect();
    agents.extend(
        agent_roots
            .iter()
            .flat_map(|root| find_markdown_files(root, false))
            .map(make_item_builder(ItemKind::Agent)),
    );
    (items, agents)
}

/// Returns the subdirectories of `root` in listing order.
fn list_skill_directories<'a>(root: &VisitedPath<'a>) -> Vec<VisitedPath<'a>> {
    let mut directories = root.list_root_subdirectories();
    directories.retain(|directory| directory.get_name() != "synced");
    sort_by_collation(&mut directories, VisitedPath::get_name);
    directories
}

/// Returns the user's root for `kind`, then the project roots from the working directory upwards.
fn list_roots<'a>(context: &ListingContext<'a>, kind: ItemKind) -> Vec<VisitedPath<'a>> {
    let home = context.open_path(&context.env.home);
    let is_home = |directory: &Utf8Path| {
        home.as_ref().is_some_and(|home| home.get_canonical_path() == directory)
    };
    let open_project_root = |directory: &Utf8Path| {
        context.open_path(directory.join(context.harness.list_project_roots(kind)[0]))
    };
    let mut roots: Vec<VisitedPath> =
        context.list_global_roots(kind).iter().filter_map(|root| context.open_path(root)).collect();
    roots.extend(
        context
            .list_ancestors_to_git_root()
            .into_iter()
            .take_while(|directory| !is_home(directory))
            .filter_map(open_project_root),
    );
    if context.find_git_root().and_then(open_project_root).is_none() {
        roots
            .extend(context.find_main_checkout().and_then(|checkout| open_project_root(&checkout)));
    }
    roots
}
