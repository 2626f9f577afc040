//! The journal: a header line, a line of steps for each phase that has begun, and a commit line.
//!
//! It is a stack. A rollback pops each phase by truncating the file, which needs no free space.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::step::JournalStep;
use super::temp_location::TempLocator;
use crate::error::{Error, IoContext, Result};
use crate::format;
use crate::path::get_parent;
use crate::platform::{self, FileWriter};

/// A journal that is being written.
pub struct Journal {
    path: Utf8PathBuf,
    file: FileWriter,
    synced_length: u64,
    /// Written together with the first line, which saves a sync.
    header: Option<String>,
}

/// The parsed contents of a journal.
#[derive(Default)]
pub struct JournalContents {
    /// Each phase's byte offset in the file, and its steps.
    pub phases: Vec<(u64, Vec<JournalStep>)>,
    pub is_committed: bool,
}

/// The journal of an unfinished transaction, if there is one.
pub fn find_journal(state_directory: &Utf8Path) -> Option<Utf8PathBuf> {
    state_directory.ancestors().find_map(|directory| {
        let path = get_journal_path(directory, state_directory);
        let metadata = path.symlink_metadata().ok()?;
        // Other users may have write access to an ancestor directory, and must not be able to
        // inject a rollback.
        (metadata.is_file()
            && (directory == state_directory || platform::is_owned_by_current_user(&metadata)))
        .then_some(path)
    })
}

pub fn read_journal(path: &Utf8Path, state_directory: &Utf8Path) -> Result<JournalContents> {
    let bytes = fs::read(path).with_context("read", path)?;
    let mut contents = JournalContents::default();
    let mut start_offset = 0;
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        // A crash can truncate a line or leave NUL bytes in it. Such a line was not synced, so none
        // of its steps has started.
        if !line.ends_with(b"\n")
            || (line.contains(&0) && is_in_last_write(&bytes, start_offset, line))
        {
            break;
        }
        if start_offset == 0 {
            let Header { state_directory: recorded_directory, .. } =
                format::parse_header(path, line)?;
            if recorded_directory != state_directory {
                return Err(Error::Relocated {
                    journal: path.to_owned(),
                    state_directory: recorded_directory,
                });
            }
        } else if line == COMMIT_LINE.as_bytes() {
            contents.is_committed = true;
        } else {
            contents.phases.push((start_offset as u64, format::parse_line(path, line)?));
        }
        start_offset += line.len();
    }
    Ok(contents)
}

impl Journal {
    /// Creates the journal in `state_directory`, or in an ancestor if the transaction may create or
    /// remove that directory.
    pub fn create_file(state_directory: &Utf8Path, temp_locator: &TempLocator) -> Result<Self> {
        let existing = state_directory
            .ancestors()
            .find(|directory| directory.is_dir())
            .unwrap_or(state_directory);
        let path = get_journal_path(temp_locator.find_safe_directory(existing), state_directory);
        let header = Some(format::to_json_line(&Header {
            version: format::VERSION,
            state_directory: state_directory.to_owned(),
        }));
        Ok(Self {
            file: FileWriter::create_new(&path, platform::PRIVATE_FILE_MODE)?,
            path,
            synced_length: 0,
            header,
        })
    }

    pub fn get_path(&self) -> &Utf8Path {
        &self.path
    }

    /// Returns once the steps are durable.
    pub fn begin_phase(&mut self, steps: &[&JournalStep]) -> Result<()> {
        self.append_line(&format::to_json_line(&steps))
    }

    pub fn write_commit(&mut self) -> Result<()> {
        self.append_line(COMMIT_LINE)
    }

    /// Removes a line whose write or sync failed. It could be the commit line.
    pub fn truncate_unsynced(&mut self) -> Result<()> {
        self.file.truncate_file(self.synced_length)?;
        self.file.sync_file()
    }

    fn append_line(&mut self, line: &str) -> Result<()> {
        let header = self.header.take().unwrap_or_default();
        if !header.is_empty() {
            self.file.append_bytes(header.as_bytes())?;
        }
        self.file.append_bytes(line.as_bytes())?;
        self.file.sync_file()?;
        if !header.is_empty() {
            platform::sync_paths(vec![get_parent(&self.path).into()])?;
        }
        self.synced_length += (header.len() + line.len()) as u64;
        Ok(())
    }
}

const COMMIT_LINE: &str = "\"committed\"\n";

#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    #[serde(rename = "records")]
    state_directory: Utf8PathBuf,
}

/// Whether the line at `start_offset` is the last, or the header that was synced together with the
/// last.
fn is_in_last_write(bytes: &[u8], start_offset: usize, line: &[u8]) -> bool {
    let lines_after =
        bytes[start_offset + line.len()..].split_inclusive(|byte| *byte == b'\n').count();
    lines_after <= usize::from(start_offset == 0)
}

/// In an ancestor of `state_directory`, a hash suffix distinguishes the journals of different state
/// directories.
fn get_journal_path(directory: &Utf8Path, state_directory: &Utf8Path) -> Utf8PathBuf {
    let relative_path = state_directory.strip_prefix(directory).unwrap_or(state_directory).as_str();
    if relative_path.is_empty() {
        return directory.join(".skillc-journal");
    }
    directory
        .join(format!(".skillc-journal-{}", &blake3::hash(relative_path.as_bytes()).to_hex()[..12]))
}
