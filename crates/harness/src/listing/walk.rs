//! Directory traversal as clients do it: following symlinks and keeping the unresolved path.

use std::collections::HashSet;
use std::sync::Arc;

use bstr::{ByteSlice, ByteVec};
use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use skillc_disk::{FileType, FsEntry, Snapshot};

use crate::frontmatter::{ClientFrontmatter, Dialect, MAX_DOCUMENT_BYTES};
use crate::json::OrderedJson;
use crate::kind::SKILL_FILE;
use crate::lines::BOM;

/// A depth limit that exceeds any real collection and prevents stack overflow.
const MAX_WALK_DEPTH: usize = 64;
/// Claude Code's state file grows to tens of megabytes.
const MAX_TEXT_BYTES: u64 = 8 * MAX_DOCUMENT_BYTES;

/// A file or directory, and the unresolved path by which a client opens it.
#[derive(Clone)]
pub(crate) struct VisitedPath<'a> {
    pub path: Utf8PathBuf,
    /// Whether the last component of `path` is a symlink.
    pub is_symlink: bool,
    entry: FsEntry,
    snapshot: &'a Snapshot,
    /// The dialects of all registered clients.
    dialects: &'static [&'static Dialect],
}

impl<'a> VisitedPath<'a> {
    pub fn open_path(
        snapshot: &'a Snapshot,
        dialects: &'static [&'static Dialect],
        path: &Utf8Path,
    ) -> Option<Self> {
        Some(Self {
            path: path.into(),
            is_symlink: false,
            entry: snapshot.resolve_entry(path)?,
            snapshot,
            dialects,
        })
    }

    pub fn get_canonical_path(&self) -> &Utf8Path {
        self.entry.get_path()
    }

    pub fn get_name(&self) -> &str {
        self.path.file_name().unwrap_or_default()
    }

    /// Returns the directory name for a skill file, and otherwise the file stem.
    pub fn get_item_name(&self) -> &str {
        let name = if self.is_skill_file() {
            self.get_parent().file_name()
        } else {
            self.path.file_stem()
        };
        name.unwrap_or_default()
    }

    pub fn get_parent(&self) -> &Utf8Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn is_dir(&self) -> bool {
        self.entry.get_file_type() == FileType::Directory
    }

    pub fn is_file(&self) -> bool {
        self.entry.get_file_type() == FileType::File
    }

    pub fn is_markdown(&self) -> bool {
        self.is_file() && self.get_name().ends_with(".md")
    }

    pub fn is_skill_file(&self) -> bool {
        self.get_name() == SKILL_FILE
    }

    pub fn is_hidden(&self) -> bool {
        self.get_name().starts_with('.')
    }

    /// Whether the name starts with `.` or is `node_modules`, which several clients skip.
    pub fn has_ignored_name(&self) -> bool {
        self.is_hidden() || self.get_name() == "node_modules"
    }

    /// In seconds since the epoch; `None` for a file that only a plan holds.
    pub fn get_modification_time(&self) -> Option<u64> {
        u64::try_from(self.entry.read_stat()?.mtime_nanos / 1_000_000_000).ok()
    }

    pub fn read_frontmatter(&self) -> Arc<ClientFrontmatter> {
        ClientFrontmatter::from_file(&self.entry, self.dialects)
    }

    /// Returns a regular file's text without the byte order mark.
    pub fn read_text(&self) -> Option<String> {
        read_text(&self.entry)
    }

    pub fn read_json<T: DeserializeOwned>(&self) -> Option<T> {
        let bytes = self.entry.read_at_most(MAX_TEXT_BYTES).ok()?;
        serde_json::from_str(bytes.to_str_lossy().trim_start_matches(BOM)).ok()
    }

    /// Parses a user-edited JSON file, or returns the reason why it is invalid. A blank file yields
    /// the defaults.
    pub fn read_settings<T: DeserializeOwned + Default>(&self) -> Result<T, String> {
        let Some(text) = self.read_text().filter(|text| !text.trim().is_empty()) else {
            return Ok(T::default());
        };
        let json: OrderedJson = serde_json::from_str(&text)
            .map_err(|error| format!("invalid JSON on line {}", error.line()))?;
        // The error's position refers to the re-serialized JSON, not the file, so it is removed.
        json.deserialize_into().map_err(|error| {
            let message = error.to_string();
            message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).into()
        })
    }

    pub fn read_jsonc_settings<T: DeserializeOwned>(&self) -> Option<T> {
        let json: OrderedJson =
            jsonc_parser::parse_to_serde_value(&self.read_text()?, &Default::default()).ok()?;
        json.deserialize_into().ok()
    }

    /// Opens `relative_path` under this directory.
    pub fn open_relative(&self, relative_path: &str) -> Option<Self> {
        let mut names = relative_path.split('/').filter(|name| !matches!(*name, "" | "."));
        let first =
            names.next().map_or_else(|| Some(self.clone()), |name| self.open_child(name))?;
        names.try_fold(first, |directory, name| directory.open_child(name))
    }

    pub fn find_skill_file(&self) -> Option<Self> {
        self.open_child(SKILL_FILE).filter(Self::is_file)
    }

    /// Returns the entries in byte order, excluding broken symlinks.
    pub fn list_children(&self) -> Vec<Self> {
        self.entry.list_children().iter().filter_map(|entry| self.resolve_child(entry)).collect()
    }

    /// Returns the paths of the files directly in the subdirectory `relative_path`.
    pub fn list_files_in(&self, relative_path: &str) -> Vec<Utf8PathBuf> {
        let children = self.open_relative(relative_path).map(|directory| directory.list_children());
        children.into_iter().flatten().filter(Self::is_file).map(|file| file.path).collect()
    }

    /// Returns the subdirectories of a root, and prefetches their skills' frontmatter in parallel.
    pub fn list_root_subdirectories(&self) -> Vec<Self> {
        let prefetch_frontmatter = |entry: &FsEntry| {
            let directory = self.resolve_child(entry).filter(Self::is_dir)?;
            directory.find_skill_file().map(|file| file.read_frontmatter());
            Some(directory)
        };
        self.entry
            .list_children()
            .par_iter()
            .with_min_len(16)
            .filter_map(prefetch_frontmatter)
            .collect()
    }

    /// Calls `visit` with this directory and each descendant and its depth, depth first in byte
    /// order. `visit` returns whether to descend. Each canonical directory is expanded once, so
    /// symlink cycles terminate.
    pub fn walk_directories(&self, mut visit: impl FnMut(&Self, usize) -> bool) {
        let mut visited = HashSet::new();
        let mut pending = vec![(self.clone(), 0)];
        while let Some((directory, depth)) = pending.pop() {
            if directory.is_dir()
                && visit(&directory, depth)
                && depth < MAX_WALK_DEPTH
                && visited.insert(directory.get_canonical_path().as_str().to_owned())
            {
                pending.extend(
                    directory
                        .list_subdirectories(depth)
                        .into_iter()
                        .rev()
                        .map(|child| (child, depth + 1)),
                );
            }
        }
    }

    /// Returns the subdirectories of this directory, which is at `depth` under a root.
    pub fn list_subdirectories(&self, depth: usize) -> Vec<Self> {
        if depth == 0 {
            return self.list_root_subdirectories();
        }
        let entries = self.entry.list_children();
        let candidates = entries.iter().filter(|entry| entry.get_file_type() != FileType::File);
        candidates.filter_map(|entry| self.resolve_child(entry)).filter(Self::is_dir).collect()
    }

    fn open_child(&self, name: &str) -> Option<Self> {
        self.resolve_child(&self.entry.get_child(name)?)
    }

    fn resolve_child(&self, entry: &FsEntry) -> Option<Self> {
        let resolved_entry = self.snapshot.follow_symlink(entry)?;
        let is_symlink = entry.get_file_type() == FileType::Symlink;
        let path = [self.path.as_str().trim_end_matches('/'), entry.get_name()].join("/").into();
        Some(Self {
            path,
            is_symlink,
            entry: resolved_entry,
            snapshot: self.snapshot,
            dialects: self.dialects,
        })
    }
}

/// Reads a regular file as lossy UTF-8, without its byte order mark.
pub(crate) fn read_text(file: &FsEntry) -> Option<String> {
    let mut text = file.read_at_most(MAX_TEXT_BYTES).ok()?.into_owned().into_string_lossy();
    text.drain(..text.len() - text.trim_start_matches(BOM).len());
    Some(text)
}
