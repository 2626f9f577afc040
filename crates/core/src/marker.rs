//! The `.skillc` marker file of a generated directory, used to verify ownership and detect manual
//! edits.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use skillc_disk::{FsEntry, Snapshot};

use crate::file_tree;
use crate::hash::ContentHash;

pub use skillc_harness::MARKER_FILE;

/// Contains the path from its directory to the library. Rewritten shell scripts read it.
pub(crate) const LIBRARY_PATH_FILE: &str = ".skillc-library";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Marker {
    /// `user` or `project`. A user manifest does not modify a project's generated directories.
    pub generated_by_skillc_for: String,
    /// The directory name. A renamed copy does not match it and is treated as unmanaged.
    pub name: String,
    /// The item that the directory was generated from; `None` for a stub.
    #[serde(rename = "original")]
    pub overlay_source: Option<OverlaySource>,
    #[serde(rename = "files")]
    pub file_digests: Digests,
}

/// The data required to copy an overlay edit back to the library.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OverlaySource {
    /// Relative to the library.
    #[serde(rename = "shelf")]
    pub library_path: String,
    pub hash: ContentHash,
    /// This field and `description_digest` are computed from the generated document.
    #[serde(rename = "header")]
    pub frontmatter_digest: String,
    #[serde(rename = "description")]
    pub description_digest: String,
    /// Digest of all other inputs that determine the directory's content.
    #[serde(rename = "recipe")]
    pub inputs_hash: String,
}

pub type Digests = BTreeMap<Utf8PathBuf, String>;

impl Marker {
    pub fn get_owner_label(is_project: bool) -> &'static str {
        if is_project { "project" } else { "user" }
    }

    /// Returns the marker of `directory` if skillc generated it under its current name.
    pub fn read_from_directory(directory: &FsEntry) -> Option<Self> {
        let mut marker: Self =
            serde_json::from_slice(&directory.get_child(MARKER_FILE)?.read_bytes().ok()?).ok()?;
        // Version 0.1.0 listed `._*` files.
        marker.file_digests.retain(|path, _| !file_tree::is_apple_double(path.as_str()));
        (marker.name == directory.get_name()).then_some(marker)
    }

    /// Returns the name of the item or stub that the directory represents.
    pub fn get_subject_name(&self) -> &str {
        self.overlay_source
            .as_ref()
            .filter(|overlay_source| overlay_source.is_skill())
            .map_or(&self.name, |overlay_source| &overlay_source.library_path)
    }

    pub fn render_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }

    /// Returns the files changed or added since `directory` was generated.
    pub fn list_edited_files(&self, directory: &FsEntry) -> BTreeSet<Utf8PathBuf> {
        self.compare_files(directory).0
    }

    /// Returns whether skillc can regenerate all of `directory`: it has no edits or additions, and
    /// its source exists in `library`.
    pub fn is_disposable(
        &self,
        directory: &FsEntry,
        library: &Utf8Path,
        snapshot: &Snapshot,
    ) -> bool {
        self.overlay_source.as_ref().is_none_or(|overlay_source| {
            snapshot.resolve_entry(&library.join(&overlay_source.library_path)).is_some()
        }) && self.list_edited_files(directory).is_empty()
            && file_tree::is_fully_listed(directory)
    }

    /// Returns the changed or added files, and whether `directory` matches `file_digests` exactly.
    pub fn compare_files(&self, directory: &FsEntry) -> (BTreeSet<Utf8PathBuf>, bool) {
        let files = match file_tree::list_files(directory) {
            Ok(files) => files,
            Err(_) => return (BTreeSet::from([Utf8PathBuf::new()]), false),
        };
        let files: Vec<_> = files.into_iter().filter(|file| file.path != MARKER_FILE).collect();
        let is_complete = files.len() == self.file_digests.len();
        // An added file is an edit whatever it holds, so it is not read.
        let is_edited = |file: &file_tree::TreeFile| {
            self.file_digests
                .get(&file.path)
                .is_none_or(|digest| *digest != compute_file_digest(file))
        };
        let edits: BTreeSet<_> = files.into_iter().filter(is_edited).map(|f| f.path).collect();
        let is_intact = is_complete && edits.is_empty();
        (edits, is_intact)
    }

    /// The generated files that are no longer in `directory`.
    pub fn list_deleted_files(&self, directory: &FsEntry, snapshot: &Snapshot) -> Vec<&Utf8Path> {
        let files = self.file_digests.keys().map(Utf8PathBuf::as_path);
        files.filter(|file| !snapshot.has_entry(&directory.get_path().join(file))).collect()
    }
}

impl OverlaySource {
    pub fn is_skill(&self) -> bool {
        !self.library_path.contains('/')
    }

    /// Returns the path in `library` that corresponds to `file` in the generated directory.
    pub fn get_source_path(&self, library: &Utf8Path, file: &Utf8Path) -> Utf8PathBuf {
        if self.is_skill() {
            library.join(&self.library_path).join(file)
        } else {
            library.join(&self.library_path)
        }
    }
}

pub fn format_short_digest(digest: blake3::Hash) -> String {
    digest.to_hex()[..32].to_owned()
}

/// Returns the digest of every file and symlink in `entry`, keyed by its path under `base_path`.
pub fn compute_digests(entry: &FsEntry, base_path: &Utf8Path) -> Digests {
    let tree_files = match file_tree::list_files(entry) {
        Ok(tree_files) => tree_files,
        Err(cause) => return Digests::from([(base_path.to_owned(), cause)]),
    };
    let path = |tree_file: &file_tree::TreeFile| {
        if tree_file.is_single_file_item() {
            base_path.to_owned()
        } else {
            base_path.join(&tree_file.path)
        }
    };
    tree_files.iter().map(|tree_file| (path(tree_file), compute_file_digest(tree_file))).collect()
}

/// The digest of a symlink's target, or of a file's bytes with `+x` if it is executable.
fn compute_file_digest(file: &file_tree::TreeFile) -> String {
    if let Some(target) = file.entry.get_symlink_target() {
        return format_short_digest(file_tree::digest_symlink(target));
    }
    let get_mode_suffix =
        if file.entry.read_stat().is_some_and(|stat| stat.is_executable) { "+x" } else { "" };
    let digest =
        file.entry.open_reader().and_then(|reader| file_tree::digest_file(reader, &mut Vec::new()));
    digest.map_or_else(
        |error| error.to_string(),
        |(digest, _)| format_short_digest(digest) + get_mode_suffix,
    )
}
