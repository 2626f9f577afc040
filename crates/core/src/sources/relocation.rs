//! Rewrites the paths that lead out of a fetched skill, so that they work in the flat library.
//!
//! A commit divides into skills, the directories above them, and shared entries, which are all
//! other children of those directories. A path into a skill or a shared entry becomes
//! `../NAME/...`. The result depends on the commit, and not on which skills are selected.

use std::cell::LazyCell;
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::{FxHashMap, FxHashSet};
use skillc_disk::git::GitEntry;
use skillc_disk::{FsEntry, Snapshot};
use skillc_harness::MAX_DOCUMENT_BYTES;
use skillc_manifest::name::{Name, to_slug};
use skillc_text::references::{OutwardPath, PathBase, find_outward_paths, find_shell_literals};

use super::discover::{Discovery, is_skill, parse_library_name};
use super::selection::Sibling;
use super::shell_script::{LIBRARY_VARIABLE, insert_library_assignment, is_shell_script};
use crate::file_tree::TreeFile;
use crate::hash::ContentHash;
use crate::item::SKILL_FILE;

const SKILL_DIRECTORY: &str = "${CLAUDE_SKILL_DIR}";

/// What the files of one entry lead to.
#[derive(Default)]
pub(super) struct References {
    /// Includes a path that leads to nothing in this commit.
    pub has_outward_path: bool,
    /// Whether a rewritten script reads `LIBRARY_PATH_FILE`.
    pub needs_library_path: bool,
    pub siblings: Vec<Sibling>,
    /// The files in which the plugin's variable could not be replaced.
    pub unresolved_files: Vec<String>,
}

pub(super) struct Relocator<'a> {
    source_name: &'a str,
    snapshot: &'a Snapshot,
    discovery: &'a Discovery,
    /// Built on first use, since most skills have no outward path.
    layout: OnceLock<CommitLayout<'a>>,
}

struct CommitLayout<'a> {
    /// Lacks a top-level skill, so that a path from another skill does not require it.
    skill_names: FxHashMap<&'a Utf8Path, &'a Name>,
    parents: FxHashSet<&'a Utf8Path>,
    ancestors: FxHashSet<&'a Utf8Path>,
}

impl<'a> Relocator<'a> {
    pub fn new(source_name: &'a str, snapshot: &'a Snapshot, discovery: &'a Discovery) -> Self {
        Self { source_name, snapshot, discovery, layout: OnceLock::new() }
    }

    /// Returns `file` of the entry `owner`, which is installed as `name`, if its text must change.
    pub fn rewrite_file(
        &self,
        name: &Name,
        owner: &FsEntry,
        file: &TreeFile,
        references: &mut References,
    ) -> Option<GitEntry> {
        let bytes = file.entry.read_at_most(MAX_DOCUMENT_BYTES).ok()?;
        let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'))?;
        let (mut rewritten, mut copied_until) = (String::new(), 0);
        let is_shell = is_shell_script(&file.path, text);
        let shell_literals = LazyCell::new(|| find_shell_literals(text));
        let mut uses_library_variable = false;
        for path in find_outward_paths(text, file.get_depth()) {
            let is_shell_variable = is_shell && path.base == PathBase::PluginRoot;
            let is_unexpanded = is_shell_variable
                && shell_literals.iter().any(|literal| literal.contains(&path.range.start));
            references.has_outward_path = true;
            let target =
                self.resolve_target(owner, &path).and_then(|target| self.locate_target(&target));
            let replacement = target.filter(|_| !is_unexpanded).and_then(|(sibling, rest)| {
                let (Sibling::Skill(target_name) | Sibling::Shared(target_name, _)) = &sibling;
                let prefix =
                    self.format_prefix(owner, file, is_shell, path.base, target_name == name)?;
                let prefix = prefix.replace("NAME", target_name);
                references.siblings.extend((target_name != name).then_some(sibling));
                Some(if rest.as_str().is_empty() { prefix } else { format!("{prefix}/{rest}") })
            });
            match replacement {
                Some(replacement) if replacement != text[path.range.clone()] => {
                    rewritten.extend([&text[copied_until..path.range.start], &replacement]);
                    copied_until = path.range.end;
                    uses_library_variable |= is_shell_variable;
                }
                None if path.base == PathBase::PluginRoot => {
                    references.unresolved_files.push(file.entry.get_path().as_str()[1..].to_owned())
                }
                _ => {}
            }
        }
        references.needs_library_path |= uses_library_variable;
        (copied_until > 0).then(|| {
            rewritten += &text[copied_until..];
            if uses_library_variable {
                insert_library_assignment(&mut rewritten, file.get_depth());
            }
            GitEntry::create_file(rewritten.into(), file.entry.is_executable())
        })
    }

