//! The id of a git object.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A SHA-1 or SHA-256 id. Displays as hex digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ObjectId {
    bytes: [u8; 32],
    length: u8,
}

impl ObjectId {
    /// `None` unless `raw` has the length of a SHA-1 or SHA-256 id.
    pub(super) fn from_bytes(raw: &[u8]) -> Option<Self> {
        let mut id = Self { bytes: [0; 32], length: raw.len() as u8 };
        matches!(raw.len(), 20 | 32).then(|| {
            id.bytes[..raw.len()].copy_from_slice(raw);
            id
        })
    }

    pub(super) fn from_hex(hex: &str) -> Option<Self> {
        let padded = blake3::Hash::from_hex(format!("{hex:0<64}")).ok()?;
        Self::from_bytes(padded.as_bytes().get(..hex.len() / 2)?)
    }

    pub(super) fn get_length(self) -> usize {
        self.length.into()
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.bytes).to_hex()[..2 * self.get_length()])
    }
}
