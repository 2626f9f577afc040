//! Generates the overlay directory of one item: its changed files, plus symlinks to or copies of
//! the other files.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::{FileType, FsEntry, GeneratedEntry};
use skillc_harness::frontmatter::{self, EditableText};
use skillc_harness::{Frontmatter, ItemKind};
use skillc_text::references;

use super::generated_directory::GeneratedDirectory;
use super::quoting::Quoting;
use crate::context::CompileContext;
use crate::file_tree::{digest_bytes, is_ignored_name};
use crate::item::{ItemId, ItemIndex, SKILL_FILE};
use crate::marker::{LIBRARY_PATH_FILE, MARKER_FILE, Marker, OverlaySource, format_short_digest};
use crate::placement::OverlaySpec;
use crate::plan::PlanBuilder;
use crate::resolve::Resolution;
use crate::scan::{CopyLocation, Item, ItemCopy, resolve_external_file};
use crate::workspace::Workspace;

/// Increment when the same inputs produce a different overlay.
const OVERLAY_FORMAT_VERSION: u32 = 3;
const MAX_COPIED_BYTES: u64 = 1 << 20;

type GeneratedEntries = BTreeMap<Utf8PathBuf, GeneratedEntry>;

/// Generates the overlay of item `index` for `overlay_directory`. If `overlay_spec` is `None`,
/// generates an unmodified copy.
pub(crate) fn generate_directory(
    context: &CompileContext,
    resolution: &Resolution,
    builder: &PlanBuilder,
    index: ItemIndex,
    overlay_spec: Option<&OverlaySpec>,
    overlay_directory: &Utf8Path,
) -> Result<GeneratedDirectory, String> {
    let (item, copy) = (
        &resolution.inventory.items[index],
        resolution.get_selected_copy(index).ok_or("it is missing")?,
    );
    if let Some(cause) = &copy.content.read_error {
        return Err(cause.clone());
    }
    if copy.content.has_non_utf8_names {
        return Err("it has a file whose name is not UTF-8, which must be renamed".to_owned());
    }
    let overlay_builder = OverlayBuilder {
        context,
        resolution,
        plan_builder: builder,
        item,
        copy,
        directory: overlay_directory,
    };
    let mut document =
        EditableText::new(&copy.document.read_bytes().map_err(|error| error.to_string())?);
    if let Some(overlay_spec) = overlay_spec {
        let edited_text =
            edit_frontmatter(document.text, overlay_spec).map_err(|error| error.to_string())?;
        document.text =
            overlay_builder.rewrite_sibling_paths(&edited_text, SKILL_FILE.into(), overlay_spec);
    }
    let (frontmatter_digest, description_digest) = compute_frontmatter_digests(&document.text);
    let mut entries = GeneratedEntries::new();
    if let Some(overlay_spec) = overlay_spec {
        entries = overlay_builder.generate_changed_files(overlay_spec);
        entries.insert(item.id.get_document_name().into(), to_generated_entry(document));
    }
    if item.id.kind == ItemKind::Skill {
        if copy.canonical.list_children().iter().any(|it| it.get_name() == LIBRARY_PATH_FILE) {
            let file = overlay_directory.join(LIBRARY_PATH_FILE);
            let text = format!("{}\n", get_library_reference(context.workspace, &file));
            entries.insert(LIBRARY_PATH_FILE.into(), GeneratedEntry::Text(text.into()));
        }
        overlay_builder.add_unchanged_entries(&mut entries);
    }
    let overlay_source = OverlaySource {
        library_path: item.id.to_library_path().into_owned(),
        hash: copy.get_hash(),
        frontmatter_digest,
        description_digest,
        inputs_hash: compute_inputs_hash(
            context,
            builder,
            &item.id,
            overlay_spec,
            overlay_directory,
        ),
    };
    Ok(GeneratedDirectory::new(context, builder, overlay_directory, entries, Some(overlay_source)))
}

