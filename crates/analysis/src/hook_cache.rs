//! Records the inputs of a compilation that had nothing to report, so that `check --brief` need not
//! repeat it while they are unchanged.

use serde::{Deserialize, Serialize};
use skillc_disk::{FileStat, ReadSet, Snapshot};
use skillc_harness::Env;

const NANOS_PER_DAY: i64 = 86_400 * 1_000_000_000;

/// The inputs of a compilation that neither its snapshot nor its environment provides.
pub struct HookCacheKey {
    digest: blake3::Hash,
    start_nanos: i64,
}

#[derive(Serialize, Deserialize)]
struct HookCache {
    key_digest: [u8; 32],
    variable_names: Vec<String>,
    /// A digest, since a variable may hold a secret.
    values_digest: [u8; 32],
    read_set: ReadSet,
}

impl HookCacheKey {
    /// `program` is the stat of the running executable. `start_nanos` is a time before the
    /// templates and any skill were read.
    pub fn new(manifest_text: &str, program: FileStat, start_nanos: i64) -> Self {
        // A record lasts for one day at most, since it omits git's index and directory permissions.
        let mut bytes = (start_nanos / NANOS_PER_DAY).to_le_bytes().to_vec();
        program.append_identity(&mut bytes);
        bytes.extend_from_slice(manifest_text.as_bytes());
        Self { digest: blake3::hash(&bytes), start_nanos }
    }

    /// The name of the cache file for the manifest at `manifest_path`.
    pub fn format_file_name(manifest_path: &str) -> String {
        format!("hook-{:.16}", blake3::hash(manifest_path.as_bytes()).to_hex())
    }

    /// Whether `stored_bytes` record a compilation whose inputs are all unchanged.
    pub fn is_record_current(&self, stored_bytes: &[u8], env: &Env) -> bool {
        postcard::from_bytes::<HookCache>(stored_bytes).is_ok_and(|cache| {
            self.digest == cache.key_digest
                && digest_values(env, &cache.variable_names) == cache.values_digest
                && cache.read_set.is_unchanged(self.start_nanos)
        })
    }

    /// Serializes the record of a compilation on `snapshot`, which must log its reads.
    /// Returns `None` if an input changed too recently.
    pub fn serialize_record(&self, snapshot: &Snapshot, env: &Env) -> Option<Vec<u8>> {
        let variable_names = Env::list_read_variables();
        let cache = HookCache {
            key_digest: self.digest.into(),
            values_digest: digest_values(env, &variable_names),
            variable_names,
            read_set: snapshot.take_read_set(self.start_nanos)?,
        };
        postcard::to_stdvec(&cache).ok()
    }
}

fn digest_values(env: &Env, names: &[String]) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    for name in names {
        hasher.update(env.get_var(name).unwrap_or_default().as_bytes()).update(b"\0");
    }
    hasher.finalize().into()
}
