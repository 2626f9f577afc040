//! Derives which directories a plan's transaction keeps private, so that no step widens access.

use crate::item::SKILL_FILE;
use camino::Utf8Path;
use rustc_hash::FxHashSet;
use skillc_disk::{Op, Policy, access};

use super::steps::Plan;
use crate::marker::MARKER_FILE;
use crate::workspace::Workspace;

impl Plan {
    pub(crate) fn derive_policy(&mut self, workspace: &Workspace) {
        let (data, build) = (&workspace.directories.data, &workspace.directories.build_directory);
        let mut policy = Policy { entry_point_name: SKILL_FILE, ..Policy::default() };
        policy.private_directories.insert(data.clone());
        policy.scanned_directories.extend(workspace.roots.iter().map(|root| root.path.clone()));
        policy.scanned_directories.extend([workspace.library.clone(), build.clone()]);
        if !workspace.library.starts_with(data) && self.exposes_moved_items(&workspace.library) {
            policy.private_directories.insert(workspace.library.clone());
        }
        // A project's outputs are committed, and as readable as the rest of its checkout.
        if !workspace.is_project() {
            policy.private_outputs.insert(workspace.library.clone());
            policy.private_directories.extend((!build.starts_with(data)).then(|| build.clone()));
            // Under `links copy`, stubs and overlays are real directories in the roots.
            policy.private_outputs.extend(self.steps.iter().filter_map(|step| match &step.op {
                Op::Generate { path, entries: parts }
                    if !path.starts_with(build)
                        && parts.contains_key(Utf8Path::new(MARKER_FILE)) =>
                {
                    Some(path.clone())
                }
                _ => None,
            }));
        }
        self.policy = policy;
    }

    /// Whether a step moves something into `library` from a directory that fewer users can reach.
    fn exposes_moved_items(&self, library: &Utf8Path) -> bool {
        let sources = self.steps.iter().filter_map(|step| match &step.op {
            Op::Move { from, to } if to.starts_with(library) => from.parent(),
            _ => None,
        });
        FxHashSet::from_iter(sources).iter().any(|source| access::is_more_exposed(library, source))
    }
}
