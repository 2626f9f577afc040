//! Edits a manifest's text in its existing style, preserving every other byte.
//!
//! Each function takes and returns a valid manifest, and is idempotent. The labels of an error
//! index the input text.

use crate::diagnostic::format_choices;
use crate::lexer::Scalar;
use crate::parser::Node;
use crate::text_edit::EditableManifest;
use crate::value::is_glob;
use crate::{Diagnostic, Location, quote_if_needed, quote_string};

pub type EditResult = Result<String, Vec<Diagnostic>>;

/// Returns whether a path or glob, as written in a `scope`, matches the directory being edited.
pub type DirectoryMatcher<'a> = &'a dyn Fn(&str) -> bool;

/// Adds `use name` for `directory` only, and removes its `hide name`. `name` is a group or a skill.
pub fn enable_in_scope(
    text: &str,
    name: &str,
    directory: &str,
    matches_directory: DirectoryMatcher<'_>,
) -> EditResult {
    ScopeEdit { name, directory, matches_directory }.apply_edit(text, "hide", Some("use"))
}

/// Removes `use name` for `directory` only. If `hide` is true, also adds `hide name` there.
pub fn disable_in_scope(
    text: &str,
    name: &str,
    directory: &str,
    matches_directory: DirectoryMatcher<'_>,
    hide: bool,
) -> EditResult {
    ScopeEdit { name, directory, matches_directory }.apply_edit(text, "use", hide.then_some("hide"))
}

/// Adds a source that selects `skills`, or all of its skills if `skills` is empty.
pub fn add_source(text: &str, name: &str, location: &Location, skills: &[String]) -> EditResult {
    let mut text = EditableManifest::from_text(text)?;
    if let Some(source) = text.find_node("source", name) {
        let error = Diagnostic::from_title(format!("a source is already named `{name}`"))
            .with_label(&source.args[0].span, "");
        return Err(vec![
            error.with_fix("edit the existing source in the manifest, or pass another `--name`"),
        ]);
    }
    let properties = match location {
        Location::Git { url, rev, path } => {
            [("git", Some(url)), ("rev", rev.as_ref()), ("path", path.as_ref())]
        }
        Location::Directory(path) => [("git", None), ("rev", None), ("path", Some(path))],
    };
    let mut node = format!("source {}", quote_if_needed(name));
    node.extend(
        properties
            .iter()
            .filter_map(|&(key, value)| Some(format!(" {key}={}", quote_string(value?)))),
    );
    if !skills.is_empty() {
        let names: Vec<_> = skills.iter().map(|skill| quote_string(skill)).collect();
        node += &text.format_block("", &format!("skills {}", names.join(" ")));
    }
    text = text.append_node(&node)?;
    text.into_validated_text()
}

/// Removes every literal reference to `skill`, so that the manifest stays valid without it.
///
/// Prevents sources from reinstalling it: their `exclude` lists are kept, and a source that selects
/// only `skill` gets an `exclude`, because an empty `skills` list would select every skill.
pub fn remove_skill_references(text: &str, skill: &str) -> EditResult {
    let mut text = EditableManifest::from_text(text)?;
    let is_group_name = text.find_node("group", skill).is_some();
    let get_list_names = |parent: &Node| match parent.name.text.as_str() {
        "group" => &["skills", "exclude"][..],
        "scope" if !is_group_name => &["use", "hide"],
        "source" if iter_list_arguments(parent, &["skills"]).any(|(_, arg)| arg.text != skill) => {
            &["skills"]
        }
        _ => &[],
    };
    loop {
        let reference = text.nodes.iter().find_map(|parent| {
            Some((parent, find_list_argument(parent, get_list_names(parent), skill)?))
        });
        let needs_exclusion = |source: &&Node| {
            find_list_argument(source, &["skills"], skill).is_some()
                && find_list_argument(source, &["exclude"], skill).is_none()
        };
        text = if let Some((parent, (list, arg))) = reference {
            text.remove_from_list(parent, list, arg)?
        } else if let Some(exception) = text.find_node("exception", skill) {
            text.remove_node(exception)?
        } else if let Some(source) = text.iter_nodes("source").find(needs_exclusion) {
            add_exclusion(&text, source, skill)?
        } else {
            return text.into_validated_text();
        };
    }
}

