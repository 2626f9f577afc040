//! Migrates the library when the manifest's `library` path changes.

use skillc_manifest::{Diagnostic, Manifest};
use skillc_text::format::quote_shell_word;

use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::{ITEM_KINDS, get_library_directory};
use crate::options::ConflictPolicy;
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::scan::{Cache, ContentSummary, list_item_entries};
use crate::workspace::Workspace;

/// Moves the managed entries of the previous library to `workspace.library`.
pub(super) fn migrate_library(
    manifest: &Manifest,
    workspace: &Workspace,
    conflict_policy: &ConflictPolicy,
    builder: &mut PlanBuilder,
) -> Result<(), Diagnostic> {
    // If the state file is lost, every entry of the default library is treated as managed.
    let previous_library = builder.projected.resolve_path(
        builder.state.library.as_ref().unwrap_or(&workspace.directories.default_library),
    );
    if previous_library == workspace.library {
        return Ok(());
    }
    let reason = Reason::new(
        "the library has a new path",
        manifest.library.as_ref().map(|library| library.span.line),
    );
    let (state, snapshot) = (builder.state.clone(), builder.projected.clone());
    for kind in ITEM_KINDS {
        for entry in
            list_item_entries(&get_library_directory(&previous_library, kind), kind, &snapshot)?
        {
            let Ok(relative_path) = entry.get_path().strip_prefix(&previous_library) else {
                continue;
            };
            if workspace.is_sibling_link(&entry) {
                builder.remove_symlink(&entry, &reason);
            }
            let is_managed =
                state.library.is_none() || state.provenances.contains_key(relative_path.as_str());
            if !is_managed || builder.is_path_free(entry.get_path()) {
                continue;
            }
            let destination = workspace.library.join(relative_path);
            let compute_hash = |path| {
                Some(
                    ContentSummary::summarize_content(
                        &snapshot.resolve_entry(path)?,
                        workspace,
                        &snapshot,
                        &Cache::create_disabled(),
                    )
                    .hash,
                )
            };
            match (snapshot.get_entry(&destination), entry.get_absolute_target()) {
                (None, None) => {
                    builder.move_item(entry.get_path(), &destination, &reason);
                    builder.make_external_symlinks_absolute(
                        &destination,
                        entry.get_path(),
                        &reason,
                    );
                }
                (None, Some(target)) => {
                    builder.remove_symlink(&entry, &reason);
                    builder.create_symlink(
                        &destination,
                        builder.compute_symlink_target(&destination, &target),
                        &reason,
                    );
                    builder.moves.insert(entry.get_path().to_owned(), destination);
                }
                (Some(existing), _)
                    if compute_hash(&destination) == compute_hash(entry.get_path())
                        || conflict_policy.overwrite.contains(entry.get_name()) =>
                {
                    builder.remove_with_backup(&entry, Some(&existing), &reason);
                    builder.moves.insert(entry.get_path().to_owned(), destination);
                }
                (Some(existing), _) => {
                    let [old_path, new_path] =
                        [entry.get_path(), &destination].map(|path| workspace.format_path(path));
                    let title =
                        format!("the new library already has a different `{}`", entry.get_name());
                    let fix = format!(
                        "delete the new library's copy, or back up the old copy with `skillc apply --overwrite {}`",
                        quote_shell_word(entry.get_name())
                    );
                    let diff = crate::diff::diff_copies(
                        &snapshot,
                        (&old_path, &entry),
                        (&new_path, &existing),
                    );
                    builder.findings.push(
                        Finding::new(Level::Conflict, FindingCode::NameClash, title)
                            .with_diff(diff)
                            .with_fix(fix),
                    );
                }
            }
        }
    }
    Ok(())
}
