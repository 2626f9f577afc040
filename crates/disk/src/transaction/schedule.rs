//! Computes the dependencies between ops, and checks every precondition that can be checked before
//! the first write.

use std::borrow::Cow;
use std::iter::successors;

use camino::Utf8Path;
use rustc_hash::FxHashMap;

use super::precondition::{self, Precondition, reject_mismatches};
use crate::Op;
use crate::error::Result;
use crate::normalization::fold_name;
use crate::op::{AccessKind, list_accessed_paths};

/// Ops grouped in levels. No op accesses a path at, above or below one that another op of its level
/// changes, and dependent ops keep their order.
pub struct Schedule<'a> {
    pub levels: Vec<Vec<&'a Op>>,
}

impl<'a> Schedule<'a> {
    /// Schedules `ops`. Fails with every unmet precondition that no earlier op could satisfy.
    pub fn build_checked(ops: &[&'a Op]) -> Result<Self> {
        reject_mismatches(ops.iter().filter_map(|op| precondition::validate_op(op)).collect())?;
        let mut paths = PathTree::with_capacity(ops.len());
        let mut levels: Vec<Vec<&Op>> = Vec::new();
        let mut checkable = Vec::with_capacity(ops.len());
        for &op in ops {
            let accesses: Vec<_> = list_accessed_paths(op)
                .map(|(path, access)| (path, paths.intern_path(path.as_str()), access))
                .collect();
            let find_access = |path: &Utf8Path| {
                accesses.iter().find(|(accessed_path, ..)| accessed_path.as_str() == path.as_str())
            };
            for precondition in precondition::list_preconditions(op) {
                if precondition
                    .list_paths()
                    .filter_map(find_access)
                    .all(|(_, node, _)| paths.is_checkable_now(*node, &precondition))
                {
                    checkable.push(precondition);
                }
            }
            let level = accesses
                .iter()
                .map(|(_, node, access)| paths.find_first_free_level(*node, *access))
                .max()
                .unwrap_or(0);
            for (_, node, access) in accesses {
                paths.record_access(node, access, level);
            }
            if level == levels.len() {
                levels.push(Vec::new());
            }
            levels[level].push(op);
        }
        precondition::require_all(&checkable)?;
        Ok(Self { levels })
    }
}

/// The tree of the paths that the ops scheduled so far access.
struct PathTree<'a> {
    nodes: Vec<PathNode>,
    /// Keyed by parent and lower-case name, since the disk may ignore case.
    by_name: FxHashMap<(Option<usize>, Cow<'a, str>), usize>,
    directories: FxHashMap<&'a str, usize>,
}

/// Each `level_after_*` field is the first level that follows all accesses of that kind.
#[derive(Default)]
struct PathNode {
    parent: Option<usize>,
    level_after_write: usize,
    level_after_read: usize,
    level_after_descendant_write: usize,
    level_after_descendant_read: usize,
    is_content_changed: bool,
    is_directory_checked: bool,
}

impl<'a> PathTree<'a> {
    fn with_capacity(path_count: usize) -> Self {
        // Reserve extra capacity for ancestor directories.
        let path_count = path_count + 64;
        Self {
            nodes: Vec::with_capacity(path_count),
            by_name: FxHashMap::with_capacity_and_hasher(path_count, Default::default()),
            directories: FxHashMap::default(),
        }
    }

    fn intern_path(&mut self, path: &'a str) -> usize {
        // Split as a string, since every path was validated as normalized. The root is the empty
        // string.
        let (directory, name) = path.rsplit_once('/').unzip();
        let parent = directory.map(|directory| match self.directories.get(directory) {
            Some(node) => *node,
            None => {
                let node = self.intern_path(directory);
                self.directories.insert(directory, node);
                node
            }
        });
        let name = fold_name(name.unwrap_or_default());
        *self.by_name.entry((parent, name)).or_insert_with(|| {
            self.nodes.push(PathNode { parent, ..PathNode::default() });
            self.nodes.len() - 1
        })
    }

    fn iter_with_ancestors(&self, node: usize) -> impl Iterator<Item = &PathNode> {
        successors(Some(&self.nodes[node]), |node| node.parent.map(|parent| &self.nodes[parent]))
    }

    fn find_first_free_level(&self, node: usize, access: AccessKind) -> usize {
        let get_min_level = |changed: usize, read: usize| {
            if access == AccessKind::Read { changed } else { changed.max(read) }
        };
        let descendant_level = get_min_level(
            self.nodes[node].level_after_descendant_write,
            self.nodes[node].level_after_descendant_read,
        );
        self.iter_with_ancestors(node)
            .map(|node| get_min_level(node.level_after_write, node.level_after_read))
            .fold(descendant_level, usize::max)
    }

    fn record_access(&mut self, node: usize, access: AccessKind, level: usize) {
        let raise_level = |count: &mut usize| *count = (level + 1).max(*count);
        let accessed_node = &mut self.nodes[node];
        accessed_node.is_content_changed |= access == AccessKind::Write;
        raise_level(if access == AccessKind::Read {
            &mut accessed_node.level_after_read
        } else {
            &mut accessed_node.level_after_write
        });
        let mut next = accessed_node.parent;
        while let Some(ancestor) = next.map(|index| &mut self.nodes[index]) {
            raise_level(if access == AccessKind::Read {
                &mut ancestor.level_after_descendant_read
            } else {
                &mut ancestor.level_after_descendant_write
            });
            next = ancestor.parent;
        }
    }

    /// Whether `precondition` can be checked against the current disk state. A parent directory is
    /// checked only once.
    fn is_checkable_now(&mut self, node: usize, precondition: &Precondition) -> bool {
        let is_unmodified = |paths: &Self, node: usize| {
            paths.nodes[node].level_after_write == 0
                && !paths.iter_with_ancestors(node).any(|node| node.is_content_changed)
        };
        match (precondition, self.nodes[node].parent) {
            (Precondition::ParentExists(_), Some(directory)) => {
                !std::mem::replace(&mut self.nodes[directory].is_directory_checked, true)
                    && is_unmodified(self, directory)
            }
            _ => is_unmodified(self, node) && self.nodes[node].level_after_descendant_write == 0,
        }
    }
}
