//! Finds the skills in a client's roots that its listing lacks, and the cause of each.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::Snapshot;

use super::context::{create_context, get_client};
use crate::document::DocumentFrontmatter;
use crate::frontmatter::Frontmatter;
use crate::harness::Listing;
use crate::kind::SKILL_FILE;
use crate::listing::context::ListingContext;
use crate::listing::model::ListingQuery;
use crate::listing::status::EntryStatus;
use crate::listing::walk::VisitedPath;
use crate::spec::is_reserved;

#[derive(Debug)]
pub struct Omission {
    /// The path of the skill's file through the root.
    pub path: Utf8PathBuf,
    pub cause: OmissionCause,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum OmissionCause {
    /// The client cannot use the file, for this reason.
    Rejected(String),
    /// The client's own budget leaves it out.
    OverBudget,
    /// Its file is not named `SKILL.md`.
    FileName,
    /// It is below a subdirectory of the root, and the client reads only one level.
    TooDeep,
    /// It is inside the skill in this directory.
    InsideSkill(Utf8PathBuf),
    HiddenDirectory,
    /// The client lists this file under the same name.
    Shadowed(Utf8PathBuf),
    /// A setting or a frontmatter key, which this clause names, turns it off.
    SwitchedOff(&'static str),
}

impl Listing {
    /// Returns the skills under `roots` that are not sent. A copy of a listed file is no omission,
    /// nor is a skill that the client finds and whose directory name satisfies `is_exempt`.
    pub fn find_omissions(
        &self,
        roots: &[Utf8PathBuf],
        snapshot: &Snapshot,
        query: &ListingQuery,
        is_exempt: impl Fn(&str) -> bool,
    ) -> Vec<Omission> {
        let context = create_context(self.harness, snapshot, query);
        let extension = self.harness.get_extension_path(query.env);
        let extension = extension.map(|path| snapshot.resolve_path(&path));
        let sent_entries = self.entries.iter().filter(|entry| entry.status != EntryStatus::Dropped);
        let mut known_paths: HashSet<_> = sent_entries.map(|e| e.canonical_path.clone()).collect();
        let mut omissions = Vec::new();
        for root in roots.iter().filter_map(|root| context.open_path(root)) {
            for file in find_skill_files(&root, extension.as_deref()) {
                let is_discoverable = file.is_skill_file()
                    && (self.harness.scans_subdirectories()
                        || file.get_parent().parent() == Some(&root.path));
                if known_paths.insert(file.get_canonical_path().into())
                    && !(is_discoverable && is_exempt(file.get_item_name()))
                {
                    let cause = find_cause(self, &context, &root.path, &file);
                    if !is_copy_of_listed_file(&cause, &file, &context) {
                        omissions.push(Omission { path: file.path, cause });
                    }
                }
            }
        }
        omissions
    }

    /// Returns why the skill `file` in `root` is not sent; `None` if it is sent or does not exist.
    pub fn explain_omission(
        &self,
        root: &Utf8Path,
        file: &Utf8Path,
        snapshot: &Snapshot,
        query: &ListingQuery,
    ) -> Option<OmissionCause> {
        let context = create_context(self.harness, snapshot, query);
        let file = context.open_path(file)?;
        let is_sent = self.entries.iter().any(|entry| {
            entry.status != EntryStatus::Dropped
                && entry.canonical_path == file.get_canonical_path()
        });
        let cause = (!is_sent).then(|| find_cause(self, &context, root, &file))?;
        (!is_copy_of_listed_file(&cause, &file, &context)).then_some(cause)
    }
}

/// Returns every file under `root` that was evidently meant as a skill, shallowest first.
fn find_skill_files<'a>(
    root: &VisitedPath<'a>,
    extension: Option<&Utf8Path>,
) -> Vec<VisitedPath<'a>> {
    let mut files = Vec::new();
    root.walk_directories(|directory, depth| {
        let name = directory.get_name();
        if matches!(name, ".git" | "node_modules")
            || (depth == 1 && is_reserved(name))
            || (depth > 1 && directory.is_hidden())
            || Some(directory.get_canonical_path()) == extension
        {
            return false;
        }
        let is_misnamed_skill = |file: &VisitedPath| {
            file.is_file()
                && (file.get_name().eq_ignore_ascii_case(SKILL_FILE)
                    || (depth == 0 && file.is_markdown() && has_description(file)))
        };
        match directory.find_skill_file() {
            Some(file) => files.push(file),
            None => files.extend(directory.list_children().into_iter().filter(is_misnamed_skill)),
        }
        true
    });
    files.sort_by_key(|file| file.path.components().count());
    files
}

fn has_description(file: &VisitedPath) -> bool {
    file.read_text().is_some_and(|text| Frontmatter::parse_text(&text).has_key("description"))
}

fn find_cause(
    listing: &Listing,
    context: &ListingContext,
    root: &Utf8Path,
    file: &VisitedPath,
) -> OmissionCause {
    let (harness, canonical_path) = (listing.harness, file.get_canonical_path());
    let mut rejected_files = listing.rejected.iter().filter(|rejected| !rejected.is_listed);
    if let Some(rejected) = rejected_files.find(|file| file.canonical_path == canonical_path) {
        return OmissionCause::Rejected(rejected.reason.clone());
    }
    if listing.entries.iter().any(|entry| entry.canonical_path == canonical_path) {
        return OmissionCause::OverBudget;
    }
    if !file.is_skill_file() || file.get_parent() == root {
        return OmissionCause::FileName;
    }
    // The skill's own directory, then each one above it in the root.
    let directories: Vec<_> = file.get_parent().ancestors().take_while(|d| *d != root).collect();
    let is_skill = |directory: &&&Utf8Path| context.open_path(directory.join(SKILL_FILE)).is_some();
    let nesting = directories.iter().skip(1).find(is_skill);
    let nesting = nesting.map(|directory| OmissionCause::InsideSkill(directory.into()));
    if directories.len() > 1 && !harness.scans_subdirectories() {
        return nesting.unwrap_or(OmissionCause::TooDeep);
    }

    let document = context.snapshot.resolve_entry(canonical_path);
    let frontmatter = document.as_ref().map(DocumentFrontmatter::read_file);
    let declared_name = frontmatter.as_ref().and_then(|frontmatter| frontmatter.get_name());
    let name = declared_name.unwrap_or(file.get_item_name());
    let find_flag = || {
        let flag = harness.get_manual_mode_overrides().frontmatter_flag?;
        let is_set = frontmatter.as_ref()?.is_flag_set(flag);
        is_set.then_some("its frontmatter lets only the user invoke it")
    };
    let find_namesake = || {
        let names = [name, file.get_item_name()];
        let entry = listing.entries.iter().find(|entry| names.contains(&&*entry.name))?;
        Some(OmissionCause::Shadowed(entry.path.clone()))
    };
    let is_hidden =
        |directory: &&Utf8Path| directory.file_name().is_some_and(|n| n.starts_with('.'));
    (get_client(harness).find_switch(context, file, name).or_else(find_flag))
        .map(OmissionCause::SwitchedOff)
        .or_else(find_namesake)
        .or_else(|| directories.iter().any(is_hidden).then_some(OmissionCause::HiddenDirectory))
        .or(nesting)
        .unwrap_or(OmissionCause::SwitchedOff("its settings or an ignore file exclude it"))
}

fn is_copy_of_listed_file(
    cause: &OmissionCause,
    file: &VisitedPath,
    context: &ListingContext,
) -> bool {
    let OmissionCause::Shadowed(listed_path) = cause else { return false };
    context.open_path(listed_path).is_some_and(|listed| listed.read_text() == file.read_text())
}
