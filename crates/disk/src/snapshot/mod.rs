//! A view of the file system in its current state, or projected after some ops.
//!
//! Every directory and symlink is read at most once, so all readers get consistent results, and the
//! code that predicts a client's listing works both before and after a plan.

mod edit;
mod entry;
mod listing;
mod node;
mod read_set;
mod sibling_reader;

use std::sync::Arc;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use self::edit::put_node;
pub use self::entry::FsEntry;
use self::node::{GitNode, Node};
pub use self::read_set::ReadSet;
pub use self::sibling_reader::SiblingReader;
use crate::git::GitEntry;
use crate::path::{compute_absolute_target, split_components};
use crate::platform::FileType;
use crate::{GeneratedEntry, Op};

/// Linux fails path resolution after this many symlinks, and macOS after fewer.
const MAX_SYMLINK_HOPS: u32 = 40;

/// Cloning is cheap, and clones share their cache of what was read.
#[derive(Clone)]
pub struct Snapshot {
    root: Node,
}

impl Default for Snapshot {
    fn default() -> Self {
        Self::new()
    }
}

impl Snapshot {
    pub fn new() -> Self {
        Self { root: Node::create_root(None) }
    }

    /// Returns a snapshot that logs each path that it or a clone reads, for [`Self::take_read_set`].
    pub fn with_read_log() -> Self {
        Self { root: Node::create_root(Some(Arc::default())) }
    }

    /// Returns the paths logged so far. `None` if there is no log, or if a path may have changed
    /// since `start_nanos`, a time before the first read.
    pub fn take_read_set(&self, start_nanos: i64) -> Option<ReadSet> {
        self.root.get_backing_directory()?.read_log.as_ref()?.take_read_set(start_nanos)
    }

    /// Returns a view in which `/` is the directory `tree`, and nothing on disk is reachable.
    pub fn from_git_tree(tree: &GitEntry) -> Self {
        Self { root: GitNode::create_node(tree) }
    }

    /// Returns the entry at the absolute `path`, without following a final symlink.
    pub fn get_entry(&self, path: &Utf8Path) -> Option<FsEntry> {
        self.find_entry(path, false)
    }

    /// Whether an entry exists at the absolute `path`. A broken symlink counts.
    pub fn has_entry(&self, path: &Utf8Path) -> bool {
        self.walk_path(&mut String::with_capacity(path.as_str().len()), path, false, &mut 0)
            .is_some()
    }

    /// Returns the entry that the absolute `path` resolves to, following all symlinks.
    pub fn resolve_entry(&self, path: &Utf8Path) -> Option<FsEntry> {
        self.find_entry(path, true)
    }

    /// Returns the entry that `entry` resolves to, or `entry` itself if it is not a symlink.
    pub fn follow_symlink(&self, entry: &FsEntry) -> Option<FsEntry> {
        entry
            .get_absolute_target()
            .map_or_else(|| Some(entry.clone()), |target| self.resolve_entry(&target))
    }

    /// Returns each path in the chain of targets of `symlink`, whether or not the last exists.
    pub fn list_symlink_hops(&self, symlink: &FsEntry) -> impl Iterator<Item = Utf8PathBuf> {
        let get_next_hop =
            |symlink: &FsEntry| Some(self.resolve_parent(&symlink.get_absolute_target()?));
        std::iter::successors(get_next_hop(symlink), move |hop| get_next_hop(&self.get_entry(hop)?))
            .take(MAX_SYMLINK_HOPS as usize)
    }

    /// A file's text, with U+FFFD for invalid UTF-8.
    pub fn read_text(&self, path: &Utf8Path) -> Option<String> {
        self.resolve_entry(path)?.read_text().ok()
    }

