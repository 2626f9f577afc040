//! Finds and reads the manifest, and the templates in its directory.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_core::directories::Directories;
use skillc_core::state::StateHeader;
use skillc_core::templates::Templates;
use skillc_disk::{Snapshot, access, history};
use skillc_manifest as manifest;
use skillc_manifest::{Diagnostic, ManagementTarget, Manifest};

use crate::exit::{CommandError, CommandResult};
use crate::files::read_text;
use crate::session::Session;

pub const FILE_NAME: &str = "skills.kdl";

const BUILT_IN_TEMPLATES: [(&str, &str); 3] = [
    (Templates::STUB, include_str!("../../../templates/stub.md.j2")),
    (Templates::INDEX, include_str!("../../../templates/index.md.j2")),
    (Templates::BLOCK, include_str!("../../../templates/block.md.j2")),
];

pub struct ManifestFile {
    /// With symlinks resolved, unless they lead into a read-only store.
    pub path: Utf8PathBuf,
    /// The path as formatted for messages.
    pub display_path: String,
    pub text: String,
    pub manifest: Manifest,
    pub directories: Directories,
    /// True if found by searching the current directory's ancestors, and neither specified nor the
    /// user's manifest.
    pub is_found_upward: bool,
}

impl ManifestFile {
    /// Returns the default path of the user's manifest.
    pub fn get_default_path(session: &Session) -> Utf8PathBuf {
        session.env.get_directory("XDG_CONFIG_HOME", ".config").join("skillc").join(FILE_NAME)
    }

    /// Reads the first of: the specified manifest, the nearest in an ancestor directory, the
    /// user's, and the one last applied to the home directory.
    pub fn find_manifest(session: &Session) -> CommandResult<Option<Self>> {
        if let Some(named) = &session.manifest_argument {
            let path = if named.is_dir() { named.join(FILE_NAME) } else { named.clone() };
            return Self::read_file(session, &path).map(Some);
        }
        let user_path = Self::find_user_manifest(session);
        if let Some(ancestor_path) = session
            .cwd
            .ancestors()
            .map(|directory| directory.join(FILE_NAME))
            .find(|path| path.is_file())
        {
            let path = Snapshot::new().resolve_path(&ancestor_path);
            let is_found_upward =
                user_path.is_none_or(|user_path| Snapshot::new().resolve_path(&user_path) != path);
            // Syntax errors quote their lines, which must not be those of any file of the user's.
            if is_found_upward && path.extension() != Some("kdl") {
                let [ancestor_path, path] =
                    [&ancestor_path, &path].map(|path| session.user_directories.format_path(path));
                return Err(CommandError::new(
                    format!("{ancestor_path} resolves to {path}, which is not a `.kdl` file"),
                    "if that is a manifest, name it with `--manifest`",
                ));
            }
            return Ok(Some(Self { is_found_upward, ..Self::read_file(session, &ancestor_path)? }));
        }
        let get_last_applied = || Self::find_last_applied(&session.user_directories).ok()?;
        user_path.or_else(get_last_applied).map(|path| Self::read_file(session, &path)).transpose()
    }

    /// Reads the home directory's manifest, regardless of the current directory; an empty one if
    /// there is none.
    pub fn find_home_manifest(session: &Session) -> CommandResult<Self> {
        let path = Self::find_last_applied(&session.user_directories)?
            .or_else(|| Self::find_user_manifest(session));
        path.map_or_else(|| Self::create_empty(session), |path| Self::read_file(session, &path))
    }

    /// Returns the path of the manifest last applied to `directories`, if it still exists.
    pub fn find_last_applied(directories: &Directories) -> CommandResult<Option<Utf8PathBuf>> {
        Ok(StateHeader::read_file(directories, &Snapshot::new())?
            .manifest
            .filter(|path| path.is_file()))
    }

    fn find_user_manifest(session: &Session) -> Option<Utf8PathBuf> {
        Some(Self::get_default_path(session)).filter(|path| path.is_symlink() || path.exists())
    }

    pub fn require_manifest(session: &Session) -> CommandResult<Self> {
        Self::find_manifest(session)?.ok_or_else(|| {
            let user_path = session.user_directories.format_path(&Self::get_default_path(session));
            CommandError::new(
                format!(
                    "there is no {FILE_NAME} in this directory, in its parents, or at {user_path}"
                ),
                "write one with `skillc init`",
            )
        })
    }

