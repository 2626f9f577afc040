//! Stores values that were computed from a git tree, so that an unchanged tree is not read again.

use std::fs;
use std::sync::{Mutex, PoisonError};

use camino::Utf8PathBuf;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::object_id::ObjectId;
use crate::atomic_write::write_cache;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A value that depends only on the content of a tree.
pub trait TreeValue: Serialize + DeserializeOwned {
    /// Unique among the implementations. Change it when the computation changes.
    const KEY: u8;
}

type Key = (ObjectId, u8);

pub struct TreeCache {
    file: Utf8PathBuf,
    bytes: Vec<u8>,
    /// The offset in `bytes` of each encoded value.
    offsets: FxHashMap<Key, usize>,
    new_records: Mutex<Vec<u8>>,
}

impl TreeCache {
    /// Ignores a `file` that is corrupt or was written by another version.
    pub(super) fn load_file(file: Utf8PathBuf) -> Self {
        let mut bytes = fs::read(&file).unwrap_or_default();
        let verified = bytes
            .split_last_chunk()
            .filter(|(bytes, checksum)| compute_checksum(bytes) == **checksum);
        bytes.truncate(verified.map_or(0, |(bytes, _)| bytes.len()));
        let (mut offsets, mut remaining) = (FxHashMap::default(), &bytes[..]);
        while let Ok(((key, value), rest)) = postcard::take_from_bytes::<(Key, &[u8])>(remaining) {
            offsets.insert(key, bytes.len() - rest.len() - value.len());
            remaining = rest;
        }
        Self { file, bytes, offsets, new_records: Mutex::default() }
    }

    pub fn get_value<T: TreeValue>(&self, tree: ObjectId) -> Option<T> {
        postcard::from_bytes(&self.bytes[*self.offsets.get(&(tree, T::KEY))?..]).ok()
    }

    /// Keeps `value` for later commands.
    pub fn insert_value<T: TreeValue>(&self, tree: ObjectId, value: &T) {
        let record = postcard::to_stdvec(value)
            .and_then(|value| postcard::to_stdvec(&((tree, T::KEY), &value[..])));
        let mut new_records = self.new_records.lock().unwrap_or_else(PoisonError::into_inner);
        new_records.extend(record.unwrap_or_default());
    }

    /// Forgets the inserted values, after writing them to the file if `should_save`.
    pub(super) fn flush_values(&self, should_save: bool) {
        let mut new_records = self.new_records.lock().unwrap_or_else(PoisonError::into_inner);
        let new_records = std::mem::take(&mut *new_records);
        if should_save && !new_records.is_empty() {
            let mut bytes = [&self.bytes[..], &new_records].concat();
            bytes.extend(compute_checksum(&bytes));
            // A failure only costs the next command time.
            let _ = write_cache(&self.file, &bytes);
        }
    }
}

fn compute_checksum(bytes: &[u8]) -> [u8; 32] {
    blake3::Hasher::new().update(VERSION.as_bytes()).update(bytes).finalize().into()
}
