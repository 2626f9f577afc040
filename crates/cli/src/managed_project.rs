//! Selects the project or home directory whose history `undo`, `log` and `eject` act on.

use camino::Utf8Path;
use skillc_core::directories::Directories;
use skillc_disk::Snapshot;
use skillc_text::format::quote_shell_path;

use crate::exit::CommandResult;
use crate::manifest_file::{FILE_NAME, ManifestFile};
use crate::session::Session;

/// Returns the manifest of the project to act on; `None` for the home directory, which needs no
/// valid manifest.
pub fn find_project_manifest(session: &Session) -> CommandResult<Option<ManifestFile>> {
    let found =
        ManifestFile::find_manifest(session).map(|file| file.filter(ManifestFile::is_project));
    if session.manifest_argument.is_some() {
        return found;
    }
    let is_managed = |directory: &&Utf8Path| {
        Directories::from_project(&session.env, &Snapshot::new(), directory).state_file.exists()
    };
    let Some(project) = session.cwd.ancestors().find(is_managed) else {
        return Ok(found.ok().flatten());
    };
    match found?.filter(|file| file.directories.base_directory.starts_with(project)) {
        Some(file) => Ok(Some(file)),
        // Deleting a project's manifest must not make these commands act on the home directory.
        None => {
            ManifestFile::parse_text(session, &project.join(FILE_NAME), "manage project".into())
                .map(Some)
        }
    }
}

/// Returns the command that, from the current directory, reverts the last apply of `file`.
pub fn format_undo_command(session: &Session, file: &ManifestFile) -> String {
    let found = find_project_manifest(&Session { manifest_argument: None, ..session.clone() });
    let is_default = found.is_ok_and(|project| match project {
        Some(project) => project.directories.state_directory == file.directories.state_directory,
        None => !file.is_project(),
    });
    match is_default {
        true => "skillc undo".to_owned(),
        false => format!("skillc undo --manifest {}", quote_shell_path(&file.display_path)),
    }
}
