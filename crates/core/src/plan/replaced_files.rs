//! Names the files that leave an item when one copy of it replaces another.

use std::collections::BTreeSet;

use skillc_disk::FsEntry;
use skillc_text::format::{format_count, quote_shell_path};

use crate::directories::Directories;
use crate::file_tree;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;

/// Lists the files of `replaced`, backed up as `backup_name`, that `replacement` lacks.
pub(crate) fn describe_replaced_files(
    directories: &Directories,
    replaced: &FsEntry,
    replacement: &FsEntry,
    backup_name: &str,
) -> Option<Finding> {
    let list_paths = |item: &FsEntry| -> BTreeSet<_> {
        file_tree::list_files(item).into_iter().flatten().map(|leaf| leaf.path).collect()
    };
    let paths = &list_paths(replaced) - &list_paths(replacement);
    let title = format!(
        "{} has {} that the copy replacing it lacks",
        directories.format_path(replaced.get_path()),
        format_count(paths.len(), "file")
    );
    let backup = directories.format_path(&directories.get_backups_directory().join(backup_name));
    let finding = Finding::new(Level::Warning, FindingCode::ReplacedFiles, title)
        .with_details(paths)
        .with_fix(format!(
            "copy any that you need from the backup in {}",
            quote_shell_path(&backup)
        ));
    finding.filter_has_details()
}
