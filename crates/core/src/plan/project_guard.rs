//! Restricts plans under `manage project`. The manifest and the state file come from the cloned
//! repository, so they are trusted to modify only the project's files.

use camino::{Utf8Component, Utf8Path};
use skillc_disk::Op;
use skillc_manifest::Diagnostic;

use super::steps::Plan;
use crate::directories::Directories;
use crate::workspace::Workspace;

pub(crate) fn reject_external_writes(workspace: &Workspace, plan: &Plan) -> Result<(), Diagnostic> {
    let Directories { base_directory, state_directory, home, .. } = &workspace.directories;
    if base_directory == home {
        return Err(Diagnostic::from_title("`manage project` would manage the home's own roots")
            .with_fix("set `manage user`, or move the manifest into a project"));
    }
    let is_allowed_component = |component: Utf8Component| matches!(component, Utf8Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    let is_allowed = |path: &Utf8Path| {
        [state_directory, base_directory]
            .into_iter()
            .find_map(|directory| path.strip_prefix(directory).ok())
            .is_some_and(|relative_path| relative_path.components().all(is_allowed_component))
    };
    // The path of a local step comes from neither file.
    let mut written_paths =
        plan.steps.iter().filter(|step| !step.is_local).flat_map(|step| match &step.op {
            Op::MakeDir { path } if state_directory.starts_with(path) => Vec::new(),
            Op::Move { from, to } => vec![from.as_path(), to],
            op => vec![op.get_path()],
        });
    match written_paths.find(|path| !is_allowed(path)) {
        Some(path) => Err(Diagnostic::from_title(format!("the plan would change {}, which is outside the project's own files", workspace.format_path(path)))
            .with_fix("replace any symlink that resolves to that path with a regular directory or file, and remove the path from `.skillc/state.json`")),
        None => Ok(()),
    }
}
