//! Reconciles a settings file with a set of edits, and records what is needed to revert each one.

use std::collections::{BTreeMap, BTreeSet};

use jsonc_parser::ast::Value;
use jsonc_parser::errors::ParseErrorKind;

use super::applied::{AppliedEdit, AppliedEdits, OriginalContainer};
use super::document::{Document, Shorthand, Syntax, as_string, find_source_index, get_span};
use super::edit::{Edit, format_key_path, quote_json};
use super::splice::TextEdits;
use crate::lines::{BOM, detect_line_ending};

/// What the clients accept in their settings files.
#[derive(Clone, Copy)]
pub(crate) struct SyntaxRules {
    /// Returns the syntax of the file that an edit belongs to.
    pub get_syntax: fn(&Edit) -> Syntax,
    /// Returns whether a string at a key path abbreviates an object.
    pub allows_shorthand: fn(&[String]) -> bool,
    /// For an edit of a list in which the last matching rule wins, how specific its rule is.
    pub get_specificity: fn(&Edit) -> Option<usize>,
}

impl SyntaxRules {
    fn get_shorthand(self, keys: &[String]) -> Option<Shorthand> {
        let shorthand =
            if keys.first()? == "packages" { Shorthand::Source } else { Shorthand::Wildcard };
        (self.allows_shorthand)(keys).then_some(shorthand)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct SettingsError {
    pub line: usize,
    pub cause: String,
}

/// Implements `settings::reconcile`, with the client-specific `rules` as a parameter.
pub(crate) fn reconcile_settings(
    current: Option<&str>,
    applied: &AppliedEdits,
    desired: &[Edit],
    rules: SyntaxRules,
) -> Result<(Option<String>, AppliedEdits), SettingsError> {
    let applied = if current.is_some() { applied.clone() } else { AppliedEdits::default() };
    let edits = desired.iter().chain(applied.entries.iter().map(|applied_edit| &applied_edit.edit));
    let Some(syntax) = edits.map(rules.get_syntax).min() else {
        return Ok((current.map(str::to_owned), AppliedEdits::default()));
    };
    let text_with_bom = current.unwrap_or_default();
    let text = text_with_bom.strip_prefix(BOM).unwrap_or(text_with_bom);
    let mut file = SettingsFile { syntax, rules, text: text.to_owned(), applied };
    file.applied.created_file |= current.is_none();

    let mut groups = EditsByContainer::new();
    for edit in desired {
        groups.entry(edit.get_container_keys()).or_default().insert(edit.get_label(), edit);
    }
    file.check_container_types(&groups)?;
    file.revert_edits(&groups)?;
    file.restore_containers()?;
    for (keys, edits) in &groups {
        file.apply_edits(keys, edits)?;
    }

    let SettingsFile { text: new_text, mut applied, .. } = file;
    let should_delete = applied.created_file && new_text.is_empty();
    applied.normalize_record();
    let bom = &text_with_bom[..text_with_bom.len() - text.len()];
    Ok(((!should_delete).then(|| format!("{bom}{new_text}")), applied))
}

/// Edits by container key path, then by label.
type EditsByContainer<'a> = BTreeMap<&'a [String], BTreeMap<&'a str, &'a Edit>>;

/// A settings file being edited. Each step reparses it; the number of steps depends on the number
/// of containers, not of edits.
struct SettingsFile {
    syntax: Syntax,
    rules: SyntaxRules,
    text: String,
    applied: AppliedEdits,
}

impl SettingsFile {
    fn parse_document(&self) -> Result<Document<'_>, SettingsError> {
        Document::parse_json(&self.text, self.syntax).map_err(|error| {
            let cause = match error.kind() {
                ParseErrorKind::CommentsNotAllowed => {
                    "a comment, which makes the client ignore the whole file".to_owned()
                }
                kind => format!("invalid JSON ({kind})"),
            };
            SettingsError { line: error.line_display(), cause }
        })
    }

    /// Whether the container at `keys[..depth]` is an array, given the `edits` at `keys`.
    fn expects_array(&self, keys: &[String], depth: usize, edits: &BTreeMap<&str, &Edit>) -> bool {
        match keys.get(..=depth) {
            Some(child_keys) => self.rules.get_shorthand(child_keys) == Some(Shorthand::Source),
            None => matches!(edits.values().next(), Some(Edit::Add { .. })),
        }
    }

    /// Checks that each container in `groups` has the expected JSON type. Runs before any change,
    /// so that error line numbers match the user's file.
    fn check_container_types(&self, groups: &EditsByContainer) -> Result<(), SettingsError> {
        let document = self.parse_document()?;
        for (keys, edits) in groups {
            for depth in 0..=keys.len() {
                let Some(value) = document.get_value(&keys[..depth]) else { break };
                let expects_array = self.expects_array(keys, depth, edits);
                match value {
                    Value::Array(_) if expects_array => continue,
                    Value::Object(_) if !expects_array => continue,
                    Value::StringLit(_) if self.rules.get_shorthand(&keys[..depth]).is_some() => {
                        continue;
                    }
                    _ => {}
                }
                let subject = match depth {
                    0 => "the file's value".to_owned(),
                    _ => format!("`{}`", format_key_path(&keys[..depth])),
                };
                let cause = format!(
                    "{subject} is not {}",
                    if expects_array { "a list" } else { "an object" }
                );
                let line = document.get_line_number(get_span(value).start);
                return Err(SettingsError { line, cause });
            }
        }
        Ok(())
    }

    /// Reverts the applied edits that are not in `desired`, and stops tracking those that the user
    /// has overridden.
    fn revert_edits(&mut self, desired: &EditsByContainer) -> Result<(), SettingsError> {
        let mut applied_edits = BTreeMap::<_, Vec<_>>::new();
        for applied_edit in std::mem::take(&mut self.applied.entries) {
            applied_edits
                .entry(applied_edit.edit.get_container_keys().to_vec())
                .or_default()
                .push(applied_edit);
        }
        let document = self.parse_document()?;
        let mut text_edits = TextEdits::new(&document);
        let mut retained = Vec::new();
        for (keys, applied_edits) in applied_edits {
            let Some(container) = document.get_container(&keys) else { continue };
            let desired = desired.get(keys.as_slice());
            let mut by_label = container.index_by_label();
            // A new rule may have to precede an applied one, so they are all appended again.
            let gains_rule = desired.into_iter().flatten().any(|(label, edit)| {
                (self.rules.get_specificity)(edit).is_some() && !by_label.contains_key(label)
            });
            let desired = desired.filter(|_| !gains_rule);
            let mut removed = BTreeSet::new();
            for applied_edit in applied_edits {
                let Some(index) = by_label.remove(applied_edit.edit.get_label()) else { continue };
                let value = container.entries[index].value;
                if !applied_edit.edit.is_satisfied_by(value) {
                    continue;
                }
                if desired.and_then(|edits| edits.get(applied_edit.edit.get_label()))
                    == Some(&&applied_edit.edit)
                {
                    retained.push(applied_edit);
                } else if let Some(previous_value) = applied_edit.previous_value {
                    text_edits.replace_span(get_span(value), previous_value);
                } else {
                    removed.insert(index);
                }
            }
            text_edits.remove_entries(&container, &removed);
        }
        self.text = text_edits.apply_edits();
        self.applied.entries = retained;
        Ok(())
    }

    /// Restores the original state of each container that has no added entries left, innermost
    /// first.
    fn restore_containers(&mut self) -> Result<(), SettingsError> {
        let mut containers = std::mem::take(&mut self.applied.containers);
        containers.sort();
        for (keys, original) in containers.into_iter().rev() {
            let shorthand = self.rules.get_shorthand(&keys);
            match restore_container(&self.parse_document()?, &keys, &original, shorthand) {
                Some(text) => self.text = text,
                None => self.applied.containers.push((keys, original)),
            }
        }
        Ok(())
    }

    /// Applies those of `edits` that the container at `keys` does not already satisfy.
    fn apply_edits(
        &mut self,
        keys: &[String],
        edits: &BTreeMap<&str, &Edit>,
    ) -> Result<(), SettingsError> {
        for depth in 0..=keys.len() {
            let brackets = if self.expects_array(keys, depth, edits) { "[]" } else { "{}" };
            self.ensure_container(&keys[..depth], brackets)?;
        }
        let document = self.parse_document()?;
        let container = document.get_container(keys).expect("the container was just inserted");
        let by_label = container.index_by_label();
        let mut text_edits = TextEdits::new(&document);
        let (mut applied_edits, mut missing_entries) = (Vec::new(), Vec::new());
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|(_, edit)| (self.rules.get_specificity)(edit));
        for (label, &edit) in edits {
            let existing = by_label.get(label).map(|&index| container.entries[index].value);
            let previous_value = match (edit, existing) {
                (_, Some(existing)) if edit.is_satisfied_by(existing) => continue,
                (Edit::Set { value, .. }, Some(existing)) => {
                    text_edits.replace_span(get_span(existing), value.to_string());
                    Some(document.text[get_span(existing)].to_owned())
                }
                _ => {
                    missing_entries.push(edit.format_entry());
                    None
                }
            };
            applied_edits.push(AppliedEdit { edit: edit.clone(), previous_value });
        }
        self.text = text_edits.apply_edits();
        self.applied.entries.extend(applied_edits);
        self.append_entries(keys, &missing_entries)
    }

