//! Reports symlinks that are broken after the plan, and symlinks that form a cycle.

use skillc_disk::FsEntry;
use skillc_text::format::quote_shell_path;

use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::plan::PlanBuilder;
use crate::resolve::Resolution;
use crate::scan::ItemCopy;

pub(super) fn report_broken_symlinks(
    context: &CompileContext,
    resolution: &Resolution,
    builder: &mut PlanBuilder,
) {
    let PlanBuilder { projected: after, findings, .. } = builder;
    let mut push_finding = |level, code, symlink: &FsEntry, problem: &str| {
        let (display_path, symlink_target) = (
            context.workspace.format_path(symlink.get_path()),
            symlink.get_symlink_target().unwrap_or("".into()),
        );
        let finding = Finding::new(
            level,
            code,
            format!("{display_path} is a symlink that {problem}: {symlink_target}"),
        );
        let fix = format!("correct its target, or `rm {}`", quote_shell_path(&display_path));
        findings.push(finding.with_fix(fix));
    };
    let find_broken_after_plan = |symlink: &FsEntry| {
        after.get_entry(symlink.get_path()).filter(|current| {
            current.get_path() == symlink.get_path() && after.follow_symlink(current).is_none()
        })
    };
    for symlink in resolution.inventory.broken_symlinks.iter().filter_map(find_broken_after_plan) {
        push_finding(Level::Problem, FindingCode::DanglingLink, &symlink, "has a missing target");
    }
    let copies = resolution.inventory.items.iter().flat_map(|item| &item.copies);
    for symlink in copies
        .flat_map(ItemCopy::iter_external_symlinks)
        .filter_map(|symlink| resolution.inventory.scanned.get_entry(&symlink))
    {
        let Some(target) = resolution.inventory.scanned.follow_symlink(&symlink) else { continue };
        if symlink.get_path().starts_with(target.get_path()) {
            push_finding(
                Level::Warning,
                FindingCode::LinkLoop,
                &symlink,
                "resolves to one of its parent directories",
            );
        } else if find_broken_after_plan(&symlink).is_some() {
            let problem = "will break, in a checkout that skillc does not edit";
            push_finding(Level::Warning, FindingCode::DanglingLink, &symlink, problem);
        }
    }
}
