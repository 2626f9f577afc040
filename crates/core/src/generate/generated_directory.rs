//! The files of a generated directory, and the marker that records their digests.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::GeneratedEntry;

use crate::context::CompileContext;
use crate::file_tree;
use crate::marker::{self, MARKER_FILE, Marker, OverlaySource};
use crate::plan::PlanBuilder;

pub(crate) struct GeneratedDirectory {
    entries: BTreeMap<Utf8PathBuf, GeneratedEntry>,
    pub marker: Marker,
}

impl GeneratedDirectory {
    pub fn new(
        context: &CompileContext,
        builder: &PlanBuilder,
        directory: &Utf8Path,
        entries: BTreeMap<Utf8PathBuf, GeneratedEntry>,
        overlay_source: Option<OverlaySource>,
    ) -> Self {
        let mut files = marker::Digests::new();
        for (path, entry) in &entries {
            let digest =
                match entry {
                    GeneratedEntry::Text(text) => file_tree::digest_bytes(text.as_bytes()),
                    GeneratedEntry::Bytes(bytes) => file_tree::digest_bytes(bytes),
                    GeneratedEntry::Symlink(text) => file_tree::digest_symlink(text),
                    GeneratedEntry::CopyOf(source) => {
                        files.extend(
                            builder.projected.get_entry(source).iter().flat_map(|source_entry| {
                                marker::compute_digests(source_entry, path)
                            }),
                        );
                        continue;
                    }
                };
            files.insert(path.clone(), marker::format_short_digest(digest));
        }
        let generated_by_skillc_for =
            Marker::get_owner_label(context.workspace.is_project()).to_owned();
        let name = directory.file_name().unwrap_or_default().to_owned();
        Self {
            entries,
            marker: Marker { generated_by_skillc_for, name, overlay_source, file_digests: files },
        }
    }

    /// Returns the directory's entries, including the marker file.
    pub fn into_entries(mut self) -> BTreeMap<Utf8PathBuf, GeneratedEntry> {
        self.entries
            .insert(MARKER_FILE.into(), GeneratedEntry::Text(self.marker.render_json().into()));
        self.entries
    }
}
