//! Computes an item's hash and references in one pass over its files.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use skillc_disk::{FileStat, FileType, FsEntry, SiblingReader, Snapshot};
use skillc_harness::frontmatter::decode_text;
use skillc_harness::{Frontmatter, MAX_DOCUMENT_BYTES};
use skillc_text::references;

use super::cache::{Cache, CacheHandle};
use crate::file_tree::{self, TreeFile};
use crate::hash::ContentHash;
use crate::item::SKILL_FILE;
use crate::workspace::Workspace;

/// Most files of a skill are shorter.
const BUFFER_BYTES: usize = 48 << 10;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ContentSummary {
    pub hash: ContentHash,
    /// The hash including `._*` files, as version 0.1.0 recorded it; `None` if there are none.
    legacy_hash: Option<ContentHash>,
    /// Cached here so that planning need not open every document.
    pub frontmatter: FrontmatterSummary,
    /// Relative path and description of each skill in a subdirectory. Some harnesses list these
    /// too.
    pub nested_skills: Vec<(Utf8PathBuf, String)>,
    /// The names that each file references as `../name`.
    pub siblings: BTreeMap<Utf8PathBuf, BTreeSet<String>>,
    /// Names of the skills whose install path is hard-coded.
    pub install_paths: BTreeSet<String>,
    /// Words that may be invocations of other skills by name.
    pub calls: BTreeSet<String>,
    /// Features that work only when a harness invokes the skill natively.
    pub native_features: Vec<String>,
    /// Relative paths of the symlinks that point outside the item.
    pub external_symlinks: Vec<Utf8PathBuf>,
    /// An overlay cannot include such an entry.
    pub has_non_utf8_names: bool,
    /// The error that prevented hashing. An item with an error must not be moved.
    pub read_error: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FrontmatterSummary {
    pub name: Option<String>,
    /// The description, followed by `when_to_use` if present.
    pub description: String,
    /// False if the frontmatter has no `description` key, so that the text is a harness's fallback.
    pub is_declared: bool,
    pub is_user_only: bool,
    pub allowed_tools: Vec<String>,
}

impl FrontmatterSummary {
    pub fn from_frontmatter(frontmatter: &Frontmatter) -> Self {
        let description = frontmatter.get_description().trim();
        Self {
            description: frontmatter.get_when_to_use().map_or_else(
                || description.to_owned(),
                |when_to_use| format!("{description} {when_to_use}"),
            ),
            name: frontmatter.get_name().map(str::to_owned),
            is_declared: frontmatter.has_key("description"),
            is_user_only: frontmatter.is_user_only(),
            allowed_tools: frontmatter.get_list("allowed-tools"),
        }
    }
}

/// What the cache has for one item.
pub(super) struct CacheLookup<'a> {
    handle: Option<CacheHandle<'a>>,
    /// The cached summary, if the item has no symlink and none of its stats has changed.
    unmodified_content: Option<ContentSummary>,
}

impl<'a> CacheLookup<'a> {
    pub fn new(cache: &'a Cache, item: &'a FsEntry, sibling_reader: &'a mut SiblingReader) -> Self {
        let mut handle = cache.get_handle(item, sibling_reader);
        Self {
            unmodified_content: handle.as_mut().and_then(CacheHandle::get_if_unmodified),
            handle,
        }
    }

    /// Whether the lookup has shown that the item is a directory with a regular `SKILL.md`.
    pub fn has_skill_file(&self) -> bool {
        self.unmodified_content.as_ref().is_some_and(|content| content.frontmatter.is_declared)
    }
}

impl ContentSummary {
    /// The summary of an item that is never moved or locked.
    pub(super) fn from_frontmatter(frontmatter: FrontmatterSummary) -> Self {
        Self { frontmatter, ..Self::default() }
    }

    pub fn summarize_content(
        item: &FsEntry,
        workspace: &Workspace,
        snapshot: &Snapshot,
        cache: &Cache,
    ) -> Self {
        let sibling_reader = &mut SiblingReader::default();
        Self::from_lookup(item, CacheLookup::new(cache, item, sibling_reader), workspace, snapshot)
    }

