//! Pure functions on the text of skills: truncation, summaries, references, search and grouping.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod casing;
mod confusable;
mod diff;
mod escape;
mod examples;
pub mod format;
pub mod grouping;
mod markdown;
pub mod references;
pub mod search;
mod sections;
mod similarity;
mod summary;
mod terms;
mod tokenizer;
mod truncate;

pub use confusable::find_confusable_clusters;
pub use diff::diff_texts;
pub use escape::{escape_body, escape_inline, escape_unprintable};
pub use examples::strip_examples;
pub use sections::{Section, split_into_sections};
pub use summary::Summary;
pub use truncate::truncate_description;

/// A skill's name and description, as listed in a catalogue.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub name: &'a str,
    pub description: &'a str,
}
