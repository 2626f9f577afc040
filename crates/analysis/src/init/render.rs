//! Renders the initial manifest. External text is escaped with `quote_string` or `quote_if_needed`,
//! in comments too.

use skillc_core::item::ItemIndex;
use std::collections::BTreeSet;

use skillc_core::sources::url;
use skillc_manifest as manifest;
use skillc_manifest::{DEFAULT_STUB, Location, quote_if_needed, quote_string};
use skillc_text::format::format_count;
use skillc_text::grouping::{GlobBuilder, escape_glob};

use super::draft::{DraftGroup, GroupMembers, ManifestDraft};
use super::exceptions::Exception;
use super::inputs::InitInputs;
use super::installers::Upstream;
use super::names::NameAllocator;
use super::text_compiler::format_managed_nodes;

const MAX_LINE_WIDTH: usize = 100;

const HEADER_COMMENT: &str = "\
// How each skill reaches your coding agents. Edit freely, then run `skillc plan`.
// Modes: resident (listed in full), lazy (unlisted, and found through a stub that stands for many),
// name-only, manual (you type /name), pointer, inline and off.
";

const LAZY_EXAMPLE: &str = "\
// Every skill stays as it is. To list one stub for a family of skills, and one for all the others:
// group documents mode=lazy { skills \"pdf-*\" \"slides-*\" }
// default mode=lazy
";

const SOURCE_EXAMPLE: &str = "\
// To install skills from a repository, pinned in skills.lock:
// source team git=\"owner/repo\"
";

