//! Redacts credentials from a printed plan, which may be copied into logs and conversations.

use std::borrow::Cow;

use skillc_core::Compilation;
use skillc_core::plan::Step;
use skillc_disk::Op;
use skillc_disk::git::mask_credentials;

/// Replaces the text of a settings file, which may contain API keys. The step's `edits` are still
/// shown.
pub const REDACTED: &str = "(not shown)";

/// Returns the plan's changes, with settings text redacted and the manifest's credentials masked.
pub fn list_redacted_changes(compilation: &Compilation) -> impl Iterator<Item = Cow<'_, Step>> {
    let workspace = &compilation.workspace;
    compilation.plan.iter_changes().map(move |step| {
        let Op::Write { path, before, after } = &step.op else { return Cow::Borrowed(step) };
        let redact: fn(&str) -> String = if *path == workspace.manifest_file {
            mask_credentials
        } else if step.edits.is_some() && before.is_some() {
            |_| REDACTED.to_owned()
        } else {
            return Cow::Borrowed(step);
        };
        let (before, after) =
            (before.as_deref().map(redact), after.as_deref().map(|text| redact(text).into()));
        Cow::Owned(Step { op: Op::Write { path: path.clone(), before, after }, ..step.clone() })
    })
}
