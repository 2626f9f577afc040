//! What a transaction did beyond the steps of its plan.

use camino::Utf8PathBuf;
use skillc_core::directories::Directories;
use skillc_disk::{Receipt, Retained};
use skillc_text::format::quote_shell_path;

use crate::terminal::{self, escape_control_chars};

pub fn print_receipt(receipt: &Receipt, directories: &Directories) {
    for directory in &receipt.restricted {
        let directory = directories.format_path(directory);
        terminal::print_stderr(&escape_control_chars(format!(
            "Restricted {directory} to its owner: it holds private files."
        )));
    }
    for retained in &receipt.retained {
        terminal::print_stderr(&escape_control_chars(match retained {
            Retained::MoveSource { source, backup } => format!(
                "{} was moved by a copy. The original, which open files still write to, is at {}.",
                directories.format_path(source),
                directories.format_path(backup)
            ),
            Retained::EditedTrash { backup } => format!(
                "A trash entry was edited after it was replaced, and is kept at {}.",
                directories.format_path(backup)
            ),
        }));
    }
    print_undeletable(&receipt.undeletable, directories);
}

pub fn print_undeletable(paths: &[Utf8PathBuf], directories: &Directories) {
    for path in paths {
        let path = directories.format_path(path);
        terminal::print_stderr(&escape_control_chars(format!(
            "warning: {path} is a leftover copy that holds another user's files\n\
             fix: delete it with `sudo rm -r {}`",
            quote_shell_path(&path)
        )));
    }
}
