//! Sources: what must be fetched before compilation, and the contents of each source.
//!
//! The caller performs the fetches, so that compilation stays pure. The `prepare` stage then
//! synchronizes the library with the contents.

mod checkout_contents;
mod contents;
mod directory_contents;
mod discover;
mod entry_loader;
mod model;
mod relocation;
mod resolver;
mod selection;
mod shell_script;
pub mod url;

use skillc_disk::Snapshot;
use skillc_manifest::Diagnostic;

use crate::context::CompileInputs;
use crate::directories::Directories;
use crate::options::ApplyRequest;
use crate::persisted_state::PersistedState;

pub use self::discover::list_default_skills;
pub(crate) use self::model::{InstallMethod, SourceContents, SourceEntry};
pub use self::resolver::{FetchRequest, is_git};
pub(crate) use self::resolver::{SourceResolver, build_locked_source};

/// Returns the sources to fetch for `request`. Empty if the library already contains everything
/// that the lock pins.
pub fn list_required_fetches(
    inputs: &CompileInputs,
    snapshot: &Snapshot,
    request: &ApplyRequest,
) -> Result<Vec<FetchRequest>, Vec<Diagnostic>> {
    let CompileInputs { manifest, manifest_file, env, conflict_policy, cache, .. } = *inputs;
    if !manifest.sources.iter().any(is_git) {
        return Ok(Vec::new());
    }
    let directories = Directories::from_manifest(manifest, manifest_file, env, snapshot);
    let PersistedState { state, lock, .. } =
        PersistedState::read_files(&directories, (manifest, manifest_file), request, snapshot)?;
    let workspace = inputs.resolve_workspace(&state, snapshot)?;
    let lock = lock.unwrap_or_default();
    let resolver = SourceResolver {
        workspace: &workspace,
        state: &state,
        lock: &lock,
        conflict_policy,
        request,
        snapshot,
        cache,
    };
    Ok(manifest.sources.iter().filter_map(|source| resolver.get_required_fetch(source)).collect())
}
