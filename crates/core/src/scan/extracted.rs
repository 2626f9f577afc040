//! Caches the summaries of the skills that a committed plan extracted from a source. They had no
//! files to cache when they were scanned.

use rayon::prelude::*;
use skillc_disk::{Extraction, FileStat, FsEntry, Op, SiblingReader, Snapshot};

use super::cache::Cache;
use super::content::ContentSummary;
use super::copies::ITEMS_PER_TASK;
use crate::file_tree;
use crate::workspace::Workspace;

/// No other program could change the output of `ops` before `private_until_nanos`. The scan of `cache`
/// must have started after the commit.
pub fn cache_extractions<'op>(
    ops: impl Iterator<Item = &'op Op>,
    private_until_nanos: i64,
    workspace: &Workspace,
    cache: &Cache,
) {
    let disk = Snapshot::new();
    let outputs = ops.filter_map(|op| match op {
        Op::Extract { from, to } => Some((from, disk.get_entry(to)?)),
        _ => None,
    });
    let outputs = Vec::from_iter(outputs).into_par_iter().with_max_len(ITEMS_PER_TASK);
    outputs.for_each_init(SiblingReader::default, |sibling_reader, (extraction, item)| {
        if store_planned_summary(extraction, &item, private_until_nanos, cache, sibling_reader)
            .is_none()
        {
            ContentSummary::summarize_content(&item, workspace, &disk, cache);
        }
    });
}

/// Stores the summary that the plan has for `item`, if nothing in it has changed since
/// `private_until_nanos`.
fn store_planned_summary(
    extraction: &Extraction,
    item: &FsEntry,
    private_until_nanos: i64,
    cache: &Cache,
    sibling_reader: &mut SiblingReader,
) -> Option<()> {
    let planned = FsEntry::from_git_entry(item.get_path(), extraction.content.as_ref()?);
    let summary = planned.get_cached::<ContentSummary>()?;
    let tree = file_tree::walk_tree(&sibling_reader.open_directory_handle(item)).ok()?;
    // A file system may respell any other name, and with a `._*` file the hash depends on the lock.
    let is_plain = |file: &file_tree::TreeFile| {
        file.path.as_str().is_ascii()
            && !file_tree::is_apple_double(file.path.as_str())
            && file.entry.get_symlink_target().is_none()
    };
    let is_unchanged = |stat: &FileStat| stat.is_reliable(private_until_nanos);
    let mut read_unchanged = |path| sibling_reader.read_stat(item, path).filter(is_unchanged);
    let files =
        tree.files.iter().map(|file| is_plain(file).then(|| read_unchanged(file.path.as_str()))?);
    let file_stats: Vec<_> = files.collect::<Option<_>>()?;
    tree.directories.iter().try_for_each(|path| read_unchanged(path).map(drop))?;
    let handle = cache.get_handle(item, sibling_reader)?;
    // The rename that published the directory set its change time, but not its modification time.
    let stat = handle.get_stat();
    is_unchanged(&FileStat { ctime_nanos: stat.mtime_nanos, ..stat }).then_some(())?;
    handle.store_content(&tree, &file_stats, &*summary)
}