    /// Returns the canonical form of `path` or, if it is absent, the canonical path that creating
    /// it would produce.
    pub fn resolve_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        self.resolve_with_hop_limit(path, MAX_SYMLINK_HOPS)
    }

    /// Canonicalizes the parent of `path`, without following a final symlink.
    pub fn resolve_parent(&self, path: &Utf8Path) -> Utf8PathBuf {
        match path.parent().zip(path.file_name()) {
            Some((parent, name)) => self.resolve_path(parent).join(name),
            None => self.resolve_path(path),
        }
    }

    /// Updates the snapshot to the state after `op`. An op whose source is absent changes nothing.
    pub fn apply_op(&mut self, op: &Op) {
        match op {
            Op::MakeDir { path } => {
                if !self.has_entry(path) {
                    put_node(&mut self.root, path, Some(Node::create_empty_directory()));
                }
            }
            Op::RemoveDir { path } => {
                if self.get_entry(path).is_some_and(|dir| dir.is_empty_dir()) {
                    put_node(&mut self.root, path, None);
                }
            }
            Op::Link { path, target: content } => {
                put_node(&mut self.root, path, Some(Node::Symlink(Arc::clone(content))))
            }
            Op::Unlink { path, .. } | Op::RemoveDuplicate { path, .. } => {
                put_node(&mut self.root, path, None)
            }
            Op::Move { from, to } | Op::Copy { from, to } => {
                let Some(source) = self.get_entry(from) else { return };
                if matches!(op, Op::Move { .. }) {
                    put_node(&mut self.root, from, None);
                }
                put_node(&mut self.root, to, Some(source.node));
            }
            Op::Extract { to, from } => {
                put_node(&mut self.root, to, from.content.as_ref().map(GitNode::create_node))
            }
            Op::Generate { path, entries } => {
                let mut directory = Node::create_empty_directory();
                for (name, generated_entry) in entries {
                    let node = match generated_entry {
                        GeneratedEntry::Text(content) => {
                            Some(Node::create_file(Arc::clone(content)))
                        }
                        GeneratedEntry::Bytes(bytes) => Some(Node::create_file(&bytes[..])),
                        GeneratedEntry::Symlink(content) => Some(Node::create_symlink(content)),
                        GeneratedEntry::CopyOf(source) => {
                            self.get_entry(source).map(|entry| entry.node)
                        }
                    };
                    put_node(&mut directory, name, node);
                }
                put_node(&mut self.root, path, Some(directory));
            }
            Op::Write { path, after, .. } => put_node(
                &mut self.root,
                path,
                after.as_ref().map(|text| Node::create_file(Arc::clone(text))),
            ),
        }
    }

    fn find_entry(&self, path: &Utf8Path, follow_last: bool) -> Option<FsEntry> {
        let mut canonical_path = String::with_capacity(path.as_str().len());
        let node = self.walk_path(&mut canonical_path, path, follow_last, &mut 0)?;
        Some(FsEntry::new(if canonical_path.is_empty() { "/" } else { &canonical_path }, node))
    }

    /// Resolves `path` from the root, and stores the canonical path of the result in
    /// `canonical_path`.
    fn walk_path(
        &self,
        canonical_path: &mut String,
        path: &Utf8Path,
        follow_last: bool,
        hop_count: &mut u32,
    ) -> Option<&Node> {
        canonical_path.clear();
        let (mut node, mut names) = (&self.root, split_components(path).peekable());
        while let Some(name) = names.next() {
            if name == ".." {
                if node.get_file_type() != FileType::Directory {
                    return None;
                }
                let parent =
                    Utf8PathBuf::from(&canonical_path[..canonical_path.rfind('/').unwrap_or(0)]);
                node = self.walk_path(canonical_path, &parent, false, hop_count)?;
                continue;
            }
            let (spelling, child) = node.get_child(name)?;
            node = child;
            canonical_path.extend(["/", spelling]);
            if let Node::Symlink(raw_target) = node
                && (follow_last || names.peek().is_some())
            {
                *hop_count += 1;
                if *hop_count > MAX_SYMLINK_HOPS {
                    return None;
                }
                let target = compute_absolute_target(canonical_path.as_str().into(), raw_target);
                node = self.walk_path(canonical_path, &target, true, hop_count)?;
            }
        }
        Some(node)
    }

    fn resolve_with_hop_limit(&self, path: &Utf8Path, remaining_hops: u32) -> Utf8PathBuf {
        if let Some(entry) = self.resolve_entry(path) {
            return entry.get_path().to_owned();
        }
        if let Some(target) = self.get_entry(path).and_then(|symlink| symlink.get_absolute_target())
            && remaining_hops > 0
        {
            return self.resolve_with_hop_limit(&target, remaining_hops - 1);
        }
        let mut components = path.components();
        let last = components.next_back();
        if components.as_path().as_str().is_empty() {
            return path.to_owned();
        }
        let mut resolved = self.resolve_with_hop_limit(components.as_path(), remaining_hops);
        match last {
            Some(Utf8Component::ParentDir) => drop(resolved.pop()),
            Some(name) => resolved.push(name),
            None => {}
        }
        resolved
    }
}