/// Adds `skill` to the `exclude` list of `source`.
pub fn exclude_from_source(text: &str, source: &str, skill: &str) -> EditResult {
    let text = EditableManifest::from_text(text)?;
    let Some(node) = text.find_node("source", source) else {
        let names: Vec<_> =
            text.iter_nodes("source").map(|node| node.args[0].text.as_str()).collect();
        let fix = if names.is_empty() {
            "add it with `skillc add`".to_owned()
        } else {
            format_choices(source, &names)
        };
        return Err(vec![
            Diagnostic::from_title(format!("no source is named `{source}`")).with_fix(fix),
        ]);
    };
    if find_list_argument(node, &["exclude"], skill).is_some() {
        text.into_validated_text()
    } else {
        add_exclusion(&text, node, skill)?.into_validated_text()
    }
}

/// Makes `source` also install `skill`. A source that selects every skill continues to do so.
pub fn include_from_source(text: &str, source: &str, skill: &str) -> EditResult {
    let mut text = EditableManifest::from_text(text)?;
    while let Some(node) = text.find_node("source", source) {
        let selects_only_others = iter_list_arguments(node, &["skills"]).next().is_some()
            && find_list_argument(node, &["skills"], skill).is_none();
        text = match find_list_argument(node, &["exclude"], skill) {
            Some((list, arg)) => text.remove_from_list(node, list, arg)?,
            None if selects_only_others => add_to_list(&text, node, "skills", skill)?,
            None => break,
        };
    }
    text.into_validated_text()
}

/// Adds `skill` by name to a `source` that has no `skills` list, which still selects all others.
pub fn name_skill_in_source(text: &str, source: &str, skill: &str) -> EditResult {
    let mut text = EditableManifest::from_text(text)?;
    if let Some(node) = text.find_node("source", source)
        && iter_list_arguments(node, &["skills"]).next().is_none()
    {
        text = add_to_list(&text, node, "skills", "*")?;
    }
    include_from_source(&text.into_validated_text()?, source, skill)
}

fn add_exclusion(
    text: &EditableManifest,
    source: &Node,
    skill: &str,
) -> Result<EditableManifest, Vec<Diagnostic>> {
    add_to_list(text, source, "exclude", skill)
}

fn add_to_list(
    text: &EditableManifest,
    source: &Node,
    list: &str,
    skill: &str,
) -> Result<EditableManifest, Vec<Diagnostic>> {
    match iter_list_arguments(source, &[list]).last() {
        Some((_, last)) => text.replace_range(
            last.span.bytes.end..last.span.bytes.end,
            &format!(" {}", quote_string(skill)),
        ),
        None => text.add_child(source, &format!("{list} {}", quote_string(skill))),
    }
}

/// An edit of the `use` or `hide` entry for `name` in one directory.
struct ScopeEdit<'a> {
    name: &'a str,
    directory: &'a str,
    matches_directory: DirectoryMatcher<'a>,
}

