//! The schema of the manifest's nodes, as a table, and validation against it.

use std::ops::RangeInclusive;

use crate::diagnostic::format_choices;
use crate::lexer::Scalar;
use crate::parser::Node;
use crate::{Diagnostic, MAX_ERRORS, Span, find_closest_match, quote_if_needed};

/// Returns the known nodes that have their required arguments, with aliases replaced by canonical
/// names. Appends violations to `errors`.
pub(crate) fn validate_nodes(nodes: Vec<Node>, errors: &mut Vec<Diagnostic>) -> Vec<Node> {
    check_level(nodes, &MANIFEST, errors)
}

struct NodeSchema {
    name: &'static str,
    /// An example of the text that follows the node's name.
    example: &'static str,
    args: RangeInclusive<usize>,
    props: &'static [&'static str],
    children: &'static [NodeSchema],
    is_repeatable: bool,
}

const NO_ARGS: RangeInclusive<usize> = 0..=0;
const ONE_ARG: RangeInclusive<usize> = 1..=1;
const ONE_OR_MORE_ARGS: RangeInclusive<usize> = 1..=usize::MAX;

const fn define_unique_node(
    name: &'static str,
    args: RangeInclusive<usize>,
    example: &'static str,
) -> NodeSchema {
    NodeSchema { name, example, args, props: &[], children: &[], is_repeatable: false }
}

const fn define_repeatable_node(
    name: &'static str,
    args: RangeInclusive<usize>,
    example: &'static str,
) -> NodeSchema {
    NodeSchema { is_repeatable: true, ..define_unique_node(name, args, example) }
}

