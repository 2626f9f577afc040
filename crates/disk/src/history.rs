//! The most recent applies, one numbered file each: a header line, then a line with the ops.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::atomic_write::TEMP_PREFIX;
use crate::error::{Error, IoContext, Result};
use crate::op::list_accessed_paths;
use crate::{Op, format, tree};

/// The maximum number of applies that can be undone.
pub const MAX_ENTRIES: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HistoryEntry {
    pub time: u64,
    pub ops: Vec<Op>,
}

/// What an entry says about its apply, besides the ops. An entry of 0.1.0 has only `time`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryMetadata {
    /// Seconds since the Unix epoch.
    pub time: u64,
    /// The command line, with credentials redacted.
    pub command: Option<String>,
    pub summary: Option<String>,
    /// Digests of the notes that later plans need not repeat.
    #[serde(default)]
    pub shown_notes: BTreeSet<u64>,
}

/// Reads the entry of the apply that an undo would revert.
pub fn read_latest_entry(state_directory: &Utf8Path) -> Result<Option<HistoryEntry>> {
    let Some((_, path)) = list_entries(state_directory)?.pop() else { return Ok(None) };
    let (header, mut reader) = open_entry(&path)?;
    Ok(Some(HistoryEntry {
        time: header.metadata.time,
        ops: format::parse_line(&path, &read_line(&path, &mut reader)?)?,
    }))
}

/// Reads the metadata of [`read_latest_entry`] without parsing its ops.
pub fn read_latest_metadata(state_directory: &Utf8Path) -> Result<Option<EntryMetadata>> {
    let latest = list_entries(state_directory)?.pop();
    latest.map(|(_, path)| Ok(open_entry(&path)?.0.metadata)).transpose()
}

pub fn read_latest_time(state_directory: &Utf8Path) -> Result<Option<u64>> {
    Ok(read_latest_metadata(state_directory)?.map(|metadata| metadata.time))
}

/// Reads the metadata of every entry, newest first.
pub fn read_all_metadata(state_directory: &Utf8Path) -> Result<Vec<EntryMetadata>> {
    let entries = list_entries(state_directory)?.into_iter().rev();
    entries.map(|(_, path)| Ok(open_entry(&path)?.0.metadata)).collect()
}

pub(crate) const HISTORY_DIRECTORY: &str = "history";
pub(crate) const TRASH_DIRECTORY: &str = "trash";
pub(crate) const BACKUPS_DIRECTORY: &str = "backups";

/// The changes that a transaction makes to the state directory after its own ops have run.
pub(crate) struct HistoryUpdate<'a> {
    /// Deleted recursively, before `ops` run.
    pub paths_to_delete: Vec<Utf8PathBuf>,
    pub ops: Vec<Op>,
    /// Written after `ops` run.
    pub new_entry: Option<PendingEntry<'a>>,
}

/// An entry that has not been written yet. It holds the text of every generated file, so it is
/// serialized straight to its file.
pub(crate) struct PendingEntry<'a> {
    pub path: Utf8PathBuf,
    header: Header,
    ops: &'a [&'a Op],
}

impl PendingEntry<'_> {
    pub fn write_lines(&self, output: &mut impl Write) -> io::Result<()> {
        format::write_json_line(output, &self.header)?;
        format::write_json_line(output, &self.ops)
    }
}

/// Adds an entry for `ops`, and deletes the oldest entries beyond `MAX_ENTRIES`.
pub(crate) fn push_entry<'a>(
    state_directory: &Utf8Path,
    metadata: &EntryMetadata,
    ops: &'a [&'a Op],
) -> Result<HistoryUpdate<'a>> {
    let trash = collect_trash_references(state_directory, ops);
    let header = Header { version: format::VERSION, metadata: metadata.clone(), trash };
    let mut expired_entries = list_entries(state_directory)?;
    let number = expired_entries.last().map_or(1, |(number, _)| number.saturating_add(1));
    let retained_entries =
        expired_entries.split_off(expired_entries.len().saturating_sub(MAX_ENTRIES - 1));
    let mut paths_to_delete =
        list_unreferenced_trash(state_directory, &retained_entries, header.trash.clone())?;
    paths_to_delete.extend(expired_entries.into_iter().map(|(_, path)| path));

    let directory = state_directory.join(HISTORY_DIRECTORY);
    let path = directory.join(format!("{number:06}.jsonl"));
    let new_entry = Some(PendingEntry { path, header, ops });
    Ok(HistoryUpdate { paths_to_delete, ops: create_directory_ops(&directory), new_entry })
}

