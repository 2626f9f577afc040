//! Compiles manifest text that exists only in memory.

use skillc_core::options::ApplyRequest;
use skillc_core::workspace::Workspace;
use skillc_core::{Analysis, Compilation, CompileInputs};
use skillc_disk::Snapshot;
use skillc_manifest::{Diagnostic, parse_manifest};

pub(super) struct TextCompiler<'a> {
    /// Its manifest is replaced by the text to compile.
    pub request: &'a CompileInputs<'a>,
    pub snapshot: &'a Snapshot,
}

impl TextCompiler<'_> {
    pub fn analyze_text(&self, text: &str) -> Result<Analysis, Vec<Diagnostic>> {
        let inputs = CompileInputs { manifest: &parse_manifest(text)?, ..*self.request };
        skillc_core::analyze_items(&inputs, self.snapshot)
    }

    pub fn plan_apply(&self, text: &str) -> Result<Compilation, Vec<Diagnostic>> {
        let inputs = CompileInputs { manifest: &parse_manifest(text)?, ..*self.request };
        skillc_core::plan_apply(&inputs, self.snapshot, &ApplyRequest::default())
    }
}

/// Renders the `manage` and `harnesses` nodes.
pub(super) fn format_managed_nodes(workspace: &Workspace) -> String {
    let manage = if workspace.is_project() { "manage project\n" } else { "" };
    let ids: Vec<_> = workspace.harnesses.iter().map(|harness| harness.id).collect();
    if ids.is_empty() {
        format!(
            "{manage}// No agent client was found. Until `harnesses` names some, any that appear are managed.\n"
        )
    } else {
        format!("{manage}harnesses {}\n", ids.join(" "))
    }
}
