//! Generates the description of a stub from the names of its members.

mod keywords;
mod prefixes;
mod subject;
mod topic;

use std::collections::BTreeSet;

use self::topic::{MAX_DESCRIPTION_CHARS, SEPARATOR, Topic};
use crate::casing::Casing;
use crate::tokenizer::split_name;
use crate::{Member, escape_inline, strip_examples, truncate_description};

/// The longest description of a group with several members.
const MAX_GROUP_CHARS: usize = 350;
/// The shortest topic list for which the catch-all stub keeps its full instruction.
const MIN_TOPIC_LIST_CHARS: usize = 60;

/// The precomputed inputs of a stub's description, which can be rendered at several lengths.
#[derive(Debug)]
pub struct Summary {
    style: Style,
    member_count: usize,
    /// Singular nouns for the kinds of the members, such as `skill` and `agent`.
    kinds: Vec<String>,
    /// By descending priority.
    topics: Vec<Topic>,
}

#[derive(Debug)]
enum Style {
    /// "5 HA skills for Home Assistant: …", with the `title` HA and that `product`.
    Group { title: String, product: Option<String> },
    /// The description of the only member.
    Single(String),
    /// An instruction to search, followed by the topics.
    CatchAll,
}

impl Summary {
    /// Summarizes a group of related `members`. Their order does not affect the result.
    pub fn new(group_name: &str, members: &[Member]) -> Self {
        let members = sort_members(members);
        let casing = Casing::from_members(&members);
        let mut title_parts = split_name(group_name);
        title_parts.retain(|part| !matches!(part.as_str(), "skills" | "commands" | "agents"));
        // `agents-and-commands` has no title besides the kinds.
        title_parts.drain(..title_parts.iter().take_while(|part| *part == "and").count());
        let topics = prefixes::list_topics(&title_parts, &members, &casing);
        let style = match members[..] {
            [member] if !member.description.trim().is_empty() => {
                Style::Single(escape_inline(&strip_examples(member.description)))
            }
            _ => Style::Group {
                title: escape_inline(&casing.format_phrase(&title_parts, &[])),
                product: subject::find_product_name(&title_parts, &members),
            },
        };
        Self { style, member_count: members.len(), kinds: vec!["skill".into()], topics }
    }

    /// Summarizes the unrelated `members` of the catch-all stub, which the model is told to search.
    pub fn for_catch_all(members: &[Member]) -> Self {
        let members = sort_members(members);
        let topics = keywords::select_topics(&members, &Casing::from_members(&members));
        let kinds = vec!["skill".into()];
        Self { style: Style::CatchAll, member_count: members.len(), kinds, topics }
    }

