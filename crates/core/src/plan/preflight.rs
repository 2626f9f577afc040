//! Refuses at plan time the steps that the user has no permission to run.

use std::collections::BTreeMap;

use camino::Utf8Path;
use skillc_disk::Op;
use skillc_disk::access::{self, DenialCause};
use skillc_text::format::quote_shell_path;

use super::steps::{Plan, Step};
use crate::directories::Directories;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::item::ItemId;
use crate::scan::Inventory;

impl Plan {
    /// One conflict for each unwritable directory. `inventory` names the items that the steps move.
    pub(crate) fn check_writability(
        &self,
        directories: &Directories,
        inventory: Option<&Inventory>,
    ) -> Vec<Finding> {
        let ops: Vec<_> = self.steps.iter().map(|step| &step.op).collect();
        let mut steps_by_directory: BTreeMap<_, Vec<&Step>> = BTreeMap::new();
        for denial in access::find_denials(&ops) {
            let steps = steps_by_directory.entry((denial.directory, denial.cause)).or_default();
            steps.push(&self.steps[denial.op_index]);
        }
        let findings = steps_by_directory.into_iter().map(|((directory, cause), steps)| {
            let item = inventory.and_then(|inventory| find_item(inventory, steps[0].op.get_path()));
            describe_denial(
                directories,
                &directory,
                cause,
                &steps,
                item.filter(|_| steps.len() == 1),
            )
        });
        findings.collect()
    }
}

/// The item that has a copy at `path`.
fn find_item<'a>(inventory: &'a Inventory, path: &Utf8Path) -> Option<&'a ItemId> {
    let mut items = inventory.items.iter();
    let item = items.find(|item| item.iter_root_copies().any(|copy| copy.get_path() == path))?;
    Some(&item.id)
}

fn describe_denial(
    directories: &Directories,
    directory: &Utf8Path,
    cause: DenialCause,
    steps: &[&Step],
    item: Option<&ItemId>,
) -> Finding {
    let shown = directories.format_path(directory);
    let argument = quote_shell_path(&shown);
    let problem = match cause {
        DenialCause::ReadOnlyFileSystem => "it is on a read-only file system".to_owned(),
        DenialCause::OtherOwner(uid) => format!("it is read-only, and belongs to uid {uid}"),
        DenialCause::Mode(mode) => format!("it is read-only, with mode {mode:04o}"),
    };
    // A directory outside the base is a package store or a system path, which must keep its owner.
    let repair = match cause {
        DenialCause::OtherOwner(_) if directory.starts_with(&directories.base_directory) => {
            format!("take ownership with `sudo chown -R \"$USER\" {argument}`")
        }
        DenialCause::Mode(_) if directory.starts_with(&directories.base_directory) => {
            format!("make it writable with `chmod u+w {argument}`")
        }
        _ if steps.iter().all(|step| matches!(step.op, Op::Write { .. })) => {
            "retarget the symlink that resolves to it to a writable location".to_owned()
        }
        _ => "make it writable, or change the manifest so that nothing there changes".to_owned(),
    };
    let fix = match item {
        Some(item) => format!(
            "{repair}, or leave it where it is with `skillc mode {} resident`",
            skillc_text::format::quote_shell_word(&item.name)
        ),
        None if steps.iter().any(|step| step.edits.is_some()) => format!(
            "set `grant-reads #false` in the manifest and add the entries where the settings are \
             generated, or {repair}"
        ),
        None => repair,
    };
    let details = steps.iter().flat_map(|step| {
        let path = directories.format_path(step.op.get_path());
        let line = match &step.reason {
            Some(reason) => format!("{path}: {}", reason.text),
            None => path,
        };
        [line].into_iter().chain(step.edits.iter().flatten().cloned())
    });
    let title = format!("the plan must write to {shown}, but {problem}");
    let finding = Finding::new(Level::Conflict, FindingCode::Unwritable, title)
        .with_details(details)
        .with_fix(fix);
    Finding { causing_item: item.cloned(), ..finding }
}
