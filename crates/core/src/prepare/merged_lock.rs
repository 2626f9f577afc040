//! Decides from the disk what the two sides of a merged lock leave open.

use crate::context::CompileContext;
use crate::lock::Lockfile;
use crate::lock_merge::MergeReport;
use crate::options::ApplyRequest;
use crate::plan::PlanBuilder;

/// Reports the merge, and drops from `lock` each item that only one side has and that is not on
/// this machine, since the other side removed it.
pub(crate) fn complete_lock_merge(
    context: &CompileContext,
    request: &ApplyRequest,
    report: &MergeReport,
    lock: &mut Lockfile,
    builder: &mut PlanBuilder,
) {
    let workspace = context.workspace;
    let lock_path = workspace.format_path(&workspace.lock_file);
    builder.findings.extend(report.list_findings(lock_path, &request.updates));
    for id in &report.one_sided_items {
        let roots = workspace.roots.iter().filter(|root| root.kind == id.kind);
        let is_present = roots
            .map(|root| root.path.join(&*id.to_root_path()))
            .chain([workspace.get_library_path(id).to_path_buf()])
            .any(|path| context.initial.resolve_entry(&path).is_some());
        if !is_present {
            lock.get_table_mut(id.kind).remove(&id.name);
        }
    }
}
