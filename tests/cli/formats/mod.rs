//! Compatibility with the formats that skillc 0.1.0 stores and prints.
//!
//! That release wrote every file in `fixtures`. A failure here is a breaking change, so fix the
//! code and keep the fixture. To cover more of a format, extend `scripts` and record again:
//!
//! ```sh
//! SKILLC_TEST_BINARY=PATH_OF_0.1.0_DEBUG_BUILD cargo test --test cli record_fixtures -- --ignored
//! ```

mod archive;
mod journal;
mod record;
mod schema;
mod templates;
mod upgrade;

use camino::{Utf8Path, Utf8PathBuf};

fn get_fixture_path(file_name: &str) -> Utf8PathBuf {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/formats/fixtures").join(file_name)
}