    /// Ensures that a container exists at `keys`, creating it from `brackets` if needed. Its parent
    /// must exist.
    fn ensure_container(&mut self, keys: &[String], brackets: &str) -> Result<(), SettingsError> {
        let existing = self
            .parse_document()?
            .get_value(keys)
            .map(|value| (get_span(value), as_string(value).is_some()));
        let shorthand = self.rules.get_shorthand(keys);
        match (existing, keys.split_last()) {
            (Some((_, false)), _) => Ok(()),
            (Some((span, true)), _) => {
                let key = shorthand.unwrap_or(Shorthand::Wildcard).get_key();
                let rule = format!("{}: {}", quote_json(key), &self.text[span.clone()]);
                self.applied.record_container(keys, OriginalContainer::Shorthand);
                // Without its source, the item could not be selected.
                if shorthand == Some(Shorthand::Source) {
                    self.text.replace_range(span, &format!("{{{rule}}}"));
                    return Ok(());
                }
                self.text.replace_range(span, brackets);
                self.append_entries(keys, &[rule])
            }
            (None, Some((key, parent))) => {
                self.applied.record_container(keys, OriginalContainer::Created);
                let entry = match shorthand {
                    Some(source @ Shorthand::Source) => {
                        format!("{{{}: {}}}", quote_json(source.get_key()), quote_json(key))
                    }
                    _ => format!("{}: {brackets}", quote_json(key)),
                };
                self.append_entries(parent, &[entry])
            }
            (None, None) => {
                self.applied.record_container(keys, OriginalContainer::Created);
                self.text.insert_str(0, &format!("{brackets}{}", detect_line_ending(&self.text)));
                Ok(())
            }
        }
    }

