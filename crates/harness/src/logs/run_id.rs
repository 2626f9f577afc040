//! The session ids of the runs that skillc starts, which do not count as usage.

use super::record::contains_text;

/// The last group of every run id.
const RUN_ID_SUFFIX: &str = "5c111ce7a100";

/// Returns a version 4 UUID that is random except for `RUN_ID_SUFFIX`.
pub(crate) fn generate_run_id() -> String {
    let (first, second) = (fastrand::u32(..), fastrand::u16(..));
    let [third, fourth] = [(); 2].map(|()| fastrand::u16(..0x1000));
    format!("{first:08x}-{second:04x}-4{third:03x}-8{fourth:03x}-{RUN_ID_SUFFIX}")
}

/// Whether a JSON string in `line` ends as a run id does.
pub(crate) fn has_run_id(line: &[u8]) -> bool {
    contains_text(line, RUN_ID_SUFFIX) && contains_text(line, &format!("-{RUN_ID_SUFFIX}\""))
}
