//! Allocates names for the groups and sources of the initial manifest.

use skillc_harness::Harness;
use std::collections::BTreeSet;

use skillc_manifest::name::to_slug;

const MAX_NAME_CHARS: usize = 48;

/// Allocates unique, valid group and source names. The set contains the names already in use.
pub(super) struct NameAllocator(pub BTreeSet<String>);

impl NameAllocator {
    pub fn allocate_name(&mut self, requested: &str) -> String {
        let requested: String =
            requested.to_ascii_lowercase().chars().take(MAX_NAME_CHARS).collect();
        let base = to_slug(&requested);
        let base = if base.is_empty() { "other".to_owned() } else { base };
        let mut name = base.clone();
        for attempt in 1.. {
            if !is_reserved_name(&name) && self.0.insert(name.clone()) {
                break;
            }
            name =
                if attempt == 1 { format!("{base}-skills") } else { format!("{base}-{attempt}") };
        }
        name
    }
}

/// A stub with the name of a client's own command would override that command.
fn is_reserved_name(name: &str) -> bool {
    skillc_harness::is_reserved(name)
        || Harness::list_all().iter().any(|harness| harness.has_builtin_command(name))
}