impl ScopeEdit<'_> {
    fn apply_edit(&self, text: &str, old_list: &str, new_list: Option<&str>) -> EditResult {
        let mut text = EditableManifest::from_text(text)?;
        self.reject_globs(&text, old_list)?;
        while let Some((scope, list, arg)) = self.find_reference(&text, old_list) {
            let missing_list =
                new_list.filter(|new_list| self.find_reference(&text, new_list).is_none());
            text = match missing_list {
                _ if !self.is_exclusive_scope(scope) => self.split_scope(&text, scope)?,
                Some(new_list) if list.args.len() == 1 && list.props.is_empty() => {
                    text.replace_range(list.name.span.bytes.clone(), new_list)?
                }
                _ => text.remove_from_list(scope, list, arg)?,
            };
        }
        let Some(new_list) =
            new_list.filter(|new_list| self.find_reference(&text, new_list).is_none())
        else {
            return text.into_validated_text();
        };
        let child = format!("{new_list} {}", quote_if_needed(self.name));
        // Skip empty scopes: removing the name later would also remove the scope.
        let exclusive_scope = text
            .iter_nodes("scope")
            .find(|scope| self.is_exclusive_scope(scope) && !text.is_blank_without(scope, None));
        match exclusive_scope {
            Some(scope) => text.add_child(scope, &child)?,
            None => text.append_node(&format!(
                "scope {}{}",
                quote_string(self.directory),
                text.format_block("", &child)
            ))?,
        }
        .into_validated_text()
    }

    fn find_reference<'t>(
        &self,
        text: &'t EditableManifest,
        list: &str,
    ) -> Option<(&'t Node, &'t Node, &'t Scalar)> {
        text.iter_nodes("scope").find_map(|scope| {
            let (list, arg) = find_list_argument(scope, &[list], self.name)?;
            scope
                .args
                .iter()
                .any(|path| (self.matches_directory)(&path.text))
                .then_some((scope, list, arg))
        })
    }

    /// Returns whether `path` matches only this directory. A directory with `[` in its name looks
    /// like a glob but is an exact match.
    fn is_exact_match(&self, path: &Scalar) -> bool {
        (path.text == self.directory || !is_glob(&path.text))
            && (self.matches_directory)(&path.text)
    }

    fn is_exclusive_scope(&self, scope: &Node) -> bool {
        scope.args.iter().all(|path| self.is_exact_match(path))
    }

    fn reject_globs(&self, text: &EditableManifest, list: &str) -> Result<(), Vec<Diagnostic>> {
        for scope in text.iter_nodes("scope") {
            if let Some((_, arg)) = find_list_argument(scope, &[list], self.name)
                && let Some(glob) = scope
                    .args
                    .iter()
                    .find(|path| (self.matches_directory)(&path.text) && !self.is_exact_match(path))
            {
                let error = Diagnostic::from_title(format!(
                    "`{}` cannot be changed for {} alone",
                    self.name, self.directory
                ))
                .with_label(&glob.span, "this glob also matches other directories")
                .with_label(&arg.span, "")
                .with_fix(format!(
                    "narrow the glob or list its directories, or remove the `{list}` for all of them"
                ));
                return Err(vec![error]);
            }
        }
        Ok(())
    }

    /// Removes the directory from a shared `scope`, and appends a copy of the scope for it if the
    /// scope has other entries.
    fn split_scope(
        &self,
        text: &EditableManifest,
        scope: &Node,
    ) -> Result<EditableManifest, Vec<Diagnostic>> {
        let path = scope
            .args
            .iter()
            .find(|path| self.is_exact_match(path))
            .expect("globs were rejected earlier");
        let rest = text.remove_arg(scope, path)?;
        match (&scope.block, scope.children.as_slice()) {
            (Some(block), children)
                if children.len() > 1 || children.iter().any(|list| list.args.len() > 1) =>
            {
                rest.append_node(&format!(
                    "scope {} {}",
                    text.get_span_text(&path.span),
                    text.get_span_text(block)
                ))
            }
            _ => Ok(rest),
        }
    }
}

fn iter_list_arguments<'n>(
    parent: &'n Node,
    lists: &[&str],
) -> impl Iterator<Item = (&'n Node, &'n Scalar)> {
    let lists = parent.children.iter().filter(|child| lists.contains(&child.name.text.as_str()));
    lists.flat_map(|list| list.args.iter().map(move |arg| (list, arg)))
}

fn find_list_argument<'n>(
    parent: &'n Node,
    lists: &[&str],
    name: &str,
) -> Option<(&'n Node, &'n Scalar)> {
    iter_list_arguments(parent, lists).find(|(_, arg)| arg.text == name)
}
