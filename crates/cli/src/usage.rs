//! Skill usage, as recorded in the clients' logs.

use skillc_harness::usage::{self, Usage};

use crate::progress;
use crate::session::Session;

const USAGE_CACHE: &str = "usage";

/// Reads the log records added since the last call, and saves the result in the cache.
pub fn load_usage(session: &Session) -> Usage {
    let (usage, updated) = progress::run_with_timer("Reading the clients' logs", || {
        usage::read_usage(&session.env, session.read_cache_file(USAGE_CACHE).as_deref())
    });
    if let Some(bytes) = updated {
        session.write_cache_file(USAGE_CACHE, &[&bytes]);
    }
    usage
}
