//! Hashes that identify log records.

/// A hash that is the same for every copy of one record.
pub(crate) type RecordHash = u64;

/// Hashes `parts` to 48 bits, which is compact in the cache and sufficient for millions of records.
pub(crate) fn hash_record(parts: &[impl AsRef<[u8]>]) -> RecordHash {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_ref()).update(&[0]);
    }
    hasher.finalize().as_bytes()[..6]
        .iter()
        .fold(0, |record_hash, &byte| record_hash << 8 | RecordHash::from(byte))
}
