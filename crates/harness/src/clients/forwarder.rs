//! Forwarders: generated skills or commands that keep explicit invocation working for a lazy skill.
//! A forwarder names the skill's file and holds no copy of it.

use std::collections::HashSet;
use std::fmt::Write;

use camino::{Utf8Path, Utf8PathBuf};

use crate::extension::{ExtensionRequest, LazyItem};
use crate::frontmatter::quote_scalar;
use crate::kind::{ItemKind, SKILL_FILE};

/// The name of the extension's directory in every client.
pub(super) const EXTENSION_NAME: &str = "skillc";
/// Command menus show about this much of a description.
const SUMMARY_CHARS: usize = 100;

pub(super) struct Forwarder<'a> {
    /// The name by which the client invokes the skill.
    pub name: &'a str,
    pub item: &'a LazyItem<'a>,
}

/// One forwarder for each skill of `request`. Of two names that differ only in case, the first is
/// kept, since they can share a file name.
pub(super) fn list_forwarders<'a>(
    request: &ExtensionRequest<'a>,
) -> impl Iterator<Item = Forwarder<'a>> {
    let mut names = HashSet::new();
    let skills = request.items.iter().filter(|item| item.kind == ItemKind::Skill);
    skills
        .map(|item| Forwarder { name: item.declared_name.unwrap_or(item.name), item })
        .filter(|forwarder| !forwarder.name.trim().is_empty())
        .filter(move |forwarder| names.insert(forwarder.name.to_lowercase()))
}

impl Forwarder<'_> {
    /// The start of the skill's description on one line; never empty.
    pub fn format_summary(&self) -> String {
        let words = self.item.description.split(|c: char| c.is_whitespace() || c.is_control());
        let chars =
            words.filter(|word| !word.is_empty()).flat_map(|w| " ".chars().chain(w.chars()));
        let summary: String = chars.skip(1).take(SUMMARY_CHARS).collect();
        if summary.is_empty() { self.name.into() } else { summary }
    }

    /// The frontmatter with `name`, `description` and the YAML lines in `other_keys`.
    pub fn format_frontmatter(&self, other_keys: &str) -> String {
        let (name, description) = (quote_scalar(self.name), quote_scalar(&self.format_summary()));
        format!("---\nname: {name}\ndescription: {description}\n{other_keys}---\n")
    }

    /// The prompt that leads to the skill. `format_include` gives the client's syntax for inlining
    /// a file; it is used only if the path has no character that the client could interpret.
    pub fn format_prompt(&self, format_include: Option<fn(&Utf8Path) -> String>) -> String {
        let document = self.item.document;
        let path = quote_path(document);
        let base = "Relative paths in it start at that file's directory.";
        match format_include.filter(|_| document.as_str().chars().all(is_plain)) {
            Some(format_include) => {
                format!("Follow the skill {path}. {base}\n\n{}\n", format_include(document))
            }
            None => format!("Read the skill {path} and follow it. {base}\n"),
        }
    }

    /// The relative path and the text of a forwarder in the form of a skill that only the user
    /// can invoke.
    pub fn build_skill_file(&self) -> (Utf8PathBuf, String) {
        let frontmatter = self.format_frontmatter("disable-model-invocation: true\n");
        let path = Utf8Path::new(self.item.name).join(SKILL_FILE);
        (path, frontmatter + &self.format_prompt(None))
    }
}

fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || "/._-".contains(c)
}

/// `path` as a JSON string in which nothing starts a shell command, an include or a variable.
fn quote_path(path: &Utf8Path) -> String {
    let mut quoted = String::from('"');
    for c in path.as_str().chars() {
        if c.is_control() || "\"\\$`@{".contains(c) {
            write!(quoted, "\\u{:04x}", u32::from(c)).expect("writing to a string cannot fail");
        } else {
            quoted.push(c);
        }
    }
    quoted + "\""
}
