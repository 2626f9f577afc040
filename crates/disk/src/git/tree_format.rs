//! Parses a tree object, and rejects the names and symlink targets that could leave the tree.

use bstr::ByteSlice;

use super::object_id::ObjectId;

const MAX_SYMLINK_TARGET_BYTES: usize = 1023;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum EntryMode {
    Tree,
    Submodule,
    File,
    Executable,
    Symlink,
}

pub(super) struct TreeRecord<'a> {
    pub name: &'a [u8],
    pub mode: EntryMode,
    pub id: ObjectId,
}

/// Returns the records whose names are safe to write, in bytewise order and one for each name.
/// `None` if `bytes` is malformed.
pub(super) fn parse_tree(mut bytes: &[u8], id_length: usize) -> Option<Vec<TreeRecord<'_>>> {
    let mut records = Vec::new();
    while !bytes.is_empty() {
        let (mode, rest) = bytes.split_once_str(" ")?;
        let (name, rest) = rest.split_once_str("\0")?;
        let (id, rest) = rest.split_at_checked(id_length)?;
        let bits = u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok()?;
        let mode = match bits >> 12 {
            0o04 => EntryMode::Tree,
            0o12 => EntryMode::Symlink,
            0o16 => EntryMode::Submodule,
            _ if bits & 0o100 == 0 => EntryMode::File,
            _ => EntryMode::Executable,
        };
        if is_safe_name(name) {
            records.push(TreeRecord { name, mode, id: ObjectId::from_bytes(id)? });
        }
        bytes = rest;
    }
    records.sort_unstable_by_key(|record| (record.name, record.mode));
    records.dedup_by_key(|record| record.name);
    Some(records)
}

/// Returns the target for a symlink that is `depth` directories below the top of the tree; `None`
/// if it would resolve outside. A `..` after a name is removed lexically, because after a symlink
/// it could resolve anywhere.
pub(super) fn sanitize_symlink_target(bytes: &[u8], depth: usize) -> Option<String> {
    let target = str::from_utf8(bytes).ok()?;
    if !(1..=MAX_SYMLINK_TARGET_BYTES).contains(&target.len())
        || target.starts_with('/')
        || target.contains('\0')
    {
        return None;
    }
    let (mut parent_count, mut names, mut is_normalized) = (0, Vec::new(), true);
    for component in target.split('/').filter(|component| !matches!(*component, "" | ".")) {
        match component {
            ".." if names.pop().is_some() => is_normalized = false,
            ".." => parent_count += 1,
            name => names.push(name),
        }
    }
    (parent_count <= depth).then(|| match is_normalized {
        true => target.to_owned(),
        false if parent_count == 0 && names.is_empty() => ".".to_owned(),
        false => [vec![".."; parent_count], names].concat().join("/"),
    })
}

fn is_safe_name(name: &[u8]) -> bool {
    // Some file systems ignore case, and some also ignore invisible characters.
    let is_git =
        name.iter().filter(|byte| byte.is_ascii()).map(u8::to_ascii_lowercase).eq(*b".git");
    !is_git && !matches!(name, b"" | b"." | b"..") && !name.contains(&b'/')
}
