//! Applies a projected change to a tree of nodes, copying only the directories above it.

use std::sync::Arc;

use camino::Utf8Path;

use super::node::{EditedDir, Node};
use crate::path::split_components;

/// Sets or clears what is at `path` below the directory `tree`, and creates missing parents.
pub(super) fn put_node(tree: &mut Node, path: &Utf8Path, node: Option<Node>) {
    let mut names = split_components(path);
    let Some(last) = names.next_back() else { return };
    let mut dir = make_editable(tree);
    for name in names {
        if !dir.edits.contains_key(name) {
            let found = dir.base.as_ref().and_then(|base| base.get_child(name));
            dir.insert_edit(name, found.map(|(_, node)| node.clone()));
        }
        let slot = dir.edits.get_mut(name).expect("the entry was inserted above");
        dir = make_editable(slot.get_or_insert_with(Node::create_empty_directory));
    }
    dir.insert_edit(last, node);
}

fn make_editable(node: &mut Node) -> &mut EditedDir {
    if !matches!(node, Node::EditedDir(_)) {
        let mut dir = EditedDir::from_base(node.get_backing_directory().cloned());
        if matches!(node, Node::Git(_)) {
            let _ = node.visit_children(|name, child| dir.insert_edit(name, Some(child.clone())));
        }
        *node = Node::EditedDir(Arc::new(dir));
    }
    let Node::EditedDir(dir) = node else { unreachable!("the node was made a directory above") };
    Arc::make_mut(dir)
}