    pub(super) fn from_lookup(
        item: &FsEntry,
        lookup: CacheLookup,
        workspace: &Workspace,
        snapshot: &Snapshot,
    ) -> Self {
        let read_content = || Self::try_summarize_content(item, workspace, snapshot, lookup.handle);
        let content = lookup.unmodified_content.map_or_else(read_content, Ok);
        let mut content = content.unwrap_or_else(|cause| {
            // Hash the path, which is unique, so that the item is never treated as a duplicate.
            let hash = ContentHash::from_content(item.get_path().as_str().as_bytes());
            Self { hash, read_error: Some(cause), ..Self::default() }
        });
        // A legacy hash stays valid for as long as the lock or the state contains it.
        let is_recorded = |hash: &ContentHash| {
            let files = [&workspace.lock_file, &workspace.directories.state_file];
            let mut texts = files.into_iter().filter_map(|file| snapshot.read_text(file));
            texts.any(|text| text.contains(&hash.to_string()))
        };
        content.hash = content.legacy_hash.filter(is_recorded).unwrap_or(content.hash);
        content
    }

    pub fn list_sibling_names(&self) -> BTreeSet<&str> {
        self.siblings.values().flatten().map(String::as_str).collect()
    }

    fn try_summarize_content(
        item: &FsEntry,
        workspace: &Workspace,
        snapshot: &Snapshot,
        cache_handle: Option<CacheHandle>,
    ) -> Result<Self, String> {
        let tree = file_tree::walk_tree(&item.open_directory_handle())?;
        let files: Vec<_> = tree
            .files
            .iter()
            .map(|tree_file| resolve_content_file(tree_file, workspace, snapshot))
            .collect();
        let (mut content, stats) = match cache_handle
            .as_ref()
            .and_then(|cache_handle| cache_handle.get_if_files_match(&tree, &files))
        {
            Some(cached) => cached,
            None => Self::read_files(
                &tree.files,
                &files,
                cache_handle.as_ref().is_some_and(CacheHandle::is_writable),
            )?,
        };
        content.has_non_utf8_names = tree.has_non_utf8_names;
        let is_all_on_disk = stats.len() == files.iter().flatten().count();
        cache_handle
            .filter(|_| is_all_on_disk)
            .and_then(|cache_handle| cache_handle.store_content(&tree, &stats, &content));
        Ok(content)
    }

    /// `files` contains the resolved file for each of `tree_files`. If `needs_stats`, also returns
    /// the stats of those that exist on disk.
    fn read_files(
        tree_files: &[TreeFile],
        files: &[Option<FsEntry>],
        needs_stats: bool,
    ) -> Result<(Self, Vec<FileStat>), String> {
        // Only a case-insensitive file system treats a differently cased file as `SKILL.md`, and an
        // overlay would contain both.
        let iter_paths = || tree_files.iter().map(|tree_file| tree_file.path.as_str());
        if iter_paths().all(|path| path != SKILL_FILE)
            && let Some(wrong_case_path) =
                iter_paths().find(|path| path.eq_ignore_ascii_case(SKILL_FILE))
        {
            return Err(format!("{wrong_case_path} must be spelt {SKILL_FILE}"));
        }
        let (mut content, mut stats) = (Self::default(), Vec::with_capacity(tree_files.len()));
        let (mut buffer, mut hash_input) =
            (Vec::with_capacity(BUFFER_BYTES), Vec::with_capacity(64 * tree_files.len()));
        let mut legacy_listing = iter_paths().any(file_tree::is_apple_double).then(Vec::new);
        for (tree_file, file) in tree_files.iter().zip(files) {
            let digest = match (file, tree_file.entry.get_symlink_target()) {
                (Some(file), _) => {
                    let (digest, stat) =
                        content.read_file(tree_file, file, needs_stats, &mut buffer)?;
                    stats.extend(stat);
                    digest
                }
                // A move may retarget an external symlink, which must not change the hash.
                (None, Some(_)) if tree_file.is_external_symlink() => {
                    file_tree::digest_symlink("".into())
                }
                (None, target) => file_tree::digest_symlink(target.unwrap_or("".into())),
            };
            if tree_file.is_external_symlink() {
                content.external_symlinks.push(tree_file.path.clone());
            }
            for part in [tree_file.path.as_str().as_bytes(), b"\0", digest.as_bytes()] {
                if !file_tree::is_apple_double(tree_file.path.as_str()) {
                    hash_input.extend_from_slice(part);
                }
                if let Some(legacy_listing) = &mut legacy_listing {
                    legacy_listing.extend_from_slice(part);
                }
            }
        }
        content.legacy_hash =
            legacy_listing.map(|hash_input| ContentHash::from_content(&hash_input));
        content.hash = ContentHash::from_content(&hash_input);
        Ok((content, stats))
    }

