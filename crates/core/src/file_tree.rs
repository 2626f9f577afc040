//! Lists the files that make up an item's content, and computes their digests.

use std::io::{self, Read};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use skillc_disk::{FileType, FsEntry};
use skillc_text::format::format_number;

use crate::hash::ContentHash;

pub const MAX_FILES: usize = 100_000;
const MAX_DEPTH: usize = 64;
/// Larger files are streamed and hashed without line-ending normalization.
const MAX_TEXT_BYTES: u64 = skillc_harness::MAX_DOCUMENT_BYTES;

#[derive(Default)]
pub(crate) struct FileTree {
    pub files: Vec<TreeFile>,
    /// Relative paths of the item's subdirectories.
    pub directories: Vec<String>,
    /// Some entries are missing from `files`, because their names are not UTF-8.
    pub has_non_utf8_names: bool,
}

/// A regular file or a symlink.
pub struct TreeFile {
    /// Relative to the item; empty for a single-file item.
    pub path: Utf8PathBuf,
    pub entry: FsEntry,
}

/// Returns whether `name` is tool metadata that is excluded from a skill's content.
pub fn is_ignored_name(name: &str) -> bool {
    matches!(name, ".git" | "__pycache__") || is_macos_metadata(name)
}

/// Whether `name` is a file that macOS writes for its own use.
pub fn is_macos_metadata(name: &str) -> bool {
    name == ".DS_Store" || name.starts_with("._")
}

/// Whether `path` has a `._*` component, in which macOS stores a file's extended attributes.
pub(crate) fn is_apple_double(path: &str) -> bool {
    path.starts_with("._") || path.contains("/._")
}

/// Returns the files and symlinks of `item` in a deterministic order, or an error message.
pub fn list_files(item: &FsEntry) -> Result<Vec<TreeFile>, String> {
    let mut leaves = walk_tree(item)?.files;
    leaves.retain(|leaf| !is_apple_double(leaf.path.as_str()));
    Ok(leaves)
}

/// Includes `._*` files, which `Content::legacy_hash` covers.
pub(crate) fn walk_tree(item: &FsEntry) -> Result<FileTree, String> {
    let mut tree = FileTree::default();
    collect_files(item.clone(), item.get_path().as_str().len(), 0, &mut tree)?;
    Ok(tree)
}

/// Returns whether `list_files` omits nothing of value from `entry`, such as a git repository.
pub fn is_fully_listed(entry: &FsEntry) -> bool {
    let is_listed = |child: &FsEntry| child.get_name() != ".git" && is_fully_listed(child);
    entry.get_file_type() != FileType::Special
        && !entry.has_non_utf8_names()
        && entry.list_children().iter().all(is_listed)
}

/// Returns the content hash of an `item` that has no external symlink; `None` if it is unreadable.
pub(crate) fn hash_files(item: &FsEntry) -> Option<ContentHash> {
    let (mut buffer, mut hash_input) = (Vec::new(), Vec::new());
    for file in list_files(item).ok()? {
        let digest = match file.entry.get_symlink_target() {
            Some(target) => digest_symlink(target),
            None => digest_file(file.entry.open_reader().ok()?, &mut buffer).ok()?.0,
        };
        hash_input.extend([file.path.as_str().as_bytes(), b"\0", digest.as_bytes()].concat());
    }
    Some(ContentHash::from_content(&hash_input))
}

/// Returns the hash of `file` and whether it is text. Text is hashed with CRLF normalized to LF.
/// Leaves the content in `buffer`, or only a prefix if it exceeds `MAX_TEXT_BYTES`.
pub fn digest_file(mut file: impl Read, buffer: &mut Vec<u8>) -> io::Result<(blake3::Hash, bool)> {
    buffer.clear();
    buffer.reserve(16 << 10);
    file.by_ref().take(MAX_TEXT_BYTES + 1).read_to_end(buffer)?;
    if let Some(digest) = digest_text(buffer) {
        return Ok((digest, true));
    }
    Ok((blake3::Hasher::new().update(buffer).update_reader(file)?.finalize(), false))
}

/// Returns the hash that [`digest_file`] computes for a file that contains `bytes`.
pub fn digest_bytes(bytes: &[u8]) -> blake3::Hash {
    digest_text(bytes).unwrap_or_else(|| blake3::hash(bytes))
}

/// `None` if `text` is binary or exceeds `MAX_TEXT_BYTES`.
pub(crate) fn digest_text(text: &[u8]) -> Option<blake3::Hash> {
    if text.len() as u64 > MAX_TEXT_BYTES {
        return None;
    }
    let Some(offset) = memchr::memchr2(0, b'\r', text) else { return Some(blake3::hash(text)) };
    if memchr::memchr(0, &text[offset..]).is_some() {
        return None;
    }
    let mut hasher = blake3::Hasher::new();
    let mut start = 0;
    for index in
        memchr::memchr_iter(b'\r', text).filter(|&index| text.get(index + 1) == Some(&b'\n'))
    {
        hasher.update(&text[start..index]);
        start = index + 1;
    }
    Some(hasher.update(&text[start..]).finalize())
}

pub fn digest_symlink(target: &Utf8Path) -> blake3::Hash {
    blake3::Hasher::new().update(b"\0link\0").update(target.as_str().as_bytes()).finalize()
}

impl TreeFile {
    /// Returns whether this file is the entire item.
    pub fn is_single_file_item(&self) -> bool {
        self.path.as_str().is_empty()
    }

    pub fn get_depth(&self) -> usize {
        self.path.as_str().matches('/').count()
    }

    /// Returns whether this is a symlink whose target is absolute or traverses outside the item.
    pub fn is_external_symlink(&self) -> bool {
        let Some(target) = self.entry.get_symlink_target() else { return false };
        let mut depth = Some(self.get_depth());
        for component in target.components() {
            depth = match component {
                Utf8Component::Normal(_) => depth.map(|depth| depth + 1),
                Utf8Component::ParentDir => depth.and_then(|depth| depth.checked_sub(1)),
                Utf8Component::CurDir => depth,
                _ => None,
            };
        }
        depth.is_none()
    }
}

fn collect_files(
    entry: FsEntry,
    root_path_len: usize,
    depth: usize,
    tree: &mut FileTree,
) -> Result<(), String> {
    let relative_path = entry.get_path().as_str()[root_path_len..].trim_start_matches('/');
    match entry.get_file_type() {
        FileType::Directory if depth > MAX_DEPTH => {
            Err(format!("its directories are nested more than {MAX_DEPTH} deep"))
        }
        FileType::Directory => {
            let children =
                entry.try_list_children().map_err(|e| format!("{}: {e}", entry.get_path()))?;
            tree.has_non_utf8_names |= entry.has_non_utf8_names();
            tree.directories.extend((depth > 0).then(|| relative_path.to_owned()));
            let mut included_children = children.into_iter().filter(|child| {
                !is_ignored_name(child.get_name()) || is_apple_double(child.get_name())
            });
            included_children
                .try_for_each(|child| collect_files(child, root_path_len, depth + 1, tree))
        }
        FileType::Special => Ok(()),
        _ if tree.files.len() == MAX_FILES => {
            Err(format!("it has over {} files", format_number(MAX_FILES)))
        }
        _ => {
            tree.files.push(TreeFile { path: relative_path.into(), entry });
            Ok(())
        }
    }
}
