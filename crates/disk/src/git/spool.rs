//! Keeps the objects that were read below each tree. A tree is read once for the plan and once to
//! extract it, and git takes ten times as long as the spool to provide them.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use camino::Utf8Path;
use rustc_hash::FxHashMap;
use tempfile::SpooledTempFile;

use super::object_id::ObjectId;
use super::object_reader::RawObject;

/// A larger spool moves to a file with no name.
const MAX_MEMORY_BYTES: usize = 16 << 20;

/// If its file cannot be written or read, the spool only lacks those transcripts.
pub(super) struct Spool(Mutex<SpoolContents>);

struct SpoolContents {
    file: SpooledTempFile,
    /// The offset and the length of each tree's transcript.
    extents: FxHashMap<ObjectId, (u64, usize)>,
}

/// The objects that one traversal of a tree read, in order.
#[derive(Default)]
pub(super) struct Transcript {
    bytes: Vec<u8>,
    /// The offset of the next object to replay; `None` while it is recorded.
    replay_offset: Option<usize>,
}

impl Spool {
    pub fn new(directory: &Utf8Path) -> Self {
        let file = SpooledTempFile::new_in(MAX_MEMORY_BYTES, directory);
        Self(Mutex::new(SpoolContents { file, extents: FxHashMap::default() }))
    }

    /// Returns the transcript of `tree` to replay, or else an empty one to record.
    pub fn load_transcript(&self, tree: ObjectId) -> Transcript {
        let bytes = self.lock_contents().read_extent(tree);
        Transcript { replay_offset: bytes.as_ref().map(|_| 0), bytes: bytes.unwrap_or_default() }
    }

    /// `transcript` must be of a complete traversal of `tree`.
    pub fn save_transcript(&self, tree: ObjectId, transcript: &Transcript) {
        if transcript.replay_offset.is_none() {
            let _ = self.lock_contents().append_extent(tree, &transcript.bytes);
        }
    }

    fn lock_contents(&self) -> MutexGuard<'_, SpoolContents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SpoolContents {
    fn read_extent(&mut self, tree: ObjectId) -> Option<Vec<u8>> {
        let &(offset, length) = self.extents.get(&tree)?;
        let mut bytes = vec![0; length];
        self.file
            .seek(SeekFrom::Start(offset))
            .and_then(|_| self.file.read_exact(&mut bytes))
            .ok()?;
        Some(bytes)
    }

    fn append_extent(&mut self, tree: ObjectId, bytes: &[u8]) -> io::Result<()> {
        let offset = self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(bytes)?;
        self.extents.insert(tree, (offset, bytes.len()));
        Ok(())
    }
}

impl Transcript {
    /// Returns the next `count` objects; `None` while the transcript is recorded.
    pub fn replay_objects(&mut self, count: usize) -> Option<Vec<RawObject>> {
        let offset = self.replay_offset.as_mut()?;
        let replay_object = |_| {
            let ((size, content), rest): ((u64, Option<&[u8]>), _) =
                postcard::take_from_bytes(&self.bytes[*offset..]).ok()?;
            *offset = self.bytes.len() - rest.len();
            Some(RawObject { size, bytes: content.map(<[u8]>::to_vec) })
        };
        (0..count).map(replay_object).collect()
    }

    pub fn record_objects(&mut self, objects: &[RawObject]) {
        for RawObject { size, bytes } in objects {
            // This is postcard's encoding of `(size, bytes)`, without a call for each byte.
            let header = (size, bytes.as_ref().map(Vec::len));
            self.bytes = postcard::to_extend(&header, std::mem::take(&mut self.bytes))
                .expect("a vector accepts any length");
            self.bytes.extend_from_slice(bytes.as_deref().unwrap_or_default());
        }
    }
}