    fn read_file(
        &mut self,
        tree_file: &TreeFile,
        file: &FsEntry,
        needs_stat: bool,
        buffer: &mut Vec<u8>,
    ) -> Result<(blake3::Hash, Option<FileStat>), String> {
        let is_document = tree_file.is_single_file_item() || tree_file.path.as_str() == SKILL_FILE;
        let format_error = |error: io::Error| format!("{}: {error}", file.get_name());
        let (stat, digest, is_text);
        if !needs_stat
            && buffer.capacity() as u64 <= MAX_DOCUMENT_BYTES
            && file.read_small_file(buffer).map_err(format_error)?
        {
            let text_digest = file_tree::digest_text(buffer);
            (stat, is_text) = (None, text_digest.is_some());
            digest = text_digest.unwrap_or_else(|| blake3::hash(buffer));
        } else {
            let reader;
            (reader, stat) = file.open_reader_with_stat().map_err(format_error)?;
            if is_document && stat.is_some_and(|stat| stat.size > MAX_DOCUMENT_BYTES) {
                return Err(format!(
                    "{} is over {} MB",
                    file.get_name(),
                    MAX_DOCUMENT_BYTES / 1_000_000
                ));
            }
            (digest, is_text) = file_tree::digest_file(reader, buffer).map_err(format_error)?;
        }
        // Clients read a skill even if it contains a NUL byte.
        let has_references = is_text || is_document || tree_file.path.extension() == Some("md");
        if has_references && !file_tree::is_apple_double(tree_file.path.as_str()) {
            self.collect_references(tree_file, &decode_text(buffer), is_document);
        }
        Ok((digest, stat))
    }

    fn collect_references(&mut self, tree_file: &TreeFile, text: &str, is_document: bool) {
        for sibling in references::find_sibling_paths(text, tree_file.get_depth()) {
            self.siblings
                .entry(tree_file.path.clone())
                .or_default()
                .insert(sibling.name.to_owned());
        }
        self.install_paths
            .extend(references::find_install_paths(text).into_iter().map(str::to_owned));
        let is_excluded = |name: &str| name.starts_with('.') || name == "node_modules";
        if let Some(directory) = tree_file
            .path
            .as_str()
            .strip_suffix("/SKILL.md")
            .filter(|directory| !directory.split('/').any(is_excluded))
        {
            let frontmatter_summary =
                FrontmatterSummary::from_frontmatter(&Frontmatter::parse_text(text));
            self.nested_skills.extend(
                (frontmatter_summary.is_declared && !frontmatter_summary.is_user_only)
                    .then(|| (directory.into(), frontmatter_summary.description)),
            );
        }
        if is_document {
            let frontmatter = Frontmatter::parse_text(text);
            self.frontmatter = FrontmatterSummary::from_frontmatter(&frontmatter);
            let body = text.get(frontmatter.get_body_start()..).unwrap_or_default();
            // A plugin's `/git:commit` is named `git-commit` when installed standalone.
            self.calls.extend(
                references::find_invocations(body).into_iter().map(|name| name.replace(':', "-")),
            );
            self.calls.extend(frontmatter.list_required_skills());
            let native_features = frontmatter
                .list_native_keys()
                .into_iter()
                .chain(references::find_native_features(body));
            self.native_features = native_features.map(str::to_owned).collect();
        }
    }
}

/// Returns the file whose bytes are hashed for `tree_file`. A symlink to an external file is hashed
/// as that file, so a directory of stow symlinks equals the checkout that they point to.
fn resolve_content_file(
    tree_file: &TreeFile,
    workspace: &Workspace,
    snapshot: &Snapshot,
) -> Option<FsEntry> {
    if tree_file.entry.get_file_type() == FileType::File {
        return Some(tree_file.entry.clone());
    }
    tree_file
        .is_external_symlink()
        .then(|| resolve_external_file(&tree_file.entry, workspace, snapshot))?
}

/// Returns the file that `symlink` resolves to, unless its target is in a directory that skillc
/// modifies.
pub(crate) fn resolve_external_file(
    symlink: &FsEntry,
    workspace: &Workspace,
    snapshot: &Snapshot,
) -> Option<FsEntry> {
    let target = symlink.get_absolute_target()?;
    // A project's copies are committed, so they must not include files from outside the project.
    let is_project_file = |file: &FsEntry| {
        file.get_path().starts_with(&workspace.directories.base_directory)
            && file.get_path().iter().all(|name| name != ".git")
    };
    if workspace.is_project()
        && !snapshot.follow_symlink(symlink).is_some_and(|file| is_project_file(&file))
    {
        return None;
    }
    let managed_directories = workspace.roots.iter().map(|root| &root.path);
    let mut managed_directories =
        managed_directories.chain([&workspace.library, &workspace.directories.build_directory]);
    snapshot.follow_symlink(symlink).filter(|file| {
        file.get_file_type() == FileType::File
            && !managed_directories.any(|directory| target.starts_with(directory))
    })
}
