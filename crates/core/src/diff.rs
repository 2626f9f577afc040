//! Unified diffs of skills.
//!
//! A skill may hold secrets, such as a `.env` file, and diffs end up in logs and conversations. So
//! a diff shows the text of Markdown files only, and names the other files.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FsEntry, Snapshot};
use skillc_text::diff_texts;

use crate::file_tree;

/// A larger file is represented by its size instead of its content.
const MAX_FILE_BYTES: u64 = 1 << 20;
/// Bounds the time and memory of a conflict's diff, which may cover a whole `node_modules`.
const MAX_CONFLICT_FILES: usize = 20;

/// Diffs two copies of an item, each given with its display name, for a conflict.
pub fn diff_copies(snapshot: &Snapshot, old: (&str, &FsEntry), new: (&str, &FsEntry)) -> String {
    join_file_diffs(diff_files(snapshot, old, new, is_markdown))
}

/// Diffs two copies that both came unmodified from a source, with the text of every file.
pub fn diff_upstream_copies(
    snapshot: &Snapshot,
    old: (&str, &FsEntry),
    new: (&str, &FsEntry),
) -> String {
    diff_files(snapshot, old, new, |_| true).collect()
}

/// Concatenates the first [`MAX_CONFLICT_FILES`] diffs, and computes at most one more.
pub(crate) fn join_file_diffs(mut diffs: impl Iterator<Item = String>) -> String {
    let mut text: String = diffs.by_ref().take(MAX_CONFLICT_FILES).collect();
    text.extend(diffs.next().map(|_| "More files differ.\n"));
    text
}

/// The text of the file that `entry` resolves to, if that is Markdown and small enough to show.
pub(crate) fn read_markdown(snapshot: &Snapshot, entry: &FsEntry) -> Option<String> {
    read_shown_text(snapshot, entry, is_markdown)
}

/// Orders an item's top-level files first, so that a truncated diff still shows `SKILL.md`.
pub(crate) fn compute_sort_key(file: &Utf8Path) -> (usize, Utf8PathBuf) {
    (file.components().count(), file.to_owned())
}

/// Lazily yields one diff for each file that differs. `shows_text` receives canonical paths.
fn diff_files(
    snapshot: &Snapshot,
    old: (&str, &FsEntry),
    new: (&str, &FsEntry),
    shows_text: fn(&Utf8Path) -> bool,
) -> impl Iterator<Item = String> {
    let mut files: BTreeMap<_, [Option<FsEntry>; 2]> = BTreeMap::new();
    for (side, copy) in [old.1, new.1].into_iter().enumerate() {
        for file in file_tree::list_files(copy).unwrap_or_default() {
            files.entry(compute_sort_key(&file.path)).or_default()[side] = Some(file.entry);
        }
    }
    let copy_names = [old.0, new.0].map(str::to_owned);
    files.into_iter().filter_map(move |((_, file), entries)| {
        let [old_name, new_name] = copy_names
            .each_ref()
            .map(|copy| format!("{copy}/{file}").trim_end_matches('/').to_owned());
        if let [Some(old), Some(new)] = &entries
            && compute_digest(snapshot, old) == compute_digest(snapshot, new)
        {
            return None;
        }
        let read_text = |entry: &Option<FsEntry>| match entry {
            Some(entry) => read_shown_text(snapshot, entry, shows_text),
            None => Some(String::new()),
        };
        let texts = read_text(&entries[0]).zip(read_text(&entries[1]));
        Some(match (texts.filter(|(old, new)| old != new), entries) {
            (Some((old, new)), _) => diff_texts(&old_name, &old, &new_name, &new),
            (None, [Some(_), Some(_)]) => format!("Files {old_name} and {new_name} differ\n"),
            (None, [Some(_), None]) => format!("Only one copy has {old_name}\n"),
            (None, [None, _]) => format!("Only one copy has {new_name}\n"),
        })
    })
}

fn is_markdown(file: &Utf8Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

fn read_shown_text(
    snapshot: &Snapshot,
    entry: &FsEntry,
    shows_text: fn(&Utf8Path) -> bool,
) -> Option<String> {
    let file = snapshot.follow_symlink(entry).filter(|file| shows_text(file.get_path()))?;
    let bytes = file.read_at_most(MAX_FILE_BYTES).ok().filter(|bytes| !bytes.contains(&0))?;
    Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
}

/// The digest of the file that `entry` resolves to, or else of its symlink target.
fn compute_digest(snapshot: &Snapshot, entry: &FsEntry) -> Option<blake3::Hash> {
    let digest_file =
        |file: FsEntry| file_tree::digest_file(file.open_reader().ok()?, &mut Vec::new()).ok();
    let digest = snapshot.follow_symlink(entry).and_then(digest_file).map(|(digest, _)| digest);
    digest.or_else(|| entry.get_symlink_target().map(file_tree::digest_symlink))
}
