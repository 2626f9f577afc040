//! Finds the log files, and streams the unread part of each.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::hash::{RecordHash, hash_record};
use super::listing::ListingCache;
use super::log::ParsedLog;
use super::record::contains_text;
use super::run_id::has_run_id;
use crate::spec::HarnessSpec;

/// Longer lines contain data such as pasted images, and are skipped to bound memory use.
pub(crate) const MAX_LINE_BYTES: u64 = 8 << 20;
/// Every client records its session id within this many bytes.
const HEAD_BYTES: u64 = 1 << 20;
/// Exceeds the depth that any client uses, and terminates symlink cycles.
const MAX_DEPTH: usize = 6;

/// One client's log directories and line parser.
pub(crate) struct LogSource {
    /// Each directory, with its project if the client records that outside the logs.
    pub directories: Vec<(Utf8PathBuf, Option<Utf8PathBuf>)>,
    pub parse_line: LineParser,
}

pub(crate) struct LogFile {
    pub harness: &'static HarnessSpec,
    pub path: String,
    pub created: Option<SystemTime>,
    project: Option<Utf8PathBuf>,
    parse_line: LineParser,
    stat: LogStat,
}

/// The offset up to which a file has been read, and the data parsed so far.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LogCursor {
    #[serde(rename = "stamp")]
    stat: LogStat,
    offset: u64,
    /// The hash of the bytes just before `offset`. A mismatch means that the file was rewritten,
    /// not appended to.
    #[serde(rename = "tail")]
    tail_hash: RecordHash,
    pub log: ParsedLog,
}

type LineParser = fn(&[u8], &mut ParsedLog, &ListingCache) -> Option<()>;
/// File size and modification time.
type LogStat = (u64, Duration);

pub(crate) fn find_log_files(
    sources: impl Iterator<Item = (&'static HarnessSpec, LogSource)>,
) -> Vec<LogFile> {
    let mut files = Vec::new();
    for (harness, LogSource { parse_line, directories }) in sources {
        for (directory, project) in directories {
            files.extend(find_jsonl_files(&directory, MAX_DEPTH).into_iter().map(
                |(path, metadata)| {
                    let modified =
                        metadata.modified().ok().and_then(|t| t.duration_since(UNIX_EPOCH).ok());
                    LogFile {
                        harness,
                        path: path.into_string(),
                        created: metadata.created().ok(),
                        project: project.clone(),
                        parse_line,
                        stat: (metadata.len(), modified.unwrap_or_default()),
                    }
                },
            ));
        }
    }
    files
}

impl LogFile {
    pub fn is_unchanged(&self, cursor: &Option<LogCursor>) -> bool {
        cursor.as_ref().is_some_and(|cursor| cursor.stat == self.stat)
    }

    pub fn is_modified_since(&self, time: SystemTime) -> bool {
        UNIX_EPOCH + self.stat.1 >= time
    }

    pub fn has_in_head(&self, text: &str) -> bool {
        let mut head = Vec::new();
        File::open(&self.path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).is_ok()
            && contains_text(&head, text)
    }

    pub fn read_new_records(
        &self,
        cursor: Option<LogCursor>,
        listings: &ListingCache,
    ) -> io::Result<LogCursor> {
        let mut file = File::open(&self.path)?;
        let has_grown = |cursor: &LogCursor| {
            self.stat.0 > cursor.stat.0
                && hash_tail(&mut file, cursor.offset).ok() == Some(cursor.tail_hash)
        };
        let LogCursor { mut offset, mut log, .. } = cursor.filter(has_grown).unwrap_or_default();
        log.project = log.project.or_else(|| self.project.clone());

        file.seek(SeekFrom::Start(offset))?;
        let mut reader = BufReader::with_capacity(64 << 10, &file);
        let mut line = Vec::new();
        loop {
            line.clear();
            let length = reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64;
            let is_terminated = line.ends_with(b"\n");
            if !is_terminated && length == MAX_LINE_BYTES {
                offset += length + reader.skip_until(b'\n')? as u64;
                continue;
            }
            // A partially written record is left for the next read.
            if !is_terminated && serde_json::from_slice::<IgnoredAny>(&line).is_err() {
                break;
            }
            log.is_evaluation |= log.request_hashes.is_empty() && has_run_id(&line);
            (self.parse_line)(&line, &mut log, listings);
            offset += length;
        }
        Ok(LogCursor { stat: self.stat, offset, tail_hash: hash_tail(&mut file, offset)?, log })
    }
}

fn hash_tail(file: &mut File, end: u64) -> io::Result<RecordHash> {
    let length = end.min(1024);
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(end - length))?;
    file.read_exact(&mut bytes)?;
    Ok(hash_record(&[bytes]))
}

fn find_jsonl_files(directory: &Utf8Path, max_depth: usize) -> Vec<(Utf8PathBuf, fs::Metadata)> {
    let visit_path = |path: Utf8PathBuf| match fs::metadata(&path) {
        Ok(metadata) if metadata.is_file() && path.extension() == Some("jsonl") => {
            vec![(path, metadata)]
        }
        Ok(metadata) if metadata.is_dir() && max_depth > 1 => {
            find_jsonl_files(&path, max_depth - 1)
        }
        _ => Vec::new(),
    };
    list_children(directory).into_par_iter().flat_map_iter(visit_path).collect()
}

pub(crate) fn list_children(directory: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = directory.read_dir_utf8().into_iter().flatten().flatten();
    entries.map(|entry| entry.into_path()).collect()
}