struct OverlayBuilder<'b> {
    context: &'b CompileContext<'b>,
    resolution: &'b Resolution,
    plan_builder: &'b PlanBuilder<'b>,
    item: &'b Item,
    copy: &'b ItemCopy,
    directory: &'b Utf8Path,
}

impl OverlayBuilder<'_> {
    fn generate_changed_files(&self, overlay_spec: &OverlaySpec) -> GeneratedEntries {
        let referring_files = self.copy.content.siblings.iter().filter(|(file, names)| {
            file.extension() == Some("md") && !names.is_disjoint(&overlay_spec.rewritten_siblings)
        });
        let nested_documents =
            overlay_spec.unnamed_documents.iter().filter(|file| *file != SKILL_FILE);
        let rewritten =
            referring_files.map(|(file, _)| file).chain(nested_documents).filter_map(|file| {
                let original = self
                    .resolution
                    .inventory
                    .scanned
                    .resolve_entry(&self.copy.canonical.get_path().join(file))?;
                let mut edited = EditableText::new(&original.read_bytes().ok()?);
                edited.text = self.rewrite_sibling_paths(&edited.text, file, overlay_spec);
                if overlay_spec.unnamed_documents.contains(file) {
                    edited.text = frontmatter::remove_name(&edited.text)?;
                }
                Some((file.clone(), to_generated_entry(edited)))
            });
        let added = overlay_spec
            .added_files
            .iter()
            .map(|(&file, &text)| (file.into(), GeneratedEntry::Text(text.into())));
        rewritten.chain(added).collect()
    }

    fn rewrite_sibling_paths(
        &self,
        text: &str,
        file: &Utf8Path,
        overlay_spec: &OverlaySpec,
    ) -> String {
        let library = get_library_reference(self.context.workspace, &self.directory.join(file));
        let (mut rewritten, mut copied_until) = (String::with_capacity(text.len()), 0);
        let paths = references::find_sibling_paths(text, compute_depth(file)).into_iter();
        for path in paths.filter(|path| overlay_spec.rewritten_siblings.contains(path.name)) {
            let quoting =
                match text.get(Frontmatter::parse_text(text).get_body_start()..path.range.start) {
                    Some(preceding_text) => Quoting::detect_context(preceding_text),
                    None => Quoting::Literal,
                };
            let prefix = quoting.quote_path(library.as_str());
            rewritten.extend([&text[copied_until..path.range.start], &prefix, "/", path.name]);
            copied_until = path.range.end;
        }
        rewritten + &text[copied_until..]
    }

    fn add_unchanged_entries(&self, entries: &mut GeneratedEntries) {
        let workspace = self.context.workspace;
        if workspace.installs_copies {
            // A symlink whose target is outside the item would break in the copy.
            for symlink in &self.copy.content.external_symlinks {
                entries
                    .entry(symlink.clone())
                    .or_insert_with(|| self.copy_or_symlink_file(symlink, |_| true));
            }
        }
        // Executables are run rather than read, and agents do not read files over
        // `MAX_COPIED_BYTES`.
        let is_readable_text = |file: &FsEntry| {
            file.read_stat().is_none_or(|stat| !stat.is_executable && stat.size <= MAX_COPIED_BYTES)
        };
        let build_entry = |file: &Utf8Path| {
            if workspace.installs_copies {
                GeneratedEntry::CopyOf(self.get_canonical_path().join(file))
            } else if workspace.rejects_symlinked_files() {
                self.copy_or_symlink_file(file, is_readable_text)
            } else {
                self.build_symlink_entry(file)
            }
        };
        add_missing_entries(&self.copy.canonical, "".into(), entries, &build_entry);
    }

    /// Returns a copy of `file` if `should_copy` accepts it, otherwise a symlink. A symlink to a
    /// directory or a sibling stays a symlink, since its target changes with the manifest.
    fn copy_or_symlink_file(
        &self,
        file: &Utf8Path,
        should_copy: impl Fn(&FsEntry) -> bool,
    ) -> GeneratedEntry {
        let (workspace, snapshot) = (self.context.workspace, &self.resolution.inventory.scanned);
        let source =
            snapshot.get_entry(&self.copy.canonical.get_path().join(file)).and_then(|entry| {
                if entry.get_file_type() == FileType::File {
                    return should_copy(&entry).then(|| self.get_canonical_path().join(file));
                }
                Some(
                    resolve_external_file(&entry, workspace, snapshot)
                        .filter(should_copy)?
                        .get_path()
                        .to_owned(),
                )
            });
        source.map_or_else(|| self.build_symlink_entry(file), GeneratedEntry::CopyOf)
    }

    fn build_symlink_entry(&self, file: &Utf8Path) -> GeneratedEntry {
        GeneratedEntry::Symlink(
            self.plan_builder.compute_symlink_target(
                &self.directory.join(file),
                &self.item.library_path.join(file),
            ),
        )
    }

    /// Returns the canonical path of the item after the plan is applied.
    fn get_canonical_path(&self) -> Utf8PathBuf {
        match self.copy.location {
            CopyLocation::Root => self.item.library_path.to_path_buf(),
            _ => self.plan_builder.map_moved_path(self.copy.canonical.get_path()),
        }
    }
}

