//! Reconciles Codex's `config.toml` with a set of edits, and keeps its comments and layout.
//!
//! Each edit is an `Edit::Set`. In a key path, the key after `skills.config` selects the last rule
//! of that array with that `name`.

use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use crate::json_edit::applied::{AppliedEdit, AppliedEdits, OriginalContainer};
use crate::json_edit::edit::{Edit, Scalar, format_key_path};
use crate::json_edit::reconcile::SettingsError;
use crate::lines::{BOM, detect_line_ending};

const RULES_KEYS: [&str; 2] = ["skills", "config"];
const RULE_NAME_KEY: &str = "name";
const PLUGINS_KEY: &str = "plugins";

pub(super) fn build_skill_edit(name: &str, enabled: bool) -> Edit {
    Edit::set_key(&[RULES_KEYS[0], RULES_KEYS[1], name], "enabled", enabled)
}

pub(super) fn build_plugin_edit(id: &str, enabled: bool) -> Edit {
    Edit::set_key(&[PLUGINS_KEY, id], "enabled", enabled)
}

pub(crate) fn is_config_edit(edit: &Edit) -> bool {
    let keys = edit.get_container_keys();
    is_rule_path(keys) || matches!(keys, [table, id] if table == PLUGINS_KEY && id.contains('@'))
}

fn is_rule_path(keys: &[String]) -> bool {
    keys.split_last().is_some_and(|(_, parent)| parent == RULES_KEYS)
}

/// Implements `settings::reconcile_settings` for `config.toml`.
pub(crate) fn reconcile_config(
    current: Option<&str>,
    applied: &AppliedEdits,
    desired: &[Edit],
) -> Result<(Option<String>, AppliedEdits), SettingsError> {
    let mut applied = if current.is_some() { applied.clone() } else { AppliedEdits::default() };
    applied.created_file |= current.is_none();
    let original = current.unwrap_or_default();
    let text = original.strip_prefix(BOM).unwrap_or(original);
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        SettingsError { line, cause: format!("invalid TOML ({})", error.message().trim()) }
    })?;
    let unedited = document.to_string();

    // The later of two edits of one key takes precedence.
    let is_final = |&(index, edit): &(usize, &Edit)| {
        desired[index + 1..]
            .iter()
            .all(|later| later.get_container_keys() != edit.get_container_keys())
    };
    let desired: Vec<_> =
        desired.iter().enumerate().filter(is_final).map(|(_, edit)| edit).collect();
    applied
        .entries
        .retain(|entry| retain_or_revert(&mut document, entry, desired.contains(&&entry.edit)));
    applied.containers.sort_by(|a, b| b.cmp(a));
    applied.containers.retain(|(keys, _)| remove_if_empty(&mut document, keys).is_none());
    for edit in desired {
        apply_edit(&mut document, edit, &mut applied).ok_or_else(|| SettingsError {
            line: 1,
            cause: format!("`{}` is not a table", format_key_path(edit.get_container_keys())),
        })?;
    }

    let edited = document.to_string();
    let should_delete = applied.created_file && edited.is_empty();
    applied.normalize_record();
    let new_text =
        if edited == unedited { original.to_owned() } else { restore_encoding(&edited, original) };
    Ok(((!should_delete).then_some(new_text), applied))
}

/// Gives `edited` the byte order mark, line endings and final line break of `original`.
fn restore_encoding(edited: &str, original: &str) -> String {
    let content = original.strip_prefix(BOM).unwrap_or(original);
    let edited = edited.replace("\r\n", "\n");
    let has_final_break = content.is_empty() || content.ends_with('\n');
    let edited = edited.strip_suffix('\n').filter(|_| !has_final_break).unwrap_or(&edited);
    original[..original.len() - content.len()].to_owned()
        + &edited.replace('\n', detect_line_ending(content))
}

/// Returns whether `entry` stays applied. One that the user has overridden is left as it is.
fn retain_or_revert(document: &mut DocumentMut, entry: &AppliedEdit, is_desired: bool) -> bool {
    let Edit::Set { keys, key, value } = &entry.edit else { return false };
    let Some(table) = find_table(document, keys) else { return false };
    let actual = table.get_mut(key).and_then(Item::as_value_mut);
    let Some(actual) = actual.filter(|actual| is_equal(actual, value)) else { return false };
    if !is_desired {
        match entry.previous_value.as_ref().and_then(|text| text.parse().ok()) {
            Some(previous) => drop(replace_value(actual, previous)),
            None => drop(table.remove(key)),
        }
    }
    is_desired
}

