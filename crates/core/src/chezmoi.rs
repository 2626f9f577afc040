//! Looks up paths in chezmoi's default source directory.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FsEntry, Snapshot};
use skillc_harness::Env;

/// The attributes that may precede a name in the source state, in their order.
const PREFIXES: [&str; 8] = [
    "create_",
    "modify_",
    "exact_",
    "encrypted_",
    "private_",
    "readonly_",
    "empty_",
    "executable_",
];
const ENCRYPTION_SUFFIXES: [&str; 2] = [".age", ".asc"];
const TEMPLATE_SUFFIX: &str = ".tmpl";

pub struct ChezmoiSource {
    pub repository: Utf8PathBuf,
    /// The directory that stands for the home.
    root: FsEntry,
}

impl ChezmoiSource {
    pub fn find_source(env: &Env, disk: &Snapshot) -> Option<Self> {
        let data_directory = env.get_directory("XDG_DATA_HOME", ".local/share");
        let repository = disk.resolve_entry(&data_directory.join("chezmoi"))?.get_path().to_owned();
        let subdirectory = disk.read_text(&repository.join(".chezmoiroot")).unwrap_or_default();
        let root = disk.resolve_entry(&repository.join(subdirectory.trim()))?;
        Some(Self { repository, root })
    }

    /// Returns the source of `relative_path`, which is below the home.
    pub fn find_entry(&self, relative_path: &Utf8Path) -> Option<FsEntry> {
        relative_path.iter().try_fold(self.root.clone(), |directory, name| {
            let source_name =
                name.strip_prefix('.').map_or(name.to_owned(), |rest| format!("dot_{rest}"));
            let mut children = directory.list_children().into_iter();
            children.find(|child| strip_attributes(child.get_name()) == source_name)
        })
    }

    /// Whether chezmoi decrypts or computes the file at `relative_path`, whose content is therefore
    /// not in the repository.
    pub(crate) fn conceals_file(&self, relative_path: &Utf8Path) -> bool {
        self.find_entry(relative_path).is_some_and(|entry| {
            let name = entry.get_name();
            is_encrypted(name) || name.starts_with("modify_") || name.ends_with(TEMPLATE_SUFFIX)
        })
    }
}

fn is_encrypted(source_name: &str) -> bool {
    source_name.trim_start_matches("create_").starts_with("encrypted_")
}

fn strip_attributes(source_name: &str) -> &str {
    let suffixes = ENCRYPTION_SUFFIXES.into_iter().filter(|_| is_encrypted(source_name));
    let name =
        PREFIXES.iter().fold(source_name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
    suffixes
        .chain([TEMPLATE_SUFFIX])
        .fold(name, |name, suffix| name.strip_suffix(suffix).unwrap_or(name))
}
