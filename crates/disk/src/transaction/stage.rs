//! Builds new files and directories at a temporary path, so that they can be published atomically.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};

use super::precondition::create_mismatch;
use crate::error::{IoContext, Result};
use crate::git::GitEntry;
use crate::history::PendingEntry;
use crate::platform::{self, FileType, FileWriter};
use crate::tree::{self, FileTree, Fingerprint};
use crate::{Extraction, GeneratedEntry};

pub struct StagedContent {
    pub fingerprint: String,
    pub unsynced_paths: Vec<PathBuf>,
}

/// Copies `source` to `temp_path`, and verifies that their fingerprints match.
pub fn stage_copy(source: &Utf8Path, temp_path: &Utf8Path) -> Result<StagedContent> {
    FileTree::read_tree(source)?.copy_to(temp_path.as_ref())?;
    let staged = read_staged_content(temp_path)?;
    if staged.fingerprint != FileTree::read_tree(source)?.compute_fingerprint()? {
        let problem = "differs from its copy: it is being changed, or the other file system cannot store its permissions";
        return Err(create_mismatch(source, problem).into());
    }
    Ok(staged)
}

pub fn stage_directory(
    entries: &BTreeMap<Utf8PathBuf, GeneratedEntry>,
    temp_path: &Utf8Path,
    mode: u32,
) -> Result<StagedContent> {
    platform::create_dir(temp_path, mode)?;
    // Directories are created first and every creation is exclusive, so no entry is written through
    // a symlink entry.
    let directories: BTreeSet<&Utf8Path> =
        entries.keys().flat_map(|name| name.ancestors().skip(1)).collect();
    for directory in directories.iter().filter(|directory| !directory.as_str().is_empty()) {
        platform::create_dir(temp_path.join(directory), platform::DEFAULT_DIRECTORY_MODE)?;
    }
    for (name, entry) in entries {
        let path = temp_path.join(name);
        match entry {
            GeneratedEntry::Bytes(bytes) => {
                FileWriter::create_new(path, platform::DEFAULT_FILE_MODE)?.append_bytes(bytes)?
            }
            GeneratedEntry::Text(text) => {
                FileWriter::create_new(path, platform::DEFAULT_FILE_MODE)?
                    .append_bytes(text.as_bytes())?
            }
            GeneratedEntry::Symlink(text) => platform::create_symlink(text, path)?,
            GeneratedEntry::CopyOf(source) => {
                FileTree::read_tree(source)?.copy_to(path.as_ref())?
            }
        }
    }
    read_staged_content(temp_path)
}

/// Writes the content of `extraction` to `temp_path`, and computes its fingerprint in the same pass.
pub fn stage_extraction(extraction: &Extraction, temp_path: &Utf8Path) -> Result<StagedContent> {
    let Some(content) = &extraction.content else {
        return Err(create_mismatch(temp_path, "has no fetched content").into());
    };
    let mut extractor = Extractor::new(temp_path.as_std_path());
    extractor.write_entry(&content.preload_tree(), temp_path.into())?;
    Ok(StagedContent {
        fingerprint: extractor.fingerprint.to_hex_string(),
        unsynced_paths: extractor.unsynced_paths,
    })
}

struct Extractor<'a> {
    root: &'a Path,
    fingerprint: Fingerprint,
    unsynced_paths: Vec<PathBuf>,
    /// The mode that the first entry of each file type and executable bit got, after the umask.
    actual_modes: Vec<((FileType, bool), u32)>,
    buffer: Vec<u8>,
}

impl<'a> Extractor<'a> {
    const CHUNK_BYTES: u64 = 256 << 10;

    fn new(root: &'a Path) -> Self {
        let (fingerprint, unsynced_paths, actual_modes, buffer) = Default::default();
        Self { root, fingerprint, unsynced_paths, actual_modes, buffer }
    }

    /// Every creation is exclusive, so nothing is written through a symlink.
    fn write_entry(&mut self, entry: &GitEntry, path: PathBuf) -> Result<()> {
        if let Some(target) = entry.get_symlink_target() {
            platform::create_symlink(&**target, &path)?;
            self.add_to_fingerprint(entry, &path)?;
            self.fingerprint.add_symlink_target(target.as_std_path());
            return Ok(());
        }
        if entry.get_file_type() == FileType::Directory {
            platform::create_dir(&path, platform::DEFAULT_DIRECTORY_MODE)?;
            self.add_to_fingerprint(entry, &path)?;
            for (name, child) in entry.list_children().with_context("extract", &path)? {
                self.write_entry(child, path.join(platform::decode_path(name)))?;
            }
        } else {
            let digest = self.write_file(entry, &path)?;
            self.add_to_fingerprint(entry, &path)?;
            self.fingerprint.add_content_digest(digest);
        }
        self.unsynced_paths.push(path);
        Ok(())
    }

    fn write_file(&mut self, entry: &GitEntry, path: &Path) -> Result<blake3::Hash> {
        let mode = platform::DEFAULT_FILE_MODE | if entry.is_executable() { 0o111 } else { 0 };
        let (mut reader, _) = entry.open_file().with_context("extract", path)?;
        let (mut file, mut hasher) = (FileWriter::create_new(path, mode)?, blake3::Hasher::new());
        loop {
            self.buffer.clear();
            let mut chunk = reader.by_ref().take(Self::CHUNK_BYTES);
            if chunk.read_to_end(&mut self.buffer).with_context("extract", path)? == 0 {
                return Ok(hasher.finalize());
            }
            hasher.update(&self.buffer);
            file.append_bytes(&self.buffer)?;
        }
    }

    fn add_to_fingerprint(&mut self, entry: &GitEntry, path: &Path) -> Result<()> {
        let kind = (entry.get_file_type(), entry.is_executable());
        let mode = match self.actual_modes.iter().find(|(other, _)| *other == kind) {
            Some(&(_, mode)) => mode,
            None => {
                let metadata = path.symlink_metadata().with_context("read", path)?;
                let mode = platform::get_portable_mode(&metadata);
                self.actual_modes.push((kind, mode));
                mode
            }
        };
        self.fingerprint.add_entry(path.strip_prefix(self.root).unwrap_or(path), mode);
        Ok(())
    }
}

/// The next text of the file at `path`, with the mode and extended attributes of the current one.
pub fn stage_file(text: &str, path: &Utf8Path, temp_path: &Utf8Path) -> Result<StagedContent> {
    let old_metadata = tree::read_metadata(path)?;
    let mode = if old_metadata.is_some() {
        platform::PRIVATE_FILE_MODE
    } else {
        platform::DEFAULT_FILE_MODE
    };
    FileWriter::create_new(temp_path, mode)?.append_bytes(text.as_bytes())?;
    if let Some(old_metadata) = old_metadata {
        platform::copy_extended_attributes(path.as_ref(), temp_path.as_ref())?;
        platform::copy_mode_and_owner(temp_path.as_ref(), &old_metadata)?;
    }
    read_staged_content(temp_path)
}

pub fn stage_history_entry(entry: &PendingEntry, temp_path: &Utf8Path) -> Result<StagedContent> {
    FileWriter::create_new(temp_path, platform::DEFAULT_FILE_MODE)?
        .append_with(|output| entry.write_lines(output))?;
    read_staged_content(temp_path)
}

fn read_staged_content(temp_path: &Utf8Path) -> Result<StagedContent> {
    let tree = FileTree::read_tree(temp_path)?;
    Ok(StagedContent {
        fingerprint: tree.compute_fingerprint()?,
        unsynced_paths: tree.into_files_and_directories().collect(),
    })
}