    /// Returns the manifest in use or, if there is none, an empty one, which leaves every skill
    /// unchanged.
    pub fn find_or_empty(session: &Session) -> CommandResult<Self> {
        Self::find_manifest(session)?.map_or_else(|| Self::create_empty(session), Ok)
    }

    pub fn create_empty(session: &Session) -> CommandResult<Self> {
        Self::parse_text(session, &Self::get_default_path(session), String::new())
    }

    pub fn read_file(session: &Session, path: &Utf8Path) -> CommandResult<Self> {
        Self::parse_text(
            session,
            path,
            read_text(path, &session.user_directories, manifest::MAX_BYTES as u64)?,
        )
    }

    /// Parses `text` as a manifest located at `path`.
    pub fn parse_text(session: &Session, path: &Utf8Path, text: String) -> CommandResult<Self> {
        let snapshot = Snapshot::new();
        let path = locate_manifest(path, &snapshot);
        let display_path = session.user_directories.format_path(&path);
        let manifest = manifest::parse_manifest(&text)
            .map_err(|errors| CommandError::from_diagnostics(&errors, &display_path, &text))?;
        let directories = Directories::from_manifest(&manifest, &path, &session.env, &snapshot);
        Ok(Self { path, display_path, text, manifest, directories, is_found_upward: false })
    }

    pub fn is_project(&self) -> bool {
        self.manifest.management_target == ManagementTarget::Project
    }

    pub fn make_error(&self, errors: &[Diagnostic]) -> CommandError {
        CommandError::from_diagnostics(errors, &self.display_path, &self.text)
    }

    /// Whether the user chose this manifest: it is named, is their own, or was applied on this
    /// machine. Any other came with a clone, whose author must not get to run or fetch anything.
    pub fn is_trusted(&self) -> bool {
        // A project's state is committed, so only the history shows an apply on this machine.
        let has_history = || {
            history::read_latest_time(&self.directories.state_directory)
                .is_ok_and(|time| time.is_some())
        };
        let is_owner = || {
            Self::find_last_applied(&self.directories).is_ok_and(|last_applied| {
                last_applied.is_some_and(|last_applied| {
                    locate_manifest(&last_applied, &Snapshot::new()) == self.path
                })
            })
        };
        !self.is_found_upward || (has_history() && is_owner())
    }

    /// A template's text ends up in generated files, so that of a repository must be a template of
    /// that repository, and not a symlink to any other file.
    fn require_own_template(&self, template: &Utf8Path) -> CommandResult<()> {
        let canonical_path = Snapshot::new().resolve_path(template);
        let is_own = canonical_path.starts_with(self.path.with_file_name(""))
            && canonical_path.extension() == Some("j2");
        if is_own || (!self.is_project() && self.is_trusted()) {
            return Ok(());
        }
        let [template, target] =
            [template, &canonical_path].map(|path| self.directories.format_path(path));
        Err(CommandError::new(
            format!(
                "the template {template} resolves to {target}, which is not a `.j2` file in the manifest's directory"
            ),
            "replace the symlink with a regular file, or delete it to use the built-in template",
        ))
    }

    /// Loads the built-in templates, each overridden by a file of its name in the `templates`
    /// directory next to the manifest.
    pub fn load_templates(&self) -> CommandResult<Templates> {
        let mut sources = HashMap::new();
        for (name, built_in) in BUILT_IN_TEMPLATES {
            let override_path = self.path.with_file_name("templates").join(name);
            let text = if override_path.exists() {
                self.require_own_template(&override_path)?;
                read_text(&override_path, &self.directories, manifest::MAX_BYTES as u64)?
            } else {
                built_in.to_owned()
            };
            sources.insert(name, text);
        }
        Ok(Templates::new(move |name| sources.get(name).cloned()))
    }
}

/// The path beside which the lock is kept and from which relative paths start. Nix links to a file in
/// a read-only store whose path changes with each generation, so there it is the symlink's own.
fn locate_manifest(path: &Utf8Path, snapshot: &Snapshot) -> Utf8PathBuf {
    let canonical_path = snapshot.resolve_path(path);
    let is_in_store = canonical_path.parent().is_some_and(access::is_read_only)
        && !snapshot.has_entry(&canonical_path.with_file_name("skills.lock"));
    if is_in_store { snapshot.resolve_parent(path) } else { canonical_path }
}
