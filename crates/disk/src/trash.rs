//! The trash holds reproducible content. Each entry's name records the fingerprint that it had when
//! it was judged so, and it is compared with that name at commit and again before it is deleted.

use camino::{Utf8Path, Utf8PathBuf};

use crate::tree::FileTree;

const FINGERPRINT_DIGITS: usize = 12;
const MAX_STEM_BYTES: usize = 200;

/// The names to try, in order, for `name` in the trash or the backups. `fingerprint` is `None` for
/// content that is not on disk when the plan is made.
pub fn generate_entry_names(
    name: &str,
    fingerprint: Option<&str>,
) -> impl Iterator<Item = String> + use<> {
    generate_names(name, fingerprint.map_or("copy", |digits| &digits[..FINGERPRINT_DIGITS]))
}

/// `NAME-LABEL`, `NAME-LABEL-2`, and so on.
pub(crate) fn generate_names(name: &str, label: &str) -> impl Iterator<Item = String> + use<> {
    let stem = format!("{}-{label}", &name[..name.floor_char_boundary(MAX_STEM_BYTES)]);
    (1..).map(move |number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") })
}

/// Whether the trash entry at `path` differs from the fingerprint in its name, or cannot be read.
pub(crate) fn is_modified(path: &Utf8Path) -> bool {
    let Some(expected) = path.file_name().and_then(parse_fingerprint) else { return false };
    let actual = FileTree::read_tree(path).and_then(|tree| tree.compute_fingerprint());
    !actual.is_ok_and(|actual| actual.starts_with(expected))
}

pub(crate) fn get_directory(records_dir: &Utf8Path) -> Utf8PathBuf {
    records_dir.join(crate::history::TRASH_DIRECTORY)
}

fn parse_fingerprint(name: &str) -> Option<&str> {
    let is_counter = |part: &&str| {
        part.len() < FINGERPRINT_DIGITS && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    let last = name.rsplit('-').find(|part| !is_counter(part))?;
    (last.len() == FINGERPRINT_DIGITS && last.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then_some(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_the_fingerprint_of_every_generated_name() {
        for name in ["pdf", "pdf-2", "pdf-0123456789ab", ""] {
            for fingerprint in [Some("123456789012"), Some("abcdef012345"), None] {
                for generated in generate_entry_names(name, fingerprint).take(11) {
                    assert_eq!(parse_fingerprint(&generated), fingerprint, "{generated}");
                }
            }
        }
    }
}