/// Returns whether `overlay_directory` was generated from the same content and inputs and is
/// unmodified.
pub(crate) fn is_up_to_date(
    context: &CompileContext,
    resolution: &Resolution,
    builder: &PlanBuilder,
    index: ItemIndex,
    overlay_spec: Option<&OverlaySpec>,
    overlay_directory: &Utf8Path,
) -> bool {
    let item = &resolution.inventory.items[index];
    // A copy also includes file permissions, which the content hash excludes.
    let copy = resolution
        .get_selected_copy(index)
        .filter(|_| context.cache.is_enabled() && !context.workspace.installs_copies);
    let is_generated_from = |marker: &Marker, hash| {
        marker.overlay_source.as_ref().is_some_and(|overlay_source| {
            overlay_source.hash == hash
                && overlay_source.inputs_hash
                    == compute_inputs_hash(
                        context,
                        builder,
                        &item.id,
                        overlay_spec,
                        overlay_directory,
                    )
        })
    };
    copy.zip(builder.projected.get_entry(overlay_directory)).is_some_and(|(copy, directory)| {
        Marker::read_from_directory(&directory).is_some_and(|marker| {
            is_generated_from(&marker, copy.get_hash()) && marker.compare_files(&directory).1
        })
    })
}

fn compute_inputs_hash(
    context: &CompileContext,
    builder: &PlanBuilder,
    id: &ItemId,
    overlay_spec: Option<&OverlaySpec>,
    overlay_directory: &Utf8Path,
) -> String {
    let library = overlay_spec
        .filter(|overlay_spec| !overlay_spec.rewritten_siblings.is_empty())
        .map(|_| get_library_reference(context.workspace, &overlay_directory.join(SKILL_FILE)))
        .map(|library| Quoting::ShellWord.quote_path(library.as_str()));
    let unnamed_documents =
        overlay_spec.into_iter().flat_map(|overlay_spec| &overlay_spec.unnamed_documents);
    let overlay_spec = overlay_spec.map(|overlay_spec| {
        (
            &overlay_spec.description,
            &overlay_spec.flags,
            &overlay_spec.added_files,
            &overlay_spec.rewritten_siblings,
            context.workspace.rejects_symlinked_files(),
        )
    });
    let inputs = (
        OVERLAY_FORMAT_VERSION,
        overlay_spec,
        library,
        context.workspace.installs_copies,
        builder.compute_symlink_target(overlay_directory, &context.workspace.get_library_path(id)),
    );
    let mut bytes = serde_json::to_vec(&inputs).expect("every key is a string");
    // Appended, so that the hash of every other overlay stays as earlier versions recorded it.
    bytes.extend(unnamed_documents.flat_map(|file| file.as_str().bytes()));
    format_short_digest(blake3::hash(&bytes))
}