pub(super) fn render_manifest(inputs: &InitInputs, draft: &ManifestDraft) -> String {
    let parts = [
        HEADER_COMMENT.to_owned(),
        format_managed_nodes(inputs.get_workspace()) + &render_library(inputs),
        render_grant_reads(draft),
        render_budget(draft),
        render_groups(inputs, draft),
        render_exceptions(inputs, draft),
        render_scopes(inputs, draft),
        render_sources(inputs),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn render_library(inputs: &InitInputs) -> String {
    inputs.dotfiles.iter().map(|dotfiles| dotfiles.render_nodes(inputs.get_workspace())).collect()
}

fn render_grant_reads(draft: &ManifestDraft) -> String {
    if draft.read_only_settings.is_empty() {
        return String::new();
    }
    "// A client's settings file is read-only. `skillc plan` prints the entries to add to its source.\n\
     grant-reads #false\n"
        .to_owned()
}

fn render_budget(draft: &ManifestDraft) -> String {
    draft.catalogue_tokens.map_or_else(String::new, |tokens| {
        format!(
            "// A budget is met by shortening descriptions; the skills' own files never change.\n\
             budget {{ catalogue tokens={tokens} }}\n"
        )
    })
}

fn render_groups(inputs: &InitInputs, draft: &ManifestDraft) -> String {
    if !draft.hides_items {
        return LAZY_EXAMPLE.to_owned();
    }
    let mut names = NameAllocator(inputs.list_reserved_names());
    names.0.extend(draft.groups.iter().map(|group| group.name.clone()));
    let globs = GlobBuilder::from_names(inputs.skills.iter().map(|skill| &*skill.name).collect());
    let render_skill_group = |name: &str, members: &[usize]| {
        let members: Vec<&str> =
            members.iter().map(|&member| &*inputs.skills[member].name).collect();
        let patterns = globs.build_patterns(&members);
        let lists = [("skills", patterns.include), ("exclude", patterns.exclude)];
        render_lazy_group(name, &lists, &format_count(members.len(), "skill"))
    };
    let render_group = |DraftGroup { name, members }: &DraftGroup| match members {
        GroupMembers::Skills(skills) => render_skill_group(name, skills),
        GroupMembers::Plugin(plugin) => {
            let suite = &inputs.plugins[*plugin];
            let lists = [("plugins", vec![escape_glob(&suite.manifest_name)])];
            render_lazy_group(name, &lists, &format_count(suite.items.len(), "item"))
        }
    };
    let mut groups: String = draft.groups.iter().map(render_group).collect();
    groups += &render_kind_group(inputs, draft, &mut names);
    if !groups.is_empty() {
        groups = format!(
            "// Each stub is described from its members, unless you give the group a `description`.\n{groups}\n"
        );
    }
    let others = if draft.groups.is_empty() { "Every skill" } else { "Every other skill" };
    if !inputs.list_occupied_names().contains(DEFAULT_STUB) {
        return format!(
            "{groups}// {others}, also one installed later, is found by searching from the stub `{DEFAULT_STUB}`.\n\
             default mode=lazy\n"
        );
    }
    let ungrouped = draft.list_ungrouped_skills(inputs);
    let exceptions = draft.list_exceptions(inputs);
    let is_lazy = |&skill: &usize| {
        draft.is_lazy(inputs, skill) && !exceptions.contains_key(&inputs.skills[skill].item_index)
    };
    if ungrouped.iter().any(is_lazy) {
        groups += &format!(
            "// {others}. `default mode=lazy` needs the name `{DEFAULT_STUB}`, which is in use.\n"
        );
        groups += &render_skill_group(&names.allocate_name("other-skills"), &ungrouped);
    }
    groups
}

/// Renders the group of the agents and commands that no plugin's group has, if they are lazy.
fn render_kind_group(
    inputs: &InitInputs,
    draft: &ManifestDraft,
    names: &mut NameAllocator,
) -> String {
    let [grouped_plugins, _] = draft.partition_plugins(inputs);
    let (mut nodes, mut excluded) = (Vec::new(), BTreeSet::new());
    for &kind in &draft.lazy_kinds {
        let mut patterns = Vec::from_iter(inputs.has_root_item(kind).then(|| "*".to_owned()));
        if !draft.list_ungrouped_plugin_items(inputs, kind).is_empty() {
            patterns.push("*:*".to_owned());
            let has_kind = |item: &ItemIndex| inputs.get_item_id(*item).kind == kind;
            let suites = grouped_plugins.iter().filter(|suite| suite.items.iter().any(has_kind));
            excluded.extend(suites.map(|suite| format!("{}:*", escape_glob(&suite.name))));
        }
        nodes.extend((!patterns.is_empty()).then(|| (format!("{kind}s"), patterns)));
    }
    if nodes.is_empty() {
        return String::new();
    }
    let mut lists: Vec<_> =
        nodes.iter().map(|(node, patterns)| (&**node, patterns.clone())).collect();
    let name = Vec::from_iter(lists.iter().map(|(node, _)| *node)).join("-and-");
    lists.push(("exclude", Vec::from_iter(excluded)));
    render_lazy_group(&names.allocate_name(&name), &lists, "")
}

/// Renders a group with one child node for each non-empty list, on one line if that fits.
fn render_lazy_group(name: &str, lists: &[(&str, Vec<String>)], comment: &str) -> String {
    let head = format!("group {} mode=lazy", quote_if_needed(name));
    let comment = if comment.is_empty() { String::new() } else { format!(" // {comment}") };
    let body: String =
        lists.iter().map(|(node, values)| render_list(&format!("    {node}"), values)).collect();
    let nodes: Vec<_> = body.lines().map(str::trim_start).collect();
    let single_line = format!("{head} {{ {} }}{comment}\n", nodes.join("; "));
    if single_line.len() <= MAX_LINE_WIDTH {
        single_line
    } else {
        format!("{head} {{{comment}\n{body}}}\n")
    }
}

fn render_exceptions(inputs: &InitInputs, draft: &ManifestDraft) -> String {
    let mut exceptions = Vec::from_iter(draft.list_exceptions(inputs));
    exceptions.sort_by_key(|(_, exception)| exception.mode);
    let mut lines = String::new();
    if draft.hides_items && inputs.usage_patterns.conversation_count == 0 {
        lines += "// A lazy skill takes one more request to open. List those that you use daily in full:\n\
                  // exception NAME mode=resident\n";
    }
    for (item, Exception { mode, reason }) in exceptions {
        let name = quote_if_needed(&inputs.all_lazy.inventory.items[item].id.name);
        let reason = skillc_text::escape_inline(&reason);
        let reason = quote_string(&skillc_text::truncate_description(&reason, 200));
        lines += &format!("exception {name} mode={mode} reason={reason}\n");
    }
    lines
}

fn render_scopes(inputs: &InitInputs, draft: &ManifestDraft) -> String {
    let render_scope = |(directory, skills): (_, BTreeSet<ItemIndex>)| {
        let names: Vec<_> =
            skills.iter().map(|&item| inputs.get_item_id(item).name.to_string()).collect();
        let directory = quote_string(&inputs.get_workspace().format_path(directory));
        format!(
            "scope {directory} {{ // only ever used here\n{}}}\n",
            render_list("    use", &names)
        )
    };
    draft.compute_scopes(inputs).into_iter().map(render_scope).collect::<Vec<_>>().join("\n")
}

fn render_sources(inputs: &InitInputs) -> String {
    let mut names = NameAllocator(BTreeSet::new());
    let render_source = |(Upstream { git, rev, path }, skills): (Upstream, BTreeSet<&str>)| {
        let name =
            url::derive_default_name(&Location::Git { url: git.clone(), rev: None, path: None });
        let properties = [("git", Some(git)), ("rev", rev), ("path", path)].into_iter();
        let properties: String = properties
            .filter_map(|(key, value)| Some(format!(" {key}={}", quote_string(&value?))))
            .collect();
        // Use literal names: a glob would also select skills of the repository that are not
        // installed.
        let skill_patterns: Vec<_> = skills.into_iter().map(escape_glob).collect();
        let node = format!(
            "source {}{properties} {{\n{}}}\n",
            quote_if_needed(&names.allocate_name(&name)),
            render_list("    skills", &skill_patterns)
        );
        manifest::parse_manifest(&node).ok()?;
        Some(node.lines().map(|line| format!("// {line}\n")).collect::<String>())
    };
    let upstreams =
        inputs.installer_lock.group_by_upstream(inputs.skills.iter().map(|skill| &*skill.name));
    let nodes: String = upstreams.into_iter().filter_map(render_source).collect();
    match nodes.as_str() {
        "" if inputs.skills.is_empty() => SOURCE_EXAMPLE.to_owned(),
        "" => nodes,
        _ => format!(
            "// Installed with `npx skills`. Uncomment a source to pin it, and to restore it on other machines.\n{nodes}"
        ),
    }
}

/// Renders `values` quoted and wrapped at `MAX_LINE_WIDTH`, starting each line with `line_prefix`.
fn render_list(line_prefix: &str, values: &[String]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for value in values.iter().map(|value| quote_string(value)) {
        match lines.last_mut().filter(|line| line.len() + value.len() < MAX_LINE_WIDTH) {
            Some(line) => *line += &format!(" {value}"),
            None => lines.push(format!("{line_prefix} {value}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
