//! Finds the references and harness dependencies in a skill's Markdown.

mod calls;
mod native;
mod outward;
mod paths;
mod shell;
mod structure;

pub use calls::find_invocations;
pub use native::find_native_features;
pub use outward::{OutwardPath, PathBase, find_outward_paths};
pub use paths::{SiblingPath, find_install_paths, find_sibling_paths};
pub use shell::find_shell_literals;
pub use structure::{find_relative_links, list_sections_by_size};

/// Iterates over the offsets of `$needle` in `$text`. The finder is built once, because building it
/// costs as much as searching a small file.
macro_rules! find_occurrences {
    ($needle:expr, $text:expr) => {{
        static FINDER: std::sync::LazyLock<memchr::memmem::Finder> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new($needle));
        FINDER.find_iter($text.as_bytes())
    }};
}
use find_occurrences;

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() && !crate::tokenizer::is_unspaced(c) || matches!(c, '-' | '_')
}

/// Returns the distinct `items` in order of first appearance.
fn deduplicate_names<'a>(items: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = rustc_hash::FxHashSet::default();
    items.into_iter().filter(|&item| seen.insert(item)).collect()
}
