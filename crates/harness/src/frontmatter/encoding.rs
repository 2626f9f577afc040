//! Decodes a document's bytes to text, and re-encodes the text after an edit.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::lines::BOM;

/// During an edit, each invalid UTF-8 byte is represented by this private-use code point plus the
/// byte's value.
const INVALID_BYTE_BASE: u32 = 0x10_FE00;

/// Decodes `bytes` as UTF-8, or as UTF-16 if a byte order mark says so. Strips the mark and
/// replaces invalid sequences with U+FFFD.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// A file's decoded text, which can be edited and re-encoded with all other bytes preserved.
pub struct EditableText {
    pub text: String,
    encoding: &'static Encoding,
}

impl EditableText {
    pub fn new(bytes: &[u8]) -> Self {
        let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
        if encoding != UTF_8 {
            return Self { text: format!("{BOM}{}", decode_text(bytes)), encoding };
        }
        let escape_byte = |&byte: &u8| char::from_u32(INVALID_BYTE_BASE + u32::from(byte));
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            text.extend(chunk.invalid().iter().filter_map(escape_byte));
        }
        Self { text, encoding }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        let Self { text, encoding } = self;
        let unescape_byte =
            |c: char| u8::try_from(u32::from(c).checked_sub(INVALID_BYTE_BASE)?).ok();
        let encode_char = |c: char| {
            unescape_byte(c).map_or_else(|| c.to_string().into_bytes(), |byte| vec![byte])
        };
        if encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else if text.is_ascii() || text.chars().all(|c| unescape_byte(c).is_none()) {
            text.into_bytes()
        } else {
            text.chars().flat_map(encode_char).collect()
        }
    }
}