const ALIASES: [(&str, &str); 2] = [("catalog", "catalogue"), ("sources", "source")];
const LISTING_LIMIT_PROPERTIES: &[&str] = &["tokens", "chars", "entries", "harness"];
const SKILLS: NodeSchema = define_repeatable_node("skills", ONE_OR_MORE_ARGS, r#""pdf" "gws-*""#);
const EXCLUDE: NodeSchema = define_repeatable_node("exclude", ONE_OR_MORE_ARGS, r#""gws-beta-*""#);

const BUDGET: NodeSchema = NodeSchema {
    children: &[
        NodeSchema {
            props: LISTING_LIMIT_PROPERTIES,
            ..define_repeatable_node("catalogue", NO_ARGS, "tokens=1500")
        },
        NodeSchema { props: &["chars"], ..define_unique_node("description", NO_ARGS, "chars=160") },
        NodeSchema {
            props: LISTING_LIMIT_PROPERTIES,
            ..define_repeatable_node("agents", NO_ARGS, "tokens=2000")
        },
        NodeSchema {
            props: &["tokens", "lines"],
            ..define_unique_node("body", NO_ARGS, "tokens=5000 lines=500")
        },
    ],
    ..define_unique_node("budget", NO_ARGS, "{ catalogue tokens=1500 }")
};

const GROUP: NodeSchema = NodeSchema {
    props: &["mode", "optional"],
    children: &[
        SKILLS,
        define_repeatable_node("agents", ONE_OR_MORE_ARGS, r#""security-*""#),
        define_repeatable_node("commands", ONE_OR_MORE_ARGS, r#""audit""#),
        define_repeatable_node("plugins", ONE_OR_MORE_ARGS, r#""scanner@acme""#),
        define_repeatable_node("source", ONE_OR_MORE_ARGS, "NAME"),
        EXCLUDE,
        define_unique_node("description", ONE_ARG, r#""What the members cover.""#),
        BUDGET,
    ],
    ..define_repeatable_node("group", ONE_ARG, r#"NAME mode=lazy { skills "gws-*" }"#)
};

const SCOPE: NodeSchema = NodeSchema {
    children: &[
        NodeSchema { props: &["mode"], ..define_repeatable_node("use", ONE_OR_MORE_ARGS, "GROUP") },
        define_repeatable_node("hide", ONE_OR_MORE_ARGS, "GROUP"),
        BUDGET,
    ],
    ..define_repeatable_node("scope", ONE_OR_MORE_ARGS, r#""~/work/service" { use GROUP }"#)
};

const MANIFEST: NodeSchema = NodeSchema {
    children: &[
        define_unique_node("manage", ONE_ARG, "user"),
        define_unique_node("harnesses", ONE_OR_MORE_ARGS, "NAME NAME"),
        define_unique_node("library", ONE_ARG, r#""~/dotfiles/skills""#),
        NodeSchema { props: &["mode"], ..define_unique_node("default", 0..=1, "mode=lazy") },
        GROUP,
        SCOPE,
        BUDGET,
        NodeSchema {
            props: &["mode", "description", "from", "reason", "optional", "fallback"],
            ..define_repeatable_node(
                "exception",
                ONE_ARG,
                r#"SKILL mode=resident reason="Used every day""#,
            )
        },
        NodeSchema {
            props: &["git", "rev", "path"],
            children: &[SKILLS, EXCLUDE],
            ..define_repeatable_node("source", ONE_ARG, r#"NAME git="owner/repo""#)
        },
        define_unique_node("adopt", ONE_ARG, "all"),
        define_unique_node("links", ONE_ARG, "copy"),
        define_unique_node("grant-reads", ONE_ARG, "#false"),
        define_unique_node("listing-filter", ONE_ARG, "#false"),
        define_repeatable_node("root", ONE_OR_MORE_ARGS, r#""~/.myagent/skills""#),
        define_repeatable_node("parity", 2..=usize::MAX, "HARNESS HARNESS"),
        define_repeatable_node("installer-source", ONE_OR_MORE_ARGS, r#""~/dotfiles/skills""#),
    ],
    ..define_unique_node("", NO_ARGS, "")
};

impl NodeSchema {
    fn find_child(&self, name: &str) -> Option<&'static NodeSchema> {
        let name = ALIASES
            .iter()
            .find(|(alias, _)| *alias == name)
            .map_or(name, |(_, canonical_name)| canonical_name);
        self.children.iter().find(|schema| schema.name == name)
    }

    fn format_usage(&self) -> String {
        format!("write it like `{} {}`", self.name, self.example)
    }
}

fn check_level(nodes: Vec<Node>, parent: &NodeSchema, errors: &mut Vec<Diagnostic>) -> Vec<Node> {
    let mut valid_nodes = Vec::new();
    let mut seen: Vec<(&str, Span)> = Vec::new();
    for mut node in nodes {
        if errors.len() > MAX_ERRORS {
            break;
        }
        let Some(schema) = parent.find_child(&node.name.text) else {
            errors.push(create_unknown_node_error(&node, parent));
            continue;
        };
        node.name.text = schema.name.to_owned();
        if !schema.is_repeatable {
            match seen.iter().find(|(name, _)| *name == schema.name) {
                Some((name, first)) => errors.push(Diagnostic::from_duplicate(
                    &format!("`{name}`"),
                    &node.name.span,
                    first,
                )),
                None => seen.push((schema.name, node.name.span.clone())),
            }
        }
        let previous_error_count = errors.len();
        check_props(&mut node, schema, errors);
        let has_required_args = node.args.len() >= *schema.args.start();
        match &node.block {
            Some(block) if schema.children.is_empty() => {
                errors.push(
                    Diagnostic::from_title(format!("`{}` takes no block", schema.name))
                        .with_label(block, "")
                        .with_fix(schema.format_usage()),
                );
            }
            _ if errors.len() > previous_error_count => {}
            _ => errors.extend(check_args(&node, schema)),
        }
        node.has_schema_error = errors.len() > previous_error_count;
        if !schema.children.is_empty() {
            node.children = check_level(node.children, schema, errors);
        }
        if has_required_args {
            valid_nodes.push(node);
        }
    }
    valid_nodes
}

fn check_args(node: &Node, schema: &NodeSchema) -> Option<Diagnostic> {
    let (min_args, max_args) = (*schema.args.start(), *schema.args.end());
    if node.args.len() < min_args {
        let requirement = if min_args == 1 { "a value" } else { "at least two values" };
        return Some(
            Diagnostic::from_title(format!("`{}` needs {requirement}", schema.name))
                .with_label(&node.name.span, "")
                .with_fix(schema.format_usage()),
        );
    }
    let extra = node.args.get(max_args)?;
    let error = match max_args {
        0 => Diagnostic::from_title(format!("`{}` takes no value of its own", schema.name))
            .with_fix(schema.format_usage()),
        _ => Diagnostic::from_title(format!("`{}` takes one value", schema.name)).with_fix(
            format!("{}, with quotes around a value that contains spaces", schema.format_usage()),
        ),
    };
    Some(error.with_label(&extra.span, "not expected"))
}

fn check_props(node: &mut Node, schema: &NodeSchema, errors: &mut Vec<Diagnostic>) {
    // Detect properties in the syntax of other formats: `mode: lazy`, `mode:lazy` and `mode lazy`.
    let detect_malformed_property = |(index, arg): (usize, &Scalar)| {
        let (key, inline_value) = arg.text.split_once(':').unwrap_or((&arg.text, ""));
        let value =
            if inline_value.is_empty() { &node.args.get(index + 1)?.text } else { inline_value };
        (!arg.is_quoted && index >= *schema.args.start() && schema.props.contains(&key)).then(
            || {
                let error = Diagnostic::from_title("a property is written with `=`")
                    .with_label(&arg.span, "");
                (index, error.with_fix(format!("write `{key}={}`", format_value(value))))
            },
        )
    };
    if let Some((index, error)) = node.args.iter().enumerate().find_map(detect_malformed_property) {
        errors.push(error);
        node.args.truncate(index);
    }
    for (index, (key, value)) in node.props.iter().enumerate().take(MAX_ERRORS) {
        if !schema.props.contains(&key.text.as_str()) {
            let fix = match schema.find_child(&key.text) {
                Some(child) if child.props.is_empty() => {
                    format!(
                        "put it in the block: `{{ {} {} }}`",
                        child.name,
                        format_value(&value.text)
                    )
                }
                _ if schema.props.is_empty() => schema.format_usage(),
                _ => format_choices(&key.text, schema.props),
            };
            let title = format!("`{}` has no property `{}`", schema.name, key.text);
            errors.push(Diagnostic::from_title(title).with_label(&key.span, "").with_fix(fix));
        } else if let Some((first, _)) =
            node.props[..index].iter().find(|(other, _)| other.text == key.text)
        {
            errors.push(Diagnostic::from_duplicate(
                &format!("`{}=`", key.text),
                &key.span,
                &first.span,
            ));
        }
    }
}

fn format_value(text: &str) -> String {
    if text.starts_with('#') || text.parse::<usize>().is_ok() {
        text.to_owned()
    } else {
        quote_if_needed(text)
    }
}

fn create_unknown_node_error(node: &Node, parent: &NodeSchema) -> Diagnostic {
    let name = node.name.text.trim_end_matches(':');
    let names: Vec<_> = parent.children.iter().map(|schema| schema.name).collect();
    let valid_parents: Vec<_> = MANIFEST
        .children
        .iter()
        .filter(|schema| schema.find_child(name).is_some())
        .map(|schema| schema.name)
        .collect();
    let fix = if parent.props.contains(&name) {
        let value = node.args.first().map_or("VALUE".into(), |arg| format_value(&arg.text));
        format!("write `{name}={value}` on the `{}` line, before the `{{`", parent.name)
    } else if let Some(schema) = parent.find_child(name) {
        format!("remove the colon: {}", schema.format_usage())
    } else if MANIFEST.find_child(name).is_some() {
        format!("move it out of the `{}` block", parent.name)
    } else if !valid_parents.is_empty() {
        format!("move it into a `{}` block", valid_parents.join("` or `"))
    } else if node.name.is_quoted && find_closest_match(name, names.iter().copied()).is_none() {
        "to continue a list, end the line above with `\\`".to_owned()
    } else {
        format_choices(name, &names)
    };
    let location =
        if parent.name.is_empty() { String::new() } else { format!(" in `{}`", parent.name) };
    Diagnostic::from_title(format!("unknown node `{}`{location}", node.name.text))
        .with_label(&node.name.span, "")
        .with_fix(fix)
}
