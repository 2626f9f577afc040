//! The format of the journal and of history entries: JSON lines, the first of which has a `version`
//! field.

use std::io::{self, Write};

use camino::Utf8Path;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub const VERSION: u64 = 1;

pub fn to_json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value)
        .expect("stored formats contain only strings, numbers and maps keyed by strings")
        + "\n"
}

pub fn write_json_line(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *output, value)?;
    output.write_all(b"\n")
}

/// Checks `version` before parsing the other fields, whose schema may differ between versions.
pub fn parse_header<T: DeserializeOwned>(path: &Utf8Path, line: &[u8]) -> Result<T> {
    #[derive(Deserialize)]
    struct VersionField {
        version: u64,
    }
    match parse_line::<VersionField>(path, line)?.version {
        VERSION => parse_line(path, line),
        found => Err(Error::UnsupportedVersion { path: path.to_owned(), found }),
    }
}

pub fn parse_line<T: DeserializeOwned>(path: &Utf8Path, line: &[u8]) -> Result<T> {
    serde_json::from_slice(line).map_err(|cause| Error::Corrupt { path: path.to_owned(), cause })
}