    fn append_entries(&mut self, keys: &[String], entries: &[String]) -> Result<(), SettingsError> {
        if entries.is_empty() {
            return Ok(());
        }
        let document = self.parse_document()?;
        let mut text_edits = TextEdits::new(&document);
        let padding = text_edits.append_entries(
            &document.get_container(keys).expect("the container was inserted above"),
            entries,
        );
        self.text = text_edits.apply_edits();
        if let Some(padding) = padding
            && !self.applied.containers.iter().any(|(recorded_keys, _)| recorded_keys == keys)
        {
            self.applied.record_container(keys, OriginalContainer::Empty(padding));
        }
        Ok(())
    }
}

/// Returns the text with the container at `keys` restored to `original`, or `None` if it has
/// content added by skillc or the user.
fn restore_container(
    document: &Document,
    keys: &[String],
    original: &OriginalContainer,
    shorthand: Option<Shorthand>,
) -> Option<String> {
    let text = document.text;
    let container = document.get_container(keys)?;
    let inner_text = text[container.open_offset + 1..container.close_offset].trim_ascii();
    let container_span = container.open_offset..container.close_offset + 1;
    let mut text_edits = TextEdits::new(document);
    match (original, container.entries.as_slice()) {
        (OriginalContainer::Empty(padding), []) => text_edits.restore_padding(&container, padding),
        (OriginalContainer::Shorthand, [rule])
            if rule.label == shorthand.map(Shorthand::get_key)
                && rule.span.len() == inner_text.len() =>
        {
            text_edits.replace_span(container_span, &text[get_span(rule.value)]);
        }
        (OriginalContainer::Created, [_]) if shorthand == Some(Shorthand::Source) => {
            let (source, parent) = keys.split_last()?;
            let index =
                find_source_index(&document.get_value(parent)?.as_array()?.elements, source)?;
            text_edits.remove_entries(&document.get_container(parent)?, &BTreeSet::from([index]));
        }
        (OriginalContainer::Created, []) if inner_text.is_empty() => match keys.split_last() {
            Some((key, parent)) => {
                let parent = document.get_container(parent)?;
                text_edits.remove_entries(
                    &parent,
                    &BTreeSet::from([*parent.index_by_label().get(key.as_str())?]),
                );
            }
            None => {
                let eol = detect_line_ending(&text[container_span.end..]);
                let eol_length =
                    if text[container_span.end..].starts_with(eol) { eol.len() } else { 0 };
                text_edits.replace_span(container_span.start..container_span.end + eol_length, "");
            }
        },
        _ => return None,
    }
    Some(text_edits.apply_edits())
}
