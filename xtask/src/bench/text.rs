//! Generates the text of skills, commands and agents.

use std::iter;

const DESCRIPTION_BYTES: usize = 200;
const SYLLABLES: [&str; 12] =
    ["ka", "lo", "mi", "ren", "sot", "ul", "ve", "dan", "pi", "tor", "es", "gu"];
const WORDS: [&str; 8] = ["the", "a", "of", "and", "sort", "invoices", "when", "with"];

/// Produces the same sequence of texts in every run.
pub struct TextGenerator(fastrand::Rng);

impl TextGenerator {
    pub fn new() -> Self {
        Self(fastrand::Rng::with_seed(0))
    }

    /// Generates `byte_count` bytes of Markdown whose frontmatter has `name`, a description and
    /// `extra_frontmatter`.
    pub fn generate_document(
        &mut self,
        name: &str,
        extra_frontmatter: &str,
        byte_count: usize,
    ) -> String {
        let description = self.generate_text(DESCRIPTION_BYTES).replace('\n', " ");
        let description = description.trim();
        let frontmatter =
            format!("---\nname: {name}\ndescription: {description}\n{extra_frontmatter}---\n\n");
        let body = self.generate_text(byte_count - frontmatter.len());
        frontmatter + &body
    }

    /// Generates `byte_count` bytes of random sentences, one per line.
    pub fn generate_text(&mut self, byte_count: usize) -> String {
        let rng = &mut self.0;
        let mut text = String::new();
        while text.len() < byte_count {
            text += "Use";
            for _ in 0..rng.usize(6..14) {
                text += " ";
                match rng.bool() {
                    true => text += WORDS[rng.usize(..WORDS.len())],
                    false => text.extend(
                        iter::repeat_with(|| SYLLABLES[rng.usize(..SYLLABLES.len())]).take(3),
                    ),
                }
            }
            text += ".\n";
        }
        text.truncate(byte_count);
        text
    }
}