/// Returns the digests of the frontmatter and of the description of `document`.
pub(crate) fn compute_frontmatter_digests(document: &str) -> (String, String) {
    let frontmatter = Frontmatter::parse_text(document);
    let compute_short_digest = |text: &str| format_short_digest(digest_bytes(text.as_bytes()));
    (
        compute_short_digest(document.get(..frontmatter.get_body_start()).unwrap_or_default()),
        compute_short_digest(frontmatter.get_description()),
    )
}

/// Reverts the library paths that `rewrite_sibling_paths` wrote in `file` to `../` paths.
pub(crate) fn restore_sibling_paths(
    workspace: &Workspace,
    text: &str,
    directory: &Utf8Path,
    file: &Utf8Path,
) -> String {
    let library = get_library_reference(workspace, &directory.join(file));
    Quoting::ALL.into_iter().fold(text.to_owned(), |text, quoting| {
        let prefix = quoting.quote_path(library.as_str());
        text.replace(&format!("{prefix}/"), &"../".repeat(compute_depth(file) + 1))
    })
}

fn to_generated_entry(edited: EditableText) -> GeneratedEntry {
    String::from_utf8(edited.into_bytes()).map_or_else(
        |error| GeneratedEntry::Bytes(error.into_bytes()),
        |text| GeneratedEntry::Text(text.into()),
    )
}

fn edit_frontmatter(
    mut document: String,
    overlay_spec: &OverlaySpec,
) -> Result<String, frontmatter::SpliceError> {
    if overlay_spec.is_unnamed() {
        document = frontmatter::remove_key(&document, "name")?;
    }
    if let Some(description) = &overlay_spec.description {
        document = frontmatter::set_description(&document, description)?;
        // Harnesses append `when_to_use` to the description, and the new description already
        // includes it.
        if Frontmatter::parse_text(&document).get_when_to_use().is_some() {
            document = frontmatter::remove_key(&document, "when_to_use")?;
        }
    }
    overlay_spec
        .flags
        .iter()
        .try_fold(document, |document, flag| frontmatter::set_flag(&document, flag))
}

/// Returns the library path to write in `file`. It is relative in a project, whose overlays are not
/// symlinked, so lexical and kernel resolution agree.
fn get_library_reference(workspace: &Workspace, file: &Utf8Path) -> Utf8PathBuf {
    if workspace.is_project() {
        workspace.directories.compute_symlink_target(file, &workspace.library)
    } else {
        workspace.library.clone()
    }
}

fn compute_depth(file: &Utf8Path) -> usize {
    file.as_str().matches('/').count()
}

/// Adds `build_entry(path)` for each child of `directory` that is not in `entries`. Recurses only
/// into directories that contain an existing entry.
fn add_missing_entries(
    directory: &FsEntry,
    relative_path: &Utf8Path,
    entries: &mut GeneratedEntries,
    build_entry: &impl Fn(&Utf8Path) -> GeneratedEntry,
) {
    for child in directory.list_children().iter().filter(|child| {
        !is_ignored_name(child.get_name()) && child.get_file_type() != FileType::Special
    }) {
        let path = relative_path.join(child.get_name());
        let first_descendant = entries
            .range(path.clone()..)
            .next()
            .map(|(other, _)| other)
            .filter(|other| other.starts_with(&path));
        match first_descendant {
            _ if path == MARKER_FILE => {}
            Some(other) if *other == path => {}
            Some(_) => add_missing_entries(child, &path, entries, build_entry),
            None => drop(entries.insert(path.clone(), build_entry(&path))),
        }
    }
}
