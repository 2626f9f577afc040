//! Writes single files outside a transaction.

use std::io::Write;
use std::process;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::Result;
pub(crate) use crate::path::TEMP_PREFIX;
use crate::path::get_parent;
use crate::platform::{self, FileWriter};

/// Atomically replaces the cache file at `path`, creating its parents. Only the user can read it.
pub fn write_cache(path: &Utf8Path, bytes: &[u8]) -> Result<()> {
    write_cache_parts(path, &[bytes])
}

/// Like [`write_cache`] with the concatenation of `parts`.
pub fn write_cache_parts(path: &Utf8Path, parts: &[&[u8]]) -> Result<()> {
    platform::create_dir_all(get_parent(path), platform::PRIVATE_DIRECTORY_MODE)?;
    write_atomically(path, parts, platform::PRIVATE_FILE_MODE, platform::replace_file)
}

/// Atomically creates a file with the default mode, creating its parents. Fails if `path` exists.
pub fn write_new_file(path: &Utf8Path, bytes: &[u8]) -> Result<()> {
    platform::create_dir_all(get_parent(path), platform::DEFAULT_DIRECTORY_MODE)?;
    write_atomically(path, &[bytes], platform::DEFAULT_FILE_MODE, platform::rename_exclusive)
}

fn write_atomically(
    path: &Utf8Path,
    parts: &[&[u8]],
    mode: u32,
    rename: fn(&Utf8Path, &Utf8Path) -> Result<()>,
) -> Result<()> {
    let temp_path = generate_temp_path(get_parent(path));
    let mut file = FileWriter::create_new(&temp_path, mode)?;
    let result =
        file.append_with(|output| parts.iter().try_for_each(|part| output.write_all(part)));
    result.and_then(|()| rename(&temp_path, path)).inspect_err(|_| {
        let _ = platform::remove_file(&temp_path);
    })
}

/// Writes a user-specified output file, following symlinks. Only the user can read it.
pub fn write_output(path: &Utf8Path, bytes: &[u8]) -> Result<()> {
    let existed = path.is_file();
    let mut file = FileWriter::open_truncated(path, platform::PRIVATE_FILE_MODE)?;
    if existed {
        platform::set_mode(path, platform::PRIVATE_FILE_MODE)?;
    }
    file.append_bytes(bytes)
}

/// Returns a hidden path in `directory` that is unique across calls and processes.
pub(crate) fn generate_temp_path(directory: &Utf8Path) -> Utf8PathBuf {
    static START_TIME: LazyLock<u128> =
        LazyLock::new(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let count = COUNT.fetch_add(1, Ordering::Relaxed);
    directory.join(format!("{TEMP_PREFIX}{:x}-{}-{count:06}", *START_TIME, process::id()))
}