/// Removes the newest entry.
pub(crate) fn pop_entry(state_directory: &Utf8Path) -> Result<HistoryUpdate<'static>> {
    let mut retained_entries = list_entries(state_directory)?;
    let (_, newest) = retained_entries
        .pop()
        .ok_or_else(|| Error::NothingToUndo { history: state_directory.join(HISTORY_DIRECTORY) })?;
    let mut paths_to_delete =
        list_unreferenced_trash(state_directory, &retained_entries, BTreeSet::new())?;
    paths_to_delete.push(newest);
    Ok(HistoryUpdate {
        paths_to_delete,
        ops: vec![Op::RemoveDir { path: state_directory.join(HISTORY_DIRECTORY) }],
        new_entry: None,
    })
}

/// Removes the state directory's contents, except backups, which may hold the only copy of a file.
pub(crate) fn clear_state(state_directory: &Utf8Path) -> Result<HistoryUpdate<'static>> {
    let mut paths_to_delete = list_directory(state_directory)?;
    paths_to_delete.retain(|path| match path.file_name() {
        Some(HISTORY_DIRECTORY | TRASH_DIRECTORY) => true,
        name => path.is_file() && !name.is_some_and(|name| name.starts_with('.')),
    });
    let ops = [state_directory.join(BACKUPS_DIRECTORY), state_directory.to_owned()]
        .map(|path| Op::RemoveDir { path });
    Ok(HistoryUpdate { paths_to_delete, ops: ops.into(), new_entry: None })
}

/// The ops that create `directory` and its missing ancestors.
pub(crate) fn create_directory_ops(directory: &Utf8Path) -> Vec<Op> {
    let missing = directory.ancestors().take_while(|path| !path.is_dir());
    let mut ops: Vec<Op> = missing.map(|path| Op::MakeDir { path: path.to_owned() }).collect();
    ops.reverse();
    ops
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    #[serde(flatten)]
    metadata: EntryMetadata,
    /// The names of the trash entries that the ops reference, so that pruning reads only headers.
    trash: BTreeSet<String>,
}

fn collect_trash_references(state_directory: &Utf8Path, ops: &[&Op]) -> BTreeSet<String> {
    let trash = state_directory.join(TRASH_DIRECTORY);
    let paths = ops.iter().copied().flat_map(list_accessed_paths).map(|(path, _)| path);
    let relative_paths =
        paths.filter_map(|path| path.as_str().strip_prefix(trash.as_str())?.strip_prefix('/'));
    relative_paths.filter_map(|relative| relative.split('/').next()).map(str::to_owned).collect()
}

fn list_unreferenced_trash(
    state_directory: &Utf8Path,
    retained_entries: &[(u64, Utf8PathBuf)],
    mut referenced: BTreeSet<String>,
) -> Result<Vec<Utf8PathBuf>> {
    let mut trash = list_directory(&state_directory.join(TRASH_DIRECTORY))?;
    for (_, path) in retained_entries {
        // An unreadable entry may reference any trash entry, so keep them all rather than fail the
        // apply.
        let Ok((header, _)) = open_entry(path) else { return Ok(Vec::new()) };
        referenced.extend(header.trash);
    }
    trash.retain(|path| path.file_name().is_some_and(|name| !referenced.contains(name)));
    Ok(trash)
}

/// Lists the number and path of each entry, oldest first.
fn list_entries(state_directory: &Utf8Path) -> Result<Vec<(u64, Utf8PathBuf)>> {
    let parse_number =
        |path: Utf8PathBuf| Some((path.file_name()?.strip_suffix(".jsonl")?.parse().ok()?, path));
    let mut entries: Vec<_> = list_directory(&state_directory.join(HISTORY_DIRECTORY))?
        .into_iter()
        .filter_map(parse_number)
        .collect();
    entries.sort_unstable();
    Ok(entries)
}

/// Lists `directory`, or nothing if it is absent. Skips the running transaction's temporary
/// entries.
pub(crate) fn list_directory(directory: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    if !tree::has_entry(directory)? {
        return Ok(Vec::new());
    }
    let paths = tree::list_children(directory.as_ref())?
        .into_iter()
        .filter_map(|path| Utf8PathBuf::try_from(path).ok());
    Ok(paths
        .filter(|path| !path.file_name().is_some_and(|name| name.starts_with(TEMP_PREFIX)))
        .collect())
}

fn open_entry(path: &Utf8Path) -> Result<(Header, BufReader<File>)> {
    let mut reader =
        BufReader::new(crate::platform::open_to_read(path.as_ref()).with_context("read", path)?);
    Ok((format::parse_header(path, &read_line(path, &mut reader)?)?, reader))
}

fn read_line(path: &Utf8Path, reader: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line).with_context("read", path)?;
    Ok(line)
}
