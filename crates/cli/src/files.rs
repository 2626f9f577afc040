//! Reads and writes single user-specified files.

use std::io::{self, Read};

use camino::Utf8Path;
use skillc_core::directories::Directories;
use skillc_disk::{FileType, Snapshot, access};

use crate::exit::{CommandError, CommandResult};
use crate::session::Session;

/// Reads a regular UTF-8 file of at most `max_bytes`. `directories` formats its path in errors.
pub fn read_text(
    path: &Utf8Path,
    directories: &Directories,
    max_bytes: u64,
) -> CommandResult<String> {
    let make_error = |cause: &str, fix| {
        CommandError::new(format!("cannot read {}: {cause}", directories.format_path(path)), fix)
    };
    let file = Snapshot::new()
        .resolve_entry(path)
        .ok_or_else(|| make_error("there is no such file", "check the path"))?;
    if file.get_size() > max_bytes {
        return Err(make_error(
            &format!("it is over {} MB", max_bytes >> 20),
            "check that it is the right file",
        ));
    }
    file.open_reader().and_then(io::read_to_string).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => make_error("it is not UTF-8", "save it as UTF-8"),
        _ => make_error(&error.to_string(), "make it a readable file"),
    })
}

/// Writes a user-specified output file. Replaces an existing file only if it is empty or has
/// `signature` near its start, so that a mistyped path cannot overwrite a manifest or a skill.
pub fn write_output(
    session: &Session,
    argument: &Utf8Path,
    signature: &str,
    text: &str,
) -> CommandResult<()> {
    let path = session.resolve_argument(argument);
    require_own_file(&path, argument, signature)?;
    Ok(skillc_disk::write_output(&path, text.as_bytes())?)
}

/// Fails where [`write_output`] would, for a command that must know before it starts its work.
pub fn require_writable_output(
    session: &Session,
    argument: &Utf8Path,
    signature: &str,
) -> CommandResult<()> {
    let path = session.resolve_argument(argument);
    let has_writable_parent =
        path.parent().is_some_and(|parent| parent.is_dir() && !access::is_read_only(parent));
    if path.is_dir() || !(path.exists() || has_writable_parent) {
        let fix = "pass the path of a file in an existing, writable directory";
        return Err(CommandError::new(format!("cannot write {argument}"), fix));
    }
    require_own_file(&path, argument, signature)
}

fn require_own_file(path: &Utf8Path, argument: &Utf8Path, signature: &str) -> CommandResult<()> {
    if let Some(file) =
        Snapshot::new().resolve_entry(path).filter(|file| file.get_file_type() == FileType::File)
    {
        let mut prefix = Vec::new();
        let is_read =
            file.open_reader().and_then(|file| file.take(400).read_to_end(&mut prefix)).is_ok();
        if !is_read || !(prefix.is_empty() || String::from_utf8_lossy(&prefix).contains(signature))
        {
            return Err(CommandError::new(
                format!("{argument} exists, and skillc did not write it"),
                "choose another path, or delete that file",
            ));
        }
    }
    Ok(())
}
