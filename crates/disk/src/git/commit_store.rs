//! The content of one cached commit, and a record of the content that reads found missing.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use camino::Utf8PathBuf;

use super::FetchError;
use super::lfs::LfsPointer;
use super::object_id::ObjectId;
use super::object_reader::{ObjectReader, RawObject};
use super::spool::{Spool, Transcript};

/// Limits on what one command reads, because a small repository can reference the same object many
/// times. Installing a file reads it about three times.
const MAX_ENTRIES: u64 = 1_000_000;
const MAX_BYTES: u64 = 16 << 30;

pub(super) struct CommitStore {
    pub reader: Arc<ObjectReader>,
    pub spool: Spool,
    pub commit: String,
    /// The path of a submodule in the top repository, with a trailing slash; otherwise empty.
    pub path_prefix: String,
    entry_count: AtomicU64,
    byte_count: AtomicU64,
    status: Mutex<StoreStatus>,
}

/// Keys are paths in this commit.
#[derive(Default)]
pub(super) struct StoreStatus {
    pub submodules: BTreeMap<String, Arc<CommitStore>>,
    pub missing_submodules: BTreeMap<String, ObjectId>,
    pub missing_lfs_files: BTreeMap<String, LfsPointer>,
    /// The first failed read. Later reads fail without trying.
    pub error: Option<FetchError>,
}

impl CommitStore {
    pub fn new(reader: Arc<ObjectReader>, commit: String, path_prefix: String) -> Arc<Self> {
        let (entry_count, byte_count, status) = Default::default();
        let spool = Spool::new(&reader.repository.directory);
        Arc::new(Self { reader, spool, commit, path_prefix, entry_count, byte_count, status })
    }

    pub fn lock_status(&self) -> MutexGuard<'_, StoreStatus> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the objects `ids` in order. `should_retain` gets the size of each.
    pub fn read_objects(
        &self,
        ids: &[ObjectId],
        should_retain: impl FnMut(u64) -> bool,
    ) -> io::Result<Vec<RawObject>> {
        if let Some(error) = &self.lock_status().error {
            return Err(io::Error::other(error.to_string()));
        }
        let objects = self.reader.read_objects(ids, should_retain);
        self.count_bytes(objects.map_err(|e| self.record_error(e))?)
    }

    /// Like [`Self::read_objects`], as the next read of the traversal that has `transcript`.
    pub fn read_with_transcript(
        &self,
        transcript: &mut Transcript,
        ids: &[ObjectId],
        should_retain: impl FnMut(u64) -> bool,
    ) -> io::Result<Vec<RawObject>> {
        match transcript.replay_objects(ids.len()) {
            Some(objects) => self.count_bytes(objects),
            None => {
                self.read_objects(ids, should_retain).inspect(|it| transcript.record_objects(it))
            }
        }
    }

    fn count_bytes(&self, objects: Vec<RawObject>) -> io::Result<Vec<RawObject>> {
        let size: u64 = objects.iter().map(|object| object.size).sum();
        if self.byte_count.fetch_add(size, Ordering::Relaxed) + size > MAX_BYTES {
            let error = FetchError::TooLarge { limit: MAX_BYTES >> 30, unit: "GiB" };
            return Err(self.record_error(error));
        }
        Ok(objects)
    }

    pub fn read_object(&self, id: ObjectId) -> io::Result<Vec<u8>> {
        let object = self.read_objects(&[id], |_| true)?.pop();
        Ok(object.and_then(|object| object.bytes).unwrap_or_default())
    }

    pub fn read_root_id(&self) -> io::Result<ObjectId> {
        let commit = ObjectId::from_hex(&self.commit).ok_or_else(|| self.record_corruption())?;
        let bytes = self.read_object(commit)?;
        let hex = bytes.strip_prefix(b"tree ").and_then(|rest| rest.get(..self.commit.len()));
        hex.and_then(|hex| ObjectId::from_hex(str::from_utf8(hex).ok()?))
            .ok_or_else(|| self.record_corruption())
    }

    pub fn count_entries(&self, count: usize) -> io::Result<()> {
        if self.entry_count.fetch_add(count as u64, Ordering::Relaxed) > MAX_ENTRIES {
            let error = FetchError::TooLarge { limit: MAX_ENTRIES, unit: "files and directories" };
            return Err(self.record_error(error));
        }
        Ok(())
    }

    /// Records the submodule as missing if it is not fetched yet.
    pub fn open_submodule(&self, path: &str, commit: ObjectId) -> io::Result<Arc<Self>> {
        let mut status = self.lock_status();
        status.submodules.get(path).cloned().ok_or_else(|| {
            status.missing_submodules.insert(path.to_owned(), commit);
            io::Error::other("the submodule is not fetched")
        })
    }

    /// Records the file at `path` as missing if its content is not downloaded yet.
    pub fn find_lfs_content(&self, path: &str, pointer: LfsPointer) -> io::Result<Utf8PathBuf> {
        pointer.find_content(&self.reader.repository).ok_or_else(|| {
            self.lock_status().missing_lfs_files.insert(path.to_owned(), pointer);
            io::Error::other("its Git LFS content is not fetched")
        })
    }

    pub fn record_corruption(&self) -> io::Error {
        self.record_error(self.reader.make_corruption_error())
    }

    pub fn record_error(&self, error: FetchError) -> io::Error {
        let message = error.to_string();
        self.lock_status().error.get_or_insert(error);
        io::Error::other(message)
    }
}
