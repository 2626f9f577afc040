//! The parameters and results of a settings request to a client.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;

use crate::env::Env;
use crate::json_edit::edit::Edit;
use crate::lines::BOM;
use crate::managed_block;
use crate::plugin::{Plugin, PluginItem, PluginItemState};
use crate::spec::HarnessSpec;

/// Where a setting applies.
#[derive(Debug, Clone, Copy)]
pub enum Layer<'a> {
    User,
    /// One directory, in files that are local to this machine.
    Scope {
        directory: &'a Utf8Path,
        git_root: Option<&'a Utf8Path>,
    },
    /// One directory, in files that are committed.
    Project(&'a Utf8Path),
}

/// A setting that the planner requests from a harness. Items are named as the harness names them.
#[derive(Debug, Clone, Copy)]
pub enum SettingRequest<'a> {
    NameOnly(&'a str),
    Manual(&'a str),
    /// Lists as little as possible of a lazy skill or command that stays at `directory` in its root.
    Unlisted {
        name: &'a str,
        directory: &'a Utf8Path,
    },
    /// Overrides a user-level `NameOnly` or `Manual` in a scope.
    Shown(&'a str),
    Hidden(&'a str),
    AgentHidden(&'a str),
    Plugin {
        id: &'a str,
        enabled: bool,
    },
    /// Gives `item` of `plugin`, which stays enabled, a `state`. `None` means that the client
    /// cannot do so at this layer.
    PluginItem {
        plugin: &'a Plugin,
        item: &'a PluginItem,
        state: PluginItemState,
    },
    /// A canonical directory whose files must be readable without a permission prompt.
    Read(&'a Utf8Path),
    /// A real file that a link in a granted directory resolves to.
    ReadFile(&'a Utf8Path),
    /// Like `Read`, for a directory of skills that are symlinked from a root and so loaded
    /// natively, as stubs are. Some clients grant access to a loaded skill's directory
    /// automatically.
    ReadLoaded(&'a Utf8Path),
    /// A root that contains symlinks into such directories, for clients that also check the
    /// symlink's path.
    ReadSymlinkRoot(&'a Utf8Path),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    /// The path by which the client opens the file; it may be a symlink.
    pub file: Utf8PathBuf,
    pub edit: Edit,
}

/// The changes by which an overlay puts a skill in manual mode.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ManualModeOverrides {
    /// A frontmatter key to set to `true`.
    pub frontmatter_flag: Option<&'static str>,
    /// A file to add to the skill: its relative path and its text.
    pub file: Option<(&'static str, &'static str)>,
}

impl ManualModeOverrides {
    pub(crate) const USER_ONLY: Self =
        Self { frontmatter_flag: Some("disable-model-invocation"), file: None };
}

impl SettingRequest<'_> {
    pub(crate) fn is_read(self) -> bool {
        matches!(
            self,
            Self::Read(_) | Self::ReadFile(_) | Self::ReadLoaded(_) | Self::ReadSymlinkRoot(_)
        )
    }
}

impl<'a> Layer<'a> {
    pub(crate) fn get_project_directory(self) -> Option<&'a Utf8Path> {
        match self {
            Self::User => None,
            Self::Scope { directory, .. } | Self::Project(directory) => Some(directory),
        }
    }
}

/// A harness and a settings layer, with the snapshot and environment to resolve them in.
pub(crate) struct SettingsContext<'a> {
    pub harness: &'a HarnessSpec,
    /// The harnesses that read a project's `CLAUDE.md` only if it has no `AGENTS.md`.
    pub claude_md_fallback_harnesses: &'a [&'a HarnessSpec],
    pub layer: Layer<'a>,
    pub snapshot: &'a Snapshot,
    pub env: &'a Env,
}

impl SettingsContext<'_> {
    /// Returns the harness's directory at this layer, such as `~/.claude` or `project/.claude`.
    pub fn get_settings_directory(&self) -> Utf8PathBuf {
        match self.layer.get_project_directory() {
            Some(project) => project.join(self.harness.project_directory.unwrap_or_default()),
            None => self.harness.get_config_directory(self.env),
        }
    }

    /// Returns the directory of the instruction files at this layer: the project, or else the
    /// config directory.
    pub fn get_instruction_directory(&self) -> Utf8PathBuf {
        self.layer
            .get_project_directory()
            .map_or_else(|| self.harness.get_config_directory(self.env), Into::into)
    }

    /// Whether the canonical form of `path` is inside the project, which every client may read.
    pub fn is_in_project(&self, path: &Utf8Path) -> bool {
        self.layer.get_project_directory().is_some_and(|project| {
            self.snapshot.resolve_path(path).starts_with(self.snapshot.resolve_path(project))
        })
    }

    pub fn find_first_existing(
        &self,
        directory: &Utf8Path,
        names: &[impl AsRef<str>],
    ) -> Option<Utf8PathBuf> {
        let mut paths = names.iter().map(|name| directory.join(name.as_ref()));
        paths.find(|path| self.snapshot.resolve_entry(path).is_some())
    }
}

/// Replaces the prefix `home` of `path` with `~`, so that a settings file is portable between
/// machines.
pub(crate) fn abbreviate_home(path: &Utf8Path, home: &Utf8Path) -> String {
    let path = match path.strip_prefix(home) {
        Ok(rest) => Utf8Path::new("~").join(rest),
        Err(_) => path.to_owned(),
    };
    path.components().collect::<Utf8PathBuf>().into_string()
}

/// If `directory` is the library that `init` places in a dotfiles repository, returns its path
/// within that repository. A grant that matches this suffix is valid wherever the repository is
/// cloned, so a tracked settings file is the same on every machine.
pub(crate) fn find_dotfiles_suffix(directory: &Utf8Path, home: &Utf8Path) -> Option<&'static str> {
    const SUFFIX: &str = ".config/skillc/library";
    (directory.ends_with(SUFFIX) && directory != home.join(SUFFIX)).then_some(SUFFIX)
}

/// Returns the text of `file` without the managed block, or `None` if the remainder is blank.
pub(crate) fn read_unmanaged_text(snapshot: &Snapshot, file: &Utf8Path) -> Option<String> {
    let text = snapshot.read_text(file)?;
    let unmanaged_text =
        managed_block::set_block(Some(&text), managed_block::MarkerStyle::Markdown, None)
            .unwrap_or(Some(text))?;
    let unmanaged_text = unmanaged_text.trim_start_matches(BOM).trim().replace("\r\n", "\n");
    (!unmanaged_text.is_empty()).then_some(unmanaged_text)
}
