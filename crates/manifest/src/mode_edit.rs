//! Edits the modes in a manifest's text, with the guarantees of [`crate::edit`].

use crate::edit::EditResult;
use crate::text_edit::EditableManifest;
use crate::{Mode, quote_if_needed};

/// Sets the mode of the existing group `name`.
pub fn set_group_mode(text: &str, name: &str, mode: Mode) -> EditResult {
    let text = EditableManifest::from_text(text)?;
    match text.find_node("group", name) {
        Some(group) => text.set_property(group, "mode", mode.as_str())?,
        None => text,
    }
    .into_validated_text()
}

pub fn set_default_mode(text: &str, mode: Mode) -> EditResult {
    let text = EditableManifest::from_text(text)?;
    let edited = match text.iter_nodes("default").next() {
        Some(node) if node.args.is_empty() => text.set_property(node, "mode", mode.as_str())?,
        Some(node) => text.replace_value(&node.args[0], mode.as_str())?,
        None => text.append_node(&format!("default mode={mode}"))?,
    };
    edited.into_validated_text()
}

/// Adds the group `name`, with no mode, whose members are the skills of `source`.
pub fn add_source_group(text: &str, name: &str, source: &str) -> EditResult {
    let text = EditableManifest::from_text(text)?;
    let block = text.format_block("", &format!("source {}", quote_if_needed(source)));
    text.append_node(&format!("group {}{block}", quote_if_needed(name)))?.into_validated_text()
}

/// Sets `mode` and `fallback` in the exception for `name`, which is added if it is absent.
pub fn set_exception_mode(text: &str, name: &str, mode: Mode, fallback: bool) -> EditResult {
    let text = EditableManifest::from_text(text)?;
    let Some(exception) = text.find_node("exception", name) else {
        let suffix = if fallback { " fallback=#true" } else { "" };
        let node = format!("exception {} mode={mode}{suffix}", quote_if_needed(name));
        return text.add_after_last("exception", &node)?.into_validated_text();
    };
    let text = match fallback {
        true => text.set_property(exception, "fallback", "#true")?,
        false => text.remove_property(exception, "fallback")?,
    };
    let exception = text.find_node("exception", name).expect("only a property was edited");
    text.set_property(exception, "mode", mode.as_str())?.into_validated_text()
}

/// Removes the mode from the exception for `name`, and the exception if it has no other effect.
pub fn clear_exception_mode(text: &str, name: &str) -> EditResult {
    const MODE_KEYS: [&str; 2] = ["mode", "fallback"];
    let mut text = EditableManifest::from_text(text)?;
    while let Some(node) = text.find_node("exception", name)
        && let Some(key) = MODE_KEYS.into_iter().find(|key| node.get_property(key).is_some())
    {
        let mut keys = node.props.iter().map(|(key, _)| key.text.as_str());
        text = match keys.all(|key| key == "reason" || MODE_KEYS.contains(&key)) {
            true => text.remove_node(node)?,
            false => text.remove_property(node, key)?,
        };
    }
    text.into_validated_text()
}
