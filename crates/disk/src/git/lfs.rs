//! Git LFS: recognizes a pointer, and downloads content with the user's `git-lfs`.

use camino::Utf8PathBuf;

use super::FetchError;
use super::repository::{Repository, run_command};
use super::url::is_hex;
use crate::atomic_write::write_cache;

/// The specification's limit.
pub(super) const MAX_POINTER_BYTES: u64 = 1024;
const MAX_PATHS_PER_FETCH: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct LfsPointer {
    /// 64 hex digits.
    oid: String,
    pub size: u64,
}

impl LfsPointer {
    pub fn parse_blob(bytes: &[u8]) -> Option<Self> {
        let fields = bytes.strip_prefix(b"version https://git-lfs.github.com/spec/v1")?;
        let fields =
            str::from_utf8(fields).ok().filter(|_| bytes.len() as u64 <= MAX_POINTER_BYTES)?;
        let find_value = |key| fields.lines().find_map(|line| line.strip_prefix(key));
        let oid = find_value("oid sha256:").filter(|oid| oid.len() == 64 && is_hex(oid))?;
        Some(Self { oid: oid.to_owned(), size: find_value("size ")?.parse().ok()? })
    }

    /// The path of the downloaded content. git-lfs verifies the hash before it creates that file.
    pub fn find_content(&self, repository: &Repository) -> Option<Utf8PathBuf> {
        let oid = &self.oid;
        let path =
            repository.directory.join(format!("lfs/objects/{}/{}/{oid}", &oid[..2], &oid[2..4]));
        path.metadata().is_ok_and(|metadata| metadata.len() == self.size).then_some(path)
    }
}

/// Downloads the content of `files`, which are paths in `commit`. The caller holds the repository's
/// lock, and runs no other fetch, since git-lfs may ask for a login.
pub(super) fn fetch_content(
    repository: &Repository,
    commit: &str,
    files: &[(String, LfsPointer)],
) -> Result<(), FetchError> {
    // In a bare repository git-lfs reads `.lfsconfig` from HEAD.
    write_cache(&repository.directory.join("HEAD"), format!("{commit}\n").as_bytes())?;
    for batch in files.chunks(MAX_PATHS_PER_FETCH) {
        // The list has no escape for its separator, so a wildcard stands for each special character.
        let is_special = |c: char| c.is_whitespace() || ",[]*\\".contains(c);
        let patterns: Vec<_> =
            batch.iter().map(|(path, _)| format!("/{}", path.replace(is_special, "?"))).collect();
        let mut command = repository.build_base_command();
        command.args(["-c", "lfs.storage=lfs", "-c", "lfs.fetchrecentalways=false"]);
        command.args(["lfs", "fetch", "--exclude=", &format!("--include={}", patterns.join(","))]);
        let output = run_command(command.args(["origin", commit]))?;
        let Some((path, _)) =
            batch.iter().find(|(_, pointer)| pointer.find_content(repository).is_none())
        else {
            continue;
        };
        let (path, detail) = (path.clone(), repository.sanitize_stderr(&output.stderr));
        return Err(match detail.contains("'lfs' is not a git command") {
            true => FetchError::LfsMissing { path },
            false => FetchError::LfsUnavailable { path, detail },
        });
    }
    Ok(())
}
