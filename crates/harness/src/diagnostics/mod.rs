//! Explains where a client's behaviour differs from what its user would expect.

mod context;
mod drift;
mod omissions;

use camino::Utf8Path;
use skillc_disk::Snapshot;

pub use drift::{ListingMismatch, NewerVersion};
pub use omissions::{Omission, OmissionCause};

use self::context::{create_context, get_client};
pub use crate::client::diagnostics::GrantBlocker;
use crate::env::Env;
use crate::harness::Harness;
use crate::listing::model::ListingQuery;

impl Harness {
    /// Returns the managed setting that overrides a user's grant to read the canonical path `file`.
    pub fn find_grant_blocker(
        &self,
        snapshot: &Snapshot,
        env: &Env,
        file: &Utf8Path,
    ) -> Option<GrantBlocker> {
        let context = create_context(self, snapshot, &ListingQuery::from_env(env));
        get_client(self).find_grant_blocker(&context, file)
    }
}
