//! Cached frontmatter parsing for other crates.

use std::ops::Deref;
use std::sync::Arc;

use skillc_disk::FsEntry;

use crate::frontmatter::{self, Frontmatter};
use crate::registry::DIALECTS;

/// A handle to the cached frontmatter of a file, which the listing models share.
#[derive(Debug)]
pub struct DocumentFrontmatter(Arc<frontmatter::ClientFrontmatter>);

impl DocumentFrontmatter {
    /// Parses `file` in every registered dialect, once per snapshot. An unreadable file has no keys.
    pub fn read_file(file: &FsEntry) -> Arc<Self> {
        Arc::new(Self(frontmatter::ClientFrontmatter::from_file(file, &DIALECTS)))
    }
}

impl Deref for DocumentFrontmatter {
    type Target = Frontmatter;

    fn deref(&self) -> &Frontmatter {
        &self.0
    }
}
