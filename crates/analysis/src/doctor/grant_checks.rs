//! Detects managed settings that void a read grant.

use skillc_core::Compilation;
use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;
use skillc_core::item::SKILL_FILE;
use skillc_harness::Harness;
use skillc_manifest::Mode;

pub(super) fn check_voided_grants(compilation: &Compilation) -> Option<Finding> {
    let workspace = &compilation.workspace;
    // A project's own files are read without a grant.
    if workspace.is_project() {
        return None;
    }
    let items = compilation.layout.items.iter().zip(&compilation.resolution.decisions);
    let mut readable_items = items.filter(|(layout, decision)| {
        layout.is_in_library() && (decision.mode != Mode::Off || !layout.entries.is_empty())
    });
    let library_file =
        readable_items.find_map(|(layout, _)| Some(layout.path.as_ref()?.join(SKILL_FILE)));
    let describe_blocker = |harness: &&'static Harness| {
        let index_file = compilation.layout.search_indexes.get(harness).map(|d| d.join("index.md"));
        let blocker = library_file.iter().chain(&index_file).find_map(|file| {
            harness.find_grant_blocker(&compilation.before, &workspace.env, file)
        })?;
        let file = workspace.format_path(&blocker.settings_file);
        Some(format!("{}: {} in {file}", harness.title, blocker.setting))
    };
    let title =
        "managed settings void the read grant, so opening a lazy skill prompts or is refused";
    let fix = format!(
        "ask your administrator to allow reads of {} and {}, or keep the skills resident",
        workspace.format_path(&workspace.library),
        workspace.format_path(&workspace.directories.build_directory)
    );
    Finding::new(Level::Warning, FindingCode::VoidedGrant, title)
        .with_details(workspace.harnesses.iter().filter_map(describe_blocker))
        .with_fix(fix)
        .filter_has_details()
}
