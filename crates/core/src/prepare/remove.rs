//! Uninstalls items by moving them to the backups.

use skillc_manifest::{Diagnostic, format_suggestion};

use crate::lock::Lockfile;
use crate::options::ApplyRequest;
use crate::plan::PlanBuilder;
use crate::reason::Reason;
use crate::scan::{Inventory, Item};

pub(super) fn remove_items(
    inventory: &Inventory,
    request: &ApplyRequest,
    lock: &mut Lockfile,
    builder: &mut PlanBuilder,
) -> Result<(), Diagnostic> {
    for name in &request.removals {
        let found = inventory.find_index_of_any_kind(name).map(|index| &inventory.items[index]);
        let is_managed = |item: &&Item| {
            !item.copies.is_empty() || item.library_entry.is_some() || item.locked.is_some()
        };
        let Some(item) = found.filter(is_managed) else {
            let other_names =
                inventory.items.iter().map(|item| &*item.id.name).filter(|other| other != name);
            let fix = format_suggestion(name, other_names, "`skillc list` shows them all");
            return Err(
                Diagnostic::from_title(format!("no managed skill is named `{name}`")).with_fix(fix)
            );
        };
        if item.is_from_plugin() {
            let title = format!("cannot remove {}: it belongs to a plugin", item.id);
            return Err(Diagnostic::from_title(title)
                .with_fix("give it `mode=off`, or uninstall the plugin in its client"));
        }
        if let Some(copy) = item.copies.first().filter(|_| item.is_in_linked_directory) {
            let title = format!("cannot remove {}: it is in a symlinked directory", item.id);
            let fix = format!("delete {}, or give it `mode=off`", copy.canonical.get_path());
            return Err(Diagnostic::from_title(title).with_fix(fix));
        }
        let reason = Reason::new(format!("remove {name}"), None);
        for entry in item
            .library_entry
            .iter()
            .chain(item.iter_root_copies())
            .chain(item.iter_managed_root_symlinks())
        {
            builder.remove_with_backup(entry, None, &reason);
        }
        builder.state.provenances.remove(&*item.id.to_library_path());
        lock.get_table_mut(item.id.kind).remove(&item.id.name);
    }
    Ok(())
}