    /// Returns the path from `base` to the library entry `NAME`. `None` if `file` is in a language
    /// in which the plugin's variable has no known replacement.
    fn format_prefix(
        &self,
        owner: &FsEntry,
        file: &TreeFile,
        is_shell: bool,
        base: PathBase,
        is_own_entry: bool,
    ) -> Option<String> {
        let relative_path = "../".repeat(file.get_depth() + 1) + "NAME";
        Some(match base {
            PathBase::File | PathBase::Expression => relative_path,
            PathBase::SkillDirectory => "../NAME".to_owned(),
            PathBase::PluginRoot if is_shell => format!("${{{LIBRARY_VARIABLE}}}/NAME"),
            PathBase::PluginRoot if file.path.extension() != Some("md") => return None,
            PathBase::PluginRoot if !is_skill(owner, self.snapshot) => relative_path,
            PathBase::PluginRoot if is_own_entry && file.path == SKILL_FILE => {
                SKILL_DIRECTORY.to_owned()
            }
            PathBase::PluginRoot => format!("{SKILL_DIRECTORY}/../NAME"),
        })
    }

    /// Returns the canonical path that `path` stands for. It must exist, so that an example in
    /// prose is left alone; of a plain `../name/...`, only `name` must.
    fn resolve_target(&self, owner: &FsEntry, path: &OutwardPath) -> Option<Utf8PathBuf> {
        let first_name = path.path.split('/').next().filter(|name| !name.is_empty())?;
        let resolve_from = |base: &Utf8Path| {
            let target = self.snapshot.resolve_path(&base.join(path.path));
            let is_sibling_path = path.levels_above == 1 && path.base != PathBase::Expression;
            // An import may omit the extension.
            let has_same_stem = |entry: &FsEntry| entry.get_path().with_extension("") == target;
            let exists = self.snapshot.has_entry(&target)
                || (is_sibling_path && self.snapshot.has_entry(&base.join(first_name)))
                || self
                    .snapshot
                    .get_entry(target.parent()?)?
                    .list_children()
                    .iter()
                    .any(has_same_stem);
            exists.then_some(target)
        };
        let mut ancestors = owner.get_path().ancestors();
        if path.base != PathBase::PluginRoot {
            return resolve_from(ancestors.nth(path.levels_above)?);
        }
        let is_plugin_root = |directory: &&Utf8Path| {
            [".claude-plugin", "skills"]
                .iter()
                .any(|name| self.snapshot.has_entry(&directory.join(name)))
        };
        ancestors.filter(is_plugin_root).find_map(resolve_from)
    }

    /// Returns the skill or shared entry that contains `target`, and the path of `target` in it.
    fn locate_target(&self, target: &Utf8Path) -> Option<(Sibling, Utf8PathBuf)> {
        let layout = self.layout.get_or_init(|| CommitLayout::from_discovery(self.discovery));
        let skill =
            target.ancestors().find_map(|path| Some((path, *layout.skill_names.get(path)?)));
        let (path, sibling) = match skill {
            Some((path, name)) => (path, Sibling::Skill(name.clone())),
            None => {
                let is_shared =
                    |path: &&Utf8Path| path.parent().is_some() && !layout.ancestors.contains(path);
                let path = target.ancestors().take_while(is_shared).last()?;
                let entry =
                    self.snapshot.get_entry(path).filter(|it| !is_skill(it, self.snapshot))?;
                (path, Sibling::Shared(self.name_shared_entry(layout, path)?, entry))
            }
        };
        Some((sibling, target.strip_prefix(path).ok()?.to_owned()))
    }

    /// An entry beside a skill keeps its own name, unless that is ambiguous in the commit. Any
    /// other name starts with the source's, and ends with the entry's.
    fn name_shared_entry(&self, layout: &CommitLayout, path: &Utf8Path) -> Option<Name> {
        let (parent, name) = path.parent().zip(path.file_name())?;
        let has_same_name =
            |other: &&Utf8Path| *other != parent && self.snapshot.has_entry(&other.join(name));
        let is_unique_sibling = layout.parents.contains(parent)
            && !self.discovery.skills.contains_key(name)
            && !layout.parents.iter().any(has_same_name);
        parse_library_name(name).filter(|_| is_unique_sibling).or_else(|| {
            let digest = ContentHash::from_content(parent.as_str().as_bytes()).to_string();
            parse_library_name(&format!("{}-{}-{name}", to_slug(self.source_name), &digest[..6]))
        })
    }
}

impl<'a> CommitLayout<'a> {
    fn from_discovery(discovery: &'a Discovery) -> Self {
        let skills =
            discovery.skills.iter().map(|(name, skill)| (skill.directory.get_path(), name));
        let aliases = discovery.aliases.iter().map(|(path, name)| (path.as_path(), name));
        let skill_names: FxHashMap<_, _> =
            skills.chain(aliases).filter(|(path, _)| path.parent().is_some()).collect();
        let parents: FxHashSet<_> = skill_names.keys().filter_map(|&path| path.parent()).collect();
        let ancestors = parents.iter().flat_map(|&parent| parent.ancestors()).collect();
        Self { skill_names, parents, ancestors }
    }
}
