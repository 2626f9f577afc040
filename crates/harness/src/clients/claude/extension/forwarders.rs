//! The commands that keep `/name` and a Skill call working for a skill that moved to the library.
//!
//! They are inline in the plugin's manifest: one file for any number of skills, and no `SKILL.md`
//! for other clients to find. Without a `description`, the client does not list them.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::json::format_json;
use crate::clients::forwarder::Forwarder;
use crate::extension::LazyItem;
use crate::kind::ItemKind;

pub(super) type Forwarders<'a> = BTreeMap<&'a str, InlineCommand<'a>>;

/// Its text is formatted only while it is serialized, since there may be thousands.
#[derive(Serialize)]
pub(super) struct InlineCommand<'a> {
    #[serde(serialize_with = "serialize_content")]
    content: Forwarder<'a>,
}

pub(super) fn build_forwarders<'a>(items: &'a [LazyItem<'a>]) -> Forwarders<'a> {
    let moved = items.iter().filter(|item| item.kind == ItemKind::Skill && !item.is_installed);
    let moved = moved.filter(|item| is_literal(item.document.as_str()));
    let aliases = moved.clone().filter_map(|item| Some((item.declared_name?, item)));
    let mut forwarders = Forwarders::new();
    // A directory name takes precedence over another skill's declared name.
    for (name, item) in moved.map(|item| (item.name, item)).chain(aliases) {
        if !name.is_empty() && !name.contains(char::is_control) {
            forwarders.entry(name).or_insert(InlineCommand { content: Forwarder { name, item } });
        }
    }
    forwarders
}

/// `name` in the frontmatter makes the command answer without the plugin's prefix. The client
/// replaces `@"path"` by the file's current text, and appends the arguments.
fn serialize_content<S: Serializer>(
    forwarder: &Forwarder,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let &Forwarder { name, item } = forwarder;
    // The command menu shows the first line. The client interprets these characters.
    let summary = forwarder.format_summary().replace(['@', '$', '`'], " ");
    let name = quote_value(name);
    let tools: Vec<_> = item.allowed_tools.iter().map(|tool| quote_value(tool)).collect();
    let tools = if tools.is_empty() {
        String::new()
    } else {
        format!("allowed-tools: [{}]\n", tools.join(", "))
    };
    let document = item.document;
    let directory = document.parent().unwrap_or(document);
    let content = format!(
        "---\nname: {name}\n{tools}---\n{summary}\n\nBase directory for this skill: {directory}\n\
         Follow @\"{document}\"\n"
    );
    serializer.serialize_str(&content)
}

/// `---` ends the frontmatter even inside quotes.
fn quote_value(text: &str) -> String {
    format_json(&text).replace("--", r"-\x2d")
}

/// Whether the client reads `path` as text, with no command, variable or second include in it.
fn is_literal(path: &str) -> bool {
    let starts_include = |word: &str| word.starts_with('@');
    !path.contains(|c: char| c.is_control() || "\"$`".contains(c))
        && !path.split_whitespace().any(starts_include)
}