/// Returns `None` if a key on the path of `edit` holds a value of another type.
fn apply_edit(document: &mut DocumentMut, edit: &Edit, applied: &mut AppliedEdits) -> Option<()> {
    let Edit::Set { keys, key, value } = edit else { return None };
    for depth in 1..=keys.len() {
        if create_container(document, &keys[..depth])? {
            applied.record_container(&keys[..depth], OriginalContainer::Created);
        }
    }
    let new_value = match value {
        Scalar::Boolean(flag) => Value::from(*flag),
        Scalar::Text(text) => Value::from(text),
    };
    let table = find_table(document, keys)?;
    let previous_value = match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(actual) if is_equal(actual, value) => return Some(()),
        Some(actual) => Some(replace_value(actual, new_value).to_string()),
        None => {
            table.insert(key, Item::Value(new_value));
            None
        }
    };
    applied.entries.push(AppliedEdit { edit: edit.clone(), previous_value });
    Some(())
}

fn is_equal(actual: &Value, expected: &Scalar) -> bool {
    match expected {
        Scalar::Boolean(flag) => actual.as_bool() == Some(*flag),
        Scalar::Text(text) => actual.as_str() == Some(text),
    }
}

/// Replaces `value`, keeps the whitespace and comment around it, and returns the previous value.
fn replace_value(value: &mut Value, mut replacement: Value) -> Value {
    *replacement.decor_mut() = std::mem::take(value.decor_mut());
    std::mem::replace(value, replacement)
}

fn find_item<'d>(document: &'d mut DocumentMut, keys: &[String]) -> Option<&'d mut Item> {
    keys.iter().try_fold(document.as_item_mut(), |item, key| item.as_table_like_mut()?.get_mut(key))
}

fn find_table<'d>(document: &'d mut DocumentMut, keys: &[String]) -> Option<&'d mut dyn TableLike> {
    let Some((name, parent)) = keys.split_last().filter(|_| is_rule_path(keys)) else {
        return find_item(document, keys)?.as_table_like_mut();
    };
    let rules = find_item(document, parent)?;
    let index = find_rule_index(rules, name)?;
    rules.get_mut(index)?.as_table_like_mut()
}

fn find_rule_index(rules: &Item, name: &str) -> Option<usize> {
    let names = (0..).map_while(|index| Some((index, rules.get(index)?.get(RULE_NAME_KEY))));
    let matching = names.filter(|(_, other)| other.and_then(Item::as_str) == Some(name));
    matching.last().map(|(index, _)| index)
}

/// Returns whether the table, array or rule at `keys` was created; `None` if its parent cannot hold it.
fn create_container(document: &mut DocumentMut, keys: &[String]) -> Option<bool> {
    let (key, parent_keys) = keys.split_last()?;
    let parent = find_item(document, parent_keys)?;
    if is_rule_path(keys) {
        if find_rule_index(parent, key).is_some() {
            return Some(false);
        }
        let rule = InlineTable::from_iter([(RULE_NAME_KEY, key)]);
        match parent {
            Item::ArrayOfTables(rules) => rules.push(rule.into_table()),
            _ => parent.as_array_mut()?.push(rule),
        }
        return Some(true);
    }
    let parent = parent.as_table_like_mut()?;
    if parent.get(key).is_some() {
        return Some(false);
    }
    let mut table = Table::new();
    table.set_implicit(true);
    let is_array = keys == RULES_KEYS;
    parent.insert(key, if is_array { ArrayOfTables::new().into() } else { table.into() });
    Some(true)
}

/// Removes the container at `keys` if it is empty, or is a rule with only its name.
fn remove_if_empty(document: &mut DocumentMut, keys: &[String]) -> Option<()> {
    let (key, parent_keys) = keys.split_last()?;
    let parent = find_item(document, parent_keys)?;
    if is_rule_path(keys) {
        let index = find_rule_index(parent, key)?;
        (parent.get(index)?.as_table_like()?.len() == 1).then_some(())?;
        match parent {
            Item::ArrayOfTables(rules) => drop(rules.remove(index)),
            _ => drop(parent.as_array_mut()?.remove(index)),
        }
        return Some(());
    }
    let item = parent.get(key)?;
    let is_empty =
        item.as_table_like().map_or(item.get(0).is_none(), |table| table.iter().next().is_none());
    is_empty.then_some(())?;
    parent.as_table_like_mut()?.remove(key).map(drop)
}