    /// Sets the singular nouns for the members' kinds, ignoring duplicates. The default is `skill`.
    #[must_use]
    pub fn with_kinds<'a>(mut self, kinds: impl IntoIterator<Item = &'a str>) -> Self {
        let kinds = BTreeSet::from_iter(kinds);
        if !kinds.is_empty() {
            // Reverse alphabetical order is skill, command, agent.
            self.kinds = kinds.into_iter().rev().map(str::to_owned).collect();
        }
        self
    }

    /// Renders a one-line description of at most `max_chars` characters. The length is also limited
    /// by the member count: about 100 characters for a group of 5, and 350 for a group of 92.
    pub fn render_description(&self, max_chars: usize) -> String {
        let count = self.member_count;
        let suffix = if count == 1 { "" } else { "s" };
        let nouns: Vec<_> = self.kinds.iter().map(|kind| format!("{kind}{suffix}")).collect();
        let nouns = format_list(&nouns, true);
        let lead = match &self.style {
            Style::Single(description) => {
                return truncate_description(description, max_chars).into_owned();
            }
            Style::Group { title, product } => {
                let space = if title.is_empty() { "" } else { " " };
                let product = product.as_ref().map_or(String::new(), |name| format!(" for {name}"));
                format!("{count} {title}{space}{nouns}{product}")
            }
            Style::CatchAll => {
                let instruction = format!(
                    "Search this index of {count} {nouns} before any task that touches one of \
                     these topics, even a task that you could do unaided"
                );
                if instruction.len() + MIN_TOPIC_LIST_CHARS <= max_chars {
                    instruction
                } else {
                    format!("Search {count} {nouns} before any task")
                }
            }
        };
        let lead_chars = lead.chars().count() + ": ".len();
        let max_chars = max_chars.min(self.compute_char_limit(lead_chars));
        let list = self.render_topics(max_chars.saturating_sub(lead_chars));
        let text = if list.is_empty() { format!("{lead}.") } else { format!("{lead}: {list}") };
        truncate_description(&text, max_chars).into_owned()
    }

    /// Renders only the list of topics and its final period, in at most `max_chars` characters.
    /// Returns an empty string if no topic fits.
    pub fn render_topics(&self, max_chars: usize) -> String {
        let mut labels = self.list_labels();
        let complete_chars = Self::measure_list(&labels);
        if complete_chars > max_chars {
            // The last topic is followed by " and more." instead of a separator.
            let mut remaining_chars =
                max_chars.saturating_sub(" and more.".len() - SEPARATOR.len());
            labels.retain(|label| {
                let rest = remaining_chars.checked_sub(label.chars().count() + SEPARATOR.len());
                remaining_chars = rest.unwrap_or(remaining_chars);
                rest.is_some()
            });
        } else {
            // Expand the topics in turns, so that one topic does not take all remaining characters.
            let mut remaining_chars = max_chars - complete_chars;
            let level_count = self.topics.iter().map(|topic| topic.expansions.len()).max();
            for level in 0..level_count.unwrap_or(0) {
                for (label, topic) in labels.iter_mut().zip(&self.topics) {
                    let available_chars = remaining_chars + label.chars().count();
                    if let Some(expansion) = topic.expansions.get(level)
                        && let Some(rest) = available_chars.checked_sub(expansion.chars().count())
                    {
                        (*label, remaining_chars) = (expansion, rest);
                    }
                }
            }
        }
        if labels.is_empty() {
            return String::new();
        }
        format_list(&labels, labels.len() == self.topics.len()) + "."
    }

    /// Returns the length limit for a description whose text before the topics has `lead_chars`.
    /// It grows with the square root of the member count, because many members share topics.
    fn compute_char_limit(&self, lead_chars: usize) -> usize {
        let scale = |factor: usize| (self.member_count.max(5) * factor * factor).isqrt();
        if matches!(self.style, Style::CatchAll) {
            return (lead_chars + scale(100)).min(MAX_DESCRIPTION_CHARS);
        }
        // A group may exceed its share to list every topic, but not to add examples.
        let complete_chars = lead_chars + Self::measure_list(&self.list_labels());
        (24 + scale(34)).max(complete_chars).min(MAX_GROUP_CHARS)
    }

    fn list_labels(&self) -> Vec<&str> {
        self.topics.iter().map(|topic| topic.label.as_str()).collect()
    }

    /// Returns the length of the complete list of `labels`, including its period.
    fn measure_list(labels: &[&str]) -> usize {
        format_list(labels, true).chars().count() + ".".len()
    }
}

fn sort_members<'a>(members: &[Member<'a>]) -> Vec<Member<'a>> {
    let mut members = members.to_vec();
    members.sort_by_key(|member| (member.name, member.description));
    members
}

/// Formats "a, b and c" if `is_complete`, and otherwise "a, b, c and more".
fn format_list(items: &[impl AsRef<str>], is_complete: bool) -> String {
    let mut items: Vec<_> = items.iter().map(AsRef::as_ref).collect();
    let last = if is_complete { items.pop().unwrap_or_default() } else { "more" };
    if items.is_empty() { last.to_owned() } else { format!("{} and {last}", items.join(SEPARATOR)) }
}
