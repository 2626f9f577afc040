//! Unified diffs of texts.

use std::time::{Duration, Instant};

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffableStr, group_diff_ops};

const CONTEXT_LINES: usize = 2;
/// After this the diff is still correct, but not minimal.
const TIMEOUT: Duration = Duration::from_millis(200);

pub fn diff_texts(old_name: &str, old: &str, new_name: &str, new: &str) -> String {
    let (old, new) = (old.tokenize_lines(), new.tokenize_lines());
    let hunks = group_diff_ops(compare_lines(&old, &new), CONTEXT_LINES);
    let mut text =
        String::from_iter(hunks.first().map(|_| format!("--- {old_name}\n+++ {new_name}\n")));
    for hunk in hunks {
        text += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
            let line = change.value();
            let suffix =
                if line.ends_with_newline() { "" } else { "\n\\ No newline at end of file\n" };
            text += &format!("{}{line}{suffix}", change.tag());
        }
    }
    text
}

/// `similar::TextDiff` would compile every algorithm several times over, for 15 seconds.
fn compare_lines(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut hook = Compact::new(Replace::new(Capture::new()), old, new);
    let deadline = Some(Instant::now() + TIMEOUT);
    let Ok(()) = myers::diff_deadline(&mut hook, old, 0..old.len(), new, 0..new.len(), deadline);
    hook.into_inner().into_inner().into_ops()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_format_is_that_of_a_unified_diff() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut generate_text = || {
            let parts = ["a\n", "b\n", "c\n", "c\n", "c\r\n", "d\r", "e"];
            String::from_iter((0..random.usize(..20)).map(|_| parts[random.usize(..parts.len())]))
        };
        for _ in 0..500 {
            let (old, new) = (generate_text(), generate_text());
            let diff = similar::TextDiff::from_lines(&old, &new);
            let expected = diff.unified_diff().context_radius(2).header("x", "y").to_string();
            assert_eq!(diff_texts("x", &old, "y", &new), expected, "{old:?} {new:?}");
        }
    }
}
